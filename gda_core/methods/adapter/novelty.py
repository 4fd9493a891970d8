"""The novelty of the target's nodes: a nearest-neighbour estimate of how much denser the target is than the source."""

import numpy as np
import scipy.sparse as sp

from gda_core.graphs.neighbors import find_nearest_neighbors
from gda_core.methods.adapter.constants import MAX_TRAINING_ROWS, N_LOCAL_NEIGHBORS, N_NEIGHBOR_COMPONENTS
from gda_core.methods.adapter.embedding import sample_stratified_rows
from gda_core.methods.adapter.sampling import sample_balanced_rows


def compute_novelty(
    X_source: np.ndarray, source_codes: np.ndarray, X_target: np.ndarray, transition_matrix: sp.csr_array
) -> np.ndarray:
    """Compute 1 − spacing / distance for each row of `X_target`, averaged over neighbours and clipped at 0.

    The distance is to the nearest rows of `X_source`. The spacing is that of the target at the node, or of the source
    at those rows, whichever is larger, so a class that is merely rare in the source is not novel.
    """
    source_rows = sample_balanced_rows(X_source, source_codes + 1, MAX_TRAINING_ROWS // 2)
    target_rows = sample_stratified_rows(X_target, np.zeros(len(X_target)), MAX_TRAINING_ROWS // 2)
    n_neighbors = min(N_LOCAL_NEIGHBORS, len(source_rows) - 1, len(target_rows) - 1)
    if n_neighbors < 1:
        return np.zeros(len(X_target))
    pooled = np.vstack([X_source[source_rows], X_target[target_rows]])
    pooled -= pooled.mean(axis=0)
    axes = np.linalg.eigh(pooled.T @ pooled)[1][:, -N_NEIGHBOR_COMPONENTS:]
    X_source, X_target = X_source[source_rows] @ axes, X_target @ axes
    neighbors, squared_distances = find_nearest_neighbors(X_source, n_neighbors, X_target)
    source_spacing = np.sqrt(find_nearest_neighbors(X_source, n_neighbors)[1]).mean(axis=1)
    target_distances = np.sqrt(find_nearest_neighbors(X_target[target_rows], n_neighbors + 1, X_target)[1])
    target_spacing = target_distances[:, 1:].mean(axis=1)
    # Without the cap, an isolated outlier would be as far from the target as from the source, and so not novel.
    target_spacing = np.minimum(target_spacing, np.quantile(target_spacing, 0.9))
    spacing = np.maximum(target_spacing, source_spacing[neighbors].mean(axis=1))
    log_ratios = np.log((np.sqrt(squared_distances).mean(axis=1) + 1e-6) / (spacing + 1e-6))
    is_isolated = transition_matrix.sum(axis=1) == 0
    smoothed = np.where(is_isolated, log_ratios, transition_matrix @ (transition_matrix @ log_ratios))
    return 1 - np.exp(-np.maximum(smoothed, np.maximum(log_ratios - 1, 0)))
