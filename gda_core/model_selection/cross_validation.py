"""Cross-validation over the known target labels, which estimates the error when the true classes are unknown."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from gda_core.data.task import Task
from gda_core.methods.loop import AdaptationLoop
from gda_core.model_selection.splitting import N_FOLDS, assign_folds


class CrossValidationResult(NamedTuple):
    """The cross-validated error of each iteration.

    Parameters
    ----------
    errors : ndarray of shape (n_iterations + 1,)
        Fraction of the held-out labels that were misclassified, or their RMSE if they are real-valued. A fold that
        converged early repeats its last count.
    n_labels : int
        Number of labels that were held out, over all folds.

    Examples
    --------
    >>> result = CrossValidationResult(np.array([0.25, 0.125]), n_labels=8)
    >>> f"{result.errors[-1]:.1%}"
    '12.5%'
    """

    errors: np.ndarray
    n_labels: int


def cross_validate_labels(model: AdaptationLoop, task: Task, seed: int = 0) -> Iterator[CrossValidationResult | None]:
    """Estimate a model's error by stratified 5-fold cross-validation over the known target labels.

    Each fold hides its labels and refits a clone of `model` on the whole target. A class's only label is never
    held out.

    Parameters
    ----------
    model : AdaptationLoop
        An estimator with a history. It is not modified.
    task : Task
        The source and the partly labelled target. `task.truth` is not used.
    seed : int, default=0
        Seed of the assignment of labels to folds.

    Yields
    ------
    CrossValidationResult or None
        None after each stage of each fit, as a cancellation point, and finally the result. Nothing is yielded if
        no class has two labels.

    Examples
    --------
    >>> from gda_core import SDA, load_dataset
    >>> *_, result = cross_validate_labels(SDA(), load_dataset("moons", size=60).reveal(5))
    >>> result.n_labels, result.errors.shape
    (10, (1,))
    """
    y = task.target.y
    folds = assign_folds(y, N_FOLDS, seed)
    fold_error_counts = []
    for test_nodes in folds:
        y_train = y.copy()
        y_train[test_nodes] = None if y.dtype == object else np.nan if task.is_continuous else -1
        fold_model = clone(model)
        for _ in fold_model.iter_fit(task.target.with_labels(y_train), source=task.source):
            yield None
        predictions = np.array([snapshot.target.predicted[test_nodes] for snapshot in fold_model.history_])
        if task.is_continuous:
            losses = (predictions - y[test_nodes]) ** 2
        else:
            losses = fold_model.classes_[predictions] != y[test_nodes]
        fold_error_counts.append(losses.sum(axis=1))
    if fold_error_counts:
        label_count = sum(map(len, folds))
        max_length = max(map(len, fold_error_counts))
        error_counts = sum(np.pad(row, (0, max_length - len(row)), mode="edge") for row in fold_error_counts)
        mean_losses = np.asarray(error_counts) / label_count
        yield CrossValidationResult(np.sqrt(mean_losses) if task.is_continuous else mean_losses, label_count)
