"""An undirected weighted graph, stored as an edge list."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gda_core._utils.jit import jit
from gda_core.errors import InputError

# Relative squared lengths are clipped, so that an outlier's weights do not underflow and its costs stay bounded.
MAX_EDGE_LENGTH = 25.0


class Adjacency(NamedTuple):
    """CSR adjacency: node u's neighbours are `indices[indptr[u]:indptr[u + 1]]`, reached by those `edge_indices`."""

    indptr: np.ndarray
    indices: np.ndarray
    edge_indices: np.ndarray


@dataclass(frozen=True, eq=False)
class Graph:
    """An immutable undirected weighted graph, stored as an edge list.

    Parameters
    ----------
    n : int
        Number of nodes.
    i, j : ndarray of shape (n_edges,)
        Endpoints of each edge, with ``i < j``.
    w : ndarray of shape (n_edges,)
        Edge weights.
    length : ndarray of shape (n_edges,)
        Squared edge lengths divided by their mean, clipped at `MAX_EDGE_LENGTH`.

    Examples
    --------
    >>> graph = Graph.from_matrix([[0, 1, 0], [1, 0, 0.5], [0, 0.5, 0]])
    >>> graph.n_edges, graph.degrees.tolist()
    (2, [1.0, 1.5, 0.5])
    """

    n: int
    i: np.ndarray
    j: np.ndarray
    w: np.ndarray
    length: np.ndarray

    def __post_init__(self) -> None:
        for name, dtype in (("i", np.int32), ("j", np.int32), ("w", np.float64), ("length", np.float64)):
            object.__setattr__(self, name, make_read_only(np.ascontiguousarray(getattr(self, name), dtype)))

    @classmethod
    def from_neighbors(cls, indices: np.ndarray, squared_distances: np.ndarray) -> "Graph":
        """Build the symmetric k-NN graph, with weights exp(−d² / mean d²), from two (n, n_neighbors) arrays."""
        i, j, length = list_undirected_edges(indices, squared_distances)
        length = np.minimum(length / compute_clipped_mean(squared_distances), MAX_EDGE_LENGTH)
        return cls(len(indices), i, j, np.exp(-length), length)

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Graph":
        """Build a graph from the dense or sparse weight `matrix`.

        Self-loops are dropped, and a pair that is listed more than once, in either direction, gets its largest weight.
        If a weight exceeds 1, all are divided by the maximum. Lengths invert the Gaussian kernel,
        log(max weight / weight), so equal weights give zero lengths.
        """
        n, i, j, w = _validate_weight_matrix(matrix)
        pair = np.minimum(i, j) * n + np.maximum(i, j)
        order = np.lexsort((-w, pair))
        pair, first = np.unique(pair[order], return_index=True)
        w = w[order[first]]
        length = np.log(w.max(initial=0) / w)
        length = np.minimum(length / compute_clipped_mean(length), MAX_EDGE_LENGTH)
        return cls(n, pair // n, pair % n, w / w.max(initial=1), length)

    @property
    def n_edges(self) -> int:
        """The number of undirected edges."""
        return len(self.w)

    @cached_property
    def degrees(self) -> np.ndarray:
        """The weighted degree of each node."""
        return make_read_only(self.sum_at_nodes(self.w))

    @cached_property
    def components(self) -> tuple[int, np.ndarray]:
        """The number of connected components and each node's component label. Edges of weight 0 are ignored."""
        n_components, labels = _label_components(self.n, self.i, self.j, self.w)
        return n_components, make_read_only(labels)

    def sum_at_nodes(self, values: np.ndarray) -> np.ndarray:
        """Sum the per-edge `values` over each node's incident edges."""
        return _sum_at_nodes(self.n, self.i, self.j, make_read_only(np.ascontiguousarray(values, float)))

    def compute_adjacency(self) -> Adjacency:
        """Compute the CSR adjacency structure, which lists each edge in both directions."""
        return Adjacency(*_build_adjacency(self.n, self.i, self.j))

    def to_matrix(self) -> sp.csr_array:
        """Return the symmetric weight matrix W."""
        indptr, indices, edge_indices = self.compute_adjacency()
        matrix = sp.csr_array((self.w[edge_indices], indices, indptr), shape=(self.n, self.n))
        matrix.sort_indices()
        return matrix

    def compute_laplacian(self, normalized: bool = True) -> sp.csr_array:
        """Compute D − W, or D^−½ (D − W) D^−½ if `normalized`. An isolated node's row is zero in both."""
        diagonal, edge_weights = self.compute_laplacian_entries(normalized)
        return sp.csr_array(sp.diags_array(diagonal) - self.with_weights(edge_weights).to_matrix())

    def compute_laplacian_entries(self, normalized: bool) -> tuple[np.ndarray, np.ndarray]:
        """Compute the Laplacian's diagonal, and its negated off-diagonal entry for each edge."""
        if not normalized:
            return self.degrees, self.w
        scale = self.compute_inverse_sqrt_degrees()
        return (self.degrees > 0).astype(float), self.w * _edge_products(self.i, self.j, scale.reshape(-1, 1))

    def compute_inverse_sqrt_degrees(self) -> np.ndarray:
        """Compute the diagonal of D^−½, with 0 at isolated nodes."""
        return 1 / np.sqrt(np.where(self.degrees > 0, self.degrees, np.inf))

    def compute_edge_products(self, signal: np.ndarray) -> np.ndarray:
        """Compute the inner product of rows i and j of `signal` for each edge (i, j)."""
        return _edge_products(self.i, self.j, np.array(signal, float, order="C"))

    def with_weights(self, w: np.ndarray) -> "Graph":
        """Return a graph with the same edges and the weights `w`."""
        return replace(self, w=w)

    def select_edges(self, mask: np.ndarray) -> "Graph":
        """Return a graph with the same nodes and the edges where `mask` is True."""
        return Graph(self.n, self.i[mask], self.j[mask], self.w[mask], self.length[mask])

    def extract_subgraph(self, nodes: np.ndarray) -> "Graph":
        """Return the subgraph induced by `nodes`, renumbered in the order given."""
        new_indices = np.full(self.n, -1, np.int32)
        new_indices[nodes] = np.arange(len(nodes))
        i, j = new_indices[self.i], new_indices[self.j]
        is_internal = (i >= 0) & (j >= 0)
        return Graph(
            len(nodes),
            np.minimum(i, j)[is_internal],
            np.maximum(i, j)[is_internal],
            self.w[is_internal],
            self.length[is_internal],
        )


def list_undirected_edges(
    indices: np.ndarray, squared_distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List each pair of neighbours once, as endpoints i < j and their squared distance."""
    return _build_undirected_edges(
        np.ascontiguousarray(indices, np.int32), np.ascontiguousarray(squared_distances, np.float64)
    )


def make_read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view of `array`, which caches and snapshots can share."""
    if not array.flags.writeable:
        return array
    view = array.view()
    view.setflags(write=False)
    return view


def compute_clipped_mean(squared_distances: np.ndarray) -> float:
    """Compute the mean of `squared_distances`, clipped at `MAX_EDGE_LENGTH` times their positive 90th percentile."""
    positive = squared_distances[squared_distances > 0]
    if not positive.size:
        return 1.0
    rank = int(0.9 * (positive.size - 1))
    return float(np.minimum(squared_distances, MAX_EDGE_LENGTH * np.partition(positive, rank)[rank]).mean())


def _validate_weight_matrix(matrix: Any) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Validate `matrix`, and return its node count and the rows, columns and weights of its edges."""
    try:
        entries = sp.coo_array(matrix if sp.issparse(matrix) else np.asarray(matrix, float))
    except (TypeError, ValueError) as error:
        raise InputError(
            "graph must be a square numeric weight matrix, or a NetworkX or PyGSP graph; "
            f"got an object of type {type(matrix).__name__}."
        ) from error
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1] or not entries.shape[0]:
        raise InputError(f"graph must be a non-empty square weight matrix; got shape {entries.shape}.")
    i, j, w = entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data.astype(float)
    for description, is_invalid in (("NaN or infinite", ~np.isfinite(w)), ("negative", w < 0)):
        if is_invalid.any():
            index = is_invalid.argmax()
            raise InputError(
                f"graph has a {description} weight, {w[index]:g}, between nodes {i[index]} and {j[index]}; "
                "edge weights must be finite and at least 0."
            )
    is_edge = (i != j) & (w > 0)
    return entries.shape[0], i[is_edge], j[is_edge], w[is_edge]


@jit
def _build_undirected_edges(
    indices: np.ndarray, squared_distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    i, j, length = np.empty(indices.size, np.int32), np.empty(indices.size, np.int32), np.empty(indices.size)
    n_edges = 0
    for u in range(len(indices)):
        for rank in range(indices.shape[1]):
            v = indices[u, rank]
            is_duplicate = False
            if v < u:
                for other_rank in range(indices.shape[1]):
                    is_duplicate |= indices[v, other_rank] == u
            if not is_duplicate:
                i[n_edges], j[n_edges], length[n_edges] = min(u, v), max(u, v), squared_distances[u, rank]
                n_edges += 1
    return i[:n_edges], j[:n_edges], length[:n_edges]


@jit
def _build_adjacency(n: int, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    indptr = np.zeros(n + 2, np.int32)
    for e in range(len(i)):
        indptr[i[e] + 2] += 1
        indptr[j[e] + 2] += 1
    for u in range(n):
        indptr[u + 2] += indptr[u + 1]
    indices, edge_indices = np.empty(2 * len(i), np.int32), np.empty(2 * len(i), np.int32)
    for e in range(len(i)):
        for u, v in ((i[e], j[e]), (j[e], i[e])):
            indices[indptr[u + 1]], edge_indices[indptr[u + 1]] = v, e
            indptr[u + 1] += 1
    return indptr[: n + 1], indices, edge_indices


@jit
def _label_components(n: int, i: np.ndarray, j: np.ndarray, w: np.ndarray) -> tuple[int, np.ndarray]:
    """Label the components by union-find. Building SciPy's input matrix takes longer than a small graph's basis."""
    parent = np.empty(n, np.int32)
    for u in range(n):
        parent[u] = u
    for e in range(len(i)):
        u, v = i[e], j[e]
        while w[e] > 0 and parent[u] != parent[v]:
            if parent[u] < parent[v]:
                u, v = v, u
            next_node = parent[u]
            parent[u] = parent[v]
            u = next_node
    n_components = 0
    for u in range(n):  # parent[u] <= u, so the parent's entry already holds its component label
        if parent[u] == u:
            parent[u] = n_components
            n_components += 1
        else:
            parent[u] = parent[parent[u]]
    return n_components, parent


@jit
def _sum_at_nodes(n: int, i: np.ndarray, j: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.zeros(n)
    for e in range(len(i)):
        sums[i[e]] += values[e]
        sums[j[e]] += values[e]
    return sums


@jit
def _edge_products(i: np.ndarray, j: np.ndarray, signal: np.ndarray) -> np.ndarray:
    products = np.empty(len(i))
    for e in range(len(i)):
        total = 0.0
        for column in range(signal.shape[1]):
            total += signal[i[e], column] * signal[j[e], column]
        products[e] = total
    return products
