import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from gda_core.graphs import neighbors
from gda_core.graphs.neighbors import find_nearest_neighbors


def search_brute_force(X, n_neighbors, queries=None):
    squared_distances = cdist(X if queries is None else queries, X, "sqeuclidean")
    if queries is None:
        np.fill_diagonal(squared_distances, np.inf)
    indices = np.argsort(squared_distances, axis=1, kind="stable")[:, :n_neighbors]
    return indices, np.take_along_axis(squared_distances, indices, axis=1)


def assert_same_neighbors(actual, expected):
    np.testing.assert_array_equal(actual[0], expected[0])
    np.testing.assert_allclose(actual[1], expected[1], rtol=1e-9, atol=1e-12)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 400), st.integers(1, 40), st.integers(1, 50), st.booleans(), st.booleans())
def test_search_equals_sorting_all_distances(seed, n, n_features, n_neighbors, integer_valued, sparse):
    rows = np.random.default_rng(seed).normal(size=(n + 7, n_features))
    X, queries = np.split(np.round(rows) if integer_valued else rows, [n])  # integers produce ties
    n_neighbors, container = min(n_neighbors, n - 1), sp.csr_array if sparse else np.asarray
    assert_same_neighbors(find_nearest_neighbors(container(X), n_neighbors), search_brute_force(X, n_neighbors))
    assert_same_neighbors(
        find_nearest_neighbors(container(X), n_neighbors, queries), search_brute_force(X, n_neighbors, queries)
    )
    assert_same_neighbors(
        find_nearest_neighbors(X, n_neighbors, container(queries)), search_brute_force(X, n_neighbors, queries)
    )


def test_search_is_exact_where_float32_cannot_resolve_distances():
    X = np.random.default_rng(0).normal(size=(300, 20)) + np.repeat([0, 1e6, -1e7], 100)[:, None]
    X[0] = 1e30
    actual, expected = find_nearest_neighbors(X, 5), search_brute_force(X, 5)
    np.testing.assert_array_equal(actual[0][1:], expected[0][1:])


@pytest.mark.parametrize("n_features", [1, 3, 12])
def test_search_is_exact_above_the_kd_tree_threshold(n_features):
    X = np.random.default_rng(0).normal(size=(2500, n_features))
    assert_same_neighbors(find_nearest_neighbors(X, 6), search_brute_force(X, 6))
    assert_same_neighbors(find_nearest_neighbors(X, 1, X[:9] + 0.1), search_brute_force(X, 1, X[:9] + 0.1))


@pytest.mark.slow
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_approximate_search_has_high_recall_and_is_deterministic(monkeypatch, container):
    X = container(make_blobs(3000, 20, centers=10, cluster_std=3, random_state=0)[0])
    exact = find_nearest_neighbors(X, 10)[0]
    monkeypatch.setattr(neighbors, "MAX_EXACT_ROWS", 1000)
    monkeypatch.setattr(neighbors, "_IVF_CANDIDATES", 400)
    actual = find_nearest_neighbors(X, 10)[0]
    assert (actual[:, :, None] == exact[:, None, :]).any(axis=2).mean() > 0.95
    assert (actual != np.arange(3000)[:, None]).all()
    np.testing.assert_array_equal(actual, find_nearest_neighbors(X, 10)[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_distinct_rows", [1, 5])
def test_approximate_search_accepts_fewer_distinct_rows_than_cells(monkeypatch, n_distinct_rows):
    monkeypatch.setattr(neighbors, "MAX_EXACT_ROWS", 100)
    monkeypatch.setattr(neighbors, "_IVF_CANDIDATES", 50)
    X = np.tile(np.random.default_rng(0).normal(size=(n_distinct_rows, 8)), (500 // n_distinct_rows, 1))
    assert_same_neighbors(find_nearest_neighbors(X, 3), search_brute_force(X, 3))


def test_an_outlier_does_not_reduce_the_recall_of_approximate_search(monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_EXACT_ROWS", 100)
    monkeypatch.setattr(neighbors, "_IVF_CANDIDATES", 200)
    X = make_blobs(1000, 20, centers=10, random_state=0)[0]
    X[0] = 1e30
    actual, expected = find_nearest_neighbors(X, 5)[0][1:], search_brute_force(X, 5)[0][1:]
    assert (actual == expected).mean() > 0.99


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_skipping_surplus_copies_of_a_row_gives_the_same_neighbors(convert, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(40, 7)).astype(float)[rng.zipf(1.5, size=400) % 40]
    expected_indices, expected_distances = neighbors.find_nearest_neighbors(convert(X), 5)
    monkeypatch.setattr(neighbors, "_MIN_DEDUPLICATION_ROWS", 0)
    indices, squared_distances = neighbors.find_nearest_neighbors(convert(X), 5)
    np.testing.assert_array_equal(indices, expected_indices)
    np.testing.assert_array_equal(squared_distances, expected_distances)
