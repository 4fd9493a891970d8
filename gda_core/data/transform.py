"""The fitted imputation, encoding and scaling of one domain's features."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from gda_core._utils.threads import map_in_threads
from gda_core.data import cells, names
from gda_core.data.features import Features
from gda_core.data.matrices import convert_named_data, validate_features
from gda_core.data.numbers import parse_columns
from gda_core.data.options import PreprocessingOptions
from gda_core.data.table import Table
from gda_core.errors import InputError, ParameterError

_MAX_NARROW_TABLE_WIDTH = 40
_MAX_INDICATOR_CELLS = 100_000_000
_BLOCK_CELL_COUNT = 500_000


@dataclass(frozen=True, eq=False)
class FeatureTransform:
    """Applies a domain's feature selection, imputation, encoding, scaling and metric to new rows.

    The fields are plain values that JSON can store, so that a workspace needs no pickle.
    """

    n_features: int
    input_names: list[str] | None  # the columns of the fitted data, in its own order
    feature_names: list[str] | None  # the columns that are used
    categories: dict[str, list[str]] = field(default_factory=dict)
    fill_values: list[float] | None = None  # one per feature; None if missing values are an error
    offsets: list[float] | None = None  # these two have one value per numeric feature
    scales: list[float] | None = None
    options: dict[str, Any] = field(default_factory=dict)  # of PreprocessingOptions

    def __call__(self, rows: Any) -> Any:
        """Transform `rows`. Named columns are matched by name; an array has the columns of the fitted data."""
        return self.transform_named(*convert_named_data(rows))

    def transform_named(self, data: Any, column_names: list[str] | None) -> Any:
        """Transform `data`, a `Table` or a matrix with the columns `column_names`, if it has names."""
        if not isinstance(data, Table):
            data = validate_features(data, column_names, allow_nan=bool(self.fill_values) and not sparse.issparse(data))
        width = len(column_names) if column_names else data.shape[1]
        if self.feature_names is None:
            if width != self.n_features:
                raise InputError(f"The new rows have {width:,} features; expected {self.n_features:,}.")
            return self.apply(self._parse_table(data, column_names or []) if isinstance(data, Table) else data)
        is_unnamed = column_names is None or (
            column_names == list(map(str, range(width))) and not names.are_numbers(self.feature_names)
        )
        matched_names = self._get_positional_names(width) if is_unnamed else column_names or []
        matches = names.match_column_names(self.feature_names, matched_names)
        if missing := [name for name in self.feature_names if name not in matches]:
            raise InputError(f"The new rows lack the features {names.format_names(missing)}.")
        column_indices = {name: index for index, name in enumerate(matched_names)}
        indices = [column_indices[matches[name]] for name in self.feature_names]
        if isinstance(data, Table):
            return self.apply(self._parse_table(data, [(column_names or [])[index] for index in indices]))
        if self.categories:
            raise InputError(f"The features {names.format_names(self.categories)} are categorical. Pass a DataFrame.")
        return self.apply(data[:, indices])

    def apply(self, X: Any, name: str = "The new rows") -> Any:
        """Transform the matrix `X` of the selected features, with category codes. `name` identifies it in errors."""
        if self.fill_values is not None and not sparse.issparse(X) and (is_missing := np.isnan(X)).any():
            X = np.where(is_missing, self.fill_values, X)
        is_categorical = _make_categorical_mask(self.feature_names, self.categories, self.n_features)
        numeric = X[:, ~is_categorical] if self.categories else X
        if self.scales is not None and sparse.issparse(numeric):
            numeric = numeric @ sparse.diags_array(np.reciprocal(self.scales))
        elif self.scales is not None:
            numeric = (numeric - np.array(self.offsets)) / np.array(self.scales)
        if self.categories:
            numeric = np.hstack([numeric, self._encode_one_hot(X[:, is_categorical])])
        return _apply_metric(numeric, self.options.get("metric", "euclidean"), name)

    def get_output_names(self) -> tuple[str, ...] | None:
        """Return the names of the transformed columns: the numeric features, then one indicator per category."""
        if self.feature_names is None:
            return None
        numeric_names = [name for name in self.feature_names if name not in self.categories]
        return (*numeric_names, *(f"{name}={value}" for name, values in self.categories.items() for value in values))

    def _get_positional_names(self, width: int) -> list[str]:
        input_names, feature_names = self.input_names or [], set(self.feature_names or ())
        for candidates in (input_names, [name for name in input_names if name in feature_names]):
            if len(candidates) == width:
                return candidates
        raise InputError(f"The new rows have {width:,} unnamed columns; expected {len(input_names):,}.")

    def _parse_table(self, table: Table, column_names: list[str]) -> np.ndarray:
        """Return the matrix of the columns `column_names` of `table`, one for each feature."""
        options = PreprocessingOptions(**self.options)
        feature_names = dict(zip(column_names, self.feature_names or column_names, strict=True))
        numeric_columns = {
            name: table.columns[name] for name in column_names if feature_names[name] not in self.categories
        }
        values = parse_columns(numeric_columns, options.decimal, table.separator, table.format_location)
        for name in column_names:
            if name in values:
                values[name] = cells.clean_numbers(table, name, values[name], options)
            else:
                fitted_values = self.categories[feature_names[name]]
                codes = {cells.make_category_key(text, options): code for code, text in enumerate(fitted_values)}
                column, categories = cells.encode_categories(table, name, options)
                new_codes = [codes.get(cells.make_category_key(text, options), -1) for text in categories]
                values[name] = np.array([*new_codes, np.nan])[np.nan_to_num(column, nan=-1).astype(int)]
            if self.fill_values is None:
                cells.check_no_missing_values(table, name, values[name])
        return np.column_stack([values[name] for name in column_names])

    def _encode_one_hot(self, codes: np.ndarray) -> np.ndarray:
        """Return the indicator columns of `codes`. A category that the fit did not see has no indicator set."""
        from sklearn.preprocessing import OneHotEncoder

        categories = [np.arange(len(values)) for values in self.categories.values()]
        if len(codes) * (width := sum(map(len, categories))) > _MAX_INDICATOR_CELLS:
            raise ParameterError(
                "ignore",
                f"Encoding {width:,} categories in {len(codes):,} rows exceeds the maximum of "
                f"{_MAX_INDICATOR_CELLS:,} cells. Add some of {names.format_names(self.categories)} to ignore.",
            )
        encoder = OneHotEncoder(categories=categories, handle_unknown="ignore", sparse_output=False)
        return encoder.set_output(transform="default").fit_transform(codes.astype(int))


def fit_transforms(group: list[Features], options: PreprocessingOptions) -> tuple[list[FeatureTransform], list[str]]:
    """Fit one transform for each member of `group`, on the pooled rows of all of them. Return them, and notes."""
    first = group[0]
    is_categorical = _make_categorical_mask(first.feature_names, first.categories, first.X.shape[1])
    matrices = [features.X for features in group]
    fill_values = None
    if options.missing == "impute" and first.feature_names is not None and not any(map(sparse.issparse, matrices)):
        fill_values = _fit_fill_values(matrices, is_categorical)
        matrices = [np.where(is_missing, fill_values, X) if (is_missing := np.isnan(X)).any() else X for X in matrices]
    if first.categories:
        matrices = [X[:, ~is_categorical] for X in matrices]
    scaling, notes = options.scaling, []
    if scaling == "auto":
        scaling = "none"
        if options.metric == "euclidean" and all(features.is_table for features in group) and matrices[0].shape[1]:
            subject = f"The numeric columns of {' and '.join(features.name for features in group)}"
            if first.categories or _has_uneven_scales(matrices):
                cause = "are used with categorical ones" if first.categories else "differ widely in scale"
                scaling, notes = "standard", [f"{subject} {cause}, so each is scaled to unit variance."]
    transforms = []
    scalings = [_fit_scaling([X], scaling) for X in matrices] if scaling == "per-domain" else None
    for features, (offsets, scales) in zip(
        group, scalings or [_fit_scaling(matrices, scaling)] * len(group), strict=True
    ):
        categories = {
            name: features.categories[name] for name in features.feature_names or () if name in features.categories
        }
        transforms.append(
            FeatureTransform(
                features.X.shape[1],
                features.input_names,
                features.feature_names,
                categories,
                None if fill_values is None else fill_values.tolist(),
                offsets,
                scales,
                {name: getattr(options, name) for name in ("metric", "decimal", "missing_values", "letter_case")},
            )
        )
    return transforms, notes


def _make_categorical_mask(feature_names: list[str] | None, categories: dict[str, list[str]], width: int) -> np.ndarray:
    return np.array([name in categories for name in feature_names]) if feature_names else np.zeros(width, bool)


def _fit_fill_values(matrices: list[np.ndarray], is_categorical: np.ndarray) -> np.ndarray:
    """Return the mean of each numeric column of the stacked `matrices`, and the mode of each categorical one."""
    fill_values = np.sum([X.sum(axis=0, dtype=float) for X in matrices], axis=0) / sum(map(len, matrices))
    for strategy, mask in (("mean", np.isnan(fill_values) & ~is_categorical), ("most_frequent", is_categorical)):
        if mask.any():
            fill_values[mask] = _map_column_blocks(partial(_fit_imputer, strategy), matrices, mask)
    return fill_values


def _fit_imputer(strategy: str, matrices: list[np.ndarray]) -> np.ndarray:
    from sklearn.impute import SimpleImputer

    return SimpleImputer(strategy=strategy, keep_empty_features=True, copy=False).fit(np.vstack(matrices)).statistics_


def _map_column_blocks(
    function: Callable[[list[Any]], np.ndarray], matrices: list[Any], mask: np.ndarray | None = None
) -> np.ndarray:
    """Apply `function` to the columns `mask` (default: all) of `matrices`. Its last axis must index the columns.

    The columns of a long table are processed in threads, in blocks whose temporary arrays fit in the CPU cache.
    """
    column_count = matrices[0].shape[1] if mask is None else int(mask.sum())
    is_column_major = all(not sparse.issparse(X) and X.flags.f_contiguous for X in matrices)
    width = max(_BLOCK_CELL_COUNT // matrices[0].shape[0], 1) if is_column_major else column_count
    blocks = [
        slice(start, start + width) if mask is None else np.flatnonzero(mask)[start : start + width]
        for start in range(0, column_count, width)
    ]
    return np.concatenate(map_in_threads(lambda block: function([X[:, block] for X in matrices]), blocks), axis=-1)


def _has_uneven_scales(matrices: list[np.ndarray]) -> bool:
    """Return whether the largest standard deviation of a column of `matrices` exceeds ten times the smallest.

    Wide tables, such as pixels or word counts, usually have some low-variance columns that should not be amplified.
    For those, the comparison is with the median.
    """
    deviations = _map_column_blocks(
        lambda blocks: np.max([X.std(axis=0) * (np.ptp(X, axis=0) > 0) for X in blocks], axis=0), matrices
    )
    deviations = deviations[deviations > 0]
    aggregate = np.min if len(deviations) <= _MAX_NARROW_TABLE_WIDTH else np.median
    return len(deviations) > 1 and deviations.max() > 10 * aggregate(deviations)


def _fit_scaling(matrices: list[Any], scaling: str) -> tuple[list[float], list[float]] | tuple[None, None]:
    """Return the offset and the divisor of each column of `matrices`."""
    if scaling == "none" or not matrices[0].shape[1]:
        return None, None
    offsets, scales = _map_column_blocks(partial(_fit_scaler, scaling), matrices).tolist()
    return offsets, scales


def _fit_scaler(scaling: str, matrices: list[Any]) -> np.ndarray:
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

    # Centring would make sparse features dense, and does not affect distances.
    is_sparse = any(map(sparse.issparse, matrices))
    scaler: Any = StandardScaler(with_mean=not is_sparse)
    if scaling == "range":
        scaler = MaxAbsScaler() if is_sparse else MinMaxScaler()
    for X in matrices:
        scaler.partial_fit(X)
    if is_sparse:
        return np.array([np.zeros(len(scaler.scale_)), scaler.scale_])
    return np.array([scaler.data_min_, 1 / scaler.scale_] if scaling == "range" else [scaler.mean_, scaler.scale_])


def _apply_metric(X: Any, metric: str, name: str) -> Any:
    """Transform `X` so that Euclidean distance is monotonic in `metric`. `name` identifies the data in errors."""
    if metric == "euclidean":
        return X
    from sklearn.preprocessing import normalize

    if metric == "hellinger":
        if X.min() < 0:
            raise ParameterError(
                "metric", f"{name}: metric='hellinger' requires non-negative features; the minimum is {X.min():g}."
            )
        return normalize(X, "l1") ** 0.5
    if metric == "correlation":
        if sparse.issparse(X):
            raise ParameterError(
                "metric", f"{name}: metric='correlation' requires dense features; got sparse features. Use 'cosine'."
            )
        X = X - X.mean(axis=1, keepdims=True)
    return normalize(X)
