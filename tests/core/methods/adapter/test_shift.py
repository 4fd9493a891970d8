"""The inferred shift, the class prior, the novelty and the explanation, through GraphAdapter's public interface."""

import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression

from gda_core import Domain, GraphAdapter, ParameterError, load_dataset


def make_data(class_sizes, seed, cluster_std=1.0):
    return make_blobs(class_sizes, centers=6 * np.eye(len(class_sizes), 8), cluster_std=cluster_std, random_state=seed)


def fit_adapter(source, X, y=None, **settings):
    return GraphAdapter(**settings).fit(Domain(X, y), source=Domain(*source))


def reveal_labels(truth, per_class):
    nodes = np.concatenate([np.flatnonzero(truth == label)[:per_class] for label in np.unique(truth)])
    return np.where(np.isin(np.arange(len(truth)), nodes), truth, -1)


@pytest.mark.parametrize(
    ("expected", "class_sizes", "transform", "per_class"),
    [
        ("none", [80, 80, 80], lambda X: X, 0),
        ("label shift", [180, 40, 20], lambda X: X, 0),
        ("missing classes", [200, 0, 0], lambda X: X, 0),
        ("feature shift", [80, 80, 80], lambda X: 3 * X + 5, 0),
        ("registration", [80, 80, 80], lambda X: np.roll(X, 1, axis=1), 3),
    ],
)
def test_shift_is_inferred(expected, class_sizes, transform, per_class):
    X, truth = make_data(class_sizes, 1)
    model = fit_adapter(make_data([80] * 3, 0), transform(X), reveal_labels(truth, per_class))
    assert max(model.shift_, key=model.shift_.get) == expected
    assert sum(model.shift_.values()) == pytest.approx(1)
    assert np.mean(model.transduction_ != truth) < 0.02
    np.testing.assert_allclose(model.class_proportions_, np.divide(class_sizes, len(truth)), atol=0.03)
    assert f"{model.shift_[expected]:.0%}" in model.explanation_


def test_shuffled_source_is_reported_as_unusable():
    (X_source, y_source), (X, truth) = make_data([80] * 3, 0), make_data([80] * 3, 1)
    model = fit_adapter((X_source, np.random.default_rng(0).permutation(y_source)), X, reveal_labels(truth, 3))
    assert model.shift_["no usable source"] > 0.5


def test_covariate_shift_keeps_the_source_rule():
    X_source, X = (np.random.default_rng(mean).normal(mean, 1, (400, 2)) for mean in (0, 1))
    model = fit_adapter((X_source, (X_source[:, 0] > 0).astype(int)), X)
    assert np.mean(model.transduction_ != (X[:, 0] > 0)) < 0.05


def test_ambiguous_registration_has_low_confidence():
    X = (make_moons(400, noise=0.1, random_state=1)[0] - [0.5, 0.25]) @ [[0, 1], [-1, 0]] + [0.5, 0.25]
    assert fit_adapter(make_moons(400, noise=0.1, random_state=0), X).label_distributions_.max(axis=1).mean() < 0.8


def test_new_class_is_flagged_and_one_label_spreads_over_it():
    source, (X, truth) = make_data([80] * 3, 0, 0.6), make_data([60] * 4, 1, 0.6)
    np.testing.assert_array_equal(fit_adapter(source, X).novelty_ > 0.5, truth == 3)
    model = fit_adapter(source, X, np.where(np.arange(len(X)) == np.argmax(truth == 3), 3, -1))
    assert np.mean(model.transduction_ != truth) < 0.02


@pytest.mark.slow
def test_rare_source_class_is_predicted_and_is_not_novel():
    X, truth = make_data([60] * 3, 1)
    model = fit_adapter(make_data([3_000, 6, 3_000], 0), X)
    assert np.mean(model.transduction_ != truth) < 0.03
    assert model.novelty_.max() < 0.5


@pytest.mark.parametrize("class_prior", [{0: 9, 1: 1}, [0.9, 0.1, 0], "0=0.9, 1=0.1"])
def test_class_prior_sets_the_proportions(class_prior):
    model = fit_adapter(make_data([80] * 3, 0, 6), make_data([180, 20, 0], 1, 6)[0], class_prior=class_prior)
    np.testing.assert_allclose(model.class_proportions_, [0.9, 0.1, 0])
    assert np.mean(model.transduction_ == 0) > 0.85
    assert not model.label_distributions_[:, 2].any()


