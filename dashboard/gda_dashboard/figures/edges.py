"""Figures of the edge weights, degrees and connected components of one domain."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gda_core.diagnostics.edges import (
    compute_class_matrix,
    compute_class_order,
    compute_histogram,
    find_edge,
    sum_class_weights,
)
from gda_core.graphs.graph import Graph
from gda_core.theory.variation import compute_dirichlet_energy
from gda_dashboard import theme
from gda_dashboard.figures.charts import FIXED_AXIS, iteration_chart, line, make_small_chart, make_zero_based_axis
from gda_dashboard.figures.domain import get_domain_state, get_stage_graph
from gda_dashboard.model.real_nodes import RealNodeLabels
from gda_dashboard.model.run import Run
from gda_dashboard.model.settings import Selection
from gda_dashboard.theme import Figure

_MAX_CLASS_TICKS = 26
# The matrix is sent as uint8: 0 is no edge, 1 to 250 are weights, and 255 is an edge pruned in this iteration.
_MAX_WEIGHT_CODE, _PRUNED_CODE = 250, 255
_MATRIX_COLOURS = [
    *([0, "#ffffff"], [1 / _PRUNED_CODE, "#b7cff0"], [0.45, "#2f6fd0"], [_MAX_WEIGHT_CODE / _PRUNED_CODE, "#0b2268"]),
    [1, theme.PRUNED],
]

_row_indices_cache: WeakKeyDictionary[Run, dict[str, np.ndarray]] = WeakKeyDictionary()


def get_ordering_classes(run: Run, domain_name: str) -> tuple[np.ndarray, str]:
    """Return the class codes that order the nodes of a domain throughout `run`, and the name of that ordering."""
    nodes = run.get_nodes(domain_name)
    ordering_name = "predicted " * (not (nodes.classes >= 0).all()) + ("value" if run.task.is_continuous else "class")
    if run.task.is_continuous:
        return np.zeros_like(nodes.classes), ordering_name
    return nodes.get_display_classes(get_domain_state(run, -1, domain_name)), ordering_name


def get_row_indices(run: Run, domain_name: str) -> np.ndarray:
    """Return each node's row in the matrices of `run`: by value, or by class and then along the final edges."""
    cache = _row_indices_cache.setdefault(run, {})
    if domain_name not in cache:
        nodes, final_state = run.get_nodes(domain_name), get_domain_state(run, -1, domain_name)
        if isinstance(nodes, RealNodeLabels):
            cache[domain_name] = np.argsort(np.argsort(nodes.get_display_values(final_state)))
        else:
            cache[domain_name] = compute_class_order(nodes.get_display_classes(final_state), final_state.graph)
    return cache[domain_name]


def make_matrix_figure(
    run: Run, domain_name: str, graph: Graph, title: str, previous_graph: Graph | None = None
) -> Figure:
    """Plot the weight matrix of `graph` in class order. Cells that are nonzero only in `previous_graph` are red."""
    classes, ordering_name = get_ordering_classes(run, domain_name)
    row_indices = get_row_indices(run, domain_name)
    matrix = compute_class_matrix(graph, classes, row_indices=row_indices)
    cells = np.ceil(np.minimum(matrix.weights, 1) * _MAX_WEIGHT_CODE).astype(np.uint8)
    if previous_graph is not None:
        previous_matrix = compute_class_matrix(previous_graph, classes, row_indices=row_indices)
        cells[(previous_matrix.weights > 0) & (cells == 0)] = _PRUNED_CODE
    cell_geometry = {f"{axis}0": matrix.block_size / 2 for axis in "xy"} | {
        f"d{axis}": matrix.block_size for axis in "xy"
    }
    heat_map = {
        "type": "heatmap",
        "z": cells,
        "zmin": 0,
        "zmax": _PRUNED_CODE,
        "colorscale": _MATRIX_COLOURS,
        **cell_geometry,
    }
    ends = matrix.class_ends if len(matrix.class_ends) <= _MAX_CLASS_TICKS else np.array([graph.n])
    starts = np.append(0, ends[:-1])
    block_path = "".join(f"M{start},{start}H{end}V{end}H{start}Z" for start, end in zip(starts, ends, strict=True))
    class_names = (
        [theme.escape(class_name[:8]) for class_name in run.class_names[: len(ends)]]
        if ends is matrix.class_ends and not run.task.is_continuous
        else [""]
    )
    axis = {"tickvals": (starts + ends) / 2, "ticktext": class_names, "showgrid": False, "zeroline": False}
    axis |= {"showline": True, "mirror": True, "constrain": "domain"}
    pooling_note = f", {matrix.block_size:,} nodes a cell" if matrix.block_size > 1 else ""
    return theme.make_chart_figure(
        [heat_map | {"showscale": False, "hoverinfo": "none"}],
        title=title,
        x=f"by {ordering_name}{pooling_note}",
        xaxis=axis | {"range": [0, graph.n]},
        yaxis=axis | {"range": [graph.n, 0], "scaleanchor": "x"},
        shapes=[
            {"type": "path", "path": block_path, "line": {"color": theme.format_rgba(theme.MUTED, 0.5), "width": 1}}
        ],
        margin={"l": 30, "r": 12},
    )


