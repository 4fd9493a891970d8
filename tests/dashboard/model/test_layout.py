"""Node positions from features and from the graph layout."""

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist

from gda_core import Domain
from gda_core.graphs.graph import Graph
from gda_dashboard.model.layout import compute_graph_layout, compute_node_positions, get_positions_3d


def test_layout_separates_communities_and_handles_isolated_nodes():
    rng = np.random.default_rng(0)
    group = np.arange(120) % 3
    upper = np.triu(rng.random((120, 120)) < np.where(group[:, None] == group, 0.25, 0.003), 1)
    graph = Graph.from_matrix(sp.csr_array(np.pad(upper + upper.T, (0, 3)).astype(float)))
    layout = compute_graph_layout(graph)
    nearest = np.argsort(cdist(layout[:120], layout[:120]))[:, 1]
    assert np.isfinite(layout).all()
    assert np.mean(group[nearest] == group) > 0.9
    np.testing.assert_array_equal(compute_node_positions(Domain(graph=graph)), layout)


def test_low_dimensional_features_are_used_as_positions():
    X = np.random.default_rng(0).normal(size=(20, 3))
    np.testing.assert_array_equal(compute_node_positions(Domain(X)), X[:, :2])
    np.testing.assert_array_equal(get_positions_3d(Domain(X)), X)
    assert get_positions_3d(Domain(X[:, :2])) is None
