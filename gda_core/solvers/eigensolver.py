"""The lowest eigenpairs of a graph Laplacian, by Chebyshev-filtered subspace iteration.

The known null vectors are deflated. Unlike single-vector Lanczos, a block method finds repeated eigenvalues with
their multiplicity, and can be warm-started from a previous basis.

Numba's cache tracks one file per function: after editing `chebyshev` or `rayleigh_ritz`, touch this file too.
"""

import math

import numpy as np
import scipy.linalg as la

from gda_core._utils.convergence import warn_not_converged
from gda_core._utils.jit import jit, jit_fastmath
from gda_core.solvers.banded import MIN_FILTER_DEGREE, BandSolver
from gda_core.solvers.chebyshev import MIN_PARALLEL_OPERATIONS, PANEL_WIDTH, Laplacian, allocate_aligned, filter_panel
from gda_core.solvers.rayleigh_ritz import apply_rayleigh_ritz

_TOLERANCE_PER_SQRT_NODE = 2e-8
MAX_ITERATIONS = 100
_MAX_FILTER_DEGREE = 300
_BLOCK_GROWTH_INTERVAL = 15  # iterations; slow convergence indicates an eigenvalue cluster wider than the block
_MIN_REORDER_NODES = 5_000  # a smaller graph fits in the CPU cache in any node order
_MAX_USUAL_ITERATIONS = 6
_CONVERGED, _FILTER_PENDING, _ILL_CONDITIONED = range(3)

Eigenpairs = tuple[np.ndarray, np.ndarray]


def compute_lowest_eigenpairs(
    laplacian: Laplacian, null_vectors: np.ndarray, n_eigenpairs: int, initial_vectors: np.ndarray | None, rtol: float
) -> Eigenpairs:
    """Compute the `n_eigenpairs` lowest eigenpairs of `laplacian` that are orthogonal to `null_vectors`.

    They may be followed by unconverged Ritz pairs, which improve the next warm start.

    `initial_vectors` is an optional warm start. A Ritz pair is accepted if its residual norm is below the absolute
    tolerance, or below `rtol` · max(its value, a tenth of the largest Ritz value). A `ConvergenceWarning` is issued
    if `MAX_ITERATIONS` iterations do not achieve this.
    """
    if len(null_vectors) < _MIN_REORDER_NODES:
        return _run_subspace_iteration(laplacian, null_vectors, n_eigenpairs, initial_vectors, rtol)
    order = laplacian.compute_cache_order()
    initial_vectors = None if initial_vectors is None else initial_vectors.take(order, axis=0)
    values, permuted_vectors = _run_subspace_iteration(
        laplacian.permute(order), null_vectors.take(order, axis=0), n_eigenpairs, initial_vectors, rtol
    )
    vectors = np.empty(permuted_vectors.shape)
    vectors[order] = permuted_vectors
    return values, vectors


