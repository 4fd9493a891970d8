"""GraphAdapter through its public interface."""

import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from gda_core import Domain, GraphAdapter, InputError, ParameterError, Task, load_dataset, make_method
from gda_core.methods.adapter import BASE_CLASSIFIER_DESCRIPTIONS


def fit_adapter(task, **settings):
    return GraphAdapter(**settings).fit(task.target, source=task.source)


def compute_error(task, model=None):
    return task.error((model or GraphAdapter()).fit(task.target, source=task.source).transduction_)


def make_domain_data(class_sizes, seed, cluster_std=1.0, n_features=12):
    centers = 4 * np.eye(len(class_sizes), n_features)
    return make_blobs(class_sizes, centers=centers, cluster_std=cluster_std, random_state=seed)


def make_task(source, target):
    return Task("pair", Domain(*source), Domain(target[0]), target[1])


@pytest.fixture(scope="module")
def digits():
    return load_dataset("digits")


@pytest.mark.slow
@parametrize_with_checks(
    [GraphAdapter()],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "It uses -1 as a class, which here means unknown."},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_spectral_transfer_halves_the_error_of_poisson_learning_on_bands():
    tasks = [load_dataset("bands").reveal(2, seed) for seed in range(8)]
    adapter_error = np.mean([compute_error(task) for task in tasks])
    assert adapter_error < np.mean([compute_error(task, make_method("poisson")) for task in tasks]) / 2
    assert adapter_error < np.mean([compute_error(task.with_shuffled_source()) for task in tasks]) / 2


def test_shuffled_source_gets_no_weight_and_causes_no_negative_transfer(digits):
    task = digits.reveal(3).with_shuffled_source()
    assert fit_adapter(task).trust_["graph"] > 0.95
    assert compute_error(task) < compute_error(task, make_method("poisson"))


def test_feature_classifier_gets_no_weight_under_concept_shift():
    X, y = make_domain_data([60] * 4, 0)
    task = make_task((X, (y + 1) % 4), make_domain_data([60] * 4, 1)).reveal(2)
    assert fit_adapter(task).trust_["features"] < 0.05
    assert compute_error(task) < 0.05


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_one_label_per_class_usually_rejects_a_confident_but_wrong_feature_classifier(load):
    X, y = load(return_X_y=True)
    X, in_source = scale(X), np.arange(len(y)) % 2 == 0
    in_target = ~in_source & (np.random.default_rng(0).random(len(y)) < np.take([0.3, 0.5, 1], y))
    task = make_task((X[in_source], (y[in_source] + 1) % 3), (X[in_target], y[in_target]))
    assert np.median([fit_adapter(task.reveal(1, seed)).trust_["features"] for seed in range(5)]) < 0.05


def test_registration_transfers_labels_without_shared_features():
    X, y = make_moons((300, 100), noise=0.15, random_state=1)
    X_3d = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(3, 2)))[0].T
    task = make_task(make_moons(400, noise=0.15, random_state=0), (X_3d, y))
    assert fit_adapter(task.reveal(2)).trust_["features"] == 0
    assert np.mean([compute_error(task.reveal(2, seed)) for seed in range(4)]) < 0.05


@pytest.mark.slow
def test_target_labels_override_a_reflection_that_matches_class_sizes():
    source, (X, y) = (make_moons(class_sizes, noise=0.12, random_state=0) for class_sizes in ((300, 100), (120, 360)))
    task = make_task(source, (X[:, ::-1], y))
    assert np.median([compute_error(task.reveal(1, seed)) for seed in range(7)]) < 0.1


@pytest.mark.parametrize(("class_sizes", "expected_weight"), [([80, 80, 80], 1), ([200, 30, 15], 0)])
def test_proportions_get_weight_only_if_they_match_the_target(class_sizes, expected_weight):
    task = make_task(make_domain_data([80] * 3, 0), make_domain_data(class_sizes, 1)).reveal(1)
    assert fit_adapter(task).trust_["proportions"] == pytest.approx(expected_weight, abs=0.05)
    assert compute_error(task) < 0.05


