"""Each kind of shift changes only what it names."""

import numpy as np
import pytest

from gda_core.datasets.shifts import CLASS_MEANS, make_shifts


@pytest.mark.parametrize(
    ("kind", "expected_counts", "expected_means"),
    [
        ("none", [1000, 1000], CLASS_MEANS[:2]),
        ("covariate", [1000, 1000], [[-1.5, 1.5], [1.5, 1.5]]),
        ("label", [1800, 200], CLASS_MEANS[:2]),
        ("feature", [1000, 1000], [[4.5, 0], [7.5, 0]]),
        ("new-class", [800, 800, 400], CLASS_MEANS),
        ("swapped", [1000, 1000], CLASS_MEANS[1::-1]),
    ],
)
def test_target_has_the_stated_counts_and_means(kind, expected_counts, expected_means):
    source, target = make_shifts(size=2000, kind=kind, data_seed=0)
    assert np.bincount(source.y).tolist() == [1000, 1000]
    assert np.bincount(target.y).tolist() == expected_counts
    means = [target.X[target.y == code].mean(axis=0) for code in range(len(expected_counts))]
    np.testing.assert_allclose(means, expected_means, atol=0.25)
