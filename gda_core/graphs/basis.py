"""The graph Fourier basis: the Laplacian eigenvectors with the lowest eigenvalues."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gda_core._utils.threads import limit_blas_threads
from gda_core.errors import InputError
from gda_core.graphs.graph import Graph, make_read_only
from gda_core.solvers.chebyshev import Laplacian
from gda_core.solvers.eigensolver import compute_lowest_eigenpairs

MAX_BASIS_ENTRIES = 50_000_000
_MAX_EXACT_NODES, _APPROXIMATE_RTOL = 30_000, 0.01


class Basis(NamedTuple):
    """A truncated graph Fourier basis.

    Attributes
    ----------
    eigenvalues : ndarray of shape (n_eigenvectors,)
        Laplacian eigenvalues in ascending order.
    vectors : ndarray of shape (n_nodes, n_eigenvectors)
        Orthonormal eigenvectors, as columns.
    """

    eigenvalues: np.ndarray
    vectors: np.ndarray


@dataclass
class WarmStart:
    """The eigensolver's last block of `vectors`, including unconverged ones, for a sequence of similar graphs."""

    vectors: np.ndarray | None = None


def compute_fourier_basis(
    graph: Graph,
    n_eigenvectors: int,
    normalized: bool = True,
    previous: Basis | None = None,
    *,
    skip_fragments: bool = False,
    approximate: bool = False,
    max_exact_nodes: int | None = None,
    warm_start: WarmStart | None = None,
) -> Basis:
    """Compute the lowest eigenpairs of the graph Laplacian, with multiplicity.

    The null vectors have a closed form, one per connected component, and come first in order of decreasing
    component size.

    Parameters
    ----------
    graph : Graph
        The graph.
    n_eigenvectors : int
        Number of eigenpairs, clipped to the number of nodes.
    normalized : bool, default=True
        Use D^−½ (D − W) D^−½ if True, and D − W otherwise.
    previous : Basis, default=None
        The basis of a similar graph on the same nodes. It warm-starts the eigensolver and determines the signs.
    skip_fragments : bool, default=False
        Exclude components that are much smaller than the largest. Real networks have hundreds of them, and their
        null vectors would fill the basis.
    approximate : bool, default=False
        On a large graph, accept residuals of about 1% of the eigenvalues. Separating its clustered eigenvalues is
        slow, and classification does not need it.
    max_exact_nodes : int, default=None
        The node count above which `approximate` applies. If None, 30,000.
    warm_start : WarmStart, default=None
        The state of the previous call, which is a better warm start than `previous`. It is updated in place.

    Returns
    -------
    Basis
        The eigenvalues and eigenvectors, as read-only arrays.

    Warns
    -----
    ConvergenceWarning
        If the eigensolver reaches its iteration limit before the requested accuracy.

    Examples
    --------
    >>> path = Graph.from_matrix(np.eye(3, k=1))
    >>> compute_fourier_basis(path, 3, normalized=False).eigenvalues.round(6).tolist()
    [0.0, 1.0, 3.0]
    """
    n_eigenvectors = min(n_eigenvectors, graph.n)
    if n_eigenvectors * graph.n > MAX_BASIS_ENTRIES:
        raise InputError(
            f"n_components={n_eigenvectors} eigenvectors on {graph.n:,} nodes exceed the limit of "
            f"{MAX_BASIS_ENTRIES:,} basis entries. Request at most {MAX_BASIS_ENTRIES // graph.n} eigenvectors."
        )
    warm_start = warm_start or WarmStart()
    n_components, component_labels = graph.components
    if skip_fragments and n_components > 1:
        component_sizes = np.bincount(component_labels)
        nodes = np.flatnonzero(
            component_sizes[component_labels] >= component_sizes.max() * max(0.02, 0.15 / n_eigenvectors)
        )
        if n_eigenvectors <= len(nodes) < graph.n:
            previous_subgraph_basis = None if previous is None else Basis(previous.eigenvalues, previous.vectors[nodes])
            subgraph_start = WarmStart(None if warm_start.vectors is None else warm_start.vectors[nodes])
            eigenvalues, subgraph_vectors = compute_fourier_basis(
                graph.extract_subgraph(nodes),
                n_eigenvectors,
                normalized,
                previous_subgraph_basis,
                approximate=approximate,
                max_exact_nodes=max_exact_nodes,
                warm_start=subgraph_start,
            )
            if subgraph_start.vectors is not None:
                warm_start.vectors = _expand_rows(subgraph_start.vectors, nodes, graph.n)
            return Basis(eigenvalues, make_read_only(_expand_rows(subgraph_vectors, nodes, graph.n)))

    eigenvalues, vectors = np.zeros(n_eigenvectors), _compute_null_vectors(graph, n_eigenvectors, normalized)
    if n_components < n_eigenvectors:
        laplacian, scale = _build_scaled_laplacian(graph, normalized)
        if warm_start.vectors is None and previous is not None:
            warm_start.vectors = previous.vectors[:, min(n_components, np.sum(previous.eigenvalues == 0)) :]
        rtol = _APPROXIMATE_RTOL if approximate and graph.n > (max_exact_nodes or _MAX_EXACT_NODES) else 0.0
        count = n_eigenvectors - n_components
        with limit_blas_threads():
            values, warm_start.vectors = compute_lowest_eigenpairs(laplacian, vectors, count, warm_start.vectors, rtol)
            nonnull_vectors = warm_start.vectors[:, :count]
            vectors = np.hstack([vectors, nonnull_vectors * _choose_signs(nonnull_vectors, previous)])
        eigenvalues[n_components:] = scale * np.maximum(values[:count], np.finfo(float).tiny)
    return Basis(make_read_only(eigenvalues), make_read_only(vectors))


