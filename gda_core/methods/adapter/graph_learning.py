"""GraphAdapter's initial graphs and edge weight update."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree

from gda_core.data.problem import EncodedDomain
from gda_core.graphs.basis import Basis, compute_fourier_basis
from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.constants import N_NEIGHBOR_COMPONENTS
from gda_core.methods.adapter.embedding import get_embedding, normalize_rows
from gda_core.snapshot import Update

_WHITENING_EXPONENT = 0.1  # each principal component is divided by this power of its variance
_LENGTH_COST = 4.0  # decrease of log-weight per unit of squared length, in the initial graph and the first update
_AGREEMENT_GAIN = 2.0  # increase of log-weight per unit of cosine similarity, in the first update
_STEP_DECAY = 0.5  # ratio of consecutive step sizes; below 1, so that the weights converge
_MAX_SQUARED_LENGTH, _MAX_SPARSITY_COST = 3.0, 6.0  # keep the weights of an outlier's edges positive
_UNIT_WEIGHT_QUANTILE = 0.9  # this quantile of the weights is scaled to 1


def get_initial_graph(geometry: GeometryCache, n_neighbors: int) -> Graph:
    """Return `geometry.input_graph`, or else the cached `n_neighbors`-NN graph on the principal components."""
    if geometry.input_graph is not None:
        return geometry.input_graph
    return geometry.get_or_compute(
        ("adapter graph", n_neighbors),
        lambda: _build_knn_graph(get_embedding(geometry).coordinates[:, :N_NEIGHBOR_COMPONENTS], n_neighbors),
    )


def get_initial_basis(geometry: GeometryCache, n_neighbors: int, n_components: int) -> Basis:
    """Return the cached `n_components` Fourier basis vectors of the initial graph."""
    graph = get_initial_graph(geometry, n_neighbors)
    return geometry.get_or_compute(
        ("adapter basis", n_neighbors, n_components),
        lambda: compute_fourier_basis(graph, n_components, skip_fragments=True, approximate=True),
    )


def update_edge_weights(
    domain: EncodedDomain, graph: Graph, probabilities: np.ndarray, iteration: int, w_min: float
) -> Update:
    """Downweight the edges of `graph` that are long, or whose endpoints have dissimilar class `probabilities`.

    `iteration` counts from 1. An input graph has no length cost, because its weights already encode distance.
    Edges that a node needs to reach a label are clipped at `w_min`, so that they are not pruned.
    """
    length_cost = _LENGTH_COST if domain.geometry.input_graph is None else 0.0
    agreement = _AGREEMENT_GAIN * graph.compute_edge_products(normalize_rows(probabilities))
    step_size = _STEP_DECAY ** (iteration - 1)
    weights = _normalize_weights(graph.w * np.exp(step_size * (agreement - length_cost * graph.length)))
    weights[_find_spanning_forest_edges(graph.with_weights(weights), weights < w_min, domain.known)] = w_min
    return Update(graph, weights, agreement, length_cost, 0.0, np.inf, w_min)


def _find_spanning_forest_edges(graph: Graph, prune_mask: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Find the indices of the edges in `prune_mask` that keep each node connected to a node in the mask `known`.

    They form a maximum spanning forest over the pruned graph's components, with the labelled components merged.
    """
    n_components, component = graph.select_edges(~prune_mask).components
    component = np.where(np.isin(component, component[known]), n_components, component)
    cut_edges = np.flatnonzero(component[graph.i] != component[graph.j])
    cut_edges = cut_edges[np.argsort(-graph.w[cut_edges], kind="stable")]
    pairs, ranks = np.unique([component[graph.i[cut_edges]], component[graph.j[cut_edges]]], axis=1, return_index=True)
    quotient_graph = sp.csr_array((ranks + 1.0, tuple(pairs)), shape=(n_components + 1, n_components + 1))
    return cut_edges[minimum_spanning_tree(quotient_graph).data.astype(int) - 1]


def _build_knn_graph(points: np.ndarray, n_neighbors: int) -> Graph:
    """Build a locally scaled k-NN graph of `points`. Weights are lower in sparse regions, and doubled if mutual."""
    whitened = points * (points.var(axis=0) + 1e-12) ** -_WHITENING_EXPONENT
    indices, squared_distances = GeometryCache(whitened, None).get_neighbors(n_neighbors)
    graph = Graph.from_neighbors(indices, squared_distances)
    i, j = graph.i, graph.j
    local_scale = np.sqrt(squared_distances[:, -1])
    median_scale = float(np.median(local_scale[local_scale > 1e-9])) if local_scale.max() > 1e-9 else 1.0
    local_scale = np.maximum(local_scale, 1e-3 * median_scale)
    forward, backward = indices[i] == j[:, None], indices[j] == i[:, None]
    length = np.maximum((squared_distances[i] * forward).sum(axis=1), (squared_distances[j] * backward).sum(axis=1))
    length = np.minimum(length / (local_scale[i] * local_scale[j]), _MAX_SQUARED_LENGTH)
    sparsity = np.sqrt(np.maximum(local_scale / median_scale, 1))
    cost = _LENGTH_COST * length
    cost += np.minimum(cost * (sparsity[i] * sparsity[j] - 1), _MAX_SPARSITY_COST)
    is_mutual = forward.any(axis=1) & backward.any(axis=1)
    return Graph(graph.n, i, j, _normalize_weights(np.exp(-cost) * (1 + is_mutual)), length)


def _normalize_weights(weights: np.ndarray) -> np.ndarray:
    return np.minimum(weights / np.quantile(weights, _UNIT_WEIGHT_QUANTILE), 1) if len(weights) else weights
