"""Kernel-target alignment, and the order-constrained kernel that maximises it (You, §4.2)."""

import numpy as np
from scipy.optimize import nnls

EIGENVALUE_RTOL = 1e-8


def compute_kernel_alignment(features: np.ndarray, targets: np.ndarray) -> float:
    """Compute the alignment ⟨K, T⟩ / (‖K‖ ‖T‖) on the labelled nodes, for K = ΦΦᵀ and T = YYᵀ: equation (37).

    `features` is Φ and `targets` is the ±1 one-vs-rest matrix Y, both with one row per labelled node. The rows of Y are
    centred first, which makes T_ij proportional to 1 within a class and −1 / (C − 1) between classes.
    """
    centered = _center_rows(targets)
    norms = np.linalg.norm(features.T @ features) * np.linalg.norm(centered.T @ centered)
    return float(np.sum((features.T @ centered) ** 2) / norms) if norms > 0 else 0.0


def solve_order_constrained_weights(eigenvalues: np.ndarray, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Maximise the alignment of Σ μᵢuᵢuᵢᵀ with `targets`, subject to μ ≥ 0, Σμᵢ = 1 and μ₂ ≥ μ₃ ≥ …: (37) to (39).

    `vectors` holds the eigenvectors' rows at the labelled nodes. Equal `eigenvalues` get equal weights, because only
    their eigenspace is unique. For that reason μ₁ is unconstrained only on a connected graph.
    """
    n_weights = len(eigenvalues)
    group_ends = np.flatnonzero(np.r_[np.diff(eigenvalues) > EIGENVALUE_RTOL * eigenvalues[1:], True])
    # μ is a non-negative combination of step functions, one per group of equal eigenvalues.
    steps = (np.arange(n_weights)[:, None] <= group_ends).astype(float)
    if group_ends[0] == 0:
        steps[0, 1:] = 0
    # Maximising alignment projects T on the cone of feasible kernels. The normal equations are only R × R.
    gram = steps.T @ (vectors.T @ vectors) ** 2 @ steps
    correlations = steps.T @ ((vectors.T @ _center_rows(targets)) ** 2).sum(axis=1)
    gram_eigenvalues, gram_eigenvectors = np.linalg.eigh(gram)
    nonzero = gram_eigenvalues > 1e-14 * gram_eigenvalues[-1]
    sqrt_eigenvalues, gram_eigenvectors = np.sqrt(gram_eigenvalues[nonzero]), gram_eigenvectors[:, nonzero].T
    design, response = (
        sqrt_eigenvalues[:, None] * gram_eigenvectors,
        gram_eigenvectors @ correlations / sqrt_eigenvalues,
    )
    weights = steps @ nnls(design, response, maxiter=100 * n_weights)[0]
    return weights / weights.sum() if weights.any() else np.full(n_weights, 1 / n_weights)


def _center_rows(targets: np.ndarray) -> np.ndarray:
    return targets - targets.mean(axis=1, keepdims=True)
