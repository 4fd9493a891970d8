"""Spectral ordering of nodes, and nodal domains of graph signals."""

import numpy as np

from gda_core.graphs.basis import compute_fourier_basis
from gda_core.graphs.graph import Graph


def compute_fiedler_order(graph: Graph, classes: np.ndarray) -> np.ndarray:
    """Return the node indices of `graph`, sorted by the Fiedler vector.

    The vector's sign is arbitrary, so `classes` determines the direction. Similar graphs then get similar orders.
    """
    fiedler = compute_fourier_basis(graph, min(2, graph.n)).vectors[:, -1]
    order = np.argsort(fiedler * graph.compute_inverse_sqrt_degrees(), kind="stable")
    return order if np.linspace(-1, 1, graph.n) @ classes[order] <= 0 else order[::-1]


def count_nodal_domains(graph: Graph, signal: np.ndarray) -> int:
    """Count the nodal domains of `signal`: the maximal connected subgraphs of `graph` on which its sign is constant."""
    positive = signal > 0
    return graph.select_edges(positive[graph.i] == positive[graph.j]).components[0]
