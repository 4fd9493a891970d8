"""The Rayleigh-Ritz step of subspace iteration, compiled so that it runs without the GIL."""

from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

from gda_core._utils.jit import jit, jit_fastmath
from gda_core.solvers.chebyshev import Laplacian, multiply_block

_MAX_CONDITION_NUMBER = 1e6
_EIGENVECTORS_FLAG, _LOWER_TRIANGLE_FLAG = ord("V"), ord("L")

# Numba has no generalised eigensolver. Code that calls LAPACK by name, and not by address, can be cached on disk.
llvmlite.binding.add_symbol("gda_dsygv", get_cython_function_address("scipy.linalg.cython_lapack", "dsygv"))
_dsygv: Any = types.ExternalFunction("gda_dsygv", types.void(*[types.voidptr] * 12))


@jit
def apply_rayleigh_ritz(
    laplacian: Laplacian, null_vectors: np.ndarray, blocks: np.ndarray, values: np.ndarray, squared_norms: np.ndarray
) -> bool:
    """Replace `blocks[0]` by the Ritz vectors of its span, without `null_vectors`, and `blocks[1]` by their residuals.

    `blocks[2]` is workspace. The Ritz values and squared residual norms are written to `values` and `squared_norms`.
    Returns False, with the span unchanged, if the vectors are nearly linearly dependent.
    """
    vectors, residuals, workspace = blocks[0], blocks[1], blocks[2]
    _project_out(vectors, null_vectors, workspace)
    multiply_block(laplacian.indptr, laplacian.indices, laplacian.weights, laplacian.diagonal, workspace, vectors)
    gram, rotation = np.dot(workspace.T, workspace), np.dot(workspace.T, vectors)
    if not _solve_generalized_eigenproblem(rotation, gram, values):
        _project_out(workspace, null_vectors, vectors)
        return False
    np.dot(vectors, rotation.T, residuals)
    np.dot(workspace, rotation.T, vectors)
    _compute_residuals(residuals, vectors, values, squared_norms)
    return True


@jit
def _solve_generalized_eigenproblem(matrix: np.ndarray, gram: np.ndarray, values: np.ndarray) -> bool:
    """Overwrite the rows of `matrix` with the solutions of `matrix` v = λ `gram` v. Return True if reliable."""
    size = len(values)
    norms, workspace = np.empty(size), np.empty(64 * size)
    for k in range(size):
        norms[k] = np.sqrt(gram[k, k])
    integers, flags = np.empty(4, np.int32), np.empty(2, np.uint8)
    integers[0], integers[1], integers[2] = 1, size, len(workspace)
    flags[0], flags[1] = _EIGENVECTORS_FLAG, _LOWER_TRIANGLE_FLAG
    order, status = integers[1:].ctypes, integers[3:]
    _dsygv(
        integers.ctypes, flags.ctypes, flags[1:].ctypes, order, matrix.ctypes, order, gram.ctypes, order,
        values.ctypes, workspace.ctypes, integers[2:].ctypes, status.ctypes,
    )  # fmt: skip
    is_reliable = status[0] == 0
    for row in range(size):
        for k in range(size):
            is_reliable &= abs(matrix[row, k]) * norms[k] <= _MAX_CONDITION_NUMBER
    return is_reliable


@jit_fastmath
def _project_out(vectors: np.ndarray, null_vectors: np.ndarray, result: np.ndarray) -> None:
    """Write `vectors` minus its projection onto `null_vectors`, whose rows have at most one nonzero, to `result`."""
    overlaps = np.zeros((null_vectors.shape[1], vectors.shape[1]))
    components = np.zeros(len(vectors), np.uint32)
    for u in range(len(vectors)):
        for k in range(null_vectors.shape[1]):
            if null_vectors[u, k] != 0:
                components[u] = k
        component = components[u]
        entry = null_vectors[u, component]
        for column in range(vectors.shape[1]):
            overlaps[component, column] += entry * vectors[u, column]
    for u in range(len(vectors)):
        component = components[u]
        entry = null_vectors[u, component]
        for column in range(vectors.shape[1]):
            result[u, column] = vectors[u, column] - entry * overlaps[component, column]


@jit_fastmath
def _compute_residuals(product: np.ndarray, vectors: np.ndarray, values: np.ndarray, squared_norms: np.ndarray) -> None:
    """Subtract `vectors` · diag(`values`) from `product` in place, and write its squared column norms."""
    for column in range(len(values)):
        squared_norms[column] = 0
    for u in range(len(vectors)):
        for column in range(len(values)):
            residual = product[u, column] - values[column] * vectors[u, column]
            product[u, column] = residual
            squared_norms[column] += residual * residual
