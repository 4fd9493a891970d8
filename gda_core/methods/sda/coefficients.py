"""The label step: problem (8) of Vural's paper, and the probabilities that follow from its scores."""

import numpy as np

from gda_core._utils.jit import jit
from gda_core.data.problem import EncodedDomain
from gda_core.graphs.graph import Graph
from gda_core.methods.base import find_unreachable_nodes
from gda_core.snapshot import Estimate

_LOGIT_SCALE = 2.0  # with two classes, scores of root-mean-square size give a probability of 0.98


def fit_coefficients(
    source_rows: np.ndarray, source_labels: np.ndarray, target_rows: np.ndarray, target_labels: np.ndarray, mu: float
) -> tuple[np.ndarray, np.ndarray]:
    """Find the α^s and α^t that minimise ‖source_rows α^s − y^s‖² + ‖target_rows α^t − y^t‖² + μ ‖α^s − α^t‖².

    `source_rows` and `target_rows` are the rows of each basis at its labelled nodes. If the system is
    underdetermined, return the minimum-norm solution.
    """
    size = source_rows.shape[1]
    source_gram, target_gram = source_rows.T @ source_rows, target_rows.T @ target_rows
    source_moments, target_moments = source_rows.T @ source_labels, target_rows.T @ target_labels
    # Eliminating α^t first keeps the system well scaled for any μ.
    target_inverse = np.linalg.inv(target_gram + mu * np.eye(size))
    system, right_hand_side = (
        source_gram + mu * target_inverse @ target_gram,
        source_moments + mu * target_inverse @ target_moments,
    )
    source_coefficients = np.linalg.lstsq(system, right_hand_side, rcond=1e-10)[0]
    return source_coefficients, target_inverse @ (target_moments + mu * source_coefficients)


def compute_logit_scale(scores: np.ndarray) -> float:
    """Compute the factor that converts `scores` to the logits of uncalibrated probabilities."""
    return _LOGIT_SCALE / (float(np.sqrt(np.vdot(scores, scores) / scores.size)) or 1)


def make_estimate(
    domain: EncodedDomain, graph: Graph, basis: np.ndarray, coefficients: np.ndarray, rotation: np.ndarray | None = None
) -> Estimate:
    """Evaluate the label function `basis` · `rotation` · `coefficients`, and its uncalibrated probabilities."""
    scores = basis @ (coefficients if rotation is None else rotation @ coefficients)
    guesses = np.zeros(graph.n, bool)
    if domain.known.all():
        return Estimate(coefficients, scores, np.eye(scores.shape[1]).take(domain.y, axis=0), guesses, rotation)
    probabilities = _compute_softmax(scores, compute_logit_scale(scores))
    component_count, component = graph.components
    if component_count > 1:
        uncovered = np.einsum("ij,ij->i", basis, basis) < 1e-20
        guesses = (uncovered | find_unreachable_nodes(graph, domain.known)) & ~domain.known
        if uncovered.any():
            # Every basis vector is zero here: use the component's label counts, and break ties by class frequency.
            votes = np.zeros((component_count, scores.shape[1]))
            np.add.at(votes, (component[domain.known], domain.y[domain.known]), 1)
            smoothed = votes + (votes.sum(axis=0) + 1) / (votes.sum() + votes.shape[1])
            probabilities[uncovered] = (smoothed / smoothed.sum(axis=1, keepdims=True))[component[uncovered]]
    return Estimate(coefficients, scores, probabilities, guesses, rotation)


@jit
def _compute_softmax(scores: np.ndarray, scale: float) -> np.ndarray:
    """Compute the softmax of each row of `scale` · `scores`. NumPy's reductions are slow on short rows."""
    probabilities = np.empty(scores.shape)
    for u in range(len(scores)):
        max_score, total = -np.inf, 0.0
        for column in range(scores.shape[1]):
            max_score = max(max_score, scores[u, column])
        for column in range(scores.shape[1]):
            probabilities[u, column] = np.exp(scale * (scores[u, column] - max_score))
            total += probabilities[u, column]
        for column in range(scores.shape[1]):
            probabilities[u, column] /= total
    return probabilities
