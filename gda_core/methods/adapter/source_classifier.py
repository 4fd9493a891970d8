"""The classifier of the source's features: a Bayesian average of kernel ridge regression and logistic regression."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gda_core.methods.adapter.constants import EFFECTIVE_SAMPLE_SIZE, N_LOCAL_NEIGHBORS
from gda_core.methods.adapter.kernel_ridge import KernelRidgeClassifier, compute_negative_squared_distances
from gda_core.methods.adapter.logistic import LogisticClassifier
from gda_core.methods.adapter.probability import compute_log_likelihoods
from gda_core.methods.adapter.sampling import VALIDATION_ROWS, TrainingSet

LABEL_LIKELIHOOD_EXPONENT = 0.5  # tempers the likelihood of the target's labels, because every model is misspecified
_EXTRAPOLATION_EXPONENT = 3.0  # the prior odds of the linear model are this power of the distance ratio
_MAX_DISTANCE_RATIO = 30.0  # bounds the weight of a label, which keeps the Hessian well conditioned
_ROTATION_COUNT = 10


class SourcePrediction(NamedTuple):
    """The `logits` of the target under a uniform class prior, and the same model's `cv_logits` on the source."""

    logits: np.ndarray
    cv_logits: np.ndarray


class SourceClassifier:
    """A kernel model and a linear model of `source`. Only the linear model extrapolates."""

    def __init__(self, source: TrainingSet) -> None:
        self.source, self.cv_codes = source, source.y[VALIDATION_ROWS]
        log_counts = _compute_log_counts(source.y, None, source.n_classes)
        self.log_prior = log_counts - log_counts.mean()
        self.kernel_model = KernelRidgeClassifier(source)
        initial_coef = np.zeros((source.X.shape[1] + 1, source.n_classes))
        self.linear_model = LogisticClassifier(source.X, source.y, np.ones(len(source.y)), initial_coef)
        self.cv_logits = np.array(
            [self.kernel_model.cv_logits, self.linear_model.predict_leave_one_out(VALIDATION_ROWS)]
        )
        self.spacing = self._compute_neighbor_distance(source.X[VALIDATION_ROWS], first_rank=1)

    def compute_distance_ratio(self, X_target: np.ndarray) -> float:
        """Divide the median distance from `X_target` to the nearest source rows by the same within the source."""
        ratio = self._compute_neighbor_distance(X_target, first_rank=0) / self.spacing
        return float(np.clip(ratio, 1, _MAX_DISTANCE_RATIO))

    def compute_alignment_z_score(self, X_target: np.ndarray) -> float:
        """Compute by how many standard deviations the centred `X_target` is closer to the source than its rotations.

        This is a randomisation test: if the domains' features are unrelated, no orientation of the target is special.
        """
        rng, n_features = np.random.default_rng(0), X_target.shape[1]
        rotation = np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]
        X_rotated, null_distances = X_target, []
        for _ in range(_ROTATION_COUNT):
            X_rotated = X_rotated @ rotation * rng.choice([-1, 1], n_features)
            null_distances.append(self._compute_neighbor_distance(X_rotated, first_rank=0))
        excess = np.mean(null_distances) - self._compute_neighbor_distance(X_target, first_rank=0)
        return float(excess / (np.std(null_distances) + 1e-6))

    def predict(
        self, X_target: np.ndarray, distance_ratio: float, nodes: np.ndarray, codes: np.ndarray
    ) -> SourcePrediction:
        """Predict at `X_target`, also learning from the class `codes` at `nodes`, which get leave-one-out logits.

        As `distance_ratio` grows, the linear model gains weight, and so does each label within it.
        """
        source, linear_model = self.source, self.linear_model
        y, row_weights = np.r_[source.y, codes], np.repeat([1, distance_ratio**2], [len(source.y), len(codes)])
        if len(nodes):
            linear_model = LogisticClassifier(np.vstack([source.X, X_target[nodes]]), y, row_weights, linear_model.coef)
        linear_logits = linear_model.predict_logits(X_target)
        if len(nodes):
            linear_logits[nodes] = linear_model.predict_leave_one_out(slice(len(source.y), None))
        logits = np.array(
            [
                self.kernel_model.predict_logits(X_target, nodes, codes, self.log_prior),
                linear_logits - _compute_log_counts(y, row_weights, source.n_classes),
            ]
        )
        log_weights = [
            EFFECTIVE_SAMPLE_SIZE * compute_log_likelihoods(cv_logits, self.cv_codes).mean()
            + LABEL_LIKELIHOOD_EXPONENT * compute_log_likelihoods(model_logits[nodes], codes).sum()
            for cv_logits, model_logits in zip(self.cv_logits, logits, strict=True)
        ]
        weights = softmax(log_weights + np.log([1, distance_ratio**_EXTRAPOLATION_EXPONENT]))
        return SourcePrediction(np.tensordot(weights, logits, 1), np.tensordot(weights, self.cv_logits, 1))

    def _compute_neighbor_distance(self, queries: np.ndarray, first_rank: int) -> float:
        squared_distances = -compute_negative_squared_distances(queries.astype(np.float32), self.source.X)
        squared_distances.sort(axis=1)
        distances = np.sqrt(np.maximum(squared_distances[:, first_rank : first_rank + N_LOCAL_NEIGHBORS], 0))
        # The offset matters only where most rows are duplicates.
        return (float(np.median(distances.mean(axis=1))) if distances.size else 0.0) + 1e-2


def _compute_log_counts(codes: np.ndarray, weights: np.ndarray | None, n_classes: int) -> np.ndarray:
    """Return the log of each class's total weight in `codes`, or 0 if it does not occur."""
    return np.log(np.maximum(np.bincount(codes, weights, n_classes), 1))
