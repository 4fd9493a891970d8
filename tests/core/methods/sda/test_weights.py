import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, linprog, minimize
from sklearn.exceptions import ConvergenceWarning

from gda_core import SDADAGL, Domain, GraphAdapter, load_dataset, make_method
from gda_core.graphs.graph import Graph
from gda_core.methods.sda import weights as weights_module
from gda_core.methods.sda.weights import compute_label_agreement, compute_violation_penalty, update_weights

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def make_random_problem(seed, n, n_neighbors):
    rng = np.random.default_rng(seed)
    graph = Domain(rng.normal(size=(n, 1 + seed % 12))).geometry.get_graph(n_neighbors)
    cost = graph.length + rng.normal(rng.normal(), size=graph.n_edges)
    return graph, np.round(cost) if seed % 4 == 0 else cost  # integer costs give degenerate optima


def make_incidence_matrix(graph):
    endpoints, edges = np.r_[graph.i, graph.j], np.tile(np.arange(graph.n_edges), 2)
    return sp.csr_array((np.ones(len(endpoints)), (endpoints, edges)), shape=(graph.n, graph.n_edges))


def compute_total_violation(graph, weights, d_min, d_max):
    degrees = make_incidence_matrix(graph) @ weights
    return np.sum(np.maximum(d_min - degrees, 0) + np.maximum(degrees - d_max, 0))


def solve_with_linprog(graph, cost, d_min, d_max, penalty):
    endpoint_matrix, slack = make_incidence_matrix(graph), -sp.eye_array(graph.n)
    return linprog(
        np.r_[cost, np.full(graph.n, penalty)],
        sp.block_array([[endpoint_matrix, slack], [-endpoint_matrix, slack]]),
        np.repeat([d_max, -d_min], graph.n),
        bounds=[(0, 1)] * graph.n_edges + [(0, None)] * graph.n,
    ).fun


BOUNDS = st.sampled_from([(0, 1), (1, 1), (2, 3), (4, 6), (0.3, 0.7), (2.5, 2.5), (1.7, 4.2), (9, 30)])


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 9999), st.integers(4, 80), st.integers(1, 10), BOUNDS)
def test_exact_update_reaches_the_linear_programs_optimum(seed, n, n_neighbors, bounds):
    graph, cost = make_random_problem(seed, n, n_neighbors)
    weights, penalty = update_weights(graph, cost, *bounds, None), compute_violation_penalty(cost, None)
    assert 0 <= weights.min() <= weights.max() <= 1
    objective = cost @ weights + penalty * compute_total_violation(graph, weights, *bounds)
    assert objective == pytest.approx(solve_with_linprog(graph, cost, *bounds, penalty), rel=1e-9, abs=1e-5)


@pytest.mark.parametrize("bounds", [(4, 6), (9.5, 10)])
def test_exact_update_is_optimal_after_a_multistep_warm_start(bounds):
    graph, cost = make_random_problem(1, 1500, 8)
    weights, penalty = update_weights(graph, cost, *bounds, None), compute_violation_penalty(cost, None)
    objective = cost @ weights + penalty * compute_total_violation(graph, weights, *bounds)
    assert objective == pytest.approx(solve_with_linprog(graph, cost, *bounds, penalty), rel=1e-9)


def test_soft_bounds_change_nothing_where_hard_ones_can_be_met():
    graph, cost = make_random_problem(1, 600, 10)
    endpoint_matrix = make_incidence_matrix(graph)
    hard = linprog(cost, sp.vstack([endpoint_matrix, -endpoint_matrix]), np.repeat([6, -4], graph.n), bounds=(0, 1))
    np.testing.assert_allclose(update_weights(graph, cost, 4, 6, None), hard.x, atol=1e-8)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("step", [0.1, 1.0])