@pytest.mark.parametrize("labels_per_class", [0, 2])
@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array, lambda X: 1e-6 * X + 1])
@pytest.mark.parametrize(
    ("load", "keep_rates"),
    [(load_iris, [0.2, 0.3, 1]), (load_iris, [0, 1, 1]), (load_wine, [1, 0.2, 0.2]), (load_breast_cancer, [0.15, 1])],
)
@pytest.mark.slow
def test_label_shift_is_not_mistaken_for_feature_shift(load, keep_rates, convert, labels_per_class):
    X, y = load(return_X_y=True)
    X, in_source = scale(X), np.arange(len(y)) % 2 == 0
    in_target = ~in_source & (np.random.default_rng(0).random(len(y)) < np.take(keep_rates, y))
    task = make_task((convert(X[in_source]), y[in_source]), (convert(X[in_target]), y[in_target]))
    task = task.reveal(labels_per_class) if labels_per_class else task
    assert compute_error(task) < task.error(SVC().fit(X[in_source], y[in_source]).predict(X[in_target])) + 0.05


@pytest.mark.parametrize("class_sizes", [[400, 40], [400, 0]])
def test_error_is_near_the_bayes_error_under_label_shift(class_sizes):
    cluster_std, proportions = 1.6, np.array(class_sizes) / sum(class_sizes)
    task = make_task(make_domain_data([200, 200], 0, cluster_std), make_domain_data(class_sizes, 1, cluster_std))
    logits = 4 * (task.target.X[:, 1] - task.target.X[:, 0]) / cluster_std**2
    assert compute_error(task) < task.error((proportions[1] * np.exp(logits) > proportions[0]).astype(int)) + 0.02


@pytest.mark.parametrize("n_features", [3, 12])
@pytest.mark.parametrize("seed", range(4))
def test_fit_with_no_target_labels(n_features, seed):
    """Use symmetric classes, for which an incorrect registration has the same error as the correct one."""
    task = make_task(
        make_domain_data([16] * 3, seed, n_features=n_features),
        make_domain_data([14] * 3, seed + 9, n_features=n_features),
    )
    assert compute_error(task) < 0.1
    assert not fit_adapter(task).guesses_.any()


def test_fit_without_target_labels_or_shared_features_raises():
    with pytest.raises(InputError, match="no labels and shares no features"):
        fit_adapter(make_task(make_domain_data([20] * 2, 0), make_domain_data([20] * 2, 1, n_features=5)))


def test_class_without_target_labels_is_predicted():
    task = make_task(make_domain_data([60] * 4, 0), make_domain_data([60] * 4, 1)).reveal(2)
    model = GraphAdapter().fit(task.target.X, np.where(task.target.y == 3, -1, task.target.y), source=task.source)
    assert np.mean(model.transduction_[task.truth == 3] == 3) > 0.9


def test_many_target_labels_override_partly_swapped_source_classes():
    X, y = make_domain_data([100] * 4, 0)
    task = make_task((X, np.array([1, 0, 2, 3])[y]), make_domain_data([400] * 4, 1))
    assert compute_error(task.reveal(200)) < 0.03


def test_network_is_classified_and_cross_class_edges_are_downweighted():
    graph = nx.planted_partition_graph(3, 60, 0.2, 0.02, seed=0)
    truth = np.repeat(np.arange(3), 60)
    task = Task("network", Domain(graph=graph, y=truth), Domain(graph=graph), truth).reveal(2)
    assert compute_error(task) < 0.05
    learnt = fit_adapter(task).history_[-1].target.graph
    cross_class = truth[learnt.i] != truth[learnt.j]
    assert learnt.w[cross_class].mean() < 0.3 * learnt.w[~cross_class].mean()


def test_sparse_domains_may_have_different_nonempty_columns():
    def make_word_counts(seed):
        rng, y = np.random.default_rng(seed), np.arange(150) % 3
        common, rare = 40 * y[:, None] + rng.integers(0, 60, (150, 15)), rng.integers(200, 3_000, (150, 5))
        return sp.csr_array((np.ones(3_000), np.hstack([common, rare]).ravel(), np.arange(151) * 20), (150, 3_000)), y

    assert compute_error(make_task(make_word_counts(0), make_word_counts(1))) < 0.05


