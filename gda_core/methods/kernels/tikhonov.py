"""Tikhonov regularisation on a graph (Belkin, Matveeva and Niyogi; You's equations 14 to 21)."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from gda_core import parameters as shared
from gda_core.data.labels import compute_known_mask, validate_labels
from gda_core.methods.kernels import parameters as kernel_parameters
from gda_core.methods.kernels import transforms
from gda_core.methods.kernels.base import KernelClassifier
from gda_core.methods.kernels.kernel import GraphKernel
from gda_core.methods.kernels.losses import fit_ridge
from gda_core.methods.kernels.stability import StabilityBound, compute_stability_bound

MAX_EXPONENT = 100


class Tikhonov(KernelClassifier):
    """Tikhonov regularisation on a graph.

    For the centred labels ỹ of each class, it minimises (1/k) Σ (ỹᵢ − fᵢ)² + γ fᵀSf subject to 1ᵀf = 0: equations
    (14) to (17). This is a kernel method with K = S⁺ and an unpenalised null space. Components with no label would make
    the system singular, so f is 0 there and their nodes are marked in `guesses_`.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node. Ignored if the target has its own graph.
    smoother : {"laplacian", "power", "heat"}, default="laplacian"
        The smoothness matrix S: L, Lᵖ or exp(tL), respectively.
    power : int, default=2
        The exponent p of the "power" smoother, from 1 to 6.
    heat_time : float, default=10.0
        The time t of the "heat" smoother.
    gamma : float, default=1e-4
        The regularisation strength γ.
    laplacian : {"normalized", "combinatorial"}, default="combinatorial"
        The graph Laplacian L: D^−½ (D − W) D^−½ or D − W.
    n_eigenvectors : int, default=None
        The number of lowest eigenvectors to keep. If None, all are kept, though few are computed. With over 2,000
        labels, or labels × nodes over 5 million, about 100 are kept and `notes_` reports it.
    edge_weights : {"gaussian", "binary"}, default="gaussian"
        Whether to keep the weights of the initial graph, or to set them to 1, as the survey does.
    out_of_sample : {"neighbors", "kernel"}, default="neighbors"
        How `predict` classifies a new point: by the mean of its nearest nodes' probabilities, or by the largest
        column of `predict_scores`, which is classifier (23).
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node. Labelled nodes keep their labels.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The class probabilities of each target node.
    scores_ : ndarray of shape (n_nodes, n_classes)
        The fitted one-vs-rest decision function.
    kernel_ : GraphKernel
        The fitted kernel.
    kernel_alignment_ : float
        The kernel-target alignment on the labelled nodes, from 0 to 1.

    Notes
    -----
    Equation numbers refer to H. You, "A Brief Survey on Semi-supervised Learning with Graph Regularization".
    `KernelClassifier` lists the other fitted attributes.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("moons").reveal(3)
    >>> model = Tikhonov(smoother="power").fit(task.target)
    >>> task.error(model.transduction_) < 0.1
    True
    """

    title = "Tikhonov"
    parameters = (
        shared.N_NEIGHBORS,
        kernel_parameters.SMOOTHER,
        kernel_parameters.POWER,
        kernel_parameters.HEAT_TIME,
        kernel_parameters.GAMMA,
        kernel_parameters.TIKHONOV_LAPLACIAN,
        kernel_parameters.N_EIGENVECTORS,
        kernel_parameters.EDGE_WEIGHTS,
        kernel_parameters.OUT_OF_SAMPLE,
    )

    def __init__(
        self,
        *,
        n_neighbors: int = shared.N_NEIGHBORS.default,
        smoother: str = kernel_parameters.SMOOTHER.default,
        power: int = kernel_parameters.POWER.default,
        heat_time: float = kernel_parameters.HEAT_TIME.default,
        gamma: float = kernel_parameters.GAMMA.default,
        laplacian: str = kernel_parameters.TIKHONOV_LAPLACIAN.default,
        n_eigenvectors: int | None = kernel_parameters.N_EIGENVECTORS.default,
        edge_weights: str = kernel_parameters.EDGE_WEIGHTS.default,
        out_of_sample: str = kernel_parameters.OUT_OF_SAMPLE.default,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.smoother = smoother
        self.power = power
        self.heat_time = heat_time
        self.gamma = gamma
        self.laplacian = laplacian
        self.n_eigenvectors = n_eigenvectors
        self.edge_weights = edge_weights
        self.out_of_sample = out_of_sample
        self.n_jobs = n_jobs

    def stability_bound(self, truth: Any = None, delta: float = 0.05) -> StabilityBound:
        """Evaluate the generalisation bound (20) and (21) for this fit.

        Parameters
        ----------
        truth : array-like of shape (n_nodes,), default=None
            The true class of each node. If given, `value` is the largest generalisation gap over the classes.
        delta : float, default=0.05
            The value of δ, between 0 and 1. The bound holds for each class's function with probability 1 − δ.

        Returns
        -------
        bound : StabilityBound
            The bound, its terms, and its unmet conditions.

        Examples
        --------
        >>> from gda_core import load_dataset
        >>> task = load_dataset("gaussians").reveal(10)
        >>> Tikhonov(gamma=100).fit(task.target).stability_bound(task.truth).holds
        True
        """
        check_is_fitted(self)
        known = self._target.known
        labels = self._encode_labels(self._label_codes if self.is_regressor else self.classes_[self._label_codes])
        mean = labels.mean(axis=0)
        bound = compute_stability_bound(
            n_labels=len(labels),
            gamma=self.settings_["gamma"],
            fiedler_value=self._compute_fiedler_value(),
            label_bound=float(np.abs(labels - mean).max() if self.is_regressor else 1 + np.abs(mean).max()),
            estimate_bound=float(np.abs(self.scores_).max()),
            delta=delta,
            multiplicity=int(np.bincount(self._label_nodes).max()),
        )
        if self.settings_["laplacian"] != "combinatorial":
            unmet = "The bound needs laplacian='combinatorial', whose null vector is constant, not 'normalized'."
            bound = replace(bound, unmet=(unmet, *bound.unmet))
        truth = validate_labels(truth, len(known), self.is_regressor)
        if not (has_truth := compute_known_mask(truth)).any():
            return bound
        true_labels = self._encode_labels(truth[has_truth])
        empirical_risk, risk = (
            np.mean((self.scores_[nodes] - (y - mean)) ** 2, axis=0)
            for nodes, y in ((self._label_nodes, labels), (has_truth, true_labels))
        )
        return replace(bound, value=float(np.abs(empirical_risk - risk).max()))

    def _encode_labels(self, y: np.ndarray) -> np.ndarray:
        return y[:, None] if self.is_regressor else np.where(y[:, None] == self.classes_, 1, -1)

    def _compute_fiedler_value(self) -> float:
        """Compute the second smallest eigenvalue of the smoothness matrix S."""
        is_connected = self._graph.components[0] == 1
        eigenvalues = self.kernel_.spectrum.eigenvalues
        eigenvalues = eigenvalues if len(eigenvalues) > 1 else self._get_spectrum(2).eigenvalues
        fiedler_value = float(eigenvalues[1]) if is_connected else 0.0
        if self.settings_["smoother"] == "heat":
            return float(np.exp(min(self.settings_["heat_time"] * fiedler_value, MAX_EXPONENT)))
        return fiedler_value ** self._get_power()

    def _get_power(self) -> int:
        return self.settings_["power"] if self.settings_["smoother"] == "power" else 1

    def _build_kernel(self, labels: np.ndarray) -> GraphKernel:
        self._clip_parameter("n_eigenvectors", self._graph.n)
        if self.settings_["smoother"] == "heat":
            return self._build_transform_kernel(
                partial(transforms.compute_diffusion_weights, sigma2=2 * self.settings_["heat_time"])
            )
        return self._build_pseudoinverse_kernel(self._get_power())

    def _get_null_vectors(self) -> np.ndarray:
        spectrum = self.kernel_.spectrum
        return spectrum.vectors[:, (spectrum.eigenvalues == 0) & (self.settings_["smoother"] != "heat")]

    def _compute_features(self, landmarks: sp.sparray) -> np.ndarray:
        # The constraint's Lagrange multiplier adds K1 to the solution, so the constant vector is also a landmark.
        n = landmarks.shape[0]
        landmarks = sp.hstack([landmarks, sp.csc_array(np.full((n, 1), n**-0.5))], format="csc")
        return np.hstack([self.kernel_.compute_feature_map(landmarks), self._get_null_vectors()])

    def _select_kernel_features(self, features: np.ndarray) -> np.ndarray:
        return features[:, : features.shape[1] - self._get_null_vectors().shape[1]]

    def _fit_coefficients(self, features: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        centered, n_unpenalized = labels - labels.mean(axis=0), self._get_null_vectors().shape[1]
        return fit_ridge(
            features[rows], centered, self.settings_["gamma"], n_unpenalized, orthogonal_to=features.sum(axis=0)
        )
