"""The single-graph estimators: scikit-learn's checks, learnt graphs, new points and large graphs."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from gda_core.data.domain import Domain
from gda_core.datasets import load_dataset
from gda_core.errors import ParameterError
from gda_core.methods.kernels import EigenvectorRegression, OrderConstrainedKernel, SpectralKernel, Tikhonov
from gda_core.methods.kernels.parameters import KERNELS
from gda_core.registry import make_method

METHODS = [EigenvectorRegression, Tikhonov, SpectralKernel, OrderConstrainedKernel]
VARIANTS = [
    *(method() for method in METHODS),
    Tikhonov(smoother="power"),
    Tikhonov(smoother="heat"),
    SpectralKernel(kernel="diffusion", loss="svm"),
    SpectralKernel(kernel="random-walk"),
    OrderConstrainedKernel(loss="svm"),
]


@pytest.mark.slow
@parametrize_with_checks(
    [*(method() for method in METHODS), SpectralKernel(loss="svm")],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "It uses -1 as a class; here that means unknown."},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", VARIANTS, ids=repr)
@pytest.mark.slow
def test_ten_classes_are_predicted_for_nodes_and_new_points(model):
    task = load_dataset("digits", shift="none").reveal(5)
    model = clone(model).fit(task.target)
    assert task.error(model.transduction_) < 0.2
    assert model.score(task.source.X, task.source.y) > 0.8


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_learnt_graph_halves_the_error_of_the_initial_graph(method):
    task = load_dataset("turntable").reveal(2)
    learnt_graph = make_method("sda-dagl").fit(task.target, source=task.source).history_[-1].target.graph
    initial_model = method().fit(task.target)
    learnt_model = method().fit(Domain(task.target.X, task.target.y, graph=learnt_graph))
    assert task.error(learnt_model.transduction_) < task.error(initial_model.transduction_) / 2
    assert (learnt_model.predict(task.target.X) == learnt_model.transduction_).all()


@pytest.mark.parametrize("model", VARIANTS, ids=repr)
def test_class_without_target_labels_is_never_predicted(model):
    task = load_dataset("manifolds").reveal(2)
    for labelled_classes in ([0, 2], [1]):
        target = task.target.with_labels(np.where(np.isin(task.target.y, labelled_classes), task.target.y, -1))
        fitted = clone(model).fit(target, source=task.source)
        assert fitted.classes_.tolist() == [0, 1, 2]
        assert set(fitted.transduction_) == set(labelled_classes)
        assert fitted.label_distributions_.sum(axis=1) == pytest.approx(1)


def test_nodes_beyond_walk_steps_are_marked_unreachable():
    y = np.r_[0, np.full(98, -1), 1]
    model = SpectralKernel(kernel="random-walk", walk_steps=4).fit(Domain(graph=np.eye(100, k=1), y=y))
    assert np.flatnonzero(~model.guesses_).tolist() == [0, 1, 2, 3, 4, 95, 96, 97, 98, 99]
    assert "90 of 100 target nodes have zero kernel similarity" in model.notes_[-1]


@pytest.mark.parametrize("kernel", ["random-walk", "inverse-cosine"])
def test_combinatorial_laplacian_raises_for_normalized_only_kernels(kernel):
    with pytest.raises(ParameterError, match="must be normalized"):
        SpectralKernel(kernel=kernel, laplacian="combinatorial").fit(load_dataset("moons").reveal(2).target)


@pytest.mark.parametrize("model", [*VARIANTS, *(SpectralKernel(kernel=kernel) for kernel in KERNELS)], ids=repr)
@pytest.mark.slow
def test_results_are_finite_at_parameter_bounds(model):
    task = load_dataset("moons", size=80).reveal(2)
    for parameter in model.parameters:
        for value in () if parameter.choices else (parameter.low, parameter.high):
            fitted = clone(model).set_params(**{parameter.name: value}).fit(task.target)
            assert fitted.label_distributions_.sum(axis=1) == pytest.approx(1), (parameter.name, value)
            assert 0 <= fitted.kernel_alignment_ <= 1 + 1e-9


@pytest.mark.slow
@pytest.mark.parametrize("n_labels", [10, 6000])
def test_peak_memory_is_below_that_of_a_dense_kernel(n_labels):
    n, rng = 12_000, np.random.default_rng(0)
    truth = np.arange(n) % 2
    starts = np.repeat(np.arange(n), 5)
    ends = 2 * rng.integers(n // 2, size=5 * n) + (truth[starts] ^ (rng.random(5 * n) < 0.01))
    domain = Domain(graph=sp.coo_array((np.ones(5 * n), (starts, ends)), shape=(n, n)))
    domain = domain.with_labels(np.where(np.arange(n) < n_labels, truth, -1))
    for method in METHODS:
        tracemalloc.start()
        model = method().fit(domain)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < n * n
        assert np.mean(model.transduction_ == truth) > 0.95
    model, is_truncated = Tikhonov().fit(domain), n_labels > 10
    assert (model.kernel_.remainder is None) == is_truncated
    assert len(model.notes_) == is_truncated
