import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from gda_core.methods.adapter.kernel_ridge import KernelRidgeClassifier
from gda_core.methods.adapter.sampling import TrainingSet


def predict_reference(model, X, y, query):
    reference = KernelRidge(model.alpha, kernel="rbf", gamma=model.scale**2).fit(X, np.eye(3)[y] - 1 / 3)
    return model.logit_scale * reference.predict(query[None])[0]


@pytest.mark.parametrize("seed", range(3))
def test_held_out_predictions_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y_source, y_target, nodes = np.arange(50) % 3, np.arange(30) % 3, np.arange(6)
    X_source, X_target = (rng.normal(size=(len(y), 4)) + y[:, None] for y in (y_source, y_target))
    model = KernelRidgeClassifier(TrainingSet(X_source, y_source, 3))
    logits = model.predict_logits(X_target, nodes, y_target[nodes])
    assert model.logit_scale > 0
    for row in range(8):
        others = nodes[nodes != row]
        X, y = np.vstack([X_source, X_target[others]]), np.r_[y_source, y_target[others]]
        np.testing.assert_allclose(logits[row], predict_reference(model, X, y, X_target[row]), atol=1e-3)
        expected = predict_reference(model, np.delete(X_source, row, 0), np.delete(y_source, row), X_source[row])
        np.testing.assert_allclose(model.cv_logits[row], expected, atol=1e-3)


def test_bandwidth_resolves_a_checkerboard():
    X = np.random.default_rng(0).random((1_300, 2))
    y = (6 * X).astype(int).sum(axis=1) % 2
    model = KernelRidgeClassifier(TrainingSet.from_rows(X[:1_000], y[:1_000], 2, 1_000))
    assert np.mean(model.predict_logits(X[1_000:], y[:0], y[:0]).argmax(axis=1) != y[1_000:]) < 0.12


def test_log_prior_is_subtracted_only_where_the_source_covers_the_point():
    X, no_nodes = np.random.default_rng(0).normal(size=(200, 2)), np.zeros(0, int)
    model = KernelRidgeClassifier(TrainingSet.from_rows(X, (X[:, 0] > 1).astype(int), 2, 200))
    queries, log_prior = np.array([[0.0, 0.0], [50.0, 50.0]]), np.array([1.0, -1.0])
    plain, balanced = (model.predict_logits(queries, no_nodes, no_nodes, each) for each in (0.0, log_prior))
    np.testing.assert_allclose(plain - balanced, [log_prior, [0, 0]], atol=0.05)
