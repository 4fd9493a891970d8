"""Node positions that depend on the domain only, and are therefore constant during a run."""

import numpy as np
import scipy.sparse as sp

from gda_core._utils.jit import jit
from gda_core.data.domain import Domain
from gda_core.graphs.graph import Graph, make_read_only

_NEIGHBORS = 10
_EDGE_VISITS = 12_000_000
_REPULSIONS = 4
_SPREAD = 0.55
_FARTHEST = 1.8
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def compute_node_positions(domain: Domain) -> np.ndarray:
    """Return positions of shape (n_nodes, 2): the domain's own, or else those of `compute_feature_positions`."""
    return compute_feature_positions(domain) if domain.positions is None else np.asarray(domain.positions[:, :2], float)


def compute_feature_positions(domain: Domain) -> np.ndarray:
    """Return positions that use no labels: the first two of at most three features, or else a graph layout."""
    if domain.graph is None and domain.X is not None and domain.X.shape[1] in (2, 3):
        return _dense(domain.X)[:, :2]
    return domain.geometry.get_or_compute(
        "positions", lambda: make_read_only(compute_graph_layout(domain.geometry.get_graph(_NEIGHBORS)))
    )


def get_positions_3d(domain: Domain) -> np.ndarray | None:
    """Return positions of shape (n_nodes, 3), or None if the domain is not three-dimensional."""
    return next(
        (_dense(xyz) for xyz in (domain.positions, domain.X) if xyz is not None and xyz.shape[1:] == (3,)), None
    )


def compute_graph_layout(graph: Graph) -> np.ndarray:
    """Return positions at which adjacent nodes are close, in time proportional to the number of edges.

    Edges pull their ends together and random pairs push apart, as in LargeVis and UMAP, from a smoothed random start.
    """
    layout = np.random.default_rng(0).normal(size=(graph.n, 2))
    joined = graph.with_weights(np.ones(graph.n_edges))
    walk = sp.diags_array(1 / (joined.degrees + 1)) @ (joined.to_matrix() + sp.eye_array(graph.n))
    for _ in range(60):
        layout = walk @ layout
    layout -= layout.mean(axis=0)
    layout *= 4 / np.maximum(layout.std(axis=0), 1e-12)
    _relax(layout, graph.i, graph.j, int(np.clip(_EDGE_VISITS // max(graph.n_edges, 1), 20, 200)))
    layout -= layout.mean(axis=0)
    # Screens are wide, so the longest direction lies across.
    return _spread(layout @ np.linalg.eigh(layout.T @ layout)[1][:, ::-1])


def _spread(layout: np.ndarray) -> np.ndarray:
    """Interpolate `layout` towards a uniformly filled ellipse, which expands dense regions and bounds outliers."""
    rank = np.arange(len(layout)) + 0.5
    sunflower = np.sqrt(rank / len(layout)) * np.exp(1j * _GOLDEN_ANGLE * rank)
    even = np.column_stack([1.3 * sunflower.real, sunflower.imag])
    start = layout * (even.std() / (layout.std() or 1))
    radii = np.maximum(np.hypot(*start.T), 1e-12)[:, None] / _FARTHEST
    start *= np.tanh(radii) / radii
    moved = start.copy()
    # Sliced optimal transport: match the two sets' order along one direction at a time.
    for angle in _GOLDEN_ANGLE * np.arange(40):
        direction = np.array([np.cos(angle), np.sin(angle)])
        along = moved @ direction
        order = np.argsort(along, kind="stable")
        moved[order] += np.outer(np.sort(even @ direction) - along[order], direction)
    return start + _SPREAD * (moved - start)


def _dense(X: np.ndarray | sp.sparray) -> np.ndarray:
    return np.asarray(sp.csr_array(X).toarray() if sp.issparse(X) else X, float)


@jit
def _relax(layout: np.ndarray, i: np.ndarray, j: np.ndarray, rounds: int) -> None:
    n, random = len(layout), np.uint64(1)
    for done in range(rounds):
        rate = 0.5 * (1 - done / rounds)
        for edge in range(len(i)):
            a, b = (i[edge], j[edge]) if (edge + done) % 2 else (j[edge], i[edge])
            dx, dy = layout[a, 0] - layout[b, 0], layout[a, 1] - layout[b, 1]
            pull = rate / (1 + dx * dx + dy * dy)
            layout[a, 0] -= pull * dx
            layout[a, 1] -= pull * dy
            layout[b, 0] += pull * dx
            layout[b, 1] += pull * dy
            for _ in range(_REPULSIONS):
                random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = ((random >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)
                dx, dy = layout[a, 0] - layout[other, 0], layout[a, 1] - layout[other, 1]
                squared = dx * dx + dy * dy
                push = 2 * rate / ((0.1 + squared) * (1 + squared))
                layout[a, 0] += push * dx
                layout[a, 1] += push * dy
