"""Generated scripts reproduce the run."""

import importlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from core.io.helpers import SPECIAL_CLASS_NAMES
from gda_core import load_dataset, load_plugin, register_method, unregister_method
from gda_core.io import Workspace, load_workspace, read_task
from gda_core.io.export.snippet import format_python_snippet
from gda_core.io.files import File


def assert_snippet_reproduces(workspace, *dataset_arguments):
    exec(format_python_snippet(workspace, *dataset_arguments), namespace := {})
    model = workspace.fit()
    assert np.array_equal(namespace["predicted"], model.transduction_)
    assert np.array_equal(namespace["confidence"], model.label_distributions_.max(axis=1))


@pytest.mark.parametrize("method", ["graph-adapter", "sda-dagl", "poisson"])
def test_snippet_reproduces_run_on_files(method, source, target, truth, save_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [frame.replace({"label": SPECIAL_CLASS_NAMES}) for frame in (source, target.assign(label=truth))]
    task = read_task(
        save_file('it\'s "a".csv', frames[0]), save_file("t.xlsx", frames[1]), scaling="range", ignore=["width"]
    )
    assert_snippet_reproduces(
        Workspace(task, method, {"n_neighbors": 6}, 2, 3, {5: SPECIAL_CLASS_NAMES["sea lion"]}, True, 1)
    )


def test_snippet_reproduces_dataset_and_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(load_dataset("moons", size=80), "sda-dagl", {"mu": 0.5}, 2, 1)
    assert_snippet_reproduces(workspace, "moons", {"size": 80})
    workspace.save("saved.gda")
    assert_snippet_reproduces(replace(load_workspace("saved.gda"), seed=9))


def test_snippet_uses_workspace_for_duplicate_filenames(source, target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(
        read_task(*(File("data.csv", frame.to_csv(index=False).encode()) for frame in (source, target)))
    )
    workspace.save("workspace.gda")
    assert_snippet_reproduces(workspace)


@pytest.fixture
def moons():
    return load_dataset("moons", size=60)


@pytest.mark.parametrize("method", ["sda", "shuffled-source"])
def test_snippet_reproduces_built_in_method_with_history(method, moons):
    assert_snippet_reproduces(Workspace(moons, method, labels_per_class=2), "moons", {"size": 60})


def test_calls_wrap_at_line_width(moons):
    workspace = Workspace(moons, "sda", labels_per_class=2)
    assert 'load_dataset("moons", size=60)' in format_python_snippet(workspace, "moons", {"size": 60})
    narrow_snippet = format_python_snippet(workspace, "moons", {"size": 60}, line_width=30)
    assert 'load_dataset(\n    "moons",\n    size=60,\n)' in narrow_snippet


# The class has the name of a built-in class, which the snippet must not import in its place.
METHOD_SOURCE = """
import gda_core

class SDA(gda_core.SDADAGL):
    title = "Variant"
"""


@pytest.fixture
def method_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield "variant"
    unregister_method("variant")


def test_snippet_registers_method_from_importable_module(method_name, moons, save_file, tmp_path, monkeypatch):
    save_file("snippet_variant.py", METHOD_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    register_method(method_name, importlib.import_module("snippet_variant").SDA)
    workspace = Workspace(moons, method_name, labels_per_class=2)
    snippet, expected = format_python_snippet(workspace), workspace.fit().label_distributions_.max(axis=1)
    workspace.save("workspace.gda")
    unregister_method(method_name)
    exec(snippet, namespace := {})
    assert np.array_equal(namespace["confidence"], expected)


def test_snippet_uses_method_registered_interactively(method_name, moons):
    exec(METHOD_SOURCE, namespace := {"__name__": "__main__"})
    register_method(method_name, namespace["SDA"])
    assert_snippet_reproduces(Workspace(moons, method_name, labels_per_class=2), "moons", {"size": 60})


@pytest.mark.slow
def test_snippet_loads_plugin_in_new_process(method_name, moons, save_file, tmp_path):
    load_plugin(save_file("plugin.py", METHOD_SOURCE + f"gda_core.register_method({method_name!r}, SDA)\n"))
    workspace = Workspace(moons, method_name, labels_per_class=2)
    workspace.save("workspace.gda")
    snippet = format_python_snippet(workspace)
    assert str(tmp_path) not in snippet
    subprocess.run([sys.executable, "-c", snippet + "confidence.tofile('confidence.bin')"], check=True)
    np.testing.assert_allclose(np.fromfile("confidence.bin"), workspace.fit().label_distributions_.max(axis=1))
