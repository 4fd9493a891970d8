"""`--plugin FILE` makes a method from a file outside the package available to every command."""

import os
import subprocess
import sys

import pandas as pd
import pytest

from gda_core.registry import PLUGINS_VARIABLE, list_method_names, unregister_method
from gda_dashboard.cli.main import main
from gda_dashboard.server import launch

PLUGIN_SOURCE = """
import os
from pathlib import Path

import numpy as np

from gda_core import GraphClassifier, Parameter, register_method


@register_method("constant")
class Constant(GraphClassifier):
    title = "Constant"
    parameters = (Parameter("class_index", "Class", "The index of the predicted class.", 0, int, 0, 2),)

    def __init__(self, class_index=0):
        self.class_index = class_index

    def _solve(self, problem):
        Path(__file__).with_name(f"{os.getpid()}.pid").touch()
        return np.eye(len(problem.classes))[np.full(len(problem.target.y), self.class_index)]
"""
LESSON_SOURCE = """
title = "Plugin"

[[step]]
title = "Variant"
text = "Runs a plugin."
scene = { dataset = "moons", size = 40, method = "variant" }
"""


@pytest.fixture(autouse=True)
def working_directory(source, target, save_file, tmp_path, monkeypatch):
    """A directory with s.csv, t.csv and plugin.py. The registry and GDA_PLUGINS are restored afterwards."""
    save_file("s.csv", source), save_file("t.csv", target), save_file("plugin.py", PLUGIN_SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(PLUGINS_VARIABLE, "")
    original_names = set(list_method_names())
    yield
    for name in set(list_method_names()) - original_names:
        unregister_method(name)


@pytest.mark.parametrize(
    "command",
    [
        "run s.csv t.csv --method constant --class-index 1 --out p.csv --plugin plugin.py",
        "--plugin=plugin.py run s.csv --class-index 1 t.csv --method constant --out p.csv",
    ],
)
def test_run_uses_a_plugin_method_and_its_option(command, target):
    assert main(command.split()) == 0
    assert set(pd.read_csv("p.csv")["predicted"][target["label"].isna()]) == {"dog"}


@pytest.mark.parametrize(("command", "expected"), [("run --methods", "--class-index"), ("sweep --list", "class_index")])
def test_listings_include_a_plugin_given_after_the_option(command, expected, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--plugin", "plugin.py"])
    assert expected in capsys.readouterr().out


@pytest.mark.slow
def test_sweep_runs_a_plugin_method_in_worker_processes(tmp_path):
    arguments = "sweep --plugin plugin.py --dataset turntable --set objects=4 --set views=12 --methods constant"
    arguments += " --vary class_index=0,1 --draws 2 --jobs 2 --out sweep.csv"
    with subprocess.Popen([sys.executable, "-m", "gda_dashboard.cli.main", *arguments.split()]) as process:
        assert process.wait() == 0
    assert pd.read_csv("sweep.csv")["error"].tolist() == [0.75] * 4
    worker_ids = {int(path.stem) for path in tmp_path.glob("*.pid")}
    assert worker_ids and process.pid not in worker_ids


def test_server_exports_absolute_plugin_paths_to_its_kernels(save_file, tmp_path, monkeypatch):
    exported = []
    monkeypatch.setattr(launch, "serve", lambda *_, **__: exported.append(os.environ[PLUGINS_VARIABLE]))
    monkeypatch.setenv(PLUGINS_VARIABLE, str(save_file("earlier.py", "")))
    assert main(["--plugin", "plugin.py"]) == 0
    assert exported == [os.pathsep.join([str(tmp_path / "earlier.py"), str((tmp_path / "plugin.py").resolve())])]


def test_lesson_can_use_a_plugin_method(save_file):
    save_file("lesson.toml", LESSON_SOURCE)
    save_file("variant.py", "import gda_core as g\ng.register_method('variant', type('V', (g.SDA,), {'title': 'V'}))")
    assert main(["lessons", "lesson.toml"]) == 2
    assert main(["lessons", "lesson.toml", "--plugin", "variant.py"]) == 0


@pytest.mark.parametrize("command", ["", "run s.csv t.csv --out p.csv", "sweep --list", "lessons"])
@pytest.mark.parametrize("file_name", ["missing.py", "raising.py"])
def test_invalid_plugin_exits_with_2_and_names_the_file(command, file_name, save_file, monkeypatch, capsys):
    monkeypatch.setattr(launch, "serve", lambda *_, **__: pytest.fail("The server started."))
    save_file("raising.py", "1 / 0")
    assert main([*command.split(), "--plugin", file_name]) == 2
    assert file_name in capsys.readouterr().err
    assert os.environ[PLUGINS_VARIABLE] == ""
