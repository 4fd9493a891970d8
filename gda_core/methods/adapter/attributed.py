"""A classifier for networks with node attributes: a low-pass graph filter, discriminant analysis and self-training.

The attributes of both domains are projected on one set of axes and smoothed over each graph by personalised
PageRank. Each graph has its own filter strength, chosen from the data, so uninformative edges are ignored.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from gda_core._utils.threads import map_in_threads
from gda_core.data.problem import EncodedDomain, Problem
from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.constants import LOGIT_SCALE, N_ITERATIONS
from gda_core.methods.adapter.gaussian_process import GraphGaussianProcess
from gda_core.methods.adapter.probability import (
    compute_log_likelihoods,
    compute_probabilities,
    encode_centered_one_hot,
    encode_one_hot,
)

_MAX_COMPONENTS = 100
_SUBSPACE_ITERATIONS = 7
_FILTER_STRENGTHS = np.arange(0, 1, 0.15).round(2).tolist()
_SHRINKAGE = 0.1  # of the covariance, relative to the mean variance of the features
_MIN_CLASS_PRIOR = 1e-9
_TEMPERATURE = 3.0  # softens the class probabilities before they are filtered
_MAX_LOGIT_SCALE = 100.0
_PROBE_COUNT = 4  # random vectors in the estimate of a filter's trace
_RESIDUAL_NOISE_VARIANCES = (1.0, 4.0, 16.0, 64.0)
_ATTRIBUTE_NOISE_FRACTION = 0.9  # of the attributes' variance, when there is no source to estimate it on


class AttributedPrediction(NamedTuple):
    """The target's calibrated `logits`, of shape (n_nodes, n_classes), and what led to them.

    `source_error` is the error rate on the labelled source nodes, `features` holds the filtered attributes of the
    source and the target, and `filter_strength` is the target's PageRank damping factor: 0 if its edges are ignored.
    `plain_codes` are the predictions with no filter and no adaptation. `feature_shift_probability` grows as the offset
    removed from the target exceeds its sampling error.
    """

    logits: np.ndarray
    source_error: float
    features: tuple[np.ndarray, np.ndarray]
    filter_strength: float
    plain_codes: np.ndarray
    feature_shift_probability: float


def has_attributed_network(problem: Problem) -> bool:
    """Return whether the target has edges of its own, and features that any source shares."""
    return problem.has_shared_features and problem.target.geometry.input_graph is not None


def predict_from_attributes(problem: Problem) -> AttributedPrediction:
    """Classify the target from the shared attributes and the edges of each domain that has some.

    No target label is used, so the labelled target nodes can validate the result.
    """
    source, identity = problem.source, np.eye(len(problem.classes), dtype=np.float32)
    source_codes = source.y[source.known]
    operators = [_make_operator(domain.geometry.input_graph, domain.geometry.n) for domain in problem.domains]
    X, is_text = _weight_attributes([domain.geometry.X for domain in problem.domains])
    source_rows, target_rows = _embed_jointly(X, operators)
    embeddings = _remove_feature_shift([source_rows, target_rows], source, len(identity))
    target_rows = target_rows - source_rows.mean(axis=0)
    squared_offset = np.sum((target_rows - embeddings[1]).mean(axis=0) ** 2)
    sampling_variance = source_rows.var(axis=0).sum() * (1 / len(source_rows) + 1 / len(target_rows))
    feature_shift_probability = float(max(0, 1 - sampling_variance / (squared_offset + 1e-30)) ** 2)

    designs = [_make_design_matrix(rows, is_text) for rows in embeddings]
    coefficients = _fit_discriminant(*_compute_moments(designs[0][source.known], identity[source_codes]))
    scores = [design @ coefficients for design in designs]
    plain_codes = (_make_design_matrix(target_rows, is_text) @ coefficients).argmax(axis=1)
    noise_fraction = _estimate_noise_fraction(scores[0][source.known], identity[source_codes])
    strengths = [choose_filter_strength(operators[index], scores[index], noise_fraction) for index in (0, 1)]
    # A source that is smoother than the target would train the classifier on less noise than it will meet.
    strengths[0] = min(strengths)

    def filter_attributes(index: int) -> np.ndarray:
        return _make_design_matrix(apply_pagerank(operators[index], embeddings[index], strengths[index]), is_text)

    designs = map_in_threads(filter_attributes, (0, 1))
    source_moments = _compute_moments(designs[0][source.known], identity[source_codes])
    coefficients = _fit_discriminant(*source_moments)
    source_scores = _filter_scores(designs[0] @ coefficients, operators[0], strengths[0])[source.known]
    initial_scores = _filter_scores(designs[1] @ coefficients, operators[1], strengths[1])
    target_scores = _run_self_training(initial_scores, designs[1], source_moments, operators[1], strengths[1])

    # Self-training widens the margins by more than it lowers the error, so the source classifier sets the confidence.
    source_error = float(np.mean(source_scores.argmax(axis=1) != source_codes))
    initial_logits = _scale_to_confidence(source_scores, 1 - source_error) * initial_scores
    accuracy = softmax(initial_logits, axis=1).max(axis=1).mean()
    logits = _scale_to_confidence(target_scores, accuracy) * target_scores.astype(float)
    features = designs[0][:, :-1], designs[1][:, :-1]
    return AttributedPrediction(logits, source_error, features, strengths[1], plain_codes, feature_shift_probability)


def correct_with_labels(prediction: AttributedPrediction, target: EncodedDomain) -> np.ndarray:
    """Add to the logits of `prediction` the residuals at the labels of `target`, regressed and diffused.

    The regression is on the filtered attributes, and its penalty is chosen by leave-one-out. Labelled nodes get
    leave-one-out logits.
    """
    logits, nodes = prediction.logits, np.flatnonzero(target.known)
    if not len(nodes):
        return logits
    codes, probabilities = target.y[nodes], compute_probabilities(logits)
    one_hot, features = encode_one_hot(codes, logits.shape[1]), normalize(prediction.features[1])
    # The labels' class proportions need not be the target's, and the difference is no error of the classifier.
    label_logits = logits[nodes] + np.log((one_hot.mean(axis=0) + 1e-9) / probabilities.mean(axis=0))
    residuals = LOGIT_SCALE / 2 * (one_hot - compute_probabilities(label_logits))
    processes = [GraphGaussianProcess(features, variance) for variance in _RESIDUAL_NOISE_VARIANCES]
    process, held_out_corrections = max(
        ((process, process.predict_leave_one_out(nodes, residuals)) for process in processes),
        key=lambda pair: compute_log_likelihoods(label_logits + pair[1], codes).sum(),
    )
    signal = np.zeros_like(logits)
    signal[nodes] = LOGIT_SCALE * (one_hot - probabilities[nodes])
    operator = _make_operator(target.geometry.input_graph, len(logits))
    corrections = process.predict_mean(nodes, residuals) + apply_pagerank(
        operator, signal, prediction.filter_strength**2
    )
    corrections[nodes] = held_out_corrections
    return logits + corrections


def predict_without_source(target: EncodedDomain, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Classify `target` from its own labels, attributes and edges.

    Return the logits, and whether each label is misclassified when held out, skipping classes that have only one.
    """
    nodes, n_nodes = np.flatnonzero(target.known), target.geometry.n
    codes, operator = target.y[nodes], _make_operator(target.geometry.input_graph, n_nodes)
    X, is_text = _weight_attributes([target.geometry.X])
    # Axes that were fitted to one-hop averages would look smooth on any graph, so the edges are left out.
    rows = _embed_jointly(X, [_make_operator(None, n_nodes)])[0]
    rows = rows - rows.mean(axis=0)
    strength = choose_filter_strength(operator, rows, _ATTRIBUTE_NOISE_FRACTION)
    design = _make_design_matrix(apply_pagerank(operator, rows, strength), is_text)
    process, targets = GraphGaussianProcess(design[:, :-1], 1.0), encode_centered_one_hot(codes, n_classes)
    misclassified = process.predict_leave_one_out(nodes, targets).argmax(axis=1) != codes
    misclassified = misclassified[target.count_labels(n_classes)[codes] > 1]
    scores = apply_pagerank(operator, process.predict_mean(nodes, targets), strength**2)
    moments = _compute_moments(design[nodes], encode_one_hot(codes, n_classes))
    scores = _run_self_training(scores, design, moments, operator, strength)
    accuracy = 1 - (misclassified.sum() + 1 - 1 / n_classes) / (len(misclassified) + 2)
    return _scale_to_confidence(scores, accuracy) * scores.astype(float), misclassified


