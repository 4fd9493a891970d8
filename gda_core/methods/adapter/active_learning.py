"""Active learning: selection of the nodes to label next, by variance reduction."""

import numpy as np

from gda_core.graphs.basis import Basis
from gda_core.methods.adapter.gaussian_process import NOISE_VARIANCE, GraphGaussianProcess
from gda_core.parameters import Parameter
from gda_core.snapshot import Snapshot

_N_SUGGESTIONS = Parameter("n", "n", "The number of nodes to suggest.", 1, int, 0)
_BANDWIDTH = 16.0  # a high cutoff frequency resolves the separate clusters of one class
_UNCERTAINTY_EXPONENT, _DEGREE_EXPONENT = 0.5, 0.25  # favour candidates that are uncertain and are not outliers


def suggest_nodes(snapshot: Snapshot, known: np.ndarray, n: int = 1) -> np.ndarray:
    """Select up to `n` target nodes of `snapshot` outside the mask `known`, most informative first.

    Each maximises the reduction of a Gaussian process's posterior variance, summed over nodes weighted by their margin
    uncertainty, given the `known` nodes and the earlier selections.
    """
    target, observed_mask = snapshot.target, np.array(known, bool)
    second_probability, top_probability = np.sort(target.probabilities, axis=1)[:, -2:].T
    uncertainty = 1 - top_probability + second_probability + 1e-9
    basis = Basis(target.eigenvalues, target.basis)
    process = GraphGaussianProcess.from_basis(basis, target.probabilities.shape[1], bandwidth=_BANDWIDTH)
    feature_map = process.feature_map
    covariance = NOISE_VARIANCE * np.linalg.inv(process.compute_precision(np.flatnonzero(observed_mask)))
    weighted_gram = feature_map.T * uncertainty @ feature_map
    candidate_weights = uncertainty**_UNCERTAINTY_EXPONENT * target.graph.degrees**_DEGREE_EXPONENT
    selected_nodes = np.empty(min(_N_SUGGESTIONS.check(n), np.sum(~observed_mask)), int)
    for index in range(len(selected_nodes)):
        cross_covariance = feature_map @ covariance
        variances = np.einsum("ij,ij->i", cross_covariance, feature_map) + NOISE_VARIANCE
        gains = np.einsum("ij,ij->i", cross_covariance @ weighted_gram, cross_covariance)
        node = selected_nodes[index] = np.where(observed_mask, -np.inf, candidate_weights * gains / variances).argmax()
        observed_mask[node] = True
        covariance -= np.outer(cross_covariance[node], cross_covariance[node]) / variances[node]
    return selected_nodes