def make_matrix_highlights(run: Run, domain_name: str, selection: Selection | None) -> list[dict[str, Any]]:
    """Create the shapes that highlight the matrix row of a selected node, or the cells of a selected edge."""
    if selection is None or selection.domain_name != domain_name:
        return []
    row_centres, style = get_row_indices(run, domain_name) + 0.5, {"color": theme.PINNED, "width": 2}
    if selection.neighbor is not None:
        return [
            _make_ring(row_centres[selection.neighbor], row_centres[selection.node], 7, style),
            _make_ring(row_centres[selection.node], row_centres[selection.neighbor], 7, style),
        ]
    row_line = {
        "type": "line",
        "x0": 0,
        "x1": len(row_centres),
        "y0": row_centres[selection.node],
        "y1": row_centres[selection.node],
    }
    return [row_line | {"line": style, "opacity": 0.5}]


def _list_stage_graphs(run: Run, iteration: int, domain_name: str, stage: str) -> list[Graph]:
    """Return the graph of each iteration. That of `iteration` is as it is after `stage`."""
    return [
        get_stage_graph(run, index, domain_name, stage if index == iteration else "labels")
        for index in range(len(run.history))
    ]


def make_class_weight_figure(run: Run, iteration: int, domain_name: str, stage: str = "labels") -> Figure:
    """Plot the total within-class and between-class edge weight by iteration, or the variation of real values."""
    classes, ordering_name = get_ordering_classes(run, domain_name)
    nodes, graphs = run.get_nodes(domain_name), _list_stage_graphs(run, iteration, domain_name, stage)
    if isinstance(nodes, RealNodeLabels):
        values = nodes.get_display_values(get_domain_state(run, -1, domain_name))
        traces = [line([compute_dirichlet_energy(graph, values) for graph in graphs], "B", theme.TARGET)]
        y_axis = make_zero_based_axis(traces, 1e-9, hoverformat=".3g")
        return iteration_chart(traces, f"Variation · of the {ordering_name}s", iteration, y_axis)
    within, between = np.transpose([sum_class_weights(graph, classes) for graph in graphs])
    traces = [line(within, "within", theme.TARGET), line(between, "between", theme.PRUNED)]
    return iteration_chart(
        traces, f"Weight · by {ordering_name}", iteration, make_zero_based_axis(traces, 1e-9, hoverformat=",.1f")
    )


def make_component_figure(run: Run, iteration: int, domain_name: str, stage: str = "labels") -> Figure:
    """Plot the number of connected components by iteration."""
    counts = [graph.components[0] for graph in _list_stage_graphs(run, iteration, domain_name, stage)]
    traces = [line(counts, "components", theme.TARGET, shape="hvh")]
    return iteration_chart(traces, f"Components · {counts[iteration]:,}", iteration, make_zero_based_axis(traces, 4))


def make_weight_histogram(run: Run, iteration: int, domain_name: str, stage: str = "labels") -> Figure:
    """Plot a histogram of the edge weights after `stage` of `iteration`, with the threshold w_min."""
    domain_state = get_domain_state(run, iteration, domain_name)
    w_min = domain_state.update.w_min if domain_state.update else run.resolved_settings.get("w_min")
    initial_weights = get_domain_state(run, 0, domain_name).graph.w
    current_weights = get_stage_graph(run, iteration, domain_name, stage).w
    thresholds = [] if w_min is None else [(w_min, "W<sup>min</sup>", theme.PRUNED, "left")]
    return _make_histogram(
        "Edge weights", "weight", initial_weights, current_weights, max(1, initial_weights.max(initial=0)), thresholds
    )


