"""Theorem 2: the four lemmas combined into one bound on the target's error."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.labels import compute_known_mask, encode_one_vs_rest
from gda_core.inequality import Inequality
from gda_core.theory.eigenvalues import EigenvalueBound, SharedKernelGraphs, lemma2
from gda_core.theory.error import ErrorBound, lemma4
from gda_core.theory.variation import VariationBound, lemma1

MAX_BASIS_VECTORS = 400


@dataclass(frozen=True, kw_only=True)
class TheoremBound(Inequality):
    """The result of `theorem2`.

    Parameters
    ----------
    value : float or None
        The squared error ‖f̂ᵗ − fᵗ‖², or None without labels.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.
    estimate : ndarray of shape (n_nodes, n_classes)
        The band-limited estimate f̂ᵗ.
    n_components : int
        R, the number of eigenvectors in `estimate`.
    estimate_variation : float
        The theorem's upper bound B̂ on the Dirichlet energy of `estimate`.
    eigenvalues : EigenvalueBound
        Lemma 2 on the same graphs.
    variation : VariationBound
        Lemma 1 on `estimate`, with the measured δ.
    error : ErrorBound
        Lemma 4 on `estimate`, with the measured B̂.

    Examples
    --------
    >>> from gda_core.datasets import sample_manifolds
    >>> from gda_core.theory import shared_kernel_graphs
    >>> graphs = shared_kernel_graphs(sample_manifolds(size=60), n_neighbors=8)
    >>> labels = np.where(np.arange(60) % 10 == 0, graphs.pair.target.y, -1)
    >>> result = theorem2(graphs, labels, n_components=4)
    >>> result.n_components, result.error.log10_bound <= result.log10_bound
    (12, True)
    """

    estimate: np.ndarray
    n_components: int
    estimate_variation: float
    eigenvalues: EigenvalueBound
    variation: VariationBound
    error: ErrorBound


def theorem2(graphs: SharedKernelGraphs, labels: np.ndarray, n_components: int) -> TheoremBound:
    """Evaluate Theorem 2, ‖f̂ᵗ − fᵗ‖² ≤ (κ / w^min) (√B + √B̂)², with B̂ = f̂ˢᵀLˢf̂ˢ + C²ρ_max + 2Cλ_RΔ_α.

    SDA's estimate does not interpolate the labels, so the theorem is evaluated on the band-limited interpolant whose
    coefficients are nearest to the source's. The paper's f̂ˢ = fˢ would need band-limited true labels; here f̂ˢ is
    their projection on the source's basis.

    Parameters
    ----------
    graphs : SharedKernelGraphs
        The result of `shared_kernel_graphs`.
    labels : ndarray of shape (n_nodes,)
        The target's class codes, with −1 for unlabelled nodes.
    n_components : int
        R, the number of eigenvectors. It is increased to twice the number of labels, up to 400, so that the
        interpolation problem is solvable and well conditioned.

    Returns
    -------
    result : TheoremBound
        Both sides of the inequality, and the lemmas on the same estimate.

    Examples
    --------
    >>> from gda_core.datasets import sample_manifolds
    >>> from gda_core.theory import shared_kernel_graphs
    >>> graphs = shared_kernel_graphs(sample_manifolds(size=60), n_neighbors=8)
    >>> labels = np.where(np.arange(60) % 10 == 0, graphs.pair.target.y, -1)
    >>> result = theorem2(graphs, labels, n_components=4)
    >>> result.holds
    True
    """
    pair, known = graphs.pair, compute_known_mask(labels)
    n_vectors = min(max(n_components, min(2 * int(known.sum()), MAX_BASIS_VECTORS)), graphs.target.n)
    source, target = graphs.get_bases(n_vectors)
    label_arrays = pair.source.y, pair.target.y, labels
    source_labels, truth, target_labels = (
        y[:, None] if pair.source.is_continuous else encode_one_vs_rest(y, max(map(np.max, label_arrays)) + 1)
        for y in label_arrays
    )

    source_alpha = source.vectors.T @ source_labels
    vectors = target.vectors * np.where(np.sum(source.vectors * target.vectors, axis=0) < 0, -1, 1)
    correction = np.linalg.lstsq(vectors[known], target_labels[known] - vectors[known] @ source_alpha)[0]
    estimate = vectors @ (source_alpha + correction)

    eigenvalues = lemma2(graphs, n_vectors)
    variation = lemma1(source, target, source_labels, estimate)
    error = lemma4(graphs.target, known, estimate, truth)
    estimate_variation = variation.source_variation + variation.compute_bound(float(eigenvalues.node_bounds.max()))
    size_condition = (f"R must be at least the number of labels, {known.sum():,}, but is limited to {n_vectors}.",)
    return TheoremBound(
        value=error.value,
        log10_bound=error.compute_log10_bound(estimate_variation) if known.any() else None,
        unmet=(size_condition if n_vectors < known.sum() else ()) + error.unmet,
        estimate=estimate,
        n_components=n_vectors,
        estimate_variation=estimate_variation,
        eigenvalues=eigenvalues,
        variation=variation,
        error=error,
    )
