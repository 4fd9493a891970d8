"""Conversions between class codes, logits and probabilities. Matrices have shape (n_nodes, n_classes)."""

import numpy as np
from scipy.optimize import brentq

from gda_core.methods.adapter.constants import LABEL_NOISE, LOGIT_SCALE, MIN_EXPONENT, N_ITERATIONS

_PROPORTION_KL_SCALE = 0.05  # the Kullback-Leibler divergence at which the weight of the proportions is 1/e


def encode_one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """One-hot encode `codes`. An unknown label (-1) gives a row of zeros."""
    return (codes[:, None] == np.arange(n_classes)).astype(float)


def encode_centered_one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """One-hot encode `codes` and subtract 1 / `n_classes`."""
    return encode_one_hot(codes, n_classes) - 1 / n_classes


def compute_probabilities(logits: np.ndarray) -> np.ndarray:
    """Compute the row-wise softmax of `logits`, clipped so that no probability is zero."""
    row_maxima = np.asfortranarray(logits).max(axis=1, keepdims=True)  # much faster than reducing short rows
    weights = np.exp(np.maximum(logits - row_maxima, MIN_EXPONENT))
    return weights / (weights @ np.ones(logits.shape[1]))[:, None]


def compute_log_likelihoods(logits: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Compute the log-probability of each of `codes` under `logits`, allowing for `LABEL_NOISE`."""
    probabilities = compute_probabilities(logits)[np.arange(len(codes)), codes]
    return np.log((1 - LABEL_NOISE) * probabilities + LABEL_NOISE / logits.shape[1])


def compute_normalized_error(logits: np.ndarray, codes: np.ndarray) -> float:
    """Compute the error rate of `logits` against `codes`, divided by the chance error rate 1 − 1 / n_classes."""
    return float(np.mean(logits.argmax(axis=1) != codes)) / (1 - 1 / logits.shape[1])


def match_class_proportions(
    logits: np.ndarray, proportions: np.ndarray | None, confidence: float = 1.0, *, is_known: bool = False
) -> tuple[np.ndarray, float]:
    """Shift `logits` towards the class `proportions` by Sinkhorn scaling; return them and the weight of the shift.

    Unless `is_known`, the weight is at most `confidence`, and falls with the divergence between `proportions` and the
    predicted class frequencies.
    """
    if proportions is None:
        return logits, 0.0
    proportions = proportions + 1e-9
    probabilities, scales = compute_probabilities(logits), np.ones(len(proportions))
    class_counts = np.bincount(logits.argmax(axis=1), minlength=len(scales)) + 1
    divergence = proportions @ np.log(proportions * class_counts.sum() / class_counts)
    weight = 1.0 if is_known else confidence * float(np.exp(-((divergence / _PROPORTION_KL_SCALE) ** 2)))
    for _ in range(N_ITERATIONS):
        scales = proportions * len(logits) / (probabilities.T @ (1 / (probabilities @ scales)))
    return logits + weight * np.log(scales), weight


def fit_logit_scale(scores: np.ndarray, codes: np.ndarray) -> float:
    """Fit the factor on `scores` that minimises the log loss on `codes`, up to `LOGIT_SCALE`."""
    targets = encode_one_hot(codes, scores.shape[1])

    def compute_derivative(scale: float) -> float:
        return float(np.vdot(compute_probabilities(scale * scores) - targets, scores))

    if compute_derivative(0) >= 0:
        return 0.0
    return brentq(compute_derivative, 0, LOGIT_SCALE, rtol=0.01) if compute_derivative(LOGIT_SCALE) > 0 else LOGIT_SCALE
