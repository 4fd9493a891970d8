"""Parsing of localized numbers: decimal points or commas, thousands separators and unit symbols."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data.strings import (
    contains_character,
    get_buffers,
    get_edge_bytes,
    is_text,
    make_column,
    map_columns,
    match_pattern,
)
from gda_core.errors import ParameterError

_SAMPLE_SIZE = 20  # leading cells; usually enough to determine the number format of a column
# Lookup tables of the bytes that a number or a Boolean can start and end with. 0 stands for an empty cell.
_IS_FIRST_BYTE = np.isin(np.arange(256), list("0123456789+-−.,tTfF".encode()))
_IS_LAST_BYTE = np.isin(np.arange(256), list(b"0123456789.,eE"))
_GROUP_SPACES = " '\u00a0\u202f\u2019"
_SEPARATORS = {"point": (".", ","), "comma": (",", ".")}  # decimal mark, thousands separator
_STYLE_PATTERNS = {
    style: rf"^[+\-−]?((\d+|[1-9]\d{{0,2}}([{group_separator}{_GROUP_SPACES}]\d{{3}})+)([{decimal_mark}]\d*)?"
    rf"|[{decimal_mark}]\d+)([eE][+\-−]?\d+)?$"
    for style, (decimal_mark, group_separator) in _SEPARATORS.items()
}
NUMBER_PATTERN = "|".join(_STYLE_PATTERNS.values()) + "|^(true|false|True|False|TRUE|FALSE)$"
MISSING_PATTERN = r"(?i)^(|[+-]?(nan|inf|infinity)|n/?a|null|none|[?.\-–]|#[a-z/0]+[!?]?)$"
# A quantity with a unit, a currency or an accounting sign: numeric data that cannot be parsed.
QUANTITY_PATTERN = r"^[(<>~$€£¥+\-− ]*\d[\d., ]*([)%$€£¥\-]|\s[\pL°/]{1,5}|[°µ]\pL?|[kmc]?[gml])?$"
FORMULA_PATTERN = r"^=.*[A-Z]\$?\d"  # a formula with a cell reference
DOTTED_DATE_PATTERN = r"^\d+\.\d\d?\.\d"  # a date or a version, such as 31.12.2024
_SYMBOL_DIVISORS = {"%": 100, "$": 1, "€": 1, "£": 1}  # symbols that spreadsheet formats add, with their divisors
_NUMBER_REGEX = re.compile(NUMBER_PATTERN)


def is_number(text: str) -> bool:
    return bool(_NUMBER_REGEX.match(text))


class _Cast(NamedTuple):
    """The result of Arrow's cast of a column. `values` is NaN at `uncast_rows`, which need the regular expressions."""

    values: np.ndarray
    uncast_rows: np.ndarray


def parse_columns(
    columns: Mapping[str, pa.Array], decimal: str, separator: str, format_location: Callable[[int], str]
) -> dict:
    """Convert `columns` to float arrays, with NaN for invalid cells. `format_location` describes a row in errors."""
    symbols = {name: symbol for name, column in columns.items() if (symbol := _find_unit_symbol(column))}
    columns = {**columns} | {
        name: pc.utf8_trim(pc.replace_substring(columns[name], symbol, ""), _GROUP_SPACES)
        for name, symbol in symbols.items()
    }
    casts = map_columns(lambda name: _cast_to_float(columns[name]), columns)
    text_columns = {name: column for name, column in columns.items() if is_text(column)}
    # Fast path: columns that Arrow can cast skip the regular expressions.
    localized_columns = {
        name: column
        for name, column in text_columns.items()
        if len(casts[name].uncast_rows) and _is_mostly_numeric(column, casts[name])
    }
    if (
        separator == ";"
        or decimal == "comma"
        or any(contains_character(column, ",") for column in localized_columns.values())
    ):
        localized_columns |= {name: column for name, column in text_columns.items() if not len(casts[name].uncast_rows)}
    styles = _infer_decimal_styles(localized_columns, decimal, format_location)
    pending = {name: column for name, column in columns.items() if len(casts[name].uncast_rows) or name in styles}
    parsed = {name: cast.values for name, cast in casts.items()} | map_columns(
        lambda name: _parse_column(columns[name], styles.get(name, "point"), casts[name]), pending
    )
    return parsed | {name: parsed[name] / _SYMBOL_DIVISORS[symbol] for name, symbol in symbols.items()}


def _find_unit_symbol(column: pa.Array) -> str | None:
    """Return the percent or currency symbol that every cell of `column` has, if any."""
    first_cell = column[0].as_py() if is_text(column) else ""
    candidates = (symbol for symbol in _SYMBOL_DIVISORS if symbol in first_cell)
    return next(
        (symbol for symbol in candidates if match_pattern(column, rf"^-?[{symbol}]\D?\d|\d\D?[{symbol}]$").all()), None
    )


