"""Bayesian estimation of the target's class proportions from class likelihoods, with a prior that allows zeros."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit, gammaln

from gda_core.methods.adapter.constants import MAX_LOG_ODDS

_EM_ITERATIONS = 30
_PRESENCE_LOG_ODDS = 1.0  # the prior log-odds that a class occurs in the target, given a label shift


class LabelShift(NamedTuple):
    """A posterior over the target's classes.

    It holds their mean `proportions`, the `probability` that these differ from the source's, and each class's
    `presence`: twice the probability that it occurs, up to 1.
    """

    proportions: np.ndarray
    probability: float
    presence: np.ndarray

    @property
    def source_weight(self) -> float:
        """The weight of the source's proportions: 1 unless a label shift is more probable than not."""
        return min(1, 2 * (1 - self.probability))


def estimate_label_shift(
    likelihoods: np.ndarray, sample_size: float, source_proportions: np.ndarray, label_counts: np.ndarray
) -> LabelShift:
    """Compare `source_proportions` with proportions from a uniform Dirichlet prior, by variational Bayes.

    `likelihoods` holds p(x | class) for each target node, up to a factor per row. The nodes count as `sample_size`
    independent observations. A class with a positive entry in `label_counts` is certainly present.
    """
    n_nodes, n_classes = likelihoods.shape
    counts = np.zeros(n_classes)
    for _ in range(_EM_ITERATIONS):
        weights = np.exp(digamma(1 + counts))
        frequencies = weights * ((1 / (likelihoods @ weights)) @ likelihoods) / n_nodes
        counts = sample_size * frequencies
    log_weights = digamma(1 + counts) - digamma(n_classes + sample_size)
    divergence = (
        gammaln(n_classes + sample_size) - gammaln(n_classes) - gammaln(1 + counts).sum() + counts @ log_weights
    )
    log_ratios = np.log(likelihoods @ np.exp(log_weights)) - np.log(likelihoods @ source_proportions)
    probability = float(expit(sample_size * log_ratios.mean() - divergence))

    # A class is kept if removing it costs more likelihood than the Occam factor of its proportion gains.
    responsibilities = likelihoods * frequencies / (likelihoods @ frequencies)[:, None]
    removal_cost = sample_size * (np.log(1 + 1e-9 - frequencies) - np.log(1 + 1e-9 - responsibilities).mean(axis=0))
    # The evidence of a class having no label is bounded, because the user may not have looked for it yet.
    label_evidence = min(-label_counts.sum() * np.log1p(-1 / n_classes), MAX_LOG_ODDS)
    log_odds = _PRESENCE_LOG_ODDS + removal_cost - np.log1p(sample_size / n_classes) - label_evidence
    is_certain = label_counts > 0 if label_counts.any() else frequencies == frequencies.max()
    # A class that is more probably present than not keeps its whole proportion, which already reflects its rarity.
    presence = np.minimum(1, 2 * (1 - probability * np.where(is_certain, 0, expit(-log_odds))))
    proportions = probability * (1 + counts) / (n_classes + sample_size) + (1 - probability) * source_proportions
    return LabelShift(proportions, probability, presence)
