"""Conversion of arrays, DataFrames and AnnData objects to feature matrices and tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array

from gda_core.data.table import make_table_from_frame
from gda_core.errors import InputError
from gda_core.graphs.graph import make_read_only

_MAX_ABS_FEATURE = 1e140  # squared distances must stay finite


def is_anndata(data: Any) -> bool:
    """Return whether `data` is an AnnData object, without importing that library."""
    return hasattr(type(data), "obs_names") and hasattr(type(data), "var_names")


def convert_to_pandas(data: Any) -> Any:
    """Return a Polars or Arrow table, or a structured array, as a DataFrame, and other `data` unchanged."""
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):
        return data.to_pandas()
    if isinstance(data, np.ndarray) and data.dtype.names:
        import pandas as pd

        return pd.DataFrame(data)
    return data


def convert_named_data(data: Any) -> tuple[Any, list[str] | None]:
    """Return a dense DataFrame as a `Table` and other `data` as a matrix, with its column names or None."""
    if is_anndata(data):
        if not data.var_names.is_unique:
            raise InputError("var_names has duplicates, so it cannot be matched. Call var_names_make_unique() first.")
        if data.X is None:
            raise InputError("The AnnData object has no X. Pass one of its obsm embeddings or layers instead.")
        return data.to_memory().X if data.isbacked else data.X, list(map(str, data.var_names))
    data = convert_to_pandas(data)
    if not (hasattr(data, "iloc") and hasattr(data, "columns")):
        return data, None
    if hasattr(data, "sparse") and data.columns.is_unique and data.shape[1]:
        if all(dtype.fill_value == 0 for dtype in data.dtypes):
            return sp.csr_array(data.sparse.to_coo()), list(map(str, data.columns))
        data = data.sparse.to_dense()
    table = make_table_from_frame(data.copy())
    return table, [name for name in table.columns if name not in table.index_columns]


def validate_features(X: Any, column_names: Sequence[str] | None = None, *, allow_nan: bool = False) -> Any:
    """Return a finite float64 copy of `X`: a read-only array, or a CSR array if `X` is sparse."""
    if np.ma.isMaskedArray(X):  # check_array would use the values under the mask
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        features = check_array(X, accept_sparse="csr", dtype=np.float64, order="C", copy=True, ensure_all_finite=False)
    except ValueError as error:
        raise InputError(f"X is not a valid feature matrix: {error}") from error
    if sp.issparse(features):
        features = sp.csr_array(features)
        features.sum_duplicates()
    check_finite(features, column_names, allow_nan=allow_nan)
    return features if sp.issparse(features) else make_read_only(features)


def check_finite(X: Any, column_names: Sequence[str] | None = None, *, allow_nan: bool = False) -> None:
    """Raise an error that locates the first NaN, infinite or extreme value of the array or CSR array `X`."""
    values = X.data if sp.issparse(X) else X
    if not values.size or -_MAX_ABS_FEATURE < float(values.min()) <= float(values.max()) < _MAX_ABS_FEATURE:
        return
    values = values.ravel().astype(float)
    is_valid = (np.abs(values) < _MAX_ABS_FEATURE) | (np.isnan(values) & allow_nan)
    if is_valid.all():
        return
    flat_index = int(is_valid.argmin())
    if sp.issparse(X):
        row, column = int(np.searchsorted(X.indptr, flat_index, "right")) - 1, X.indices[flat_index]
    else:
        row, column = divmod(flat_index, X.shape[1])
    value = values[flat_index]
    value_text = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
    raise InputError(
        f"X contains {value_text} in row {row}, column {repr(column_names[column]) if column_names else column} "
        f"(counting from 0). Features must be finite and below {_MAX_ABS_FEATURE:g} in magnitude. Replace the value"
        + (", or pass a table, whose missing values are imputed." if np.isnan(value) else " or drop the row.")
    )
