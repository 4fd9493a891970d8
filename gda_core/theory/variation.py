"""Lemma 1: label functions with similar Fourier coefficients and eigenvalues have similar Dirichlet energies."""

from dataclasses import dataclass

import numpy as np

from gda_core.graphs.basis import Basis
from gda_core.graphs.graph import Graph
from gda_core.inequality import Inequality, compute_log10


@dataclass(frozen=True, kw_only=True)
class VariationBound(Inequality):
    """The result of `lemma1`. The paper's "rate of variation" is the Dirichlet energy f̂ᵀLf̂.

    Parameters
    ----------
    value : float
        The absolute difference of `source_variation` and `target_variation`.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.
    source_variation, target_variation : float
        The Dirichlet energy of each projected estimate.
    coefficient_norm : float
        C, the larger norm of the two estimates' Fourier coefficients.
    coefficient_gap : float
        Δ_α, the distance between the two estimates' Fourier coefficients.
    bandwidth : float
        The largest eigenvalue λ_R in either basis.
    eigenvalue_gap : float
        The largest difference δ between corresponding eigenvalues.
    source_eigenvalues, target_eigenvalues : ndarray of shape (n_components,)
        The lowest R eigenvalues of each graph.

    Examples
    --------
    >>> from gda_core.graphs.basis import compute_fourier_basis
    >>> source, target = (
    ...     compute_fourier_basis(Graph.from_matrix(w * np.eye(2, k=1)), 2, normalized=False) for w in (1, 0.5)
    ... )
    >>> f = np.array([1.0, -1.0])
    >>> result = lemma1(source, target, f, f)
    >>> round(result.eigenvalue_gap, 6), round(result.bandwidth, 6)
    (1.0, 2.0)
    """

    source_variation: float
    target_variation: float
    coefficient_norm: float
    coefficient_gap: float
    bandwidth: float
    eigenvalue_gap: float
    source_eigenvalues: np.ndarray
    target_eigenvalues: np.ndarray

    def compute_bound(self, eigenvalue_gap: float) -> float:
        """Compute the bound with a different δ.

        Parameters
        ----------
        eigenvalue_gap : float
            The value of δ, such as ρ_max from Lemma 2.

        Returns
        -------
        bound : float
            C²δ + 2Cλ_RΔ_α.
        """
        return _compute_bound(self.coefficient_norm, eigenvalue_gap, self.bandwidth, self.coefficient_gap)


def compute_edge_energies(graph: Graph, f: np.ndarray) -> np.ndarray:
    """Compute W_ij ‖f_i − f_j‖² for each edge of `graph`."""
    return graph.w * sum((column[graph.i] - column[graph.j]) ** 2 for column in f.reshape(graph.n, -1).T)


def compute_dirichlet_energy(graph: Graph, f: np.ndarray) -> float:
    """Compute the Dirichlet energy fᵀLf for L = D − W, which the paper calls the rate of variation.

    Parameters
    ----------
    graph : Graph
        The graph with weights W.
    f : ndarray of shape (n_nodes,) or (n_nodes, n_classes)
        The function on the nodes.

    Returns
    -------
    energy : float
        The sum of W_ij ‖f_i − f_j‖² over the edges.

    Examples
    --------
    >>> compute_dirichlet_energy(Graph.from_matrix(np.eye(3, k=1)), np.array([0.0, 1.0, 3.0]))
    5.0
    """
    return float(compute_edge_energies(graph, f).sum())


def lemma1(source: Basis, target: Basis, source_estimate: np.ndarray, target_estimate: np.ndarray) -> VariationBound:
    """Evaluate Lemma 1, ``|f̂ˢᵀLˢf̂ˢ − f̂ᵗᵀLᵗf̂ᵗ| ≤ C²δ + 2Cλ_RΔ_α``.

    The lemma needs band-limited estimates, so each is first projected on its graph's basis. The signs of the target's
    eigenvectors are chosen to minimise Δ_α.

    Parameters
    ----------
    source, target : Basis
        The lowest eigenpairs of each graph's D − W. R is the smaller of their sizes.
    source_estimate, target_estimate : ndarray of shape (n_nodes,) or (n_nodes, n_classes)
        The label functions f̂ˢ and f̂ᵗ.

    Returns
    -------
    result : VariationBound
        Both sides of the inequality, and the terms of the bound.

    Examples
    --------
    >>> from gda_core.graphs.basis import compute_fourier_basis
    >>> source, target = (
    ...     compute_fourier_basis(Graph.from_matrix(w * np.eye(2, k=1)), 2, normalized=False) for w in (1, 0.5)
    ... )
    >>> f = np.array([1.0, -1.0])
    >>> result = lemma1(source, target, f, f)
    >>> round(result.value, 6), round(result.bound, 6)
    (2.0, 2.0)
    """
    n_components = min(len(source.eigenvalues), len(target.eigenvalues))
    source_eigenvalues, target_eigenvalues = source.eigenvalues[:n_components], target.eigenvalues[:n_components]
    source_alpha = (source.vectors[:, :n_components].T @ source_estimate).reshape(n_components, -1)
    target_alpha = (target.vectors[:, :n_components].T @ target_estimate).reshape(n_components, -1)
    target_alpha *= np.where((source_alpha * target_alpha).sum(axis=1, keepdims=True) < 0, -1, 1)

    source_variation = float(source_eigenvalues @ (source_alpha**2).sum(axis=1))
    target_variation = float(target_eigenvalues @ (target_alpha**2).sum(axis=1))
    norm = float(max(np.linalg.norm(source_alpha), np.linalg.norm(target_alpha)))
    coefficient_gap = float(np.linalg.norm(source_alpha - target_alpha))
    bandwidth = float(max(source_eigenvalues[-1], target_eigenvalues[-1]))
    eigenvalue_gap = float(np.abs(source_eigenvalues - target_eigenvalues).max())
    return VariationBound(
        value=abs(source_variation - target_variation),
        log10_bound=compute_log10(_compute_bound(norm, eigenvalue_gap, bandwidth, coefficient_gap)),
        source_variation=source_variation,
        target_variation=target_variation,
        coefficient_norm=norm,
        coefficient_gap=coefficient_gap,
        bandwidth=bandwidth,
        eigenvalue_gap=eigenvalue_gap,
        source_eigenvalues=source_eigenvalues,
        target_eigenvalues=target_eigenvalues,
    )


def _compute_bound(norm: float, eigenvalue_gap: float, bandwidth: float, coefficient_gap: float) -> float:
    return norm**2 * eigenvalue_gap + 2 * norm * bandwidth * coefficient_gap
