"""`gda sweep`, as a user runs it."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from PIL import Image

from browser.servers import SCRIPTS_DIRECTORY, is_alive, wait_until
from gda_core import load_dataset
from gda_core.baselines import PoissonLearning
from gda_core.sweep import Sweep
from gda_dashboard.cli.main import main

GDA_COMMAND = [sys.executable, "-m", "gda_dashboard.cli.main"]
MOONS_ARGUMENTS = "--dataset moons --set size=60 --draws 2"


@pytest.fixture
def run_sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda arguments: main(["sweep", "--jobs", "1", "--out", "s.csv", *arguments.split()])


@pytest.fixture
def exported_task(tmp_path):
    task = load_dataset("moons", size=60)
    source, target = (pd.DataFrame(domain.X, columns=["width", "height"]) for domain in (task.source, task.target))
    names = pd.Series({0: "cat", 1: "dog"})
    source.assign(label=names[task.source.y].to_numpy()).to_csv(tmp_path / "source.csv", index=False)
    truth = names[task.truth].to_numpy()
    target.assign(label=truth).to_csv(tmp_path / "full.csv", index=False)
    partial_labels = pd.Series(truth).where(task.reveal(4, 7).target.known)
    target.assign(label=partial_labels, answer=truth).to_csv(tmp_path / "truth.csv", index=False)
    target.assign(label=partial_labels).to_csv(tmp_path / "few.csv", index=False)
    return task


@pytest.mark.slow
def test_command_writes_the_api_table_and_a_figure(run_sweep, tmp_path, capsys):
    assert run_sweep(f"{MOONS_ARGUMENTS} --methods sda,poisson --vary mu=0.01,1 --vary n_neighbors=4:8:4 --seed 3") == 0
    vary = {"mu": [0.01, 1], "n_neighbors": [4, 8]}
    expected = Sweep("moons", ["sda", "poisson"], vary, settings={"size": 60}, draws=2, seed=3).run()
    assert pd.read_csv("s.csv").error.tolist() == pytest.approx(expected.error.tolist())
    assert len(Image.open("s.png").getcolors(10**6)) > 100
    assert sorted(path.name for path in tmp_path.iterdir()) == ["s.csv", "s.png"]
    stdout, stderr = capsys.readouterr()
    assert "12/12" in stderr and f"{expected.error[:2].mean():.1%}" in stdout


@pytest.mark.slow
def test_default_figure_replaces_only_the_figure_of_the_replaced_table(run_sweep, tmp_path, capsys):
    Image.new("RGB", (4, 4)).save("s.png")
    (tmp_path / "s-2.png").write_text("not an image")
    unrelated = {path: path.read_bytes() for path in tmp_path.iterdir()}
    figures = set()
    for method in ("poisson", "sda"):
        assert run_sweep(f"{MOONS_ARGUMENTS} --methods {method}") == 0
        assert "the figure to s-3.png" in capsys.readouterr().err
        figures.add((tmp_path / "s-3.png").read_bytes())
    assert len(figures) == 2 and all(path.read_bytes() == content for path, content in unrelated.items())
    assert run_sweep(f"{MOONS_ARGUMENTS} --methods poisson --figure s.png") == 0
    assert Image.open("s.png").size != (4, 4)


@pytest.mark.slow
@pytest.mark.parametrize("stop_method", ["terminate", "kill"])
def test_workers_ignore_working_directory_and_exit_with_the_command(stop_method, tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit('imported from the working directory')")
    arguments = "sweep --dataset moons --set size=60 --methods poisson --draws 10000 --jobs 2 --out s.csv -q"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONSAFEPATH"}
    process = subprocess.Popen([SCRIPTS_DIRECTORY / "gda", *arguments.split()], cwd=tmp_path, env=environment)
    try:
        wait_until((tmp_path / "s.csv.journal").exists, "the first trial", timeout=200)
        workers = psutil.Process(process.pid).children(recursive=True)
    finally:
        getattr(process, stop_method)()
        process.wait()
    assert len(workers) >= 2
    wait_until(lambda: not any(map(is_alive, workers)), "the workers to exit")


def test_preset_values_can_be_overridden(run_sweep, tmp_path):
    assert (
        run_sweep(
            f"{MOONS_ARGUMENTS} --preset figure5 --vary n_neighbors=5,9 --labels-per-class 2 --heat-map --figure f.svg"
        )
        == 0
    )
    table = pd.read_csv("s.csv")
    assert set(table.method) == {"sda", "sda-dagl"} and set(table.n_neighbors) == {5, 9} and set(table.n_labels) == {4}
    assert "<svg" in (tmp_path / "f.svg").read_text()


def test_labels_are_sampled_from_a_fully_labelled_file(run_sweep, exported_task):
    assert run_sweep("source.csv full.csv --scaling none --methods poisson --vary labels_per_class=1,5 --draws 2") == 0
    for row in pd.read_csv("s.csv").itertuples():
        task = exported_task.reveal(row.labels_per_class, row.seed)
        assert row.error == pytest.approx(task.error(PoissonLearning().fit(task.target).transduction_))


def test_truth_column_scores_the_labels_in_the_file(run_sweep, exported_task):
    assert run_sweep("source.csv truth.csv --scaling none --truth answer --methods poisson") == 0
    task = exported_task.reveal(4, 7)
    expected = task.error(PoissonLearning().fit(task.target).transduction_)
    assert pd.read_csv("s.csv").error.tolist() == [pytest.approx(expected)]


def test_file_without_truth_is_scored_on_held_out_labels(run_sweep, exported_task, capsys):
    assert run_sweep("source.csv few.csv --methods poisson") == 2
    assert "needs true target classes" in capsys.readouterr().err
    assert run_sweep("source.csv few.csv --methods poisson --labels-per-class 2") == 0
    assert "estimated on held-out labels" in capsys.readouterr().err


def test_inapplicable_method_is_reported_as_refused(run_sweep, capsys):
    assert run_sweep("--dataset bands --set size=60 --methods sda,coral --draws 1") == 0
    assert "needs the same features" in capsys.readouterr().err
    assert pd.read_csv("s.csv").status.tolist() == ["ok", "refused"]


def test_rerun_retries_only_failed_trials(run_sweep, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(PoissonLearning, "_solve", lambda *_: 1 / 0)
        assert run_sweep(f"{MOONS_ARGUMENTS} --methods sda,poisson") == 1
    assert pd.read_csv("s.csv").status.tolist() == ["ok", "ok", "failed", "failed"]
    assert run_sweep(f"{MOONS_ARGUMENTS} --methods sda,poisson") == 0
    assert "Resuming: 2 of 4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give either --dataset"),
        ("source.csv full.csv --dataset moons", "Give either --dataset"),
        ("--dataset moons --label x", "do not apply to a built-in"),
        ("--dataset moons --preset figure9", "no preset named"),
        ("--dataset moons --vary mu", "NAME=VALUE"),
        ("--dataset moons --vary mu=1 --vary mu=2", "names mu twice"),
        ("--dataset moons --vary K=3", "no parameter 'K'"),
        ("--dataset moons --set mu=0", "(mu) must be"),
        ("--dataset moons --figure f.bmp", "must end in .png"),
        ("--dataset moons --out s.xlsx", "must end in .csv"),
        ("--dataset moons --out gone/s.csv", "does not exist"),
        ("source.csv full.csv --out full.csv", "would overwrite an input"),
        ("--dataset bands --methods coral", "nothing was written"),
    ],
)
def test_invalid_usage_exits_with_2_and_changes_no_file(run_sweep, exported_task, tmp_path, capsys, arguments, message):
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run_sweep(arguments) == 2 and message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.slow
def test_interrupted_sweep_resumes_to_the_same_file(run_sweep, tmp_path, capsys):
    arguments = "--dataset moons --set size=60 --methods sda-dagl --draws"
    command = [*GDA_COMMAND, "sweep", *arguments.split(), "10000", "--jobs", "2", "--out", "s.csv"]
    default_handler = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=default_handler)
    try:
        journal, deadline = tmp_path / "s.csv.journal", time.monotonic() + 300
        while not journal.exists() or journal.read_text().count("\n") < 5:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 130 and "again to resume" in stderr and "Traceback" not in stderr
    assert not [worker for worker in psutil.wait_procs(workers, timeout=10)[1] if worker.status() != "zombie"]
    assert run_sweep(f"{arguments} 30") == 0 and "Resuming" in capsys.readouterr().err
    resumed = (tmp_path / "s.csv").read_bytes()
    assert not journal.exists() and run_sweep(f"{arguments} 30") == 0
    assert (tmp_path / "s.csv").read_bytes() == resumed
