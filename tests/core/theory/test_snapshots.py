from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg as la
from scipy.sparse.csgraph import connected_components

from gda_core import theory
from gda_core.data.domain import Domain
from gda_core.data.task import Task
from gda_core.datasets import load_dataset
from gda_core.registry import list_method_names, make_method


def fit_history(task, method="sda-dagl"):
    return make_method(method, max_iter=3).fit(task.target, source=task.source).history_


@pytest.mark.parametrize("method", list_method_names(has_history=True))
@pytest.mark.parametrize("name", ["turntable", "gaussians", "bands"])
@pytest.mark.slow
def test_lemmas_hold_at_every_iteration(name, method):
    task = load_dataset(name).reveal(2)
    for snapshot in fit_history(task, method):
        variation, error = theory.snapshot_variation_bound(snapshot), theory.snapshot_error_bound(snapshot, task)
        assert variation.holds
        assert error.holds
        assert all(layer.holds for layer in error.by_layer)
        count, component = connected_components(snapshot.target.weights)
        assert bool(error.unmet) == (len(set(component[task.target.known])) < count)
        assert error.value > 0


def make_two_path_task(y, truth):
    W = la.block_diag(np.eye(4, k=1), np.eye(3, k=1))
    return Task("paths", Domain(graph=W, y=[0, 0, 1, 1, 1, 1, 1]), Domain(graph=W, y=y), truth)


def compute_error_bound(task):
    return theory.snapshot_error_bound(fit_history(task, "sda")[0], task)


def test_unlabelled_component_is_reported_and_excluded():
    bound = compute_error_bound(make_two_path_task([0, -1, -1, 1, -1, -1, -1], [0, 0, 1, 1, 0, 1, 0]))
    assert len(bound.unmet) == 1
    assert "3 of 7 nodes are not connected to a labelled node" in bound.unmet[0]
    assert bound.layers.depth.tolist() == [0, 1, 1, 0, -1, -1, -1]
    assert bound.true_variation == 8
    assert bound.holds


def test_graph_terms_are_evaluated_without_truth():
    bound = compute_error_bound(make_two_path_task([0, -1, -1, 1, 1, -1, -1], None))
    assert (bound.value, bound.bound, bound.holds, bound.true_variation) == (None, None, None, None)
    assert "true classes" in bound.unmet[0]
    assert 10**bound.layers.log10_kappa == pytest.approx(3 + 1 * (1 + 3))


def test_nodes_without_a_true_class_are_reported_and_excluded():
    bound = compute_error_bound(make_two_path_task([0, -1, -1, 1, 1, -1, -1], [0, 0, 1, 1, 1, 1, -1]))
    assert "1 of 7 nodes have none" in bound.unmet[0]
    assert bound.layers.depth[-1] == -1
    assert bound.holds


def test_label_that_contradicts_the_truth_is_reported():
    bound = compute_error_bound(make_two_path_task([0, -1, -1, 1, 0, -1, -1], [0, 0, 1, 1, 1, 1, 1]))
    assert bound.unmet == ("The estimate must equal the true class at every labelled node, but differs at 1 of 3.",)


def test_bound_is_invariant_to_class_names():
    task = load_dataset("moons").reveal(2)
    names = np.array(["a", "b", None])
    named = replace(
        task,
        source=task.source.with_labels(names[task.source.y]),
        target=task.target.with_labels(names[task.target.y]),
        truth=names[task.truth],
    )
    assert compute_error_bound(named).log10_bound == compute_error_bound(task).log10_bound
