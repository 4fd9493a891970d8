"""Each method against a dense implementation of the survey's formula."""

import numpy as np
import pytest
import scipy.linalg as la
from scipy.optimize import minimize

from gda_core.data.domain import Domain
from gda_core.datasets import load_dataset
from gda_core.methods.kernels import EigenvectorRegression, OrderConstrainedKernel, SpectralKernel, Tikhonov

LAPLACIANS = ["normalized", "combinatorial"]


def compute_dense_laplacian(W, laplacian):
    degrees = W.sum(axis=1)
    L = np.diag(degrees) - W
    return L / np.sqrt(np.outer(degrees, degrees)) if laplacian == "normalized" else L


def load_weight_matrix(name, **options):
    return load_dataset(name, **options).target.geometry.get_graph(8).to_matrix().toarray()


def make_problem(W, n_classes=3, n_labels=14):
    y = np.full(len(W), -1)
    known = np.sort(np.random.default_rng(0).choice(len(W), n_labels, replace=False))
    y[known] = np.arange(n_labels) % n_classes
    return Domain(graph=W, y=y), known, np.where(y[known, None] == np.arange(n_classes), 1.0, -1.0)


@pytest.fixture(scope="module", params=["small", "sheet", "chain"])
def W(request):
    """Return a graph with a complete basis, or one of two that need the polynomial; "chain" has a tiny λ₂."""
    name, size = {"small": ("gaussians", 25), "sheet": ("manifolds", 200), "chain": ("bands", 200)}[request.param]
    return load_weight_matrix(name, size=size)


def assert_close(actual, expected, tolerance=1e-5):
    assert np.abs(actual - expected).max() <= tolerance * np.abs(expected).max()


KERNELS = {
    "regularized": lambda L, eye: la.inv(eye + 30 * L),
    "diffusion": lambda L, eye: la.expm(-15 * L),
    "pseudoinverse": lambda L, eye: la.pinvh(L, atol=1e-11),
    "random-walk": lambda L, eye: np.linalg.matrix_power(2.5 * eye - L, 7),
    "inverse-cosine": lambda L, eye: la.cosm(np.pi * L / 4),
}


@pytest.mark.parametrize(
    ("kernel", "laplacian"),
    [(kernel, "normalized") for kernel in KERNELS] + [(kernel, "combinatorial") for kernel in list(KERNELS)[:3]],
)
def test_spectral_kernels_match_the_matrix_functions(W, kernel, laplacian):
    domain, known, Y = make_problem(W)
    K = KERNELS[kernel](compute_dense_laplacian(W, laplacian), np.eye(len(W)))
    model = SpectralKernel(kernel=kernel, laplacian=laplacian, sigma2=30, walk_offset=2.5, walk_steps=7, gamma=1e-3)
    model.fit(domain)
    assert_close(model.kernel_.column(5), K[:, 5])

    gram, ridge = K[np.ix_(known, known)], len(known) * 1e-3 * (2.5**7 if kernel == "random-walk" else 1)
    assert_close(model.scores_, K[:, known] @ la.solve(gram + ridge * np.eye(len(known)), Y - Y.mean(axis=0)))
    T = np.where(Y @ Y.T == 3, 1, -1 / 2)
    assert model.kernel_alignment_ == pytest.approx(np.sum(gram * T) / la.norm(gram) / la.norm(T), abs=1e-5)


@pytest.mark.parametrize("kernel", ["regularized", "diffusion"])
def test_wide_kernel_matches_the_eigendecomposition(W, kernel):
    values, vectors = la.eigh(compute_dense_laplacian(W, "combinatorial"))
    weights = 1 / (1 + 1e4 * values) if kernel == "regularized" else np.exp(-5e3 * values)
    model = SpectralKernel(kernel=kernel, sigma2=1e4, laplacian="combinatorial").fit(make_problem(W)[0])
    assert_close(model.kernel_.column(3), vectors @ (weights * vectors[3]))


