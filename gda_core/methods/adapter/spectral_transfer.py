"""The "spectrum" base classifier: the Fourier coefficients of the source's labels, applied to the target's basis."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax, softmax

from gda_core.data.problem import Problem
from gda_core.graphs.basis import Basis
from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.constants import LOGIT_SCALE, SAMPLE_SIZE
from gda_core.methods.adapter.probability import encode_one_hot
from gda_core.methods.sda.alignment import find_sign_candidates

_MAX_VECTORS = 16
_MISMATCH_OFFSET = 0.1  # bounds the prior probability of a sign assignment with a near-zero mismatch


def predict_spectral_logits(
    problem: Problem, graphs: Sequence[Graph], bases: Sequence[Basis]
) -> tuple[np.ndarray, float]:
    """Predict the target's logits; also return the mismatch, from 0 to 1, between the source and target `bases`.

    Eigenvector signs are averaged under a posterior: the prior decreases with the mismatch of a sign assignment, and
    the likelihood is that of the target's labels.
    """
    n_vectors = min(_MAX_VECTORS, *(basis.vectors.shape[1] for basis in bases))
    source_vectors, target_vectors = (
        _to_random_walk_eigenvectors(graph, basis.vectors[:, :n_vectors])
        for graph, basis in zip(graphs, bases, strict=True)
    )
    known = problem.source.known
    design, Y = source_vectors[known], encode_one_hot(problem.source.y[known], len(problem.classes))
    coefficients = np.linalg.solve(design.T @ design + np.eye(n_vectors) / len(source_vectors), design.T @ Y)
    coefficients *= LOGIT_SCALE * np.sqrt(len(target_vectors) / len(source_vectors))
    signs, mismatch = find_sign_candidates(source_vectors, target_vectors)
    nodes = np.flatnonzero(problem.target.known)
    nodes = nodes[np.argsort(target_vectors[nodes, -1])[:: 1 + len(nodes) // (2 * SAMPLE_SIZE)]]
    log_probabilities = log_softmax(target_vectors[nodes] @ (signs[:, :, None] * coefficients), axis=2)
    log_likelihood = log_probabilities[:, np.arange(len(nodes)), problem.target.y[nodes]].sum(axis=1)
    posterior = softmax(log_likelihood - n_vectors * np.log(mismatch + _MISMATCH_OFFSET))
    return target_vectors @ ((posterior @ signs)[:, None] * coefficients), float(posterior @ mismatch)


def _to_random_walk_eigenvectors(graph: Graph, vectors: np.ndarray) -> np.ndarray:
    """Multiply the normalised Laplacian's `vectors` by D^−½, and scale each to unit norm."""
    scaled = vectors * graph.compute_inverse_sqrt_degrees()[:, None]
    return scaled / np.maximum(np.linalg.norm(scaled, axis=0), 1e-300)
