import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from gda_core import SDA, Domain
from gda_core.graphs import basis
from gda_core.solvers import eigensolver

X = np.random.default_rng(0).normal(size=(500, 10))


def test_fit_warns_at_the_iteration_limit(monkeypatch):
    monkeypatch.setattr(eigensolver, "MAX_ITERATIONS", 2)
    y = (X[:, 0] > 0).astype(int)
    with pytest.warns(ConvergenceWarning, match="eigensolver .* limit of 2 iterations"):
        SDA(n_components=8).fit(X, np.where(np.arange(len(y)) < 20, y, -1), source=Domain(X, y))


@pytest.mark.filterwarnings("error")
def test_approximate_basis_stops_early_without_a_warning(monkeypatch):
    monkeypatch.setattr(basis, "_MAX_EXACT_NODES", 100)
    graph = Domain(X).geometry.get_graph(8)
    eigenvalues, vectors = basis.compute_fourier_basis(graph, 12, approximate=True)
    residuals = np.linalg.norm(graph.compute_laplacian() @ vectors - vectors * eigenvalues, axis=0)
    assert 1e-5 < residuals.max() <= 0.01 * eigenvalues.max()
