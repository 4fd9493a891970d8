"""Reconstruction of the label function from a truncated Fourier basis."""

import numpy as np

from gda_core.snapshot import DomainState


def reconstruct_scores(state: DomainState, k: int) -> np.ndarray:
    """Return Σ_{r ≤ `k`} α_r u_r over the aligned basis of `state`, with shape (n_nodes, n_classes)."""
    return state.aligned_basis[:, :k] @ state.coefficients[:k]
