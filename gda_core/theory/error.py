"""Lemmas 3 and 4: bounds on the per-layer and total estimation error, in terms of Dirichlet energies."""

import math
from dataclasses import dataclass

import numpy as np

from gda_core.graphs.graph import Graph
from gda_core.inequality import Inequality, compute_log10
from gda_core.theory.layers import Layers, find_layers
from gda_core.theory.variation import compute_dirichlet_energy, compute_edge_energies


@dataclass(frozen=True, kw_only=True)
class LayerBound(Inequality):
    """The result of `lemma3` for one layer.

    Parameters
    ----------
    value : float
        The squared error ‖e_q‖² on the layer.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.
    layer : int
        The index q of the layer, from 1.
    true_variation, estimate_variation : float
        B_q and B̂_q, the Dirichlet energies of f and f̂ over the edges between layers q and q − 1.

    Examples
    --------
    >>> path = Graph.from_matrix(np.eye(4, k=1))
    >>> known = np.array([True, False, False, False])
    >>> estimate, truth = np.array([1.0, 1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> result = lemma3(find_layers(path, known), estimate, truth)[1]
    >>> result.layer, result.value, result.true_variation
    (2, 4.0, 4.0)
    """

    layer: int
    true_variation: float
    estimate_variation: float


@dataclass(frozen=True, kw_only=True)
class ErrorBound(Inequality):
    """The result of `lemma4`.

    Parameters
    ----------
    value : float or None
        The squared error ‖f̂ − f‖², or None without true classes or labels.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.
    layers : Layers
        The layers around the labelled nodes, which determine κ and w^min.
    true_variation : float or None
        B, the Dirichlet energy of f, or None without true classes or labels.
    estimate_variation : float
        B̂, the Dirichlet energy of f̂.
    by_layer : tuple of LayerBound
        Lemma 3 for each layer; empty without true classes.

    Examples
    --------
    >>> path = Graph.from_matrix(np.eye(4, k=1))
    >>> known = np.array([True, False, False, False])
    >>> estimate, truth = np.array([1.0, 1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> result = lemma4(path, known, estimate, truth)
    >>> result.true_variation, result.estimate_variation, len(result.by_layer)
    (4.0, 4.0, 3)
    """

    layers: Layers
    true_variation: float | None
    estimate_variation: float
    by_layer: tuple[LayerBound, ...]

    def compute_log10_bound(self, estimate_variation: float) -> float | None:
        """Compute the logarithm of the bound with a different B̂.

        Parameters
        ----------
        estimate_variation : float
            The value of B̂, such as that of Theorem 2.

        Returns
        -------
        log10_bound : float or None
            The base-10 logarithm of (κ / w^min) (√B + √B̂)², or None if B is unknown.
        """
        return _compute_log10_bound(self.layers, self.true_variation, estimate_variation)


def lemma3(layers: Layers, estimate: np.ndarray, truth: np.ndarray) -> tuple[LayerBound, ...]:
    """Evaluate Lemma 3, which bounds each layer's error by that of the previous layer.

    With e_q = f̂ − f on layer q, it states that
    ``‖e_q‖² ≤ (|I_q| / K_q^min) ((√B_q + √B̂_q) / √w_q^min + √K_{q−1}^max ‖e_{q−1}‖)²``.

    Parameters
    ----------
    layers : Layers
        The result of `find_layers`.
    estimate, truth : ndarray of shape (n_nodes,) or (n_nodes, n_classes)
        The estimated and true label functions, f̂ and f.

    Returns
    -------
    results : tuple of LayerBound
        One result for each layer q = 1..Q.

    Examples
    --------
    >>> path = Graph.from_matrix(np.eye(4, k=1))
    >>> known = np.array([True, False, False, False])
    >>> estimate, truth = np.array([1.0, 1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> [result.holds for result in lemma3(find_layers(path, known), estimate, truth)]
    [True, True, True]
    """
    errors = _compute_layer_errors(layers, estimate, truth)
    true_variation, estimate_variation = (
        np.bincount(layers.edge_layers, compute_edge_energies(layers.interlayer_graph, f), len(errors))
        for f in (truth, estimate)
    )
    bounds = []
    for q in range(1, layers.count + 1):
        variation_term = (math.sqrt(true_variation[q]) + math.sqrt(estimate_variation[q])) / math.sqrt(layers.w_min[q])
        previous_layer_term = math.sqrt(layers.k_max[q - 1] * errors[q - 1])
        bounds.append(
            LayerBound(
                value=float(errors[q]),
                log10_bound=compute_log10(layers.sizes[q] / layers.k_min[q])
                + 2 * compute_log10(variation_term + previous_layer_term),
                layer=q,
                true_variation=float(true_variation[q]),
                estimate_variation=float(estimate_variation[q]),
            )
        )
    return tuple(bounds)


