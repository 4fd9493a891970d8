import numpy as np
import pytest
from sklearn.neighbors import kneighbors_graph

from gda_core import InputError
from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.graphs.graph import Graph


def test_initial_graph_is_the_gaussian_weighted_symmetric_knn_graph():
    X = np.random.default_rng(1).normal(size=(200, 4))
    distances = kneighbors_graph(X, 7, mode="distance")
    expected = distances.maximum(distances.T)
    expected.data = np.exp(-(expected.data**2) / np.mean(distances.data**2))
    actual = GeometryCache(X, None).get_graph(7).to_matrix()
    np.testing.assert_allclose(actual.toarray(), expected.toarray(), atol=1e-12)


def test_graph_above_the_edge_limit_raises():
    with pytest.raises(InputError, match=r"n_neighbors=5000 .* at most 200\."):
        GeometryCache(np.zeros((100_000, 1)), None).get_graph(5000)


def test_neighbor_search_without_features_raises():
    with pytest.raises(InputError, match="X is None"):
        GeometryCache(None, Graph.from_matrix(np.ones((3, 3)))).get_neighbors(1)
