import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from gda_core import SDA, SDADAGL, Domain, InputError, load_dataset
from gda_core.data.labels import encode_one_vs_rest
from gda_core.graphs import geometry_cache
from gda_core.methods import loop
from gda_core.methods.sda.alignment import match_signs, solve_procrustes_rotation


@pytest.fixture(scope="module")
def task():
    return load_dataset("gaussians").reveal(4, seed=1)


def fit_task(model, task):
    return model.fit(task.target, source=task.source)


@parametrize_with_checks(
    [SDA(), SDADAGL(max_iter=2)],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "It uses -1 as a class, which here means unknown."},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("alignment", ["none", "sign", "rotation"])
@pytest.mark.parametrize("mu", [1e-3, 0.1, 50])
def test_coefficients_are_the_papers_closed_form(task, alignment, mu):
    source = task.source.with_labels(np.where(np.arange(task.source.n_nodes) % 3, task.source.y, None))
    model = SDA(n_components=6, mu=mu, alignment=alignment).fit(task.target, source=source)
    snapshot = model.history_[0]
    Bs, Bt = snapshot.source.basis[source.known].T, snapshot.target.aligned_basis[task.target.known].T
    ys, yt = (np.where(d.y[d.known, None] == model.classes_, 1, -1) for d in (source, task.target))
    As, At = Bs @ Bs.T, Bt @ Bt.T
    alpha_s = np.linalg.solve(At @ As / mu + At + As, At @ Bs @ ys / mu + Bs @ ys + Bt @ yt)
    alpha_t = As @ alpha_s / mu + alpha_s - Bs @ ys / mu
    np.testing.assert_allclose(snapshot.source.coefficients, alpha_s, atol=1e-7)
    np.testing.assert_allclose(snapshot.target.coefficients, alpha_t, atol=1e-7)
    np.testing.assert_allclose(snapshot.target.scores, snapshot.target.aligned_basis @ alpha_t, atol=1e-7)


def test_objective_terms_match_the_paper(task):
    model = fit_task(SDADAGL(n_components=5, max_iter=2, mu=0.3, mu_t=2), task)
    snapshot, X = model.history_[-1], task.target.X
    state, W = snapshot.target, snapshot.target.weights.toarray()
    root = np.sqrt(W.sum(axis=1))
    squared = ((X[:, None] - X) ** 2).sum(axis=2)
    known = task.target.known
    expected = {
        "target fit": np.sum(
            (state.scores[known] - np.where(task.target.y[known, None] == model.classes_, 1, -1)) ** 2
        ),
        "target smoothness": np.trace(state.scores.T @ (np.eye(len(W)) - W / np.outer(root, root)) @ state.scores),
        "target length": 2 * np.sum(W * squared) / np.sort(squared, axis=1)[:, 1:11].mean(),
        "coefficient gap": 0.3 * np.sum((state.coefficients - snapshot.source.coefficients) ** 2),
    }
    assert len(snapshot.objective) == 7
    assert {name: snapshot.objective[name] for name in expected} == pytest.approx(expected, rel=1e-5)


def test_procrustes_inverts_a_rotation_and_is_identity_on_unconstrained_directions():
    rng = np.random.default_rng(0)
    basis, coefficients = np.linalg.qr(rng.normal(size=(50, 6)))[0], np.zeros((6, 3))
    coefficients[:3] = rng.normal(size=(3, 3))
    rotation = np.eye(6)
    rotation[:3, :3] = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    np.testing.assert_allclose(
        solve_procrustes_rotation(coefficients, basis @ rotation, basis @ coefficients), rotation.T, atol=1e-9
    )


def test_signs_are_recovered_from_the_graph_with_two_labels():
    rng = np.random.default_rng(0)
    X = rng.exponential(size=(300, 2))
    basis = Domain(X).geometry.get_basis(10, 9).vectors
    flips, labels = rng.choice([-1, 1], 9), encode_one_vs_rest((X[:, 0] > 1).astype(int), 2)
    signs = match_signs(basis, basis * flips, basis.T @ labels, (basis * flips)[:2], labels[:2])
    np.testing.assert_array_equal(signs, flips)


def test_fit_starts_from_sda_and_prunes_only_edges_below_w_min(task):
    model = fit_task(SDADAGL(w_min=0.2), task)
    np.testing.assert_array_equal(model.history_[0].target.scores, fit_task(SDA(), task).history_[0].target.scores)
    for before, after in zip(model.history_, model.history_[1:], strict=False):
        update = after.target.update
        assert update.before is before.target.graph
        np.testing.assert_array_equal(update.pruned, update.weights < 0.2)
        np.testing.assert_array_equal(after.target.graph.w, update.weights[~update.pruned])
    assert model.history_[-1].target.graph.n_edges < model.history_[0].target.graph.n_edges


@pytest.mark.slow
def test_learning_the_graph_separates_objects_on_a_turntable():
    tasks = [load_dataset("turntable").reveal(1, seed) for seed in range(5)]
    fixed, learnt = (np.mean([t.error(fit_task(m, t).transduction_) for t in tasks]) for m in (SDA(), SDADAGL()))
    assert learnt < fixed / 2