def apply_pagerank(operator: sp.csr_array, signal: np.ndarray, strength: float) -> np.ndarray:
    """Iterate f ← (1 − `strength`) `signal` + `strength` · `operator` f, a low-pass filter on the graph."""
    filtered, restart, damped = signal, (1 - strength) * signal, strength * operator
    for _ in range(2 * N_ITERATIONS if strength else 0):
        filtered = damped @ filtered
        filtered += restart
    return filtered


def choose_filter_strength(operator: sp.csr_array, scores: np.ndarray, noise_fraction: float) -> float:
    """Choose the PageRank strength that best recovers the class signal f from `scores` s = f + noise.

    If the noise is independent between nodes, with variance σ², then sᵀHs − σ² tr H is an unbiased estimate of fᵀHs
    for a filter H (Stein's lemma). That estimate over ‖Hs‖ is proportional to the correlation of Hs with f, and
    the chosen strength maximises it. No label is needed.
    """
    scores = scores - scores.mean(axis=0)
    probes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (len(scores), _PROBE_COUNT))
    noise_variance = noise_fraction * np.vdot(scores, scores) / probes.size

    def estimate_correlation(filtered: np.ndarray) -> float:
        filtered_scores, filtered_probes = np.split(filtered, [scores.shape[1]], axis=1)
        covariance = np.vdot(scores, filtered_scores) - noise_variance * np.vdot(probes, filtered_probes)
        return float(covariance / (np.linalg.norm(filtered_scores) or 1))

    signals = np.hstack([scores, probes])
    return max(_FILTER_STRENGTHS, key=lambda value: estimate_correlation(apply_pagerank(operator, signals, value)))


