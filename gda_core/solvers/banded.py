"""Shifted inverse iteration by banded Cholesky factorisation.

Path-like graphs have eigenvalue gaps too small for a polynomial filter, but also a small bandwidth.
"""

from functools import cached_property

import numpy as np
import scipy.linalg as la

from gda_core._utils.jit import jit_fastmath
from gda_core.solvers.chebyshev import Laplacian

MIN_FILTER_DEGREE = 150  # computing the bandwidth costs as much as a filter of degree about 20
_MAX_BAND_ENTRIES = 3e7


class BandSolver:
    """Inverse iteration on `laplacian`. The node order and the factor are computed on first use."""

    def __init__(self, laplacian: Laplacian) -> None:
        self._laplacian = laplacian
        self._factor: np.ndarray | None = None

    def is_faster_than_filter(self, degree: float) -> bool:
        """Estimate whether inverse iteration is faster than a Chebyshev filter of this `degree`."""
        if self._factor is not None or degree < MIN_FILTER_DEGREE:
            return self._factor is not None
        n, bandwidth = len(self._order), int(self._lower_entries[0].max(initial=0))
        return n * bandwidth <= _MAX_BAND_ENTRIES and n * bandwidth * (bandwidth / 10 + 60) <= degree * len(
            self._laplacian.indices
        )

    def apply_inverse_iteration(self, vectors: np.ndarray, cutoff: float) -> None:
        """Apply two steps of inverse iteration to `vectors` in place, amplifying the eigenvalues below `cutoff`."""
        if self._factor is None or cutoff < 10 * self._shift:
            self._shift: float = 0.01 * cutoff
            offsets, columns, weights = self._lower_entries
            band = np.zeros((len(vectors), offsets.max(initial=0) + 1))
            band[:, 0], band[columns, offsets] = self._laplacian.diagonal[self._order] + self._shift, -weights
            factor = la.cholesky_banded(band.T, lower=True, overwrite_ab=True, check_finite=False)
            self._factor = np.ascontiguousarray(factor.T / np.sqrt(self._shift))
        rows = vectors.take(self._order, axis=0)
        for _ in range(2):
            _solve_banded_cholesky(self._factor, rows)
        vectors[self._order] = rows

    @cached_property
    def _order(self) -> np.ndarray:
        return self._laplacian.compute_band_order()

    @cached_property
    def _lower_entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The subdiagonal offset, column and weight of each entry in the strict lower triangle."""
        entries = self._laplacian.permute(self._order).to_weight_matrix().tocoo()
        is_lower = entries.row > entries.col
        return (entries.row - entries.col)[is_lower], entries.col[is_lower], entries.data[is_lower]


@jit_fastmath
def _solve_banded_cholesky(factor: np.ndarray, rows: np.ndarray) -> None:
    """Set rows ← (F Fᵀ)⁻¹ rows, where F[u + k, u] = factor[u, k]. LAPACK solves column by column, far more slowly."""
    n, bandwidth = factor.shape
    current_row = np.empty(rows.shape[1])
    for u in range(n):
        for column in range(len(current_row)):
            current_row[column] = rows[u, column] = rows[u, column] / factor[u, 0]
        for k in range(1, min(bandwidth, n - u)):
            if factor[u, k]:
                for column in range(len(current_row)):
                    rows[np.uint64(u + k), column] -= factor[u, k] * current_row[column]
    for u in range(n - 1, -1, -1):
        for column in range(len(current_row)):
            current_row[column] = rows[np.uint64(u), column]
        for k in range(1, min(bandwidth, n - u)):
            if factor[u, k]:
                for column in range(len(current_row)):
                    current_row[column] -= factor[u, k] * rows[np.uint64(u + k), column]
        for column in range(len(current_row)):
            rows[np.uint64(u), column] = current_row[column] / factor[u, 0]
