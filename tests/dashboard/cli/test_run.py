import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gda_core import SDADAGL, GraphAdapter
from gda_core.io import Workspace, read_task
from gda_dashboard.cli import main as cli
from gda_dashboard.cli import run


@pytest.fixture
def run_gda(source, target, truth, save_file, tmp_path, monkeypatch, capsys):
    """Run `gda run` in a directory with s.csv, t.csv and full.csv, and return the exit code and the output."""
    save_file("s.csv", source), save_file("t.csv", target), save_file("full.csv", target.assign(label=truth))
    monkeypatch.chdir(tmp_path)

    def run_command(arguments):
        try:
            code = cli.main(["run", *arguments.split()])
        except SystemExit as exit_request:
            code = exit_request.code
        captured = capsys.readouterr()
        return code, captured.out + captured.err

    return run_command


def read_table(name="p.csv"):
    return pd.read_csv(name, dtype={"id": str})


@pytest.mark.parametrize(
    ("options", "model"),
    [("", GraphAdapter()), ("--method sda-dagl --mu 0.5 --n-neighbors=6", SDADAGL(mu=0.5, n_neighbors=6))],
)
def test_predictions_equal_the_python_api(options, model, run_gda, target):
    code, output = run_gda(f"s.csv --label label t.csv --out p.csv {options}")
    task = read_task("s.csv", "t.csv")
    model.fit(task.target, source=task.source)
    assert code == 0 and "iteration 1" in output and "6 known, 36 unknown" in output and "error is unknown" in output
    assert (
        list(read_table()) == ["id", "predicted", "confidence", "novelty", "unreachable", "hand_labelled"]
        and read_table()["id"].tolist() == target["id"].tolist()
    )
    assert read_table()["predicted"].tolist() == model.transduction_.tolist()
    np.testing.assert_allclose(read_table()["confidence"], model.label_distributions_.max(axis=1), atol=5e-5)


def test_method_specific_options_are_accepted(run_gda, truth):
    code, listing = run_gda("--methods")
    assert code == 0 and "tikhonov" in listing and "--smoother" in listing
    assert run_gda("s.csv t.csv --out p.csv --method tikhonov --smoother heat")[0] == 0
    assert read_table()["predicted"].tolist() == truth.tolist()


def test_scoring_uses_revealed_labels_a_truth_column_or_cross_validation(run_gda, target, truth, save_file):
    assert "with 3 labels per class (seed 0)" in run_gda("s.csv full.csv --out p.csv")[1]
    output = run_gda("s.csv full.csv --out p.csv --labels-per-class 1 --seed 7")[1]
    assert "with 1 labels per class (seed 7)" in output and "Misclassified 0.0%" in output
    save_file("t2.csv", target.assign(answer=truth.where(truth.index != 30, "dog")))
    assert f"Misclassified {1 / 36:.1%}" in run_gda("s.csv t2.csv --out p.csv --truth answer")[1]
    assert "estimated from 6 held-out labels" in run_gda("s.csv t.csv --out p.csv --held-out")[1]


def test_workspace_reproduces_the_run_and_graphs_are_written(run_gda, tmp_path):
    first_command = (
        "s.csv full.csv --method sda-dagl --mu 2 --seed 3 --out p.csv --workspace w.gda --target-graph g.graphml"
    )
    assert run_gda(f"{first_command} --source-graph g.csv -q") == (0, "")
    assert (
        list(read_table("g.csv")) == ["source", "target", "weight"]
        and "<graphml" in (tmp_path / "g.graphml").read_text()
    )
    assert run_gda("w.gda --out - -q") == (0, (tmp_path / "p.csv").read_bytes().decode("utf-8-sig"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("s.csv t.csv", "--out"),
        ("s.csv --out p.csv", "A target is needed"),
        ("s.csv nothing.csv --out p.csv", "nothing.csv: The file cannot be opened"),
        ("s.csv t.csv --out p.csv --label kind", "no column 'kind'"),
        ("s.csv t.csv --out p.csv --truth kind", "(Option: --truth COLUMN)"),
        ("s.csv t.csv --out p.csv --method magic", "no method 'magic'"),
        ("s.csv t.csv --out p.csv --method sda --mu 0", "must be a number"),
        ("s.csv t.csv --out p.csv --method sda --d-min 3", "has no parameter --d-min"),
        ("s.csv t.csv --out p.csv --nonsense 3", "unrecognized"),
        ("s.csv t.csv --out p.csv --method poisson --target-graph g.csv", "--target-graph needs an iterative method"),
        ("s.csv t.csv --out ./t.csv", "overwrite an input"),
        ("s.csv t.csv --out p.csv --target-graph s.csv", "overwrite an input"),
        ("s.csv t.csv --out p.csv --target-graph p.csv", "--out and --target-graph must differ"),
        ("s.csv t.csv --out p.xlsx", "p.xlsx has the wrong extension"),
        ("s.csv t.csv --out nowhere/p.csv", "does not exist"),
    ],
)
def test_invalid_usage_exits_with_2_and_changes_no_file(arguments, message, run_gda, tmp_path):
    (tmp_path / "p.csv").write_text("earlier")
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, output = run_gda(arguments)
    assert code == 2 and message in output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