def _filter_scores(logits: np.ndarray, operator: sp.csr_array, strength: float) -> np.ndarray:
    """Convert `logits` to softened probabilities, and filter these with the square of `strength`."""
    probabilities = softmax(logits / _TEMPERATURE, axis=1)
    mean = probabilities.mean(axis=0)
    filtered = apply_pagerank(operator, probabilities - mean, strength**2)
    # Filtering shrinks every row towards the mean, so without this gain the largest class would absorb the others.
    return mean + filtered * (np.linalg.norm(probabilities - mean) / (np.linalg.norm(filtered) or 1))


def _run_self_training(
    scores: np.ndarray,
    design: np.ndarray,
    moments: tuple[np.ndarray, np.ndarray],
    operator: sp.csr_array,
    strength: float,
) -> np.ndarray:
    """Refit `scores` to the confident rows of `design`, weighted equally with the labelled rows' `moments`."""
    identity = np.eye(scores.shape[1], dtype=np.float32)
    for _ in range(N_ITERATIONS):
        nodes = _select_confident_nodes(scores)
        gram, cross = _compute_moments(design[nodes], identity[scores[nodes].argmax(axis=1)])
        coefficients = _fit_discriminant((moments[0] + gram) / 2, (moments[1] + cross) / 2)
        scores = _filter_scores(design @ coefficients, operator, strength)
    return scores


def _remove_feature_shift(embeddings: list[np.ndarray], source: EncodedDomain, n_classes: int) -> list[np.ndarray]:
    """Centre the source, and remove from the target the part of its mean offset that is not a label shift.

    A label shift moves the mean within the span of the class means. The offset outside that span is removed whole,
    and the offset inside it in proportion to the fraction that lies outside.
    """
    source_rows, target_rows = (rows - embeddings[0].mean(axis=0) for rows in embeddings)
    one_hot = np.equal.outer(source.y, np.arange(n_classes))[:, source.count_labels(n_classes) > 0]
    class_means = source_rows.T @ one_hot / one_hot.sum(axis=0)
    span, offset = la.orth(class_means - class_means.mean(axis=1, keepdims=True), 1e-6), target_rows.mean(axis=0)
    inside = span @ (span.T @ offset)
    outside_fraction = np.linalg.norm(offset - inside) / (np.linalg.norm(offset) or 1)
    return [source_rows, target_rows - (offset - (1 - outside_fraction) * inside).astype(np.float32)]


def _make_operator(graph: Graph | None, n_nodes: int) -> sp.csr_array:
    """Return D^−½ W D^−½, with a self-loop at each isolated node so that it keeps its own attributes."""
    identity = sp.eye_array(n_nodes, format="csr")
    return (identity if graph is None else identity - graph.compute_laplacian()).astype(np.float32)


