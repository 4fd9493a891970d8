"""Compare each baseline with an independent implementation or a closed form."""

import sys

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import SVC

from gda_core import (
    SDADAGL,
    Domain,
    InputError,
    baselines,
    get_method_class,
    list_method_names,
    load_dataset,
    make_method,
)
from gda_core.baselines import aligned, svm, target_only
from gda_core.baselines.target_only import compute_poisson_scores

BASELINE_NAMES = [name for name in list_method_names() if get_method_class(name).__name__ in baselines.__all__]


@pytest.fixture
def task():
    return load_dataset("gaussians", size=80, angle=40).reveal(3, 1)


def predict_unlabelled(name, task, **parameters):
    return make_method(name, **parameters).fit(task.target, source=task.source).transduction_[~task.target.known]


def predict_with_svc(train, labels, points):
    return SVC(C=10, gamma=1 / train.var(axis=0).sum()).fit(train, labels).predict(points)


def predict_with_pooled_svc(source, target, task):
    known = task.target.known
    return predict_with_svc(np.r_[source, target[known]], np.r_[task.source.y, task.target.y[known]], target[~known])


def test_svm_baselines_match_scikit_learn(task):
    source, target, known = task.source.X, task.target.X, task.target.known
    assert (predict_unlabelled("source-svm", task) == predict_with_svc(source, task.source.y, target[~known])).all()
    assert (
        predict_unlabelled("target-svm", task) == predict_with_svc(target[known], task.target.y[known], target[~known])
    ).all()
    assert (predict_unlabelled("pooled-svm", task) == predict_with_pooled_svc(source, target, task)).all()


def test_easy_adapt_is_a_linear_svm_on_three_copies_of_the_kernels_features(task):
    source, target, known = task.source.X, task.target.X, task.target.known
    gamma = 1 / np.r_[source, target[known]].var(axis=0).sum()
    mapped = Nystroem(gamma=gamma, n_components=160, random_state=0).fit_transform(np.r_[source, target])
    s, t = mapped[:80], mapped[80:]
    s, t = np.c_[s, s, 0 * s], np.c_[t, 0 * t, t]
    classifier = SVC(C=10, kernel="linear").fit(np.r_[s, t[known]], np.r_[task.source.y, task.target.y[known]])
    assert (predict_unlabelled("easy-adapt", task) == classifier.predict(t[~known])).all()


def test_nearest_neighbor_matches_brute_force(task):
    X, known = task.target.X, task.target.known
    assert (
        predict_unlabelled("nearest-neighbor", task) == task.target.y[known][cdist(X[~known], X[known]).argmin(1)]
    ).all()


def test_label_spreading_reaches_its_closed_form(task):
    model = make_method("label-spreading", spreading=0.9).fit(task.target)
    adjacency = np.eye(80) - task.target.geometry.get_graph(10).compute_laplacian().toarray()
    scores = np.linalg.solve(np.eye(80) - 0.9 * adjacency, task.target.y[:, None] == [0, 1])
    unlabelled = ~task.target.known
    assert model.label_distributions_[unlabelled] == pytest.approx(
        (scores / scores.sum(1)[:, None])[unlabelled], abs=5e-3
    )


def test_poisson_scores_solve_the_poisson_equation(task):
    graph, known = task.target.geometry.get_graph(25), task.target.known
    one_hot = np.eye(2)[task.target.y[known]]
    sources = np.zeros((80, 2))
    sources[known] = one_hot - one_hot.mean(axis=0)
    exact = np.linalg.pinv(graph.compute_laplacian(normalized=False).toarray()) @ sources
    exact -= np.average(exact, axis=0, weights=graph.degrees)
    assert compute_poisson_scores(graph, known, one_hot) == pytest.approx(exact, abs=0.02 * np.abs(exact).max())


@pytest.mark.slow
def test_poisson_learning_agrees_with_graphlearning():
    gl = pytest.importorskip("graphlearning")
    target = load_dataset("digits").reveal(1, 0).target
    known = np.flatnonzero(target.known)
    reference_model = gl.ssl.poisson(
        sp.csr_matrix(target.geometry.get_graph(10).to_matrix()), solver="gradient_descent"
    )
    expected = reference_model.fit_predict(known, target.y[known])
    assert (make_method("poisson").fit(target).transduction_ == expected)[~target.known].all()


