"""A sweep's chart as a plotly figure: means with confidence bands, or heat maps."""

from typing import Any

import numpy as np

from gda_dashboard.figures.sweep_chart import Axis, Chart, Curve
from gda_dashboard.theme import (
    PRUNED,
    VIRIDIS,
    Figure,
    escape,
    format_rgba,
    get_class_colour,
    get_class_symbol,
    make_chart_figure,
)

_SUBPLOT_GAP = 0.03
_ROW_GAP = 0.09  # Holds the title of the panel below.


def make_sweep_figure(chart: Chart, heat_map: bool = False) -> Figure:
    """Plot `chart`. A clickable trace has `meta`: [panel index, curve index], or [panel index] in a heat map."""
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "margin": {"t": 72 if any(chart.panels) else 46}}
    n_rows, n_columns = chart.shape
    for panel_index, (title, curves) in enumerate(chart.panels.items()):
        row, column = divmod(panel_index, n_columns)
        suffix = str(panel_index + 1) if panel_index else ""
        panel_traces = (
            [_make_heat_map_trace(chart, curves, panel_index)]
            if heat_map
            else _make_curve_traces(chart, curves, panel_index)
        )
        traces += [{**trace, "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in panel_traces]
        x_domain, y_domain = (
            _compute_axis_domain(column, n_columns, _SUBPLOT_GAP),
            _compute_axis_domain(n_rows - 1 - row, n_rows, min(_ROW_GAP, 0.4 / n_rows)),
        )
        is_bottom_row = panel_index + n_columns >= len(chart.panels)
        x_overrides = {} if is_bottom_row else {"title": {"text": ""}, "showticklabels": False, "ticks": ""}
        layout[f"xaxis{suffix}"] = {**_make_axis(chart.x), **x_overrides, "domain": x_domain, "anchor": f"y{suffix}"}
        y_axis = _make_row_axis(chart) if heat_map else _make_error_axis(chart, panel_index)
        y_overrides = {"title": {"text": ""}, "showticklabels": False, "ticks": ""} if column else {}
        layout[f"yaxis{suffix}"] = {**y_axis, **y_overrides, "domain": y_domain, "anchor": f"x{suffix}"}
        title_position = {"x": sum(x_domain) / 2, "y": y_domain[1], "xref": "paper", "yref": "paper"}
        anchors = {"xanchor": "center", "yanchor": "bottom"}
        layout["annotations"].append({"text": escape(title), "showarrow": False, **title_position, **anchors})
    if heat_map:
        scale = {"colorscale": VIRIDIS, "colorbar": {"ticksuffix": chart.unit, "thickness": 14, "outlinewidth": 0}}
        layout["coloraxis"] = scale
    else:
        layout["legend"] = {"title": {"text": escape(chart.series_title)}, "tracegroupgap": 0}
    return make_chart_figure(traces, title=escape(f"{chart.title} · {chart.measure}"), **layout)


def get_point_settings(chart: Chart, trace: dict[str, Any], index: Any) -> dict[str, Any] | None:
    """Return the method and varied values of point `index` of `trace`, or None if there is no such point."""
    try:
        panel_index, curve_index, point_index = trace["meta"] + (index if isinstance(index, list) else [index])
        return list(chart.panels.values())[panel_index][curve_index].point_settings[point_index]
    except (LookupError, TypeError, ValueError):
        return None


def make_cell_outline(trace: dict[str, Any], index: Any) -> list[dict[str, Any]]:
    """Create the shapes that outline the cell `index` of a heat map `trace`. Other traces have none."""
    if trace["type"] != "heatmap":
        return []
    row, column = index
    corners = {"x0": column - 0.48, "x1": column + 0.48, "y0": row - 0.48, "y1": row + 0.48}
    axes = {"xref": trace["xaxis"], "yref": trace["yaxis"]}
    return [{"type": "rect", "line": {"color": PRUNED, "width": 3}, **corners, **axes}]


def _compute_axis_domain(index: int, count: int, gap: float) -> list[float]:
    size = (1 - gap * (count - 1)) / count
    return [index * (size + gap), min(1.0, index * (size + gap) + size)]


def _make_axis(axis: Axis) -> dict[str, Any]:
    positions, labels = axis.ticks
    ticks = {"tickvals": positions, "ticktext": list(map(escape, labels)), "zeroline": False}
    categories = {"range": [-0.5, len(axis.positions) - 0.5], "showgrid": False}
    scale: dict[str, Any] = categories if axis.scale == "category" else {"type": axis.scale}
    return {"title": {"text": escape(axis.title)}, **ticks, **scale}


def _make_error_axis(chart: Chart, panel_index: int) -> dict[str, Any]:
    shared = {"matches": "y"} if panel_index else {}
    return {
        "title": {"text": "RMSE" if chart.is_rmse else "error"},
        "ticksuffix": chart.unit,
        "rangemode": "tozero",
        **shared,
    }


def _make_row_axis(chart: Chart) -> dict[str, Any]:
    """Create the y axis of a heat map. Parameter values increase upwards, and methods are listed downwards."""
    axis = _make_axis(chart.y)
    return axis if chart.series_title else axis | {"range": axis["range"][::-1]}


def _make_curve_traces(chart: Chart, curves: list[Curve], panel_index: int) -> list[dict[str, Any]]:
    """Create the traces of the confidence bands, followed by those of the means."""
    bands, lines = [], []
    for curve_index, curve in enumerate(curves):
        colour, x = get_class_colour(curve.colour_index), chart.compute_x_positions(curve_index)
        line = {
            "type": "scatter",
            "x": x,
            "y": curve.mean,
            "name": escape(curve.name),
            "legendgroup": str(curve.colour_index),
            "showlegend": bool(curve.name) and not panel_index,
            "mode": "lines+markers",
            "line": {"color": colour, "width": 2.5},
            "marker": {"color": colour, "size": 9, "symbol": get_class_symbol(curve.colour_index)},
            "hovertext": _format_hover_texts(chart, curve),
            "hoverinfo": "text",
            "meta": [panel_index, curve_index],
        }
        if not chart.is_continuous:
            below, above = curve.error_bars
            line |= {"mode": "markers", "error_y": {"array": above, "arrayminus": below, "color": colour}}
        elif (has_interval := ~np.isnan(curve.low)).any():
            band = {
                "type": "scatter",
                "x": np.r_[x[has_interval], x[has_interval][::-1]],
                "y": np.r_[curve.low[has_interval], curve.high[has_interval][::-1]],
                "mode": "none",
                "fill": "toself",
                "fillcolor": format_rgba(colour, chart.band_opacity),
                "legendgroup": str(curve.colour_index),
            }
            bands.append(band | {"showlegend": False, "hoverinfo": "skip"})
        lines.append(line)
    return bands + lines


def _make_heat_map_trace(chart: Chart, curves: list[Curve], panel_index: int) -> dict[str, Any]:
    means = np.array([curve.mean for curve in curves])
    return {
        "type": "heatmap",
        "z": means.tolist(),
        "coloraxis": "coloraxis",
        "xgap": 2,
        "ygap": 2,
        "text": [["" if np.isnan(mean) else chart.format_value(mean) for mean in row] for row in means],
        "texttemplate": "%{text}" if chart.has_cell_annotations else "",
        "hovertext": [_format_hover_texts(chart, curve) for curve in curves],
        "hoverinfo": "text",
        "hoverongaps": False,
        "meta": [panel_index],
    }


def _format_hover_texts(chart: Chart, curve: Curve) -> list[str]:
    name = f"{chart.series_title} {curve.name}" if chart.series_title else curve.name
    return [
        escape(", ".join(filter(None, (name, f"{chart.x.title} {x_label}".strip()))))
        + f"<br><b>{chart.format_value(mean)}{chart.unit}</b>"
        + ("" if np.isnan(low) else f" (95% interval {chart.format_value(low)} to {chart.format_value(high)})")
        for x_label, mean, low, high in zip(chart.x.labels, curve.mean, curve.low, curve.high, strict=True)
    ]