def _embed_jointly(X: Any, operators: list[sp.csr_array]) -> list[np.ndarray]:
    """Project the stacked attributes `X` on the leading right singular vectors of their one-hop averages."""
    if X.shape[1] > _MAX_COMPONENTS:
        averaging = sp.block_diag([(operator + sp.eye_array(operator.shape[0])) / 2 for operator in operators], "csr")
        averaging = averaging.astype(np.float32)
        axes = np.random.default_rng(0).standard_normal((X.shape[1], _MAX_COMPONENTS), np.float32)
        for _ in range(_SUBSPACE_ITERATIONS):
            axes = la.qr(X.T @ (averaging @ (averaging @ (X @ axes))), mode="economic", check_finite=False)[0]
        X = X @ axes
    return np.split(X.toarray() if sp.issparse(X) else X, [operators[0].shape[0]])


def _weight_attributes(matrices: list[Any]) -> tuple[Any, bool]:
    """Stack the domains' attributes. Return them, and whether they are sparse counts, which get TF-IDF weights."""
    is_sparse = any(map(sp.issparse, matrices))
    X: Any = sp.vstack(list(map(sp.csr_array, matrices)), "csr") if is_sparse else np.vstack(matrices)
    is_mostly_zero = 2 * (X.count_nonzero() if is_sparse else np.count_nonzero(X)) < X.shape[0] * X.shape[1]
    is_text = bool(is_mostly_zero and X.min() >= 0 and X.shape[1] > _MAX_COMPONENTS)
    if is_mostly_zero:
        X = sp.csr_array(X)
        X = X[:, np.union1d(X.indices, [0])]
        X = TfidfTransformer().fit_transform(X) if is_text else X
    else:
        X = X.toarray() if is_sparse else X
        X = X - X.mean(axis=0)
    return (X / (abs(X).max() or 1)).astype(np.float32), is_text


def _make_design_matrix(rows: np.ndarray, normalize_each_row: bool) -> np.ndarray:
    """Scale `rows` to unit length, each or on average, and append a column of ones."""
    rows = normalize(rows) if normalize_each_row else rows / (np.sqrt(np.vdot(rows, rows) / len(rows)) or 1)
    return np.hstack([rows, np.ones((len(rows), 1), np.float32)])


def _compute_moments(design: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the means of x xᵀ and x yᵀ over the rows x of `design` and y of `targets`."""
    return design.T @ design / len(design), design.T @ targets / len(design)


def _fit_discriminant(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """Return the coefficients of regularised linear discriminant analysis, from the moments of `_compute_moments`.

    The last row is the intercept. Each row sums to 0 over the classes.
    """
    priors = np.maximum(cross[-1], _MIN_CLASS_PRIOR)
    means, n_features = cross[:-1] / priors, len(gram) - 1
    covariance = gram[:-1, :-1] - (means * priors) @ means.T + _SHRINKAGE / n_features * np.eye(n_features)
    slopes = np.linalg.solve(covariance, means)
    coefficients = np.vstack([slopes, np.log(priors) - np.sum(slopes * means, axis=0) / 2])
    return (coefficients - coefficients.mean(axis=1, keepdims=True)).astype(np.float32)


def _estimate_noise_fraction(scores: np.ndarray, one_hot: np.ndarray) -> float:
    """Return the within-class fraction of the variance of `scores`."""
    class_means = one_hot.T @ scores / np.maximum(one_hot.sum(axis=0), 1)[:, None]
    return float(np.sum((scores - one_hot @ class_means) ** 2) / (np.sum((scores - scores.mean(axis=0)) ** 2) or 1))


def _select_confident_nodes(scores: np.ndarray) -> np.ndarray:
    """Return the half of each predicted class that has the largest margin."""
    predicted, top_two = scores.argmax(axis=1), np.partition(scores, -2, axis=1)[:, -2:]
    margins = top_two[:, 1] - top_two[:, 0]
    medians = np.zeros(scores.shape[1])
    for code in np.unique(predicted):
        medians[code] = np.median(margins[predicted == code])
    return np.flatnonzero(margins >= medians[predicted])


def _scale_to_confidence(scores: np.ndarray, confidence: float) -> float:
    """Find the factor for `scores` at which the mean of the largest softmax probability is `confidence`."""

    def compute_excess(log_factor: float) -> float:
        return softmax(np.exp(log_factor) * scores, axis=1).max(axis=1).mean() - confidence

    low, high = -np.log(_MAX_LOGIT_SCALE), np.log(_MAX_LOGIT_SCALE)
    if compute_excess(low) >= 0 or compute_excess(high) <= 0:
        return float(np.exp(high if compute_excess(low) < 0 else low))
    return float(np.exp(brentq(compute_excess, low, high, xtol=0.01)))
