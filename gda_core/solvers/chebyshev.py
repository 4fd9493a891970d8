"""Products of a sparse Laplacian with a block of vectors, and Chebyshev polynomial filtering."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from scipy.sparse.csgraph import reverse_cuthill_mckee

from gda_core._utils.jit import jit, jit_fastmath
from gda_core._utils.threads import map_in_threads

PANEL_WIDTH = 16  # vectors processed together: in float32, one row fills a cache line
MIN_PARALLEL_OPERATIONS = 3e6  # nonzeros times polynomial degree
_NODES_PER_CACHE_BLOCK = 1024


class Laplacian(NamedTuple):
    """diag(`diagonal`) minus the CSR matrix (`weights`, `indices`, `indptr`). `max_eigenvalue` is an upper bound."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    diagonal: np.ndarray
    max_eigenvalue: float

    def to_weight_matrix(self) -> sp.csr_array:
        """Return the negated off-diagonal part as a sparse array."""
        return sp.csr_array((self.weights, self.indices, self.indptr), shape=(len(self.diagonal),) * 2)

    def compute_band_order(self) -> np.ndarray:
        """Compute the reverse Cuthill-McKee node order, which reduces the bandwidth."""
        return reverse_cuthill_mckee(self.to_weight_matrix(), symmetric_mode=True)

    def compute_cache_order(self) -> np.ndarray:
        """Compute a node order for fast products: breadth-first, sorted by row length within each cache block."""
        order, row_lengths = _traverse_breadth_first(self.indptr, self.indices), np.diff(self.indptr)
        return order[
            np.argsort(np.arange(len(order)) // _NODES_PER_CACHE_BLOCK * len(order) + row_lengths[order], kind="stable")
        ]

    def permute(self, order: np.ndarray) -> "Laplacian":
        """Return the Laplacian with its rows and columns permuted by `order`."""
        rows, inverse_order = self.to_weight_matrix()[order], np.empty(len(order), np.int32)
        inverse_order[order] = np.arange(len(order))
        return Laplacian(
            rows.indptr.astype(np.int32),
            inverse_order.take(rows.indices),
            rows.data,
            self.diagonal[order],
            self.max_eigenvalue,
        )

    def multiply(self, vectors: np.ndarray, product: np.ndarray) -> None:
        """Write L · `vectors` to `product`. The column count must be a multiple of `PANEL_WIDTH`."""
        multiply_block(self.indptr, self.indices, self.weights, self.diagonal, vectors, product)

    def apply_filter(
        self, vectors: np.ndarray, values: np.ndarray, residuals: np.ndarray, cutoff: float, degree: int
    ) -> None:
        """Attenuate, in place, the components of the Ritz `vectors` with eigenvalues above `cutoff`.

        For a Ritz pair (θ, v) with residual r and a polynomial p of this `degree`, p(L) v = p(θ) v + q(L) r. Only the
        small correction q(L) r is computed, so float32 suffices however accurate v already is.
        """
        map_in_threads(
            lambda column: filter_panel(self, vectors, values, residuals, cutoff, degree, column),
            range(0, vectors.shape[1], PANEL_WIDTH),
            len(self.weights) * degree >= MIN_PARALLEL_OPERATIONS,
        )


@jit
def _traverse_breadth_first(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """List the nodes of every component. SciPy's Cuthill-McKee order takes quadratic time in the degree of a hub."""
    n = len(indptr) - 1
    order, is_visited, n_visited, root = np.empty(n, np.int32), np.zeros(n, np.bool_), 0, 0
    for head in range(n):
        if head == n_visited:
            while is_visited[root]:
                root += 1
            order[head], is_visited[root], n_visited = root, True, n_visited + 1
        for a in range(indptr[order[head]], indptr[order[head] + 1]):
            if not is_visited[indices[a]]:
                order[n_visited], is_visited[indices[a]], n_visited = indices[a], True, n_visited + 1
    return order


@jit
def allocate_aligned(n: int, width: int, dtype: Any) -> np.ndarray:
    """Allocate an uninitialised (`n`, `width`) array whose rows are aligned to cache lines."""
    buffer = np.empty(n * width + PANEL_WIDTH, dtype)
    first = -(np.int64(buffer.ctypes.data) // buffer.itemsize) % PANEL_WIDTH
    return buffer[first : first + n * width].reshape((n, width))


@intrinsic
def _sum_weighted_rows(
    _: Any, total: Any, begin: Any, end: Any, indices: Any, weight: Any, rows: Any, column: Any
) -> Any:
    """Set total[:] = Σ weight[a] · rows[indices[a], column : column + PANEL_WIDTH], over a in range(begin, end).

    The accumulator stays in SIMD registers. Numba's own loop keeps it in memory, which is several times slower.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        out, nodes, weights, matrix = (
            context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 3, 4, 5)
        )
        first, last, offset = (context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2, 6))
        vector = ir.VectorType(context.get_data_type(rows.dtype), PANEL_WIDTH)
        width = builder.extract_value(matrix.shape, 1)
        accumulator = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range_slice(builder, first, last, first.type(1)) as (a, _count):
            node = builder.sext(builder.load(builder.gep(nodes.data, [a])), first.type)
            address = builder.gep(matrix.data, [builder.add(builder.mul(node, width), offset)])
            row = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
            scalar = builder.load(builder.gep(weights.data, [a]))
            term = builder.fmul(_broadcast(builder, vector, scalar), row, flags=["contract"])
            builder.store(builder.fadd(builder.load(accumulator), term, flags=["contract"]), accumulator)
        builder.store(builder.load(accumulator), builder.bitcast(out.data, vector.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(total, begin, end, indices, weight, rows, column), generate_code


@intrinsic
def _update_row(
    _: Any, total: Any, u: Any, diagonal: Any, current: Any, forcing: Any, previous: Any, alpha: Any, beta: Any
) -> Any:
    """Set previous[u] = alpha · (total + diagonal · current[u] + forcing[u]) − beta · previous[u], as SIMD code."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(current.dtype), PANEL_WIDTH)
        offset = builder.mul(arguments[1], arguments[1].type(PANEL_WIDTH))

        def get_pointer(k: int) -> Any:
            data = context.make_array(signature.args[k])(context, builder, arguments[k]).data
            return builder.bitcast(
                builder.gep(data, [offset]) if signature.args[k].ndim == 2 else data, vector.as_pointer()
            )

        sums, row, forcing_row, old_row, alphas, betas = (
            builder.load(get_pointer(k), align=4) for k in (0, 3, 4, 5, 6, 7)
        )
        add, subtract, multiply = (partial(f, flags=["contract"]) for f in (builder.fadd, builder.fsub, builder.fmul))
        mapped = add(sums, add(multiply(_broadcast(builder, vector, arguments[2]), row), forcing_row))
        builder.store(subtract(multiply(alphas, mapped), multiply(betas, old_row)), get_pointer(5), align=4)
        return context.get_dummy_value()

    return types.void(total, u, diagonal, current, forcing, previous, alpha, beta), generate_code


def _broadcast(builder: Any, vector: Any, scalar: Any) -> Any:
    """Generate the code that copies `scalar` to every lane of the LLVM type `vector`."""
    first_lane = builder.insert_element(ir.Constant(vector, None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.Constant(ir.VectorType(ir.IntType(32), PANEL_WIDTH), None))


@jit_fastmath
def multiply_block(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    vectors: np.ndarray,
    product: np.ndarray,
) -> None:
    """Write L · `vectors` to `product`, where L is the `Laplacian` with these fields."""
    total = np.empty(PANEL_WIDTH)
    for u in range(len(vectors)):
        for column in range(0, vectors.shape[1], PANEL_WIDTH):
            _sum_weighted_rows(total, indptr[u], indptr[u + 1], indices, weights, vectors, column)  # type: ignore[call-arg]
            for lane in range(PANEL_WIDTH):
                product[u, np.uint64(column + lane)] = diagonal[u] * vectors[u, np.uint64(column + lane)] - total[lane]


@jit_fastmath
def _apply_recurrence(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    current: np.ndarray,
    previous: np.ndarray,
    forcing: np.ndarray,
    current_coefficients: np.ndarray,
    previous_coefficients: np.ndarray,
) -> None:
    """Apply one step of the three-term recurrence, overwriting `previous`.

    previous ← current_coefficients · (A current + forcing) − previous_coefficients · previous, where A is the
    Laplacian with [cutoff, max_eigenvalue] mapped to [1, −1].
    """
    total = np.empty(PANEL_WIDTH, np.float32)
    for u in range(len(current)):
        _sum_weighted_rows(total, indptr[u], indptr[u + 1], indices, weights, current, 0)  # type: ignore[call-arg]
        _update_row(total, u, diagonal[u], current, forcing, previous, current_coefficients, previous_coefficients)  # type: ignore[call-arg]


@jit
def filter_panel(
    laplacian: Laplacian,
    vectors: np.ndarray,
    values: np.ndarray,
    residuals: np.ndarray,
    cutoff: float,
    degree: int,
    column: int,
) -> None:
    """Run `Laplacian.apply_filter` on the `PANEL_WIDTH` columns of `vectors` that start at `column`."""
    n, indptr, indices = len(vectors), laplacian.indptr, laplacian.indices
    centre, scale = (laplacian.max_eigenvalue + cutoff) / 2, 2 / (laplacian.max_eigenvalue - cutoff)
    weights, diagonal, mapped_values = (
        np.empty(len(indices), np.float32),
        np.empty(n, np.float32),
        np.empty(PANEL_WIDTH),
    )
    for a in range(len(indices)):
        weights[a] = scale * laplacian.weights[a]
    for u in range(n):
        diagonal[u] = scale * (centre - laplacian.diagonal[u])
    buffer = allocate_aligned(3 * n, PANEL_WIDTH, np.float32)
    current, previous, forcing = buffer[:n], buffer[n : 2 * n], buffer[2 * n :]
    current_coefficients, previous_coefficients, ratio = (
        np.empty(PANEL_WIDTH, np.float32),
        np.empty(PANEL_WIDTH, np.float32),
        np.empty(PANEL_WIDTH),
    )
    for lane in range(PANEL_WIDTH):
        mapped_values[lane] = max(scale * (centre - values[column + lane]), 1.0)
        ratio[lane] = 1 / mapped_values[lane]  # T_k / T_(k+1) at the Ritz value, which preserves the column's scale
    for u in range(n):
        for lane in range(PANEL_WIDTH):
            forcing[u, lane] = 1e-25 - scale * residuals[u, np.uint64(column + lane)]  # subnormal numbers are slow
            current[u, lane], previous[u, lane] = ratio[lane] * forcing[u, lane], 0
    for _ in range(degree - 1):
        for lane in range(PANEL_WIDTH):
            next_ratio = 1 / (2 * mapped_values[lane] - ratio[lane])
            current_coefficients[lane], previous_coefficients[lane], ratio[lane] = (
                2 * next_ratio,
                next_ratio * ratio[lane],
                next_ratio,
            )
        _apply_recurrence(
            indptr, indices, weights, diagonal, current, previous, forcing, current_coefficients, previous_coefficients
        )
        current, previous = previous, current
    for u in range(n):
        for lane in range(PANEL_WIDTH):
            vectors[u, np.uint64(column + lane)] += current[u, lane]
