import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, nnls
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.estimator_checks import check_estimator

from gda_core import (
    SDA,
    Domain,
    EigenvectorRegressor,
    InputError,
    OrderConstrainedKernelRegressor,
    SDADAGLRegressor,
    SDARegressor,
    SpectralKernelRegressor,
    TikhonovRegressor,
    list_method_names,
    load_dataset,
    make_method,
)
from gda_core.methods.regression import REGRESSORS


@pytest.fixture(scope="module")
def task():
    return load_dataset("waves", size=120).reveal(15)


def compute_dense_laplacian(domain, normalized, graph=None):
    weights = (graph or domain.geometry.get_graph(10)).to_matrix().toarray()
    degrees = weights.sum(axis=1)
    laplacian = np.diag(degrees) - weights
    return laplacian / np.sqrt(np.outer(degrees, degrees)) if normalized else laplacian


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("regressor", REGRESSORS)
def test_scikit_learn_checks(regressor):
    assert is_regressor(regressor())
    assert not is_classifier(regressor())
    check_estimator(regressor())


@pytest.mark.parametrize("source_size", [120, 200])
@pytest.mark.parametrize("model", [SDARegressor(), SDADAGLRegressor(max_iter=2, fallback="never")])
def test_label_step_solves_the_stacked_least_squares_problem(task, model, source_size):
    source, target, mu = load_dataset("waves", size=source_size).source, task.target, 0.3
    model = clone(model).set_params(n_components=6, mu=mu).fit(target, source=source)
    snapshot = model.history_[-1]
    for state, domain in ((snapshot.source, source), (snapshot.target, target)):
        dense_basis = np.linalg.eigh(compute_dense_laplacian(domain, True, state.graph))[1][:, :6]
        np.testing.assert_allclose(np.abs(dense_basis.T @ state.aligned_basis), np.eye(6), atol=1e-3)
    source_basis = snapshot.source.aligned_basis
    target_basis, size_ratio = snapshot.target.aligned_basis, np.sqrt(120 / source_size)
    design = np.block(
        [
            [source_basis, np.zeros((source_size, 6))],
            [np.zeros((15, 6)), target_basis[target.known]],
            [np.sqrt(mu) * np.eye(6), -np.sqrt(mu) * np.eye(6)],
        ]
    )
    mean = source.y.mean()
    response = np.r_[source.y - mean, (target.y[target.known] - mean) / size_ratio, np.zeros(6)]
    expected = mean + size_ratio * target_basis @ np.linalg.lstsq(design, response)[0][6:]
    np.testing.assert_allclose(model.transduction_, np.where(target.known, target.y, expected), atol=1e-8)


def test_sda_dagl_weight_step_solves_the_linear_program(task):
    model = SDADAGLRegressor(max_iter=1, update="exact", d_min=2, d_max=4, mu_t=3).fit(task.target, source=task.source)
    state, weights = model.history_[0].target, model.history_[1].target.update.weights
    graph, values = state.graph, state.scores[:, 0] / np.sqrt(state.graph.degrees)
    agreement = values[graph.i] * values[graph.j]
    cost = 3 * graph.length - agreement / np.abs(agreement).mean()
    incidence = np.eye(120)[:, graph.i] + np.eye(120)[:, graph.j]
    expected = linprog(cost, np.vstack([incidence, -incidence]), np.repeat([4, -2], 120), bounds=(0, 1))
    np.testing.assert_allclose(weights, expected.x, atol=1e-6)


def test_tikhonov_solves_its_kkt_system_with_repeated_labels(task):
    target, gamma = task.target, 0.01
    nodes = np.flatnonzero(target.known)
    model = TikhonovRegressor(gamma=gamma).fit(target, repeated_labels=[(nodes[0], 2.5)])
    selection, labels = np.eye(120)[np.r_[nodes, nodes[0]]], np.r_[target.y[nodes], 2.5]
    hessian = selection.T @ selection + 16 * gamma * compute_dense_laplacian(target, False)
    system = np.block([[hessian, np.ones((120, 1))], [np.ones((1, 120)), np.zeros((1, 1))]])
    expected = labels.mean() + np.linalg.solve(system, np.r_[selection.T @ (labels - labels.mean()), 0])[:120]
    np.testing.assert_allclose(model.transduction_[~target.known], expected[~target.known], atol=1e-5)
    assert model.transduction_[nodes[0]] == pytest.approx((target.y[nodes[0]] + 2.5) / 2)
    assert model.stability_bound(task.truth).value > 0


