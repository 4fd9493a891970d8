"""Dual coordinate ascent for the gradual weight update, with one dual variable per node.

The weight of edge (u, v) is clip(offset + duals[u] + duals[v], 0, 1). At the optimum a dual variable is positive only
if the constraint degree >= d_min is active or violated, and negative only if degree <= d_max is.
"""

import numpy as np

from gda_core._utils.jit import jit, jit_fastmath

# Over-relaxation saves a third of the sweeps. It is limited to short steps, where the degree is nearly linear, and to
# a range of sweeps, because only plain coordinate ascent is guaranteed to converge.
_OVERRELAXATION = 0.3
_MAX_OVERRELAXED_STEP = 0.1
_OVERRELAXED_SWEEP_RANGE = (2, 200)


@jit_fastmath
def run_dual_ascent(
    indptr: np.ndarray,
    indices: np.ndarray,
    offsets: np.ndarray,
    duals: np.ndarray,
    d_min: np.ndarray,
    d_max: np.ndarray,
    max_dual: float,
    tolerance: float,
    max_sweeps: int,
) -> bool:
    """Optimise `duals` in place, within ±`max_dual`, until each degree is within `tolerance` of its optimal value.

    `offsets` has one entry per arc of the CSR structure (`indptr`, `indices`). A node is revisited only after its edge
    weights change, and the total work is limited to that of `max_sweeps` full sweeps. Returns False at that limit.
    """
    n = len(duals)
    residual_bounds = np.full(n, np.inf)  # upper bounds on each node's degree residual
    partial_weights = np.empty(n)
    remaining_operations, sweep = max_sweeps * (len(indices) + n), 0
    while remaining_operations > 0:
        operations_before, sweep = remaining_operations, sweep + 1
        overrelaxation = _OVERRELAXATION if _OVERRELAXED_SWEEP_RANGE[0] < sweep < _OVERRELAXED_SWEEP_RANGE[1] else 0.0
        for u in range(n):
            if residual_bounds[u] <= tolerance:
                continue
            first_arc, n_arcs = indptr[u], indptr[u + 1] - indptr[u]
            remaining_operations -= n_arcs + 1
            for a in range(n_arcs):
                arc = np.uint64(first_arc + a)  # an unsigned index needs no wraparound check
                partial_weights[a] = offsets[arc] + duals[np.uint32(indices[arc])]
            old_dual = duals[u]
            optimal_dual = _solve_coordinate(
                partial_weights, n_arcs, old_dual, d_min[u], d_max[u], max_dual, 0.1 * tolerance
            )
            new_dual, degree_excess = optimal_dual + overrelaxation * (optimal_dual - old_dual), 0.0
            if (
                new_dual * optimal_dual <= 0
                or abs(new_dual) > max_dual
                or abs(optimal_dual - old_dual) > _MAX_OVERRELAXED_STEP
            ):
                new_dual = optimal_dual
            if new_dual != old_dual:
                for a in range(n_arcs):
                    weight = _clip_weight(partial_weights[a] + new_dual)
                    degree_excess += weight - _clip_weight(partial_weights[a] + optimal_dual)
                    residual_bounds[np.uint32(indices[np.uint64(first_arc + a)])] += abs(
                        weight - _clip_weight(partial_weights[a] + old_dual)
                    )
            duals[u], residual_bounds[u] = new_dual, abs(degree_excess)
        if remaining_operations == operations_before:
            return True
        remaining_operations -= n // 64
    return False


def compute_kkt_residual(
    degrees: np.ndarray, duals: np.ndarray, d_min: np.ndarray, d_max: np.ndarray, max_dual: float
) -> float:
    """Compute the largest distance from a node's degree to the interval that its dual variable allows at an optimum."""
    lower = np.select([duals >= max_dual, duals >= 0], [-np.inf, d_min], d_max)
    upper = np.select([duals <= -max_dual, duals <= 0], [np.inf, d_max], d_min)
    return float(np.abs(degrees - np.clip(degrees, lower, upper)).max())


@jit
def _clip_weight(unclipped_weight: float) -> float:
    return min(max(unclipped_weight, 0.0), 1.0)


@jit_fastmath
def _compute_degree(partial_weights: np.ndarray, n_arcs: int, dual: float) -> tuple[float, float]:
    """Compute a node's degree at `dual`, and its derivative with respect to `dual`."""
    degree = slope = 0.0
    for a in range(n_arcs):
        unclipped_weight = partial_weights[a] + dual
        weight = _clip_weight(unclipped_weight)
        degree += weight
        slope += 1.0 if weight == unclipped_weight else 0.0
    return degree, slope


@jit
def _solve_coordinate(
    partial_weights: np.ndarray, n_arcs: int, dual: float, d_min: float, d_max: float, max_dual: float, tolerance: float
) -> float:
    """Solve for one node's dual variable by Newton's method on the piecewise linear degree, with bisection fallback."""
    low, high = -np.inf, np.inf
    for _ in range(100):
        degree, slope = _compute_degree(partial_weights, n_arcs, dual)
        target_degree = d_min if dual > 0 else d_max if dual < 0 else min(max(degree, d_min), d_max)
        residual = target_degree - degree
        if abs(residual) <= tolerance or (dual >= max_dual and residual > 0) or (dual <= -max_dual and residual < 0):
            break
        low, high = (dual, high) if residual > 0 else (low, dual)
        step = residual / max(slope, 1.0)
        if slope == 0:  # advance to the next breakpoint of the degree function
            breakpoint_distance = 2 * max_dual
            for a in range(n_arcs):
                distance = -(partial_weights[a] + dual) if residual > 0 else partial_weights[a] + dual - 1
                breakpoint_distance = min(breakpoint_distance, distance) if distance > 0 else breakpoint_distance
            step += breakpoint_distance if residual > 0 else -breakpoint_distance
        # The target degree is discontinuous at dual = 0, so a step stops there.
        next_dual = min(max(dual + step, 0.0 if dual > 0 else -max_dual), 0.0 if dual < 0 else max_dual)
        dual = next_dual if low < next_dual < high else (low + high) / 2
    return dual