def _run_subspace_iteration(
    laplacian: Laplacian, null_vectors: np.ndarray, n_eigenpairs: int, initial_vectors: np.ndarray | None, rtol: float
) -> Eigenpairs:
    """Run `_iterate`, and the steps that it leaves to Python because they are rare or use threads."""
    n, null_vectors = len(null_vectors), np.ascontiguousarray(null_vectors)
    max_width = (n - null_vectors.shape[1]) // 4
    width = PANEL_WIDTH * math.ceil((n_eigenpairs + max(4, n_eigenpairs // 5)) / PANEL_WIDTH)
    band_solver, iteration = BandSolver(laplacian), 0
    # Without noise, an eigenvector orthogonal to the warm start could be missed.
    vectors, noise = np.empty((n, 0)) if initial_vectors is None else initial_vectors, 0.02
    while width <= max_width:
        blocks, values = _initialize_blocks(np.require(vectors, float, ["C", "W"]), width, noise), np.empty(width)
        vectors, stop = blocks[0], min(iteration + _BLOCK_GROWTH_INTERVAL, MAX_ITERATIONS)
        while iteration < stop:
            status, iteration, residual, tolerance, cutoff, required_degree, degree = _iterate(
                laplacian, null_vectors, blocks, values, n_eigenpairs, rtol, iteration, stop
            )
            if status == _ILL_CONDITIONED:
                vectors[:] = la.qr(vectors, mode="economic")[0]
                continue
            iteration += 1
            if status == _CONVERGED:
                return values, vectors
            if iteration == MAX_ITERATIONS:
                advice = f"The {n_eigenpairs} eigenvectors on {n:,} nodes may be inaccurate. "
                advice += "Change n_neighbors or n_components."
                warn_not_converged("The eigensolver", f"{MAX_ITERATIONS} iterations", residual, tolerance, advice)
                return values, vectors
            if iteration > 2 and band_solver.is_faster_than_filter(required_degree):
                band_solver.apply_inverse_iteration(vectors, cutoff)
            else:
                laplacian.apply_filter(vectors, values, blocks[1], cutoff, degree)
        width, noise = width + PANEL_WIDTH, 0.0
    return _solve_dense(laplacian, null_vectors, n_eigenpairs)


@jit
def _iterate(
    laplacian: Laplacian,
    null_vectors: np.ndarray,
    blocks: np.ndarray,
    values: np.ndarray,
    n_eigenpairs: int,
    rtol: float,
    iteration: int,
    stop: int,
) -> tuple[int, int, float, float, float, float, int]:
    """Alternate Rayleigh-Ritz steps and filters on `blocks`, until convergence or a filter that the caller must apply.

    Returns the status, the iteration, the residual and its tolerance, and the pending filter's cutoff, required degree
    and stable degree.
    """
    n, width = len(null_vectors), len(values)
    squared_norms = np.empty(width)
    while apply_rayleigh_ritz(laplacian, null_vectors, blocks, values, squared_norms):
        residual, last_value = 0.0, values[n_eigenpairs - 1]
        for k in range(n_eigenpairs):
            if math.sqrt(squared_norms[k]) > rtol * max(values[k], values[-1] / 10):
                residual = max(residual, math.sqrt(squared_norms[k]))
        tolerance = max(min(_TOLERANCE_PER_SQRT_NODE * math.sqrt(n), 1e-3 * values[-1]), 1e-13)
        if residual <= tolerance:
            return _CONVERGED, iteration, residual, tolerance, 0.0, 0.0, 0
        cutoff = min(max(values[-1], 1.02 * last_value, 1e-12), 0.99 * laplacian.max_eigenvalue)
        target_residual = max(tolerance, rtol * max(values[0], values[-1] / 10))
        required_degree = math.log(4 * residual / target_residual) / _compute_log_growth(laplacian, cutoff, last_value)
        # The lowest eigenvalues are amplified most. Limit the degree, or the others are lost to rounding.
        max_degree = (11 if residual > 1e-2 else 15) / _compute_log_growth(laplacian, cutoff, 0.0)
        # After the block grows, its new random vectors overestimate the spectral gap.
        if iteration < _BLOCK_GROWTH_INTERVAL:
            max_degree = min(max_degree, required_degree)
        degree = max(2, math.ceil(min(max_degree, _MAX_FILTER_DEGREE)))
        may_be_banded = iteration >= 2 and (required_degree >= MIN_FILTER_DEGREE or iteration >= _MAX_USUAL_ITERATIONS)
        is_parallel = width > PANEL_WIDTH and len(laplacian.indices) * degree >= MIN_PARALLEL_OPERATIONS
        if may_be_banded or is_parallel or iteration == stop - 1:
            return _FILTER_PENDING, iteration, residual, tolerance, cutoff, required_degree, degree
        for column in range(0, width, PANEL_WIDTH):
            filter_panel(laplacian, blocks[0], values, blocks[1], cutoff, degree, column)
        iteration += 1
    return _ILL_CONDITIONED, iteration, 0.0, 0.0, 0.0, 0.0, 0


@jit
def _compute_log_growth(laplacian: Laplacian, cutoff: float, value: float) -> float:
    """Compute the logarithm of the filter's amplification of the eigenvalue `value`, per polynomial degree."""
    return math.acosh(
        max((laplacian.max_eigenvalue + cutoff - 2 * value) / (laplacian.max_eigenvalue - cutoff), 1 + 1e-13)
    )


def _solve_dense(laplacian: Laplacian, null_vectors: np.ndarray, n_eigenpairs: int) -> Eigenpairs:
    matrix = (
        np.diag(laplacian.diagonal)
        - laplacian.to_weight_matrix().toarray()
        + 2 * laplacian.max_eigenvalue * null_vectors @ null_vectors.T
    )
    values, vectors = np.linalg.eigh(matrix)
    return values[:n_eigenpairs], vectors[:, :n_eigenpairs]


@jit_fastmath
def _initialize_blocks(initial_vectors: np.ndarray, width: int, noise: float) -> np.ndarray:
    """Allocate the three blocks of `_iterate`. The first is `initial_vectors` plus `noise`, then random columns."""
    n, n_initial = initial_vectors.shape
    blocks = allocate_aligned(3 * n, width, np.float64).reshape((3, n, width))
    scale, state = 2.0**-63 / np.sqrt(n), np.uint64(width)
    for u in range(n):
        for column in range(width):
            # Knuth's linear congruential generator: creating a NumPy generator costs more than a small filter.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            draw = scale * np.int64(state)
            blocks[0, u, column] = initial_vectors[u, column] + noise * draw if column < n_initial else draw
    return blocks