def _find_number_candidates(column: pa.Array) -> np.ndarray:
    """Return a mask of the cells of `column` that start and end like a number or a Boolean."""
    is_candidate = _IS_FIRST_BYTE.take(get_edge_bytes(column, is_last=False))
    return (
        is_candidate & _IS_LAST_BYTE.take(get_edge_bytes(column, is_last=True)) if is_candidate.any() else is_candidate
    )


def _is_mostly_numeric(column: pa.Array, cast: _Cast) -> bool:
    if all(map(is_number, column[:_SAMPLE_SIZE].to_pylist())) or np.isfinite(cast.values).mean() >= 0.5:
        return True
    return _find_number_candidates(column).mean() >= 0.5 and match_pattern(column, NUMBER_PATTERN).mean() >= 0.5


def _cast_to_float(column: pa.Array) -> _Cast:
    """Cast `column` with Arrow. An empty cell is NaN."""
    if not is_text(column):
        return _Cast(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), np.empty(0, int))
    # Arrow casts all cells or none. Markers such as NA do not end with a digit, and are cast separately.
    last_bytes = get_edge_bytes(column, is_last=True)
    ends_with_digit = (last_bytes >= ord("0")) & (last_bytes <= ord("9"))
    offsets, data = get_buffers(column)
    values = _try_cast(column if ends_with_digit.all() else make_column(offsets, data, ends_with_digit))
    if values is None:
        return _Cast(np.full(len(column), np.nan), np.arange(len(column)))
    rows = np.flatnonzero(~ends_with_digit & (offsets[1:] != offsets[:-1]))
    if len(rows) and (other_values := _try_cast(column.take(rows))) is not None:
        values[rows], rows = other_values, rows[:0]
    return _Cast(values, rows)


def _try_cast(column: pa.Array) -> np.ndarray | None:
    try:
        column[:_SAMPLE_SIZE].cast(pa.float64())  # fail early: Arrow formats an error per invalid cell
        return column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _infer_decimal_styles(
    columns: Mapping[str, pa.Array], decimal: str, format_location: Callable[[int], str]
) -> dict[str, str]:
    """Infer the decimal style of each column from its cells, then from the other columns, then from `decimal`."""
    styles, ambiguous_rows = {}, {}
    for name, column in columns.items():
        # Arrow compiles the pattern on each call, which dominates the cost in a wide table.
        first_cells = column[:_SAMPLE_SIZE].to_pylist()
        matches_point, matches_comma = (
            np.array([bool(re.match(pattern, cell)) for cell in first_cells]) for pattern in _STYLE_PATTERNS.values()
        )
        if (matches_point == matches_comma).all():
            if not contains_character(column, ".,"):
                continue
            matches_point, matches_comma = (match_pattern(column, pattern) for pattern in _STYLE_PATTERNS.values())
        if (matches_point != matches_comma).any():
            styles[name] = "point" if matches_point.sum() >= matches_comma.sum() else "comma"
        elif (is_ambiguous := matches_point & match_pattern(column, "[.,]")).any():
            ambiguous_rows[name] = int(is_ambiguous.argmax())
    table_styles = set(styles.values())
    if len(table_styles) != 1 and decimal != "auto":
        table_styles = {decimal}
    for name, row in ambiguous_rows.items():
        if len(table_styles) != 1:
            raise ParameterError(
                "decimal",
                f"In {format_location(row)}, column '{name}', the value {columns[name][row]} has either a decimal "
                "mark or a thousands separator. Set decimal to 'point' or 'comma'.",
            )
        styles[name] = next(iter(table_styles))
    return styles


def _parse_column(column: pa.Array, style: str, cast: _Cast) -> np.ndarray:
    """Return the values of `column` in the decimal `style`. `cast` is valid only for decimal points."""
    if style == "comma" and contains_character(column, "."):
        cast = _Cast(np.full(len(column), np.nan), np.arange(len(column)))
    elif style == "comma":
        # Replacing bytes in the buffer is several times faster than replacing them cell by cell.
        offsets, data = get_buffers(column)
        cast = _cast_to_float(make_column(offsets, data + (data == ord(",")) * np.uint8(ord(".") - ord(","))))
    values, rows = cast
    if len(rows) and len(rows := rows[_find_number_candidates(column)[rows]]):
        values[rows] = _parse_with_patterns(column.take(rows), style)
    return values


def _parse_with_patterns(column: pa.Array, style: str) -> np.ndarray:
    decimal_mark, group_separator = _SEPARATORS[style]
    if not (is_numeric := match_pattern(column, f"{NUMBER_PATTERN}|(?i:^(true|false)$)")).any():
        return np.full(len(column), np.nan)
    column = pc.if_else(is_numeric, column, None)
    column = pc.replace_substring_regex(pc.replace_substring_regex(column, "(?i)^true$", "1"), "(?i)^false$", "0")
    column = pc.if_else(pc.match_substring_regex(column, _STYLE_PATTERNS[style]), column, None)
    column = pc.replace_substring_regex(column, f"[{group_separator}{_GROUP_SPACES}]", "")
    column = pc.replace_substring(pc.replace_substring(column, decimal_mark, "."), "−", "-")
    return column.cast(pa.float64()).to_numpy(zero_copy_only=False)
