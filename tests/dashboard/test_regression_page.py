import numpy as np
import pandas as pd
import pytest

from gda_core import SDARegressor, TikhonovRegressor, load_dataset, theory
from gda_core.io.files import File
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.edges import get_row_indices, make_class_weight_figure
from gda_dashboard.model.fitted import make_fitted_run
from gda_dashboard.model.state import State
from gda_dashboard.tabs import make_panel
from gda_dashboard.tabs.theory.views import VIEWS
from gda_dashboard.widgets.plot import Point


def assert_draws(state, name):
    panels = [make_panel(name, state)]
    panels[0].set_visible(True)
    for panel in panels:
        panels += panel._embedded.values()
        assert not panel._draw_failed, panel._notice.value


@pytest.fixture
def state():
    state = State()
    assert state.apply({"dataset": "waves", "size": 150, "max_iter": 2})
    state.wait()
    assert state.run.task.is_continuous
    return state


def test_the_page_shows_the_rmse_and_residuals_of_the_regressor(state):
    task = load_dataset("waves", size=150).reveal(6)
    predicted = SDARegressor(n_neighbors=20, n_components=5).fit(task.target, source=task.source).transduction_
    assert state.run.errors[0] == pytest.approx(task.error(predicted))
    scene, unlabelled = make_domain_figure(state.run, 0, "target", colour="residual"), ~task.target.known
    np.testing.assert_allclose(scene.values[unlabelled], (predicted - task.truth)[unlabelled], atol=1e-6)
    state.toggle_label(node := int(np.flatnonzero(unlabelled)[0]))
    state.wait()
    assert state.run.task.target.y[node] == task.truth[node]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["explore", "fourier", "edges", "export"])
def test_tabs_draw(state, name):
    state.apply({"selection": "target:3"})
    assert_draws(state, name)


def test_edges_orders_nodes_by_value_and_plots_their_variation(state):
    run, truth = state.run, state.run.task.truth
    assert (np.diff(truth[np.argsort(get_row_indices(run, "target"))]) >= 0).all()
    weights = run.history[-1].target.graph.to_matrix().toarray()
    expected = truth @ (np.diag(weights.sum(axis=1)) - weights) @ truth
    assert make_class_weight_figure(run, 2, "target")["data"][0]["y"][-1] == pytest.approx(expected, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("axis", ["vary=n_neighbors&compare.values=8,20", "vary=labelled_fraction&compare.values=0.1"])
@pytest.mark.parametrize("method", ["sda", "shuffled-source"])
def test_compare_sweeps_the_regressors_and_a_point_reproduces_its_rmse(state, axis, method):
    state.open_link(
        f"dataset=waves&size=150&max_iter=2&compare.draws=1&compare.methods={method},poisson&compare.{axis}"
    )
    state.wait()
    tab = make_panel("compare", state)
    tab.set_visible(True)
    state.wait()
    table = tab._results.table
    assert set(table["method"]) == {f"{method}-regressor"} and set(table["status"]) == {"ok"}
    assert "%" not in str(tab.plot.figure["layout"]["yaxis"])
    assert f"<b>{table['error'][0]:.3g}</b>" in tab.plot.figure["data"][-1]["hovertext"][0]
    tab._handle_click(Point(len(tab.plot.figure["data"]) - 1, 0, 0, 0, None))
    state.wait()
    assert state.run.task.target.known.sum() == table["n_labels"][0]
    assert state.run.errors[-1] == pytest.approx(table["error"][0])
    assert f"RMSE {table['error'][0]:.3g}" in tab._preview_caption.value


def test_class_only_tabs_are_refused(state):
    assert not state.apply({"tab": "kernels"})


@pytest.mark.slow
def test_theory_bounds_the_squared_error_of_the_values(state):
    run = state.run
    bound = theory.snapshot_error_bound(run.history[0], run.task)
    assert bound.holds
    assert bound.value == pytest.approx(run.errors[0] ** 2 * run.target.scored.sum())
    for name in VIEWS.keys() - {"density"}:
        *_, result = VIEWS[name].evaluate(run)
        assert VIEWS[name].render(result, run, 0).charts


def test_a_fitted_one_graph_regressor_becomes_a_run():
    task = load_dataset("waves", size=100).reveal(10)
    model = TikhonovRegressor().fit(task.target)
    assert make_fitted_run(model, task).errors == [pytest.approx(task.error(model.transduction_))]


@pytest.mark.slow
def test_uploaded_files_with_few_labels_run_a_regressor(tmp_path):
    task, state = load_dataset("waves", size=80).reveal(10), State()
    tab = make_panel("my-data", state)
    tab.set_visible(True)
    for name, domain in (("source", task.source), ("target", task.target)):
        pd.DataFrame(domain.X, columns=list("abc")).assign(label=domain.y).to_csv(tmp_path / f"{name}.csv", index=False)
        tab.handle_files(name, [File.from_path(tmp_path / f"{name}.csv")])
        tab.worker.wait()
    assert tab.parse_result.invalid_argument == "label_type"
    tab.set_option("label_type", "real")
    tab.worker.wait()
    tab.run_task()
    state.wait()
    expected = SDARegressor().fit(task.target, source=task.source).transduction_
    np.testing.assert_allclose(state.run.history[-1].target.values, expected, atol=1e-4)
    assert_draws(state, "explore")
    assert_draws(state, "export")
