"""A domain's features and input graph, with an LRU cache of the neighbours, graphs and bases derived from them."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from scipy.special import softmax

from gda_core.errors import InputError
from gda_core.graphs.basis import Basis, compute_fourier_basis
from gda_core.graphs.graph import Graph, compute_clipped_mean, list_undirected_edges, make_read_only
from gda_core.graphs.neighbors import Neighbors, find_nearest_neighbors

MAX_EDGES = 20_000_000
_MAX_CACHE_ENTRIES = 24

Value = TypeVar("Value")


class GeometryCache:
    """The features `X`, the `input_graph`, or both. `Domain` objects that differ only in labels share one instance."""

    def __init__(self, X: Any, input_graph: Graph | None) -> None:
        self.X, self.input_graph = X, input_graph
        self.n: int = X.shape[0] if input_graph is None else input_graph.n
        self._cache: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Any, Graph | None]]:
        return GeometryCache, (self.X, self.input_graph)

    def get_or_compute(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return the value cached under `key`, calling `compute` on a cache miss."""
        with self._lock:
            if key in self._cache:
                self._cache[key] = self._cache.pop(key)
                return self._cache[key]
        value = compute()
        with self._lock:
            self._cache[key] = value
            if len(self._cache) > _MAX_CACHE_ENTRIES:
                del self._cache[next(iter(self._cache))]
        return value

    def get_neighbors(self, n_neighbors: int) -> Neighbors:
        """Return the indices and squared distances of each node's `n_neighbors` (at most n − 1) nearest nodes."""
        n_neighbors = min(n_neighbors, self.n - 1)
        if n_neighbors * self.n > MAX_EDGES:
            raise InputError(
                f"n_neighbors={n_neighbors} on {self.n:,} nodes exceeds the limit of {MAX_EDGES:,} edges. "
                f"Set n_neighbors to at most {MAX_EDGES // self.n}."
            )

        def search_neighbors() -> Neighbors:
            indices, squared_distances = find_nearest_neighbors(self._require_features(), n_neighbors)
            return make_read_only(indices), make_read_only(squared_distances)

        return self.get_or_compute(("neighbors", n_neighbors), search_neighbors)

    def query(self, X_new: Any, n_neighbors: int) -> Neighbors:
        """Return the indices and squared distances of the `n_neighbors` nodes nearest to each row of `X_new`."""
        return find_nearest_neighbors(self._require_features(), min(n_neighbors, self.n), X_new)

    def interpolate(self, X_new: Any, values: np.ndarray, n_neighbors: int, *, binary: bool = False) -> np.ndarray:
        """Average `values`, which has one row per node, over the `n_neighbors` nodes nearest to each row of `X_new`.

        The weights are those of the k-NN graph's kernel, or equal if `binary`. A row of `X_new` that equals some
        nodes gets the mean of those alone.
        """
        indices, squared_distances = self.query(X_new, n_neighbors)
        bandwidth = np.inf if binary else compute_clipped_mean(self.get_neighbors(n_neighbors)[1])
        affinities = softmax(-squared_distances / bandwidth, axis=1)
        weights = np.where(squared_distances[:, :1] == 0, squared_distances == 0, affinities)
        return np.einsum("nk,nk...->n...", weights / weights.sum(axis=1, keepdims=True), values[indices])

    def get_binary_graph(self, n_neighbors: int) -> Graph:
        """Return the initial graph with every weight set to 1."""
        graph = self.get_graph(n_neighbors)
        return self.get_or_compute(("binary graph", n_neighbors), lambda: graph.with_weights(np.ones(graph.n_edges)))

    def get_unscaled_graph(self, n_neighbors: int) -> Graph:
        """Return the initial graph with squared lengths that are neither divided by their mean nor clipped."""
        graph = self.get_graph(n_neighbors)
        if self.input_graph is not None:
            return replace(graph, length=np.log(graph.w.max(initial=0) / graph.w))
        return replace(graph, length=list_undirected_edges(*self.get_neighbors(n_neighbors))[2])

    def get_graph(self, n_neighbors: int) -> Graph:
        """Return the initial graph: `input_graph` if there is one, and otherwise the k-NN graph of `X`."""
        if self.input_graph is not None:
            return self.input_graph
        return self.get_or_compute(
            ("graph", n_neighbors), lambda: Graph.from_neighbors(*self.get_neighbors(n_neighbors))
        )

    def get_basis(
        self,
        n_neighbors: int,
        n_eigenvectors: int,
        normalized: bool = True,
        *,
        skip_fragments: bool = False,
        max_exact_nodes: int | None = None,
    ) -> Basis:
        """Return the initial graph's Fourier basis, from `compute_fourier_basis` with `approximate=True`."""
        key = "basis", n_neighbors if self.input_graph is None else None, n_eigenvectors, normalized, skip_fragments
        return self.get_or_compute(
            (*key, max_exact_nodes),
            lambda: compute_fourier_basis(
                self.get_graph(n_neighbors),
                n_eigenvectors,
                normalized,
                skip_fragments=skip_fragments,
                approximate=True,
                max_exact_nodes=max_exact_nodes,
            ),
        )

    def _require_features(self) -> Any:
        if self.X is None:
            raise InputError("A neighbour search needs features, but the domain has only a graph (X is None).")
        return self.X