def test_spectral_kernel_is_kernel_ridge_regression(task):
    known, labels = task.target.known, task.target.y[task.target.known]
    kernel = np.linalg.inv(np.eye(120) + 100 * compute_dense_laplacian(task.target, True))
    dual = np.linalg.solve(kernel[np.ix_(known, known)] + 15 * 1e-4 * np.eye(15), labels - labels.mean())
    predicted = SpectralKernelRegressor().fit(task.target).transduction_
    np.testing.assert_allclose(predicted[~known], (labels.mean() + kernel[:, known] @ dual)[~known], atol=1e-5)


def test_order_constrained_regressor_is_ridge_regression_on_the_best_aligned_kernel(task):
    known, labels = task.target.known, task.target.y[task.target.known]
    centred, basis = labels - labels.mean(), np.linalg.eigh(compute_dense_laplacian(task.target, True))[1][:, :8]
    # The feasible kernels are the cone of u₁u₁ᵀ and of the partial sums of uₖuₖᵀ from k = 2.
    generators = [basis[:, :1] @ basis[:, :1].T, *(basis[:, 1:end] @ basis[:, 1:end].T for end in range(2, 9))]
    design = np.column_stack([generator[np.ix_(known, known)].ravel() for generator in generators])
    kernel = np.tensordot(nnls(design, np.outer(centred, centred).ravel())[0], generators, 1)
    kernel *= 120 / np.trace(kernel)
    expected = kernel[:, known] @ np.linalg.solve(kernel[np.ix_(known, known)] + 15 * 0.01 * np.eye(15), centred)
    predicted = OrderConstrainedKernelRegressor(n_weights=8, gamma=0.01).fit(task.target).transduction_
    np.testing.assert_allclose(predicted[~known], labels.mean() + expected[~known], atol=1e-3)


def test_eigenvector_regressor_is_least_squares(task):
    known, labels = task.target.known, task.target.y[task.target.known]
    basis = np.linalg.eigh(compute_dense_laplacian(task.target, True))[1][:, :4]
    expected = labels.mean() + basis @ np.linalg.lstsq(basis[known], labels - labels.mean())[0]
    predicted = EigenvectorRegressor(n_components=4).fit(task.target).transduction_
    np.testing.assert_allclose(predicted[~known], expected[~known], atol=1e-4)


@pytest.mark.parametrize("model", [*(cls() for cls in REGRESSORS), SDADAGLRegressor(fallback="never", max_iter=2)])
def test_predictions_follow_a_change_of_unit(task, model):
    source, target = (domain.with_labels(273 + 40 * domain.y) for domain in (task.source, task.target))
    expected = 273 + 40 * clone(model).fit(task.target, source=task.source).transduction_
    np.testing.assert_allclose(clone(model).fit(target, source=source).transduction_, expected, atol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["sda-regressor", "sda-dagl-regressor"])
def test_rmse_is_at_most_half_that_of_a_shuffled_source(method):
    errors = []
    for seed in range(5):
        task = load_dataset("waves").reveal(6, seed)
        sources, model = (task.source, task.with_shuffled_source(seed).source), make_method(method, **task.settings)
        errors.append([task.error(model.fit(task.target, source=source).transduction_) for source in sources])
    error, shuffled_error = np.mean(errors, axis=0)
    assert error <= shuffled_error / 2


def test_stacked_arrays_equal_domains(task):
    X, y = np.vstack([task.source.X, task.target.X]), np.r_[task.source.y, task.target.y]
    predicted = SDARegressor().fit_predict(X, y, sample_domain=np.repeat([1, -1], 120))
    expected = SDARegressor().fit(task.target, source=task.source).transduction_
    np.testing.assert_allclose(predicted, np.r_[task.source.y, expected], atol=1e-6)


def test_minus_one_is_a_value_or_an_error():
    X, y = np.arange(5.0)[:, None], [-1, None, 1, None, 3]
    assert TikhonovRegressor().fit(X, y).labelled_mask_.tolist() == [True, False, True, False, True]
    with pytest.raises(InputError, match="continuous=True"):
        TikhonovRegressor().fit(Domain(X, y))


def test_a_copy_of_the_labels_is_excluded(task):
    frame = pd.DataFrame(task.source.X, columns=list("abc")).assign(kelvin=273 + task.source.y)
    model = SDARegressor().fit(frame, np.where(task.target.known, task.source.y, np.nan))
    assert any("kelvin" in note and "leaks" in note for note in model.notes_)


def test_label_type_must_match_the_method(task):
    with pytest.raises(InputError, match="use a regressor"):
        SDA().fit(task.target, source=task.source)
    with pytest.raises(InputError, match="must be numbers"):
        SDARegressor().fit([[0], [1], [2]], ["a", "b", None])
    with pytest.raises(InputError, match="loss must be 'squared'"):
        SpectralKernelRegressor(loss="svm").fit(task.target)
    assert "sda-regressor" in set(list_method_names(is_regressor=True)) - set(list_method_names())