def test_each_snapshot_holds_the_ensemble_weights(digits):
    model = fit_adapter(digits.reveal(2), max_iter=2)
    for snapshot in model.history_:
        weights = dict(snapshot.extras["trust"])
        assert list(weights) == list(BASE_CLASSIFIER_DESCRIPTIONS)
        assert 0 <= weights.pop("proportions") <= 1
        assert sum(weights.values()) == pytest.approx(1)
    assert model.trust_ == model.history_[-1].extras["trust"]
    assert pickle.loads(pickle.dumps(model)).trust_ == model.trust_
    with pytest.raises(NotFittedError):
        _ = GraphAdapter().trust_


@pytest.mark.parametrize("disabled_name", BASE_CLASSIFIER_DESCRIPTIONS)
@pytest.mark.slow
def test_base_classifier_can_be_disabled(digits, disabled_name):
    model = GraphAdapter()
    model.enabled_classifiers = tuple(name for name in BASE_CLASSIFIER_DESCRIPTIONS if name != disabled_name)
    assert compute_error(digits.reveal(2), model) < 0.3
    assert model.trust_[disabled_name] == 0


def test_pruning_removes_mainly_cross_class_edges(digits):
    update = fit_adapter(digits.reveal(2)).history_[1].target.update
    cross_class = digits.truth[update.before.i] != digits.truth[update.before.j]
    assert update.pruned[cross_class].mean() > 3 * update.pruned[~cross_class].mean() > 0


@pytest.mark.parametrize("w_min", [0.01, 0.5, 1])
@pytest.mark.slow
def test_pruning_keeps_nodes_connected_to_labels(digits, w_min):
    model = fit_adapter(digits.reveal(1), w_min=w_min, max_iter=2)
    assert model.history_[-1].target.graph.n_edges < model.history_[0].target.graph.n_edges
    np.testing.assert_array_equal(model.guesses_, model.history_[0].target.guesses)


@pytest.mark.parametrize("setting", [{"n_neighbors": 5}, {"n_components": 8}, {"w_min": 0.05}, {"max_iter": 3}])
@pytest.mark.slow
def test_every_parameter_has_an_effect(digits, setting):
    task = digits.reveal(1)
    assert (
        np.abs(fit_adapter(task, **setting).label_distributions_ - fit_adapter(task).label_distributions_).max() > 0.05
    )


@pytest.mark.parametrize("cluster_std", [1.0, 1.8, 2.6])
def test_mean_confidence_matches_accuracy(cluster_std):
    task = make_task(make_domain_data([150] * 4, 0, cluster_std), make_domain_data([150] * 4, 1, cluster_std)).reveal(2)
    assert fit_adapter(task).label_distributions_.max(axis=1).mean() == pytest.approx(1 - compute_error(task), abs=0.07)


def test_suggestions_are_distinct_unlabelled_nodes(digits):
    task = digits.reveal(1)
    model = fit_adapter(task)
    nodes = model.suggest(20)
    assert len(set(nodes)) == 20
    assert not task.target.known[nodes].any()
    assert list(model.suggest()) == [nodes[0]]
    with pytest.raises(ParameterError, match="n must be"):
        model.suggest(-1)


def test_suggestions_are_limited_to_the_number_of_unlabelled_nodes():
    task = make_task(make_domain_data([10] * 2, 0), make_domain_data([10] * 2, 1))
    assert len(fit_adapter(task.reveal(9)).suggest(5)) == 2
    assert len(fit_adapter(task.reveal(10)).suggest()) == 0


def test_suggestions_cover_unlabelled_clusters():
    X, cluster = make_domain_data([200, 200, 40, 40], 0, cluster_std=0.7)
    y = np.full(len(X), -1)
    y[[np.argmax(cluster == 0), np.argmax(cluster == 1)]] = 0, 1
    assert set(cluster[GraphAdapter().fit(X, y).suggest(4)]) >= {2, 3}
