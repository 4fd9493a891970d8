"""Tables of named, unparsed columns: the common form of DataFrames and tabular files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data import names
from gda_core.data.strings import is_text
from gda_core.errors import InputError

_FLOAT_TYPES = (float, np.floating)
RESERVED_NAMES = set().union(*names.LABEL_NAMES, names.TRUTH_NAMES, {"id", "node"})


@dataclass
class Table:
    """Named columns. Each has a numeric type, or holds strings with '' for a missing value."""

    columns: dict[str, pa.Array]
    line_numbers: np.ndarray
    has_header: bool = True
    separator: str = ""
    unnamed_columns: set[str] = field(default_factory=set)
    index_columns: list[str] = field(default_factory=list)  # columns taken from a DataFrame's index
    empty_columns: set[str] = field(default_factory=set)  # unnamed and blank; kept so that column numbers hold
    categorical_columns: set[str] = field(default_factory=set)  # declared categorical by the file format
    notes: list[str] = field(default_factory=list)
    row_lengths: np.ndarray | None = None  # the cell count of each line of delimited text
    is_transposed: bool = False  # whether `line_numbers` are the file's column numbers

    @property
    def first_column(self) -> str:
        """The name of the first column that is not in `empty_columns`."""
        return next(name for name in self.columns if name not in self.empty_columns)

    def format_location(self, row: int) -> str:
        """Return the position of the row index `row` in the file, for messages."""
        unit = "column" if self.is_transposed else "line" if self.separator else "row"
        return f"{unit} {self.line_numbers[row]}"

    def list_data_columns(self) -> list[str]:
        """Return the names of the non-empty columns, without the row numbers that pandas and R write first."""
        first_name, *other_names = (name for name in self.columns if name not in self.empty_columns)
        is_unnamed = self.unnamed_columns - self.empty_columns == {first_name}
        if self.has_header and len(other_names) > 1 and (is_unnamed or self.index_columns == [first_name] == ["index"]):
            return other_names
        return [first_name, *other_names]

    def filter_rows(self, mask: np.ndarray) -> None:
        self.columns = {name: column.filter(mask) for name, column in self.columns.items()}
        self.line_numbers = self.line_numbers[mask]
        self.row_lengths = None if self.row_lengths is None else self.row_lengths[mask]

    def get_strings(self, name: str, row_count: int | None = None) -> list[str]:
        """Return the first `row_count` cells (default: all) of column `name` as strings."""
        column = self.columns[name][:row_count]
        return column.to_pylist() if is_text(column) else list(map(format_cell, column.to_pylist()))


def format_cell(value: object) -> str:
    """Format a typed `value` as text: 7.0 becomes '7', and a missing value becomes ''."""
    if isinstance(value, _FLOAT_TYPES):
        return "" if value != value else str(int(value) if value.is_integer() and abs(float(value)) < 1e16 else value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def make_table(titles: Sequence[str], columns: Sequence[pa.Array], line_numbers: np.ndarray) -> Table:
    if not len(line_numbers) or not columns:
        raise InputError("The table has no rows of data.")
    table, name_counts = Table({}, line_numbers), Counter[str]()
    for column_number, (title, column) in enumerate(zip(titles, columns, strict=True), 1):
        name = names.normalize_text(title) or f"column {column_number}"
        name_counts[name] += 1
        if name_counts[name] > 1 and names.make_name_key(name) in RESERVED_NAMES:
            raise InputError(f"Two columns are named '{name}'. Rename or remove one.")
        while name in table.columns:
            name = f"{name} ({name_counts[name]})"
        table.columns[name] = column
        if not title:
            table.unnamed_columns.add(name)
    return table


def make_table_from_frame(frame: Any) -> Table:
    """Convert `frame` to a table. Its index becomes identifier columns, unless it is the default range."""
    import pandas as pd

    titles = [str(title) for title in frame.columns]
    series = [values for _, values in frame.items()]
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        levels = [index for index, name in enumerate(frame.index.names) if str(name) not in titles]
        titles = [format_cell(frame.index.names[index]) or "index" for index in levels] + titles
        series = [frame.index.get_level_values(index).to_series() for index in levels] + series
    else:
        levels = []

    def convert_series(values: Any) -> pa.Array:
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiu":
            return pa.array(values.to_numpy())
        if pd.api.types.is_float_dtype(values.dtype):
            return pa.array(values.to_numpy(float, na_value=np.nan))
        if isinstance(values.dtype, pd.StringDtype):
            strings = pa.table({"": values})[""].cast(pa.large_string()).combine_chunks()
            return pc.utf8_trim_whitespace(strings.fill_null(""))
        cells = values.astype(object).where(values.notna(), None)
        return pa.array([format_cell(cell).strip() for cell in cells], pa.large_string())

    table = make_table(titles, [convert_series(values) for values in series], np.arange(1, len(frame) + 1))
    table.index_columns = list(table.columns)[: len(levels)]
    return table
