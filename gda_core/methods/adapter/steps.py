"""GraphAdapter's steps in the adaptation loop: combine the base classifiers, then reweight the target's graph."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from gda_core.data.problem import Problem
from gda_core.graphs.basis import Basis, compute_fourier_basis
from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.base_classifiers import BaseClassifiers
from gda_core.methods.adapter.class_prior import resolve_class_prior
from gda_core.methods.adapter.constants import LOGIT_SCALE
from gda_core.methods.adapter.ensemble import (
    add_new_classes,
    apply_temperature_scaling,
    average_logits,
    compute_ensemble_weights,
    estimate_ensemble_error,
)
from gda_core.methods.adapter.explanation import compute_shift_posterior, format_explanation
from gda_core.methods.adapter.graph_learning import get_initial_basis, get_initial_graph, update_edge_weights
from gda_core.methods.adapter.probability import compute_probabilities, match_class_proportions
from gda_core.methods.adapter.propagation import LabelPropagator
from gda_core.methods.base import clamp_to_labels, find_unreachable_nodes
from gda_core.methods.loop import SOURCE, TARGET, LabelStepResult
from gda_core.snapshot import DomainState, Estimate, Update

BASE_CLASSIFIER_DESCRIPTIONS = {
    "graph": "The target's labels, propagated over its graph.",
    "features": "A classifier trained on the source, applied to the same features of the target.",
    "shape": "A classifier trained on the source's points, after registering them to the target's.",
    "spectrum": "The Fourier coefficients of the source's labels, applied to the target's basis.",
    "proportions": "The source's class proportions. This weight is separate; the other four sum to 100%.",
}
"""The keys of `GraphAdapter.trust_`, with a description of each."""

_EXTRA_VECTORS, _VECTORS_PER_CLASS, _MAX_DEFAULT_VECTORS = 12, 2, 128


class AdapterSteps:
    """The `Steps` of one fit. The graph and spectrum classifiers are refitted on each learnt graph."""

    def __init__(self, problem: Problem, settings: dict[str, Any], enabled_names: Collection[str]) -> None:
        self.problem, self.settings, self.enabled_names = problem, settings, enabled_names
        self.n_iterations: int = settings["max_iter"]
        self.n_classes = len(problem.classes)
        if settings["n_components"] is None:
            n_vectors = min(_EXTRA_VECTORS + _VECTORS_PER_CLASS * self.n_classes, _MAX_DEFAULT_VECTORS)
            settings["n_components"] = min(n_vectors, *(domain.geometry.n for domain in problem.domains))
        self.prior = resolve_class_prior(problem, settings)
        self.classifiers: BaseClassifiers
        self.n_updates = 0

    def start(self, domain_index: int) -> Graph:
        """Return the initial graph of the domain at `domain_index`."""
        return get_initial_graph(self.problem.domains[domain_index].geometry, self.settings["n_neighbors"])

    def basis(self, domain_index: int, graph: Graph, previous: Basis | None) -> Basis:
        """Compute the Fourier basis of `graph`, warm-started from `previous`."""
        n_components = self.settings["n_components"]
        if previous is None:
            geometry = self.problem.domains[domain_index].geometry
            return get_initial_basis(geometry, self.settings["n_neighbors"], n_components)
        return compute_fourier_basis(graph, n_components, previous=previous, skip_fragments=True, approximate=True)

    def labels(self, graphs: Sequence[Graph], bases: Sequence[Basis]) -> LabelStepResult:
        """Fit the base classifiers on `graphs` and `bases`, and combine their predictions."""
        target = LabelPropagator(self.problem.target, graphs[TARGET], bases[TARGET], self.n_classes)
        if self.n_updates:
            self.classifiers.refit(target)
        else:
            source = LabelPropagator(self.problem.source, graphs[SOURCE], bases[SOURCE], self.n_classes, bandwidth=1.0)
            self.classifiers = BaseClassifiers(self.problem, self.prior, source, target, self.enabled_names)
            self.source_estimate = _reconstruct_source_labels(source)

        shift, source_cut = self.classifiers.shift, self.classifiers.source.label_cut
        predictions = {name: each for name, each in self.classifiers.predictions.items() if name in self.enabled_names}
        # Cuts are measured on the initial graph: a learnt graph is biased towards the prediction that produced it.
        weights, errors = compute_ensemble_weights(predictions, self.start(TARGET), source_cut)
        logits, proportion_weight = self._postprocess_logits(
            average_logits(predictions, weights), target, weights.get("features", 0.0)
        )
        self.probabilities = clamp_to_labels(compute_probabilities(logits), target.domain)
        trust = dict.fromkeys(BASE_CLASSIFIER_DESCRIPTIONS, 0.0) | weights | {"proportions": proportion_weight}

        depends_on_graph = target.domain.known.any() and trust["features"] + trust["shape"] < 0.5
        unreachable_mask = find_unreachable_nodes(target.graph, target.domain.known) & depends_on_graph
        proportions = self.prior.proportions
        if proportions is None:
            proportions = self.probabilities[~unreachable_mask].mean(axis=0)
        member_error = sum(weights[name] * errors[name] for name in weights)
        logits = apply_temperature_scaling(logits, estimate_ensemble_error(member_error, shift, len(target.codes)))
        if not {"features", "shape"} & predictions.keys():
            logits[unreachable_mask] = np.log(proportions + 1e-9)
        estimate = _make_estimate(target.basis, np.where(self.prior.allowed_mask, logits, -np.inf), unreachable_mask)

        codes = self.probabilities.argmax(axis=1)
        posterior = compute_shift_posterior(shift, predictions, errors, codes)
        novelty = self.classifiers.get_novelty(_select_alignment(posterior, trust))
        extras = {
            "trust": trust,
            "shift": posterior,
            "class_proportions": proportions,
            "novelty": novelty,
            "explanation": format_explanation(posterior, shift, self.problem, codes, novelty),
        }
        return LabelStepResult(self.source_estimate, estimate, extras=extras)

    def _postprocess_logits(
        self, logits: np.ndarray, target: LabelPropagator, features_weight: float
    ) -> tuple[np.ndarray, float]:
        """Apply the posterior over classes to `logits` and smooth them; also return the weight of the proportions."""
        shift, prior = self.classifiers.shift, self.prior
        label_shift = shift.label_shift if shift else prior.make_label_shift()
        logits = logits + np.log(label_shift.presence + 1e-9)
        logits = add_new_classes(logits, self.classifiers.predictions["graph"].logits, prior.new_class_mask)
        proportions = prior.reference_proportions if "proportions" in self.enabled_names else None
        if shift and shift.uses_edges:  # already filtered, and adapted to the target's proportions
            proportions = prior.proportions
        else:
            # Smoothing improves a classifier of the source only if the classes are separated in the source's graph.
            overlap = min(1, 2 * self.classifiers.source.label_cut) if shift else 0.0
            logits = target.smooth_logits(logits, 1 - features_weight * overlap)
        # The features classifier has its own estimate of the proportions, which any sign of a label shift favours.
        confidence = label_shift.source_weight * (1 - features_weight * min(1, 2 * label_shift.probability))
        is_known = prior.proportions is not None
        return match_class_proportions(logits, proportions, confidence, is_known=is_known)

    def weights(self, domain_index: int, state: DomainState) -> Update | None:
        """Reweight the edges of `state.graph` for the target. The source's graph is fixed."""
        if domain_index == SOURCE:
            return None
        self.n_updates += 1
        return update_edge_weights(
            self.problem.target, state.graph, self.probabilities, self.n_updates, self.settings["w_min"]
        )


def _select_alignment(posterior: dict[str, float], trust: dict[str, float]) -> str:
    """Name the alignment under the likeliest shift in `posterior`. For a registration, `trust` decides."""
    shift_name = max(posterior, key=posterior.__getitem__)
    if shift_name == "registration":
        return max(("shape", "spectrum"), key=trust.__getitem__)
    return "none" if shift_name == "no usable source" else "features"


def _reconstruct_source_labels(source: LabelPropagator) -> Estimate:
    """Reconstruct the labels of `source` from its low-frequency basis."""
    logits = LOGIT_SCALE * source.predict_scores(source.labelled_nodes, source.codes)
    return _make_estimate(source.basis, logits, np.zeros(source.graph.n, bool))


def _make_estimate(basis: Basis, logits: np.ndarray, unreachable_mask: np.ndarray) -> Estimate:
    probabilities = softmax(logits, axis=1)
    scores = 2 * probabilities - 1
    return Estimate(basis.vectors.T @ scores, scores, probabilities, unreachable_mask)
