"""Encoded node labels, and the statistics computed from them."""

import numpy as np
import pytest
import scipy.sparse as sp

from gda_core import SDADAGL, Domain
from gda_core.data.task import Task
from gda_core.datasets import load_dataset
from gda_core.graphs.graph import Graph
from gda_dashboard.model.nodes import compute_cross_class_edge_fraction, encode_task_labels


def test_error_counts_only_unlabelled_nodes():
    task = load_dataset("moons", size=120).reveal(3, seed=0)
    model = SDADAGL(n_components=5, max_iter=4).fit(task.target, source=task.source)
    target = encode_task_labels(task, model.classes_)[2]
    assert target.scored.sum() == 114
    assert target.error(model.history_[-1].target) == pytest.approx(task.error(model.transduction_))


def test_class_found_only_in_the_truth_is_last():
    X = np.eye(4, 2)
    task = Task("t", Domain(X, ["b", "b", "c", "c"]), Domain(X, ["c", None, None, None]), truth=["c", "a", "b", None])
    classes, _, target = encode_task_labels(task, np.array(["b", "c"]))
    assert (list(classes), list(target.truth), list(target.labels)) == (["b", "c", "a"], [1, 2, 0, -1], [1, -1, -1, -1])


def test_cross_class_edge_fraction_equals_the_dense_matrix():
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((30, 30)) * (rng.random((30, 30)) < 0.2), 1)
    W, classes = upper + upper.T, rng.permutation(30) % 3
    expected = np.count_nonzero(W[classes[:, None] != classes]) / np.count_nonzero(W)
    assert compute_cross_class_edge_fraction(Graph.from_matrix(sp.csr_array(W)), classes) == pytest.approx(expected)