def test_discovered_label_file_is_not_overwritten(run_gda, save_file):
    save_file("n.edgelist", "1 2\n2 3\n"), save_file("n-labels.csv", "1,a\n3,b\n")
    assert "overwrite an input" in run_gda("n.edgelist n.edgelist --out n-labels.csv")[1]


@pytest.mark.parametrize(("failure", "code"), [(OSError("No space left"), 1), (KeyboardInterrupt(), 130)])
def test_other_failures_have_distinct_exit_codes(failure, code, run_gda, monkeypatch):
    def raise_failure(*_):
        raise failure

    monkeypatch.setattr(run, "write_atomic", raise_failure)
    assert run_gda("s.csv t.csv --out p.csv")[0] == code


@pytest.mark.slow
def test_help_lists_options_without_importing_numpy():
    code = "import sys, atexit; from gda_dashboard.cli.main import main; "
    code += "atexit.register(lambda: print('numpy' in sys.modules)); main(['run', '--help'])"
    captured = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--label COLUMN" in captured and "Exit codes" in captured and captured.endswith("False\n")


def test_new_seed_keeps_manual_labels(run_gda):
    Workspace(read_task("s.csv", "t.csv"), "sda", labels={9: "dog"}).save("w.gda")
    assert run_gda("w.gda --seed 1 --out p.csv")[0] == 0 and read_table()["predicted"][9] == "dog"


@pytest.mark.slow
@pytest.mark.parametrize("files", ["s.csv full.csv", "s.csv t2.csv --truth answer"])
def test_sweep_and_run_report_the_same_error(files, run_gda, target, truth, save_file):
    save_file("t2.csv", target.assign(answer=truth.where(truth.index % 7 > 0, "dog")))
    options = f"{files} --labels-per-class 2 --seed 4"
    assert cli.main(f"sweep {options} --methods sda --draws 1 --jobs 1 --out sweep.csv".split()) == 0
    assert (
        f"Misclassified {read_table('sweep.csv')['error'].item():.1%}"
        in run_gda(f"{options} --method sda --out p.csv")[1]
    )


def test_unnamed_identifier_column_is_written_as_id(run_gda, target, save_file):
    save_file("t2.csv", target.set_index("id").rename_axis(None), index=True)
    assert run_gda("s.csv t2.csv --out p.csv")[0] == 0 and read_table()["id"].tolist() == target["id"].tolist()


def test_untidy_tables_are_reported_and_explained(run_gda, source, target, truth, save_file):
    source.loc[3, "mass"] = np.nan
    save_file("s.csv", source.assign(coat=["short"] * 20 + ["long"] * 25, tail=source["width"] / 3))
    save_file("t.csv", target.rename(columns=str.upper).assign(Coat=["short", "long"] * 21))
    code, output = run_gda("s.csv t.csv --out p.csv")
    task = read_task("s.csv", "t.csv")
    assert code == 0 and read_table()["predicted"].tolist() == truth.tolist()
    assert GraphAdapter().fit(task.target, source=task.source).explanation_ in output
    for text in ("'mass' (1)", "'coat' (2 categories)", "'tail' (not in the target)", "Estimated class proportions"):
        assert text in output
    assert run_gda("s.csv t.csv --out q.csv --missing refuse")[0] == 2
    code, output = run_gda("s.csv t.csv --out p.h5ad")
    assert code == 2 and "only if the target was read from AnnData" in output and "Running" not in output


@pytest.mark.slow
def test_sweep_reads_untidy_tables_as_run_does(run_gda, source, target, truth, save_file):
    save_file("full.csv", target.assign(label=truth, mass=target["mass"].mask(target.index % 2 == 0)))
    arguments = "sweep s.csv full.csv --methods source-svm --draws 1 --jobs 1 --out sweep.csv"
    assert cli.main(arguments.split()) == 0
    _, output = run_gda("s.csv full.csv --method source-svm --out p.csv")
    assert "21 missing values" in output and f"Misclassified {pd.read_csv('sweep.csv')['error'][0]:.1%}" in output
