"""Detection of table rows that are not samples: repeated headers, footnotes and totals."""

import re

import numpy as np
import pyarrow.compute as pc

from gda_core.data import names
from gda_core.data.strings import is_text
from gda_core.data.table import Table
from gda_core.errors import InputError

_FOOTNOTE_PATTERN = re.compile(r"[#*]\s?[^\W\d]|\(.*\)$|[^:]+:\s")
_SUMMARY_PATTERN = re.compile(r"(grand )?totals?|sum|mean|average|summe|gesamt", re.IGNORECASE)


def drop_non_data_rows(table: Table) -> None:
    """Remove footnotes, and headers repeated by file concatenation, from `table`."""
    first_column, *other_columns = (cells for name, cells in table.columns.items() if name not in table.empty_columns)
    if len(other_columns) < 2 or not all(map(is_text, table.columns.values())):
        return
    drop_mask = np.zeros(len(first_column), bool)
    name, column = next(
        ((title, cells) for title, cells in table.columns.items() if title not in table.unnamed_columns),
        ("", first_column),
    )
    for row in pc.indices_nonzero(pc.equal(column, name)).to_pylist():
        drop_mask[row] = all(cells[row].as_py() in (title, "") for title, cells in table.columns.items())
    for row in reversed(range(len(first_column))):
        if not _FOOTNOTE_PATTERN.match(first_column[row].as_py()) or any(cells[row].as_py() for cells in other_columns):
            break
        drop_mask[row] = True
    if drop_mask.any() and not drop_mask.all():
        row, extra_count = int(drop_mask.argmax()), int(drop_mask.sum()) - 1
        description = f"{table.format_location(row)} ({names.format_names([first_column[row]])})"
        suffix = f" and {extra_count:,} more" if extra_count else ""
        table.notes.append(f"Skipped {description}{suffix} as a footnote or a repeated header.")
        table.filter_rows(~drop_mask)


def has_summary_row(table: Table, values: dict[str, np.ndarray]) -> bool:
    """Return whether the last row of `table` holds totals or means of the parsed `values`."""
    if len(table.line_numbers) < 4:
        return False
    text_columns = [column for column in table.columns.values() if is_text(column)]
    keyword = next(
        (
            column[-1]
            for column in text_columns
            if _SUMMARY_PATTERN.fullmatch(column[-1].as_py().rstrip(":")) and column[-1] not in column[:-1]
        ),
        None,
    )
    numeric_columns = [
        column for column in values.values() if np.isfinite(column).all() and np.count_nonzero(column != 0) > 2
    ]
    last_row = np.array([column[-1] for column in numeric_columns])
    column_sums = np.array([column[:-1].sum() for column in numeric_columns])
    matches_sum = np.isclose(last_row, column_sums, rtol=1e-3)
    matches_mean = np.isclose(last_row, column_sums / (len(table.line_numbers) - 1), rtol=1e-2)
    location = table.format_location(len(table.line_numbers) - 1)
    if keyword is not None and (matches_sum | matches_mean).any():
        table.notes.append(f"Skipped {location} ('{keyword}'), which aggregates the other rows.")
        return True
    if (keyword is not None and "total" in str(keyword).lower()) or (matches_sum.sum() > max(1, len(matches_sum) / 2)):
        raise InputError(f"The last row, {location}, looks like a row of totals. Remove it.")
    return False
