"""The samples of rows that bound the cost of the classifiers. They do not depend on the order of the rows."""

from typing import NamedTuple

import numpy as np

from gda_core.data.problem import EncodedDomain
from gda_core.methods.adapter.constants import N_LOCAL_NEIGHBORS, SAMPLE_SIZE
from gda_core.methods.adapter.embedding import compute_squared_norms, sample_stratified_rows

VALIDATION_ROWS = slice(-SAMPLE_SIZE, None)


class TrainingSet(NamedTuple):
    """Labelled rows `X` and `y`, of which `VALIDATION_ROWS` serve for leave-one-out validation."""

    X: np.ndarray
    y: np.ndarray
    n_classes: int

    @classmethod
    def from_rows(cls, X: np.ndarray, y: np.ndarray, n_classes: int, max_rows: int) -> "TrainingSet":
        """Sample about `max_rows` of `X` and `y`, by thinning only the largest classes."""
        rows = sample_balanced_rows(X, y, max(max_rows, N_LOCAL_NEIGHBORS * n_classes))
        # With many classes, validate on some of them, so that a held-out row has others of its class.
        eligible = np.flatnonzero(np.isin(y[rows], np.unique(y)[: SAMPLE_SIZE // N_LOCAL_NEIGHBORS]))
        validation = eligible[sample_stratified_rows(X[rows[eligible]], y[rows[eligible]], SAMPLE_SIZE)]
        rows = np.r_[np.delete(rows, validation), rows[validation]]
        return cls(X[rows].astype(np.float32), y[rows], n_classes)


def sample_balanced_rows(points: np.ndarray, classes: np.ndarray, max_rows: int) -> np.ndarray:
    """Select about `max_rows` indices of `points`, with a common cap on the row count of each of `classes`."""
    sizes = np.bincount(classes)
    sorted_sizes = np.sort(sizes)
    caps = (max_rows - np.cumsum(sorted_sizes) + sorted_sizes) / np.arange(len(sizes), 0, -1)
    counts = np.minimum(sizes, int(np.ceil(caps.max())))
    order, starts = np.lexsort((compute_squared_norms(points), classes)), np.cumsum(sizes) - sizes
    ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return order[np.repeat(starts, counts) + ranks * np.repeat(sizes, counts) // np.repeat(counts, counts)]


def sample_labelled_nodes(points: np.ndarray, domain: EncodedDomain) -> np.ndarray:
    """Select the labelled nodes of `domain` that a classifier of the source also learns from."""
    nodes = np.flatnonzero(domain.known)
    return nodes[sample_balanced_rows(points[nodes], domain.y[nodes], 2 * SAMPLE_SIZE)] if len(nodes) else nodes
