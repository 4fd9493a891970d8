"""Conversion of table columns to numbers or category codes, with NaN for a missing value."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data import names
from gda_core.data.classes import BLANK, make_class_key
from gda_core.data.numbers import FORMULA_PATTERN
from gda_core.data.options import PreprocessingOptions
from gda_core.data.table import Table, format_cell
from gda_core.errors import ParameterError

_MISSING_CATEGORIES = {"", "?", "nan", "na", "n/a", "#n/a", "<na>", "null"}
_MISSING_NUMBERS = _MISSING_CATEGORIES | {"none", "-", "–", "."}  # in a text column, these may be categories
_SENTINELS = {-9, -99, -99.9, -99.99, -999, -999.9, -999.25, -9999, -99999, 999, 999.9, 9999, 99999, 999999}


def factorize_column(column: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Return the distinct values of `column` as text, preceded by the index of each cell among them."""
    encoded = pc.dictionary_encode(column, null_encoding="encode")
    return encoded.indices.to_numpy().astype(np.intp), list(map(format_cell, encoded.dictionary.to_pylist()))


def make_category_key(text: str, options: PreprocessingOptions) -> str:
    """Return the key that all spellings of the category `text` share."""
    return make_class_key(text, keep_case=options.letter_case == "distinct")


def encode_categories(table: Table, name: str, options: PreprocessingOptions) -> tuple[np.ndarray, list[str]]:
    """Return the category code of each cell of column `name`, and the most frequent spelling of each category."""
    indices, values = factorize_column(table.columns[name])
    missing_keys = _get_missing_keys(_MISSING_CATEGORIES, options)
    keys = [None if make_class_key(text) in missing_keys else make_category_key(text, options) for text in values]
    spellings = {keys[index]: values[index] for index in np.argsort(np.bincount(indices), kind="stable")}
    codes = {key: code for code, key in enumerate(sorted(key for key in spellings if key is not None))}
    column = np.array([np.nan if key is None else codes[key] for key in keys], float)[indices]
    return column, [spellings[key] for key in codes]


def count_invalid_cells(table: Table, name: str, numbers: np.ndarray, options: PreprocessingOptions) -> Counter[str]:
    """Count the cells of column `name` that are neither missing nor among its finite parsed `numbers`."""
    indices, values = factorize_column(table.columns[name].take(np.flatnonzero(~np.isfinite(numbers))))
    missing_keys = _get_missing_keys(_MISSING_NUMBERS, options)
    counts = zip(values, np.bincount(indices, minlength=len(values)).tolist(), strict=True)
    return Counter({text: count for text, count in counts if make_class_key(text) not in missing_keys})


def clean_numbers(table: Table, name: str, numbers: np.ndarray, options: PreprocessingOptions) -> np.ndarray:
    """Return the parsed `numbers` of column `name` with NaN for each missing value. Reject any other invalid cell."""
    if not np.isfinite(numbers).all():
        if invalid_cells := count_invalid_cells(table, name, numbers, options):
            raise _make_invalid_cell_error(table, name, invalid_cells)
        if (is_infinite := np.isinf(numbers)).any():
            numbers = np.where(is_infinite, np.nan, numbers)
    codes = [float(text) for text in options.missing_values if re.fullmatch(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?", text)]
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers


def check_no_missing_values(table: Table, name: str, column: np.ndarray) -> None:
    """Raise an error that locates the first NaN of `column`, for ``missing="refuse"``."""
    if len(rows := np.flatnonzero(np.isnan(column))):
        raise ParameterError(
            "missing",
            f"In {table.format_location(rows[0])}, column '{name}', a value is missing ({len(rows):,} in this column). "
            "Correct the table, add the column to ignore, or set missing to 'impute'.",
        )


def check_no_sentinel(name: str, numbers: np.ndarray, options: PreprocessingOptions) -> None:
    """Raise an error if a conventional missing-value code, such as -999, repeats far outside the other `numbers`."""
    if BLANK in options.missing_values:
        return
    for value in sorted({np.fmin.reduce(numbers), np.fmax.reduce(numbers)} & _SENTINELS):
        others = numbers[(numbers != value) & ~np.isnan(numbers)]
        if (count := np.count_nonzero(numbers == value)) < 2 or not len(others):
            continue
        if np.abs(others - value).min() > np.ptp(others) or value < 0 <= others.min():
            raise ParameterError(
                "missing_values",
                f"The column '{name}' has the value {value:g} in {count:,} rows, and its other values are from "
                f"{others.min():g} to {others.max():g}. Add {value:g} to missing_values if it stands for a missing "
                f"value, or add '{BLANK}' if it is a measurement.",
            )


def _get_missing_keys(defaults: Collection[str], options: PreprocessingOptions) -> set[str]:
    return {*defaults, *(make_class_key(text) for text in options.missing_values if text != BLANK)}


def _make_invalid_cell_error(table: Table, name: str, invalid_cells: Counter[str]) -> ParameterError:
    row, text = next((row, text) for row, text in enumerate(table.get_strings(name)) if text in invalid_cells)
    count = invalid_cells.total()
    hint = "Correct it, add the value to missing_values, or add the column to categorical or to ignore."
    if re.match(FORMULA_PATTERN, text):
        hint = "It is a formula with no saved value. Save the file from a spreadsheet, or add the column to ignore."
    elif row == 0 and count == 1 and not re.search(r"\d|^#|inf", text.lower()):
        hint = "If this row contains units, remove it. Otherwise correct it, or add the column to ignore."
    return ParameterError(
        "ignore",
        f"In {table.format_location(row)}, column '{name}', {names.format_names([text])} is not a finite number"
        f"{f' ({count:,} invalid cells in this column)' * (count > 1)}. {hint}",
    )
