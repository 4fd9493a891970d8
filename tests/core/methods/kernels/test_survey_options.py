"""The survey's 0/1 graph, repeated labels and out-of-sample classifier, against dense formulas."""

import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.neighbors import NearestNeighbors

from gda_core import EigenvectorRegression, InputError, OrderConstrainedKernel, SpectralKernel, Tikhonov

X = np.random.default_rng(0).normal(size=(60, 2))
Y = np.where(np.arange(60) < 8, X[:, 0] > 0, -1)
SEARCH = NearestNeighbors(n_neighbors=5).fit(X)
ADJACENCY = SEARCH.kneighbors_graph().maximum(SEARCH.kneighbors_graph().T).toarray()
SETTINGS = {"n_neighbors": 5, "edge_weights": "binary", "gamma": 0.01}


def test_repeated_labels_on_the_binary_graph_match_equation_17():
    repeated_labels = [(0, 1 - Y[0]), (0, 1 - Y[0]), (3, Y[3])]
    Tikhonov(n_neighbors=5).fit(X, Y)
    model = Tikhonov(**SETTINGS).fit(X, Y, repeated_labels=repeated_labels)
    nodes, labels = np.array([*enumerate(Y[:8]), *repeated_labels]).T
    centered = 2.0 * (labels - labels.mean())
    inverse = np.linalg.inv(np.diag(np.bincount(nodes, minlength=60)) + len(nodes) * 0.01 * laplacian(ADJACENCY))
    label_sums = np.bincount(nodes, centered, 60)
    multiplier = -np.sum(inverse @ label_sums) / inverse.sum()
    np.testing.assert_allclose(model.scores_[:, 1], inverse @ (label_sums + multiplier), atol=1e-6)
    assert model.transduction_[0] == 1 - Y[0]
    assert model.label_distributions_[0, Y[0]] == pytest.approx(1 / 3)
    assert "kγλ₂ > 3" in model.stability_bound().unmet[0]


@pytest.mark.parametrize("estimator", [EigenvectorRegression, OrderConstrainedKernel, SpectralKernel, Tikhonov])
def test_repeating_every_label_leaves_the_mean_loss_unchanged(estimator):
    repeated = estimator().fit(X, Y, repeated_labels=list(enumerate(Y[:8])))
    np.testing.assert_allclose(repeated.scores_, estimator().fit(X, Y).scores_, atol=1e-5)


@pytest.mark.parametrize(
    ("repeated_labels", "message"),
    [([1, 2], "pairs"), ([(20, 1)], "node 20"), ([(0.5, 1)], "node 0.5"), ([(0, "cat")], "label 'cat'")],
)
def test_invalid_repeated_labels_are_rejected(repeated_labels, message):
    with pytest.raises(InputError, match=message):
        Tikhonov().fit(X, Y, repeated_labels=repeated_labels)


def test_out_of_sample_scores_are_the_kernel_expansion_23():
    X_new = np.random.default_rng(1).normal(size=(30, 2))
    model = SpectralKernel(**SETTINGS, sigma2=10, out_of_sample="kernel").fit(X, Y)
    K = np.linalg.inv(np.eye(60) + 10 * laplacian(ADJACENCY, normed=True))
    coefficients = np.linalg.solve(K[:8, :8] + 8 * 0.01 * np.eye(8), 2 * (Y[:8] - Y[:8].mean()))
    expected = SEARCH.kneighbors_graph(X_new) @ K[:, :8] / 5 @ coefficients
    np.testing.assert_allclose(model.predict_scores(X_new)[:, 1], expected, atol=1e-6)
    np.testing.assert_array_equal(model.predict(X_new), expected > 0)
    np.testing.assert_allclose(model.predict_scores(X), model.scores_)
