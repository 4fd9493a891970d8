"""The posterior over class proportions, given exact class likelihoods."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from gda_core.methods.adapter.label_shift import estimate_label_shift


def make_likelihoods(class_sizes, separation=3.0):
    y, n_classes = np.repeat(np.arange(len(class_sizes)), class_sizes), len(class_sizes)
    return np.exp(
        separation * (separation * np.eye(n_classes)[y] + np.random.default_rng(0).normal(size=(len(y), n_classes)))
    )


def estimate(class_sizes, label_counts=(0, 0, 0)):
    return estimate_label_shift(make_likelihoods(class_sizes), 100, np.full(3, 1 / 3), np.array(label_counts))


@pytest.mark.parametrize("class_sizes", [[420, 120, 60], [300, 300, 0], [600, 0, 0], [200, 200, 200]])
def test_proportions_and_missing_classes_are_recovered(class_sizes):
    label_shift = estimate(class_sizes)
    np.testing.assert_allclose(label_shift.proportions, np.divide(class_sizes, 600), atol=0.03)
    assert (label_shift.probability > 0.5) == (len(set(class_sizes)) > 1)
    assert (label_shift.presence > 0.5).tolist() == [size > 0 for size in class_sizes]


@pytest.mark.parametrize("class_sizes", [[20, 20], [26, 14], [30, 10]])
def test_posterior_matches_numerical_integration(class_sizes):
    likelihoods, grid = make_likelihoods(class_sizes), np.linspace(0, 1, 2_001)
    log_likelihoods = np.log(likelihoods @ [grid, 1 - grid]).sum(axis=0)
    expected = expit(logsumexp(log_likelihoods) - np.log(len(grid)) - log_likelihoods[1_000])
    label_shift = estimate_label_shift(likelihoods, 40, np.full(2, 0.5), np.zeros(2))
    assert label_shift.probability == pytest.approx(expected, abs=0.03)


def test_labels_are_evidence_of_presence_but_do_not_remove_a_large_class():
    assert estimate([300, 300, 0], [5, 5, 0]).presence[2] < estimate([300, 300, 0]).presence[2] / 10
    assert estimate([300, 300, 0], [5, 5, 1]).presence[2] == 1
    assert estimate([420, 120, 60], [500, 0, 0]).presence.min() > 0.99
