"""Library-independent chart of a sweep's mean errors in percent, as curves or heat maps."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gda_core.sweep.axes import format_value
from gda_core.sweep.plan import Sweep
from gda_core.sweep.summary import summarize
from gda_dashboard.figures.sweep_coverage import compute_coverage

MAX_TICKS = 12
MAX_ANNOTATED_CELLS = 240


class Axis(NamedTuple):
    """A chart axis. `scale` is "linear", "log" or "category"; categories have the `positions` 0, 1, 2 and so on."""

    title: str
    scale: str
    positions: list[float]
    labels: list[str]

    @classmethod
    def from_categories(cls, title: str, labels: list[str]) -> "Axis":
        """Create a categorical axis with one position for each of `labels`."""
        return cls(title, "category", list(range(len(labels))), labels)

    @property
    def ticks(self) -> tuple[list[float], list[str]]:
        """Positions and labels of at most MAX_TICKS ticks. The method axis, which has no title, keeps all ticks."""
        step = -(-len(self.positions) // MAX_TICKS) if self.title else 1
        return self.positions[::step], self.labels[::step]


class Curve(NamedTuple):
    """Mean errors with confidence limits. `point_settings` holds the method and the varied values of each point.

    `colour_index` is constant while results arrive.
    """

    name: str
    colour_index: int
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    point_settings: list[dict[str, Any]]

    @property
    def error_bars(self) -> np.ndarray:
        """Distances from each mean to its lower and upper confidence limits, of shape (2, n_points)."""
        return np.array([self.mean - self.low, self.high - self.mean])


@dataclass(frozen=True)
class Chart:
    """Titled panels that share the `x` axis. `series_title` names the parameter that distinguishes their curves.

    In a heat map, each curve is a row. `notes` explain the points that are not drawn.
    """

    title: str
    measure: str
    x: Axis
    series_title: str
    panels: dict[str, list[Curve]]
    notes: tuple[str, ...] = ()
    is_rmse: bool = False

    @property
    def unit(self) -> str:
        return "" if self.is_rmse else "%"

    def format_value(self, value: float) -> str:
        """Format an error in percent or an RMSE, without `unit`."""
        return format(value, ".3g" if self.is_rmse else ".1f")

    @property
    def shape(self) -> tuple[int, int]:
        """Numbers of rows and columns in the grid of panels."""
        n_panels = max(1, len(self.panels))
        n_columns = n_panels if n_panels <= 3 else int(np.ceil(np.sqrt(n_panels)))
        return -(-n_panels // n_columns), n_columns

    @property
    def mean_range(self) -> tuple[float, float]:
        """Minimum and maximum of the means."""
        means = [curve.mean for curves in self.panels.values() for curve in curves]
        return np.nanmin(means), np.nanmax(means)

    @property
    def is_continuous(self) -> bool:
        """Whether to draw lines with confidence bands. Categories and single points have error bars instead."""
        return self.x.scale != "category" and len(self.x.positions) > 1

    @property
    def y(self) -> Axis:
        """Row axis of a heat map. All panels have the same curves."""
        return Axis.from_categories(self.series_title, [curve.name for curve in next(iter(self.panels.values()), [])])

    @property
    def band_opacity(self) -> float:
        """Opacity of a confidence band, which is lower when many bands overlap."""
        return 0.16 if len(self.y.positions) <= 4 else 0.07

    @property
    def has_cell_annotations(self) -> bool:
        """Whether a heat map has few enough cells to annotate each with its value."""
        return len(self.panels) * len(self.x.positions) * len(self.y.positions) <= MAX_ANNOTATED_CELLS

    def compute_x_positions(self, curve_index: int) -> np.ndarray:
        """Return the x positions of curve `curve_index`. On a categorical axis, curves are offset from each other."""
        offset = ((curve_index + 0.5) / len(self.y.positions) - 0.5) / 2 if self.x.scale == "category" else 0
        return np.array(self.x.positions, float) + offset


def make_chart(sweep: Sweep, table: pd.DataFrame, heat_map: bool = False) -> Chart:
    """Build the chart of the results `table`, with the first parameter of `sweep` on the x axis.

    The second parameter gives one panel per value, with one curve per method. With `heat_map`, or with a single method,
    it gives one panel per method, with one curve per value. Methods without results are omitted, and so are the
    points that `compute_coverage` marks.
    """
    scored_counts, omitted_mask, notes = compute_coverage(sweep, table)
    scale, name = (1, "RMSE") if sweep.is_continuous else (100, "error")
    errors = scale * summarize(table)[["mean", "low", "high"]].to_numpy().T.reshape(3, *omitted_mask.shape)
    errors[:, omitted_mask] = np.nan
    measure = f"{name} estimated on held-out labels" if sweep.held_out else f"target {name}"
    if len(counts := scored_counts[~np.isnan(errors[0])]):
        count_range = " to ".join(dict.fromkeys(f"{count:,.0f}" for count in (counts.min(), counts.max())))
        measure += f", {count_range} nodes scored"
    measure += f", mean of {sweep.draws} draws" if sweep.draws > 1 else ""
    errors = errors.reshape(*errors.shape, *(1,) * (2 - len(sweep.vary)))
    return replace(_arrange_curves(sweep, errors, measure, heat_map), notes=tuple(notes), is_rmse=sweep.is_continuous)


def _arrange_curves(sweep: Sweep, errors: np.ndarray, measure: str, heat_map: bool) -> Chart:
    """Arrange `errors` in panels. Its axes are (mean, low, high), the method and the two varied parameters."""
    method_keys, parameter_names, values = list(sweep.methods), list(sweep.vary), list(sweep.vary.values())
    method_indices = [
        method_index for method_index in range(len(method_keys)) if not np.isnan(errors[0, method_index]).all()
    ]
    titles = [sweep.get_method_title(method_key) for method_key in method_keys]
    if not parameter_names:
        point_settings = [{"method": method_keys[method_index]} for method_index in method_indices]
        x = Axis.from_categories("", [titles[method_index] for method_index in method_indices])
        mean, low, high = errors[:, method_indices, 0, 0]
        return Chart(
            sweep.title, measure, x, "", {"": [Curve("", 0, mean, low, high, point_settings)]} if method_indices else {}
        )

    x, order = _make_axis(sweep, parameter_names[0], heat_map)

    def make_curve(name: str, colour_index: int, method_index: int, second_index: int) -> Curve:
        second_setting = {parameter_names[1]: values[1][second_index]} if len(parameter_names) == 2 else {}
        mean, low, high = errors[:, method_index, order, second_index]
        point_settings = [
            {"method": method_keys[method_index], parameter_names[0]: values[0][i], **second_setting} for i in order
        ]
        return Curve(name, colour_index, mean, low, high, point_settings)

    if len(parameter_names) == 1:
        return Chart(
            sweep.title,
            measure,
            x,
            "",
            {"": [make_curve(titles[method_index], method_index, method_index, 0) for method_index in method_indices]}
            if method_indices
            else {},
        )
    second_axis, second_order = _make_axis(sweep, parameter_names[1], True)
    levels = list(zip(second_order, second_axis.labels, strict=True))
    if heat_map or len(method_keys) == 1:
        panels = {
            titles[method_index]: [
                make_curve(name, second_index, method_index, second_index) for second_index, name in levels
            ]
            for method_index in method_indices
        }
        return Chart(sweep.title, measure, x, second_axis.title, panels)
    panels = {
        f"{second_axis.title}: {name}": [
            make_curve(titles[method_index], method_index, method_index, second_index)
            for method_index in method_indices
        ]
        for second_index, name in levels
        if method_indices
    }
    return Chart(sweep.title, measure, x, "", panels)


def _make_axis(sweep: Sweep, name: str, as_categories: bool) -> tuple[Axis, list[int]]:
    """Return the axis of the parameter `name`, and the indices that sort its values along that axis."""
    parameter, values = sweep.parameters[name], sweep.vary[name]
    is_numeric = parameter.kind in (int, float) and None not in values
    order = np.argsort(values).tolist() if is_numeric else list(range(len(values)))
    labels = [format_value(values[i]) for i in order]
    if as_categories or not is_numeric:
        return Axis.from_categories(parameter.label, labels), order
    scale = "log" if parameter.log and min(values) > 0 else "linear"
    return Axis(parameter.label, scale, sorted(values), labels), order
