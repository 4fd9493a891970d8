"""The values that a lesson can display or check: measures computed from a scene, and settings."""

import html
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from gda_core.diagnostics.edges import sum_class_weights
from gda_core.diagnostics.nodal_domains import count_nodal_domains
from gda_core.methods.adapter.constants import NOVELTY_THRESHOLD
from gda_dashboard.figures.bound import format_number
from gda_dashboard.lessons.scene import Scene
from gda_dashboard.model.nodes import compute_cross_class_edge_fraction

ZERO_EIGENVALUE_ATOL = 1e-9
KERNEL_SUPPORT_RTOL = 0.01
DRAW_COUNT = 10
# The measures whose spread over draws of the labelled nodes is shown with an explanation.
DRAW_DEPENDENT_MEASURES = ("error", "kernel_error")


class Measure(NamedTuple):
    """A scalar that `compute` derives from a scene. `label` is the HTML shown beside its formatted value."""

    label: str
    description: str
    compute: Callable[[Scene], Any]
    format_value: Callable[[Any], str] = format_number


format_percentage, _format_count, _format_eigenvalue = "{:.1%}".format, "{:,}".format, "{:.3g}".format


def _compute_source_error(scene: Scene) -> float:
    nodes = scene.run.source
    return float(np.mean(scene.source.scores.argmax(axis=1)[nodes.known] != nodes.classes[nodes.known]))


def _compute_coefficient_gap(scene: Scene) -> float | None:
    source, target = scene.source.coefficients, scene.target.coefficients
    if source.shape != target.shape or not source.any():
        return None
    return float(np.linalg.norm(source - target) / np.linalg.norm(source))


def _get_target_classes(scene: Scene) -> np.ndarray:
    return scene.run.target.get_display_classes(scene.target)


def _count_sign_flips(scene: Scene) -> int:
    return 0 if scene.target.rotation is None else int(np.sum(np.diag(scene.target.rotation) < 0))


def _count_kernel_support(scene: Scene) -> int:
    column = np.abs(scene.kernel_classifier.kernel_.column(scene.node_index))
    return int(np.sum(column > KERNEL_SUPPORT_RTOL * column.max()))


def _compute_plain_error(scene: Scene, center_domains: bool = False) -> float | None:
    task = scene.run.task
    features = task.source.X, task.target.X
    if not all(isinstance(X, np.ndarray) for X in features) or features[0].shape[1] != features[1].shape[1]:
        return None
    X_source, X_target = (X - center_domains * X.mean(axis=0) for X in features)
    known = scene.run.source.known
    classifier = LinearDiscriminantAnalysis().fit(X_source[known], scene.run.source.classes[known])
    return task.error(scene.run.classes[classifier.predict(X_target)])


def _count_novel_nodes(scene: Scene) -> int | None:
    novelty = scene.run.history[scene.label_iteration].extras.get("novelty")
    return None if novelty is None else int(np.sum(novelty > NOVELTY_THRESHOLD))


