"""Summary statistics of a graph's edges, and the update history of a single edge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import reverse_cuthill_mckee

from gda_core.graphs.graph import Graph
from gda_core.snapshot import DomainState


class ClassMatrix(NamedTuple):
    """The weight matrix in class order, max-pooled over square blocks of nodes."""

    weights: np.ndarray
    block_size: int
    class_ends: np.ndarray


class EdgeUpdateRecord(NamedTuple):
    """The effect of the weight update of `iteration` on one edge. The degrees are those of its two endpoints."""

    iteration: int
    weight_before: float
    weight_after: float
    length_cost: float
    agreement: float
    pruned: bool
    degrees_before: tuple[float, float]
    degrees_after: tuple[float, float]
    cost_quantile: float
    """The fraction of the other edges at its endpoints that have a lower cost."""


def compute_class_order(classes: np.ndarray, graph: Graph | None = None) -> np.ndarray:
    """Return each node's row index in a matrix that is sorted by `classes`.

    With `graph`, each class is in reverse Cuthill–McKee order, which puts its edges near the diagonal.
    """
    nodes = np.arange(len(classes))
    if graph is not None:
        within_class_graph = graph.select_edges(classes[graph.i] == classes[graph.j])
        nodes = reverse_cuthill_mckee(sp.csr_matrix(within_class_graph.to_matrix()), symmetric_mode=True)
    return np.argsort(nodes[np.argsort(classes[nodes], kind="stable")])


def compute_class_matrix(
    graph: Graph, classes: np.ndarray, max_size: int = 250, row_indices: np.ndarray | None = None
) -> ClassMatrix:
    """Return the weights of `graph` sorted by `classes`, max-pooled to at most `max_size` rows and columns.

    `row_indices` is a result of `compute_class_order`; by default, that of `classes` alone.
    """
    block = -(-graph.n // max_size)
    block_index = (compute_class_order(classes) if row_indices is None else row_indices) // block
    cells = np.zeros((block_index.max() + 1,) * 2)
    np.maximum.at(cells, (block_index[graph.i], block_index[graph.j]), graph.w)
    return ClassMatrix(np.maximum(cells, cells.T), block, np.cumsum(np.bincount(classes)))


def sum_class_weights(graph: Graph, classes: np.ndarray) -> tuple[float, float]:
    """Return the total weight of the edges of `graph` within `classes`, and of those between classes."""
    within_class_mask = classes[graph.i] == classes[graph.j]
    return float(graph.w[within_class_mask].sum()), float(graph.w[~within_class_mask].sum())


def get_unpruned_graph(state: DomainState) -> Graph:
    """Return the graph of `state` after its weight update and before its pruning."""
    return state.graph if state.update is None else state.update.before.with_weights(state.update.weights)


def get_pruned_edges(state: DomainState) -> Graph | None:
    """Return the edges that were pruned in the iteration of `state`, or None if it has no weight update."""
    return None if state.update is None else state.update.before.select_edges(state.update.pruned)


def find_edge(graph: Graph, a: int, b: int) -> int | None:
    """Return the index of the edge between nodes `a` and `b`, or None if `graph` has no such edge."""
    matches = np.flatnonzero((graph.i == min(a, b)) & (graph.j == max(a, b)))
    return int(matches[0]) if len(matches) else None


def find_edge_update(states: Sequence[DomainState], a: int, b: int) -> EdgeUpdateRecord | None:
    """Return the last update in `states` of the edge between `a` and `b`. For a pruned edge, that is the pruning."""
    for iteration, state in reversed(list(enumerate(states))):
        if (update := state.update) is None or (edge := find_edge(update.before, a, b)) is None:
            continue
        before, cost = update.before, update.length_cost - update.agreement
        adjacent_mask = np.isin(before.i, (a, b)) | np.isin(before.j, (a, b))
        adjacent_mask[edge] = False
        return EdgeUpdateRecord(
            iteration,
            float(before.w[edge]),
            float(update.weights[edge]),
            float(update.length_cost[edge]),
            float(update.agreement[edge]),
            bool(update.pruned[edge]),
            (float(before.degrees[a]), float(before.degrees[b])),
            (float(state.graph.degrees[a]), float(state.graph.degrees[b])),
            float(np.mean(cost[adjacent_mask] < cost[edge])) if adjacent_mask.any() else 0.0,
        )
    return None


def compute_histogram(values: np.ndarray, high: float, bins: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres and counts of `bins` equal bins from 0 to `high`. Larger `values` count in the last bin."""
    counts, bin_edges = np.histogram(np.clip(values, 0, high), bins, (0, high))
    return (bin_edges[:-1] + bin_edges[1:]) / 2, counts
