"""Each inequality on random problems that meet its conditions, with both sides recomputed from dense matrices."""

import math

import networkx as nx
import numpy as np
import pytest
import scipy.linalg as la
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from gda_core.datasets import sample_manifolds
from gda_core.graphs.basis import compute_fourier_basis
from gda_core.graphs.graph import Graph
from gda_core.theory import find_layers, lemma1, lemma2, lemma4, shared_kernel_graphs, theorem2

QUICK_SETTINGS = settings(max_examples=60, deadline=None, derandomize=True)
SEEDS = st.integers(0, 10**6)
MANIFOLD_OPTIONS = st.fixed_dictionaries(
    {
        "size": st.integers(30, 90),
        "dimension": st.sampled_from([1, 2]),
        "bend": st.floats(10, 330),
        "stretch": st.floats(0.5, 2),
        "sampling": st.sampled_from(["independent", "shared"]),
        "data_seed": SEEDS,
    }
)


def make_random_weights(rng, n, density):
    W = np.triu(rng.uniform(0.01, 1, (n, n)) * (rng.random((n, n)) < density), 1)
    return W + W.T


def compute_laplacian(W):
    return np.diag(W.sum(axis=1)) - W


def compute_energy(W, f):
    return np.trace(f.T @ compute_laplacian(W) @ f)


def label_every_component(graph, known):
    known[np.unique(graph.components[1], return_index=True)[1]] = True
    return known


@QUICK_SETTINGS
@given(seed=SEEDS, sizes=st.tuples(st.integers(8, 40), st.integers(8, 40)), R=st.integers(1, 8), gap=st.floats(0, 2))
def test_lemma_1(seed, sizes, R, gap):
    rng = np.random.default_rng(seed)
    weights = [make_random_weights(rng, n, 0.3) for n in sizes]
    bases = [compute_fourier_basis(Graph.from_matrix(W), R, normalized=False) for W in weights]
    alpha = rng.normal(size=(R, 3))
    alphas = alpha, alpha + gap * rng.normal(size=(R, 3))
    estimates = [basis.vectors @ a for basis, a in zip(bases, alphas, strict=True)]
    result = lemma1(*bases, *estimates)

    source_values, target_values = (la.eigvalsh(compute_laplacian(W))[:R] for W in weights)
    assert result.value == pytest.approx(abs(np.subtract(*map(compute_energy, weights, estimates))), abs=1e-5)
    assert result.eigenvalue_gap == pytest.approx(np.abs(source_values - target_values).max(), abs=1e-6)
    assert result.bandwidth == pytest.approx(max(source_values[-1], target_values[-1]), abs=1e-6)
    assert result.coefficient_norm == pytest.approx(max(map(la.norm, alphas)))
    assert result.coefficient_gap <= la.norm(alphas[0] - alphas[1]) + 1e-6
    assert result.holds


def test_lemma_1_is_tight_on_one_frequency_of_two_scaled_graphs():
    path = np.eye(6, k=1)
    source, target = (compute_fourier_basis(Graph.from_matrix(w * path), 2, normalized=False) for w in (1, 0.25))
    result = lemma1(source, target, 3 * source.vectors[:, 1], -3 * target.vectors[:, 1])
    assert result.value == pytest.approx(9 * 0.75 * (2 - 2 * math.cos(math.pi / 6)))
    assert result.bound == pytest.approx(result.value)


@pytest.mark.slow
@QUICK_SETTINGS
@given(options=MANIFOLD_OPTIONS, k=st.integers(1, 12), width=st.floats(0.1, 3))
def test_lemma_2_on_every_eigenvalue(options, k, width):
    pair = sample_manifolds(**options)
    graphs = shared_kernel_graphs(pair, k, width)
    result = lemma2(graphs, 5)
    Ws, Wt = graphs.source.to_matrix().toarray(), graphs.target.to_matrix().toarray()
    for W, domain in ((Ws, pair.source), (Wt, pair.target)):
        assert W[W > 0] == pytest.approx(np.exp(-cdist(domain.X, domain.X, "sqeuclidean") / width**2)[W > 0])

    shared_edges = (Ws > 0) & (Wt > 0)
    Ks, Kt = (Ws > 0).sum(axis=1), (Wt > 0).sum(axis=1)
    source_overlap, target_overlap = shared_edges.sum(axis=1) / Ks, shared_edges.sum(axis=1) / Kt
    assert result.bound == pytest.approx(
        np.max(2 * (source_overlap * Ks * result.weight_gap + (1 - source_overlap) * Ks + (1 - target_overlap) * Kt))
    )
    assert np.abs(Ws - Wt)[shared_edges].max(initial=0) <= result.weight_gap
    gaps = np.abs(la.eigvalsh(compute_laplacian(Ws)) - la.eigvalsh(compute_laplacian(Wt)))
    assert result.value == pytest.approx(gaps[:5].max(), abs=1e-6)
    assert gaps.max() <= result.bound


