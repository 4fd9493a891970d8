"""Edge statistics equal those of the dense weight matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.diagnostics import edges
from gda_core.graphs.graph import Graph

PROPERTY_SETTINGS = settings(max_examples=25, deadline=None, derandomize=True)


SEEDS = st.integers(0, 10**6)


def make_random_graph(seed, n=30):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < 0.2), 1)
    graph = Graph.from_matrix(sp.csr_array(upper + upper.T))
    return graph, graph.to_matrix().toarray(), rng.permutation(n) % 3


@PROPERTY_SETTINGS
@given(SEEDS)
def test_class_summaries_equal_the_dense_matrix(seed):
    graph, W, classes = make_random_graph(seed)
    order, same_class = np.argsort(classes, kind="stable"), classes[:, None] == classes
    ordered = W[np.ix_(order, order)]
    np.testing.assert_allclose(edges.compute_class_matrix(graph, classes).weights, ordered)
    pooled = edges.compute_class_matrix(graph, classes, max_size=10)
    np.testing.assert_allclose(pooled.weights, ordered.reshape(10, 3, 10, 3).max(axis=(1, 3)))
    assert edges.sum_class_weights(graph, classes) == pytest.approx((W[same_class].sum() / 2, W[~same_class].sum() / 2))
    assert edges.find_edge(graph, graph.j[3], graph.i[3]) == 3


def test_histogram_counts_overflow_in_the_last_bin():
    centres, counts = edges.compute_histogram(np.array([0, 0.4, 1, 7]), high=1, bins=2)
    assert (list(centres), list(counts)) == ([0.25, 0.75], [2, 2])


def test_edge_update_matches_the_weight_history(fitted_model):
    states = [snapshot.target for snapshot in fitted_model.history_]
    W = np.array([state.weights.toarray() for state in states])
    pruned_flags = set()
    for a, b in zip(states[0].graph.i[::5], states[0].graph.j[::5], strict=True):
        record = edges.find_edge_update(states, b, a)
        k = min(np.count_nonzero(W[:, a, b]), len(states) - 1)
        assert (record.iteration, record.pruned) == (k, W[k, a, b] == 0)
        assert record.weight_before == pytest.approx(W[k - 1, a, b])
        assert record.degrees_after == pytest.approx((W[k, b].sum(), W[k, a].sum()))
        pruned_flags.add(record.pruned)
    assert pruned_flags == {True, False}
    assert edges.find_edge_update(states[:1], a, b) is None


def test_class_order_follows_a_path_within_each_class():
    path = np.random.default_rng(0).permutation(20)
    upper = sp.csr_array((np.ones(19), (path[:-1], path[1:])), shape=(20, 20))
    classes = (np.argsort(path) >= 8).astype(int)
    row_indices = edges.compute_class_order(classes, Graph.from_matrix(upper + upper.T))
    assert np.array_equal(row_indices >= 8, classes)
    assert (np.delete(np.abs(np.diff(row_indices[path])), 7) == 1).all()