def test_shuffled_source_is_sda_dagl_on_the_shuffled_task(task):
    shuffled = task.with_shuffled_source(0)
    expected = SDADAGL(mu=3).fit(shuffled.target, source=shuffled.source).label_distributions_
    assert (
        make_method("shuffled-source", mu=3).fit(task.target, source=task.source).label_distributions_ == expected
    ).all()


def test_coral_whitens_and_recolours_the_source(task):
    source, target = (X - X.mean(axis=0) for X in (task.source.X, task.target.X))
    source_covariance, target_covariance = (
        0.9 * X.T @ X / 80 + 0.1 * X.var(axis=0).mean() * np.eye(3) for X in (source, target)
    )
    aligned_source = (
        source @ np.linalg.inv(scipy.linalg.sqrtm(source_covariance)) @ scipy.linalg.sqrtm(target_covariance)
    )
    assert (predict_unlabelled("coral", task) == predict_with_pooled_svc(aligned_source, target, task)).all()


def test_subspace_alignment_projects_onto_both_subspaces(task):
    source, target = (X - X.mean(axis=0) for X in (task.source.X, task.target.X))
    source_axes, target_axes = (np.linalg.svd(X)[2][:2].T for X in (source, target))
    assert (
        predict_unlabelled("subspace-alignment", task)
        == predict_with_pooled_svc(source @ source_axes @ source_axes.T @ target_axes, target @ target_axes, task)
    ).all()


def test_transport_between_equal_sizes_is_the_optimal_assignment(task):
    pytest.importorskip("ot")
    _, assignment = linear_sum_assignment(cdist(task.source.X, task.target.X, "sqeuclidean"))
    assert (
        predict_unlabelled("optimal-transport", task)
        == predict_with_pooled_svc(task.target.X[assignment], task.target.X, task)
    ).all()


@pytest.mark.slow
@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 7), st.integers(1, 7), st.booleans())
def test_geodesic_flow_is_the_mean_projector_along_the_geodesic(seed, n_features, size, identical):
    start, end = np.linalg.qr(np.random.default_rng(seed).normal(size=(2, n_features, min(size, n_features))))[0]
    end = start if identical else end
    first, last = start @ start.T, end @ end.T
    # The direct rotation between two subspaces is the square root of the product of their reflections.
    generator = scipy.linalg.logm((2 * last - np.eye(n_features)) @ (2 * first - np.eye(n_features))).real / 2
    times, weights = np.polynomial.legendre.leggauss(12)
    rotations = [scipy.linalg.expm(generator * (time + 1) / 2) for time in times]
    mean = sum(weight / 2 * rotation @ first @ rotation.T for weight, rotation in zip(weights, rotations, strict=True))
    assert aligned.compute_geodesic_flow_kernel(start, end) == pytest.approx(mean, abs=1e-7)


@pytest.mark.parametrize("name", BASELINE_NAMES)
def test_different_features_are_accepted_or_rejected_by_capability(name):
    task = load_dataset("bands", size=60).reveal(2)
    if get_method_class(name).needs_shared_features:
        with pytest.raises(InputError, match="same features in both domains, but the source has 2 and the target 3"):
            predict_unlabelled(name, task)
    else:
        assert set(predict_unlabelled(name, task)) <= {0, 1}


@pytest.mark.parametrize("name", BASELINE_NAMES)
def test_networks_are_accepted_or_rejected_by_capability(name):
    graph = nx.barbell_graph(10, 0)
    source, target = Domain(graph=graph, y=[0] * 10 + [1] * 10), Domain(graph=graph, y=[0, *[-1] * 18, 1])
    if not get_method_class(name).supports_networks:
        with pytest.raises(InputError, match="needs features, but the target is a network"):
            make_method(name).fit(target, source=source)
    else:
        assert make_method(name).fit(target, source=source).transduction_.tolist() == source.y.tolist()