def test_lemma_2_terms_on_complete_graphs():
    pair = sample_manifolds(size=60, bend=90, stretch=1.5)
    result = lemma2(shared_kernel_graphs(pair, 59, width=0.5), 3)
    u = np.linspace(0, 2, 100_001)
    slope = np.abs(np.gradient(np.exp(-(u**2) / 0.25), u)).max()
    max_edge_length = max(cdist(gamma, gamma).max() for gamma in (pair.source_parameters, pair.target_parameters))
    max_match_distance = cdist(pair.source_parameters, pair.target_parameters).diagonal().max()
    assert result.weight_gap == pytest.approx(slope * (0.5 * 1 + 1 + 1.5) * (max_edge_length + max_match_distance))
    assert result.bound == pytest.approx(2 * 59 * result.weight_gap)


@QUICK_SETTINGS
@given(seed=SEEDS, n=st.integers(3, 40), density=st.floats(0.03, 0.5), noise=st.floats(0, 3))
def test_lemmas_3_and_4(seed, n, density, noise):
    rng = np.random.default_rng(seed)
    W = make_random_weights(rng, n, density)
    graph = Graph.from_matrix(W)
    known = label_every_component(graph, rng.random(n) < 0.05)
    truth = rng.choice([-1.0, 1.0], (n, 2))
    estimate = np.where(known[:, None], truth, noise * rng.normal(size=(n, 2)))
    result = lemma4(graph, known, estimate, truth)

    layer = list(nx.bfs_layers(nx.from_numpy_array(W), np.flatnonzero(known).tolist()))
    Q, size = len(layer) - 1, [len(nodes) for nodes in layer]
    block = {q: W[np.ix_(layer[q], layer[q - 1])] for q in range(1, Q + 1)}
    k_min = {q: (block[q] > 0).sum(axis=1).min() for q in block}
    k_max = {q - 1: (block[q] > 0).sum(axis=0).max() for q in block}
    w_min = {q: block[q][block[q] > 0].min() for q in block}
    errors = [np.sum((estimate - truth)[nodes] ** 2) for nodes in layer]
    assert len(result.by_layer) == Q
    for q, bound in enumerate(result.by_layer, 1):
        roots = sum(
            np.sum(block[q] * cdist(f[layer[q]], f[layer[q - 1]], "sqeuclidean")) ** 0.5 for f in (truth, estimate)
        )
        expected = size[q] / k_min[q] * (roots / w_min[q] ** 0.5 + (k_max[q - 1] * errors[q - 1]) ** 0.5) ** 2
        assert (bound.value, bound.bound) == pytest.approx((errors[q], expected))
        assert bound.holds

    kappa = sum(
        size[q]
        / k_min[q]
        * (1 + sum(math.prod(size[m] * k_max[m] / k_min[m] for m in range(first, q)) for first in range(1, q)))
        for q in block
    )
    roots = max(compute_energy(W, truth), 0) ** 0.5 + max(compute_energy(W, estimate), 0) ** 0.5
    assert result.value == pytest.approx(sum(errors))
    assert result.bound == pytest.approx(kappa / min(w_min.values(), default=1) * roots**2, rel=1e-6, abs=1e-6)
    assert not result.unmet
    assert result.holds


def test_log10_kappa_is_finite_when_kappa_overflows():
    graph = Graph.from_matrix(nx.to_scipy_sparse_array(nx.ladder_graph(1500)))
    known = np.isin(np.arange(3000), [0, 1500])
    exact = sum(2 * (2**q - 1) for q in range(1, 1500))
    assert find_layers(graph, known).log10_kappa == pytest.approx(math.log10(exact))
    truth = np.arange(3000.0)
    assert lemma4(graph, known, truth * known, truth).bound == math.inf


@pytest.mark.slow
@QUICK_SETTINGS
@given(options=MANIFOLD_OPTIONS, k=st.integers(6, 12), n_labels=st.integers(1, 5), R=st.integers(1, 12))
def test_theorem_2(options, k, n_labels, R):
    pair = sample_manifolds(**options)
    graphs = shared_kernel_graphs(pair, k)
    known = np.random.default_rng(options["data_seed"]).permutation(options["size"]) < n_labels
    known = label_every_component(graphs.target, known)
    result = theorem2(graphs, np.where(known, pair.target.y, -1), R)

    W = graphs.target.to_matrix().toarray()
    truth = np.where(pair.target.y[:, None] == np.arange(3), 1.0, -1.0)
    values, vectors = la.eigh(compute_laplacian(W))
    out_of_band_vectors = vectors[:, values > values[result.n_components - 1] + 1e-6]
    assert not result.unmet
    assert result.estimate[known] == pytest.approx(truth[known])
    assert la.norm(out_of_band_vectors.T @ result.estimate) < 1e-3 * la.norm(result.estimate)
    assert result.value == pytest.approx(np.sum((result.estimate - truth) ** 2))
    assert compute_energy(W, result.estimate) <= result.estimate_variation
    assert result.holds
    assert result.error.log10_bound <= result.log10_bound


def test_theorem_2_reports_zero_or_too_many_labels():
    pair = sample_manifolds(size=450)
    graphs = shared_kernel_graphs(pair, 10)
    unlabelled = theorem2(graphs, np.full(450, -1), 4)
    assert unlabelled.bound is None
    assert "needs a labelled target node" in unlabelled.unmet[0]
    assert "R must be at least the number of labels" in theorem2(graphs, pair.target.y, 4).unmet[0]
