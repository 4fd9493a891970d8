"""Gaussian process regression on a graph's nodes, with a low-pass spectral kernel."""

from typing import NamedTuple

import numpy as np

from gda_core.graphs.basis import Basis
from gda_core.methods.adapter.embedding import normalize_rows

NOISE_VARIANCE = 0.3  # of a label; the kernel's diagonal is 1
_CUTOFF_RATIO = 0.3  # the filter's cutoff frequency, divided by the eigenvalue at index n_classes


class GraphGaussianProcess(NamedTuple):
    """A Gaussian process whose kernel is the inner product of two rows of `feature_map`."""

    feature_map: np.ndarray
    noise_variance: float = NOISE_VARIANCE

    @classmethod
    def from_basis(
        cls, basis: Basis, n_classes: int, *, bandwidth: float = 1.0, power: int = 1
    ) -> "GraphGaussianProcess":
        """Filter `basis` by (1 + λ / cutoff) ** −`power` and normalise its rows. `bandwidth` scales the cutoff."""
        eigenvalues, vectors = basis
        cutoff = bandwidth * _CUTOFF_RATIO * eigenvalues[min(n_classes, len(eigenvalues) - 1)] + 1e-7
        return cls(normalize_rows(vectors / (1 + eigenvalues / cutoff) ** power))

    def predict_mean(self, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Predict the posterior mean at every node, given `values` at `nodes`."""
        return self.feature_map @ np.linalg.solve(self.compute_precision(nodes), self.feature_map[nodes].T @ values)

    def predict_leave_one_out(self, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Predict the posterior mean at each of `nodes`, given the `values` at all the others."""
        features = self.feature_map[nodes]
        projection = np.linalg.solve(self.compute_precision(nodes), features.T)
        leverage = np.einsum("ij,ji->i", features, projection)[:, None]
        return (features @ (projection @ values) - leverage * values) / (1 - leverage)

    def compute_precision(self, nodes: np.ndarray) -> np.ndarray:
        """Compute the coefficients' posterior precision given observations at `nodes`, times `noise_variance`."""
        features = self.feature_map[nodes]
        return features.T @ features + self.noise_variance * np.eye(features.shape[1])