def test_gradual_update_matches_a_general_solver(seed, step):
    graph, cost = make_random_problem(seed, 16, 4)
    reference = minimize(
        lambda w: (cost @ w + np.sum((w - graph.w) ** 2) / (2 * step), cost + (w - graph.w) / step),
        graph.w,
        jac=True,
        bounds=[(0, 1)] * graph.n_edges,
        constraints=LinearConstraint(make_incidence_matrix(graph).toarray(), 1.5, 2.5),
        options={"ftol": 1e-12, "maxiter": 500},
    )
    np.testing.assert_allclose(update_weights(graph, cost, 1.5, 2.5, step), reference.x, atol=2e-4)


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 9999), st.integers(4, 80), st.integers(1, 10), BOUNDS, st.sampled_from([0.05, 0.3, 3]))
def test_gradual_update_minimizes_the_bound_violation(seed, n, n_neighbors, bounds, step):
    graph, cost = make_random_problem(seed, n, n_neighbors)
    min_violation = solve_with_linprog(graph, np.zeros(graph.n_edges), *bounds, 1)
    weights = update_weights(graph, cost, *bounds, step)
    assert compute_total_violation(graph, weights, *bounds) == pytest.approx(min_violation, abs=2e-3 * n)


@pytest.mark.parametrize("step", [None, 0.3])
def test_infeasible_bounds_on_surf_features_get_the_least_violation(step):
    path = Path(os.environ.get("GDA_DATA", ""), "amazon_SURF_L10.mat")
    if not path.exists():
        pytest.skip("GDA_DATA doesn't hold the Office-Caltech features")
    graph = Domain(scipy.io.loadmat(path)["fts"]).geometry.get_graph(10)
    min_violation = solve_with_linprog(graph, np.zeros(graph.n_edges), 4, 6, 1)
    assert min_violation > 1
    assert compute_total_violation(graph, update_weights(graph, graph.length, 4, 6, step), 4, 6) == pytest.approx(
        min_violation, rel=0.01
    )


def test_repeated_gradual_updates_approach_the_exact_one():
    graph, cost = make_random_problem(3, 100, 8)
    exact = cost @ update_weights(graph, cost, 3, 5, None)
    for _ in range(200):
        graph = graph.with_weights(update_weights(graph, cost, 3, 5, 1.0))
    assert cost @ graph.w == pytest.approx(exact, abs=0.02)


def test_gradual_update_warns_at_the_sweep_limit(monkeypatch):
    monkeypatch.setattr(weights_module, "MAX_SWEEPS", 2)
    with pytest.warns(ConvergenceWarning, match=r"limit of 2 sweeps.* step \(0.3\)"):
        update_weights(*make_random_problem(1, 200, 8), 3, 4, 0.3)


def test_truncated_warm_start_of_the_exact_update_does_not_warn(monkeypatch):
    graph, cost = make_random_problem(1, 200, 8)
    expected = cost @ update_weights(graph, cost, 3, 4, None)
    monkeypatch.setattr(weights_module, "MAX_SWEEPS", 1)
    assert cost @ update_weights(graph, cost, 3, 4, None) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["turntable", "gaussians", "moons", "manifolds", "bands", "digits", "drawn"])
def test_default_fits_on_built_in_datasets_converge(name, recwarn):
    task = load_dataset(name).reveal(3)
    for model in (SDADAGL(), make_method("sda-dagl", **task.settings), GraphAdapter()):
        model.fit(task.target, source=task.source)
    assert not [warning for warning in recwarn if issubclass(warning.category, ConvergenceWarning)]


def test_agreement_is_the_normalized_inner_product_of_endpoint_scores():
    graph, _ = make_random_problem(2, 40, 5)
    scores = np.random.default_rng(0).normal(size=(40, 3))
    h = scores / np.sqrt(graph.to_matrix().sum(axis=1))[:, None]
    products = (h @ h.T)[graph.i, graph.j]
    np.testing.assert_allclose(compute_label_agreement(graph, 1e6 * scores), products / np.abs(products).mean())


@pytest.mark.parametrize("step", [None, 0.3])
def test_graph_without_edges_has_no_weights(step):
    assert update_weights(Graph.from_matrix(np.zeros((3, 3))), np.zeros(0), 1, 2, step).shape == (0,)
