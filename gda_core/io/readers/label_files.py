"""Reader for labels that are stored separately from the samples: a file, a mapping or a sequence."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data import names
from gda_core.data.numbers import is_number
from gda_core.data.strings import is_text
from gda_core.data.table import Table, format_cell, make_table_from_frame
from gda_core.errors import InputError
from gda_core.io.files import ARRAY_SUFFIXES, File
from gda_core.io.options import Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.arrays import load_arrays, parse_label_array
from gda_core.io.readers.grid import Grid, parse_delimited_text
from gda_core.io.readers.label_columns import select_label_columns
from gda_core.io.readers.networks import read_without_comments
from gda_core.io.readers.node_attributes import attach_attributes
from gda_core.io.readers.table import check_short_rows, make_table_from_grid
from gda_core.io.readers.table_files import TEXT_OPTIONS, get_table_format, read_table


def attach_labels(parsed: ParsedDomain, labels: Any, options: Options, source: ParsedDomain | None) -> ParsedDomain:
    """Return `parsed` with `labels`: a file, a table, a mapping from identifier to label, or a sequence."""
    if isinstance(labels, File) and labels.suffix in ARRAY_SUFFIXES:
        arrays = load_arrays(labels)
        label_arrays = {
            key: array for key, array in arrays.items() if names.make_name_key(key) in names.LABEL_ARRAY_NAMES
        } or arrays
        if len(label_arrays) != 1:
            raise InputError(
                f"A label file must contain exactly one label array; got {names.format_names(arrays) or 'none'}."
            )
        return attach_labels(parsed, label_arrays.popitem()[1], options, source)
    if isinstance(labels, File):
        table = _read_label_table(labels, parsed, options)
        return _attach_table(parsed, table, options, source, is_label_last=labels.suffix == ".content")
    if hasattr(labels, "columns"):
        table = make_table_from_frame(labels)
        if parsed.identifiers and not table.index_columns and _find_key_column(parsed, table, [*table.columns]) is None:
            table = make_table_from_frame(labels.rename_axis("index") if labels.shape[1] > 1 else labels)
        return _attach_table(parsed, table, options, source)
    if isinstance(labels, Mapping) or (hasattr(labels, "items") and parsed.identifiers):
        pairs = list(labels.items())
        columns = {
            title: pa.array([format_cell(pair[index]) for pair in pairs], pa.large_string())
            for index, title in enumerate(("node", "labels"))
        }
        return _attach_table(parsed, Table(columns, np.arange(1, len(pairs) + 1)), options, source)
    parsed.label_name, parsed.labels = "labels", parse_label_array(labels, "labels", parsed)
    return parsed


def _attach_table(
    parsed: ParsedDomain, table: Table, options: Options, source: ParsedDomain | None, *, is_label_last: bool = False
) -> ParsedDomain:
    """Match the rows of `table` to those of `parsed` by identifier, and take its labels and attributes."""
    candidates = table.list_data_columns()
    if len(candidates) == 1:
        parsed = attach_labels(parsed, table.get_strings(candidates[0]), options, source)
        if table.has_header:
            parsed.label_name = candidates[0]
        return parsed
    # The unnamed first column that pandas and R write is not a data column, but may hold the identifiers.
    key_column = _find_key_column(parsed, table, list(dict.fromkeys([*candidates, table.first_column])))
    key_column = key_column or candidates[0]
    candidates = [name for name in candidates if name != key_column]
    rows = np.array(_find_row_indices(parsed, table.get_strings(key_column)), int)
    default_label = candidates[-1] if len(candidates) == 1 or is_label_last else None
    select_label_columns(parsed, table, candidates, options, source, default_label)
    parsed.labels, parsed.truth = (
        None if values is None else _align_labels(parsed, rows, values) for values in (parsed.labels, parsed.truth)
    )
    # A node's attributes come from its first row. A node without a row has missing values.
    table_rows = np.full(parsed.n_rows, -1)
    table_rows[rows[::-1]] = np.arange(len(rows))[::-1]
    indices = pa.array(table_rows, mask=table_rows < 0)
    columns = {
        name: column.take(indices).fill_null("") if is_text(column) else column.take(indices)
        for name, column in table.columns.items()
    }
    aligned = replace(table, columns=columns, line_numbers=table.line_numbers[table_rows], row_lengths=None)
    parsed = attach_attributes(parsed, aligned, candidates, options, source)
    check_short_rows(table, set(parsed.feature_names or ()) if parsed.graph is not None else ())
    return parsed


def _find_key_column(parsed: ParsedDomain, table: Table, candidates: list[str]) -> str | None:
    """Return the one of the `candidates` among the columns of `table` that has the identifiers of `parsed`, if any."""
    nodes = set(next(iter(parsed.identifiers.values()), map(str, range(parsed.n_rows + 1))))
    match_counts = {}
    for name in candidates:
        match_counts[name] = len(nodes.intersection(table.get_strings(name)))
        if match_counts[name] > 0.9 * min(len(table.line_numbers), len(nodes)):
            return name
    best = max(candidates, key=match_counts.__getitem__)
    return best if 2 * match_counts[best] > min(len(table.line_numbers), len(nodes)) else None


def _read_label_table(file: File, parsed: ParsedDomain, options: Options) -> Table:
    if get_table_format(file) != "text":
        return read_table(file, Options())
    parsed.applied_options |= TEXT_OPTIONS - {"header"}
    grid = parse_delimited_text(text := read_without_comments(file, options))
    first_row, nodes = grid.get_head()[0], next(iter(parsed.identifiers.values()), ())
    first_cells = pc.unique(grid.columns[0]).to_pylist()
    has_spaces_in_labels = (
        grid.separator == " "
        and 2 * len(first_cells) <= len(grid.line_numbers)
        and set(first_cells).isdisjoint(nodes)
        and not any(map(is_number, first_cells))
    )
    if len(first_row) == 1 or has_spaces_in_labels:
        table = _make_label_list(grid, text, parsed.n_rows)
        file.notes.extend([f"Its first line, '{table.first_column}', is a header."] * table.has_header)
        return table
    is_repeated = pc.sum(pc.equal(grid.columns[1], first_row[1])).as_py() > 1
    has_header = set(first_row[:2]).isdisjoint(nodes) and not is_number(first_row[0]) and not is_repeated
    # A header without a known column name could also be a node that has no edge and a class of its own.
    if has_header and not any(map(_is_label_name, first_row)):
        file.notes.append(f"Its first line, {names.format_names(first_row, 4)}, is a header.")
    return make_table_from_grid(grid, "yes" if has_header else "no", has_no_title=True)


def _is_label_name(name: str) -> bool:
    return any(names.make_name_key(name) in group for group in names.LABEL_NAMES[:2])


def _make_label_list(grid: Grid, text: str, row_count: int) -> Table:
    """Return the one label per line of `text`, which was parsed as `grid`, as a table for `row_count` samples."""
    labels = [" ".join(cells).strip() for cells in zip(*(column.to_pylist() for column in grid.columns), strict=True)]
    title, *others = labels
    # A first line that repeats is a label: dropping it would shift every other label by one row.
    line_count = len(text.splitlines())
    has_header = title not in others and (_is_label_name(title) or len(others) == row_count)
    if title == "0" and len(others) == row_count:  # the header that pandas writes for an unnamed column
        has_header = True
    line_numbers = grid.line_numbers[has_header:]
    labels = labels[has_header:]
    if len(labels) < row_count == line_count - has_header:  # a blank line is an unlabelled sample
        labels_by_line = dict(zip(line_numbers.tolist(), labels, strict=True))
        line_numbers = np.arange(row_count) + 1 + has_header
        labels = [labels_by_line.get(line, "") for line in line_numbers.tolist()]
    return Table({title if has_header else "labels": pa.array(labels, pa.large_string())}, line_numbers, has_header)


def _find_row_indices(parsed: ParsedDomain, keys: list[str]) -> list[int]:
    """Return the row index of each of `keys`. Labelled nodes without edges are added to a network."""
    row_count = parsed.n_rows
    if not parsed.identifiers:  # matrix rows are numbered from 0 or from 1
        if ("0" in keys) == (str(row_count) in keys):
            raise InputError(f"Node numbering may start at 0 or 1. List exactly one of node 0 and node {row_count}.")
        parsed.identifiers = {"node": [str(index + ("0" not in keys)) for index in range(row_count)]}
    nodes = next(iter(parsed.identifiers.values()))
    row_indices = {names.normalize_text(node): index for index, node in enumerate(nodes)}
    if len(row_indices) < len(nodes):
        duplicates = [node for index, node in enumerate(nodes) if row_indices[names.normalize_text(node)] != index]
        raise InputError(f"Labels cannot be matched to the repeated identifiers {names.format_names(duplicates, 4)}.")
    new_keys = list(dict.fromkeys(key for key in map(names.normalize_text, keys) if key not in row_indices))
    if new_keys:
        unlabelled_keys = {
            names.fold_case(node).lstrip("0") for node in row_indices.keys() - set(map(names.normalize_text, keys))
        }
        misspelled = [key for key in new_keys if names.fold_case(key).lstrip("0") in unlabelled_keys]
        is_off_by_one = (
            {"0", str(row_count)} & set(new_keys)
            and {"0", str(row_count)} & (row_indices.keys() - set(keys))
            and len(keys) == row_count
        )
        is_mostly_new = 2 * sum(names.normalize_text(key) not in row_indices for key in keys) > len(keys)
        if misspelled or is_off_by_one or is_mostly_new or parsed.graph is None or parsed.X is not None:
            raise InputError(
                f"The labels refer to {names.format_names(misspelled or new_keys, 4)}, but the data's identifiers are "
                f"{names.format_names(nodes, 4)}. Identifiers must be identical in both files."
            )
        row_indices |= {
            key: row_count + index for index, key in enumerate(sorted(new_keys, key=names.make_natural_sort_key))
        }
        nodes += sorted(new_keys, key=names.make_natural_sort_key)
        parsed.graph.resize(len(nodes), len(nodes))
        parsed.notes.append(f"{len(new_keys):,} of the labelled nodes have no edge: {names.format_names(new_keys, 4)}.")
    return [row_indices[names.normalize_text(key)] for key in keys]


def _align_labels(parsed: ParsedDomain, rows: np.ndarray, values: list[str]) -> list[str]:
    """Return `values` in sample order. A row with conflicting labels becomes unlabelled."""
    aligned, conflicts = [""] * parsed.n_rows, set()
    for row, value in zip(rows.tolist(), values, strict=True):
        if value and aligned[row] and names.fold_case(aligned[row]) != names.fold_case(value):
            conflicts.add(row)
        aligned[row] = aligned[row] or value
    if conflicts:
        parsed.n_ambiguous = len(conflicts)
        parsed.notes.append(f"{len(conflicts):,} of the nodes have two classes or more and are treated as unlabelled.")
    return ["" if row in conflicts else value for row, value in enumerate(aligned)]
