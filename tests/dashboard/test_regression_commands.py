import networkx as nx
import numpy as np
import pandas as pd
import pytest

from gda_core import ParameterError, SDARegressor, load_dataset, load_workspace, read_task
from gda_core.io.export.snippet import format_python_snippet
from gda_core.sweep import Sweep, summarize
from gda_dashboard.cli.main import main


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = load_dataset("waves", size=80)
    for name, X, y in (("source", task.source.X, task.source.y), ("target", task.target.X, task.truth)):
        pd.DataFrame(X, columns=list("abc")).assign(label=100 * y).to_csv(f"{name}.csv", index=False)
    return task


def test_a_continuous_column_asks_for_its_type(task):
    with pytest.raises(ParameterError, match="label_type") as error:
        read_task("source.csv", "target.csv")
    assert error.value.parameter == "label_type"
    np.testing.assert_allclose(read_task("source.csv", "target.csv", label_type="real").truth, 100 * task.truth)


def test_integers_are_classes_unless_declared_real():
    source = pd.DataFrame({"a": [0.1, 0.7, 1.2, 2.9], "label": [1, 2, 2, 1]})
    target = pd.DataFrame({"a": [0.2, 0.8, 1.3], "label": ["2", "", "NA"]})
    assert not read_task(source, target).is_continuous
    y = read_task(source, target.assign(label=["-1", "", "NA"]), label_type="real").target.y
    np.testing.assert_array_equal(y, [-1, np.nan, np.nan])
    with pytest.raises(ParameterError, match="tall"):
        read_task(source, target.assign(label=["tall", "1", ""]), label_type="real")


def test_a_placeholder_is_not_taken_for_a_value(task):
    arrays = {"X_source": task.source.X, "y_source": task.source.y, "X_target": task.target.X}
    arrays["y_target"] = np.where(np.arange(80) < 9, task.truth, -1)
    with pytest.raises(ParameterError, match="unknown to '-1'"):
        read_task(arrays, label_type="real")
    np.testing.assert_allclose(
        read_task(arrays, label_type="real", unknown="-1").target.y, np.r_[task.truth[:9], np.full(71, np.nan)]
    )


@pytest.mark.slow
def test_run_and_its_workspace_equal_python(task, capsys):
    outputs = ["--out", "out.csv", "--workspace", "run.gda", "--target-graph", "graph.graphml", "--held-out"]
    assert main(["run", "source.csv", "target.csv", "--label-type", "real", *outputs]) == 0
    labelled = read_task("source.csv", "target.csv", label_type="real").reveal(10)
    expected = SDARegressor().fit(labelled.target, source=labelled.source).transduction_
    assert f"RMSE {labelled.error(expected):.4g}" in capsys.readouterr().err
    np.testing.assert_allclose(pd.read_csv("out.csv")["predicted"], expected)
    np.testing.assert_allclose([value for _, value in nx.read_graphml("graph.graphml").nodes("predicted")], expected)
    assert main(["run", "run.gda", "--out", "again.csv"]) == 0
    np.testing.assert_allclose(pd.read_csv("again.csv")["predicted"], expected)
    variables = {}
    exec(format_python_snippet(load_workspace("run.gda")), variables)
    np.testing.assert_allclose(variables["predicted"], expected)


@pytest.mark.slow
def test_sweep_reports_unclipped_rmse(task, capsys):
    data = read_task("source.csv", "target.csv", label_type="real")
    summary = summarize(Sweep(data, ["sda", "tikhonov"], {"labelled_fraction": [0.1]}, draws=3).run())
    assert summary["method"].tolist() == ["sda-regressor", "tikhonov-regressor"]
    assert ((summary["mean"] > 1) & (summary["high"] > summary["mean"])).all()
    options = ["--set", "size=80", "--draws", "2", "--jobs", "1", "--out", "sweep.csv"]
    assert main(["sweep", "--dataset", "waves", *options]) == 0
    assert (pd.read_csv("sweep.csv")["status"] == "ok").all()
    assert "%" not in capsys.readouterr().out