def _expand_rows(rows: np.ndarray, nodes: np.ndarray, n_nodes: int) -> np.ndarray:
    expanded = np.zeros((n_nodes, rows.shape[1]))
    expanded[nodes] = rows
    return expanded


def _compute_null_vectors(graph: Graph, max_vectors: int, normalized: bool) -> np.ndarray:
    n_components, component_labels = graph.components
    node_weights = np.where(graph.degrees > 0, graph.degrees, 1) if normalized else np.ones(graph.n)
    if n_components == 1:
        return np.sqrt(node_weights / node_weights.sum())[:, None]
    # Ties in component size are broken by total edge length, which does not depend on the node order.
    total_lengths = np.bincount(component_labels[graph.i], graph.length, n_components)
    selected = np.lexsort((total_lengths, -np.bincount(component_labels)))[:max_vectors]
    return (component_labels[:, None] == selected) * np.sqrt(
        node_weights / np.bincount(component_labels, node_weights)[component_labels]
    )[:, None]


def _build_scaled_laplacian(graph: Graph, normalized: bool) -> tuple[Laplacian, float]:
    """Return the Laplacian divided by `scale`, so that its eigenvalues are in [0, 2], and `scale`."""
    diagonal, edge_weights = graph.compute_laplacian_entries(normalized)
    scale = float(diagonal.max())
    indptr, indices, edge_indices = graph.compute_adjacency()
    return Laplacian(indptr, indices, (edge_weights / scale).take(edge_indices), diagonal / scale, 2.0), scale


def _choose_signs(vectors: np.ndarray, previous: Basis | None) -> np.ndarray:
    """Choose each vector's sign to match the most similar vector of `previous`, or else to give positive skewness."""
    orientation = np.zeros(vectors.shape[1])
    if previous is not None:
        overlaps = previous.vectors.T @ vectors
        orientation = overlaps[np.abs(overlaps).argmax(axis=0), np.arange(vectors.shape[1])]
    is_unmatched = np.abs(orientation) <= 0.1
    if is_unmatched.any():
        unmatched = vectors[:, is_unmatched]
        skewness = np.einsum("ij,ij,ij->j", unmatched, unmatched, unmatched)
        is_symmetric = np.abs(skewness) < 1e-5 / np.sqrt(len(vectors))
        orientation[is_unmatched] = np.where(is_symmetric, np.linspace(1, 0, len(vectors)) ** 2 @ unmatched, skewness)
    return np.where(orientation < 0, -1.0, 1.0)
