"""Figures of the Fourier bases, and of the label function expanded in them."""

import numpy as np

from gda_core.diagnostics.fourier import reconstruct_scores
from gda_dashboard import theme
from gda_dashboard.figures.charts import FIXED_AXIS, SERIES_COLOURS, make_cursor, make_integer_axis, make_small_chart
from gda_dashboard.figures.domain import get_domain_state, make_run_graph_figure
from gda_dashboard.figures.graph import compute_symmetric_range
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.run import Run
from gda_dashboard.theme import Figure


def make_vector_figure(run: Run, iteration: int, domain_name: str, k: int, aligned: bool) -> GraphScene:
    """Plot the basis vector u_`k` (1-based) on a domain's graph, after basis alignment if `aligned`."""
    domain_state = get_domain_state(run, iteration, domain_name)
    values = (domain_state.aligned_basis if aligned else domain_state.basis)[:, k - 1]
    if not aligned:
        detail = f"λ = {domain_state.eigenvalues[k - 1]:.2g}" if domain_state.eigenvalues[k - 1] > 1e-12 else "λ = 0"
    elif run.resolved_settings.get("alignment") == "none":
        detail = "not aligned"
    else:
        detail = "no alignment needed" if domain_state.rotation is None else "aligned"
    title = f"{domain_name.capitalize()} u<sub>{k}</sub> · {detail}"
    return make_run_graph_figure(
        run, domain_name, domain_state.graph, title=title, values=values, value_range=compute_symmetric_range(values)
    )


def make_coefficient_figure(run: Run, iteration: int, class_code: int, k: int) -> Figure:
    """Plot the source and target Fourier coefficients of class `class_code`, with a cursor at `k`."""
    columns = {
        domain_name: get_domain_state(run, iteration, domain_name).coefficients[:, class_code]
        for domain_name in ("source", "target")
    }
    bars = [
        {
            "type": "bar",
            "name": domain_name,
            "x": np.arange(1, len(y) + 1),
            "y": y,
            "marker": {"color": SERIES_COLOURS[domain_name]},
        }
        for domain_name, y in columns.items()
    ]
    return make_small_chart(
        bars,
        f"Coefficients · class {theme.escape(run.class_names[class_code][:20])}",
        "k",
        {"α<sup>s</sup> source": theme.SOURCE, "α<sup>t</sup> target": theme.TARGET},
        xaxis=make_integer_axis(1, max(map(len, columns.values()))),
        yaxis={"hoverformat": ".3g", **FIXED_AXIS},
        shapes=[make_cursor(k, 0.5)],
        hovermode="x",
    )


def make_reconstruction_figure(run: Run, iteration: int, class_code: int, k: int) -> GraphScene:
    """Plot the target scores of `class_code` from the first `k` vectors, on the colour scale of the full scores."""
    domain_state = get_domain_state(run, iteration, "target")
    value_range = compute_symmetric_range(
        reconstruct_scores(domain_state, len(domain_state.coefficients))[:, class_code]
    )
    title = f"Label function · from u<sub>1</sub>{f'…u<sub>{k}</sub>' if k > 1 else ''}"
    values = reconstruct_scores(domain_state, k)[:, class_code]
    return make_run_graph_figure(run, "target", domain_state.graph, title=title, values=values, value_range=value_range)
