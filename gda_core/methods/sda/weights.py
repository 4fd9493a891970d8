"""The weight step: problem (9) of Vural (2018) over the existing edges, with soft degree bounds."""

import numpy as np

from gda_core._utils.convergence import warn_not_converged
from gda_core.graphs.graph import Graph
from gda_core.solvers.dual_ascent import compute_kkt_residual, run_dual_ascent
from gda_core.solvers.min_cost_flow import solve_min_cost_flow

MAX_SWEEPS = 300
_TOLERANCE_PER_NODE, _TOLERANCE_RANGE = 2e-9, (1e-5, 2e-4)  # absolute, on each degree in the gradual update
_WARM_START_TOLERANCE = 0.08
_NODES_PER_WARM_START_STEP = 150  # the largest relative step size of the warm start is graph.n divided by this


Bound = float | np.ndarray  # one value for all nodes, or one per node
Bounds = tuple[np.ndarray, np.ndarray]


def update_weights(
    graph: Graph, cost: np.ndarray, d_min: Bound, d_max: Bound, step: float | None, duals: np.ndarray | None = None
) -> np.ndarray:
    """Return the edge weights in [0, 1] that minimise Σ `cost` · w with every degree in [`d_min`, `d_max`].

    If `step` is not None, the proximal term Σ (w − graph.w)² / (2 `step`) is added (the gradual update), and a
    `ConvergenceWarning` is issued if `MAX_SWEEPS` sweeps do not solve the problem. The bounds are soft: each unit of
    degree outside them costs `compute_violation_penalty`, so an infeasible problem gets the least total violation.
    `duals`, which has one entry per node, warm-starts the gradual update and is updated in place.
    """
    if not graph.n_edges:
        return np.zeros(0)
    cost, bounds = np.asarray(cost, float), (np.full(graph.n, d_min, float), np.full(graph.n, d_max, float))
    if step is None:
        return _solve_linear_program(graph, cost, bounds)
    return _solve_proximal_problem(graph, cost, bounds, step, np.zeros(graph.n) if duals is None else duals)


def update_directed_weights(
    graph: Graph, previous: np.ndarray, cost: np.ndarray, d_min: Bound, d_max: Bound, step: float | None
) -> np.ndarray:
    """Run `update_weights` without the symmetry constraint, so that the bounds apply to the row sums of W.

    `previous` and the result have shape (2, n_edges): W[i, j] and W[j, i] for each edge. Zero entries stay zero.
    """
    # Each entry becomes an edge from its row's node to a new leaf node, whose own bounds are never active.
    is_present = previous > 0
    rows = np.stack([graph.i, graph.j])[is_present]
    entry_count = len(rows)
    stars = Graph(
        graph.n + entry_count, rows, graph.n + np.arange(entry_count), previous[is_present], np.zeros(entry_count)
    )
    lower = np.r_[np.full(graph.n, d_min), np.zeros(entry_count)]
    upper = np.r_[np.full(graph.n, d_max), np.full(entry_count, 2)]
    weights = np.zeros(previous.shape)
    weights[is_present] = update_weights(stars, np.stack([cost, cost])[is_present], lower, upper, step)
    return weights


def compute_violation_penalty(cost: np.ndarray, step: float | None) -> float:
    """Return the penalty per unit of degree outside the bounds, which far exceeds every edge's `cost`.

    The penalty bounds the dual variables. Coordinate ascent reaches that bound slowly at infeasible nodes, so the
    gradual update (`step` is not None) uses a smaller one.
    """
    max_abs_cost = float(np.abs(cost).max(initial=0))
    return 1000 * (max_abs_cost or 1) if step is None else 10 * (max_abs_cost + 1 / step)


def compute_label_agreement(graph: Graph, scores: np.ndarray, normalize: bool = True) -> np.ndarray:
    """Return the inner product of rows i and j of D^−½ `scores` for each edge. `normalize` makes its mean size 1."""
    agreement = graph.compute_edge_products(scores * graph.compute_inverse_sqrt_degrees()[:, None])
    return agreement / (np.abs(agreement).sum() / max(graph.n_edges, 1) or 1) if normalize else agreement


def _solve_proximal_problem(
    graph: Graph, cost: np.ndarray, bounds: Bounds, step: float, duals: np.ndarray
) -> np.ndarray:
    indptr, indices, edge_indices = graph.compute_adjacency()
    offsets = graph.w - step * cost
    max_dual = step * compute_violation_penalty(cost, step)
    duals[np.abs(duals) > max_dual / 4] = 0  # a dual variable near its bound, at an infeasible node, returns slowly
    tolerance = min(max(_TOLERANCE_PER_NODE * graph.n, _TOLERANCE_RANGE[0]), _TOLERANCE_RANGE[1])
    converged = run_dual_ascent(
        indptr, indices, offsets.take(edge_indices), duals, *bounds, max_dual, tolerance, MAX_SWEEPS
    )
    weights = np.clip(offsets + duals.take(graph.i) + duals.take(graph.j), 0, 1)
    if not converged:
        residual = compute_kkt_residual(graph.sum_at_nodes(weights), duals, *bounds, max_dual)
        if residual > tolerance:
            advice = f'Decrease step ({step:g}), widen [d_min, d_max], or set update="exact".'
            warn_not_converged("The gradual weight update", f"{MAX_SWEEPS} sweeps", residual, tolerance, advice)
    return weights


def _solve_linear_program(graph: Graph, cost: np.ndarray, bounds: Bounds) -> np.ndarray:
    indptr, indices, edge_indices = graph.compute_adjacency()
    duals, penalty = np.zeros(graph.n), compute_violation_penalty(cost, None)
    # Warm start by continuation: proximal problems of increasing step size give nearly optimal dual variables. Larger
    # graphs have longer augmenting paths, and get more steps. These solves are approximate by design and never warn.
    cost_scale, arc_costs, relative_step = cost.std() or 1, cost.take(edge_indices), 2.0
    max_sweeps = min(6 + graph.n // 1000, MAX_SWEEPS)
    while relative_step <= max(2, graph.n / _NODES_PER_WARM_START_STEP):
        step = relative_step / cost_scale
        duals *= step
        offsets = 0.5 - step * arc_costs
        run_dual_ascent(indptr, indices, offsets, duals, *bounds, step * penalty, _WARM_START_TOLERANCE, max_sweeps)
        duals, relative_step = np.clip(duals / step, -penalty, penalty), 4 * relative_step
    return solve_min_cost_flow(indptr, indices, edge_indices, cost.copy(), duals, *bounds, penalty)
