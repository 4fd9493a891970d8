import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from gda_core import Domain
from gda_core.data.problem import EncodedDomain
from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.graph_learning import update_edge_weights


@pytest.mark.parametrize("seed", range(3))
def test_pruning_keeps_a_maximum_spanning_forest(seed):
    rng = np.random.default_rng(seed)
    graph = Graph.from_matrix(sp.random_array((40, 40), density=0.15, rng=rng))
    domain, probabilities = (
        EncodedDomain(Domain(graph=graph).geometry, np.r_[0, 1, np.full(38, -1)]),
        rng.dirichlet([1, 1], 40),
    )
    weights, keep_mask = (
        update_edge_weights(domain, graph, probabilities, 1, 0).weights,
        ~update_edge_weights(domain, graph, probabilities, 1, 0.9).pruned,
    )
    reference_graph = nx.Graph()
    reference_graph.add_weighted_edges_from(zip(graph.i.tolist(), graph.j.tolist(), weights, strict=True))
    reference_graph.add_edge(0, 1, weight=2)  # merges the labelled nodes
    forest = {weight for _, _, weight in nx.maximum_spanning_tree(reference_graph).edges(data="weight") if weight < 0.9}
    assert set(weights[keep_mask & (weights < 0.9)]) == forest