def test_missing_pot_is_reported_with_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    X = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(InputError, match=r'pip install ".\[baselines\]"'):
        make_method("optimal-transport").fit(X, source=Domain(X + 1, np.arange(20) % 2))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(80, 6), (600, 200)], ids=["exact PCA", "randomized PCA"])
@pytest.mark.parametrize("name", ["coral", "subspace-alignment"])
def test_alignment_matches_skada(name, shape):
    rng = np.random.default_rng(0)
    X_source, X_target = rng.normal(size=(2, *shape)) @ rng.normal(size=(2, shape[1], shape[1])) + 3
    with sklearn.config_context():  # importing skada enables metadata routing globally
        skada = pytest.importorskip("skada")
        adapter = skada.CORALAdapter(reg=0.1) if name == "coral" else skada.SubspaceAlignmentAdapter(3, random_state=0)
        expected = adapter.fit_transform(np.r_[X_source, X_target], sample_domain=np.repeat([1, -2], shape[0]))
    model = make_method(name)
    model.settings_ = {"subspace_size": 3}
    np.testing.assert_allclose(np.vstack(model._align(X_source, X_target)), expected, atol=1e-9)


def test_poisson_learning_warns_if_it_does_not_converge():
    target = Domain(graph=nx.path_graph(3000), y=[0, 1, *[-1] * 2998])
    with pytest.warns(ConvergenceWarning, match="1,000 iterations"):
        make_method("poisson").fit(target)


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_poisson_learning_converges_within_each_component():
    graph = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(40))
    model = make_method("poisson").fit(Domain(graph=graph, y=[0, *[-1] * 43, 1]))
    assert model.transduction_.tolist() == [0] * 5 + [1] * 40


def test_label_spreading_warns_if_it_does_not_converge(task, monkeypatch):
    monkeypatch.setattr(target_only, "_SPREADING_TIME_CONSTANTS", 0.05)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        predict_unlabelled("label-spreading", task)


@pytest.mark.filterwarnings("ignore:numItermax", "ignore:invalid value")
def test_optimal_transport_warns_if_it_does_not_converge(task, monkeypatch):
    pytest.importorskip("ot")
    monkeypatch.setattr(aligned, "_TRANSPORT_MAX_ITER", 5)
    target = task.target.take(slice(None))  # a new cache
    with pytest.warns(ConvergenceWarning, match="5 iterations"):
        make_method("optimal-transport").fit(target, source=task.source)


@pytest.mark.parametrize("name", ["pooled-svm", "optimal-transport"])
def test_a_large_domain_is_sampled_with_a_note(name, monkeypatch):
    pytest.importorskip("ot")
    for module in (svm, aligned):
        monkeypatch.setattr(module, "MAX_ROWS", 50)
    task = load_dataset("gaussians", size=300, spread=0.3, angle=10).reveal(1)
    model = make_method(name).fit(task.target, source=task.source)
    assert "of the source's 300 labelled nodes" in " ".join(model.notes_)
    assert task.error(model.transduction_) < 0.1


def test_alignment_is_cached_across_labels_but_not_across_sources(task, monkeypatch):
    calls = []
    monkeypatch.setattr(aligned, "compute_geodesic_flow_kernel", lambda start, end: calls.append(1) or np.eye(3))
    target = task.target.take(slice(None))
    for source in (task.source, task.with_shuffled_source().source, Domain(-task.source.X, task.source.y)):
        make_method("geodesic-flow").fit(target, source=source)
    assert len(calls) == 2


@pytest.mark.parametrize("rows", [20, pytest.param(150, marks=pytest.mark.slow)])
def test_principal_components_of_wide_features_match_svd(rows):
    X = sp.random_array((2 * rows, 2500), density=0.02, format="csr", rng=0)
    coordinates = np.vstack(aligned.project_on_principal_components(X[:rows], X[rows:]))
    dense = X.toarray()
    left, values, _ = np.linalg.svd((dense - dense.mean(axis=0)) / np.sqrt(dense.var(axis=0).sum()), False)
    assert np.abs(coordinates) == pytest.approx(np.abs(left * values)[:, : min(256, 2 * rows - 1)], abs=1e-6)