@pytest.mark.parametrize("kernel", KERNELS)
def test_deflated_kernel_for_large_graphs_has_four_correct_digits(W, kernel, monkeypatch):
    for module in ("base", "kernel"):
        monkeypatch.setattr(f"gda_core.methods.kernels.{module}.LARGE_GRAPH_NODES", 0)
    domain, known, _ = make_problem(W, n_labels=20)
    K = KERNELS[kernel](compute_dense_laplacian(W, "normalized"), np.eye(len(W)))
    model = SpectralKernel(kernel=kernel, sigma2=30, walk_offset=2.5, walk_steps=7).fit(domain)
    assert len(model.kernel_.spectrum.eigenvalues) < 20
    assert_close(model.kernel_.column(5), K[:, 5], 1e-4)
    assert_close(model.labelled_features_ @ model.labelled_features_.T, K[np.ix_(known, known)], 1e-4)


def test_truncated_kernel_keeps_the_lowest_eigenvectors(W):
    values, vectors = la.eigh(compute_dense_laplacian(W, "normalized"), subset_by_index=(0, 5))
    model = SpectralKernel(sigma2=30, n_eigenvectors=6).fit(make_problem(W)[0])
    assert_close(model.kernel_.column(3), vectors @ (vectors[3] / (1 + 30 * values)), 1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_svm_matches_the_dual_solution(W, n_classes):
    domain, known, Y = make_problem(W, n_classes)
    K = la.inv(np.eye(len(W)) + 30 * compute_dense_laplacian(W, "normalized"))
    model = SpectralKernel(sigma2=30, loss="svm", gamma=1e-3).fit(domain)
    for y, scores in zip(Y.T, model.scores_.T, strict=True):
        Q = K[np.ix_(known, known)] * np.outer(y, y)
        dual = minimize(
            lambda a, Q=Q: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
            np.zeros(len(y)),
            jac=True,
            bounds=[(0, 1 / (2 * len(y) * 1e-3))] * len(y),
            options={"ftol": 1e-15, "gtol": 1e-10},
        )
        assert_close(scores, K[:, known] @ (dual.x * y), 1e-4)


@pytest.mark.parametrize("laplacian", LAPLACIANS)
@pytest.mark.parametrize("n_components", [4, 20])
def test_eigenvector_regression_is_minimum_norm_least_squares(W, laplacian, n_components):
    domain, known, Y = make_problem(W)
    vectors = la.eigh(compute_dense_laplacian(W, laplacian), subset_by_index=(0, n_components - 1))[1]
    model = EigenvectorRegression(n_components=n_components, laplacian=laplacian).fit(domain)
    assert_close(model.scores_, vectors @ la.pinv(vectors[known]) @ Y, 1e-3)


def solve_dense_tikhonov(S, known, Y, gamma):
    counts, centered = np.zeros(len(S)), np.zeros((len(S), Y.shape[1]))
    counts[known], centered[known] = 1, Y - Y.mean(axis=0)
    inverse = la.inv(np.diag(counts) + len(known) * gamma * S)
    return inverse @ (centered - inverse.sum(axis=0) @ centered / inverse.sum())


@pytest.mark.parametrize("laplacian", LAPLACIANS)
@pytest.mark.parametrize("smoother", ["laplacian", "power", "heat"])
def test_tikhonov_matches_the_closed_form(W, smoother, laplacian):
    domain, known, Y = make_problem(W)
    L = compute_dense_laplacian(W, laplacian)
    S = {"laplacian": L, "power": L @ L @ L, "heat": la.expm(1.5 * L)}[smoother]
    model = Tikhonov(smoother=smoother, power=3, heat_time=1.5, gamma=0.01, laplacian=laplacian).fit(domain)
    assert_close(model.scores_, solve_dense_tikhonov(S, known, Y, 0.01), 1e-4)
    assert model.scores_.sum(axis=0) == pytest.approx(0, abs=1e-7)


def test_tikhonov_excludes_unlabelled_components():
    labelled_weights = la.block_diag(load_weight_matrix("gaussians", size=60), load_weight_matrix("bands", size=50))
    domain, known, Y = make_problem(labelled_weights)
    all_weights = la.block_diag(
        labelled_weights, load_weight_matrix("bands", size=20), load_weight_matrix("bands", size=30), 0
    )
    model = Tikhonov(gamma=0.01).fit(Domain(graph=all_weights, y=np.r_[domain.y, np.full(51, -1)]))
    expected = solve_dense_tikhonov(compute_dense_laplacian(labelled_weights, "combinatorial"), known, Y, 0.01)
    assert_close(model.scores_[:110], expected)
    assert not model.scores_[110:].any()
    assert np.flatnonzero(model.guesses_).tolist() == list(range(110, 161))


@pytest.mark.parametrize("laplacian", LAPLACIANS)
@pytest.mark.parametrize("name", ["moons", "manifolds"])
def test_order_constrained_kernel_reaches_the_optimum_of_problem_39(name, laplacian):
    task = load_dataset(name, size=150).reveal(8)
    known, y = task.target.known, task.target.y[task.target.known]
    model = OrderConstrainedKernel(n_neighbors=15, n_weights=10, laplacian=laplacian).fit(task.target)
    L = compute_dense_laplacian(task.target.geometry.get_graph(15).to_matrix().toarray(), laplacian)
    vectors = la.eigh(L, subset_by_index=(0, 9))[1][known]
    M = np.column_stack([np.outer(v, v).ravel() for v in vectors.T])
    T = np.where(y[:, None] == y, 1, -1 / y.max()).ravel()
    reference = minimize(
        lambda mu: -T @ M @ mu / la.norm(T),
        np.ones(10),
        method="SLSQP",
        bounds=[(0, None)] * 10,
        constraints={"type": "ineq", "fun": lambda mu: np.r_[1 - np.sum((M @ mu) ** 2), -np.diff(mu[1:])]},
        tol=1e-12,
    )
    weights = model.kernel_.weights
    assert model.kernel_alignment_ == pytest.approx(-reference.fun, abs=1e-5)
    assert weights == pytest.approx(reference.x / reference.x.sum(), abs=1e-3)
    assert (np.diff(weights[1:]) <= 1e-12).all()


def test_equal_eigenvalues_get_equal_weights():
    ring = np.roll(np.eye(40), 1, axis=0)
    y = np.full(40, -1)
    y[[1, 4, 9, 21, 26, 33]] = [0, 0, 0, 1, 1, 1]
    weights = OrderConstrainedKernel(n_weights=7).fit(Domain(graph=ring, y=y)).kernel_.weights
    assert weights[1] > 0
    assert weights[1::2] == pytest.approx(weights[2::2])


@pytest.mark.parametrize("dimension", [2, 20], ids=["factorised", "conjugate gradients"])
@pytest.mark.slow
def test_tikhonov_is_exact_with_more_outliers_than_computed_eigenvectors(dimension):
    rng = np.random.default_rng(0)
    W = Domain(rng.normal(size=(700, dimension))).geometry.get_graph(8).to_matrix().toarray()
    node_scales = np.where(np.arange(700) < 60, 10.0 ** rng.uniform(-7, -5, 700), 1)
    W *= np.minimum.outer(node_scales, node_scales)
    y = np.r_[np.full(688, -1), np.arange(12) % 3]
    Y = np.where(y[688:, None] == np.arange(3), 1.0, -1.0)
    expected = solve_dense_tikhonov(compute_dense_laplacian(W, "combinatorial"), np.arange(688, 700), Y, 0.01)
    scores = Tikhonov(gamma=0.01).fit(Domain(graph=W, y=y)).scores_
    assert_close(scores, expected, 1e-3)
    assert_close(scores[60:], expected[60:], 1e-3)