def compute_degree_axis_limit(graph: Graph) -> float:
    """Return 1.6 times the 95th percentile of the positive degrees of `graph`, to two significant digits."""
    percentile = float(np.quantile(graph.degrees[graph.degrees > 0], 0.95)) if graph.degrees.any() else 1.0
    return float(f"{1.6 * percentile:.2g}")


def make_degree_histogram(run: Run, iteration: int, domain_name: str, stage: str = "labels") -> Figure:
    """Plot a histogram of the degrees after `stage` of `iteration`, with the bounds d_min and d_max."""
    initial_graph, current_graph = (
        get_domain_state(run, 0, domain_name).graph,
        get_stage_graph(run, iteration, domain_name, stage),
    )
    upper_limit, thresholds = compute_degree_axis_limit(initial_graph), []
    update = get_domain_state(run, -1, domain_name).update
    if update and "d_max" in run.resolved_settings:
        thresholds = [
            (update.d_min, "d<sub>min</sub>", theme.TEXT_COLOUR, "right"),
            (update.d_max, "d<sub>max</sub>", theme.TEXT_COLOUR, "left"),
        ]
        upper_limit = max(upper_limit, 1.35 * update.d_max)
    return _make_histogram("Degrees", "degree", initial_graph.degrees, current_graph.degrees, upper_limit, thresholds)


def make_weight_highlights(graph: Graph, domain_name: str, selection: Selection | None) -> list[dict[str, Any]]:
    """Create a vertical line at the weight of the edge in `selection`."""
    edge = (
        find_edge(graph, selection.node, selection.neighbor)
        if selection and selection.domain_name == domain_name and selection.neighbor is not None
        else None
    )
    return [] if edge is None else [_make_vertical_line(graph.w[edge], color=theme.PINNED, width=3)]


def make_degree_highlights(graph: Graph, domain_name: str, selection: Selection | None) -> list[dict[str, Any]]:
    """Create vertical lines at the degrees of the node, or of the edge's endpoints, in `selection`."""
    nodes = (
        [node for node in selection[1:] if node is not None]
        if selection and selection.domain_name == domain_name
        else []
    )
    return [_make_vertical_line(graph.degrees[node], color=theme.PINNED, width=3) for node in nodes]


def _make_ring(x: float, y: float, radius: int, line: dict[str, Any]) -> dict[str, Any]:
    """Create a circle shape centred on (`x`, `y`), with `radius` in pixels."""
    centre = {"xanchor": x, "yanchor": y, "xsizemode": "pixel", "ysizemode": "pixel"}
    return {"type": "circle", **centre, "x0": -radius, "x1": radius, "y0": -radius, "y1": radius, "line": line}


def _make_vertical_line(x: float, **line: Any) -> dict[str, Any]:
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def _make_histogram(
    title: str,
    x_title: str,
    initial_values: np.ndarray,
    current_values: np.ndarray,
    upper_limit: float,
    thresholds: list[tuple[float, str, str, str]],
) -> Figure:
    legend = {"start": theme.UNKNOWN, "now": theme.TARGET}
    traces: list[dict[str, Any]] = []
    for (series_name, colour), values in zip(legend.items(), (initial_values, current_values), strict=True):
        centres, counts = compute_histogram(values, upper_limit)
        traces.append(
            {"type": "bar", "name": series_name, "x": centres, "y": counts, "marker": {"color": colour, "opacity": 0.8}}
        )
    label_style = {"y": 1, "yref": "paper", "yanchor": "top", "showarrow": False, "bgcolor": "rgba(255,255,255,0.75)"}
    return make_small_chart(
        traces,
        title,
        x_title,
        legend,
        barmode="overlay",
        bargap=0.08,
        hovermode="x",
        xaxis={"range": [0, upper_limit], "hoverformat": ".2f", "nticks": 6, **FIXED_AXIS},
        yaxis=make_zero_based_axis(traces, 1) | {"range": [0, 1.2 * max(trace["y"].max() for trace in traces) or 1]},
        shapes=[_make_vertical_line(position, color=colour, dash="dot") for position, _, colour, _ in thresholds],
        annotations=[
            label_style | {"x": position, "text": text, "xanchor": anchor, "font": {"color": colour}}
            for position, text, colour, anchor in thresholds
        ],
    )
