import networkx as nx
import numpy as np
import pytest
import scipy.linalg as la
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.sparse.linalg import eigsh

from gda_core import Domain, InputError
from gda_core.graphs.basis import compute_fourier_basis
from gda_core.graphs.graph import Graph

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def convert_networkx(graph):
    return Graph.from_matrix(nx.to_scipy_sparse_array(graph))


def make_knn_graph(n, n_features, n_neighbors=8, seed=0):
    return Domain(np.random.default_rng(seed).normal(size=(n, n_features))).geometry.get_graph(n_neighbors)


def assert_matches_dense_solver(graph, n_eigenvectors, normalized=True, previous=None):
    dense = laplacian(graph.to_matrix().toarray(), normed=normalized)
    eigenvalues, vectors = compute_fourier_basis(graph, n_eigenvectors, normalized, previous)
    scale = max(dense.diagonal().max(), 1e-300)
    np.testing.assert_allclose(eigenvalues, la.eigvalsh(dense)[:n_eigenvectors], atol=1e-9 * scale)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(n_eigenvectors), atol=1e-9)
    np.testing.assert_allclose(dense @ vectors, vectors * eigenvalues, atol=1e-6 * scale)


GRAPHS = {
    "ring": lambda: convert_networkx(nx.cycle_graph(400)),
    "complete": lambda: convert_networkx(nx.complete_graph(150)),
    "star": lambda: convert_networkx(nx.star_graph(200)),
    "torus": lambda: convert_networkx(nx.grid_2d_graph(18, 18, periodic=True)),
    "hypercube": lambda: convert_networkx(nx.hypercube_graph(8)),
    "equal rings": lambda: convert_networkx(nx.disjoint_union_all([nx.cycle_graph(50)] * 6)),
    "multiplicity above the block width": lambda: convert_networkx(nx.windmill_graph(40, 8)),
    "more components than vectors": lambda: convert_networkx(nx.disjoint_union_all([nx.path_graph(5)] * 40)),
    "isolated nodes": lambda: convert_networkx(nx.disjoint_union(nx.cycle_graph(150), nx.empty_graph(3))),
    "no edges": lambda: convert_networkx(nx.empty_graph(30)),
    "line": lambda: make_knn_graph(500, 1),
    "high-dimensional": lambda: make_knn_graph(500, 30),
}


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("n_eigenvectors", [1, 11, 25])
@pytest.mark.parametrize("name", GRAPHS)
def test_repeated_eigenvalues_are_found_with_multiplicity(name, n_eigenvectors, normalized):
    assert_matches_dense_solver(GRAPHS[name](), n_eigenvectors, normalized)


@pytest.mark.slow
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(20, 300), st.integers(1, 8), st.integers(1, 20), st.booleans(), st.booleans())
def test_random_graphs_with_uneven_weights(seed, n, n_neighbors, n_eigenvectors, normalized, warm_start):
    rng = np.random.default_rng(seed)
    initial_graph = make_knn_graph(n, 1 + seed % 5, n_neighbors, seed)
    graph = initial_graph.with_weights(rng.uniform(size=initial_graph.n_edges) ** (1 + seed % 9))
    graph = graph.select_edges(rng.uniform(size=initial_graph.n_edges) < 0.8)
    assert_matches_dense_solver(
        graph,
        n_eigenvectors,
        normalized,
        compute_fourier_basis(initial_graph, n_eigenvectors, normalized) if warm_start else None,
    )
    assert graph.components[0] == connected_components(graph.to_matrix())[0]
    np.testing.assert_allclose(
        graph.compute_laplacian(normalized).toarray(),
        laplacian(graph.to_matrix().toarray(), normed=normalized),
        atol=1e-12,
    )


def test_a_long_ring_has_its_closed_form_spectrum():
    n = 20_000
    ring = Graph.from_matrix(sp.eye_array(n, k=1) + sp.eye_array(n, k=n - 1))
    expected = 1 - np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2, 3, 3]) / n)
    np.testing.assert_allclose(compute_fourier_basis(ring, 7).eigenvalues, expected, rtol=1e-4)


def test_warm_start_finds_a_new_low_eigenvalue_in_another_component():
    graph = convert_networkx(nx.disjoint_union(nx.cycle_graph(200), nx.barbell_graph(10, 0)))
    previous = compute_fourier_basis(graph, 6)
    bridge = (graph.i == 209) & (graph.j == 210)
    assert_matches_dense_solver(graph.with_weights(np.where(bridge, 1e-3, graph.w)), 6, previous=previous)


def test_signs_match_the_previous_basis():
    graph = make_knn_graph(300, 2)
    first = compute_fourier_basis(graph, 5)
    flipped = first._replace(vectors=first.vectors * [1, -1, 1, -1, -1])
    second = compute_fourier_basis(graph.with_weights(graph.w**1.05), 5, previous=flipped)
    assert (np.sum(second.vectors * flipped.vectors, axis=0) > 0.9).all()


def test_skip_fragments_excludes_small_components():
    ring = nx.cycle_graph(300)
    graph = convert_networkx(nx.disjoint_union_all([nx.path_graph(2)] * 20 + [ring]))
    eigenvalues, vectors = compute_fourier_basis(graph, 5, skip_fragments=True)
    np.testing.assert_allclose(eigenvalues, compute_fourier_basis(convert_networkx(ring), 5).eigenvalues, atol=1e-10)
    assert not vectors[:40].any()


def test_basis_above_the_entry_limit_raises():
    with pytest.raises(InputError, match=r"n_components=1000 .* at most 500 "):
        compute_fourier_basis(Graph.from_matrix(sp.eye_array(100_000, k=1)), 1000)


@pytest.mark.slow
@pytest.mark.parametrize("n_features", [1, 2, 10])
def test_a_graph_large_enough_to_be_reordered_matches_arpack(n_features):
    graph = make_knn_graph(6000, n_features, n_neighbors=12)
    matrix = laplacian(graph.to_matrix(), normed=True).tocsc()
    eigenvalues, vectors = compute_fourier_basis(
        graph, 20, previous=compute_fourier_basis(graph.with_weights(graph.w**2), 20)
    )
    expected = eigsh(matrix, 20, which="SA")[0] if n_features == 10 else eigsh(matrix, 20, sigma=-1e-6)[0]
    np.testing.assert_allclose(eigenvalues, np.sort(expected), atol=1e-8)
    np.testing.assert_allclose(matrix @ vectors, vectors * eigenvalues, atol=1e-6)


@pytest.mark.slow
def test_approximate_basis_has_one_percent_residuals_and_applies_only_to_large_graphs():
    small = make_knn_graph(500, 30)
    np.testing.assert_array_equal(
        compute_fourier_basis(small, 12, approximate=True).vectors, compute_fourier_basis(small, 12).vectors
    )
    large = make_knn_graph(31_000, 5)
    eigenvalues, vectors = compute_fourier_basis(large, 12, approximate=True)
    residuals = np.linalg.norm(laplacian(large.to_matrix(), normed=True) @ vectors - vectors * eigenvalues, axis=0)
    assert (residuals <= 0.01 * eigenvalues + 1e-5).all()
    np.testing.assert_allclose(eigenvalues, compute_fourier_basis(large, 12).eigenvalues, rtol=1e-3)
