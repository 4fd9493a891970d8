"""The base class of the single-graph methods, which fit a linear model on a graph kernel's feature map."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from gda_core.data.domain import Domain
from gda_core.data.labels import encode_one_vs_rest
from gda_core.data.problem import Problem
from gda_core.graphs.graph import Graph
from gda_core.methods.base import GraphClassifier, find_unreachable_nodes
from gda_core.methods.kernels.alignment import compute_kernel_alignment
from gda_core.methods.kernels.kernel import (
    LARGE_GRAPH_NODES,
    GraphKernel,
    make_exact_kernel,
    make_pseudoinverse_kernel,
    make_truncated_kernel,
)
from gda_core.methods.kernels.losses import fit_linear_svm, fit_ridge
from gda_core.methods.kernels.repeated_labels import list_label_observations
from gda_core.methods.kernels.spectrum import Spectrum, compute_spectrum
from gda_core.methods.kernels.transforms import Transform, compute_pseudoinverse_weights
from gda_core.methods.notes import format_guess_note
from gda_core.methods.sda.coefficients import compute_logit_scale, make_estimate

# An exact kernel needs an (n_nodes, n_labels) array and the eigendecomposition of an (n_labels, n_labels) one.
MAX_EXACT_ENTRIES = 5_000_000
MAX_EXACT_LABELS = 2_000
EXPLICIT_EIGENVECTORS, LARGE_GRAPH_EXPLICIT_EIGENVECTORS = 32, 12
TRUNCATED_EIGENVECTORS = 100
ZERO_SCORE_RTOL = 1e-11


class KernelClassifier(GraphClassifier):
    """Base class for semi-supervised kernel methods on the target's graph. Only the classes of a source are used.

    Subclasses implement `_build_kernel`. To use a learnt graph, fit on ``Domain(X, y, graph=snapshot.target.graph)``.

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
    labelled_features_ : ndarray of shape (n_labels, n_kernel_features)
        The feature map Φ at the labelled nodes. The kernel matrix among them is ΦΦᵀ.
    guesses_ : ndarray of shape (n_nodes,), dtype=bool
        The unlabelled nodes that are disconnected from all labels, or whose scores are all zero.
    settings_ : dict of str to object
        The parameter values that were used, with defaults resolved and sizes clipped to the data.
    notes_ : list of str
        Warnings about clipped parameters, truncation and unreachable nodes.

    Examples
    --------
    >>> from gda_core import Tikhonov, load_dataset
    >>> model = Tikhonov().fit(load_dataset("moons").reveal(3).target)
    >>> isinstance(model, KernelClassifier), model.scores_.shape
    (True, (300, 2))
    """

    _repeated_labels: Any = None

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        source: Domain | None = None,
        sample_domain: Any = None,
        repeated_labels: Any = None,
    ) -> Self:
        """Classify the nodes of the target. The arguments are not modified.

        Parameters
        ----------
        X, y, source, sample_domain : object
            See `GraphClassifier.fit`.
        repeated_labels : sequence of (int, object), default=None
            Further (node index, label) observations of nodes that `y` labels, as in equation (16). Each adds a term
            to the loss. The probabilities of such a node are the frequencies of its labels.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from gda_core import Tikhonov
        >>> model = Tikhonov().fit([[0], [1], [5], [6]], ["a", None, "a", "b"], repeated_labels=[(2, "b"), (2, "b")])
        >>> model.label_distributions_[2].round(2).tolist()
        [0.33, 0.67]
        """
        self._repeated_labels = repeated_labels
        super().fit(X, y, source=source, sample_domain=sample_domain)
        if repeated_labels is not None and not self.is_regressor:
            counts = np.zeros(self.label_distributions_.shape)
            np.add.at(counts, (self._label_nodes, self._label_codes), 1)
            counts = counts[self._target.known]
            self.label_distributions_[self._target.known] = counts / counts.sum(axis=1, keepdims=True)
            self.transduction_ = self.classes_[self.label_distributions_.argmax(axis=1)]
        return self

    def predict_scores(self, X: Any) -> np.ndarray:
        """Evaluate the kernel expansion (23), f(x) = Σ cᵢ K(xᵢ, x), at new samples.

        The graph's kernel is extended to a new x as K(xᵢ, x) = Σ pⱼ(x) K(xᵢ, xⱼ), where p(x) holds the normalised
        weights of the edges from x to its nearest nodes. At a node, f equals `scores_`.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features) or Domain
            Samples in the target's feature space.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The one-vs-rest decision function.

        Examples
        --------
        >>> from gda_core import SpectralKernel, load_dataset
        >>> SpectralKernel().fit(load_dataset("moons").reveal(3).target).predict_scores([[0.0, 0.5]]).shape
        (1, 2)
        """
        return self._interpolate_nodes(self._validate_new_samples(X), self.scores_)

    def compute_labelled_kernel(self, max_nodes: int = 100) -> tuple[np.ndarray, np.ndarray]:
        """Compute the kernel matrix among the labelled nodes, sorted by class.

        Parameters
        ----------
        max_nodes : int, default=100
            The maximum number of nodes. If there are more labels, an evenly spaced subset is used.

        Returns
        -------
        nodes : ndarray of shape (n_selected,)
            The indices of the selected nodes.
        kernel : ndarray of shape (n_selected, n_selected)
            The kernel matrix among `nodes`.
        """
        known = np.flatnonzero(self._target.known)
        order = np.argsort(self._target.y[known], kind="stable")
        order = order[np.linspace(0, len(order) - 1, min(max_nodes, len(order))).round().astype(int)]
        return known[order], self.labelled_features_[order] @ self.labelled_features_[order].T

    def _predict_out_of_sample(self, X: Any) -> np.ndarray:
        if self.settings_.get("out_of_sample") != "kernel":
            return self._interpolate_nodes(X, self.label_distributions_)
        logits = self._interpolate_nodes(X, self.scores_) * compute_logit_scale(self.scores_)
        return softmax(np.where(np.isin(np.arange(len(self.classes_)), self._label_codes), logits, -np.inf), axis=1)

    def _interpolate_nodes(self, X: Any, values: np.ndarray) -> np.ndarray:
        return self._target.geometry.interpolate(X, values, self.settings_["n_neighbors"], binary=self._is_binary)

    def _build_kernel(self, labels: np.ndarray) -> GraphKernel:
        """Build the kernel. `labels` is the ±1 one-vs-rest matrix of the labelled nodes."""
        raise NotImplementedError

    def _compute_features(self, landmarks: sp.sparray) -> np.ndarray:
        """Compute the feature map of the spectrum's nodes. `landmarks` has one indicator column per labelled node."""
        return self.kernel_.compute_feature_map(landmarks)

    def _fit_coefficients(self, features: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Solve (27) for the `labels` at the given `rows` of the features."""
        sqrt_scale, gamma = np.sqrt(self._get_kernel_scale()), self.settings_["gamma"]
        if self.settings_["loss"] == "svm":
            return fit_linear_svm(features[rows] / sqrt_scale, labels, gamma) / sqrt_scale
        return fit_ridge(features[rows] / sqrt_scale, labels - labels.mean(axis=0), gamma) / sqrt_scale

    def _get_kernel_scale(self) -> float:
        """Return the divisor of the kernel in the fit, which gives γ a similar range for all kernels."""
        return 1.0

    def _solve(self, problem: Problem) -> np.ndarray:
        target = problem.target
        self._label_nodes, self._label_codes = list_label_observations(problem, self._repeated_labels)
        present_classes, codes = np.unique(self._label_codes, return_inverse=True)
        labels = encode_one_vs_rest(codes, len(present_classes))
        scores, zero_score_mask = self._fit_scores(labels)
        estimate = make_estimate(target, self._graph, scores, np.eye(len(problem.classes))[present_classes])
        self.scores_ = estimate.scores
        self.guesses_ = (estimate.guesses | zero_score_mask) & ~target.known
        self._note_unreachable_nodes()
        probabilities = np.zeros_like(estimate.probabilities)
        probabilities[:, present_classes] = np.maximum(estimate.probabilities[:, present_classes], np.finfo(float).tiny)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def _fit_scores(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit the columns of `labels` at `_label_nodes`. Return the scores, and a mask of their zero rows."""
        self.kernel_ = self._build_kernel(labels)
        spectrum = self.kernel_.spectrum
        rows = np.flatnonzero(self._target.known[spectrum.nodes])
        features = self._compute_features(sp.eye_array(spectrum.graph.n, format="csc")[:, rows])
        self.labelled_features_ = self._select_kernel_features(features[rows])
        rows = np.searchsorted(spectrum.nodes, self._label_nodes)  # one row per label, with repeats
        self.kernel_alignment_ = compute_kernel_alignment(self._select_kernel_features(features[rows]), labels)

        scores = spectrum.expand_rows(features @ self._fit_coefficients(features, rows, labels))
        max_abs_scores = np.abs(scores).max(axis=1)
        zero_score_mask = max_abs_scores <= ZERO_SCORE_RTOL * max_abs_scores.max()
        scores[zero_score_mask] = 0
        return scores, zero_score_mask

    def _select_kernel_features(self, features: np.ndarray) -> np.ndarray:
        """Select the columns of `features` whose inner products give the kernel."""
        return features

    @property
    def _is_binary(self) -> bool:
        return self.settings_.get("edge_weights") == "binary"

    @property
    def _graph(self) -> Graph:
        geometry, n_neighbors = self._target.geometry, self.settings_["n_neighbors"]
        return geometry.get_binary_graph(n_neighbors) if self._is_binary else geometry.get_graph(n_neighbors)

    def _get_spectrum(self, n_eigenvectors: int, add_null_space: bool = False, approximate: bool = False) -> Spectrum:
        """Return `n_eigenvectors` eigenpairs of the labelled components; `add_null_space` adds one per component."""
        graph, normalized = self._graph, self.settings_["laplacian"] == "normalized"
        labelled_components = np.unique(graph.components[1][self._target.known])
        n_eigenvectors += len(labelled_components) * add_null_space
        key = (
            "spectrum",
            self.settings_["n_neighbors"],
            n_eigenvectors,
            normalized,
            self._is_binary,
            approximate,
            labelled_components.tobytes(),
        )
        return self._target.geometry.get_or_compute(
            key,
            lambda: compute_spectrum(
                graph, n_eigenvectors, normalized, ~find_unreachable_nodes(graph, self._target.known), approximate
            ),
        )

    def _build_pseudoinverse_kernel(self, power: int = 1) -> GraphKernel:
        """Build the kernel (Lᵖ)⁺ for p = `power`."""
        return self._build_transform_kernel(
            partial(compute_pseudoinverse_weights, power=power), partial(make_pseudoinverse_kernel, power=power)
        )

    def _build_transform_kernel(
        self, transform: Transform, make_kernel: Callable[[Spectrum], GraphKernel] | None = None
    ) -> GraphKernel:
        """Build the exact kernel of `transform`; truncate it if n_eigenvectors is set or a size limit is exceeded."""
        n_eigenvectors, n_labels = self.settings_["n_eigenvectors"], int(self._target.known.sum())
        if n_eigenvectors is not None:
            spectrum = self._get_spectrum(n_eigenvectors)
        elif n_labels <= MAX_EXACT_LABELS and n_labels * self._graph.n <= MAX_EXACT_ENTRIES:
            n_explicit = (
                EXPLICIT_EIGENVECTORS if self._graph.n <= LARGE_GRAPH_NODES else LARGE_GRAPH_EXPLICIT_EIGENVECTORS
            )
            spectrum = self._get_spectrum(n_explicit, add_null_space=True)
            return make_kernel(spectrum) if make_kernel else make_exact_kernel(spectrum, transform)
        else:
            spectrum = self._get_spectrum(max(TRUNCATED_EIGENVECTORS, 2 * len(self.classes_)), add_null_space=True)
            self.notes_.append(
                f"With {n_labels:,} labels on {self._graph.n:,} nodes, the kernel is truncated to its "
                f"{len(spectrum.eigenvalues):,} lowest eigenvectors. Set n_eigenvectors to keep more."
            )
        self.settings_["n_eigenvectors"] = len(spectrum.eigenvalues)
        return make_truncated_kernel(spectrum, transform(spectrum.eigenvalues), transform)

    def _note_unreachable_nodes(self) -> None:
        disconnected_mask = find_unreachable_nodes(self._graph, self._target.known)
        if disconnected_mask.any():
            self.notes_.append(format_guess_note(disconnected_mask, self._graph, self._target, self.settings_))
        n_nodes, n_disconnected = self._graph.n, int(disconnected_mask.sum())
        if n_zero_scores := int(self.guesses_.sum()) - n_disconnected:
            self.notes_.append(
                f"{n_zero_scores:,} of {n_nodes:,} target nodes have zero kernel similarity to every labelled node. "
                "Use a wider kernel or more eigenvectors, or label more nodes."
            )
