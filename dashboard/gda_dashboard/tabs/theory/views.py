"""Views of the Theory tab: the statement, evaluation function and renderer of each result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from gda_core import theory
from gda_core.datasets import sample_manifolds
from gda_core.datasets.manifolds import DIMENSION, MANIFOLDS
from gda_core.registry import FIXED_GRAPH_METHOD, get_method_class
from gda_core.theory.density import DEFAULT_DRAW_COUNT
from gda_dashboard.model.run import Run
from gda_dashboard.tabs.theory import renderers


@dataclass(frozen=True)
class View:
    """One result of the theory. `evaluate` yields results for `render`, or None as a cancellation point.

    It is evaluated again when the value of `get_inputs` changes.
    """

    label: str
    heading: str
    formulas: tuple[str, ...]
    explanation: str
    evaluate: Callable[[Run], Iterator[Any]]
    render: Callable[[Any, Run, int], renderers.ViewContent]
    needs_manifolds: bool = False
    get_inputs: Callable[[Run], object] = lambda run: run


def _evaluate_snapshots(run: Run, evaluate: Callable[[Any], Any]) -> Iterator[Any]:
    results = []
    for snapshot in run.history:
        yield None
        results.append(evaluate(snapshot))
    yield results


def _evaluate_error_bounds(run: Run) -> Iterator[Any]:
    return _evaluate_snapshots(run, lambda snapshot: theory.snapshot_error_bound(snapshot, run.task))


def _evaluate_variation_bounds(run: Run) -> Iterator[Any]:
    return _evaluate_snapshots(run, theory.snapshot_variation_bound)


def _evaluate_theorem(run: Run) -> Iterator[theory.TheoremBound]:
    # Use the run's domains, which have the cached graphs and any shuffled source labels.
    target = run.task.target.with_labels(run.task.truth)
    pair = replace(sample_manifolds(**run.options), source=run.task.source, target=target)
    graphs = theory.shared_kernel_graphs(pair, run.resolved_settings["n_neighbors"])
    yield theory.theorem2(graphs, run.task.target.y, run.n_vectors)


def _get_density_inputs(run: Run) -> dict[str, Any]:
    if run.dataset != MANIFOLDS.name:
        return {"method": FIXED_GRAPH_METHOD}
    options = {name: value for name, value in run.options.items() if name not in ("size", "data_seed")}
    settings = run.method_settings | {"labels_per_class": run.values["labels_per_class"]}
    return {"method": run.method, "settings": settings, **options}


def _evaluate_density(run: Run) -> Iterator[renderers.DensityResult | None]:
    inputs, samples = _get_density_inputs(run), []
    method, dimension = get_method_class(inputs["method"]).title, inputs.get(DIMENSION.name, DIMENSION.default)
    for sample in theory.sampling_density(**inputs):
        samples.append(sample)
        yield renderers.DensityResult(tuple(samples), method, dimension) if len(samples) >= DEFAULT_DRAW_COUNT else None


_ERROR_BOUND_FORMULA = r"\|\hat f^t - f^t\|^2 \le \frac{\kappa}{w^{\min}} \Big(\sqrt{B} + \sqrt{\hat B}\Big)^2"

VIEWS = {
    "error": View(
        "Error · Lemma 4",
        "Lemma 4: the error is bounded by the graph's shape",
        (
            _ERROR_BOUND_FORMULA,
            r"\kappa = \sum_{q=1}^Q \frac{|I_q|}{K_q^{\min}}"
            r"\Big(1 + \sum_{l=1}^{q-1} \prod_{m=l}^{q-1} |I_m| \frac{K_m^{\max}}{K_m^{\min}}\Big)",
        ),
        "Evaluated on this run's estimate, set to the labels at the labelled nodes. The bound is very loose: "
        "watch how its factors move as the graph is learnt. Pruning lowers B, but it adds layers, and each layer "
        "multiplies κ.",
        _evaluate_error_bounds,
        renderers.render_error_bound,
    ),
    "layers": View(
        "Layers · Lemma 3",
        "Lemma 3: each layer inherits the last one's error",
        (
            r"\|e_q\|^2 \le \frac{|I_q|}{K_q^{\min}} \Big(b_q + \sqrt{K_{q-1}^{\max}}\, \|e_{q-1}\|\Big)^2",
            r"b_q = \big(B_q^{1/2} + \hat B_q^{1/2}\big) \big/ \sqrt{w_q^{\min}}",
        ),
        "Layer q holds the |I| nodes that are q hops from a label, and e is f̂ − f on them. Each has at least "
        "K<sup>min</sup> neighbours in the layer before, and at most K<sup>max</sup> in the next.",
        _evaluate_error_bounds,
        renderers.render_layers,
    ),
    "variation": View(
        "Variation · Lemma 1",
        "Lemma 1: similar spectra vary at similar rates",
        (
            r"\big|\hat f^{sT} L^s \hat f^s - \hat f^{tT} L^t \hat f^t\big|"
            r" \le C^2 \delta + 2 C \lambda_R \Delta_\alpha",
        ),
        "Evaluated on this run's estimates, projected on each graph's own first R eigenvectors of D − W. "
        "Both sides vanish once a graph falls into R components, as every frequency is then 0.",
        _evaluate_variation_bounds,
        renderers.render_variation_bound,
    ),
    "eigenvalues": View(
        "Eigenvalues · Lemma 2",
        "Lemma 2: similar manifolds give similar eigenvalues",
        (
            r"|\lambda_i^s - \lambda_i^t| \le \rho_{\max} = \max_j \rho_j",
            r"\tfrac12 \rho_j = \beta_j^s K_j^s \Delta_W + \phi_0 \textstyle\sum_{g = s, t} (1 - \beta_j^g) K_j^g",
            r"\Delta_W = L_\phi\, (A M_s + M_s + M_t)\, \epsilon_\Gamma",
        ),
        "Evaluated on the starting graphs, both weighted by one kernel φ. It doesn't apply to a learnt graph, "
        "whose weights come from no kernel.",
        _evaluate_theorem,
        renderers.render_eigenvalue_bound,
        needs_manifolds=True,
    ),
    "theorem": View(
        "Theorem 2",
        "Theorem 2: the four lemmas together",
        (_ERROR_BOUND_FORMULA, r"\hat B = \hat f^{sT} L^s \hat f^s + C^2 \rho_{\max} + 2 C \lambda_R \Delta_\alpha"),
        "Evaluated on the starting graphs, for the band-limited function that passes through the labels and is "
        "nearest to the source's spectrum. The run's own estimate misses the labels, so it isn't covered.",
        _evaluate_theorem,
        renderers.render_theorem,
        needs_manifolds=True,
    ),
    "density": View(
        "Sampling density",
        "Does denser sampling help as fast as predicted?",
        (r"\epsilon_\Gamma = O(N^{-1/d}) \;\Rightarrow\; \rho_{\max} = O(N^{-1/d}) \quad \text{if } \beta \to 1",),
        "N grows, while K, R and the number of labels stay fixed. Independent samples keep β below 1. On the "
        "manifolds data set this follows your settings: try shared sampling, and dimension 1.",
        _evaluate_density,
        renderers.render_density,
        get_inputs=_get_density_inputs,
    ),
}
