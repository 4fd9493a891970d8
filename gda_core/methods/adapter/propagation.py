"""The "graph" base classifier: propagation of a domain's labels over its own graph."""

from functools import cached_property

import numpy as np

from gda_core.data.problem import EncodedDomain
from gda_core.graphs.basis import Basis
from gda_core.graphs.graph import Graph
from gda_core.methods.adapter.constants import LABEL_NOISE, LOGIT_SCALE, N_ITERATIONS
from gda_core.methods.adapter.embedding import normalize_rows
from gda_core.methods.adapter.gaussian_process import GraphGaussianProcess
from gda_core.methods.adapter.probability import (
    compute_probabilities,
    encode_centered_one_hot,
    encode_one_hot,
    match_class_proportions,
)
from gda_core.methods.base import clamp_to_labels

_RESIDUAL_WEIGHT, _DIFFUSION_WEIGHT, _CENTROID_WEIGHT = 1.5, 4.0, 3.0  # of the terms of the logits
_CLASS_SIZE_EXPONENT = 0.3  # votes are divided by this power of the class size, so that small classes persist
_SMOOTHING_WEIGHT = 2.0
_BANDWIDTHS = (1.0, 8.0, 64.0)


class LabelPropagator:
    """Label propagation on the `graph` and Fourier `basis` of one `domain`.

    If `bandwidth` is None, the labels choose it.
    """

    def __init__(
        self, domain: EncodedDomain, graph: Graph, basis: Basis, n_classes: int, bandwidth: float | None = None
    ) -> None:
        self.domain, self.graph, self.basis, self.n_classes = domain, graph, basis, n_classes
        self.labelled_nodes = np.flatnonzero(domain.known)
        self.codes = domain.y[self.labelled_nodes]
        self.label_counts = domain.count_labels(n_classes)
        self.bandwidth = bandwidth or self._select_bandwidth()
        self.gaussian_process = GraphGaussianProcess.from_basis(basis, n_classes, bandwidth=self.bandwidth)
        self.transition_matrix = graph.to_matrix()  # D⁻¹W
        row_lengths = np.diff(self.transition_matrix.indptr)
        self.transition_matrix.data /= np.repeat(np.maximum(graph.degrees, 1e-300), row_lengths)

    def find_leave_one_out_errors(self) -> np.ndarray:
        """Return whether each label is misclassified when held out, skipping classes that have only one label."""
        targets = encode_centered_one_hot(self.codes, self.n_classes)
        scores = self.gaussian_process.predict_leave_one_out(self.labelled_nodes, targets)
        return (scores.argmax(axis=1) != self.codes)[self.label_counts[self.codes] > 1]

    def predict_scores(self, nodes: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Predict every node's class scores by Gaussian process regression on the class `codes` at `nodes`."""
        return self.gaussian_process.predict_mean(nodes, encode_centered_one_hot(codes, self.n_classes))

    def predict_logits(self, nodes: np.ndarray, codes: np.ndarray, proportions: np.ndarray | None) -> np.ndarray:
        """Predict every node's logits from the class `codes` at `nodes`, by regression and soft MBO iterations.

        Each iteration sums three terms: the regression scores, corrected by the residuals at `nodes`; the diffused
        probabilities; and the cosine similarity to each class centroid in a low-frequency embedding.
        """
        labels = encode_one_hot(codes, self.n_classes)
        scores = self.predict_scores(nodes, codes)
        logits = LOGIT_SCALE / 2 * scores
        embedding = GraphGaussianProcess.from_basis(
            self.basis, self.n_classes, bandwidth=self.bandwidth, power=2
        ).feature_map
        for _ in range(N_ITERATIONS):
            probabilities = compute_probabilities(match_class_proportions(logits, proportions)[0])
            scores += _RESIDUAL_WEIGHT * self.gaussian_process.predict_mean(nodes, labels - probabilities[nodes])
            probabilities[nodes] = labels
            votes, centroids = self._diffuse_probabilities(probabilities), normalize_rows(probabilities.T @ embedding)
            logits = scores + _DIFFUSION_WEIGHT * votes + embedding @ (_CENTROID_WEIGHT * centroids.T)
        return logits

    def smooth_logits(self, logits: np.ndarray, strength: float) -> np.ndarray:
        """Add the neighbours' class probabilities to `logits`, by `strength` and as far as their classes agree."""
        weight = strength * _SMOOTHING_WEIGHT * min(1, 2 * (1 - self.compute_cut(logits.argmax(axis=1))))
        return logits + weight * (self.transition_matrix @ clamp_to_labels(compute_probabilities(logits), self.domain))

    @cached_property
    def label_cut(self) -> float:
        """The cut of the domain's labels."""
        return self.compute_cut(self.domain.y)

    def compute_cut(self, codes: np.ndarray) -> float:
        """Compute the fraction of edges between different `codes`, divided by its chance level. -1 is ignored."""
        first, second = codes[self.graph.i], codes[self.graph.j]
        is_known = (first >= 0) & (second >= 0)
        if not is_known.any():
            return 0.0
        frequencies = np.bincount(np.r_[first[is_known], second[is_known]]) / (2 * is_known.sum())
        return min(1, float(np.mean((first != second)[is_known]) / (1.001 - frequencies @ frequencies)))

    def _select_bandwidth(self) -> float:
        """Choose the kernel's bandwidth by leave-one-out likelihood, under a prior that favours smooth classes."""
        degrees_of_freedom = len(self.codes) - np.count_nonzero(self.label_counts)
        if not degrees_of_freedom:
            return 1.0
        basis = self.basis._replace(vectors=self.basis.vectors[self.labelled_nodes])
        targets, rows = encode_centered_one_hot(self.codes, self.n_classes), np.arange(len(self.codes))

        def compute_loss(bandwidth: float) -> float:
            process = GraphGaussianProcess.from_basis(basis, self.n_classes, bandwidth=bandwidth)
            residuals = process.predict_leave_one_out(rows, targets) - targets
            return degrees_of_freedom * np.log(np.mean(residuals**2) + LABEL_NOISE) + np.log(bandwidth)

        return min(_BANDWIDTHS, key=compute_loss)

    def _diffuse_probabilities(self, probabilities: np.ndarray) -> np.ndarray:
        votes = probabilities
        for _ in range(N_ITERATIONS):
            votes = self.transition_matrix @ votes
        votes /= (probabilities.mean(axis=0) + 1e-12) ** _CLASS_SIZE_EXPONENT
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)
