import numpy as np
import pytest
from scipy.special import softmax

from gda_core.methods.adapter.ensemble import BasePrediction, apply_temperature_scaling, average_logits


def test_averaged_classes_are_invariant_to_logit_scale():
    logits_a, logits_b = (np.random.default_rng(seed).normal(size=(100, 4)) for seed in (0, 1))

    def predict_classes(scale):
        predictions = {
            "a": BasePrediction(logits_a, np.zeros(0), 0),
            "b": BasePrediction(scale * logits_b, np.zeros(0), 0),
        }
        return average_logits(predictions, {"a": 0.8, "b": 0.2}).argmax(axis=1)

    np.testing.assert_array_equal(predict_classes(1), predict_classes(100))


@pytest.mark.parametrize("error", [0, 0.3, 1])
def test_temperature_scaling_keeps_classes_and_never_increases_confidence(error):
    logits = 8 * np.random.default_rng(0).normal(size=(200, 4))
    scaled = apply_temperature_scaling(logits, error)
    np.testing.assert_array_equal(scaled.argmax(axis=1), logits.argmax(axis=1))
    before, after = (softmax(each, axis=1).max(axis=1).mean() for each in (logits, scaled))
    assert after == pytest.approx(min(before, 1 - min(error, 0.98) * 3 / 4), abs=0.01)