@pytest.mark.parametrize("target_classes", [[0, 2], "0, 2", "1"])
def test_target_classes_excludes_the_others(target_classes):
    model = fit_adapter(make_data([40] * 3, 0), make_data([40] * 3, 1)[0], target_classes=target_classes)
    assert set(model.transduction_) == ({1} if target_classes == "1" else {0, 2})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"class_prior": "7=1"}, "names '7'"),
        ({"class_prior": [1, 1]}, "has 2 values"),
        ({"class_prior": "0=-1"}, "non-negative"),
        ({"class_prior": [0, 0, 0]}, "must be positive"),
        ({"target_classes": [0]}, "has a target label"),
    ],
)
def test_invalid_class_parameter_raises(settings, message):
    with pytest.raises(ParameterError, match=message):
        fit_adapter(make_data([10] * 3, 0), *make_data([10] * 3, 1), **settings)


def test_unreachable_nodes_get_the_likeliest_class():
    graph = nx.disjoint_union(nx.random_partition_graph([20, 70], 0.4, 0.01, seed=0), nx.path_graph(5))
    y = np.full(95, -1)
    y[[0, 1, 20, 21]] = 0, 0, 1, 1
    model = GraphAdapter().fit(Domain(graph=graph, y=y))
    assert model.guesses_[90:].all()
    assert model.transduction_[90:].tolist() == [1] * 5


@pytest.mark.slow
def test_spectrum_is_refitted_on_the_learnt_graph():
    tasks = [load_dataset("spirals").reveal(3, seed) for seed in range(5)]
    assert (
        np.mean([task.error(GraphAdapter().fit(task.target, source=task.source).transduction_) for task in tasks])
        < 0.15
    )


@pytest.mark.parametrize("seed", range(3))
def test_unrelated_target_has_low_confidence_and_high_novelty(seed):
    source = make_blobs(120, n_features=12, centers=4, center_box=(-5, 5), random_state=seed)
    model = fit_adapter(source, make_blobs(80, n_features=12, centers=4, random_state=seed + 10)[0])
    assert model.label_distributions_.max(axis=1).mean() < 0.45
    assert np.mean(model.novelty_ > 0.5) > 0.9
    assert model.shift_["no usable source"] > 0.5


def test_novelty_is_measured_after_a_registration():
    X, truth = make_data([80] * 3, 1)
    model = fit_adapter(make_data([80] * 3, 0), np.roll(X, 4, axis=1), reveal_labels(truth, 3))
    assert model.shift_["registration"] > 0.5
    assert model.novelty_.max() < 0.5


@pytest.mark.slow
@pytest.mark.parametrize("per_class", [0, 20])
def test_imbalanced_source_does_not_bias_a_target_outside_it(per_class):
    """The target also varies along features that are constant in the source, as when missing values are imputed."""
    errors, baseline_errors = [], []
    for seed in range(5):
        X_source, y_source = make_blobs([50, 150], centers=1.2 * np.eye(2, 10), random_state=seed)
        X, truth = make_blobs([160, 140], centers=1.2 * np.eye(2, 10), random_state=seed + 10)
        X_source[:, 6:] = 0
        y = reveal_labels(truth, per_class)
        errors.append(np.mean((fit_adapter((X_source, y_source), X, y).transduction_ != truth)[y < 0]))
        baseline = LogisticRegression().fit(np.r_[X_source, X[y >= 0]], np.r_[y_source, y[y >= 0]])
        baseline_errors.append(np.mean((baseline.predict(X) != truth)[y < 0]))
    assert np.mean(errors) < np.mean(baseline_errors) + 0.02


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bands", "spirals"])
def test_many_labels_overcome_a_shuffled_source(name):
    errors = []
    for seed in range(5):
        task = load_dataset(name).reveal(20, seed)
        source = Domain(task.source.X, np.random.default_rng(seed).permutation(task.source.y))
        errors.append(task.error(GraphAdapter().fit(task.target, source=source).transduction_))
    assert np.mean(errors) < 0.13
