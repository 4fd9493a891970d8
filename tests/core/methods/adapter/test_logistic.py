import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from gda_core.methods.adapter.logistic import PENALTY, LogisticClassifier


def fit_reference(X, y, weights):
    model = LogisticRegression(C=1 / PENALTY, fit_intercept=False, tol=1e-6, max_iter=500)
    return model.fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("seed", range(2))
def test_fit_and_leave_one_out_approximate_scikit_learn(seed):
    rng, y = np.random.default_rng(seed), np.arange(90) % 3
    X, weights = (rng.normal(size=(90, 10)) + np.eye(3, 10)[y]) / 3, rng.uniform(1, 2, 90)
    design, model = np.column_stack([X, np.ones(90)]), LogisticClassifier(X, y, weights, np.zeros((11, 3)))
    in_sample = fit_reference(design, y, weights).predict_proba(design)
    np.testing.assert_allclose(softmax(model.predict_logits(X), axis=1), in_sample, atol=0.05)
    held_out = [
        fit_reference(*(np.delete(each, row, 0) for each in (design, y, weights))).predict_proba(design[[row]])[0]
        for row in range(12)
    ]
    approximation = softmax(model.predict_leave_one_out(slice(12)), axis=1)
    assert np.abs(approximation - held_out).mean() < np.abs(in_sample[:12] - held_out).mean() / 2
