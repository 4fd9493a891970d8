"""Spectral transforms: each maps `eigenvalues` λ to the weights 1 / r(λ) of their eigenvectors (You, §4.1)."""

from collections.abc import Callable

import numpy as np

Transform = Callable[[np.ndarray], np.ndarray]


def compute_pseudoinverse_weights(eigenvalues: np.ndarray, power: int = 1) -> np.ndarray:
    """Compute λ⁻ᵖ for p = `power`, and 0 at λ = 0: K = (Lᵖ)⁺. Equation (31) has p = 1."""
    return np.divide(1, eigenvalues**power, out=np.zeros(len(eigenvalues)), where=eigenvalues > 0)


def compute_regularized_weights(eigenvalues: np.ndarray, sigma2: float) -> np.ndarray:
    """Compute 1 / (1 + σ²λ) for σ² = `sigma2`: K = (I + σ²L)⁻¹, equation (33)."""
    return 1 / (1 + sigma2 * eigenvalues)


def compute_diffusion_weights(eigenvalues: np.ndarray, sigma2: float) -> np.ndarray:
    """Compute exp(−σ²λ / 2) for σ² = `sigma2`: K = exp(−σ²L / 2), equation (34)."""
    return np.exp(-sigma2 * eigenvalues / 2)


def compute_random_walk_weights(eigenvalues: np.ndarray, offset: float, n_steps: int) -> np.ndarray:
    """Compute (a − λ)ᵖ for a = `offset` ≥ 2 and p = `n_steps`: K = (aI − L)ᵖ, equation (35). L must be normalised."""
    return np.maximum(offset - eigenvalues, 0) ** n_steps


def compute_inverse_cosine_weights(eigenvalues: np.ndarray) -> np.ndarray:
    """Compute cos(πλ / 4): K = cos(πL / 4), equation (36). L must be normalised."""
    return np.maximum(np.cos(np.pi * eigenvalues / 4), 0)
