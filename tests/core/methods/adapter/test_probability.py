import numpy as np
from scipy.special import softmax

from gda_core.methods.adapter.probability import match_class_proportions


def test_sinkhorn_scaling_reaches_nearby_proportions():
    logits = np.random.default_rng(0).normal(size=(2_000, 3)) + np.array([0.1, 0, 0])
    balanced, weight = match_class_proportions(logits, np.full(3, 1 / 3))
    assert weight > 0.95
    np.testing.assert_allclose(softmax(balanced, axis=1).mean(axis=0), 1 / 3, atol=2e-3)
