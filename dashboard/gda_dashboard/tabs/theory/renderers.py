"""Renderers that convert each evaluated result of the Theory tab to HTML and figures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gda_core import theory
from gda_core.inequality import compute_log10
from gda_core.theory.density import DEFAULT_DRAW_COUNT, DEFAULT_SIZES
from gda_core.theory.eigenvalues import MAX_KERNEL_VALUE
from gda_dashboard.figures import bound as figures
from gda_dashboard.figures.bound import format_number, format_power_of_ten
from gda_dashboard.figures.charts import make_spectrum_figure
from gda_dashboard.figures.domain import make_run_graph_figure
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.run import Run
from gda_dashboard.theme import Figure
from gda_dashboard.widgets.formula_card import format_notes, format_table, format_terms, format_verdict

MAX_TABLE_ROWS = 40
SQUARED_ERROR = "‖f̂ − f‖²"


class ViewContent(NamedTuple):
    """The `html` under the formula, and three figures: `charts` and an optional `graph` of the target."""

    html: str
    charts: Sequence[Figure]
    graph: GraphScene | None = None


class DensityResult(NamedTuple):
    """Partial result of the sampling density experiment, with the method's title and the manifold dimension."""

    samples: Sequence[theory.DensitySample]
    method: str
    dimension: int


def _list_error_terms(bound: theory.ErrorBound) -> list[tuple[str, str, str]]:
    layers = bound.layers
    return [
        ("κ", f"growth over Q = {layers.count} layers", format_power_of_ten(layers.log10_kappa)),
        ("w<sup>min</sup>", "minimum weight between layers", format_number(layers.lightest)),
        ("B", "variation of the true labels", format_number(bound.true_variation)),
    ]


def _list_variation_terms(bound: theory.VariationBound) -> list[tuple[str, str, str]]:
    return [
        ("C", "larger norm of the coefficients", format_number(bound.coefficient_norm)),
        ("Δ<sub>α</sub>", "distance between the coefficients", format_number(bound.coefficient_gap)),
        ("λ<sub>R</sub>", f"highest frequency, at R = {len(bound.source_eigenvalues)}", format_number(bound.bandwidth)),
    ]


def render_error_bound(bounds: Sequence[theory.ErrorBound], run: Run, iteration: int) -> ViewContent:
    bound = bounds[iteration]
    estimate = ("B̂", "variation of the estimate", format_number(bound.estimate_variation))
    return ViewContent(
        format_verdict(bound, SQUARED_ERROR) + format_terms(*_list_error_terms(bound), estimate),
        [figures.make_error_bound_figure(bounds, iteration), figures.make_factors_figure(bounds, iteration)],
        figures.make_layers_figure(run, iteration, bound.layers),
    )


def render_layers(bounds: Sequence[theory.ErrorBound], run: Run, iteration: int) -> ViewContent:
    bound = bounds[iteration]
    layers, rows = bound.layers, []
    for q in range(min(layers.count, MAX_TABLE_ROWS) + 1):
        layer_bound = bound.by_layer[q - 1] if q and bound.by_layer else None
        counts = f"{q}", f"{layers.sizes[q]:,}", f"{layers.k_min[q]}" if q else "–", f"{layers.k_max[q]}"
        variations = (layer_bound.true_variation, layer_bound.estimate_variation) if layer_bound else (None, None)
        rows.append([*counts, *map(format_number, (layers.w_min[q], *variations))])
    header = "q", "|I|", "K<sup>min</sup>", "K<sup>max</sup>", "w<sup>min</sup>", "B", "B̂"
    first_chart, summary = figures.make_min_weight_figure(layers), ""
    if bound.by_layer:
        first_chart = figures.make_bound_figure(bound.by_layer, "Bound and error", "‖e‖²", x_title="layer q", first_x=1)
        n_satisfied = sum(bool(layer_bound.holds) for layer_bound in bound.by_layer)
        summary = f'<p class="gda-verdict">The bound holds on <b>{n_satisfied}</b> of <b>{layers.count}</b> layers.</p>'
    truncation_note = (
        f"<p>… and {layers.count - MAX_TABLE_ROWS:,} more layers.</p>" if layers.count > MAX_TABLE_ROWS else ""
    )
    body_html = summary + format_notes(bound.unmet) + format_table(rows, header) + truncation_note
    charts = first_chart, figures.make_neighbor_counts_figure(layers)
    return ViewContent(body_html, charts, figures.make_layers_figure(run, iteration, layers))


def render_variation_bound(bounds: Sequence[theory.VariationBound], run: Run, iteration: int) -> ViewContent:
    bound = bounds[iteration]
    terms_html = format_terms(
        *_list_variation_terms(bound),
        ("δ", "largest eigenvalue gap", format_number(bound.eigenvalue_gap)),
        ("f̂ᵀLf̂", "on the source", format_number(bound.source_variation)),
        ("f̂ᵀLf̂", "on the target", format_number(bound.target_variation)),
    )
    charts = [
        figures.make_bound_figure(bounds, "Bound and difference", "difference", iteration),
        figures.make_variation_factors_figure(bounds, iteration),
        _make_spectra_figure(bound),
    ]
    return ViewContent(format_verdict(bound, "Difference") + terms_html, charts)


def _make_spectra_figure(bound: theory.VariationBound | theory.EigenvalueBound) -> Figure:
    spectra = {"source": bound.source_eigenvalues, "target": bound.target_eigenvalues}
    return make_spectrum_figure(spectra, title="Spectra of D − W")


