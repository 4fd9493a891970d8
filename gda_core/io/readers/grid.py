"""Parsing of delimited text into a grid of string cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from gda_core.data.strings import contains_character, get_buffers, map_columns, match_pattern
from gda_core.errors import InputError
from gda_core.io import limits

HEAD_ROW_COUNT = 100  # rows inspected to detect the separator and the header
_BATCH_SIZE = 500_000  # cells held as Python strings at a time
_WHITESPACE = " \t\r\n\0\u00a0\u202f\u200b\ufeff\u3000"
# Excel's separator hint, or a Markdown code fence.
_NON_DATA_LINE_PATTERN = re.compile(r'(?<![^\r\n])("?sep=."?[ \t,;]*(?![^\r\n])|```[^\r\n]*)')
_PADDING = (b"\t", b"  ", b" \n", b" \r", b"\n ", b"\r ")  # in space-separated text
_MIN_BLOCK_SIZE = 1 << 20  # bytes that Arrow parses at a time
_TEXT_FORMULA_PATTERN = r'^="([^"]*)"$'  # ="007" keeps its zeros in Excel


@dataclass
class Grid:
    """Trimmed cells without empty rows, with the line number and the cell count of each row."""

    columns: list[pa.Array]
    line_numbers: np.ndarray
    row_lengths: np.ndarray
    separator: str = ""

    def get_head(self) -> list[tuple[str, ...]]:
        return list(zip(*(column[:HEAD_ROW_COUNT].to_pylist() for column in self.columns), strict=True))


def parse_delimited_text(text: str | bytes) -> Grid:
    """Detect the separator of `text`, a string or UTF-8 bytes, and split it into cells."""
    content = text.encode() if isinstance(text, str) else text
    if b"`" in content or "sep=" in content[:4000].decode(errors="ignore")[:1000]:
        content = _NON_DATA_LINE_PATTERN.sub("", content.decode()).encode()
    lines = [line for line in islice(_open_lines(content), HEAD_ROW_COUNT) if line.strip(_WHITESPACE)]
    head = [line for line in lines if not line.startswith("#")] or lines
    separator = _detect_separator(head)
    grid = _parse_with_arrow(content, separator, head) or _parse_rows(_iter_rows(content, separator), separator)
    return _drop_empty_rows(grid)


def _open_lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _parse_with_arrow(content: bytes, separator: str, head: list[str]) -> Grid | None:
    """Parse `content` with Arrow, which is ten times faster than the csv module; None if their results could differ.

    They differ on space-aligned columns, on a space before an opening quote, and on an unmatched quote.
    """
    if not head:
        return None
    if separator == " " and (content.strip(b" ") != content or any(map(content.__contains__, (b'"', *_PADDING)))):
        return None
    line_count = _count_lines(content)
    irregular_lines: dict[int, str] = {}

    def defer_line(row: Any) -> str:
        irregular_lines[row.number] = row.text
        return "skip"

    try:
        width = Counter(map(len, _make_csv_reader(head, separator))).most_common(1)[0][0]
        if width > limits.COLUMNS.maximum or width * line_count > limits.CELLS.maximum:
            return None  # Arrow pads blank lines, which do not count towards the limits
        block_size = min(max(_MIN_BLOCK_SIZE, 1000 * len(head[-1])), limits.FILE.maximum)
        try:
            arrow_table = _read_csv(content, separator, width, block_size, None)
        except pa.ArrowInvalid:  # some lines have another cell count
            arrow_table = _read_csv(content, separator, width, block_size, defer_line)
        if arrow_table.num_rows + len(irregular_lines) == line_count:
            line_numbers = np.delete(np.arange(1, line_count + 1), np.fromiter(irregular_lines, int) - 1)
        else:
            line_counts = _count_row_lines(arrow_table, separator)
            if irregular_lines or line_counts.sum() != line_count or _splits_line_end(content, block_size):
                return None
            line_numbers = np.cumsum(line_counts) - line_counts + 1
        if any(' "' in line for line in irregular_lines.values()):
            return None
        rows = zip(irregular_lines, _make_csv_reader(irregular_lines.values(), separator), strict=True)
        irregular = _parse_rows(rows, separator)
    except (pa.ArrowInvalid, csv.Error):
        return None
    chunked_columns = dict(zip(arrow_table.column_names, arrow_table.columns, strict=True))
    columns = list(map_columns(lambda name: _convert_arrow_column(chunked_columns[name]), chunked_columns).values())
    if any(column is None for column in columns):
        return None
    regular = Grid(columns, line_numbers, np.full(len(line_numbers), width), separator)
    return _merge_grids(regular, irregular) if irregular_lines else regular


def _convert_arrow_column(column: pa.ChunkedArray) -> pa.Array | None:
    """Return the cleaned cells of `column`, or None if one has a space before its opening quote."""
    cells = column.combine_chunks()
    if not _needs_cleaning(cells):
        return cells
    if pc.any(pc.starts_with(cells, " ")).as_py() and match_pattern(cells, '^ +"').any():
        return None
    return _clean_cells(cells)


def _splits_line_end(content: bytes, block_size: int) -> bool:
    """Return whether a CRLF of `content` spans two blocks. Arrow then drops the LF, even inside a quoted cell."""
    return any(content[end - 1 : end + 1] == b"\r\n" for end in range(block_size, len(content), block_size))


def _count_row_lines(table: pa.Table, separator: str) -> np.ndarray:
    """Return the number of lines that each row of `table` spans. Raise `csv.Error` for an unmatched quote."""
    line_counts = np.ones(table.num_rows, int)
    for column in table.columns:
        if contains_character(cells := column.combine_chunks(), "\r\n"):
            line_counts += (break_counts := pc.count_substring_regex(cells, r"\r\n?|\n").to_numpy())
            _check_quotes_match(cells.filter(break_counts > 0).unique().to_pylist(), separator, table.num_columns)
    return line_counts


def _read_csv(
    content: bytes, separator: str, width: int, block_size: int, handle_line: Callable[[Any], str] | None
) -> pa.Table:
    """Read `width` string columns. `handle_line` receives other lines; only the serial reader numbers them."""
    column_names = list(map(str, range(width)))
    return arrow_csv.read_csv(
        pa.py_buffer(content),
        arrow_csv.ReadOptions(use_threads=handle_line is None, column_names=column_names, block_size=block_size),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=handle_line,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(column_names, pa.large_string()), check_utf8=False),
    )


def _count_lines(content: bytes) -> int:
    counts = [limits.count_byte(content, end) for end in b"\n\r"]
    has_mixed_ends = 0 < min(counts) < max(counts)
    end_count = sum(counts) - content.count(b"\r\n") if has_mixed_ends else max(counts)
    return end_count + (content[-1] not in b"\n\r")


def _merge_grids(*grids: Grid) -> Grid:
    """Combine the rows of `grids` in line order."""
    line_numbers = np.concatenate([grid.line_numbers for grid in grids])
    order, width = np.argsort(line_numbers, kind="stable"), max(len(grid.columns) for grid in grids)
    limits.CELLS.check(len(order) * width)
    padded = [
        grid.columns
        + [pa.repeat(pa.scalar("", pa.large_string()), len(grid.line_numbers))] * (width - len(grid.columns))
        for grid in grids
    ]
    columns = [pa.concat_arrays(parts).take(order) for parts in zip(*padded, strict=True)]
    row_lengths = np.concatenate([grid.row_lengths for grid in grids])
    return Grid(columns, line_numbers[order], row_lengths[order], grids[0].separator)


def _make_csv_reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    stripped_lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(stripped_lines if separator == " " else lines, delimiter=separator, skipinitialspace=True)


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines` equally. A comma loses ties, as it may be a decimal mark."""
    for separator in "\t;|, ":  # a lower bound, since these may also be decimal marks or padding
        limits.COLUMNS.check(
            max((line.count(separator) for line in lines), default=0) // (8 if separator == " " else 2),
            is_lower_bound=True,
        )

    def compute_consistency(separator: str) -> float:
        try:
            widths = Counter(len(row) for row in _make_csv_reader(lines, separator))
        except csv.Error:
            return 0
        return max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)

    scores = {separator: compute_consistency(separator) for separator in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    if scores[best] >= 0.3:
        return best
    return " " if compute_consistency(" ") >= 0.5 else ","


def _iter_rows(content: bytes, separator: str) -> Iterator[tuple[int, Sequence[str]]]:
    reader, line_number = _make_csv_reader(_open_lines(content), separator), 1
    try:
        for row in reader:
            next_line_number = reader.line_num + 1  # type: ignore[attr-defined]
            if next_line_number - line_number > 1:
                _check_quotes_match(row, separator, len(row))
            yield line_number, row
            line_number = next_line_number
    except csv.Error:
        raise InputError(
            f'Line {line_number} opens a quote (") that is not closed, or has a cell of more than '
            f"{csv.field_size_limit():,} characters."
        ) from None


def _check_quotes_match(cells: Iterable[str], separator: str, width: int) -> None:
    """Raise `csv.Error` if one of `cells` is too long or contains rows, as it does after an unmatched quote."""
    for cell in cells:
        has_rows = any(part.count(separator) >= max(width - 1, 1) for part in cell.splitlines()[1:])
        if has_rows or len(cell) > csv.field_size_limit():
            raise csv.Error


def make_grid_from_rows(rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    """Build a grid from `rows`, which are pairs of a line number and its cells."""
    return _drop_empty_rows(_parse_rows(rows, ""))


def _parse_rows(rows: Iterable[tuple[int, Sequence[str]]], separator: str) -> Grid:
    line_numbers, lengths, chunks, cell_count = [], [], [], 0
    batch: list[str] = []
    for line_number, row in rows:
        if row:
            line_numbers.append(line_number)
            lengths.append(len(row))
            batch += row
        if len(batch) > _BATCH_SIZE:
            limits.CELLS.check(cell_count := cell_count + len(batch), is_lower_bound=True)
            chunks.append(pa.array(batch, pa.large_string()))
            batch = []
    cells = _clean_cells(pa.concat_arrays([*chunks, pa.array([*batch, ""], pa.large_string())]))
    chunks.clear()
    row_lengths, width = np.array(lengths, int), max(lengths, default=0)
    limits.COLUMNS.check(width)
    limits.CELLS.check(len(row_lengths) * width)
    starts, padding_index = np.cumsum(row_lengths) - row_lengths, len(cells) - 1
    columns = [cells.take(np.where(index < row_lengths, starts + index, padding_index)) for index in range(width)]
    return Grid(columns, np.array(line_numbers, int), row_lengths, separator)


def _needs_cleaning(cells: pa.Array) -> bool:
    # As signed bytes, whitespace and non-ASCII characters are all below the quote. Numeric columns have none of them.
    return bool(get_buffers(cells)[1].view(np.int8).min(initial=127) <= ord('"'))


def _clean_cells(cells: pa.Array) -> pa.Array:
    """Trim `cells` and unwrap Excel's text formulas."""
    if not _needs_cleaning(cells):
        return cells
    cells = pc.utf8_trim(cells, _WHITESPACE)
    if pc.any(pc.starts_with(cells, '="')).as_py():
        cells = pc.replace_substring_regex(cells, _TEXT_FORMULA_PATTERN, r"\1")
    return cells


def _drop_empty_rows(grid: Grid) -> Grid:
    is_filled = np.zeros(len(grid.line_numbers), bool)
    for column in grid.columns:
        is_filled |= pc.binary_length(column).to_numpy() > 0
        if is_filled.all():
            return grid
    if not is_filled.any():
        raise InputError("The file is empty.")
    columns = [column.filter(is_filled) for column in grid.columns]
    return Grid(columns, grid.line_numbers[is_filled], grid.row_lengths[is_filled], grid.separator)


def has_filled_cell(column: pa.Array) -> bool:
    """Return whether the string `column` has a non-empty cell."""
    return len(column) > 0 and bool(column[0].as_py() or pc.max(pc.binary_length(column)).as_py())


def transpose_grid(grid: Grid) -> Grid:
    """Swap the rows and columns of `grid`. The line numbers of the result are the column numbers of `grid`."""
    row_count, column_count = len(grid.line_numbers), len(grid.columns)
    limits.COLUMNS.check(row_count)
    cells, starts = pa.concat_arrays(grid.columns), np.arange(column_count) * row_count
    columns = [cells.take(starts + row) for row in range(row_count)]
    line_numbers, row_lengths = np.arange(1, column_count + 1), np.full(column_count, row_count)
    return _drop_empty_rows(Grid(columns, line_numbers, row_lengths, grid.separator))
