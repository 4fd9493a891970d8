"""Cross-validation over the known target labels."""

import numpy as np
import pytest

from gda_core import SDA, Domain
from gda_core.data.task import Task
from gda_core.datasets import load_dataset
from gda_core.model_selection import cross_validate_labels


@pytest.mark.parametrize("n_flipped", [0, 2])
def test_error_equals_the_fraction_of_flipped_labels(n_flipped):
    truth = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 2)) + 30 * truth[:, None]
    y = np.where(np.arange(80) < 20, truth, -1)
    y[:n_flipped] = 1 - y[:n_flipped]
    *_, result = cross_validate_labels(SDA(), Task("t", Domain(X, truth), Domain(X, y)))
    assert (result.n_labels, list(result.errors)) == (20, [n_flipped / 20])


def test_only_label_of_a_class_is_never_held_out():
    assert not any(cross_validate_labels(SDA(), load_dataset("moons", size=60).reveal(1)))
