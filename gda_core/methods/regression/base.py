"""The scikit-learn interface that every regressor shares."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from gda_core.data.domain import Domain
from gda_core.data.problem import EncodedDomain, Problem, find_target_rows
from gda_core.graphs.graph import Graph
from gda_core.methods.base import GraphClassifier

_MIN_BASIS_SIZE, _MAX_BASIS_SIZE, _LABELS_PER_VECTOR = 10, 100, 4


class GraphRegressor(RegressorMixin, GraphClassifier):
    """Base class of the transductive regressors. It takes the inputs of `GraphClassifier`, with real-valued labels.

    Only NaN and None mark an unknown label; -1 is a value. A subclass implements ``_solve(problem)``, which returns
    the target's predicted labels, of shape (n_nodes,).

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. A labelled node keeps its label.
    labelled_mask_, guesses_, settings_, notes_, n_features_in_, feature_names_in_ : object
        See `GraphClassifier`.

    Examples
    --------
    >>> class MeanLabel(GraphRegressor):
    ...     title = "Mean label"
    ...
    ...     def _solve(self, problem):
    ...         return np.full(len(problem.target.y), np.nanmean(problem.target.y))
    >>> MeanLabel().fit([[0], [1], [2]], [-1.0, None, 2.0]).transduction_.tolist()
    [-1.0, 0.5, 2.0]
    """

    is_regressor = True

    def fit_predict(
        self, X: Any, y: Any = None, *, source: Domain | None = None, sample_domain: Any = None
    ) -> np.ndarray:
        """Fit, and return the label of each row of `X`.

        Parameters
        ----------
        X, y, source, sample_domain : object
            See `fit`.

        Returns
        -------
        ndarray of shape (n_nodes,)
            `transduction_`. With `sample_domain`, the source's rows are included.
        """
        self.fit(X, y, source=source, sample_domain=sample_domain)
        if sample_domain is None:
            return self.transduction_.copy()
        in_target = find_target_rows(sample_domain, X, len(sample_domain))
        predicted, source_values = np.empty(len(in_target)), self._source.y.copy()
        if (is_unknown := ~self._source.known).any():
            source_values[is_unknown] = self._predict_source(self._source.geometry.X[is_unknown])[:, 0]
        predicted[in_target], predicted[~in_target] = self.transduction_, source_values
        return predicted

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """Predict the labels of new samples, as the Gaussian-weighted mean of `transduction_` at the nearest nodes.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features) or Domain
            Samples with the target's features. Named columns are matched by name and preprocessed as in the fit.
        sample_domain : array-like of shape (n_samples,), default=None
            Negative for a sample of the target, which is the default, and otherwise of the source.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted labels.
        """
        return self._predict_outputs(X, sample_domain, 1)[:, 0]

    @property
    def predict_proba(self) -> Any:  # type: ignore[override]
        """Not available: a regressor has no class probabilities."""
        raise AttributeError(f"{type(self).__name__} is a regressor, and has no predict_proba.")

    def score(self, X: Any, y: Any, sample_weight: Any = None, sample_domain: Any = None) -> float:
        """Compute the coefficient of determination R² on the target samples whose label is known.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features) or Domain
            Samples with the target's features.
        y : array-like of shape (n_samples,)
            The true labels. Samples with NaN or None are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each sample.
        sample_domain : array-like of shape (n_samples,), default=None
            Negative for a sample of the target. The other samples are ignored.

        Returns
        -------
        float
            R², which is at most 1.
        """
        labels, predicted, weights = self._predict_scored_rows(X, y, sample_weight, sample_domain)
        return float(r2_score(labels, predicted, sample_weight=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = None
        return tags

    def _predict_out_of_sample(self, X: Any) -> np.ndarray:
        return self._target.geometry.interpolate(X, self.transduction_[:, None], self._get_neighbor_count())

    def _encode_source_labels(self) -> np.ndarray:
        return self._source.y[self._source.known, None]

    def _store_predictions(self, problem: Problem, probabilities: np.ndarray) -> None:
        self.transduction_ = np.where(problem.target.known, problem.target.y, probabilities)
        for name in ("classes_", "unlabelled_classes_"):
            self.__dict__.pop(name, None)


def choose_basis_size(label_count: int, min_size: int = _MIN_BASIS_SIZE) -> int:
    """Return the default number of Fourier vectors for `label_count` target labels."""
    return int(np.clip(label_count // _LABELS_PER_VECTOR, min_size, _MAX_BASIS_SIZE))


def compute_component_means(domain: EncodedDomain, graph: Graph) -> np.ndarray:
    """Return the mean label of each node's component in `graph`, or of `domain` if that component has no label."""
    component_count, component = graph.components
    labels = domain.y[domain.known]
    counts = np.bincount(component[domain.known], minlength=component_count)
    sums = np.bincount(component[domain.known], labels, component_count)
    return np.where(counts > 0, sums / np.maximum(counts, 1), labels.mean())[component]
