"""Weighting and averaging of the base classifiers, by their estimated error and their cut of the target's graph.

Errors and cuts are normalised by their chance levels.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln, softmax

from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.constants import EFFECTIVE_SAMPLE_SIZE, LABEL_NOISE
from gda_core.methods.adapter.probability import compute_probabilities
from gda_core.methods.adapter.shift import Shift

_WEIGHT_EXPONENT = 3.0
_MIN_CUT_RATIO = 0.7  # a lower cut than this fraction of the source labels' cut is no further evidence
_ERROR_UPPER_BOUND = 1.1  # keeps the log-weight finite at an error of 1
_ENSEMBLE_ERROR_RATIO = 0.8  # the ensemble's error, divided by the weighted mean error of its members


class BasePrediction(NamedTuple):
    """A base classifier's `logits` for the target's nodes, and the inputs of its error estimate.

    `misclassified` marks its leave-one-out errors on the target's labels, and `prior_error` is estimated on the source.
    `log_prior` is added to its log-weight.
    Chance levels follow its predicted class frequencies, so that predicting a single class is not rewarded.
    If it `has_class_prior`, imbalance is expected, and chance levels are those of uniform classes.
    """

    logits: np.ndarray
    misclassified: np.ndarray
    prior_error: float
    log_prior: float = 0.0
    has_class_prior: bool = False


def compute_ensemble_weights(
    predictions: Mapping[str, BasePrediction], graph: Graph, source_cut: float
) -> tuple[dict[str, float], dict[str, float]]:
    """Compute weights for `predictions` that sum to 1, and their estimated errors.

    Cuts are measured on `graph`, and `source_cut` is that of the source's labels.
    """
    errors, validities, cuts = np.transpose([_score_prediction(each, graph) for each in predictions.values()])
    penalties = (
        (errors + LABEL_NOISE)
        / (_ERROR_UPPER_BOUND - errors)
        * (np.maximum(cuts, _MIN_CUT_RATIO * source_cut) + LABEL_NOISE)
    )
    log_priors = np.array([prediction.log_prior for prediction in predictions.values()])
    log_priors = np.minimum(log_priors, validities * log_priors)  # labels that contradict it cancel a bonus
    weights = softmax(log_priors - _WEIGHT_EXPONENT * np.log(penalties))
    return dict(zip(predictions, weights.tolist(), strict=True)), dict(zip(predictions, errors.tolist(), strict=True))


def average_logits(predictions: Mapping[str, BasePrediction], weights: Mapping[str, float]) -> np.ndarray:
    """Rescale the logits of `predictions` to a common mean margin, then average them with `weights`."""
    all_logits = [prediction.logits for prediction in predictions.values()]
    weight_vector = np.array([weights[name] for name in predictions])
    margins = np.array([np.diff(np.sort(logits, axis=1)[:, -2:]).mean() + 1e-6 for logits in all_logits])
    return np.tensordot(weight_vector * np.exp(weight_vector @ np.log(margins)) / margins, all_logits, 1)


def add_new_classes(logits: np.ndarray, graph_logits: np.ndarray, new_class_mask: np.ndarray) -> np.ndarray:
    """Take the probabilities of the classes in `new_class_mask` from `graph_logits`, and share the rest by `logits`."""
    if not new_class_mask.any():
        return logits
    probabilities = compute_probabilities(graph_logits)
    remainder = probabilities[:, ~new_class_mask].sum(axis=1, keepdims=True)
    probabilities[:, ~new_class_mask] = remainder * compute_probabilities(logits[:, ~new_class_mask])
    return np.log(probabilities)


def estimate_ensemble_error(member_error: float, shift: Shift | None, label_count: int) -> float:
    """Estimate the ensemble's error from the weighted mean `member_error` of its base classifiers.

    Only the target's labels can verify a prediction far outside the source, or from unrelated features.
    """
    if shift is None:
        return _ENSEMBLE_ERROR_RATIO * member_error
    error = _ENSEMBLE_ERROR_RATIO * max(member_error, shift.uncovered_fraction**2 / (1 + label_count))
    return error + (1 - error) * shift.unrelated_probability


def apply_temperature_scaling(logits: np.ndarray, error: float) -> np.ndarray:
    """Scale `logits` down until the mean confidence is at most the accuracy implied by the estimated `error`."""
    # An error of 1 would scale the logits to 0, and lose the predicted classes.
    expected_accuracy = 1 - min(error, 1 - LABEL_NOISE) * (1 - 1 / logits.shape[1])

    def compute_overconfidence(scale: float) -> float:
        return float(compute_probabilities(scale * logits).max(axis=1).mean() - expected_accuracy)

    return logits if compute_overconfidence(1) <= 0 else logits * brentq(compute_overconfidence, 0, 1, rtol=1e-3)


def _score_prediction(prediction: BasePrediction, graph: Graph) -> tuple[float, float, float]:
    """Return the estimated error of `prediction`, the validity of its prior error, and its cut of `graph`."""
    probabilities = compute_probabilities(prediction.logits)
    n_nodes, n_classes = probabilities.shape
    frequencies = np.full(n_classes, 1 / n_classes) if prediction.has_class_prior else probabilities.mean(axis=0)

    def normalize_disagreement(agreement: float) -> float:
        return min(1, (1.001 - agreement) / (1.001 - frequencies @ frequencies))

    gini_impurity = normalize_disagreement(float(np.vdot(probabilities, probabilities)) / n_nodes)
    prior_error = min(1, max(gini_impurity, prediction.prior_error))
    error, validity = _compute_posterior_error(prior_error, prediction.misclassified, 1 - 1 / n_classes)
    sharpened = compute_probabilities(2 * prediction.logits)  # their uncertainty already counts in the error
    return (
        error,
        validity,
        normalize_disagreement(graph.compute_edge_products(sharpened).sum() / max(graph.n_edges, 1)),
    )


def _compute_posterior_error(prior_error: float, misclassified: np.ndarray, chance_error: float) -> tuple[float, float]:
    """Compute the posterior mean error given `misclassified`, and the probability that `prior_error` is still valid.

    The prior is a beta at `prior_error` mixed equally with a uniform, which lets a few labels reject a confident but
    wrong classifier. The uniform counts only to the extent that excess errors raise its weight.
    """
    n_errors, n_labels = misclassified.sum(), len(misclassified)
    error_rate = max(prior_error * chance_error, LABEL_NOISE)
    beta_mean = (n_errors / chance_error + EFFECTIVE_SAMPLE_SIZE * prior_error) / (n_labels + EFFECTIVE_SAMPLE_SIZE)
    if n_errors <= error_rate * n_labels:
        return beta_mean, 1.0
    priors = np.array([EFFECTIVE_SAMPLE_SIZE * np.array([error_rate, 1 - error_rate]), [1, 1]])
    posteriors = priors + np.array([n_errors, n_labels - n_errors])
    log_evidence = betaln(*posteriors.T) - betaln(*priors.T)
    validity = softmax(log_evidence)[0]
    uniform_mean = posteriors[1, 0] / posteriors[1].sum() / chance_error
    return min(1, beta_mean + max(1 - 2 * validity, 0) * max(uniform_mean - beta_mean, 0)), validity
