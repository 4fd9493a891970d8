"""The scikit-learn interface that every method shares."""

from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

from gda_core._utils.threads import limit_threads
from gda_core.data.domain import Domain, convert_to_continuous
from gda_core.data.labels import format_truncated_list
from gda_core.data.matrices import convert_named_data, validate_features
from gda_core.data.preprocessor import Preprocessor
from gda_core.data.problem import (
    EncodedDomain,
    Problem,
    find_target_rows,
    make_problem,
    restore_class_values,
    split_stacked,
)
from gda_core.data.table import Table
from gda_core.errors import InputError, ParameterError
from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.graphs.graph import Graph
from gda_core.methods.meta_estimators import check_pipeline_call, check_search_call
from gda_core.methods.scored_rows import select_scored_rows, select_weights
from gda_core.parameters import N_NEIGHBORS, Parameter


class GraphClassifier(ClassifierMixin, BaseEstimator):
    """Base class of all methods: a transductive classifier of a partly labelled target, with an optional source.

    A subclass sets `title` and `parameters`, takes each parameter as a keyword of `__init__`, and implements
    ``_solve(problem)``, which returns the target's class probabilities, of shape (n_nodes, n_classes).

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node. A labelled node keeps its label.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The class probabilities of each target node.
    labelled_mask_ : ndarray of bool of shape (n_nodes,)
        The target nodes that were labelled in the fit.
    guesses_ : ndarray of bool of shape (n_nodes,)
        The target nodes that no label information reached, such as those in a component with no labelled node.
    unlabelled_classes_ : ndarray
        The classes with no labelled target node.
    settings_ : dict
        The resolved parameters: data-dependent defaults are filled in, and sizes are clipped to the data.
    notes_ : list of str
        Diagnostic messages about preprocessing, clipped parameters, missing classes and unreachable nodes.
    n_features_in_ : int
        The number of target features before preprocessing. Defined only if the target has features.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The target's column names. Defined only if `fit` was given named columns.

    Notes
    -----
    These class attributes are the capability flags that `list_method_names` filters by:

    - `has_history` (False): the method has `history_` and `iter_fit`, so the dashboard can show it.
    - `needs_features` (False): the target must have features.
    - `needs_shared_features` (False): both domains must have the same features.
    - `needs_target_labels` (True): the target must have at least one label.
    - `supports_networks` (True): the method uses the edges of a ``Domain(graph=...)``.
    - `uses_dataset_settings` (True): a data set's tuned settings replace the method's defaults.
    - `is_negative_control` (False): the method is a control, which the dashboard's method menu omits.
    - `is_regressor` (False): the method fits real-valued labels. See `GraphRegressor`.

    Examples
    --------
    >>> class MajorityClass(GraphClassifier):
    ...     title = "Majority class"
    ...
    ...     def _solve(self, problem):
    ...         counts = problem.target.count_labels(len(problem.classes))
    ...         return np.tile(counts / counts.sum(), (len(problem.target.y), 1))
    >>> MajorityClass().fit([[0], [1], [2], [3]], ["a", "b", "b", None]).transduction_.tolist()
    ['a', 'b', 'b', 'b']
    """

    title: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    has_history: ClassVar[bool] = False
    needs_features: ClassVar[bool] = False
    needs_shared_features: ClassVar[bool] = False
    needs_target_labels: ClassVar[bool] = True
    supports_networks: ClassVar[bool] = True
    uses_dataset_settings: ClassVar[bool] = True
    is_negative_control: ClassVar[bool] = False
    is_regressor: ClassVar[bool] = False
    n_jobs: int | None = None  # for subclasses whose constructor does not take it

    # With scikit-learn's metadata routing, a meta-estimator passes these on without a call to set_fit_request.
    __metadata_request__fit: ClassVar = {"source": True, "sample_domain": True}
    __metadata_request__predict: ClassVar = {"sample_domain": True}
    __metadata_request__predict_proba: ClassVar = {"sample_domain": True}
    __metadata_request__score: ClassVar = {"sample_domain": True}

    def fit(self, X: Any, y: Any = None, *, source: Domain | None = None, sample_domain: Any = None) -> Self:
        """Classify the nodes of the target. The arguments are not modified.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_nodes, n_features) or Domain
            The target's features, or the target domain. Named columns and text labels pass through a
            `Preprocessor`, and `notes_` reports its decisions. Arrays are used as they are.
        y : array-like of shape (n_nodes,), default=None
            The target's labels, with -1, None, NaN or a blank string for unknown. If None, a `Domain` keeps its own.
        source : Domain, default=None
            The fully or partly labelled source. If None, the target is its own source.
        sample_domain : array-like of shape (n_nodes,), default=None
            The domain of each row, for skada's stacked format: `X` and `y` contain both domains, and negative
            values mark the target's rows. Cannot be combined with `source`.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        InputError
            If the data or a parameter is invalid.
        """
        problem = self._prepare_fit(X, y, source, sample_domain)
        with self._limit_threads():
            self._store_predictions(problem, self._solve(problem))
        return self

    def fit_predict(
        self, X: Any, y: Any = None, *, source: Domain | None = None, sample_domain: Any = None
    ) -> np.ndarray:
        """Fit, and return the class of each row of `X`.

        Parameters
        ----------
        X, y, source, sample_domain : object
            See `fit`.

        Returns
        -------
        ndarray of shape (n_nodes,)
            `transduction_`. With `sample_domain`, the source's rows are included, as `predict` classifies them.
        """
        self.fit(X, y, source=source, sample_domain=sample_domain)
        if sample_domain is None:
            return self.transduction_.copy()
        in_target = find_target_rows(sample_domain, X, len(sample_domain))
        predicted = np.empty(len(in_target), self.classes_.dtype)
        predicted[in_target] = self.transduction_
        source_codes = self._source.y.copy()
        if (is_unknown := ~self._source.known).any():
            source_codes[is_unknown] = self._predict_source(self._source.geometry.X[is_unknown]).argmax(axis=1)
        predicted[~in_target] = self.classes_[source_codes]
        return predicted

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """Predict the classes of new samples.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features) or Domain
            Samples with the target's features. Named columns are matched by name and preprocessed as in the fit.
        sample_domain : array-like of shape (n_samples,), default=None
            Negative for a sample of the target, which is the default, and otherwise of the source.

        Returns
        -------
        ndarray of shape (n_samples,)
            The most probable of `classes_` for each sample.
        """
        probabilities = self.predict_proba(X) if sample_domain is None else self.predict_proba(X, sample_domain)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """Predict the class probabilities of new samples.

        Each is the mean of `label_distributions_` over the nearest target nodes, weighted by a Gaussian kernel.
        A sample of the source gets the mean over the nearest labelled source nodes.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features) or Domain
            Samples with the target's features. Named columns are matched by name and preprocessed as in the fit.
        sample_domain : array-like of shape (n_samples,), default=None
            Negative for a sample of the target, which is the default, and otherwise of the source.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        check_is_fitted(self)
        return self._predict_outputs(X, sample_domain, len(self.classes_))

    def score(self, X: Any, y: Any, sample_weight: Any = None, sample_domain: Any = None) -> float:
        """Compute the accuracy on the target samples whose label is known.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features) or Domain
            Samples with the target's features.
        y : array-like of shape (n_samples,)
            The true labels. Samples with an unknown label are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each sample.
        sample_domain : array-like of shape (n_samples,), default=None
            Negative for a sample of the target. The other samples are ignored. If None and `X` is the stacked
            data of the fit, the fit's `sample_domain` is used.

        Returns
        -------
        float
            The accuracy, from 0 to 1.
        """
        labels, predicted, weights = self._predict_scored_rows(X, y, sample_weight, sample_domain)
        return float(np.average(predicted == labels, weights=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "transduction_")

    def _solve(self, problem: Problem) -> np.ndarray:
        """Return the target's class probabilities. Read `settings_`; optionally set `guesses_` and extend `notes_`."""
        raise NotImplementedError

    def _predict_outputs(self, X: Any, sample_domain: Any, column_count: int) -> np.ndarray:
        """Predict each row of `X` in its own domain. There is one column per class, or one for a regressor."""
        features = self._validate_new_samples(X)
        in_target = find_target_rows(sample_domain, X, features.shape[0])
        if in_target.all():
            return self._predict_out_of_sample(features)
        outputs = np.empty((len(in_target), column_count))
        outputs[~in_target] = self._predict_source(features[~in_target])
        if in_target.any():
            outputs[in_target] = self._predict_out_of_sample(features[in_target])
        return outputs

    def _predict_scored_rows(
        self, X: Any, y: Any, sample_weight: Any, sample_domain: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the labels, the predictions and the weights of the labelled target rows of `X`."""
        predicted = self.predict(X)
        if sample_domain is None and self._is_stacked_input(X, len(predicted)):
            sample_domain = np.where(self._stacked_target_mask, -1, 1)
        classes = None if self.is_regressor else self.classes_
        labels, is_scored = select_scored_rows(classes, X, y, sample_domain, len(predicted))
        return labels, predicted[is_scored], select_weights(sample_weight, X, is_scored)

    def _is_stacked_input(self, X: Any, row_count: int) -> bool:
        """Return whether `X` is the stacked data of the fit, up to the rounding errors of a Pipeline's steps."""
        if len(self._stacked_target_mask) != row_count:
            return False
        features, fitted = self._validate_new_samples(X)[self._stacked_target_mask], self._target.geometry.X
        return bool(abs(features - fitted).max() <= 1e-5 * (fitted.max() - fitted.min()))

    def _predict_out_of_sample(self, X: Any) -> np.ndarray:
        """Average the probabilities of the nodes nearest to each row of `X`, or of its exact duplicates, if any."""
        return self._target.geometry.interpolate(X, self.label_distributions_, self._get_neighbor_count())

    def _predict_source(self, X: Any) -> np.ndarray:
        """Average the labels of the labelled source nodes nearest to each row of `X`."""
        if not self._has_shared_features:
            raise InputError("sample_domain marks source rows, but the fit had no source with the target's features.")
        source = self._source
        geometry = source.geometry if source.known.all() else GeometryCache(source.geometry.X[source.known], None)
        return geometry.interpolate(X, self._encode_source_labels(), self._get_neighbor_count())

    def _encode_source_labels(self) -> np.ndarray:
        return np.eye(len(self.classes_))[self._source.y[self._source.known]]

    def _get_neighbor_count(self) -> int:
        return self.settings_.get("n_neighbors") or N_NEIGHBORS.default

    def _limit_threads(self) -> AbstractContextManager[None]:
        return limit_threads(self.n_jobs)

    def _validate_new_samples(self, X: Any) -> Any:
        """Return the samples `X` as a matrix in the feature space of the fit."""
        check_is_fitted(self)
        if self._target.geometry.X is None:
            raise InputError("predict needs features, but the target is a network with no features. Use transduction_.")
        if isinstance(X, Domain):
            if X.X is None and X.table is None:
                raise InputError("predict needs features, but X is a network with no features.")
            data, column_names = X.X if X.table is None else X.table, X.feature_names and list(X.feature_names)
            if X.transform is not None:
                if self._feature_names and X.feature_names != self._feature_names:
                    raise InputError("X was preprocessed to other features than the fit's. Pass its original table.")
                return self._check_width(X.X)
        else:
            data, column_names = convert_named_data(X)
        # An array has the columns that fit was given: unprocessed ones only if fit did the preprocessing.
        if self._transform is not None and (column_names or self._has_raw_input):
            return self._transform.transform_named(data, column_names)  # type: ignore[arg-type]
        features = (
            X.X
            if isinstance(X, Domain) and X.X is not None
            else validate_features(X if isinstance(data, Table) else data)
        )
        return self._check_width(features)

    def _check_width(self, X: Any) -> Any:
        if X.shape[1] != (expected := self._target.geometry.X.shape[1]):
            name = type(self).__name__
            raise InputError(f"X has {X.shape[1]} features, but {name} is expecting {expected} features as input.")
        return X

    def _prepare_fit(self, X: Any, y: Any, source: Domain | None, sample_domain: Any) -> Problem:
        """Validate the parameters and the data, and reset the fitted attributes."""
        settings = {parameter.name: parameter.check(getattr(self, parameter.name)) for parameter in self.parameters}
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ParameterError("n_jobs", f"n_jobs must be None or a non-zero integer, not {self.n_jobs!r}.")
        if source is not None:
            check_pipeline_call()
        if source is not None and not isinstance(source, Domain):
            raise InputError(
                f"source must be a Domain, not {type(source).__name__}. Pass source=Domain(X_source, y_source)."
            )
        given_target, source = self._resolve_domains(X, y, source, sample_domain)
        given_target, source = self._match_label_type(given_target), source and self._match_label_type(source)
        preprocessor = Preprocessor()
        try:
            target, source = preprocessor.fit_transform(given_target, source)
        except ParameterError as error:
            hint = "To set an option, pass the result of Preprocessor(**options).fit_transform(target, source) to fit."
            raise ParameterError(error.parameter, f"{error} {hint}") from error
        problem = make_problem(target, self._prepare_source(source) if source else None)
        problem = restore_class_values(problem, target)
        check_search_call(None if self.is_regressor else problem.classes, sample_domain is not None)
        if self.needs_target_labels and not problem.target.known.any():
            advice = "Label a few nodes." if self.is_regressor else "Label a node of each class."
            raise InputError(f"The target has no labels, and {self.title} needs some. {advice}")
        self._check_features(problem)

        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._transform, self._feature_names = target.transform, target.feature_names
        stacked_row_count = 0 if sample_domain is None else len(sample_domain)
        self._stacked_target_mask = find_target_rows(sample_domain, X, stacked_row_count)
        self._has_raw_input = given_target.transform is None
        if target.X is not None:
            self.n_features_in_ = len(given_target.feature_names or ()) or given_target.X.shape[1]
        if given_target.feature_names and self._has_raw_input:
            self.feature_names_in_ = np.array(given_target.feature_names, dtype=object)
        self._source, self._has_shared_features = problem.source, problem.has_shared_features
        self._target, self.classes_, self.settings_ = problem.target, problem.classes, settings
        self.labelled_mask_ = problem.target.known.copy()
        self.guesses_ = np.zeros(target.n_nodes, bool)
        self.unlabelled_classes_ = problem.find_missing_classes(problem.target)
        self.notes_: list[str] = list(preprocessor.notes_)
        self._parameter_notes: list[str] = []  # the notes that a sweep reports
        if problem.target.known.any():
            self._note_missing_classes("target", self.unlabelled_classes_)
        if problem.has_source:
            self._note_missing_classes("source", problem.find_missing_classes(problem.source))
        knn_node_counts = [domain.geometry.n for domain in problem.domains if domain.geometry.input_graph is None]
        if knn_node_counts:
            self._clip_parameter("n_neighbors", min(knn_node_counts) - 1)
        elif any(p.name == "n_neighbors" and settings[p.name] != p.default for p in self.parameters):
            self._note_parameter("n_neighbors does not affect the graphs, since the input has its own edges.")
        self._clip_parameter("n_components", min(domain.geometry.n for domain in problem.domains))
        return problem

    def _resolve_domains(
        self, X: Any, y: Any, source: Domain | None, sample_domain: Any
    ) -> tuple[Domain, Domain | None]:
        """Convert the arguments of `fit` to (target, source)."""
        if sample_domain is not None:
            if source is not None or isinstance(X, Domain):
                raise InputError("Pass either stacked arrays with sample_domain or Domain objects, but not both.")
            return split_stacked(X, y, sample_domain, self.is_regressor)
        if isinstance(X, Domain):
            return X if y is None else X.with_labels(y, continuous=self.is_regressor), source
        if y is None and source is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if getattr(y, "shape", ())[1:] == (1,) and not hasattr(y, "iloc"):  # a DataFrame is matched by its index
            y = column_or_1d(y, warn=True)
        return Domain(X, y, continuous=self.is_regressor), source

    def _match_label_type(self, domain: Domain) -> Domain:
        """Return `domain` with real-valued labels for a regressor. A classifier rejects them."""
        if self.is_regressor:
            return convert_to_continuous(domain)
        if domain.is_continuous:
            raise InputError(
                f"Unknown label type: continuous. {self.title} is a classifier, so its labels must be integers or "
                "text. For real-valued labels, use a regressor, such as SDARegressor."
            )
        return domain

    def _prepare_source(self, source: Domain) -> Domain:
        """Return the domain to learn from, given the preprocessed `source`."""
        return source

    def _check_features(self, problem: Problem) -> None:
        """Raise `InputError` unless `problem` has the features that the capability flags require."""
        X_source, X_target = (domain.geometry.X for domain in problem.domains)
        if (self.needs_features and X_target is None) or (
            self.needs_shared_features and (X_source is None or X_target is None)
        ):
            domain_name = "target" if X_target is None else "source"
            raise InputError(f"{self.title} needs features, but the {domain_name} is a network that has none.")
        if self.needs_shared_features and not problem.has_shared_features:
            raise InputError(
                f"{self.title} needs the same features in both domains, "
                f"but the source has {X_source.shape[1]:,} and the target {X_target.shape[1]:,}"
                + (", with different names." if problem.has_different_names else ".")
            )

    def _clip_parameter(self, name: str, max_value: int) -> None:
        """Clip the parameter `name`, if the method has it, to `max_value`, and add a note."""
        requested = self.settings_.get(name)
        if requested is not None and requested > max_value:
            label = next(parameter.label for parameter in self.parameters if parameter.name == name)
            self.settings_[name] = max_value
            self._note_parameter(
                f"{label} ({name}) was reduced from {requested:,} to {max_value:,}, the maximum for this data."
            )

    def _note_parameter(self, note: str) -> None:
        self.notes_.append(note)
        self._parameter_notes.append(note)

    def _note_missing_classes(self, domain_name: str, classes: np.ndarray) -> None:
        if len(classes):
            self.notes_.append(f"The {domain_name} has no label of class {format_truncated_list(classes)}.")

    def _store_predictions(self, problem: Problem, probabilities: np.ndarray) -> None:
        self.label_distributions_ = clamp_to_labels(probabilities, problem.target)
        self.transduction_ = self.classes_[self.label_distributions_.argmax(axis=1)]


def clamp_to_labels(probabilities: np.ndarray, domain: EncodedDomain) -> np.ndarray:
    """Return a copy of `probabilities` in which the row of each labelled node of `domain` is one-hot.

    Real-valued labels have no probabilities, so the copy is then unchanged.
    """
    clamped = np.array(probabilities, float)
    if domain.y.dtype.kind == "f":
        return clamped
    clamped[domain.known] = 0
    clamped[domain.known, domain.y[domain.known]] = 1
    return clamped


def find_unreachable_nodes(graph: Graph, known: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes whose connected component in `graph` has no node in the mask `known`."""
    component_count, component = graph.components
    return np.bincount(component[known], minlength=component_count)[component] == 0
