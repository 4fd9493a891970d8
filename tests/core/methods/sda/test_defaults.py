"""The adaptive degree bounds and the fallback, which keep the default SDA-DAGL from degrading SDA's prediction."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import linprog
from sklearn.datasets import make_moons

from gda_core import SDADAGL, Domain, Task, load_dataset
from gda_core.methods.sda.fallback import FALLBACK_NOTE, compute_normalized_cut

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def make_moons_task(n_nodes, seed):
    (X_source, y_source), (X, truth) = (make_moons(n_nodes, noise=0.1, random_state=2 * seed + k) for k in (0, 1))
    return Task("moons", Domain(X_source, y_source), Domain(X), truth).reveal(3, seed)


def make_two_trees(n_nodes, seed):
    """Return two random recursive trees, on the even and the odd nodes, joined at their roots."""
    children = np.arange(2, n_nodes)
    parents = 2 * np.random.default_rng(seed).integers(children // 2) + children % 2
    return sp.coo_array((np.ones(n_nodes - 1), (np.r_[children, 0], np.r_[parents, 1])), shape=(n_nodes, n_nodes))


def compute_first_and_last_error(task, **settings):
    model = SDADAGL(**settings).fit(task.target, source=task.source)
    return [task.error(model.classes_[model.history_[k].target.predicted]) for k in (0, -1)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["moons", "manifolds", "gaussians", "digits", "noisy moons"])
def test_default_error_is_within_3_points_of_sda(name):
    tasks = [make_moons_task(1000, k) if name == "noisy moons" else load_dataset(name).reveal(3, k) for k in range(6)]
    first, last = np.mean([compute_first_and_last_error(task) for task in tasks], axis=0)
    assert last <= first + 0.03


def test_adaptive_bounds_keep_every_edge_of_a_tree():
    truth = np.arange(600) % 2
    domain = Domain(graph=make_two_trees(600, 0), y=np.where(np.arange(600) >= 594, truth, -1))
    adaptive, uniform = (SDADAGL(adaptive_bounds=flag, max_iter=5).fit(domain) for flag in (True, False))
    assert adaptive.history_[-1].target.graph.components[0] == 1
    assert uniform.history_[-1].target.graph.components[0] > 5


def test_adaptive_lower_bound_is_small_only_at_an_outlier():
    X = np.r_[np.random.default_rng(0).uniform(size=(200, 2)), [[1.5, 1.5]]]
    model = SDADAGL(max_iter=1).fit(X, np.where(np.arange(201) < 8, X[:, 0] > 0.5, -1))
    lower = model.history_[1].target.update.node_bounds[0]
    assert lower[-1] < 0.01
    assert np.median(lower) > 2.5


@pytest.mark.parametrize("seed", range(3))
def test_adaptive_bounds_are_feasible_on_graphs_with_hubs(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 100)) * rng.uniform(0.5, 1, size=(150, 1))
    update = SDADAGL(max_iter=1).fit(X, np.arange(150) % 2).history_[1].target.update
    graph, nodes = update.before, np.arange(150)[:, None]
    incidence = ((nodes == graph.i) | (nodes == graph.j)).astype(float)
    for (lower, upper), expected in ((update.node_bounds, True), (np.repeat([[4], [6]], 150, axis=1), False)):
        solution = linprog(np.zeros(graph.n_edges), np.r_[incidence, -incidence], np.r_[upper, -lower], bounds=(0, 1))
        assert solution.success == expected
    assert not len(update.infeasible)


@pytest.mark.parametrize("bounds", [{"d_min": 4}, {"d_max": 6}, {"d_min": 4, "d_max": 6}])
def test_explicit_bounds_are_uniform_and_disable_the_fallback(bounds):
    task = make_moons_task(200, 0)
    explicit, uniform = (
        SDADAGL(max_iter=3, **settings).fit(task.target, source=task.source)
        for settings in (bounds, {"adaptive_bounds": False, "fallback": "never"})
    )
    np.testing.assert_array_equal(explicit.label_distributions_, uniform.label_distributions_)


def test_fallback_keeps_the_initial_prediction_but_not_the_initial_graph():
    task = load_dataset("manifolds").reveal(2)
    guarded, unguarded = (SDADAGL(fallback=name).fit(task.target, source=task.source) for name in ("auto", "never"))
    np.testing.assert_array_equal(guarded.label_distributions_, guarded.history_[0].target.probabilities)
    np.testing.assert_array_equal(guarded.history_[-1].target.graph.w, unguarded.history_[-1].target.graph.w)
    assert FALLBACK_NOTE in guarded.notes_
    assert FALLBACK_NOTE not in unguarded.notes_


def test_normalized_cut_of_a_path_with_an_empty_class():
    path = Domain(graph=np.eye(4, k=1)).graph
    assert compute_normalized_cut(path, np.eye(3)[[0, 1, 1, 1]]) == pytest.approx(1 / 1 + 1 / 5 + 1)
