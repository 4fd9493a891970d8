"""Conversion of a grid of cells to a table: its header, title and orientation."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data import names
from gda_core.data.numbers import is_number
from gda_core.data.strings import is_text
from gda_core.data.table import RESERVED_NAMES, Table, make_table
from gda_core.errors import InputError
from gda_core.io.readers.grid import Grid, has_filled_cell, transpose_grid

Row = tuple[str, ...]
_PROBED_COLUMN_COUNT = 100  # columns inspected to distinguish a header from a numeric row


def make_table_from_grid(
    grid: Grid, header: str = "auto", expected_names: Collection[str] = (), *, has_no_title: bool = False
) -> Table:
    """Locate the header of `grid` and build a table. With `has_no_title`, the table starts at the first row."""
    if has_no_title:
        header_index, data_index = (0, 1) if header == "yes" else (None, 0)
    else:
        filled_grid = replace(grid, columns=list(filter(has_filled_cell, grid.columns)))
        header_index, data_index = _find_header(
            filled_grid.get_head(), header, {names.fold_case(name) for name in expected_names}
        )
    if data_index >= len(grid.line_numbers):
        raise InputError("The table has a header but no rows of data.")
    first_index = data_index if header_index is None else header_index  # a column may contain only the title
    is_filled = [has_filled_cell(column[first_index:]) for column in grid.columns]
    grid = replace(grid, columns=grid.columns[: len(is_filled) - is_filled[::-1].index(True)])
    titles = ["" if header_index is None else column[header_index].as_py() for column in grid.columns]
    if header_index is not None and grid.separator:
        if titles[0].startswith("# "):  # as numpy.savetxt writes it
            titles[0] = titles[0][2:]
        if titles[0] == "#" and grid.row_lengths[header_index] == grid.row_lengths[data_index:].max() + 1:
            titles = titles[1:]
            grid.columns.pop()
        elif (
            not titles[-1] and (grid.row_lengths[data_index:] == grid.row_lengths[header_index] + 1).all()
        ):  # R omits the header of its row name column
            titles = ["", *titles[:-1]]
    columns = [column[data_index:] for column in grid.columns]
    table = make_table(titles, columns, grid.line_numbers[data_index:])
    table.empty_columns = {name for name in table.unnamed_columns if not has_filled_cell(table.columns[name])}
    table.row_lengths = grid.row_lengths[data_index:] if grid.separator else None
    table.has_header, table.separator = header_index is not None, grid.separator
    _check_row_lengths(
        table, grid.row_lengths[data_index:], None if header_index is None else grid.row_lengths[header_index]
    )
    if skipped_count := data_index - (header_index is not None):
        table.notes.append(f"Skipped {skipped_count} line{'s' * (skipped_count > 1)} above the table.")
    if header_index is None:
        table.notes.append("There is no header row, so the columns are numbered from 1.")
    return table


def make_transposed_table(grid: Grid, header: str = "auto", expected_names: Collection[str] = ()) -> Table:
    """Build a table from `grid`, whose samples are columns. `header` refers to the names in its first column."""
    filled_counts = [sum(map(bool, row)) for row in grid.get_head()]
    start = next(row for row, count in enumerate(filled_counts) if count > 2 or count == max(filled_counts))
    columns, row_lengths = [column[start:] for column in grid.columns], grid.row_lengths[start:]
    if len(row_lengths) > 1 and (row_lengths[1:] == row_lengths[0] + 1).all():  # R omits the corner cell
        first_cells = [pa.array([""], pa.large_string()), *(column[:1] for column in columns[:-1])]
        columns = [pa.concat_arrays([cell, column[1:]]) for cell, column in zip(first_cells, columns, strict=True)]
    elif grid.separator and len(ragged_rows := _find_ragged_rows(columns[0], row_lengths)):
        row = ragged_rows[0]
        raise InputError(
            f"There are {row_lengths[row]} cells in line {grid.line_numbers[start + row]}; expected {row_lengths[0]}."
        )
    transposed = transpose_grid(Grid(columns, grid.line_numbers[start:], row_lengths, grid.separator))
    table = make_table_from_grid(transposed, header, expected_names)
    table.is_transposed = True
    table.notes[:0] = [f"Skipped {start} line{'s' * (start > 1)} above the table."] if start else []
    table.notes.insert(0, "The samples are the columns of the table.")
    return table


def _find_ragged_rows(titles: pa.Array, row_lengths: np.ndarray) -> list[int]:
    """Return the rows whose length differs from the first. A row of labels may omit its trailing blank cells."""
    return [
        row
        for row in np.flatnonzero(row_lengths != row_lengths[0]).tolist()
        if row_lengths[row] > row_lengths[0] or names.make_name_key(titles[row].as_py()) not in RESERVED_NAMES
    ]


def check_short_rows(table: Table, required_columns: Collection[str]) -> None:
    """Reject a row that ends before one of `required_columns`: a lost cell shifts the values that follow it."""
    required_length = max(
        (number for number, name in enumerate(table.columns, 1) if name in required_columns), default=0
    )
    if table.row_lengths is not None and (is_short := table.row_lengths < required_length).any():
        row = int(is_short.argmax())
        raise InputError(
            f"There are {table.row_lengths[row]} cells in {table.format_location(row)}; expected "
            f"{len(table.columns)}. Write a missing value as an empty cell between separators."
        )


def make_grid_from_table(table: Table) -> Grid:
    """Format the header and the cells of `table` as strings."""
    columns = []
    for name, column in table.columns.items():
        title = pa.array(["" if name in table.index_columns else name], pa.large_string())
        cells = column if is_text(column) else pc.if_else(pc.is_nan(column), None, column).cast(pa.large_string())
        columns.append(pa.concat_arrays([title, cells.fill_null("")]))
    row_count = len(table.line_numbers) + 1
    return Grid(columns, np.arange(row_count), np.full(row_count, len(columns)))


def _find_header(head: list[Row], header: str, expected_names: set[str]) -> tuple[int | None, int]:
    """Return the index of the header row in `head`, or None, and the index of the first data row."""
    body, width = head[len(head) // 2 :], len(head[0])
    probed_columns = range(0, width, 1 + width // _PROBED_COLUMN_COUNT)
    numeric_columns = [index for index in probed_columns if 2 * sum(is_number(row[index]) for row in body) > len(body)]
    filled_counts = [sum(map(bool, row)) for row in head]
    min_filled_count = max(min(filled_counts[len(head) // 2 :]) - 1, min(2, max(filled_counts)))
    data_rows = (
        row_index
        for row_index, row in enumerate(head)
        if 2 * sum(is_number(row[index]) for index in numeric_columns) > len(numeric_columns)
    )
    first_data_index = next(
        (row_index for row_index in data_rows if filled_counts[row_index] >= min_filled_count), None
    )
    leading_rows = [
        row_index
        for row_index in range(len(head) if first_data_index is None else first_data_index + 1)
        if filled_counts[row_index] >= min_filled_count
    ]
    if header == "no":
        return None, leading_rows[0]

    def count_known_names(row_index: int) -> int:
        """Count the cells that are known column names. A cell that recurs below, such as a class 'y', is data."""
        text_cells = [(index, cell) for index, cell in enumerate(head[row_index]) if cell and not is_number(cell)]
        known_cells = [
            (index, cell)
            for index, cell in text_cells
            if names.make_name_key(cell) in RESERVED_NAMES or names.fold_case(cell) in expected_names
        ]
        return sum(all(row[index] != cell for row in body if row is not head[row_index]) for index, cell in known_cells)

    if first_data_index is None:
        leading_rows = leading_rows[:10]
    candidates = [
        row_index
        for row_index in leading_rows
        if row_index != first_data_index
        or count_known_names(row_index)
        or _is_numeric_header(head[row_index], expected_names)
    ]
    # A header is shorter than the data rows if their values contain separators.
    candidates = candidates or [
        row_index
        for row_index in range(leading_rows[0])
        if filled_counts[row_index] > 2 and count_known_names(row_index)
    ]
    if not candidates:
        return (leading_rows[0], leading_rows[0] + 1) if header == "yes" else (None, leading_rows[0])
    row_index = max(candidates, key=lambda row_index: (count_known_names(row_index), filled_counts[row_index]))
    return row_index, row_index + 1


def _is_numeric_header(row: Row, expected_names: set[str]) -> bool:
    """Return whether the numeric `row` is a header: pandas' default 0, 1, 2, or the `expected_names`."""
    cells = [cell for cell in row if cell]
    is_range = any(cells == [str(index + start) for index in range(len(cells))] for start in (0, 1))
    return len(set(cells)) == len(cells) > 2 and (is_range or expected_names.issuperset(cells))


def _check_row_lengths(table: Table, lengths: np.ndarray, header_length: int | None) -> None:
    """Reject rows with extra cells: an unquoted separator shifts the remaining values into the wrong columns."""
    expected_length = max(int(np.bincount(lengths).argmax()), header_length or 0)
    if header_length and lengths.max() > header_length and lengths.min() != lengths.max():
        expected_length = header_length
    last_column = next(reversed(table.columns))
    is_too_long = (lengths > expected_length) & (last_column in table.unnamed_columns)
    if header_length and lengths.min() > header_length + 1 and last_column in table.unnamed_columns:
        is_too_long, expected_length = lengths > header_length, header_length
    if is_too_long.any():
        row = int(is_too_long.argmax())
        raise InputError(
            f"There are {lengths[row]} cells in {table.format_location(row)}; expected {expected_length}. "
            f"Quote any value that contains the separator ({table.separator!r})."
        )
