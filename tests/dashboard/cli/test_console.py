"""The commands under adverse conditions: a legacy console encoding, a full disk, and SIGKILL during a write."""

import io
import subprocess
import sys

import pytest

from gda_dashboard.cli.main import main

# Runs gda with a fault in the second output file, after the first is complete.
FAULT_SCRIPT = """
import errno, itertools, os, signal, sys
from gda_dashboard.cli.main import main

def sync_file(descriptor, call_counter=itertools.count()):
    if next(call_counter) == 1:
        os.ftruncate(descriptor, 10)
        if sys.argv[1] == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

os.fsync = sync_file
sys.exit(main(sys.argv[2:]))
"""
RUN_ARGUMENTS = "run s.csv t.csv --method poisson --out out.csv --workspace out.gda"
SWEEP_ARGUMENTS = "sweep --dataset moons --methods poisson --draws 2 --jobs 1 --out out.csv --figure out.svg"


def test_lesson_names_print_on_cp1252_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(["lessons", "--names"]) == 0
    assert b"Plots:" in stream.buffer.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "arguments"), [("kill", RUN_ARGUMENTS), ("full", RUN_ARGUMENTS), ("full", SWEEP_ARGUMENTS)]
)
def test_failed_command_preserves_all_earlier_outputs(fault, arguments, source, target, save_file, tmp_path):
    save_file("s.csv", source), save_file("t.csv", target)
    outputs = [save_file(name, "earlier") for name in ("out.csv", "out.gda", "out.svg")]
    command = [sys.executable, "-c", FAULT_SCRIPT, fault, *arguments.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == (-9 if fault == "kill" else 1), result.stderr
    assert [path.read_text() for path in outputs] == ["earlier"] * 3
    if fault == "full":
        assert "No space left on device" in result.stderr and arguments.split()[-1] in result.stderr
        assert "Traceback" not in result.stderr and not list(tmp_path.glob("*.partial"))
