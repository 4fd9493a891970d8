"""The JIT decorators work with and without a writable cache directory."""

import os
import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("is_writable", [True, False])
def test_function_compiles_and_is_cached_if_possible(is_writable, tmp_path):
    (script := tmp_path / "double.py").write_text(
        "from gda_core._utils.jit import jit\n@jit\ndef f(x): return 2 * x\nprint(f(21))"
    )
    # A file in place of a directory blocks writes even for root, which ignores file modes.
    (home := tmp_path / "home").touch()
    if not is_writable:
        (tmp_path / "__pycache__").touch()
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    result = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("42\n", "")
    assert any(tmp_path.rglob("*.nbc")) == is_writable
