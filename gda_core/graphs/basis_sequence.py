"""The Fourier bases of one domain's graph over the iterations of a fit."""

import numpy as np

from gda_core.graphs.basis import MAX_BASIS_ENTRIES, Basis, WarmStart, compute_fourier_basis
from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.graphs.graph import Graph, make_read_only

_MIN_PARTICIPATION = 0.02
_EXTRA_VECTOR_COUNTS = (0, 8, 40)
_LARGE_GRAPH_NODES = 10_000


class BasisSequence:
    """Computes `n_eigenvectors` eigenpairs of successive versions of the initial graph of `geometry`.

    A few weakly connected outliers have a lower eigenvalue than any class, and would displace a class from a small
    basis. If `skip_outliers` is True, their eigenvectors are replaced by later ones. A vector u is localized if its
    participation number, 1 / Σ u⁴, is below `_MIN_PARTICIPATION` · n_nodes / `n_eigenvectors`.
    """

    def __init__(self, geometry: GeometryCache, n_neighbors: int, n_eigenvectors: int, skip_outliers: bool) -> None:
        self._geometry, self._n_neighbors, self._n_eigenvectors = geometry, n_neighbors, n_eigenvectors
        self._skip_outliers, self._warm_start = skip_outliers, WarmStart()
        self._extra_counts: tuple[int, ...] = _EXTRA_VECTOR_COUNTS

    def compute_next(self, graph: Graph, previous: Basis | None) -> Basis:
        """Compute the basis of `graph`. `previous` is the last result, or None if `graph` is the initial graph."""
        if not self._skip_outliers:
            return self._compute_basis(graph, previous, 0)
        for extra_count in self._extra_counts:
            basis = self._compute_basis(graph, previous, extra_count)
            squares = basis.vectors**2
            is_localized = np.einsum("ij,ij->j", squares, squares) * _MIN_PARTICIPATION * graph.n > self._n_eigenvectors
            if is_found := np.sum(~is_localized) >= self._n_eigenvectors:
                break
        if not extra_count:
            return basis
        if graph.n > _LARGE_GRAPH_NODES:
            # Later graphs have the same outliers. Skip the search that is too narrow, and the widest if it failed.
            self._extra_counts = _EXTRA_VECTOR_COUNTS[1:] if is_found else _EXTRA_VECTOR_COUNTS[1:2]
        kept = np.sort(np.argsort(is_localized, kind="stable")[: self._n_eigenvectors])
        return Basis(make_read_only(basis.eigenvalues[kept]), make_read_only(basis.vectors.take(kept, axis=1)))

    def _compute_basis(self, graph: Graph, previous: Basis | None, extra_count: int) -> Basis:
        count = max(self._n_eigenvectors, min(self._n_eigenvectors + extra_count, MAX_BASIS_ENTRIES // graph.n))
        # The eigenvalues of outliers are clustered, and their vectors are dropped, so they need less accuracy.
        max_exact_nodes = _LARGE_GRAPH_NODES if extra_count else None
        if previous is None:
            return self._geometry.get_basis(
                self._n_neighbors, count, skip_fragments=self._skip_outliers, max_exact_nodes=max_exact_nodes
            )
        return compute_fourier_basis(
            graph,
            count,
            previous=previous,
            skip_fragments=self._skip_outliers,
            approximate=True,
            max_exact_nodes=max_exact_nodes,
            warm_start=self._warm_start,
        )