MEASURES = {
    "error": Measure(
        "target error", "the error rate on the unlabelled target nodes", lambda scene: scene.error, format_percentage
    ),
    "shuffled_error": Measure(
        "from a shuffled source",
        "the target error with a shuffled source",
        lambda scene: scene.shuffled.error,
        format_percentage,
    ),
    "plain_error": Measure(
        "plain classifier",
        "the target error of a linear classifier of the source",
        _compute_plain_error,
        format_percentage,
    ),
    "centered_error": Measure(
        "with the means matched",
        "plain_error after subtracting each domain's mean",
        lambda scene: _compute_plain_error(scene, center_domains=True),
        format_percentage,
    ),
    "novel": Measure("novel points", "the number of target nodes flagged as novel", _count_novel_nodes, _format_count),
    "source_error": Measure(
        "source misfit", "the training error of the source's R basis vectors", _compute_source_error, format_percentage
    ),
    "nodes": Measure("nodes", "the number of target nodes", lambda scene: scene.graph.n, _format_count),
    "known": Measure(
        "labels", "the number of labelled target nodes", lambda scene: int(scene.run.target.known.sum()), _format_count
    ),
    "guesses": Measure(
        "guesses",
        "the number of target nodes that no label or basis vector reaches",
        lambda scene: int(scene.target.guesses.sum()),
        _format_count,
    ),
    "edges": Measure("edges", "the number of target edges", lambda scene: scene.graph.n_edges, _format_count),
    "components": Measure(
        "components",
        "the number of connected components in the target",
        lambda scene: scene.graph.components[0],
        _format_count,
    ),
    "between": Measure(
        "edges between classes",
        "the fraction of target edges that join two classes",
        lambda scene: compute_cross_class_edge_fraction(scene.graph, _get_target_classes(scene)),
        format_percentage,
    ),
    "weight_within": Measure(
        "weight within classes",
        "the target's total weight within classes",
        lambda scene: sum_class_weights(scene.graph, _get_target_classes(scene))[0],
    ),
    "weight_between": Measure(
        "weight between classes",
        "the target's total weight between classes",
        lambda scene: sum_class_weights(scene.graph, _get_target_classes(scene))[1],
    ),
    "eigenvalue": Measure(
        "target λ<sub>k</sub>",
        "the target's eigenvalue k",
        lambda scene: abs(scene.target.eigenvalues[scene.vector_number - 1]),
        _format_eigenvalue,
    ),
    "source_eigenvalue": Measure(
        "source λ<sub>k</sub>",
        "the source's eigenvalue k",
        lambda scene: abs(scene.source.eigenvalues[scene.vector_number - 1]),
        _format_eigenvalue,
    ),
    "zero_eigenvalues": Measure(
        "zero eigenvalues",
        "how many of the target's first R eigenvalues are 0",
        lambda scene: int(np.sum(scene.target.eigenvalues < ZERO_EIGENVALUE_ATOL)),
        _format_count,
    ),
    "stretches": Measure(
        "stretches of one sign",
        "the number of nodal domains (connected regions of one sign) of the target's u_k",
        lambda scene: count_nodal_domains(scene.target.graph, scene.target.basis[:, scene.vector_number - 1]),
        _format_count,
    ),
    "flipped": Measure(
        "vectors flipped",
        "the number of target basis vectors whose sign alignment flips",
        _count_sign_flips,
        _format_count,
    ),
    "coefficient_gap": Measure("coefficient gap", "‖α^s − α^t‖ over ‖α^s‖", _compute_coefficient_gap, "{:.0%}".format),
    "layers": Measure(
        "layers",
        "the number of breadth-first layers around the labelled nodes",
        lambda scene: scene.bound.layers.count,
        _format_count,
    ),
    "kappa": Measure("κ", "the bound's factor κ", lambda scene: 10.0 ** min(scene.bound.layers.log10_kappa, 300)),
    "variation": Measure("B", "the true labels' variation on the target", lambda scene: scene.bound.true_variation),
    "squared_error": Measure("squared error", "the squared error that Lemma 4 bounds", lambda scene: scene.bound.value),
    "bound": Measure("bound", "Lemma 4's bound", lambda scene: scene.bound.bound),
    "kernel_error": Measure(
        "kernel's error",
        "the error of the kernel method, which uses the target alone",
        lambda scene: scene.run.task.error(scene.kernel_classifier.transduction_),
        format_percentage,
    ),
    "kernel_reach": Measure(
        "nodes in reach",
        "the number of nodes where the kernel column exceeds 1% of its maximum",
        _count_kernel_support,
        _format_count,
    ),
}


def split_value_name(name: str) -> tuple[str, str]:
    """Split `name` into a scene key ("before", "after" or "now") and the name of a measure or setting."""
    scene_key, _, quantity = name.partition(".")
    return (scene_key, quantity) if scene_key in ("before", "after") else ("now", name)


def compute_value(name: str, scenes: Mapping[str, Scene]) -> Any:
    """Return the value of `name`, such as `after.error`, or None if it is undefined in its scene."""
    scene_key, quantity = split_value_name(name)
    scene = scenes[scene_key]
    if quantity in MEASURES:
        return MEASURES[quantity].compute(scene)
    setting = scene.settings.values.get(quantity)
    return scene.run.resolved_settings.get(quantity) if setting is None else setting


def iter_spread_text(name: str, scenes: Mapping[str, Scene]) -> Iterator[str | None]:
    """Describe the measure `name` over `DRAW_COUNT` seeds. Yield None after each fit, then the text."""
    measure, summaries = MEASURES[name], []
    for scene_key in ("before", "after"):
        values = []
        for seed in range(DRAW_COUNT):
            values.append(measure.compute(scenes[scene_key].with_changes({"seed": seed})))
            yield None
        if None in values:
            return
        low, median, high = np.quantile(values, (0, 0.5, 1))
        summaries.append(f"{median:.0%} ({low:.0%}–{high:.0%}) {scene_key}")
    yield f"Median and range of the {measure.label} over {DRAW_COUNT} draws of the labels: {', '.join(summaries)}."


def format_value_html(name: str, scenes: Mapping[str, Scene]) -> str:
    """Format the value of `name` as HTML, with a dash if it is undefined."""
    value, (_, quantity) = compute_value(name, scenes), split_value_name(name)
    if value is None:
        return "–"
    if quantity in MEASURES:
        return MEASURES[quantity].format_value(value)
    return f"{value:g}" if isinstance(value, float) else html.escape(str(value))
