"""The "features" base classifier: a posterior over feature shift and label shift, and the prediction under it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from gda_core.data.problem import Problem
from gda_core.methods.adapter.attributed import correct_with_labels, has_attributed_network, predict_from_attributes
from gda_core.methods.adapter.class_prior import ClassPrior
from gda_core.methods.adapter.constants import (
    EFFECTIVE_SAMPLE_SIZE,
    LABEL_NOISE,
    MAX_LOG_ODDS,
    MAX_TRAINING_ROWS,
    SAMPLE_SIZE,
)
from gda_core.methods.adapter.embedding import MAX_NARROW_FEATURES, sample_stratified_rows
from gda_core.methods.adapter.feature_alignment import project_to_shared_subspace
from gda_core.methods.adapter.label_shift import LabelShift, estimate_label_shift
from gda_core.methods.adapter.probability import (
    compute_log_likelihoods,
    compute_normalized_error,
    compute_probabilities,
    encode_one_hot,
    fit_logit_scale,
)
from gda_core.methods.adapter.sampling import TrainingSet, sample_labelled_nodes
from gda_core.methods.adapter.source_classifier import LABEL_LIKELIHOOD_EXPONENT, SourceClassifier

_EVIDENCE_PER_DIMENSION = 3.0  # converts the log of a distance ratio to log-odds of a feature shift
_MIN_POSTERIOR = 0.1  # Occam's window: a less probable alignment is not fitted
_ERROR_PER_UNCOVERED_FRACTION = 0.3  # the expected error of extrapolation, relative to chance
_RELIABILITY_EXPONENT = 5.0  # EM mistakes a classifier's bias for label shift, and lost confidence signals bias


class _Hypothesis(NamedTuple):
    """A classifier's output under one alignment of the features.

    `logits` assume a uniform class prior. `source_only_logits` are those at the sampled nodes without any
    target label. `sharpness` is the factor that would calibrate the logits on the source, and `reliability`, from 0
    to 1, falls as the target's confidence drops below the source's. `points` holds the source's and target's rows.
    """

    posterior: float
    feature_shift_probability: float
    logits: np.ndarray
    source_only_logits: np.ndarray
    cv_error: float
    uncovered_fraction: float
    sharpness: float
    reliability: float
    points: tuple[np.ndarray, np.ndarray]


class _Comparison(NamedTuple):
    """The plausible `hypotheses`, and the fields of `Shift` that do not depend on them."""

    hypotheses: list[_Hypothesis]
    sampled_nodes: np.ndarray
    plain_codes: np.ndarray
    unaligned_points: tuple[np.ndarray, np.ndarray]
    unrelated_probability: float = 0.0
    uses_edges: bool = False


@dataclass(frozen=True)
class Shift:
    """The posterior over shifts, given that the source's features apply to the target.

    `logits` include the estimated class prior, and `balanced_logits` do not. Labelled nodes are held out from both.
    `uncovered_fraction` is 1 − 1 / the distance ratio. At `sampled_nodes`, `plain_codes` are the predictions of the
    source's classifier with no adaptation, and `source_only_codes` are those after the likeliest alignment, whose
    source and target rows are `points`; `unaligned_points` are the rows before it. `unrelated_probability` is that
    of features that no alignment relates and no label verifies. `uses_edges` is whether the logits are already
    filtered over the graph.
    """

    logits: np.ndarray
    balanced_logits: np.ndarray
    prior_error: float
    feature_shift_probability: float
    label_shift: LabelShift
    uncovered_fraction: float
    sampled_nodes: np.ndarray
    plain_codes: np.ndarray
    source_only_codes: np.ndarray
    points: tuple[np.ndarray, np.ndarray]
    unaligned_points: tuple[np.ndarray, np.ndarray]
    unrelated_probability: float
    uses_edges: bool


def infer_shift(problem: Problem, prior: ClassPrior) -> Shift:
    """Weigh the shifts that could relate the domains of `problem`, which must share their features."""
    comparison = _fit_hypotheses(problem, prior)
    hypotheses = comparison.hypotheses
    weights = np.array([hypothesis.posterior for hypothesis in hypotheses])

    def average(values: list[Any]) -> np.ndarray:
        return np.tensordot(weights / weights.sum(), values, 1)

    label_shifts = [_infer_label_shift(problem, hypothesis, prior) for hypothesis in hypotheses]
    log_priors = [
        _compute_log_prior(each, prior.source_proportions, label_shift.proportions)
        for each, label_shift in zip(hypotheses, label_shifts, strict=True)
    ]
    all_logits = [each.logits + log_prior for each, log_prior in zip(hypotheses, log_priors, strict=True)]
    logits = average(all_logits)
    # If a hypothesis is true, a node is correct only where that hypothesis is correct and the average agrees with it.
    accuracies = [
        (1 - each.cv_error)
        * (1 - _ERROR_PER_UNCOVERED_FRACTION * each.uncovered_fraction)
        * (1 - compute_normalized_error(logits, each_logits.argmax(axis=1)))
        for each, each_logits in zip(hypotheses, all_logits, strict=True)
    ]
    proportions, probability, presence = (average(list(field)) for field in zip(*label_shifts, strict=True))
    likeliest = hypotheses[weights.argmax()]
    return Shift(
        logits=logits,
        balanced_logits=average([each.logits for each in hypotheses]),
        prior_error=1 - float(average(accuracies)) * (1 - comparison.unrelated_probability),
        feature_shift_probability=likeliest.feature_shift_probability,
        label_shift=LabelShift(proportions, float(probability), presence),
        uncovered_fraction=float(average([each.uncovered_fraction for each in hypotheses])),
        sampled_nodes=comparison.sampled_nodes,
        plain_codes=comparison.plain_codes,
        source_only_codes=(likeliest.source_only_logits + log_priors[weights.argmax()]).argmax(axis=1),
        points=likeliest.points,
        unaligned_points=comparison.unaligned_points,
        unrelated_probability=comparison.unrelated_probability,
        uses_edges=comparison.uses_edges,
    )


def _compute_log_prior(hypothesis: _Hypothesis, source_proportions: np.ndarray, proportions: np.ndarray) -> np.ndarray:
    """Compute the log of the target's `proportions` for the logits of `hypothesis`, shrunk towards a uniform prior.

    Outside the source a classifier is biased, and the weaker it is, the more the estimate of `proportions` amplifies
    that bias. The shrinkage factor is therefore signal / (signal + uncovered fraction), as in a Wiener filter.
    """
    signal = _compute_purity(hypothesis.logits) / (1 - 1 / len(proportions))
    log_prior = np.log(source_proportions) + np.log(proportions / source_proportions + 1e-9) / hypothesis.sharpness
    return signal / (signal + hypothesis.uncovered_fraction) * log_prior


def _fit_hypotheses(problem: Problem, prior: ClassPrior) -> _Comparison:
    """Fit the classifier of an attributed network if it applies, and otherwise those of the feature alignments."""
    if not has_attributed_network(problem):
        return _fit_alignments(problem, prior)
    result, n_classes = predict_from_attributes(problem), len(problem.classes)
    hypothesis = _Hypothesis(
        posterior=1.0,
        feature_shift_probability=result.feature_shift_probability,
        logits=correct_with_labels(result, problem.target) - np.log(prior.source_proportions),
        source_only_logits=result.logits - np.log(prior.source_proportions),
        cv_error=min(1, result.source_error / (1 - 1 / n_classes)),
        uncovered_fraction=0.0,
        sharpness=np.inf,  # self-training has already adapted the class prior
        reliability=1.0,
        points=result.features,
    )
    # The filtered classifier is linear, so with few attributes the kernel model may be better without the edges.
    if problem.target.geometry.X.shape[1] <= MAX_NARROW_FEATURES:
        comparison = _fit_alignments(problem, prior)
        if comparison.hypotheses[0].cv_error < hypothesis.cv_error:
            return comparison
    return _Comparison(
        [hypothesis], np.arange(len(result.logits)), result.plain_codes, result.features, uses_edges=True
    )


def _fit_alignments(problem: Problem, prior: ClassPrior) -> _Comparison:
    """Weigh the target's features as they are against their standardised version, and fit the plausible ones."""
    X_source, X_standardized, offset, scale = project_to_shared_subspace(problem)
    source, target = problem.domains
    classifier = SourceClassifier(
        TrainingSet.from_rows(X_source[source.known], source.y[source.known], len(problem.classes), MAX_TRAINING_ROWS)
    )
    labelled_nodes = sample_labelled_nodes(X_standardized, target)
    shared_nodes = labelled_nodes[~prior.new_class_mask[target.y[labelled_nodes]]]
    sample = sample_stratified_rows(X_standardized, np.zeros(len(X_standardized)), SAMPLE_SIZE)
    alignments = offset + scale * X_standardized, X_standardized
    ratios = np.array([classifier.compute_distance_ratio(X[sample]) for X in alignments])
    uncovered_fractions = 1 - 1 / ratios
    # The evidence for a feature shift: the target lies outside the source, and standardising brings it closer.
    improvement = np.log(ratios[0] / ratios[1]) + (uncovered_fractions[0] / 2) ** 2
    # A density falls with a power of distance that grows with the dimension.
    exponent = min(EFFECTIVE_SAMPLE_SIZE, _EVIDENCE_PER_DIMENSION * X_source.shape[1])
    log_odds = np.clip(
        exponent * uncovered_fractions[0] * improvement - MAX_LOG_ODDS,
        -MAX_LOG_ODDS,
        MAX_LOG_ODDS,
    )
    source_only_logits = [
        classifier.predict(X[np.r_[sample, shared_nodes]], ratio, sample[:0], sample[:0]).logits
        for X, ratio in zip(alignments, ratios, strict=True)
    ]
    log_likelihoods = [
        compute_log_likelihoods(logits[len(sample) :], target.y[shared_nodes]).sum() for logits in source_only_logits
    ]
    posterior = softmax(np.array([0, log_odds]) + LABEL_LIKELIHOOD_EXPONENT * np.array(log_likelihoods))
    # The features are unrelated if no alignment covers the target or beats a random rotation. The doubt fades
    # with the number of labels, because these test each base classifier directly.
    unrelated_log_odds = exponent * uncovered_fractions.min() ** 2 - MAX_LOG_ODDS
    unrelated_probability = 0.0
    if expit(unrelated_log_odds) > _MIN_POSTERIOR:
        z_score = max(
            classifier.compute_alignment_z_score(X_standardized[sample[:: 1 + 2 * len(sample) // SAMPLE_SIZE]]), 0
        )
        unrelated_probability = expit(unrelated_log_odds - z_score**2) / (1 + len(shared_nodes))

    def fit_hypothesis(index: int) -> _Hypothesis:
        logits, cv_logits = classifier.predict(
            alignments[index], ratios[index], labelled_nodes, target.y[labelled_nodes]
        )
        sharpness = max(1, fit_logit_scale(cv_logits, classifier.cv_codes))
        purity_ratio = _compute_purity(logits) / _compute_purity(cv_logits - classifier.log_prior)
        return _Hypothesis(
            posterior=posterior[index],
            feature_shift_probability=posterior[1],
            logits=logits,
            source_only_logits=source_only_logits[index][: len(sample)],
            cv_error=min(1, compute_normalized_error(cv_logits, classifier.cv_codes)),
            uncovered_fraction=uncovered_fractions[index],
            sharpness=sharpness,
            reliability=min(1, purity_ratio) ** _RELIABILITY_EXPONENT,
            points=(X_source, alignments[index]),
        )

    plain_codes = (source_only_logits[0][: len(sample)] + np.log(prior.source_proportions)).argmax(axis=1)
    hypotheses = [fit_hypothesis(int(index)) for index in np.flatnonzero(posterior > _MIN_POSTERIOR)]
    return _Comparison(hypotheses, sample, plain_codes, (X_source, alignments[0]), float(unrelated_probability))


def _infer_label_shift(problem: Problem, hypothesis: _Hypothesis, prior: ClassPrior) -> LabelShift:
    if prior.proportions is not None:
        return prior.make_label_shift()
    target, (n_nodes, n_classes) = problem.target, hypothesis.logits.shape
    # EM exaggerates the shift if the likelihoods are underconfident, so they are sharpened.
    likelihoods = compute_probabilities(2 * hypothesis.logits) + LABEL_NOISE / n_classes
    likelihoods[target.known] = encode_one_hot(target.y[target.known], n_classes)
    sample_size = hypothesis.reliability * min(n_nodes, EFFECTIVE_SAMPLE_SIZE * n_classes)
    label_shift = estimate_label_shift(
        likelihoods * prior.allowed_mask, sample_size, prior.source_proportions, target.count_labels(n_classes)
    )
    return prior.restrict(label_shift)


def _compute_purity(logits: np.ndarray) -> float:
    """Compute how much the mean of the summed squared probabilities exceeds its value for uniform ones."""
    probabilities = compute_probabilities(logits)
    return max(float(np.vdot(probabilities, probabilities)) / len(logits) - 1 / logits.shape[1], 1e-6)
