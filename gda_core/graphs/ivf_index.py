"""An inverted-file (IVF) index, which selects the candidates of the approximate neighbour search.

k-means partitions the rows into cells. All rows of a cell share one list of probed cells, so that searching a cell is
a single matrix product. The k-means seed is fixed, and the result is the same on every run.
"""

import numpy as np

from gda_core._utils.threads import limit_blas_threads

_PROBES_PER_QUERY = 16
_SAMPLED_QUERIES_PER_CELL = 64
_KMEANS_EPOCHS, _KMEANS_BATCH_SIZE = 2, 4096


@limit_blas_threads()
def build_ivf_cells(X: np.ndarray, n_candidates: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Partition the rows of `X` into about sqrt(len(X)) cells.

    Returns each non-empty cell's row indices, and the sorted indices of about `n_candidates` nearby rows, which
    include the cell's own.
    """
    from sklearn.cluster import MiniBatchKMeans

    n_cells = int(np.sqrt(len(X)))
    kmeans = MiniBatchKMeans(
        n_cells,
        init="random",
        n_init=1,
        max_iter=_KMEANS_EPOCHS,
        batch_size=_KMEANS_BATCH_SIZE,
        max_no_improvement=None,  # early stopping reads a parallel sum, whose rounding varies between runs
        random_state=0,
    ).fit(X)
    cell_sizes = np.bincount(kmeans.labels_, minlength=n_cells)
    members = np.split(np.argsort(kmeans.labels_, kind="stable"), np.cumsum(cell_sizes)[:-1])
    cells_by_distance = np.argsort(kmeans.transform(kmeans.cluster_centers_), axis=1, kind="stable")

    def select_candidates(cell: int) -> np.ndarray:
        # Cells are ordered by reciprocal rank fusion over the sampled queries, and then by centroid distance.
        queries = X[members[cell][:: 1 + cell_sizes[cell] // _SAMPLED_QUERIES_PER_CELL]]
        probes = np.argsort(kmeans.transform(queries), axis=1)[:, :_PROBES_PER_QUERY]
        scores = np.bincount(probes.ravel(), np.tile(1 / np.arange(1, probes.shape[1] + 1), len(probes)), n_cells)
        ranked = cells_by_distance[cell][np.argsort(-scores[cells_by_distance[cell]], kind="stable")]
        probed = np.union1d(ranked[: np.searchsorted(np.cumsum(cell_sizes[ranked]), n_candidates) + 1], cell)
        return np.sort(np.concatenate([members[index] for index in probed]))

    return [(members[cell], select_candidates(cell)) for cell in np.flatnonzero(cell_sizes).tolist()]
