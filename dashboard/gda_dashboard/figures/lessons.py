"""Figures used only by lessons: graph signals in Fiedler order, and a measure against a parameter."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gda_core.diagnostics.nodal_domains import compute_fiedler_order
from gda_core.graphs.graph import Graph
from gda_dashboard import theme
from gda_dashboard.figures.charts import FIXED_AXIS, make_small_chart, make_zero_based_axis
from gda_dashboard.figures.domain import get_domain_state, make_run_graph_figure
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.run import Run
from gda_dashboard.theme import Figure

MAX_POINTS = 2000


def make_classes_figure(run: Run, graph: Graph, classes: np.ndarray, subtitle: str) -> GraphScene:
    """Plot the target nodes coloured by the codes in `classes`. Code −1 is grey."""
    return make_run_graph_figure(
        run, "target", graph, title=f"Target · {subtitle}", classes=classes, class_names=run.class_names
    )


def make_vector_signal_figure(run: Run, iteration: int, k: int) -> Figure:
    """Plot the aligned basis vector u_`k` of both domains, with the nodes in Fiedler order."""
    legend = {"source": theme.UNKNOWN, "target": theme.TARGET}
    traces = [
        _make_signal_trace(
            run,
            domain_name,
            get_domain_state(run, iteration, domain_name).aligned_basis[:, k - 1],
            legend[domain_name],
            width,
        )
        for domain_name, width in (("source", 9), ("target", 2.5))
    ]
    return _make_signal_chart(traces, f"u<sub>{k}</sub> · unrolled, end to end", legend)


def make_label_signal_figure(run: Run, iteration: int, domain_name: str) -> Figure:
    """Plot the true ±1 label function of the last class and its estimate, with the nodes in Fiedler order."""
    nodes, class_code = run.get_nodes(domain_name), len(run.class_names) - 1
    truth = np.where(nodes.classes < 0, np.nan, np.where(nodes.classes == class_code, 1.0, -1.0))
    traces = [
        _make_signal_trace(run, domain_name, truth, theme.UNKNOWN, 1.5)
        | {"fill": "tozeroy", "fillcolor": theme.format_rgba(theme.UNKNOWN, 0.3)},
        _make_signal_trace(
            run, domain_name, get_domain_state(run, iteration, domain_name).scores[:, class_code], theme.ACCENT, 3
        ),
    ]
    legend = {"truth": theme.UNKNOWN, "estimate": theme.ACCENT}
    if not nodes.known.all():
        order = _compute_node_order(run, domain_name)
        ranks = np.flatnonzero(nodes.known[order])
        marker = {"color": theme.TEXT_COLOUR, "size": 11}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": ranks / len(order),
                "y": truth[order[ranks]],
                "marker": marker,
            }
        )
        legend["known"] = theme.TEXT_COLOUR
    return _make_signal_chart(traces, f"{domain_name.capitalize()} · label function, unrolled", legend)


def make_curve_figure(
    x_values: Sequence[float], y_values: Sequence[float], title: str, x_title: str, is_fraction: bool, log_scale: bool
) -> Figure:
    """Plot `y_values` against the parameter values `x_values`, as percentages if `is_fraction`."""
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x_values,
        "y": y_values,
        "line": {"color": theme.ACCENT, "width": 2.5},
    }
    formats = {"tickformat": ".0%", "hoverformat": ".1%"} if is_fraction else {"hoverformat": ".3g"}
    ticks = (
        {"tickvals": x_values, "ticktext": [f"{value:g}" for value in x_values], "tickangle": 0} if log_scale else {}
    )
    xaxis = {"type": "log" if log_scale else "linear", "showgrid": False, "zeroline": False, **ticks, **FIXED_AXIS}
    yaxis = make_zero_based_axis([trace], 1e-9, nticks=4, **formats)
    return theme.make_chart_figure(
        [trace], title=f"{title} · by {x_title}", xaxis=xaxis, yaxis=yaxis, hovermode="x", margin={"b": 28}
    )


@lru_cache(maxsize=2)
def _compute_node_order(run: Run, domain_name: str) -> np.ndarray:
    return compute_fiedler_order(get_domain_state(run, 0, domain_name).graph, run.get_nodes(domain_name).classes)


def _make_signal_trace(run: Run, domain_name: str, signal: np.ndarray, colour: str, width: float) -> dict[str, Any]:
    order = _compute_node_order(run, domain_name)
    ranks = np.arange(0, len(order), 1 + len(order) // MAX_POINTS)
    line = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "x": ranks / len(order), "y": signal[order[ranks]], "line": line}


def _make_signal_chart(traces: list[dict[str, Any]], title: str, legend: dict[str, str]) -> Figure:
    xaxis = {"range": [-0.01, 1.01], "showticklabels": False, "showgrid": False, "zeroline": False, **FIXED_AXIS}
    return make_small_chart(
        traces, title, "", legend, xaxis=xaxis, yaxis={"nticks": 4, **FIXED_AXIS}, hovermode=False, margin={"b": 30}
    )
