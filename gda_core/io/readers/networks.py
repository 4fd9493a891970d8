"""Reader for edge lists."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gda_core.data import names
from gda_core.data.numbers import is_number, parse_columns
from gda_core.data.table import Table
from gda_core.errors import InputError, ParameterError
from gda_core.io import limits
from gda_core.io.files import File
from gda_core.io.options import Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.grid import parse_delimited_text
from gda_core.io.readers.table import make_table_from_grid
from gda_core.io.readers.table_files import get_table_format

_ENDPOINT_HEADER_PATTERN = re.compile(
    r"(source|src|from|start|u|i|head)(node|id|nodeid)? "
    r"(target|dst|dest|destination|tgt|to|end|v|j|tail)(node|id|nodeid)?"
    r"|(node|id|nodeid|vertex|protein|gene|user)[1a] (node|id|nodeid|vertex|protein|gene|user)[2b]"
)
_FRACTION_PATTERN = re.compile(r"^[+-]?\d*[.,]\d*[1-9]\d*$")
WEIGHT_NAMES = {"weight", "weights", "w", "value", "strength", "count", "score", "similarity"}


def _is_edge_header(columns: list[str]) -> bool:
    """Return whether `columns` is an edge list header, such as 'source, target, weight'."""
    return len(columns) >= 2 and bool(
        _ENDPOINT_HEADER_PATTERN.fullmatch(" ".join(map(names.make_name_key, columns[:2])))
    )


def is_edge_table(table: Table, has_separate_labels: bool) -> bool:
    """Return whether `table` is an edge list. Columns named u and v, or start and end, can also be features."""
    columns = table.list_data_columns()
    if not _is_edge_header(columns) or any(
        _FRACTION_PATTERN.search(cell) for name in columns[:2] for cell in table.get_strings(name, 100)
    ):
        return False
    return has_separate_labels or {names.make_name_key(name) for name in columns[2:]} <= WEIGHT_NAMES


def is_edge_list(file: File, options: Options) -> bool:
    """Return whether `file` is an edge list: text with an edge list header, or with no header and few columns."""
    if get_table_format(file) != "text":
        return False
    head, _ = _remove_comments(_decode_edge_list(file, options)[:100_000].rpartition("\n")[0])
    first_row, *other_rows = parse_delimited_text(head if head.strip() else "-").get_head()
    nodes = {cell for row in other_rows for cell in row[:2]}
    if len(first_row) < 2 or any(_FRACTION_PATTERN.search(cell) for cell in nodes):
        return False
    common_endpoints = {row[0] for row in other_rows} & {row[1] for row in other_rows}
    has_node_names = any(cell and not is_number(cell) for cell in common_endpoints) or not nodes.isdisjoint(
        first_row[:2]
    )
    return _is_edge_header(list(first_row)) or (len(first_row) <= 3 and (first_row[0].isdecimal() or has_node_names))


def _decode_edge_list(file: File, options: Options) -> str:
    limits.check_text(file.content, limits.EDGES)
    return file.decode_text(options.encoding)


def read_without_comments(file: File, options: Options) -> str:
    """Decode `file` and remove its comments, which are reported in its notes."""
    text, comments = _remove_comments(_decode_edge_list(file, options))
    if comments:
        file.notes.append(f"Skipped the comment lines {names.format_names(comments, 2)}.")
    return text


def _remove_comments(text: str) -> tuple[str, list[str]]:
    """Return `text` without comments, and the comments. A NetworkX attribute dictionary is reduced to its weight."""
    comments = []
    if "#" in text or "%" in text:
        # If other cells start with a comment marker, as hashtags do, then so can the first cell of a line.
        has_marked_cells = re.search(r"(?m)^[^#%\s][^\r\n]*?[\t,;| ][#%]\w|^[#%]\w+[\t,;| ][#%]\w", text)
        pattern = re.compile(r"(?m)^[#%](?!\w)[^\r\n]*" if has_marked_cells else r"(?m)^[#%][^\r\n]*")
        comments, text = pattern.findall(text), pattern.sub("", text)
    if "{" not in text:
        return text, comments
    for key in ("weight", f"(?:{'|'.join(sorted(WEIGHT_NAMES))})"):
        text = re.sub(rf"(?m) \{{.*'{key}': (?:np\.\w+\()?([^,}})]+).*\}}(?=\r?$)", r" \1", text)
    return re.sub(r"(?m) \{.*\}(?=\r?$)", " 1", text), comments


def read_edges(file: File, options: Options) -> Table:
    """Read the edge list `file` as a table."""
    grid = parse_delimited_text(read_without_comments(file, options))
    first_row, *other_rows = grid.get_head()
    has_title = [  # for each column: whether the first cell is text and the others are numbers
        bool(cell and other_rows) and not is_number(cell) and all(is_number(row[index]) for row in other_rows)
        for index, cell in enumerate(first_row)
    ]
    header = options.header
    if header == "auto" and (
        _is_edge_header(list(filter(None, first_row))) or all(has_title[:2]) or any(has_title[2:])
    ):
        header = "yes"
    if (
        header == "auto"
        and other_rows
        and not any(map(is_number, first_row))
        and not _occur_in_later_rows(first_row[:2], grid.columns[:2])
    ):
        raise ParameterError(
            "header",
            f"The first line, {names.format_names(first_row)}, could be a header or an edge. "
            "Set header to 'yes' or 'no'.",
        )
    return make_table_from_grid(grid, header, has_no_title=True)


def _occur_in_later_rows(nodes: tuple[str, ...], endpoints: list[pa.Array]) -> bool:
    """Return whether any of `nodes` occurs in the `endpoints` columns after the first row."""
    return any(pc.any(pc.is_in(column[1:], pa.array(nodes, column.type))).as_py() for column in endpoints)


def parse_edge_table(table: Table, options: Options) -> ParsedDomain:
    """Convert the edge list `table` to an adjacency matrix with sorted node identifiers."""
    columns = table.list_data_columns()
    if len(columns) < 2 or (len(columns) > 3 and not table.has_header):
        raise InputError(f"An edge list must have two node columns and an optional weight; got {len(columns)} columns.")
    weight_column = next(
        (name for name in columns[2:] if names.make_name_key(name) in WEIGHT_NAMES or name in table.unnamed_columns),
        None,
    )
    weight_column = next(filter(None, (names.resolve_name(name, columns) for name in options.keep)), weight_column)
    weight_column = (
        None if weight_column in {names.resolve_name(name, columns) for name in options.ignore} else weight_column
    )
    endpoints = pa.array(
        table.get_strings(columns[0]) + table.get_strings(columns[1]), pa.large_string()
    ).dictionary_encode()
    nodes, (i, j) = endpoints.dictionary.to_pylist(), endpoints.indices.to_numpy().reshape(2, -1)
    if "" in nodes:
        row = np.flatnonzero((i == nodes.index("")) | (j == nodes.index("")))[0]
        raise InputError(f"The edge in {table.format_location(row)} lacks a node.")
    limits.ROWS.check(len(nodes))
    weights = np.ones(len(i))
    if weight_column:
        weights = parse_columns(
            {weight_column: table.columns[weight_column]}, options.decimal, table.separator, table.format_location
        )[weight_column]
        if len(invalid_rows := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
            text = table.get_strings(weight_column)[invalid_rows[0]]
            problem = "is negative" if weights[invalid_rows[0]] < 0 else "is not a number"
            raise InputError(
                f"The weight in {table.format_location(invalid_rows[0])}, {names.format_names([text])}, {problem}; "
                "expected a finite number >= 0."
            )
    # Sort the nodes, so that the result does not depend on the line order.
    order = sorted(range(len(nodes)), key=lambda index: names.make_natural_sort_key(nodes[index]))
    sorted_index = np.argsort(order)
    graph = sparse.coo_array((weights, (sorted_index[i], sorted_index[j])), shape=(len(nodes), len(nodes)))
    parsed = ParsedDomain(
        "network", graph=graph, identifiers={"node": [nodes[index] for index in order]}, columns=columns
    )
    parsed.excluded_columns = {name: "not a weight" for name in columns[2:] if name != weight_column}
    if weight_column:
        parsed.notes.append(f"The column '{weight_column}' holds the edge weights; larger means more similar.")
    return parsed


def describe_dropped_edges(graph: sparse.coo_array) -> list[str]:
    """Return a note for each kind of entry of `graph` that does not become an edge of its own."""
    notes = []
    if loop_count := int((graph.diagonal() != 0).sum()):
        notes.append(f"The self-loops of {loop_count:,} of the nodes are dropped.")
    if zero_count := int((graph.data == 0).sum()):
        notes.append(f"{zero_count:,} of the edges have the weight 0 and are dropped.")
    is_edge = (graph.row != graph.col) & (graph.data != 0)
    endpoints = graph.row[is_edge], graph.col[is_edge]
    entry_count = int(is_edge.sum())
    pairs = np.minimum(*endpoints), np.maximum(*endpoints)
    pair_count = sparse.csr_array((np.ones(entry_count), pairs), graph.shape).nnz
    # A symmetric matrix lists each pair once in each direction, and loses nothing.
    if entry_count > pair_count and (entry_count != 2 * pair_count or (graph != graph.T).nnz):
        notes.append(
            f"{entry_count - pair_count:,} of the edges repeat a pair of nodes, in either direction; "
            "a pair keeps its largest weight."
        )
    return notes
