"""Figures of the error bound. Its terms span hundreds of orders of magnitude, so charts take base-10 logarithms."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gda_core import theory
from gda_core.inequality import compute_log10
from gda_dashboard import theme
from gda_dashboard.figures.charts import FIXED_AXIS, line, make_cursor, make_integer_axis, make_small_chart
from gda_dashboard.figures.domain import make_run_graph_figure
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.run import Run
from gda_dashboard.theme import Figure

BOUND_COLOUR, MEASURED_COLOUR = theme.PINNED, theme.ACCENT
# Values below 10**MIN_EXPONENT are rounding error, and are not plotted.
MIN_EXPONENT = -12

Exponents = Sequence[float | None]


def format_number(value: float | None) -> str:
    """Format `value` as HTML with up to three significant digits. None becomes a dash."""
    return format_power_of_ten(None if value is None else compute_log10(value))


def format_power_of_ten(exponent: float | None) -> str:
    """Format 10**`exponent` as HTML without overflow. None and infinity become a dash."""
    if exponent is None or exponent == math.inf:
        return "–"
    if exponent < -300:
        return "0"
    if -3 <= exponent < 5:
        return f"{10**exponent:,.0f}" if exponent >= 2.999 else f"{10**exponent:.3g}"
    integer_exponent = math.floor(exponent + 0.003)
    return f"{10 ** (exponent - integer_exponent):.1f}×10<sup>{integer_exponent}</sup>".replace("-", "−")


def make_layers_figure(run: Run, iteration: int, layers: theory.Layers) -> GraphScene:
    """Plot the target graph coloured by hop distance in `layers`. Unreachable nodes are grey and crossed."""
    unreachable = layers.depth < 0
    return make_run_graph_figure(
        run,
        "target",
        run.history[iteration].target.graph,
        title="Layers · hops to the nearest label",
        values=np.where(unreachable, np.nan, layers.depth),
        value_range=(0, max(layers.count, 1)),
        crossed=unreachable if unreachable.any() else None,
        crossed_label="unreachable",
    )


def make_bound_figure(
    results: Sequence[theory.Inequality], title: str, value_name: str, cursor_x: int | None = None, **chart_options: Any
) -> Figure:
    """Plot the bound and the value of each of `results`. `chart_options` are passed to `make_log_chart`."""
    series = {
        "bound": [result.log10_bound for result in results],
        value_name: compute_exponents([result.value for result in results]),
    }
    return make_log_chart(series, title, cursor_x, colours=(BOUND_COLOUR, MEASURED_COLOUR), **chart_options)


def make_factors_figure(bounds: Sequence[theory.ErrorBound], iteration: int) -> Figure:
    """Plot the factors of Lemma 4 other than κ by iteration, with a cursor at `iteration`."""
    series: dict[str, Exponents] = {
        "1/w<sup>min</sup>": [-compute_log10(bound.layers.lightest) for bound in bounds],
        "B": compute_exponents([bound.true_variation for bound in bounds]),
        "B̂": compute_exponents([bound.estimate_variation for bound in bounds]),
    }
    return make_log_chart(series, "Other factors", iteration)


def make_error_bound_figure(bounds: Sequence[theory.ErrorBound], iteration: int) -> Figure:
    """Plot the bound of Lemma 4, its factor κ and the squared error by iteration, with a cursor at `iteration`."""
    series: dict[str, Exponents] = {
        "bound": [bound.log10_bound for bound in bounds],
        "κ": [bound.layers.log10_kappa for bound in bounds],
        "‖f̂ − f‖²": compute_exponents([bound.value for bound in bounds]),
    }
    title = "Bound and error" if bounds[iteration].value is not None else "κ · the error is unknown"
    return make_log_chart(series, title, iteration, colours=(BOUND_COLOUR, theme.MUTED, MEASURED_COLOUR))


def make_neighbor_counts_figure(layers: theory.Layers) -> Figure:
    """Plot the size, K_q^min and K_q^max of each of `layers`."""
    counts = {"|I<sub>q</sub>|": layers.sizes, "K<sub>q</sub><sup>min</sup>": layers.k_min}
    counts["K<sub>q</sub><sup>max</sup>"] = layers.k_max
    return make_log_chart(
        {name: compute_exponents(values) for name, values in counts.items()}, "Factors of κ", x_title="layer q"
    )


def make_min_weight_figure(layers: theory.Layers) -> Figure:
    """Plot w_q^min of each of `layers`."""
    return make_log_chart(
        {"w<sub>q</sub><sup>min</sup>": compute_exponents(layers.w_min)}, "Minimum weight", x_title="layer q"
    )


def make_variation_factors_figure(bounds: Sequence[theory.VariationBound], iteration: int) -> Figure:
    """Plot the terms of Lemma 1 by iteration, with a cursor at `iteration`."""
    series = {
        "C": [bound.coefficient_norm for bound in bounds],
        "Δ<sub>α</sub>": [bound.coefficient_gap for bound in bounds],
        "λ<sub>R</sub>": [bound.bandwidth for bound in bounds],
        "δ": [bound.eigenvalue_gap for bound in bounds],
    }
    return make_log_chart(
        {name: compute_exponents(values) for name, values in series.items()}, "Terms of the bound", iteration
    )


def make_eigenvalue_gaps_figure(bound: theory.EigenvalueBound) -> Figure:
    """Plot the gaps between source and target eigenvalues, and their bound ρ_max."""
    series = {"ρ<sub>max</sub>": [bound.log10_bound] * len(bound.gaps), "|λˢ − λᵗ|": compute_exponents(bound.gaps)}
    return make_log_chart(
        series, "Bound and eigenvalue gaps", x_title="k", first_x=1, colours=(BOUND_COLOUR, MEASURED_COLOUR)
    )


def make_log_bar_figure(exponents: Mapping[str, float | None], title: str) -> Figure:
    """Plot the finite `exponents` as labelled bars. The first is the measured value, and the others are bounds."""
    finite_exponents = {name: value for name, value in exponents.items() if value is not None and math.isfinite(value)}
    base = min([0, *finite_exponents.values()]) - 0.5
    bars = {
        "type": "bar",
        "x": list(finite_exponents),
        "y": [value - base for value in finite_exponents.values()],
        "base": base,
        "text": [format_power_of_ten(value) for value in finite_exponents.values()],
        "textangle": 0,
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": [MEASURED_COLOUR, *[BOUND_COLOUR] * len(finite_exponents)]},
    }
    return theme.make_chart_figure(
        [bars],
        title=title,
        xaxis={"tickangle": 0, "labelalias": {name: name.replace(" ", "<br>") for name in exponents}, **FIXED_AXIS},
        yaxis=_make_power_axis([base, *finite_exponents.values()]),
        uniformtext={"mode": "hide"},
    )


def make_density_figure(
    summary: Mapping[str, np.ndarray], fields: Mapping[str, str], title: str, dimension: int | None = None
) -> Figure:
    """Plot `fields` of `summary` against the sample size N. With `dimension` d, add N^(−1/d) reference lines."""
    sizes = summary["size"]
    title += "" if dimension is None else " · dotted is predicted"
    series = {
        name: summary[field] if field.startswith("log10") else compute_exponents(summary[field])
        for field, name in fields.items()
    }
    figure = make_log_chart(series, title, x_title="sample size N")
    for field, trace in zip(fields, list(figure["data"]), strict=False):
        trace["x"] = sizes
        if dimension is not None:
            predicted = compute_exponents(theory.predicted_decay(sizes, summary[field][0], dimension))
            style = {"color": trace["line"]["color"], "width": 1.5, "dash": "dot"}
            figure["data"].append(
                {**trace, "y": _mask_exponents(predicted), "mode": "lines", "line": style, "hoverinfo": "skip"}
            )
    figure["layout"]["xaxis"] = {
        "type": "log",
        "tickvals": sizes,
        "title": figure["layout"]["xaxis"]["title"],
        **FIXED_AXIS,
    }
    figure["layout"]["yaxis"] = _make_power_axis([value for trace in figure["data"] for value in trace["y"]])
    return figure


def compute_exponents(values: Sequence[float | None] | np.ndarray) -> list[float | None]:
    """Return the base-10 logarithms of `values`, preserving None."""
    return [None if value is None else compute_log10(value) for value in values]


def make_log_chart(
    series: Mapping[str, Exponents | np.ndarray],
    title: str,
    cursor_x: int | None = None,
    *,
    x_title: str = "iteration",
    first_x: int = 0,
    colours: Sequence[str] = theme.CLASS_COLOURS,
) -> Figure:
    """Plot `series` of base-10 logarithms. A series of only None is omitted, and zero values leave gaps."""
    traces: list[dict[str, Any]] = [
        line(_mask_exponents(values), name, colour, first_x)
        | {"text": [format_power_of_ten(value) for value in values], "hovertemplate": "%{text}"}
        for (name, values), colour in zip(series.items(), colours, strict=False)
        if any(value is not None for value in values)
    ]
    return make_small_chart(
        traces,
        title,
        x_title,
        {trace["name"]: trace["line"]["color"] for trace in traces},
        xaxis=make_integer_axis(first_x, first_x + max(map(len, series.values())) - 1),
        yaxis=_make_power_axis([value for trace in traces for value in trace["y"]]),
        shapes=[] if cursor_x is None else [make_cursor(cursor_x)],
        hovermode="x",
    )


def _mask_exponents(values: Exponents | np.ndarray) -> np.ndarray:
    return np.array([value if value is not None and MIN_EXPONENT < value < math.inf else np.nan for value in values])


def _make_power_axis(exponents: Sequence[float]) -> dict[str, Any]:
    finite = [value for value in exponents if math.isfinite(value)] or [0]
    low, high = math.floor(min(finite)), max(math.ceil(max(finite)), math.floor(min(finite)) + 1)
    step = math.ceil((high - low) / 5)
    ticks = list(range(-(-low // step) * step, high + 1, step))
    labels = [f"{10**tick:g}" if abs(tick) < 3 and step == 1 else f"10<sup>{tick}</sup>" for tick in ticks]
    margin = 0.05 * (high - low)
    return {
        "range": [low - margin, high + margin],
        "tickvals": ticks,
        "ticktext": labels,
        "zeroline": False,
        **FIXED_AXIS,
    }
