"""k-nearest-neighbour search: exact by matrix products or a k-d tree, and approximate by an IVF index."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from gda_core._utils.jit import jit, jit_fastmath
from gda_core._utils.threads import map_in_threads
from gda_core.graphs.ivf_index import build_ivf_cells

MAX_EXACT_ROWS = 30_000
_MAX_TREE_FEATURES = 5
_MIN_TREE_ROWS = 2_000
_MIN_DEDUPLICATION_ROWS = 2_500
_BLOCK_ENTRIES = 1 << 20
_SVD_COMPONENTS = 64  # the IVF index of sparse data is built on a truncated SVD
_IVF_CANDIDATES = 10_000  # approximate number of rows that each query is compared with
_FLOAT32_RTOL = 1e-5  # bound on the error of a float32 inner product, relative to the squared norms
_MIN_GROUPS = 32

Neighbors = tuple[np.ndarray, np.ndarray]


def find_nearest_neighbors(X: Any, n_neighbors: int, queries: Any = None, *, exact: bool = False) -> Neighbors:
    """Find the rows of `X` nearest to each query in Euclidean distance.

    Parameters
    ----------
    X : {ndarray, sparse array} of shape (n_samples, n_features)
        The rows to search.
    n_neighbors : int
        Number of neighbours per query.
    queries : {ndarray, sparse array} of shape (n_queries, n_features), default=None
        The query points. If None, each row of `X` is a query and is excluded from its own neighbours.
    exact : bool, default=False
        Never approximate. Otherwise the search is approximate if `queries` is None and `X` has more than
        `MAX_EXACT_ROWS` rows, unless `X` is dense with at most five features.

    Returns
    -------
    indices : ndarray of shape (n_queries, n_neighbors)
        Row indices, nearest first. Ties go to the lower index.
    squared_distances : ndarray of shape (n_queries, n_neighbors)
        The corresponding squared distances.

    Examples
    --------
    >>> indices, squared_distances = find_nearest_neighbors(np.array([[0.0], [1.0], [3.0]]), 1)
    >>> indices.ravel().tolist(), squared_distances.ravel().tolist()
    ([1, 0, 1], [1.0, 1.0, 4.0])
    """
    if queries is not None or X.shape[0] < _MIN_DEDUPLICATION_ROWS:
        return _search_rows(X, n_neighbors, queries, exact)
    representatives = _find_representatives(X, n_neighbors)
    kept = np.flatnonzero(representatives == np.arange(X.shape[0]))
    indices, squared_distances = _search_rows(X if len(kept) == X.shape[0] else X[kept], n_neighbors, None, exact)
    rows = np.searchsorted(kept, representatives)
    return kept.astype(np.int32)[indices.take(rows, axis=0)], squared_distances.take(rows, axis=0)


def _find_representatives(X: Any, n_neighbors: int) -> np.ndarray:
    """Map each row to itself or, if it has more than `n_neighbors` earlier copies, to copy number `n_neighbors` + 1.

    Such a row has the same neighbours as that copy and, as ties go to the lower index, is no row's neighbour.
    """
    n = X.shape[0]
    direction = np.random.default_rng(0).normal(size=X.shape[1])
    hashes = X @ direction if sp.issparse(X) else np.einsum("ij,j->i", X, direction)
    order = np.argsort(hashes, kind="stable")
    group_starts = np.maximum.accumulate(np.arange(n) * (np.diff(hashes[order], prepend=np.nan) != 0))
    representatives = np.arange(n)
    is_surplus = np.arange(n) - group_starts > n_neighbors
    rows, copies = order[is_surplus], order[group_starts[is_surplus] + n_neighbors]
    is_equal = np.ravel((X[rows] != X[copies]).sum(axis=1)) == 0
    representatives[rows[is_equal]] = copies[is_equal]
    return representatives


def _search_rows(X: Any, n_neighbors: int, queries: Any, exact: bool) -> Neighbors:
    n, n_features = X.shape
    is_sparse = sp.issparse(X) or sp.issparse(queries)
    if n_features <= _MAX_TREE_FEATURES and n >= _MIN_TREE_ROWS and not is_sparse:
        return _rerank_candidates(
            X, n_neighbors, queries, _query_kd_tree(X, n_neighbors + 1, X if queries is None else queries)
        )
    if n > MAX_EXACT_ROWS and queries is None and not exact:
        return _search_approximate(X, n_neighbors)
    return (
        _search_sparse(sp.csr_array(X), n_neighbors, queries)
        if is_sparse
        else _BruteForceSearch(X, n_neighbors, queries).search()
    )


def _search_in_blocks(search_block: Any, n_queries: int, block_size: int, n_operations: float) -> Neighbors:
    blocks = [slice(first, min(first + block_size, n_queries)) for first in range(0, n_queries, block_size)]
    indices, squared_distances = zip(*map_in_threads(search_block, blocks, parallel=n_operations > 1e8), strict=True)
    return np.concatenate(indices), np.concatenate(squared_distances)


def _standardize_to_float32(X: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    """Convert to float32 after robust centring and scaling, so that offsets, units and outliers cost no precision."""
    sample = X[:: max(1, len(X) // 16)]
    centre = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
    scale = 1 / (float(np.median(np.abs(sample - centre).max(axis=1))) or 1.0)
    return [_shift_and_scale(_to_read_only_float64(rows), centre, scale) for rows in (X, *others)]


def _to_read_only_float64(array: np.ndarray) -> np.ndarray:
    """Return `array` as read-only float64. Numba would compile a second specialisation for writable arrays."""
    view = np.ascontiguousarray(array, np.float64).view()
    view.flags.writeable = False
    return view


class _BruteForceSearch:
    """Exact dense search: float32 matrix products select candidates, and float64 distances rank them."""

    def __init__(self, X: np.ndarray, n_neighbors: int, queries: np.ndarray | None) -> None:
        self.n_neighbors, self.exclude_self = n_neighbors, queries is None
        self.float64_arrays = [_to_read_only_float64(rows) for rows in (X, queries) if rows is not None]
        self.float32_arrays = _standardize_to_float32(*self.float64_arrays)
        self.norms = [np.einsum("ij,ij->i", rows, rows) for rows in self.float32_arrays]

    def search(self, query_indices: np.ndarray | None = None, candidate_indices: np.ndarray | None = None) -> Neighbors:
        """Search the sorted rows `candidate_indices` for the queries `query_indices`. None selects all."""
        X, queries = self.float32_arrays[0], self.float32_arrays[-1]
        query_indices, queries = (
            (np.arange(len(queries)), queries)
            if query_indices is None
            else (query_indices, queries.take(query_indices, axis=0))
        )
        candidate_indices, X = (
            (np.arange(len(X)), X)
            if candidate_indices is None
            else (candidate_indices, X.take(candidate_indices, axis=0))
        )
        norms, self_columns = (
            self.norms[0].take(candidate_indices),
            np.searchsorted(candidate_indices, query_indices) if self.exclude_self else np.full(len(query_indices), -1),
        )

        def search_block(block: slice) -> Neighbors:
            float64_inputs = self.float64_arrays[-1], query_indices[block], self.float64_arrays[0], candidate_indices
            query_norms = self.norms[-1].take(query_indices[block])
            return _filter_and_rank(
                queries[block] @ X.T, query_norms, norms, self_columns[block], *float64_inputs, self.n_neighbors
            )

        # With few features the block should fit in the CPU cache; with many, larger blocks multiply faster.
        block_size = max(_BLOCK_ENTRIES // 4 // len(X), min(4 * X.shape[1], 1024, 16 * _BLOCK_ENTRIES // len(X)), 8)
        if queries is X and X.shape[1] >= 128 and len(X) ** 2 <= 8 * _BLOCK_ENTRIES:
            block_size = len(X)  # BLAS computes the symmetric product X Xᵀ in half the operations
        return _search_in_blocks(search_block, len(queries), block_size, len(queries) * len(X) * (X.shape[1] + 30))


def _search_sparse(X: Any, n_neighbors: int, queries: Any) -> Neighbors:
    """Search by scikit-learn's distances. Its `NearestNeighbors` breaks ties arbitrarily, so it is not used."""
    from sklearn.metrics.pairwise import euclidean_distances

    exclude_self, X = queries is None, X.astype(float, copy=False)
    queries = X if exclude_self else sp.csr_array(queries, dtype=float)
    norms, query_norms = (rows.multiply(rows).sum(axis=1) for rows in (X, queries))

    def search_block(block: slice) -> Neighbors:
        distances = euclidean_distances(queries[block], X, Y_norm_squared=norms, squared=True)
        self_offset = block.start if exclude_self else -X.shape[0] - queries.shape[0]
        return _select_nearest(distances, query_norms[block], norms, n_neighbors, self_offset)

    block_size = max(1, 4 * _BLOCK_ENTRIES // X.shape[0])
    return _search_in_blocks(search_block, queries.shape[0], block_size, 100 * queries.shape[0] * X.shape[0])


def _search_sparse_candidates(
    X: Any, n_neighbors: int, query_indices: np.ndarray, candidate_indices: np.ndarray
) -> Neighbors:
    found_indices, squared_distances = _search_sparse(X[candidate_indices], n_neighbors + 1, X[query_indices])
    non_self_ranks = np.argsort(candidate_indices[found_indices] == query_indices[:, None], axis=1, kind="stable")[
        :, :n_neighbors
    ]
    return np.take_along_axis(candidate_indices[found_indices], non_self_ranks, axis=1), np.take_along_axis(
        squared_distances, non_self_ranks, axis=1
    )


def _query_kd_tree(X: np.ndarray, n_neighbors: int, queries: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    tree = KDTree(X, balanced_tree=False, compact_nodes=False)
    # Querying in leaf order improves cache locality.
    order = tree.indices if queries is X else np.arange(len(queries))
    candidates = np.empty((len(queries), min(n_neighbors, len(X))), np.int64)
    chunks = np.array_split(order, 1 + len(order) // 1000)
    found_indices = map_in_threads(lambda chunk: tree.query(queries[chunk], candidates.shape[1])[1], chunks)
    candidates[order] = np.concatenate(found_indices)
    return candidates


def _search_approximate(X: Any, n_neighbors: int) -> Neighbors:
    """Search each cell of an IVF index exactly, against that cell's candidate rows only."""
    from sklearn.utils.extmath import randomized_svd

    search: Callable[[np.ndarray, np.ndarray], Neighbors]
    if sp.issparse(X):
        left_vectors, singular_values, _ = randomized_svd(X, _SVD_COMPONENTS, n_iter=2, random_state=0)
        embedding, search = (
            _standardize_to_float32(left_vectors * singular_values)[0],
            partial(_search_sparse_candidates, X, n_neighbors),
        )
    else:
        products = _BruteForceSearch(X, n_neighbors, None)
        embedding, search = products.float32_arrays[0], products.search
    indices, squared_distances = _allocate_neighbors(X.shape[0], n_neighbors)

    def search_cell(cell: tuple[np.ndarray, np.ndarray]) -> None:
        indices[cell[0]], squared_distances[cell[0]] = search(*cell)

    map_in_threads(search_cell, build_ivf_cells(embedding, max(_IVF_CANDIDATES, 10 * n_neighbors)))
    return indices, squared_distances


def _rerank_candidates(
    X: np.ndarray, n_neighbors: int, queries: np.ndarray | None, candidates: np.ndarray
) -> Neighbors:
    return _rank_candidates(
        _to_read_only_float64(X if queries is None else queries),
        _to_read_only_float64(X),
        candidates,
        n_neighbors,
        queries is None,
    )


@jit
def _shift_and_scale(rows: np.ndarray, centre: np.ndarray, scale: float) -> np.ndarray:
    scaled = np.empty(rows.shape, np.float32)
    for u in range(len(rows)):
        for column in range(rows.shape[1]):
            scaled[u, column] = min(max((rows[u, column] - centre[column]) * scale, -1e15), 1e15)
    return scaled


@jit_fastmath
def _compute_squared_distance(queries: np.ndarray, u: int, X: np.ndarray, v: int) -> float:
    total = 0.0
    for column in range(X.shape[1]):
        total += (queries[u, column] - X[v, column]) ** 2
    return total


@jit
def _insert_neighbor(indices: np.ndarray, squared_distances: np.ndarray, u: int, v: int, distance: float) -> None:
    """Insert `v` into the sorted neighbours of `u`. Distances within a relative tolerance of 1e-9 are ties."""
    rank = indices.shape[1]
    while rank and (
        distance < squared_distances[u, rank - 1] * (1 - 1e-9)
        or (distance <= squared_distances[u, rank - 1] * (1 + 1e-9) and v < indices[u, rank - 1])
    ):
        rank -= 1
        if rank + 1 < indices.shape[1]:
            indices[u, rank + 1], squared_distances[u, rank + 1] = indices[u, rank], squared_distances[u, rank]
    if rank < indices.shape[1]:
        indices[u, rank], squared_distances[u, rank] = v, distance


@jit
def _allocate_neighbors(n: int, n_neighbors: int) -> Neighbors:
    return np.full((n, n_neighbors), 2**31 - 1, np.int32), np.full((n, n_neighbors), np.inf)


@jit
def _rank_candidates(
    queries: np.ndarray, X: np.ndarray, candidates: np.ndarray, n_neighbors: int, exclude_self: bool
) -> Neighbors:
    indices, squared_distances = _allocate_neighbors(len(queries), n_neighbors)
    for u in range(len(queries)):
        for v in candidates[u]:
            if not (exclude_self and v == u):
                _insert_neighbor(indices, squared_distances, u, v, _compute_squared_distance(queries, u, X, v))
    return indices, squared_distances


@jit
def _select_nearest(
    distances: np.ndarray, query_norms: np.ndarray, norms: np.ndarray, n_neighbors: int, self_offset: int
) -> Neighbors:
    """Select each row's smallest squared `distances`. Values within the rounding error of the norms become 0."""
    indices, squared_distances = _allocate_neighbors(len(distances), n_neighbors)
    for u in range(len(distances)):
        for v in range(len(norms)):
            distance = distances[u, v] if distances[u, v] > 1e-14 * (query_norms[u] + norms[v]) else 0.0
            if distance < squared_distances[u, n_neighbors - 1] and v != self_offset + u:
                _insert_neighbor(indices, squared_distances, u, v, distance)
    return indices, squared_distances


@jit
def _filter_and_rank(
    products: np.ndarray,
    query_norms: np.ndarray,
    norms: np.ndarray,
    self_columns: np.ndarray,
    queries: np.ndarray,
    query_indices: np.ndarray,
    X: np.ndarray,
    candidate_indices: np.ndarray,
    n_neighbors: int,
) -> Neighbors:
    """Rank by float64 distance every candidate that could be a nearest neighbour, given the float32 rounding error.

    `products` is queries[query_indices] · X[candidate_indices]ᵀ. `self_columns` holds the column of `products` that
    each query must exclude, or -1.
    """
    indices, squared_distances = _allocate_neighbors(len(products), n_neighbors)
    # Candidates are split into strided groups. The k-th smallest group minimum is an upper bound on the k-th smallest
    # distance, is computed without branches, and excludes most groups entirely.
    n, n_coarse_groups = len(norms), _MIN_GROUPS * (1 + n_neighbors // 12)
    n_groups = n_coarse_groups * max(1, int(np.sqrt(n) / 12))
    minima, coarse_minima = np.empty(n_groups, np.float32), np.empty(n_coarse_groups, np.float32)
    zeros = np.zeros(n_groups, np.float32)
    half_norms = norms * np.float32((1 - _FLOAT32_RTOL) / 2)
    for u in range(len(products)):
        row = products[u]
        if self_columns[u] >= 0:
            row[self_columns[u]] = -np.inf
        _compute_group_minima(half_norms, row, minima)
        _compute_group_minima(minima, zeros, coarse_minima)
        kth_minimum = np.float32(np.inf)
        for g in range(n_coarse_groups):
            n_less_equal = 0
            for other in range(n_coarse_groups):
                n_less_equal += coarse_minima[other] <= coarse_minima[g]
            kth_minimum = (
                coarse_minima[g] if n_less_equal >= n_neighbors and coarse_minima[g] < kth_minimum else kth_minimum
            )
        threshold = kth_minimum + 8 * _FLOAT32_RTOL * (query_norms[u] + abs(kth_minimum))
        for g in range(n_groups):
            if minima[g] <= threshold:
                for v in range(g, n, n_groups):
                    if half_norms[np.uint64(v)] - row[np.uint64(v)] > threshold or v == self_columns[u]:
                        continue
                    candidate = candidate_indices[v]
                    if squared_distances[u, n_neighbors - 1] == 0 and candidate > indices[u, n_neighbors - 1]:
                        break  # all neighbours are duplicates of the query, and have lower indices
                    distance = _compute_squared_distance(queries, query_indices[u], X, candidate)
                    _insert_neighbor(indices, squared_distances, u, candidate, distance)
    return indices, squared_distances


@jit
def _compute_group_minima(half_norms: np.ndarray, row: np.ndarray, minima: np.ndarray) -> None:
    for g in range(len(minima)):
        minima[g] = np.inf
    n_groups = len(minima)
    unrolled_end = len(row) // (4 * n_groups) * 4 * n_groups
    for offset in range(0, unrolled_end, 4 * n_groups):  # four values per load and store of a minimum
        for g in range(n_groups):
            minimum = minima[g]
            for k in range(4):
                v = np.uint64(offset + k * n_groups + g)
                value = half_norms[v] - row[v]
                minimum = value if value < minimum else minimum
            minima[g] = minimum
    for offset in range(unrolled_end, len(row), n_groups):
        for g in range(min(len(minima), len(row) - offset)):
            v = np.uint64(offset + g)  # a signed index needs a wraparound check, which prevents vectorisation
            value = half_norms[v] - row[v]
            minima[g] = value if value < minima[g] else minima[g]
