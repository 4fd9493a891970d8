"""Ahead-of-time JIT compilation."""

from functools import cache

import numpy as np
import scipy.sparse as sp

from gda_core.data.domain import Domain
from gda_core.graphs.neighbors import find_nearest_neighbors
from gda_core.methods.sda.fallback import compute_normalized_cut
from gda_core.registry import DEFAULT_METHOD, PAPER_METHOD, make_method
from gda_core.solvers.chebyshev import PANEL_WIDTH, Laplacian


@cache
def warm_up() -> None:
    """Compile every Numba function, or load it from the disk cache, so that no later fit waits for the compiler.

    Examples
    --------
    >>> warm_up()  # doctest: +SKIP
    """
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = (X[:, 0] > 0).astype(int)
    source, y_partial = Domain(X, y), np.where(np.arange(len(y)) < 10, y, -1)
    for name in (PAPER_METHOD, DEFAULT_METHOD):
        make_method(name, max_iter=1).fit(X, y_partial, source=source).predict(X[:2])
    make_method(PAPER_METHOD, max_iter=1, update="exact", alignment="sign").fit(
        sp.csr_array(X), y_partial, source=source
    )
    make_method(PAPER_METHOD, max_iter=1, symmetric=False).fit(X, y_partial, source=source)
    # The eigensolver calls the filter from Python only on some graphs.
    start, neighbor, edge = source.geometry.get_graph(5).compute_adjacency()
    laplacian, block = (
        Laplacian(start, neighbor, np.zeros(len(edge)), np.ones(len(X)), 2.0),
        np.ones((len(X), PANEL_WIDTH)),
    )
    laplacian.apply_filter(block, np.zeros(PANEL_WIDTH), block.copy(), 1.0, 2)
    laplacian.multiply(block, block.copy())
    find_nearest_neighbors(np.tile(X, (7, 1)), 2)  # enough rows to use the k-d tree
    path = Domain(graph=sp.eye_array(5000, k=1)).geometry  # is reordered, and uses the banded solver
    compute_normalized_cut(path.get_graph(1), path.get_basis(1, 2).vectors)
