"""Heuristics that separate feature columns from identifiers, text and metadata."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data import cells, names
from gda_core.data.numbers import (
    DOTTED_DATE_PATTERN,
    FORMULA_PATTERN,
    MISSING_PATTERN,
    NUMBER_PATTERN,
    QUANTITY_PATTERN,
)
from gda_core.data.options import NO_COLUMN, PreprocessingOptions
from gda_core.data.strings import is_text, match_pattern
from gda_core.data.table import Table

REASON_IDENTIFIER, REASON_TEXT, REASON_DATE, REASON_EMPTY = "identifier", "text", "dates", "empty"
_PROBED_ROW_COUNT = 10_000
_LEADING_ROW_COUNT = 200  # most columns are ruled out by these rows
_MAX_CATEGORIES = 100
_MAX_MIXED_CATEGORIES = 10  # of a column that mixes numbers with text, such as 0, 1, 2 and 3+
_DATE_OR_TIME_PATTERN = re.compile(r"\d{1,4}[-/. ](\d{1,2}|[^\W\d]{3,9})[-/. ]\d{1,4}|\d{1,2}:\d\d")


def find_exclusion_reason(
    table: Table, name: str, numbers: np.ndarray, is_source_feature: bool, options: PreprocessingOptions
) -> str | None:
    """Return the reason to exclude column `name` from the features, or None if it is a feature.

    `numbers` are its parsed values. If `is_source_feature`, invalid cells do not make it a text column.
    """
    column, finite_count = table.columns[name], np.count_nonzero(np.isfinite(numbers))
    is_integer, name_key = are_integers(numbers), names.make_name_key(name)
    is_first_column = name == table.first_column
    is_unnamed_index = (
        is_first_column
        and table.has_header
        and name in table.unnamed_columns
        and len(table.unnamed_columns | table.empty_columns) < len(table.columns)
    )
    if (
        name in table.index_columns
        or name_key == "id"
        or (is_first_column and (name_key == "index" or names.is_identifier_name(name)))
    ):
        return REASON_IDENTIFIER
    if is_integer and (
        is_unnamed_index
        or names.is_identifier_name(name)
        or (name_key in names.AMBIGUOUS_IDENTIFIER_NAMES and is_mostly_unique(column))
    ):
        return REASON_IDENTIFIER
    if is_integer and name_key in names.LEAKAGE_NAMES:
        return "could leak the label"
    if is_integer and name_key in names.METADATA_NAMES:
        return "experiment metadata"
    if finite_count and names.is_date_name(name):
        return REASON_DATE
    if finite_count == len(numbers):
        return (
            REASON_IDENTIFIER
            if is_integer and options.id != NO_COLUMN and _is_serial_number_column(column, numbers, is_first_column)
            else None
        )
    if is_source_feature or not is_text(column) or finite_count > len(numbers) / 2:
        return None
    column = column[:_PROBED_ROW_COUNT] if not finite_count and is_mostly_unique(column) else column
    column, counts = column.value_counts().flatten()
    if not match_pattern(column, ".").any():
        return REASON_EMPTY
    is_present = ~match_pattern(column, MISSING_PATTERN)
    is_numeric = (
        match_pattern(column, f"{NUMBER_PATTERN}|{QUANTITY_PATTERN}|{FORMULA_PATTERN}")
        & is_present
        & ~match_pattern(column, DOTTED_DATE_PATTERN)
    )
    numeric_count, present_count = (counts.to_numpy()[mask].sum() for mask in (is_numeric, is_present))
    return None if 2 * numeric_count >= present_count > 0 else REASON_TEXT


def is_categorical(
    table: Table, name: str, numbers: np.ndarray, is_text_column: bool, options: PreprocessingOptions
) -> bool:
    """Return whether column `name`, parsed as `numbers`, is declared categorical or has a few repeated text values."""
    if options.text_columns == "exclude":
        return False
    if name not in table.categorical_columns:
        if np.isfinite(numbers).all() or not is_text(table.columns[name]):
            return False
        if not is_text_column and not _has_text_categories(table, name, numbers, options):
            return False
    if (
        pc.count_distinct(table.columns[name][:_PROBED_ROW_COUNT]).as_py() > 3 * _MAX_CATEGORIES
    ):  # allow for variant spellings
        return False
    codes, categories = cells.encode_categories(table, name, options)
    if name in table.categorical_columns:
        return len(categories) <= _MAX_CATEGORIES
    if not is_text_column:
        return len(categories) <= _MAX_MIXED_CATEGORIES
    if names.is_date_name(name) or any(map(_DATE_OR_TIME_PATTERN.match, categories)):
        return False
    return len(categories) <= min(_MAX_CATEGORIES, np.count_nonzero(~np.isnan(codes)) / 2)


def _has_text_categories(table: Table, name: str, numbers: np.ndarray, options: PreprocessingOptions) -> bool:
    """Return whether the cells of column `name` that are not among its `numbers` repeat, and are not formulas."""
    invalid_cells = cells.count_invalid_cells(table, name, numbers, options)
    return min(invalid_cells.values(), default=0) >= 3 and not any(
        text.startswith(("=", "#")) for text in invalid_cells
    )


def is_mostly_unique(column: pa.Array) -> bool:
    """Return whether the distinct values in the leading rows of `column` number more than 90% of those rows."""
    column = column[:_PROBED_ROW_COUNT]
    return pc.count_distinct(column).as_py() > 0.9 * len(column)


def is_unique_integer_column(numbers: np.ndarray) -> bool:
    """Return whether `numbers` are distinct integers."""
    return all(
        are_integers(part) and not np.isnan(part).any() and len(np.unique(part)) == len(part)
        for part in (numbers[:_LEADING_ROW_COUNT], numbers)
    )


def are_integers(numbers: np.ndarray) -> bool:
    """Return whether none of `numbers` has a fractional part. NaN and infinity have none."""
    return not any((np.floor(part) < part).any() for part in (numbers[:_LEADING_ROW_COUNT], numbers))


def _is_serial_number_column(column: pa.Array, numbers: np.ndarray, is_first_column: bool) -> bool:
    """Return whether `numbers` are serial numbers or codes. Measurements repeat and are spread over their range."""
    if not is_unique_integer_column(numbers):
        return False
    if is_text(column) and match_pattern(column, r"^0\d+$").any():
        return True
    row_count, span, steps = len(numbers), np.ptp(numbers) + 1, np.diff(numbers)
    is_sorted = row_count > 2 and ((steps == 1).all() if row_count < 10 else (steps > 0).all() or (steps < 0).all())
    is_improbably_unique = (
        row_count * row_count / (2 * span) > 10
    )  # the expected number of collisions among random values
    has_long_codes = (
        is_first_column and numbers.min() >= 1e5 and len(str(int(numbers.min()))) == len(str(int(numbers.max())))
    )
    # Outside the first column, sorted and widely spaced values are a measurement used as the sort key.
    return bool((is_sorted and (is_first_column or span < 10 * row_count)) or is_improbably_unique or has_long_codes)
