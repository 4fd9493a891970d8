"""Outlier-robust standardisation and principal component analysis of a domain's features."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp

from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.methods.adapter.constants import N_ITERATIONS

_MAX_COMPONENTS = 60
MAX_NARROW_FEATURES = 256  # with more features, PCA uses subspace iteration in float32
_SUBSPACE_ITERATIONS = 3
_OUTLIER_RATIO = 25.0  # an outlier's squared distance from the mean, divided by the 0.9 quantile of those distances


@dataclass(frozen=True, eq=False)
class StandardizedMatrix:
    """The matrix diag(`row_scale`) (`rows` − `offset`), kept in factored form so that sparse `rows` stay sparse.

    Its rows have mean 0 and mean squared norm 1. Outliers are excluded from the mean, and their norms are clipped.
    `columns` holds the indices of the retained features; the empty columns of a sparse matrix are dropped.
    Unless a row is an outlier, its original equals `mean` + `scale` · the standardised row.
    """

    rows: Any
    offset: np.ndarray
    row_scale: np.ndarray
    columns: np.ndarray
    mean: np.ndarray
    scale: float

    def multiply(self, right: np.ndarray) -> np.ndarray:
        """Return this matrix times `right`."""
        return self.row_scale * (self.rows @ right.astype(self.rows.dtype) - self.offset @ right)

    def multiply_transposed(self, right: np.ndarray) -> np.ndarray:
        """Return the transpose of this matrix times `right`."""
        right = self.row_scale * right
        return (right.T.astype(self.rows.dtype) @ self.rows).T - np.outer(self.offset, right.sum(axis=0))


class Embedding(NamedTuple):
    """The standardised `features`, their principal `axes` as columns, and each node's `coordinates` on those axes."""

    features: StandardizedMatrix
    axes: np.ndarray
    coordinates: np.ndarray


def get_embedding(geometry: GeometryCache) -> Embedding:
    """Return the cached PCA embedding of `geometry.X`."""
    return geometry.get_or_compute("principal axes", lambda: _compute_pca(standardize_features(geometry.X)))


def standardize_features(X: Any) -> StandardizedMatrix:
    """Centre `X` and scale its rows to a mean squared norm of 1, limiting the influence of outliers."""
    columns = np.union1d(X.indices, [0]) if sp.issparse(X) else np.arange(X.shape[1])
    X = X[:, columns] if sp.issparse(X) else X
    inlier_mask = np.ones(X.shape[0], bool)
    for _ in range(N_ITERATIONS):
        mean = (inlier_mask / inlier_mask.sum()) @ X
        rows, offset, squared_distances = _subtract_mean(X, mean)
        threshold = _OUTLIER_RATIO * np.quantile(squared_distances, 0.9, method="lower") or np.inf
        inlier_mask, previous_mask = squared_distances <= threshold, inlier_mask
        if np.array_equal(inlier_mask, previous_mask):
            break
    scale = float(np.sqrt(np.minimum(squared_distances, threshold).mean() or 1))
    row_scale = np.maximum(squared_distances / threshold, 1)[:, None] ** -0.5 / scale
    if sp.issparse(X):
        return StandardizedMatrix(rows, offset, row_scale, columns, mean, scale)
    rows *= row_scale
    rows = rows if len(columns) <= MAX_NARROW_FEATURES else rows.astype(np.float32)
    return StandardizedMatrix(rows, offset, np.ones_like(row_scale), columns, mean, scale)


def sample_stratified_rows(points: np.ndarray, classes: np.ndarray, max_rows: int) -> np.ndarray:
    """Select up to `max_rows` indices of `points`, stratified by `classes` and norm, independently of row order."""
    order = np.lexsort((compute_squared_norms(points), classes))
    return order[np.linspace(0, len(order) - 1, min(max_rows, len(order))).astype(int)]


def compute_squared_norms(rows: np.ndarray) -> np.ndarray:
    """Compute the squared Euclidean norm of each of the `rows`."""
    return np.einsum("ij,ij->i", rows, rows)


def normalize_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each of the `rows` to unit Euclidean norm. Zero rows stay zero."""
    return rows / np.maximum(np.sqrt(compute_squared_norms(rows)), 1e-12)[:, None]


def _subtract_mean(X: Any, mean: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    """Return the rows, the offset still to subtract from them (for sparse `X`), and squared distances from `mean`."""
    if sp.issparse(X):
        return X, mean, np.maximum(X.multiply(X).sum(axis=1) - 2 * (X @ mean) + mean @ mean, 0)
    rows = X - mean
    return rows, np.zeros_like(mean), compute_squared_norms(rows)


def _compute_pca(features: StandardizedMatrix) -> Embedding:
    n_features = len(features.columns)
    if n_features <= MAX_NARROW_FEATURES:
        subspace = np.eye(n_features)
    else:
        # The random initialisation is in feature space, so the result is independent of row order.
        subspace = np.random.default_rng(0).normal(size=(n_features, _MAX_COMPONENTS + 4))
        for _ in range(_SUBSPACE_ITERATIONS):
            subspace = features.multiply_transposed(features.multiply(subspace))
            subspace = la.qr(subspace, mode="economic", check_finite=False)[0]
    projected = features.multiply(subspace)
    variances, eigenvectors = np.linalg.eigh(projected.T @ projected)
    n_components = np.clip(np.sum(variances > 1e-10 * variances[-1]), 1, _MAX_COMPONENTS)
    eigenvectors = eigenvectors[:, ::-1][:, :n_components]
    coordinates = projected @ eigenvectors
    # Orient each axis so that its skewness is positive.
    signs = np.where(np.einsum("ij,ij,ij->j", coordinates, coordinates, coordinates) < 0, -1.0, 1.0)
    return Embedding(features, subspace @ eigenvectors * signs, coordinates * signs)
