"""Hit testing, edge sampling and the degree axis, on random graphs."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.graphs.graph import Graph
from gda_dashboard.figures.edges import compute_degree_axis_limit
from gda_dashboard.figures.graph import sample_edges
from gda_dashboard.figures.hit_testing import find_edge_near_cell


def make_random_graph(seed, n_nodes=30):
    rng, shape = np.random.default_rng(seed), (n_nodes, n_nodes)
    upper = np.triu(rng.random(shape) * (rng.random(shape) < 0.2), 1)
    return Graph.from_matrix(sp.csr_array(upper + upper.T))


def get_edge_set(graph):
    return set(zip(graph.i, graph.j, strict=True))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_point_on_a_matrix_cell_hits_that_edge(seed):
    graph, rng = make_random_graph(seed), np.random.default_rng(seed)
    row_indices = rng.permutation(graph.n)
    i, j = graph.i[3], graph.j[3]
    for cell in (row_indices[[i, j]], row_indices[[j, i]]):
        assert find_edge_near_cell(graph, row_indices, cell + 0.5, max_distance=0.4) == (i, j)
    assert find_edge_near_cell(graph, row_indices, (0.5, 0.5), max_distance=0.4) is None


def test_edge_sample_is_stable_under_pruning():
    graph = make_random_graph(0, n_nodes=300)
    pruned_graph, sample = graph.select_edges(graph.w > 0.5), sample_edges(graph, 0.25)
    assert sample.n_edges / graph.n_edges == pytest.approx(0.25, abs=0.02)
    assert get_edge_set(sample_edges(pruned_graph, 0.25)) == get_edge_set(sample) & get_edge_set(pruned_graph)


def test_degree_axis_limit_ignores_a_hub():
    star = np.zeros((100, 100))
    star[0, 1:] = 1
    assert compute_degree_axis_limit(Graph.from_matrix(sp.csr_array(star + star.T))) == 1.6
