"""The Theory tab, on typical and degenerate runs."""

import html

import networkx as nx
import numpy as np
import pytest

from dashboard.tabs.helpers import (
    apply_settings,
    assert_figures_drawn,
    get_figures,
    get_html,
    make_disconnected_task,
    make_state,
    make_task_without_truth,
    open_tab,
)
from gda_core import theory
from gda_dashboard import theme
from gda_dashboard.figures.bound import format_power_of_ten
from gda_dashboard.tabs.theory import renderers
from gda_dashboard.tabs.theory.tab import MANIFOLDS_REQUIRED_MESSAGE
from gda_dashboard.tabs.theory.views import VIEWS
from gda_dashboard.widgets.formula_card import format_verdict


def test_every_view_shows_a_bound_that_holds_or_its_unmet_condition(state, monkeypatch):
    displayed = []
    monkeypatch.setattr(
        renderers, "format_verdict", lambda bound, quantity: displayed.append(bound) or format_verdict(bound, quantity)
    )
    tab = open_tab("theory", state)
    for name in VIEWS.keys() - {"density"}:
        apply_settings(state, {"theory.result": name})
        is_unavailable = VIEWS[name].needs_manifolds and state.run.dataset != "manifolds"
        assert (html.escape(MANIFOLDS_REQUIRED_MESSAGE) in get_html(tab)) == is_unavailable
        if is_unavailable:
            assert not get_figures(tab)
        else:
            assert_figures_drawn(tab)
            assert str(np.nan) not in get_html(tab)
    assert displayed and all(bound.holds is None or bound.holds for bound in displayed)


def test_missing_truth_is_reported():
    assert "true classes" in get_html(open_tab("theory", make_state(make_task_without_truth())))


def test_missing_target_labels_are_reported(unlabelled_state):
    assert "needs a labelled target node" in get_html(open_tab("theory", unlabelled_state))


def test_bound_is_not_evaluated_on_stepping_or_while_hidden(monkeypatch):
    tab, calls = open_tab("theory"), []
    expected = theory.snapshot_error_bound(tab.state.run.history[2], tab.state.run.task)
    monkeypatch.setattr(theory, "snapshot_error_bound", lambda *arguments: calls.append(arguments))
    apply_settings(tab.state, {"iteration": 2})
    assert format_power_of_ten(expected.log10_bound) in get_html(tab)
    tab.set_visible(False)
    apply_settings(tab.state, {"mu": 1.0})
    assert not calls


@pytest.mark.slow
def test_experiment_cancelled_by_hiding_the_tab_restarts():
    tab = open_tab("theory")
    tab.state.apply({"theory.result": "density"})
    tab.set_visible(False)
    assert not tab.state.busy
    tab.set_visible(True)
    tab.state.wait()
    assert "30 of 30 runs" in get_html(tab)
    assert_figures_drawn(tab)


def test_unreachable_nodes_are_grey():
    state = make_state(make_disconnected_task())
    colours = open_tab("theory", state)._graph.scene.colours
    components = nx.connected_components(nx.from_scipy_sparse_array(state.snapshot.target.graph.to_matrix()))
    unreachable = sorted(
        node for nodes in components if not state.run.target.known[list(nodes)].any() for node in nodes
    )
    assert unreachable
    assert np.flatnonzero((colours == list(bytes.fromhex(theme.UNKNOWN[1:]))).all(axis=1)).tolist() == unreachable


def test_theorem_explains_a_basis_size_that_differs_from_the_run():
    tab = open_tab("theory")
    apply_settings(tab.state, {"dataset": "manifolds", "size": 60, "theory.result": "theorem"})
    assert "R is 12 here, not the run's 5" in get_html(tab)
    apply_settings(tab.state, {"n_components": 12})
    assert "not the run's" not in get_html(tab)
