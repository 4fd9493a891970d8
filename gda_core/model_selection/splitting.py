"""Cross-validation folds that consist of labelled target rows."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from gda_core.data.alignment import get_node_names
from gda_core.data.classes import TARGET_MARKERS, make_class_key
from gda_core.data.labels import encode_labels, find_classes, validate_labels
from gda_core.data.problem import find_target_rows
from gda_core.errors import InputError, ParameterError

N_FOLDS = 5


class TargetKFold(BaseCrossValidator):
    """Stratified K-fold splitter whose test folds contain only labelled target rows.

    Source rows and unlabelled rows are in every training set. A class's only target label is never held out.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    sample_domain : array-like of shape (n_samples,), default=None
        Negative on the target's rows, if `X` contains both domains. With scikit-learn's metadata routing, `split`
        receives it from the search instead.
    random_state : int, default=0
        The seed of the assignment of labels to folds.

    Examples
    --------
    >>> splitter = TargetKFold(2, sample_domain=[1, 1, -1, -1, -1])
    >>> [test.tolist() for _, test in splitter.split(np.zeros((5, 1)), ["a", "b", "a", None, "a"])]
    [[2], [4]]
    """

    __metadata_request__split: ClassVar = {"sample_domain": True}

    def __init__(self, n_splits: int = N_FOLDS, *, sample_domain: Any = None, random_state: int = 0) -> None:
        if not isinstance(n_splits, Integral) or n_splits < 2:
            raise ParameterError("n_splits", f"n_splits must be an integer of at least 2, not {n_splits!r}.")
        self.n_splits: int = n_splits
        self.sample_domain: Any = sample_domain
        self.random_state: int = random_state

    def split(
        self, X: Any, y: Any = None, groups: Any = None, sample_domain: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Generate the row indices of each training set and test fold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,)
            The labels, with -1, None, NaN or a blank string for unknown.
        groups : object
            Ignored.
        sample_domain : array-like of shape (n_samples,), default=None
            Replaces the constructor's `sample_domain`.

        Yields
        ------
        train, test : ndarray of int
            The indices of one split.
        """
        row_count = np.shape(X)[0]
        if hasattr(X, "iloc") and hasattr(y, "iloc") and not get_node_names(X).equals(get_node_names(y)):
            raise InputError("X and y must have the same index, because scikit-learn splits them by position.")
        in_target = find_target_rows(self.sample_domain if sample_domain is None else sample_domain, X, row_count)
        labels = validate_labels(y, row_count, continuous=None).astype(object)
        markers = {
            label for label in set(labels) - set(labels[~in_target]) if make_class_key(str(label)) in TARGET_MARKERS
        }
        labels[~in_target | [label in markers for label in labels]] = None
        folds = assign_folds(validate_labels(labels, row_count, continuous=None), self.n_splits, self.random_state)
        if len(folds) < self.n_splits:
            raise InputError(
                f"n_splits is {self.n_splits}, but only {len(folds)} target labels can be held out. "
                "A class needs two target labels for either to be held out."
            )
        for test_rows in folds:
            yield np.setdiff1d(np.arange(row_count), test_rows), np.sort(test_rows)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None, sample_domain: Any = None) -> int:
        """Return the number of folds.

        Parameters
        ----------
        X, y, groups, sample_domain : object
            Ignored.

        Returns
        -------
        int
            `n_splits`.
        """
        return self.n_splits


def assign_folds(y: np.ndarray, fold_count: int, seed: int) -> list[np.ndarray]:
    """Split the labelled nodes of the validated `y` into at most `fold_count` stratified, non-empty folds."""
    codes = np.where(np.isnan(y), -1, 0) if y.dtype.kind == "f" else encode_labels(y, find_classes(y))
    nodes = np.random.default_rng(seed).permutation(np.flatnonzero(codes >= 0))
    nodes = nodes[np.bincount(codes[nodes], minlength=1)[codes[nodes]] > 1]
    nodes = nodes[np.argsort(codes[nodes], kind="stable")]
    return [nodes[fold::fold_count] for fold in range(min(fold_count, len(nodes)))]