def lemma4(graph: Graph, known: np.ndarray, estimate: np.ndarray, truth: np.ndarray | None) -> ErrorBound:
    """Evaluate Lemma 4, ‖f̂ − f‖² ≤ (κ / w^min) (√B + √B̂)², with the measured B = fᵀLf and B̂ = f̂ᵀLf̂.

    The lemma needs f̂ = f at the labelled nodes, and a labelled node in every component. Components without one are
    excluded from both sides.

    Parameters
    ----------
    graph : Graph
        The target's graph.
    known : ndarray of shape (n_nodes,), dtype=bool
        The mask of labelled nodes.
    estimate : ndarray of shape (n_nodes,) or (n_nodes, n_classes)
        The estimated label function f̂.
    truth : ndarray or None
        The true label function f, with the shape of `estimate`. If None, only the layers and B̂ are evaluated.

    Returns
    -------
    result : ErrorBound
        Both sides of the inequality, the terms of the bound, and its unmet conditions.

    Examples
    --------
    >>> path = Graph.from_matrix(np.eye(4, k=1))
    >>> known = np.array([True, False, False, False])
    >>> estimate, truth = np.array([1.0, 1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> result = lemma4(path, known, estimate, truth)
    >>> result.value, round(result.bound)
    (4.0, 96)
    """
    layers = find_layers(graph, known)
    reachable_mask = layers.depth >= 0
    graph = graph.select_edges(reachable_mask[graph.i] & reachable_mask[graph.j])
    estimate_variation = compute_dirichlet_energy(graph, estimate)
    unmet = []
    if not known.any():
        unmet.append("The bound needs a labelled target node, and there is none.")
    elif not reachable_mask.all():
        unmet.append(
            f"Every component needs a label: {np.sum(~reachable_mask):,} of {graph.n:,} nodes are not connected to a "
            "labelled node, and are excluded."
        )
    error, true_variation = None, None
    by_layer: tuple[LayerBound, ...] = ()
    if truth is None:
        unmet.append("B and the error need the target's true classes, which this data lacks.")
    elif known.any():
        error, true_variation = (
            float(_compute_layer_errors(layers, estimate, truth).sum()),
            compute_dirichlet_energy(graph, truth),
        )
        by_layer = lemma3(layers, estimate, truth)
        is_equal = np.isclose(estimate[known], truth[known], rtol=0, atol=1e-6).reshape(known.sum(), -1).all(axis=1)
        if not is_equal.all():
            unmet.append(
                "The estimate must equal the true class at every labelled node, "
                f"but differs at {np.sum(~is_equal):,} of {len(is_equal):,}."
            )
    return ErrorBound(
        value=error,
        log10_bound=_compute_log10_bound(layers, true_variation, estimate_variation),
        unmet=tuple(unmet),
        layers=layers,
        true_variation=true_variation,
        estimate_variation=estimate_variation,
        by_layer=by_layer,
    )


def _compute_layer_errors(layers: Layers, estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    reachable_mask = layers.depth >= 0
    squared = ((estimate - truth) ** 2).reshape(len(reachable_mask), -1).sum(axis=1)
    return np.bincount(layers.depth[reachable_mask], squared[reachable_mask], len(layers.sizes))


def _compute_log10_bound(layers: Layers, true_variation: float | None, estimate_variation: float) -> float | None:
    if true_variation is None:
        return None
    root_sum = math.sqrt(true_variation) + math.sqrt(estimate_variation)
    return layers.log10_kappa - compute_log10(layers.lightest) + 2 * compute_log10(root_sum)
