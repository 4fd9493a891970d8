"""The classifier on edges and attributes, against dense solvers and on stochastic block models."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from gda_core import Domain, GraphAdapter
from gda_core.data.problem import make_problem
from gda_core.methods.adapter import attributed

CLASS_MEANS = np.random.default_rng(9).normal(size=(3, 12)) / 2.5


def sample_network(seed, homophily, proportions=None, offset=0.0, n_nodes=600):
    """Return attributes, classes, and a graph in which a fraction `homophily` of the edges is forced within a class."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n_nodes, p=proportions)
    i = rng.integers(n_nodes, size=4 * n_nodes)
    j = [rng.choice(np.flatnonzero(y == y[node])) if rng.random() < homophily else rng.integers(n_nodes) for node in i]
    weights = sp.csr_array((np.ones(len(i)), (i, j)), shape=(n_nodes, n_nodes)).sign()
    return CLASS_MEANS[y] + rng.normal(size=(n_nodes, 12)) + offset, y, weights


def predict(source, target):
    problem = make_problem(Domain(target[0], graph=target[2]), Domain(*source[:2], graph=source[2]))
    return attributed.predict_from_attributes(problem)


def compute_errors(source, target):
    """Return the error of the classifier, and that of discriminant analysis on the attributes alone."""
    baseline = LinearDiscriminantAnalysis().fit(*source[:2]).predict(target[0])
    return np.mean(predict(source, target).logits.argmax(axis=1) != target[1]), np.mean(baseline != target[1])


def test_pagerank_approaches_the_dense_solution():
    X, _, weights = sample_network(0, 0.7, n_nodes=60)
    operator = attributed._make_operator(Domain(graph=weights).graph, 60)
    expected = 0.6 * np.linalg.solve(np.eye(60) - 0.4 * operator.toarray(), X)
    np.testing.assert_allclose(attributed.apply_pagerank(operator, X, 0.4), expected, atol=1e-3)


def test_discriminant_matches_scikit_learn(monkeypatch):
    monkeypatch.setattr(attributed, "_SHRINKAGE", 0)
    X, y, _ = sample_network(0, 0, proportions=[0.6, 0.3, 0.1])
    design = np.column_stack([X, np.ones(len(X))])
    coefficients = attributed._fit_discriminant(*attributed._compute_moments(design, np.eye(3)[y]))
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(softmax(design @ coefficients, axis=1), expected, atol=1e-5)


@pytest.mark.parametrize("shift", [{}, {"offset": 1.0}, {"proportions": [0.7, 0.2, 0.1]}])
def test_informative_edges_halve_the_error(shift):
    error, baseline_error = compute_errors(sample_network(0, 0.7), sample_network(1, 0.7, **shift))
    assert error < baseline_error / 2


@pytest.mark.parametrize("seed", range(1, 4))
def test_random_edges_do_no_harm(seed):
    source, target = sample_network(0, 0.7), sample_network(seed, 0)
    error, baseline_error = compute_errors(source, target)
    assert error < baseline_error + 0.02
    assert predict(source, target).filter_strength <= 0.15


def test_a_source_without_edges_still_uses_those_of_the_target():
    error, baseline_error = compute_errors((*sample_network(0, 0)[:2], None), sample_network(1, 0.7))
    assert error < baseline_error / 2


@pytest.mark.parametrize("convert", [lambda X: 1e6 * X, lambda X: X + 1e6, sp.csr_array])
def test_units_and_storage_do_not_change_the_result(convert):
    source, target = sample_network(0, 0.7), sample_network(1, 0.7)
    converted = predict((convert(source[0]), *source[1:]), (convert(target[0]), *target[1:]))
    np.testing.assert_allclose(converted.logits, predict(source, target).logits, atol=0.05, rtol=0.02)


def test_constant_attributes_give_finite_logits():
    source, target = sample_network(0, 0.7), sample_network(1, 0.7)
    assert np.isfinite(predict((0 * source[0], *source[1:]), (0 * target[0], *target[1:])).logits).all()


def reveal_labels(truth, label_count):
    return np.where(np.arange(len(truth)) < label_count, truth, -1)


@pytest.mark.parametrize("homophily", [0, 0.5])
def test_attributes_are_used_without_a_source(homophily):
    X, truth, weights = sample_network(1, homophily)
    y = reveal_labels(truth, 60)
    model, edges_only_model = (GraphAdapter().fit(Domain(features, y, graph=weights)) for features in (X, None))
    assert np.mean(model.transduction_ != truth) < 0.85 * np.mean(edges_only_model.transduction_ != truth)
    assert "attributes" in model.explanation_


def test_uninformative_attributes_do_no_harm_without_a_source():
    X, truth, weights = sample_network(1, 0.7)
    noise = np.random.default_rng(0).normal(size=X.shape)
    model = GraphAdapter().fit(Domain(noise, reveal_labels(truth, 30), graph=weights))
    assert np.mean(model.transduction_ != truth) < 0.05


def test_target_labels_correct_the_classifier_and_are_held_out():
    (X_source, y_source, source_weights), (X, truth, weights) = sample_network(0, 0.5), sample_network(1, 0.5)
    source = Domain(X_source * np.repeat([1, -1], [8, 4]), y_source, graph=source_weights)
    problem = make_problem(Domain(X, reveal_labels(truth, 200), graph=weights), source)
    prediction = attributed.predict_from_attributes(problem)
    misclassified = attributed.correct_with_labels(prediction, problem.target).argmax(axis=1) != truth
    assert misclassified[200:].mean() < 0.85 * np.mean(prediction.logits.argmax(axis=1) != truth)
    assert misclassified[:200].mean() > misclassified[200:].mean() / 2
