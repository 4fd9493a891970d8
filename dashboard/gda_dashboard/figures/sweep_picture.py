"""A sweep's chart as a matplotlib figure, which can be saved without a browser."""

import io
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gda_core.sweep import Sweep
from gda_dashboard.figures.sweep_chart import Chart, Curve, make_chart
from gda_dashboard.theme import CLASS_COLOURS, GRID, get_class_colour

_MARKERS = "osD^v"


def plot_sweep(sweep: Sweep, table: pd.DataFrame, heat_map: bool = False) -> Figure:
    """Plot the mean errors of a sweep, as curves with 95% confidence bands or as heat maps.

    The first varied parameter is on the x axis. A second one gives one panel per value, with one curve per method.
    In a heat map, or with a single method, there is one panel per method instead.

    Parameters
    ----------
    sweep : Sweep
        The sweep that produced `table`.
    table : pandas.DataFrame
        The result of ``sweep.run()``.
    heat_map : bool, default=False
        Whether to draw heat maps of the means instead of curves.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which is not registered with pyplot. Save it with ``figure.savefig(path)``.

    Examples
    --------
    >>> from gda_core.sweep import Sweep
    >>> from gda_dashboard.figures.sweep_picture import plot_sweep
    >>> sweep = Sweep("moons", ["sda"], {"n_neighbors": [5, 10]}, draws=2)
    >>> figure = plot_sweep(sweep, sweep.run())
    >>> figure.axes[0].get_ylabel()
    'error (%)'
    """
    chart = make_chart(sweep, table, heat_map)
    n_rows, n_columns = chart.shape
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = _NotebookFigure(figsize=(4.2 + 3.3 * n_columns, 1.4 + 3 * n_rows), layout="constrained", dpi=130)
        figure.suptitle(f"{chart.title}: {chart.measure}", fontweight="bold")
        if chart.notes:
            figure.supxlabel("\n".join(chart.notes), fontsize="small", wrap=True)
        grid = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False)
        panels = list(grid.flat[: len(chart.panels)])
        for axes in grid.flat[len(panels) :]:
            axes.set_visible(False)
        for axes, (title, curves) in zip(panels, chart.panels.items(), strict=True):
            (_draw_heat_map if heat_map else _draw_curves)(axes, chart, curves)
            _label_x_axis(axes, chart)
            axes.set_title(title, fontsize="medium")
        error_label = "RMSE" if chart.is_rmse else "error (%)"
        for axes in grid[:, 0]:
            axes.set_ylabel(chart.series_title if heat_map else error_label)
        if panels and heat_map:
            figure.colorbar(panels[0].images[0], ax=panels, label=error_label)
        elif panels:
            panels[0].set_ylim(bottom=0)
            if sweep.vary:
                handles, labels = panels[0].containers, chart.y.labels
                figure.legend(handles, labels, title=chart.series_title, loc="outside right center", frameon=False)
    return figure


def render_figure(figure: Figure, format: str) -> bytes:
    """Return `figure` as the bytes of a file. `format` is "png", "svg" or "pdf"."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format)
    return buffer.getvalue()


class _NotebookFigure(Figure):
    """A figure that a notebook can display without pyplot and its global state."""

    def _repr_png_(self) -> bytes:
        return render_figure(self, "png")


def _label_x_axis(axes: Axes, chart: Chart) -> None:
    x = chart.x
    axes.set_xlabel(x.title)
    if x.scale == "log":
        axes.set_xscale("log")
        axes.minorticks_off()
    if x.scale == "category":
        axes.set_xlim(-0.5, len(x.positions) - 0.5)
    positions, labels = x.ticks
    rotation_options: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, labels)) > 40 else {}
    axes.set_xticks(positions, labels, **rotation_options)


def _draw_curves(axes: Axes, chart: Chart, curves: list[Curve]) -> None:
    axes.grid(color=GRID)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    for curve_index, curve in enumerate(curves):
        x, colour = chart.compute_x_positions(curve_index), get_class_colour(curve.colour_index)
        marker = _MARKERS[curve.colour_index // len(CLASS_COLOURS) % len(_MARKERS)]
        if chart.is_continuous:
            axes.fill_between(x, curve.low, curve.high, color=colour, alpha=chart.band_opacity, lw=0)
            axes.errorbar(x, curve.mean, color=colour, marker=marker)
        else:
            axes.errorbar(x, curve.mean, curve.error_bars, color=colour, marker=marker, linestyle="none", capsize=3)


def _draw_heat_map(axes: Axes, chart: Chart, curves: list[Curve]) -> None:
    means, (min_mean, max_mean) = np.array([curve.mean for curve in curves]), chart.mean_range
    axes.imshow(
        means,
        cmap="viridis_r",
        vmin=min_mean,
        vmax=max_mean,
        aspect="auto",
        origin="lower" if chart.series_title else "upper",
    )
    axes.set_yticks(*chart.y.ticks)
    if chart.has_cell_annotations:
        for row, column in np.argwhere(~np.isnan(means)):
            text_colour = "white" if means[row, column] > (min_mean + max_mean) / 2 else "black"
            text = chart.format_value(means[row, column])
            axes.text(column, row, text, color=text_colour, ha="center", va="center", fontsize="small")
