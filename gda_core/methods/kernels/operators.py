"""Matrix functions of a sparse Laplacian, applied to signals without an eigendecomposition."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.fft import dct
from scipy.linalg.blas import daxpy
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import cg, splu

from gda_core._utils.convergence import warn_not_converged
from gda_core._utils.threads import map_in_threads
from gda_core.errors import InputError
from gda_core.methods.kernels.spectrum import Spectrum
from gda_core.methods.kernels.transforms import Transform
from gda_core.solvers.chebyshev import PANEL_WIDTH, Laplacian

CHEBYSHEV_RTOL = 1e-13
CG_RTOL = 1e-11
MIN_CHEBYSHEV_POINTS, MAX_CHEBYSHEV_POINTS = 2**9, 2**17
# Sparse LU is efficient on graphs of low intrinsic dimension, where conjugate gradients converge slowly.
MAX_FACTOR_ENTRIES = 100_000_000
MAX_BANDWIDTH_FACTOR = 8  # times √n
MIN_PARALLEL_NODES = 10_000


@dataclass(frozen=True)
class ChebyshevSeries:
    """A polynomial approximation of a transform on [`low`, `high`], accurate to `CHEBYSHEV_RTOL` of its value at 0."""

    coefficients: np.ndarray
    low: float
    high: float

    def filter_signals(self, spectrum: Spectrum, signals: np.ndarray) -> np.ndarray:
        """Return p(L) times the columns of `signals`, with one sparse product per term."""
        order, laplacian = spectrum.reordered_laplacian
        scale, midpoint = 4 / (self.high - self.low), (self.low + self.high) / 2
        scaled_laplacian = laplacian._replace(
            weights=scale * laplacian.weights, diagonal=scale * (laplacian.diagonal - midpoint)
        )
        result = np.empty(signals.shape)
        for first in range(0, signals.shape[1], PANEL_WIDTH):
            columns = signals[order, first : first + PANEL_WIDTH]
            panel = np.pad(columns, ((0, 0), (0, PANEL_WIDTH - columns.shape[1])))
            result[order, first : first + PANEL_WIDTH] = self._evaluate_panel(scaled_laplacian, panel)[
                :, : columns.shape[1]
            ]
        return result

    def _evaluate_panel(self, scaled_laplacian: Laplacian, previous: np.ndarray) -> np.ndarray:
        """Apply the series to the panel `previous`, overwriting it. `scaled_laplacian` maps [low, high] to [−2, 2]."""
        current, next_term = np.empty((2, *previous.shape))
        scaled_laplacian.multiply(previous, current)
        current /= 2
        total = (self.coefficients[0] * previous + self.coefficients[1] * current).ravel()
        for coefficient in self.coefficients[2:]:
            scaled_laplacian.multiply(current, next_term)
            next_term -= previous
            total = daxpy(next_term.ravel(), total, a=coefficient)
            previous, current, next_term = current, next_term, previous
        return total.reshape(previous.shape)


@dataclass(frozen=True)
class InversePower:
    """The operator (L⁺)ᵖ for p = `power`, restricted to the complement of the lowest `n_deflated` eigenvectors.

    The deflated eigenvectors must span the null space.
    """

    power: int
    n_deflated: int

    def filter_signals(self, spectrum: Spectrum, signals: np.ndarray) -> np.ndarray:
        """Return (L⁺)ᵖ times the columns of `signals`, with one linear solve per power."""
        graph = spectrum.graph
        # Grounding one node per component makes L invertible, and changes a solution only by a null vector.
        nodes_by_degree = np.argsort(-graph.degrees, kind="stable")
        free_mask = np.ones(graph.n, bool)
        free_mask[nodes_by_degree[np.unique(graph.components[1][nodes_by_degree], return_index=True)[1]]] = False
        matrix = graph.compute_laplacian(spectrum.normalized)[free_mask][:, free_mask]
        solve_columns = _make_linear_solver(matrix)
        for _ in range(self.power):
            solution = np.zeros_like(signals)
            solution[free_mask] = solve_columns(signals[free_mask])
            signals = spectrum.deflate_signals(solution, self.n_deflated)
        return signals


def fit_chebyshev_series(transform: Transform, low: float, high: float) -> ChebyshevSeries:
    """Approximate a decreasing `transform` on [`low`, `high`], doubling the sample count until the series converges."""
    n_points, max_response, atol = (
        MIN_CHEBYSHEV_POINTS,
        transform(np.array([low]))[0],
        CHEBYSHEV_RTOL * transform(np.zeros(1))[0],
    )
    while n_points <= MAX_CHEBYSHEV_POINTS:
        points = np.cos(np.pi * (np.arange(n_points) + 0.5) / n_points)
        values = transform(low + (high - low) * (points + 1) / 2)
        coefficients = dct(values) / n_points
        coefficients[0] /= 2
        n_terms = np.flatnonzero(np.abs(coefficients) > atol).max(initial=1) + 1
        if n_terms < n_points / 2 and values[-1] >= max_response / 2 - atol:
            return ChebyshevSeries(coefficients[:n_terms], low, high)
        n_points *= 2
    raise InputError(
        f"The kernel's Chebyshev expansion on the eigenvalue range [{low:.3g}, {high:.3g}] needs more than the maximum "
        f"of {MAX_CHEBYSHEV_POINTS // 2:,} coefficients. Decrease sigma2 or heat_time, or set n_eigenvectors."
    )


def _make_linear_solver(matrix: sp.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    """Make a solver for the positive definite `matrix`: sparse LU at low bandwidth, else conjugate gradients."""
    n, entries = matrix.shape[0], matrix.tocoo()
    order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
    inverse_order = np.argsort(order)
    bandwidth = int(np.abs(inverse_order[entries.row] - inverse_order[entries.col]).max())
    if bandwidth <= MAX_BANDWIDTH_FACTOR * np.sqrt(n) and bandwidth * n <= MAX_FACTOR_ENTRIES:
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    # Reverse Cuthill-McKee order improves the memory locality of the matrix products.
    matrix = matrix[order][:, order]
    run_cg = partial(cg, matrix, rtol=CG_RTOL, M=sp.diags_array(1 / matrix.diagonal()))

    def solve_columns(signals: np.ndarray) -> np.ndarray:
        signals = signals[order]
        # The status is 0 on convergence, and otherwise the number of iterations.
        solutions, statuses = zip(*map_in_threads(run_cg, list(signals.T), n >= MIN_PARALLEL_NODES), strict=True)
        if any(statuses):
            residual = max(
                np.linalg.norm(matrix @ solutions[index] - signals[:, index]) / np.linalg.norm(signals[:, index])
                for index in np.flatnonzero(statuses)
            )
            advice = "Set n_eigenvectors to use a truncated kernel instead."
            limit = f"{max(statuses):,} iterations"
            warn_not_converged("The conjugate gradient solver", limit, float(residual), CG_RTOL, advice)
        return np.column_stack(solutions)[inverse_order]

    return solve_columns
