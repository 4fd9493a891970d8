"""Chart building blocks, and the error, spectrum and ensemble weight charts of a run."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gda_core.methods.adapter import BASE_CLASSIFIER_DESCRIPTIONS
from gda_core.model_selection.cross_validation import CrossValidationResult
from gda_dashboard import theme
from gda_dashboard.model.run import Run
from gda_dashboard.model.shuffled_source import get_control_title
from gda_dashboard.theme import Figure

SERIES_COLOURS = {"source": theme.SOURCE, "target": theme.TARGET, "pinned": theme.PINNED}
FIXED_AXIS = {"fixedrange": True}
_HTML_TAG = re.compile("<[^>]*>")
_MAX_LINE_LENGTH = 30


def line(values: Sequence[float] | np.ndarray, name: str, colour: str, first: int = 0, **style: Any) -> dict[str, Any]:
    """Create a plotly line trace with markers at consecutive integer x values.

    Parameters
    ----------
    values : array-like of shape (n_points,)
        The y values.
    name : str
        Name of the series in the legend. Escape user text with `gda_dashboard.theme.escape`.
    colour : str
        CSS colour of the line.
    first : int, default=0
        The x value of the first point.
    **style : dict
        Further plotly line attributes, such as ``dash="dot"``.

    Returns
    -------
    dict
        A plotly scatter trace.

    Examples
    --------
    >>> from gda_dashboard.figures.charts import line
    >>> line([0.4, 0.2, 0.1], "error", "#2456d6", first=1)["x"].tolist()
    [1, 2, 3]
    """
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": np.arange(first, first + len(values)),
        "y": np.asarray(values),
        "line": {"color": colour, "width": 2.5, **style},
        "marker": {"size": 7 if len(values) < 25 else 4},
    }


def make_cursor(x: float, half_width: float = 0.3) -> dict[str, Any]:
    """Create the shaded vertical band that highlights `x` in a chart."""
    bounds = {"x0": x - half_width, "x1": x + half_width, "y0": 0, "y1": 1, "yref": "paper"}
    return {
        "type": "rect",
        **bounds,
        "fillcolor": theme.format_rgba(theme.ACCENT, 0.13),
        "line": {"width": 0},
        "layer": "below",
    }


def make_integer_axis(first: int, last: int) -> dict[str, Any]:
    """Create an axis with integer ticks from `first` to `last`."""
    ticks = {"dtick": 1 if last - first <= 6 else 2} if last - first <= 12 else {}
    return {
        "range": [first - 0.5, last + 0.5],
        "showgrid": False,
        "zeroline": False,
        "tickangle": 0,
        **ticks,
        **FIXED_AXIS,
    }


def make_zero_based_axis(traces: Sequence[Mapping[str, Any]], min_upper_limit: float, **style: Any) -> dict[str, Any]:
    """Create an axis from zero to the maximum of `traces`. An explicit range saves plotly's autorange pass."""
    upper_limit = max([min_upper_limit, *(float(np.max(trace["y"])) for trace in traces)])
    return {"range": [-0.05 * upper_limit, 1.08 * upper_limit], "nticks": 5, **FIXED_AXIS, **style}


def make_small_chart(
    traces: list[dict[str, Any]], title: str, x_title: str, legend: Mapping[str, str] | None = None, **layout: Any
) -> Figure:
    """Create a chart with `legend` (name to colour) after `x_title`."""
    return theme.make_chart_figure(
        traces, title=title, x=_format_legend(legend or {}, x_title), showlegend=False, **layout
    )


def _format_legend(legend: Mapping[str, str], prefix: str = "") -> str:
    """Join `prefix` and the entries of `legend`, in lines of at most `_MAX_LINE_LENGTH` characters."""
    lines = [prefix]
    for name, colour in legend.items():
        entry = f"{theme.make_swatch(colour)} {name}"
        if lines[-1] and len(_HTML_TAG.sub("", f"{lines[-1]} {entry}")) > _MAX_LINE_LENGTH:
            lines.append("")
        lines[-1] = f"{lines[-1]}  {entry}".strip()
    return "<br>".join(lines)


def iteration_chart(traces: list[dict[str, Any]], title: str, iteration: int, yaxis: dict[str, Any]) -> Figure:
    """Create a line chart over the iterations of a run, with a cursor at one iteration.

    Parameters
    ----------
    traces : list of dict
        Traces from `line`, with one value per iteration. Two or more traces get a legend.
    title : str
        Title of the chart. Escape user text with `gda_dashboard.theme.escape`.
    iteration : int
        Iteration to highlight.
    yaxis : dict
        Plotly attributes of the y axis. An empty dict selects the defaults.

    Returns
    -------
    dict
        A plotly figure with the keys "data" and "layout".

    Examples
    --------
    >>> from gda_dashboard.figures.charts import iteration_chart, line
    >>> figure = iteration_chart([line([120, 90, 85], "edges", "#2456d6")], "Edges", 1, yaxis={})
    >>> figure["layout"]["xaxis"]["range"]
    [-0.5, 2.5]
    """
    legend = {trace["name"]: trace["line"]["color"] for trace in traces} if len(traces) > 1 else None
    axes = {"xaxis": make_integer_axis(0, max(len(trace["y"]) for trace in traces) - 1), "yaxis": yaxis}
    return make_small_chart(traces, title, "iteration", legend, shapes=[make_cursor(iteration)], hovermode="x", **axes)


