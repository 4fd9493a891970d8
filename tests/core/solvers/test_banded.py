import numpy as np

from gda_core.graphs.basis import _build_scaled_laplacian
from gda_core.graphs.graph import Graph
from gda_core.solvers.banded import BandSolver


def test_large_bandwidth_is_never_factorized():
    n = 100_000
    star = Graph(n, np.zeros(n - 1), np.arange(1, n), np.ones(n - 1), np.zeros(n - 1))
    assert not BandSolver(_build_scaled_laplacian(star, False)[0]).is_faster_than_filter(1e9)
