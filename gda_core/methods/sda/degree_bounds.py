"""The degree bounds of problem (9), and their data-dependent defaults."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree

from gda_core.errors import ParameterError
from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.graphs.graph import Graph

# The default bounds are capped: if they grew with K, they would keep the cross-class edges that a large K adds.
_UNIFORM_D_MIN, _D_MIN_PER_NEIGHBOR, _D_MAX_RATIO = 4.0, 0.6, 1.5
# A degree of 4 needs two neighbours on each side of a sampled curve, so one missing sample forces an edge off it.
_ADAPTIVE_D_MIN = 3.0
_MIN_DEGREE_FRACTION = 0.3
_FEASIBILITY_MARGIN = 1.25  # dual ascent converges slowly if the bounds are only just feasible


class DegreeBounds(NamedTuple):
    """The nominal bounds, and the (2, n_nodes) lower and upper bounds that replace them if they are adaptive."""

    d_min: float
    d_max: float
    node_bounds: np.ndarray | None = None


def resolve_degree_bounds(geometry: GeometryCache, settings: dict[str, Any]) -> DegreeBounds:
    """Return one domain's bounds. They are adaptive only if `adaptive_bounds` is True and neither bound is set."""
    d_min, d_max = _resolve_uniform_bounds(geometry.input_graph, settings)
    if settings["d_min"] is not None or settings["d_max"] is not None or not settings["adaptive_bounds"]:
        return DegreeBounds(d_min, d_max)
    is_network = geometry.input_graph is not None
    adapt_bounds = _adapt_network_bounds if is_network else _adapt_knn_bounds
    d_min, n_neighbors = d_min if is_network else min(d_min, _ADAPTIVE_D_MIN), settings["n_neighbors"]
    node_bounds = geometry.get_or_compute(
        ("degree bounds", n_neighbors, d_min, d_max),
        lambda: adapt_bounds(geometry.get_graph(n_neighbors), d_min, d_max),
    )
    return DegreeBounds(d_min, d_max, node_bounds)


def _resolve_uniform_bounds(input_graph: Graph | None, settings: dict[str, Any]) -> tuple[float, float]:
    """Return (d_min, d_max). An unset bound takes its default, rescaled to suit the other bound."""
    d_min, d_max = settings["d_min"], settings["d_max"]
    if d_min is not None and d_max is not None:
        if d_min > d_max:
            raise ParameterError("d_min", f"d_min must be a number from 0 to d_max, which is {d_max:g}, not {d_min:g}.")
        return d_min, d_max
    if input_graph is None:
        default_min = min(_UNIFORM_D_MIN, _D_MIN_PER_NEIGHBOR * settings["n_neighbors"])
        default_max = _D_MAX_RATIO * default_min
    else:
        degrees = input_graph.degrees[input_graph.degrees > 0]
        default_min, default_max = np.quantile(degrees, (0.25, 0.95)).tolist() if len(degrees) else (1.0, 1.0)
    if d_min is not None:
        return d_min, max(default_max, d_min * default_max / default_min if d_min > default_min else 0)
    if input_graph is not None and not settings["soft_bounds"]:
        default_min = min(default_min, float(input_graph.degrees.min()))
    return (default_min, default_max) if d_max is None else (default_min * min(1, d_max / default_max), d_max)


def _adapt_knn_bounds(graph: Graph, d_min: float, d_max: float) -> np.ndarray:
    """Decrease `d_min` at outliers: nodes whose degree is below the mean of their neighbours' degrees.

    A class that is sparse throughout keeps `d_min`, which strengthens its edges.
    """
    degrees, unit_weights = graph.degrees, np.ones(graph.n_edges)
    neighbor_sums = np.bincount(graph.i, degrees[graph.j], graph.n) + np.bincount(graph.j, degrees[graph.i], graph.n)
    relative_degrees = degrees * graph.sum_at_nodes(unit_weights) / neighbor_sums
    # The copies of a repeated row are joined to a few hubs by heavy edges, and are not outliers.
    lower = np.maximum(d_min * np.sqrt(relative_degrees), _MIN_DEGREE_FRACTION * degrees)
    return _make_feasible(graph, unit_weights, np.minimum(lower, d_min), d_max)


def _adapt_network_bounds(graph: Graph, d_min: float, d_max: float) -> np.ndarray:
    """Cap `d_min` at each node's degree, and let a hub keep its spanning forest edges and half of its others."""
    costs = sp.csr_array((2 - graph.w, (graph.i, graph.j)), shape=(graph.n, graph.n))
    forest = minimum_spanning_tree(costs).tocoo()
    forest_degrees = sum(np.bincount(nodes, 2 - forest.data, graph.n) for nodes in (forest.row, forest.col))
    upper = np.maximum(d_max, (graph.degrees + forest_degrees) / 2)
    return _make_feasible(graph, graph.w, np.minimum(d_min, graph.degrees), upper)


def _make_feasible(graph: Graph, weights: np.ndarray, lower: np.ndarray, upper: float | np.ndarray) -> np.ndarray:
    """Increase `upper` until each node can meet `lower` with an equal fraction of its edges' `weights`."""
    fractions = lower / np.maximum(graph.sum_at_nodes(weights), np.finfo(float).tiny)
    required_degrees = graph.sum_at_nodes(weights * np.maximum(fractions[graph.i], fractions[graph.j]))
    return np.stack([lower, np.maximum(upper, _FEASIBILITY_MARGIN * required_degrees)])
