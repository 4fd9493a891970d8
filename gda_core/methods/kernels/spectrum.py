"""The lowest eigenpairs of a Laplacian, restricted to the components that contain a labelled node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gda_core.graphs.basis import compute_fourier_basis
from gda_core.graphs.graph import Graph
from gda_core.solvers.chebyshev import Laplacian

ZERO_EIGENVALUE_RTOL = 1e-12


@dataclass(frozen=True)
class Spectrum:
    """The lowest eigenpairs of `graph`, the subgraph induced by `nodes` in a graph of `n_total_nodes`.

    No eigenvalue exceeds `eigenvalue_bound`. Eigenvalues within rounding error of zero are exactly zero.
    """

    n_total_nodes: int
    nodes: np.ndarray
    graph: Graph
    normalized: bool
    eigenvalues: np.ndarray
    vectors: np.ndarray
    eigenvalue_bound: float

    @property
    def is_complete(self) -> bool:
        return len(self.eigenvalues) == self.graph.n

    @cached_property
    def reordered_laplacian(self) -> tuple[np.ndarray, Laplacian]:
        """A cache-efficient permutation of the nodes, and the permuted Laplacian."""
        diagonal, couplings = self.graph.compute_laplacian_entries(self.normalized)
        start, neighbor, edge = self.graph.compute_adjacency()
        laplacian = Laplacian(start, neighbor, couplings.take(edge), diagonal, self.eigenvalue_bound)
        order = laplacian.compute_cache_order()
        return order, laplacian.permute(order)

    def deflate_signals(self, signals: np.ndarray, n_vectors: int) -> np.ndarray:
        """Project the first `n_vectors` eigenvectors out of the columns of `signals`."""
        return signals - self.vectors[:, :n_vectors] @ (self.vectors[:, :n_vectors].T @ signals)

    def expand_rows(self, values: np.ndarray) -> np.ndarray:
        """Expand `values` from one row per subgraph node to `n_total_nodes` rows, with zeros for the other nodes."""
        expanded = np.zeros((self.n_total_nodes, *values.shape[1:]))
        expanded[self.nodes] = values
        return expanded


def compute_spectrum(
    graph: Graph, n_eigenvectors: int, normalized: bool, node_mask: np.ndarray | None = None, approximate: bool = False
) -> Spectrum:
    """Compute the lowest `n_eigenvectors` eigenpairs of `graph`, restricted to the components in `node_mask`.

    A kernel is block diagonal over components, so dropping unlabelled components does not change it on the others.
    It prevents the null vectors of many small components from filling the basis.
    """
    n_total_nodes, nodes = graph.n, np.arange(graph.n)
    if node_mask is not None and not node_mask.all():
        nodes, graph = nodes[node_mask], graph.extract_subgraph(nodes[node_mask])
    basis = compute_fourier_basis(graph, n_eigenvectors, normalized, approximate=approximate)
    degrees = graph.degrees
    eigenvalue_bound = 2.0 if normalized or not graph.n_edges else float((degrees[graph.i] + degrees[graph.j]).max())
    eigenvalues = np.where(basis.eigenvalues > ZERO_EIGENVALUE_RTOL * eigenvalue_bound, basis.eigenvalues, 0.0)
    return Spectrum(n_total_nodes, nodes, graph, normalized, eigenvalues, basis.vectors, eigenvalue_bound)
