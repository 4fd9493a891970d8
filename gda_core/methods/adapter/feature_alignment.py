"""The projection of both domains' features on one subspace."""

import numpy as np

from gda_core.data.problem import Problem
from gda_core.methods.adapter.embedding import get_embedding
from gda_core.methods.adapter.probability import encode_one_hot


def project_to_shared_subspace(problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Project both domains on the span of their principal axes and the source's class means.

    The class means are included because they may lie along directions of low variance. Each domain is standardised
    separately. Return X_source, X_target, and the offset and scale that map X_target to the source's standardisation.
    """
    source, target = (get_embedding(domain.geometry) for domain in problem.domains)
    columns = np.union1d(source.features.columns, target.features.columns)
    source_indices, target_indices = (np.searchsorted(columns, each.features.columns) for each in (source, target))
    n_source_axes = source.axes.shape[1]
    axes = np.zeros((len(columns), n_source_axes + target.axes.shape[1]))
    axes[source_indices, :n_source_axes], axes[target_indices, n_source_axes:] = source.axes, target.axes
    axes = axes @ _compute_orthonormalizer(axes)
    one_hot = encode_one_hot(problem.source.y, len(problem.classes))
    class_sums = np.zeros((len(columns), one_hot.shape[1]))
    class_sums[source_indices] = source.features.multiply_transposed(one_hot)
    class_sums -= axes @ (axes.T @ class_sums)
    orthonormalizer = _compute_orthonormalizer(class_sums)
    axes = np.hstack([axes, class_sums @ orthonormalizer])
    source_axes, target_axes = axes[source_indices], axes[target_indices]
    offset = (target.features.mean @ target_axes - source.features.mean @ source_axes) / source.features.scale
    return (
        source.features.multiply(source_axes),
        target.features.multiply(target_axes),
        offset,
        target.features.scale / source.features.scale,
    )


def _compute_orthonormalizer(vectors: np.ndarray) -> np.ndarray:
    """Compute M such that `vectors` M is an orthonormal basis of their span, without its negligible directions."""
    eigenvalues, eigenvectors = np.linalg.eigh(vectors.T @ vectors)
    is_kept = eigenvalues > 1e-3 * max(eigenvalues[-1], 1)
    return eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept])