def test_only_the_exact_update_gives_half_integral_weights(task):
    exact, gradual = (
        fit_task(SDADAGL(update=u, max_iter=1, d_min=4, d_max=6), task).history_[1].target.graph.w
        for u in ("exact", "gradual")
    )
    assert set(exact) <= {0.5, 1}
    assert len(set(gradual)) > len(gradual) / 2


def test_stages_come_in_order_and_a_cancelled_run_keeps_its_last_iteration(task):
    model, stages = SDADAGL(), []
    for stage in model.iter_fit(task.target, source=task.source):
        stages.append((stage.iteration, stage.name, stage.snapshot is not None))
        if stages[-1][:2] == (2, "weights"):
            break
    assert stages == [
        (0, "basis", False),
        (0, "labels", True),
        (1, "weights", False),
        (1, "prune", False),
        (1, "basis", False),
        (1, "labels", True),
        (2, "weights", False),
    ]
    np.testing.assert_array_equal(model.label_distributions_, fit_task(SDADAGL(max_iter=1), task).label_distributions_)


def test_snapshots_cannot_be_changed(task):
    state = fit_task(SDADAGL(max_iter=1), task).history_[1].target
    for array in (state.scores, state.basis, state.eigenvalues, state.graph.w, state.update.weights):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_changing_mu_reuses_cached_neighbors_and_basis(task, monkeypatch):
    first = fit_task(SDADAGL(), task)
    monkeypatch.setattr(geometry_cache, "find_nearest_neighbors", None)
    second = fit_task(SDADAGL(mu=1e-3), task.reveal(2, seed=5))
    assert np.shares_memory(first.history_[0].target.basis, second.history_[0].target.basis)


def test_the_cache_is_bounded():
    domain = Domain(np.random.default_rng(0).normal(size=(100, 2)))
    first = domain.geometry.get_graph(1)
    for k in range(2, 60):
        domain.geometry.get_graph(k)
    assert domain.geometry.get_graph(1) is not first


def test_stacked_form_equals_two_domains(task):
    X, y = np.vstack([task.source.X, task.target.X]), np.concatenate([task.source.y, task.target.y])
    sample_domain = np.repeat([1, -2], [task.source.n_nodes, task.target.n_nodes])
    stacked = SDADAGL().fit(X, y, sample_domain=sample_domain)
    np.testing.assert_array_equal(stacked.label_distributions_, fit_task(SDADAGL(), task).label_distributions_)
    with pytest.raises(InputError, match="some as target"):
        SDADAGL().fit(X, y, sample_domain=np.abs(sample_domain))


def test_grid_search_does_not_split_the_source(task):
    search = GridSearchCV(SDA(), {"n_components": [2, 4]}, cv=2, error_score="raise")
    search.fit(task.target.X, task.truth, source=task.source)
    assert search.best_score_ > 0.7


def test_predict_repeats_the_transduction_and_survives_pickling(task):
    model = pickle.loads(pickle.dumps(fit_task(SDADAGL(), task)))
    np.testing.assert_array_equal(model.predict(task.target.X), model.transduction_)
    assert np.mean(model.predict(task.target.X + 1e-3) == model.transduction_) > 0.9


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, (3, 6)),
        ({"adaptive_bounds": False}, (4, 6)),
        ({"n_neighbors": 20}, (3, 6)),
        ({"n_neighbors": 5}, (3, 4.5)),
        ({"d_min": 8}, (8, 12)),
        ({"d_max": 3}, (2, 3)),
    ],
)
def test_default_degree_bounds_depend_on_k_and_each_other(task, parameters, expected):
    settings = fit_task(SDADAGL(max_iter=0, **parameters), task).settings_
    assert (settings["d_min"], settings["d_max"]) == pytest.approx(expected)


def test_large_history_is_stored_in_float32(task, monkeypatch):
    full = fit_task(SDADAGL(max_iter=2), task)
    monkeypatch.setattr(loop, "_FLOAT32_HISTORY_MIN_NODES", 10)
    compact = fit_task(SDADAGL(max_iter=2), task)
    assert [snapshot.target.scores.dtype for snapshot in compact.history_] == [np.float32, np.float32, np.float64]
    np.testing.assert_allclose(compact.history_[1].target.scores, full.history_[1].target.scores, atol=1e-6)
    np.testing.assert_array_equal(compact.label_distributions_, full.label_distributions_)


@pytest.mark.slow
@pytest.mark.parametrize("pairs", [1, 12])
def test_default_basis_skips_eigenvectors_localized_on_outliers(pairs):
    rng = np.random.default_rng(0)
    truth = np.arange(3000) % 2
    X = rng.normal(size=(3000, 2)) + np.outer(truth, [6, 0])
    angles = np.repeat(np.linspace(0, 6, pairs), 2)
    X[-2 * pairs :] = [3, 0] + 12 * np.c_[np.cos(angles), np.sin(angles)] + 0.01 * rng.normal(size=(2 * pairs, 2))
    y = np.where(np.arange(3000) < 6, truth, -1)
    for model in (SDA(), SDADAGL(max_iter=2)):
        assert np.mean(model.fit(X, y, source=Domain(X, truth)).transduction_ != truth) < 0.02
    assert np.mean(SDA(n_components=2).fit(X, y, source=Domain(X, truth)).transduction_ != truth) > 0.3
