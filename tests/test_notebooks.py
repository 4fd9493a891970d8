"""Every notebook runs from top to bottom in a fresh kernel."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def test_documented_notebooks_exist():
    assert {path.stem for path in NOTEBOOKS} >= {"quick-start", "experiments", "bound", "kernels", "own-data"}


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_with_no_warning_and_leaves_no_file(path, tmp_path, monkeypatch):
    # As on a new computer, with no COIL-20.
    monkeypatch.delenv("GDA_DATA", raising=False)
    monkeypatch.setenv("GDA_CACHE", str(tmp_path / "cache"))
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    assert not [output.text for output in outputs if output.get("name") == "stderr" and "Warning" in output.text]
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_exercise_solutions_pass_its_checks_and_run_in_the_dashboard():
    cells = nbformat.read(NOTEBOOKS[0].with_name("exercise.ipynb"), as_version=4).cells
    solutions = iter(re.findall(r"```python\n(.*?)```", cells[-1].source, re.S))
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    sources = [next(solutions) if "raise NotImplementedError" in source else source for source in sources]
    report = "run = dashboard.state.run; print(run.method, run.errors[-1] < run.errors[0])"
    result = subprocess.run([sys.executable, "-c", "\n".join([*sources, report])], capture_output=True, text=True)
    assert result.stdout.split() == ["Correct.", "Correct.", "my-method", "True"], result.stderr