def make_error_figure(
    run: Run,
    iteration: int,
    pinned: Run | None = None,
    held_out: CrossValidationResult | None = None,
    control_errors: Sequence[float] | None = None,
) -> Figure:
    """Plot the error of `run` by iteration, and `control_errors`, those of its shuffled-source control.

    Without true labels, plot the mean confidence and the `held_out` error.
    """
    if run.task.is_continuous and run.errors is None:
        if not held_out:
            return theme.make_message_figure("RMSE", "It needs true values or held-out labels.")
        title, traces = "Held-out RMSE", [line(held_out.errors, "held-out RMSE", theme.TARGET)]
    elif run.errors is not None:
        title, traces = "RMSE" if run.task.is_continuous else "Error", [line(run.errors, "run", theme.TARGET)]
        traces[0] |= {"fill": "tozeroy", "fillcolor": theme.format_rgba(theme.TARGET, 0.08)}
        if control_errors:
            mode = "lines" if len(control_errors) > 1 else "markers"
            traces.append(line(control_errors, get_control_title(run), theme.SOURCE, dash="dot") | {"mode": mode})
    else:
        title, traces = "Confidence", [line(_compute_mean_confidences(run), "mean", theme.TARGET)]
        if held_out:
            traces.append(line(held_out.errors, "held-out error", theme.TEXT_COLOUR))
    is_comparable = pinned and pinned.error_name == run.error_name and (run.errors or not run.task.is_continuous)
    if pinned and is_comparable and (pinned.errors is None) == (run.errors is None):
        traces.append(line(pinned.errors or _compute_mean_confidences(pinned), "pinned", theme.PINNED, dash="dot"))
    y_axis = make_zero_based_axis(traces, 0.04, tickformat=".0%", hoverformat=".1%")
    if run.task.is_continuous:
        y_axis = make_zero_based_axis(traces, 1e-12, hoverformat=".3g")
    figure = iteration_chart(traces, f"{title} · by iteration", iteration, y_axis)
    if len(traces) > 1:  # The legend alone fills the line under the axis.
        figure["layout"]["xaxis"]["title"]["text"] = _format_legend({t["name"]: t["line"]["color"] for t in traces})
    return figure


def make_spectrum_figure(
    spectra: Mapping[str, np.ndarray], selected_k: int | None = None, title: str = "Spectrum"
) -> Figure:
    """Plot the eigenvalues of `spectra` against the 1-based index k, with a cursor at `selected_k`."""
    legend = {name: SERIES_COLOURS.get(name, theme.get_class_colour(index)) for index, name in enumerate(spectra)}
    traces = [line(np.maximum(values, 0), name, legend[name], first=1) for name, values in spectra.items()]
    is_zero = all(values.max() < 1e-10 for values in spectra.values())
    return make_small_chart(
        traces,
        f"{title} · λ<sub>k</sub>",
        "k",
        legend,
        xaxis=make_integer_axis(1, max(map(len, spectra.values()))),
        yaxis=make_zero_based_axis(traces, 1e-3 if is_zero else 0, hoverformat=".3g", exponentformat="power"),
        shapes=[] if selected_k is None else [make_cursor(selected_k)],
        hovermode="x",
    )


def make_trust_figure(trust: Mapping[str, float]) -> Figure:
    """Plot `trust`, the ensemble weight of each base classifier, as horizontal bars."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [theme.escape(name) for name in trust],
        "x": [max(value, 0.005) for value in trust.values()],
        "text": [f"{value:.0%}" for value in trust.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            "<br>".join(textwrap.wrap(theme.escape(BASE_CLASSIFIER_DESCRIPTIONS.get(name, "")), 36)) for name in trust
        ],
        # The weight of the class prior is not part of the ensemble weights, which sum to 1.
        "marker": {"color": [theme.SOURCE if name == "proportions" else theme.ACCENT for name in trust]},
    }
    axes: dict[str, Any] = {
        "xaxis": {"range": [0, 1], "visible": False, **FIXED_AXIS},
        "yaxis": {"autorange": "reversed", "dtick": 1, **FIXED_AXIS},
    }
    return theme.make_chart_figure([bars], title="Trust · ensemble weights", margin={"b": 12, "r": 64}, **axes)


def _compute_mean_confidences(run: Run) -> list[float]:
    return [run.target.confidence(snapshot.target) for snapshot in run.history]
