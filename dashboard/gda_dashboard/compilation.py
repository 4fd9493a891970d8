"""Ahead-of-time JIT compilation of the solver and the layout."""

from functools import cache

import scipy.sparse as sp

from gda_core import Domain, warm_up
from gda_dashboard.model.layout import compute_node_positions


@cache
def compile_all() -> None:
    """Compile or load every JIT function that a page can call."""
    warm_up()
    compute_node_positions(Domain(graph=sp.eye_array(300, k=1) + sp.eye_array(300, k=7)))
