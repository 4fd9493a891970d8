"""The base classifiers that apply to a problem."""

from collections.abc import Collection

import numpy as np

from gda_core.data.problem import Problem
from gda_core.methods.adapter.attributed import has_attributed_network, predict_without_source
from gda_core.methods.adapter.class_prior import ClassPrior
from gda_core.methods.adapter.constants import LABEL_NOISE, NOVELTY_THRESHOLD
from gda_core.methods.adapter.ensemble import BasePrediction, average_logits, compute_ensemble_weights
from gda_core.methods.adapter.novelty import compute_novelty
from gda_core.methods.adapter.probability import compute_normalized_error, compute_probabilities
from gda_core.methods.adapter.propagation import LabelPropagator
from gda_core.methods.adapter.registration import register_source
from gda_core.methods.adapter.shift import Shift, infer_shift
from gda_core.methods.adapter.source_validation import estimate_source_cv_error
from gda_core.methods.adapter.spectral_transfer import predict_spectral_logits

_FEATURES_LOG_PRIOR = 0.6  # the other classifiers are fitted to the target's geometry, which biases their cut down
_DEFAULT_PRIOR_ERROR = 0.25  # of a classifier, when there is no source to validate it on


class BaseClassifiers:
    """The `predictions` of the graph classifier, and of those in `enabled_names` that apply to `problem`.

    `shift` is None unless a source shares the target's features.
    """

    def __init__(
        self,
        problem: Problem,
        prior: ClassPrior,
        source: LabelPropagator,
        target: LabelPropagator,
        enabled_names: Collection[str],
    ) -> None:
        self.problem, self.prior, self.source = problem, prior, source
        self.predictions: dict[str, BasePrediction] = {}
        self.shift: Shift | None = None
        self.registration_log_prior, self.transition_matrix = 0.0, target.transition_matrix
        self.points_by_alignment: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.novelty_by_alignment: dict[str, np.ndarray] = {}
        if not problem.has_source:
            self.predictions["graph"] = self._fit_graph(target, _DEFAULT_PRIOR_ERROR)
            if "features" in enabled_names and has_attributed_network(problem):
                logits, misclassified = predict_without_source(problem.target, len(problem.classes))
                self.predictions["features"] = BasePrediction(
                    logits, misclassified, _DEFAULT_PRIOR_ERROR, _FEATURES_LOG_PRIOR
                )
            return
        if "features" in enabled_names and problem.has_shared_features:
            self._fit_features()
        cv_error = estimate_source_cv_error(source, np.maximum(target.label_counts, 1))
        self.predictions["graph"] = self._bound_prior_error(self._fit_graph(target, cv_error))
        has_features = all(domain.geometry.X is not None for domain in problem.domains)
        if "shape" in enabled_names and has_features and not (self.shift and self.shift.uses_edges):
            self.predictions["shape"] = self._bound_prior_error(self._fit_shape(target))
        if "spectrum" in enabled_names and len(target.codes):
            self.predictions["spectrum"] = self._fit_spectrum(target)

    def refit(self, target: LabelPropagator) -> None:
        """Refit the classifiers that depend on the graph of `target`. The spectrum keeps its best-matching basis."""
        self.predictions["graph"] = self._fit_graph(target, self.predictions["graph"].prior_error)
        if "spectrum" in self.predictions:
            candidates = self.predictions["spectrum"], self._fit_spectrum(target)
            self.predictions["spectrum"] = min(candidates, key=lambda prediction: prediction.prior_error)

    def get_novelty(self, alignment: str) -> np.ndarray:
        """Return the cached novelty after the `alignment` "features", "shape" or "none"; 0 if it gives no points."""
        if self.shift is None or alignment not in self.points_by_alignment:
            return np.zeros(self.problem.target.geometry.n)
        if alignment not in self.novelty_by_alignment:
            X_source, X_target = self.points_by_alignment[alignment]
            novelty = compute_novelty(X_source, self.problem.source.y, X_target, self.transition_matrix)
            self.novelty_by_alignment[alignment] = novelty
        return self.novelty_by_alignment[alignment]

    def _fit_features(self) -> None:
        shift = self.shift = infer_shift(self.problem, self.prior)
        self.points_by_alignment |= {"features": shift.points, "none": shift.unaligned_points}
        # Labels are often balanced whatever the class prior, so they validate the balanced logits. The better the
        # source covers the target, the less reason there is for another classifier.
        log_prior = _FEATURES_LOG_PRIOR - np.log(shift.uncovered_fraction + LABEL_NOISE) / 2
        log_prior *= min(1, 4 * (1 - shift.prior_error))  # coverage is no merit in a classifier at chance level
        self.predictions["features"] = self._make_prediction(
            shift.balanced_logits, shift.prior_error, log_prior
        )._replace(logits=shift.logits, has_class_prior=shift.label_shift.probability > 0.5)
        if shift.feature_shift_probability < 0.5:  # a registration would undo a label shift
            self.registration_log_prior = np.log(shift.label_shift.source_weight + 1e-3)

    def _fit_graph(self, target: LabelPropagator, prior_error: float) -> BasePrediction:
        """Propagate the labels of `target` over its graph.

        A class that is probably present but has no label is seeded at the node whose neighbours most probably have it.
        """
        nodes, codes = target.labelled_nodes, target.codes
        if self.shift is not None and not target.label_counts.all():
            classes = np.flatnonzero((target.label_counts == 0) & (self.shift.label_shift.presence == 1))
            is_familiar = self.get_novelty("features") < NOVELTY_THRESHOLD
            probabilities = compute_probabilities(self.shift.logits)[:, classes]
            seed_scores = target.transition_matrix @ probabilities * is_familiar[:, None]
            seed_scores[nodes] = -1
            nodes, codes = np.r_[nodes, seed_scores.argmax(axis=0)], np.r_[codes, classes]
        logits = target.predict_logits(nodes, codes, self.prior.reference_proportions)
        return BasePrediction(logits, target.find_leave_one_out_errors(), prior_error)

    def _fit_shape(self, target: LabelPropagator) -> BasePrediction:
        weights, _ = compute_ensemble_weights(self.predictions, target.graph, self.source.label_cut)
        pseudo_labels = average_logits(self.predictions, weights).argmax(axis=1)
        pseudo_labels[target.labelled_nodes] = target.codes
        logits, cv_error, self.points_by_alignment["shape"] = register_source(self.problem, pseudo_labels)
        return self._make_prediction(logits, cv_error, self.registration_log_prior)

    def _fit_spectrum(self, target: LabelPropagator) -> BasePrediction:
        graphs, bases = (self.source.graph, target.graph), (self.source.basis, target.basis)
        logits, mismatch = predict_spectral_logits(self.problem, graphs, bases)
        # Unrelated graphs, for which the error is at chance level, have a mismatch of about 0.5. Source labels that are
        # not smooth on their own graph have no low-frequency coefficients to transfer.
        prior_error = max(2 * mismatch, self.source.label_cut**2)
        return self._make_prediction(logits, prior_error, self.registration_log_prior)

    def _make_prediction(self, logits: np.ndarray, prior_error: float, log_prior: float) -> BasePrediction:
        """Validate `logits` on the target's labels of the classes that the source has."""
        target, new_class_mask = self.problem.target, self.prior.new_class_mask
        codes = target.y[target.known]
        predicted = np.where(new_class_mask, -np.inf, logits[target.known]).argmax(axis=1)
        return BasePrediction(logits, (predicted != codes)[~new_class_mask[codes]], prior_error, log_prior)

    def _bound_prior_error(self, prediction: BasePrediction) -> BasePrediction:
        """With no label, `prediction` only follows the features classifier, so their disagreement counts as error."""
        if self.shift is None or self.problem.target.known.any():
            return prediction
        disagreement = compute_normalized_error(prediction.logits, self.shift.logits.argmax(axis=1))
        return prediction._replace(prior_error=max(prediction.prior_error, self.shift.prior_error, disagreement))
