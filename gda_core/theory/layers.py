"""The breadth-first layers around a graph's labelled nodes, and their error growth factor κ (Vural, §A.3)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra

from gda_core.graphs.graph import Graph


@dataclass(frozen=True)
class Layers:
    """The breadth-first layers of a graph, as returned by `find_layers`.

    Layer q, written I_q, holds the nodes that are q hops from the nearest labelled node, for q = 0..Q.

    Parameters
    ----------
    depth : ndarray of shape (n_nodes,)
        The layer of each node, or −1 if it is not connected to a labelled node.
    sizes : ndarray of shape (Q + 1,)
        The number of nodes in each layer.
    k_min : ndarray of shape (Q + 1,)
        K_q^min, the minimum number of neighbours that a node of layer q has in layer q − 1.
    k_max : ndarray of shape (Q + 1,)
        K_q^max, the maximum number of neighbours that a node of layer q has in layer q + 1.
    w_min : ndarray of shape (Q + 1,)
        The minimum weight w_q^min of an edge between layers q and q − 1; infinite at q = 0.
    interlayer_graph : Graph
        The subgraph of the edges between consecutive layers.
    edge_layers : ndarray of shape (n_interlayer_edges,)
        The outer layer of each edge of `interlayer_graph`.

    Examples
    --------
    >>> layers = find_layers(Graph.from_matrix(np.eye(3, k=1)), np.array([False, True, False]))
    >>> layers.count, layers.sizes.tolist(), layers.lightest
    (1, [1, 2], 1.0)
    """

    depth: np.ndarray
    sizes: np.ndarray
    k_min: np.ndarray
    k_max: np.ndarray
    w_min: np.ndarray
    interlayer_graph: Graph
    edge_layers: np.ndarray

    @property
    def count(self) -> int:
        """Q, the number of layers excluding layer 0."""
        return len(self.sizes) - 1

    @property
    def lightest(self) -> float:
        """w^min, the minimum weight of an edge between consecutive layers."""
        return float(self.w_min.min())

    @property
    def log10_kappa(self) -> float:
        """log₁₀ of κ = Σ_q (|I_q| / K_q^min) (1 + Σ_{l<q} Π_{m=l}^{q−1} |I_m| K_m^max / K_m^min)."""
        log_kappa, log_bracket = -np.inf, 0.0
        for q in range(1, self.count + 1):
            log_term = np.log(self.sizes[q] / self.k_min[q]) + log_bracket
            log_kappa = np.logaddexp(log_kappa, log_term)
            log_bracket = np.logaddexp(0, log_term + np.log(max(self.k_max[q], 1)))
        return float(log_kappa / np.log(10))


def find_layers(graph: Graph, known: np.ndarray) -> Layers:
    """Partition the nodes by their hop distance to the nearest labelled node.

    Parameters
    ----------
    graph : Graph
        The graph. Edges of zero weight are ignored.
    known : ndarray of shape (n_nodes,), dtype=bool
        The mask of labelled nodes.

    Returns
    -------
    layers : Layers
        The layers, and their statistics that enter Lemmas 3 and 4.

    Examples
    --------
    >>> layers = find_layers(Graph.from_matrix(np.eye(4, k=1)), np.array([True, False, False, False]))
    >>> layers.depth.tolist(), round(10**layers.log10_kappa)
    ([0, 1, 2, 3], 6)
    """
    graph = graph.select_edges(graph.w > 0)
    depth = np.full(graph.n, -1)
    if known.any():
        hops = dijkstra(graph.to_matrix(), indices=np.flatnonzero(known), unweighted=True, min_only=True)
        depth = np.where(np.isfinite(hops), hops, -1).astype(int)
    interlayer_graph = graph.select_edges(depth[graph.i] != depth[graph.j])
    i_is_outer = depth[interlayer_graph.i] > depth[interlayer_graph.j]
    outer, inner = (
        np.where(i_is_outer, interlayer_graph.i, interlayer_graph.j),
        np.where(i_is_outer, interlayer_graph.j, interlayer_graph.i),
    )

    reachable_mask = depth >= 0
    sizes = np.bincount(depth[reachable_mask], minlength=1)
    k_min, k_max, w_min = np.full(len(sizes), graph.n), np.zeros_like(sizes), np.full(len(sizes), np.inf)
    np.minimum.at(k_min, depth[reachable_mask], np.bincount(outer, minlength=graph.n)[reachable_mask])
    np.maximum.at(k_max, depth[reachable_mask], np.bincount(inner, minlength=graph.n)[reachable_mask])
    np.minimum.at(w_min, depth[outer], interlayer_graph.w)
    return Layers(depth, sizes, k_min, k_max, w_min, interlayer_graph, depth[outer])
