"""Reader for an adjacency matrix that is saved as a table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from gda_core.data import names
from gda_core.data.numbers import is_number, parse_columns
from gda_core.data.table import Table
from gda_core.errors import InputError, ParameterError
from gda_core.io.options import Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.arrays import parse_adjacency
from gda_core.io.readers.label_columns import select_label_columns
from gda_core.io.readers.node_attributes import attach_attributes

_MIN_NODE_COUNT = 4  # a smaller square table is recognized only with use="network"


def parse_adjacency_table(
    table: Table, options: Options, source: ParsedDomain | None, has_separate_labels: bool
) -> ParsedDomain | None:
    """Parse `table` as an adjacency matrix and optional attribute columns. Return None if it is not one."""
    row_count, is_requested = len(table.line_numbers), options.use in ("network", "both")
    if (
        options.use == "features"
        or len(table.columns) < row_count - 1
        or (row_count < _MIN_NODE_COUNT and not is_requested)
    ):
        return None
    table = _promote_numeric_header(table)
    nodes, matrix_columns = _find_matrix_columns(table)
    has_row_names = nodes is not None and table.first_column not in matrix_columns
    if not matrix_columns:
        return None
    values = parse_columns(
        {name: table.columns[name] for name in matrix_columns}, options.decimal, table.separator, table.format_location
    )
    matrix = np.column_stack([values[name] for name in matrix_columns])
    for row, column in np.argwhere(np.isnan(matrix)) if np.isnan(matrix).any() else ():
        cell = table.columns[matrix_columns[column]][row].as_py()
        if isinstance(cell, str) and cell:
            if not (is_requested or has_row_names):
                return None
            raise InputError(
                f"The weight in {table.format_location(row)}, column '{matrix_columns[column]}', "
                f"{names.format_names([cell])}, is not a number."
            )
        matrix[row, column] = 0  # a blank cell is no edge
    if not is_requested and not _is_network(matrix, has_row_names):
        return None
    parsed = ParsedDomain(
        "network",
        graph=parse_adjacency(matrix, "table"),
        identifiers={} if nodes is None else {"node": nodes},
        notes=[*table.notes, "The table is an adjacency matrix; larger means more similar."],
        required_columns=set(matrix_columns),
    )
    other_columns = set(table.columns) - {table.first_column, *matrix_columns} - table.empty_columns
    candidates = [name for name in table.columns if name in other_columns]
    if not has_separate_labels:
        default_label = candidates[0] if len(candidates) == 1 else None
        select_label_columns(parsed, table, candidates, options, source, default_label)
    return attach_attributes(parsed, table, candidates, options, source)


def _promote_numeric_header(table: Table) -> Table:
    """Use the first row as the header if it lists the numeric node names of the first column."""
    if table.has_header or len(table.line_numbers) < 3:
        return table
    corner, *nodes = table.get_strings(table.first_column)
    titles = [table.get_strings(name, 1)[0] for name in table.columns if name not in table.empty_columns][1:]
    if is_number(corner) or sorted(titles) != sorted(set(nodes)) or len(titles) != len(nodes):
        return table
    cells: list[pa.Array] = [column[1:] for name, column in table.columns.items() if name not in table.empty_columns]
    columns = dict(zip([corner or "node", *titles], cells, strict=True))
    return replace(table, columns=columns, line_numbers=table.line_numbers[1:], has_header=True, notes=[])


def _find_matrix_columns(table: Table) -> tuple[list[str] | None, list[str]]:
    """Return the node names, if any, and the column of each row's node; no columns if `table` is not square."""
    row_count = len(table.line_numbers)
    nodes = list(map(names.normalize_text, table.get_strings(table.first_column)))
    if len(set(nodes)) == row_count and set(nodes) <= table.columns.keys() - {table.first_column}:
        return nodes, nodes
    columns = list(table.columns)
    if len(columns) > row_count:  # a label column may follow the matrix
        label_names = set().union(*names.LABEL_NAMES, names.TRUTH_NAMES)
        columns = [name for name in columns if names.make_name_key(name) not in label_names]
    if len(columns) != row_count:
        return None, []
    return columns if table.has_header else None, columns


def _is_network(matrix: np.ndarray, has_row_names: bool) -> bool:
    """Return whether the square `matrix` is a network. Raise an error if it could also hold distances."""
    if not np.isfinite(matrix).all() or not (has_row_names or np.allclose(matrix, matrix.T)) or not matrix.any():
        return False
    if matrix.min() >= 0 and (np.isin(matrix, (0, 1)).all() or np.count_nonzero(matrix) < matrix.size / 2):
        return True
    raise ParameterError(
        "use",
        "The table is a square matrix between its rows. Set use to 'network' if its values are similarities, "
        "or to 'features' to use each row as a feature vector.",
    )
