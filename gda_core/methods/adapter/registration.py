"""The "shape" base classifier: register the source's points to the target's, then apply kernel ridge regression.

Registration uses iterative closest point (ICP) on principal components, so the domains need no shared features.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from gda_core.data.problem import Problem
from gda_core.methods.adapter.constants import (
    MAX_TRAINING_ROWS,
    N_ITERATIONS,
    N_LOCAL_NEIGHBORS,
    N_NEIGHBOR_COMPONENTS,
    SAMPLE_SIZE,
)
from gda_core.methods.adapter.embedding import get_embedding, sample_stratified_rows
from gda_core.methods.adapter.kernel_ridge import KernelRidgeClassifier, compute_negative_squared_distances
from gda_core.methods.adapter.probability import compute_normalized_error, encode_one_hot
from gda_core.methods.adapter.sampling import VALIDATION_ROWS, TrainingSet, sample_labelled_nodes

_MAX_MULTISTART_DIMENSION = 3
_AFFINE_ITERATIONS, _AFFINE_RIDGE = 2, 0.1
_LABEL_WEIGHT = 5.0  # of a labelled point's correspondence; an unlabelled point's is 1
_LABEL_MISMATCH_COST = 100.0  # added to the squared distance from a label to another class; 1 for a pseudo-label
_LABEL_ERROR_WEIGHT = 2.0  # added to the log of the registration error if all neighbours contradict every label


class _PointCloud(NamedTuple):
    points: np.ndarray
    classes: np.ndarray

    def sample_points(self, max_rows: int) -> "_PointCloud":
        rows = sample_stratified_rows(self.points, self.classes, max_rows)
        return _PointCloud(self.points[rows].astype(np.float32), self.classes[rows])


class _AffineTransform(NamedTuple):
    """The map x ↦ x · `matrix` + `offset` from source to target, and its error on the fitted correspondences."""

    matrix: np.ndarray
    offset: np.ndarray
    mean_squared_error: float = np.inf

    def map_points(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix.astype(points.dtype) + self.offset.astype(points.dtype)


class Registration(NamedTuple):
    """The target's `logits`, the source's `cv_error`, and the registered source's and the target's `points`."""

    logits: np.ndarray
    cv_error: float
    points: tuple[np.ndarray, np.ndarray]


def register_source(problem: Problem, pseudo_labels: np.ndarray) -> Registration:
    """Register the source to the target, starting from the target's `pseudo_labels`, and classify the target."""
    known, n_classes = problem.source.known, len(problem.classes)
    X_source, X_target = (
        get_embedding(domain.geometry).coordinates[:, :N_NEIGHBOR_COMPONENTS] for domain in problem.domains
    )
    source, target = _PointCloud(X_source[known], problem.source.y[known]), _PointCloud(X_target, pseudo_labels)
    matchable = np.isin(problem.target.y, source.classes)
    labelled = _PointCloud(X_target[matchable], problem.target.y[matchable]).sample_points(SAMPLE_SIZE // 2)
    transform, n_guided = _align_class_means(source, target, n_classes), N_ITERATIONS
    if matchable.any() and max(X_source.shape[1], X_target.shape[1]) <= _MAX_MULTISTART_DIMENSION:
        samples = source.sample_points(SAMPLE_SIZE // 2), target.sample_points(SAMPLE_SIZE // 2)
        initial_transforms = transform, *_list_axis_alignments(*transform.matrix.shape)
        candidates = [_run_icp(*samples, labelled, initial, 2 * N_ITERATIONS) for initial in initial_transforms]
        transform = min(candidates, key=lambda candidate: _compute_registration_loss(candidate, samples[0], labelled))
        n_guided = 0
    samples = source.sample_points(2 * SAMPLE_SIZE), target.sample_points(2 * SAMPLE_SIZE)
    transform = _run_icp(*samples, labelled, transform, 2 * N_ITERATIONS, n_guided, _AFFINE_ITERATIONS)
    X_registered = transform.map_points(source.points)
    training_set = TrainingSet.from_rows(X_registered, source.classes, n_classes, MAX_TRAINING_ROWS // 2)
    ridge, nodes = KernelRidgeClassifier(training_set), sample_labelled_nodes(X_target, problem.target)
    cv_error = compute_normalized_error(ridge.cv_logits, training_set.y[VALIDATION_ROWS])
    logits = ridge.predict_logits(X_target, nodes, problem.target.y[nodes])
    return Registration(logits, cv_error, (transform.map_points(X_source), X_target))


def _compute_registration_loss(transform: _AffineTransform, source: _PointCloud, labelled: _PointCloud) -> float:
    """Score `transform` by distance and by agreement with `labelled`. Distance alone would match classes by size."""
    distances = -compute_negative_squared_distances(labelled.points, transform.map_points(source.points))
    neighbors = np.argsort(distances, axis=1)[:, : 2 * N_LOCAL_NEIGHBORS]
    error_rates = np.mean(source.classes[neighbors] != labelled.classes[:, None], axis=1)
    return float(np.log(transform.mean_squared_error + 1e-9) + _LABEL_ERROR_WEIGHT * np.mean(error_rates**2))


def _align_class_means(source: _PointCloud, target: _PointCloud, n_classes: int) -> _AffineTransform:
    means, counts = [], []
    for cloud in (source, target):
        one_hot = encode_one_hot(cloud.classes, n_classes)
        counts.append(one_hot.sum(axis=0) + 1e-9)
        means.append(one_hot.T @ cloud.points / counts[-1][:, None])
    return _fit_procrustes(means[0], means[1], np.minimum(counts[0], counts[1]), rescale=False)


def _list_axis_alignments(source_dimension: int, target_dimension: int) -> list[_AffineTransform]:
    """List every sign flip of the principal axes and, in two dimensions, also with the axes swapped."""
    identity = np.eye(max(source_dimension, target_dimension))
    permutations = (identity, identity[::-1]) if len(identity) == 2 else (identity,)
    matrices = [matrix * signs for matrix in permutations for signs in product((1, -1), repeat=len(identity))]
    offset = np.zeros(target_dimension)
    return [_AffineTransform(matrix[:source_dimension, :target_dimension], offset) for matrix in matrices]


def _run_icp(
    source: _PointCloud,
    target: _PointCloud,
    labelled: _PointCloud,
    transform: _AffineTransform,
    n_iterations: int,
    n_guided: int = 0,
    n_affine: int = 0,
) -> _AffineTransform:
    """Refine `transform` by `n_iterations` of ICP, with nearest-neighbour correspondences in both directions.

    The first `n_guided` iterations penalise correspondences that contradict the pseudo-labels of `target`.
    The last `n_affine` fit a general affine map instead of a similarity transform.
    """
    points, n_target, n_source = np.vstack([target.points, labelled.points]), len(target.points), len(source.points)
    mismatch_costs = (np.r_[target.classes, labelled.classes][:, None] != source.classes).astype(np.float32)
    mismatch_costs[n_target:] *= _LABEL_MISMATCH_COST
    weights = np.repeat(
        [1 / n_target, _LABEL_WEIGHT / n_target, 1 / n_source], [n_target, len(labelled.points), n_source]
    )
    for iteration in range(n_iterations):
        similarity = compute_negative_squared_distances(points, transform.map_points(source.points))
        first_penalized_row = 0 if iteration < n_guided else n_target
        similarity[first_penalized_row:] -= mismatch_costs[first_penalized_row:]
        X_source = np.vstack([source.points[similarity.argmax(axis=1)], source.points])
        X_target = np.vstack([points, points[similarity[:n_target].argmax(axis=0)]])
        transform = _fit_procrustes(X_source, X_target, weights, affine=iteration >= n_iterations - n_affine)
    return transform


def _fit_procrustes(
    X_source: np.ndarray, X_target: np.ndarray, weights: np.ndarray, rescale: bool = True, affine: bool = False
) -> _AffineTransform:
    """Fit the orthogonal map and translation from `X_source` to `X_target`, with one of `weights` per row.

    `rescale` adds a uniform scale, and `affine` a ridge-regularised linear correction.
    """
    weights = (weights / weights.sum()).astype(X_source.dtype)
    source_mean, target_mean = weights @ X_source, weights @ X_target
    sqrt_weights = np.sqrt(weights)[:, None]
    X_source, X_target = sqrt_weights * (X_source - source_mean), sqrt_weights * (X_target - target_mean)
    cross_covariance = X_source.T @ X_target
    U, singular_values, Vt = np.linalg.svd(cross_covariance.astype(float), full_matrices=False)
    matrix = U * (singular_values > 1e-6 * singular_values[0]) @ Vt
    if rescale:
        matrix *= np.linalg.norm(X_target) / (np.linalg.norm(X_source) or 1)
    if affine:
        covariance = X_source.T @ X_source
        ridge = (_AFFINE_RIDGE * np.trace(covariance) / len(covariance) + 1e-12) * np.eye(len(covariance))
        matrix += np.linalg.solve(covariance + ridge, cross_covariance - covariance @ matrix)
    mean_squared_error = float(np.sum((X_source @ matrix.astype(X_source.dtype) - X_target) ** 2))
    return _AffineTransform(matrix, target_mean - source_mean @ matrix, mean_squared_error)