def render_eigenvalue_bound(theorem: theory.TheoremBound, run: Run, iteration: int) -> ViewContent:
    bound = theorem.eigenvalues
    graphs, pair = bound.graphs, bound.graphs.pair

    def make_term(symbol: str, meaning: str, *values: float) -> tuple[str, str, str]:
        return symbol, meaning, ", ".join(map(format_number, values))

    terms_html = format_terms(
        make_term("M<sub>s</sub>, M<sub>t</sub>", "Lipschitz constants", pair.source_lipschitz, pair.target_lipschitz),
        make_term("A<sub>l</sub>, A<sub>u</sub>", "range of distance ratios", pair.ratio_low, pair.ratio_high),
        make_term("A", "their distance from 1", pair.distortion),
        make_term("L<sub>φ</sub>, φ<sub>0</sub>", "kernel's slope and peak", graphs.kernel_lipschitz, MAX_KERNEL_VALUE),
        make_term(
            "ε<sub>N</sub>, ε<sub>m</sub>", "longest edge, widest ball", bound.neighbor_radius, bound.cover_radius
        ),
        make_term("ε<sub>Γ</sub>", "ε<sub>N</sub> + 2ε<sub>m</sub>", bound.parameter_radius),
        make_term("Δ<sub>W</sub>", "bound on a weight's gap", bound.weight_gap),
        make_term("βˢ, βᵗ", "fraction of common edges", bound.source_overlap.mean(), bound.target_overlap.mean()),
    )
    title = "Starting graph · β, each node's fraction of common edges"
    return ViewContent(
        format_verdict(bound, f"Largest of {len(bound.gaps)} gaps") + terms_html,
        [figures.make_eigenvalue_gaps_figure(bound), _make_spectra_figure(bound)],
        make_run_graph_figure(
            run, "target", graphs.target, title=title, values=bound.target_overlap, value_range=(0, 1)
        ),
    )


def render_theorem(theorem: theory.TheoremBound, run: Run, iteration: int) -> ViewContent:
    error, variation, classes = theorem.error, theorem.variation, theorem.estimate.argmax(axis=1)
    terms_html = format_terms(
        *_list_error_terms(error),
        ("B̂", "bound on the variation of f̂", format_number(theorem.estimate_variation)),
        ("ρ<sub>max</sub>", "Lemma 2's bound", format_power_of_ten(theorem.eigenvalues.log10_bound)),
        *_list_variation_terms(variation),
    )
    colouring: dict[str, Any] = {"values": theorem.estimate[:, 0]}
    if not run.task.is_continuous:
        crossed = run.target.scored & (classes != run.target.classes)
        colouring = {"classes": classes, "crossed": crossed, "class_names": run.class_names}
    errors = {
        "real": figures.compute_exponents([theorem.value])[0],
        "Lemma 4": error.log10_bound,
        "Theorem 2": theorem.log10_bound,
    }
    variations = {
        "real": compute_log10(error.estimate_variation),
        "Lemma 1": compute_log10(variation.source_variation + variation.compute_bound(variation.eigenvalue_gap)),
        "Lemma 2": compute_log10(theorem.estimate_variation),
    }
    return ViewContent(
        format_verdict(theorem, SQUARED_ERROR) + _format_basis_size_note(theorem, run) + terms_html,
        [
            figures.make_log_bar_figure(errors, f"Error · {SQUARED_ERROR}"),
            figures.make_log_bar_figure(variations, "Variation · B̂"),
        ],
        make_run_graph_figure(
            run,
            "target",
            theorem.eigenvalues.graphs.target,
            title=f"Starting graph · the interpolant, R = {theorem.n_components}",
            **colouring,
        ),
    )


def _format_basis_size_note(theorem: theory.TheoremBound, run: Run) -> str:
    if theorem.n_components == run.n_vectors:
        return ""
    return (
        f"<p>R is {theorem.n_components} here, not the run's {run.n_vectors}: the function must pass through all "
        f"{run.target.known.sum():,} target labels, so it gets up to two vectors per label.</p>"
    )


def render_density(density: DensityResult, run: Run, iteration: int) -> ViewContent:
    samples, method, dimension = density
    summary = theory.density_summary(samples)
    fields = {"error": "error", "eigenvalue_gap": "δ", "weight_gap": "Δ<sub>W</sub>", "rho_max": "ρ<sub>max</sub>"}
    meanings = "target error rate", "largest eigenvalue gap", "bound on a weight's gap", "bound on δ"
    exponents = [theory.decay_exponent(summary["size"], summary[field]) for field in fields]
    texts = ["–" if exponent is None else f"N<sup>{exponent:+.2f}</sup>".replace("-", "−") for exponent in exponents]
    overlap = ("β", f"common edges at N = {summary['size'][-1]:,.0f}", format_number(summary["overlap"][-1]))
    progress = (
        f"{len(samples)} of {len(DEFAULT_SIZES) * DEFAULT_DRAW_COUNT} runs of {method} on the generated manifolds"
    )
    return ViewContent(
        f'<p class="gda-verdict">{progress}. With d = {dimension}, the paper predicts '
        f"<b>N<sup>−{1 / dimension:.2f}</sup></b>. Measured:</p>"
        + format_terms(*zip(fields.values(), meanings, texts, strict=True), overlap),
        [
            figures.make_density_figure(summary, {"error": "error rate"}, "Error", dimension),
            figures.make_density_figure(summary, dict(list(fields.items())[1:]), "Eigenvalue gap", dimension),
            figures.make_density_figure(summary, {"log10_kappa": "κ"}, "κ · grows with the layers"),
        ],
    )
