"""The paper's preset against a dense transcription of Algorithm 1."""

import numpy as np
import pytest
from scipy.linalg import eigh, orthogonal_procrustes
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from gda_core import SDADAGL, Domain, ParameterError, load_dataset
from gda_core.parameters import VARIANT_SETTINGS

SETTINGS = {"n_neighbors": 8, "n_components": 4, "mu": 0.1, "mu_s": 0.02, "mu_t": 0.03, "w_min": 0.05, "max_iter": 5}


def build_knn_weights(squared_distances, n_neighbors):
    is_neighbor = np.isin(squared_distances.argsort(axis=1).argsort(axis=1), np.arange(1, n_neighbors + 1))
    return np.exp(-squared_distances / squared_distances[is_neighbor].mean()) * (is_neighbor | is_neighbor.T)


def compute_dense_basis(W, reference):
    """Return step 4's eigenvectors and the degrees. `reference` sets the signs and the null basis, which are free."""
    symmetric_part = (W + W.T) / 2
    degrees = symmetric_part.sum(axis=1)
    laplacian = (np.diag(degrees) - symmetric_part) / np.sqrt(np.outer(degrees, degrees))
    eigenvalues, vectors = eigh(laplacian, subset_by_index=(0, reference.shape[1] - 1))
    is_null = eigenvalues < 1e-12
    vectors[:, is_null] = vectors[:, is_null] @ orthogonal_procrustes(vectors[:, is_null], reference[:, is_null])[0]
    return vectors * np.sign(np.sum(vectors * reference, axis=0)), degrees


def solve_problem_8(Us, Ut, ys, yt, known, mu):
    Bs, Bt = Us.T, Ut[known].T
    As, At = Bs @ Bs.T, Bt @ Bt.T
    alpha_s = np.linalg.solve(At @ As / mu + At + As, At @ Bs @ ys / mu + Bs @ ys + Bt @ yt)
    return Us @ alpha_s, Ut @ (As @ alpha_s / mu + alpha_s - Bs @ ys / mu)


def solve_problem_9(W, cost, d_min, d_max):
    rows, columns = np.nonzero(W)
    row_sums = (np.arange(len(W))[:, None] == rows).astype(float)
    limits = np.repeat([d_max, -d_min], len(W))
    updated = np.zeros_like(W)
    updated[rows, columns] = linprog(cost[rows, columns], np.vstack([row_sums, -row_sums]), limits, bounds=(0, 1)).x
    return updated


@pytest.mark.parametrize(("d_min", "d_max"), [(4, 6), (3.5, 5.25)])
def test_paper_variant_equals_algorithm_1_over_five_iterations(d_min, d_max):
    task = load_dataset("gaussians", size=60).reveal(4, seed=1)
    model = SDADAGL(variant="paper", d_min=d_min, d_max=d_max, **SETTINGS).fit(task.target, source=task.source)
    known, positive_class = task.target.known, model.classes_[0]
    ys, yt = (np.where(y == positive_class, 1.0, -1.0) for y in (task.source.y, task.target.y[known]))
    squared_distances = [cdist(domain.X, domain.X, "sqeuclidean") for domain in (task.source, task.target)]
    matrices = [build_knn_weights(distances, SETTINGS["n_neighbors"]) for distances in squared_distances]
    assert len(model.history_) == 6
    for snapshot in model.history_:
        states = snapshot.source, snapshot.target
        bases, degrees = zip(*map(compute_dense_basis, matrices, [state.basis for state in states]), strict=True)
        functions = solve_problem_8(*bases, ys, yt, known, SETTINGS["mu"])
        for index, length_weight in enumerate((SETTINGS["mu_s"], SETTINGS["mu_t"])):
            W, h = matrices[index], functions[index] / np.sqrt(degrees[index])
            np.testing.assert_allclose(states[index].weights.toarray(), (W + W.T) / 2, atol=1e-9)
            np.testing.assert_allclose(states[index].scores[:, 0], functions[index], atol=1e-4)
            W = solve_problem_9(W, length_weight * squared_distances[index] - np.outer(h, h), d_min, d_max)
            matrices[index] = np.where(SETTINGS["w_min"] > W, 0, W)
    assert not np.allclose(matrices[1], matrices[1].T)


def test_paper_variant_equals_its_explicit_settings_and_reports_overridden_values():
    task = load_dataset("moons", size=100).reveal(3)
    preset, explicit = (
        SDADAGL(**settings, max_iter=2).fit(task.target, source=task.source)
        for settings in ({"variant": "paper", "alignment": "sign"}, VARIANT_SETTINGS["paper"])
    )
    np.testing.assert_array_equal(preset.label_distributions_, explicit.label_distributions_)
    assert preset.notes_[0] == "variant='paper' overrides alignment='sign' with 'none'."


@pytest.mark.parametrize("symmetric", [True, False])
def test_hard_bounds_raise_if_infeasible(symmetric):
    path = Domain(graph=np.eye(10, k=1), y=np.arange(10) // 5)
    with pytest.raises(ParameterError, match=r"infeasible: 2 of 10 source nodes.*d_min=2"):
        SDADAGL(d_min=2, d_max=3, soft_bounds=False, symmetric=symmetric).fit(path)
    assert SDADAGL(variant="paper").fit(path).n_iter_ == 10


def test_gradual_asymmetric_update_projects_each_row():
    task = load_dataset("moons", size=100).reveal(3)
    model = SDADAGL(symmetric=False, d_min=3, d_max=4, step=0.1, max_iter=1).fit(task.target, source=task.source)
    update = model.history_[1].target.update
    graph = update.before
    rows, unconstrained = np.stack([graph.i, graph.j]), graph.w - 0.1 * (update.length_cost - update.agreement)
    shifts = np.linspace(-3, 3, 6001)
    for node in range(0, graph.n, 10):
        values = np.stack([unconstrained, unconstrained])[rows == node]
        candidates = np.clip(values + shifts[:, None], 0, 1)
        degree = np.clip(np.clip(values, 0, 1).sum(), 3, 4)
        expected = candidates[np.abs(candidates.sum(axis=1) - degree).argmin()]
        np.testing.assert_allclose(update.directed_weights[rows == node], expected, atol=1e-3)
