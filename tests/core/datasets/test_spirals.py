"""The spirals need both the source and a learnt graph, and respond to each main parameter."""

from functools import cache

import numpy as np
import pytest

from gda_core.datasets import load_dataset
from gda_core.datasets.spirals import BAND_BOUNDARIES, INNER_RADIUS
from gda_core.registry import make_method

DRAW_COUNT = 15


@cache
def compute_mean_errors(shuffle_source=False, **changes):
    """Return the error of SDA-DAGL by iteration, averaged over draws of the points and the labels."""
    errors = []
    for seed in range(DRAW_COUNT):
        task = load_dataset("spirals", data_seed=seed)
        task = task.reveal(task.settings["labels_per_class"], seed)
        task = task.with_shuffled_source(seed) if shuffle_source else task
        model = make_method("sda-dagl", **{**task.settings, **changes}).fit(task.target, source=task.source)
        errors.append([task.error(model.classes_[snapshot.target.predicted]) for snapshot in model.history_])
    return np.mean(errors, axis=0)


@pytest.mark.parametrize("turns", [1.0, 3.0, 5.0])
def test_points_are_evenly_spaced_along_the_spiral_and_classes_follow_the_bands(turns):
    task = load_dataset("spirals", turns=turns)
    points = task.target.X[:, 0] + 1j * task.target.X[:, 1]
    order = np.argsort(np.abs(points))
    t = (np.abs(points) - INNER_RADIUS) / (1 - INNER_RADIUS)
    assert np.allclose(points / np.abs(points), np.exp(2j * np.pi * turns * t), atol=1e-4)
    gaps = np.abs(np.diff(points[order]))
    assert gaps.min() > 0.45 * gaps.mean() and gaps.max() < 1.55 * gaps.mean()
    class_changes = np.flatnonzero(np.diff(task.truth[order])) + 1
    assert np.allclose(class_changes / len(points), BAND_BOUNDARIES, atol=1 / len(points))


@pytest.mark.slow
def test_error_is_at_most_a_third_of_sda_and_of_a_shuffled_source():
    errors = compute_mean_errors()
    assert errors[-1] <= errors[0] / 3  # Iteration 0 is SDA.
    assert errors[-1] <= compute_mean_errors(shuffle_source=True)[-1] / 3


@pytest.mark.slow
def test_gain_is_spread_over_at_least_four_iterations():
    errors = compute_mean_errors()
    gains = -np.diff(errors)
    assert np.sum(gains > 0.02) >= 4
    assert gains.max() < (errors[0] - errors[-1]) / 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [{"n_neighbors": 24}, {"mu": 1e-4}, {"d_min": 5}, {"d_max": 12}, {"w_min": 0.7}],
    ids=str,
)
def test_each_main_parameter_changes_the_final_error(change):
    assert compute_mean_errors(**change)[-1] > compute_mean_errors()[-1] + 0.03
