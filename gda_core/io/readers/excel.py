"""Reader for Excel workbooks."""

import html
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree import ElementTree

from gda_core.data.table import format_cell
from gda_core.errors import ParameterError
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors
from gda_core.io.readers.grid import Grid, make_grid_from_rows

_FILLED_CELL_PATTERN = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")
# Calamine returns an empty cell for both of these, which would be mistaken for an unlabelled row.
_ERROR_CELL_PATTERN = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?:<f[^>]*>[^<]*</f>|<f[^>]*/>)?<v>([^<]+)')
_UNEVALUATED_FORMULA_PATTERN = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: s="\d+")?><f>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>')


def read_worksheet(file: File, sheet_name: str | None, option: str) -> tuple[Grid, str | None]:
    """Return the grid of a worksheet, and its name if there are several. `option` names the option in errors."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with convert_parser_errors("an Excel workbook (.xlsx)"):
        _check_extent(archive := file.open_archive())
        workbook = CalamineWorkbook.from_filelike(file.open_stream())
        sheet_names = [meta.name for meta in workbook.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
        if sheet_name is not None and sheet_name not in sheet_names:
            raise ParameterError(
                option, f"There is no worksheet '{sheet_name}'; set {option} to one of {', '.join(sheet_names)}."
            )
        hidden_names = {meta.name for meta in workbook.sheets_metadata if meta.visible != SheetVisibleEnum.Visible}
        visible_names = [name for name in sheet_names if name not in hidden_names] or sheet_names
        sheets = {name: _load_sheet(workbook, name) for name in ([sheet_name] if sheet_name else visible_names)}
        candidates = [name for name, sheet in sheets.items() if sheet.height > 2 and sheet.width > 1] or list(sheets)[
            :1
        ]
        # Ignore small sheets, which usually contain notes.
        cell_counts = {name: sheets[name].height * sheets[name].width for name in candidates}
        candidates = [
            name for name in candidates if cell_counts[name] > 30 or cell_counts[name] == max(cell_counts.values())
        ]
        if len(candidates) > 1:
            raise ParameterError(
                option, f"Several worksheets contain tables. Set {option} to one of {', '.join(candidates)}."
            )
        rows = sheets[candidates[0]].to_python(skip_empty_area=False)
        _restore_errors_and_formulas(rows, archive, _find_sheet_member(archive, candidates[0]))
        _fill_merged_cells(rows, sheets[candidates[0]].merged_cell_ranges or ())
    grid = make_grid_from_rows((line, list(map(format_cell, row))) for line, row in enumerate(rows, 1))
    return grid, candidates[0] if len(sheet_names) > 1 else None


def _load_sheet(workbook: Any, name: str) -> Any:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except TypeError:  # conda-forge's older version always loads them
        return workbook.get_sheet_by_name(name)


def _fill_merged_cells(rows: list[list[Any]], ranges: Iterable[Any]) -> None:
    """Copy the value of each vertically merged range in `ranges` to all of its `rows`."""
    cell_count = 0
    for (top, left), (bottom, right) in ranges:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in (merged_rows := rows[top + 1 : bottom + 1]):
                row[left] = rows[top][left]
            limits.SHEET_CELLS.check(cell_count := cell_count + len(merged_rows), is_lower_bound=True)


def _find_sheet_member(archive: zipfile.ZipFile, sheet_name: str) -> str:
    """Return the archive member that holds `sheet_name`. Member numbers do not follow the order of the tabs."""

    def read_relationships(member: str) -> list[dict[str, str]]:
        directory, filename = posixpath.split(member)
        root = ElementTree.fromstring(archive.read(posixpath.join(directory, "_rels", f"{filename}.rels")))
        return [
            entry.attrib | {"Target": posixpath.normpath(posixpath.join(directory, entry.attrib["Target"])).lstrip("/")}
            for entry in root
        ]

    workbook = next(entry["Target"] for entry in read_relationships("") if entry["Type"].endswith("/officeDocument"))
    sheets = ElementTree.fromstring(archive.read(workbook)).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == sheet_name)
    relationship_id = next(value for key, value in attributes.items() if key.endswith("}id"))
    return next(entry["Target"] for entry in read_relationships(workbook) if entry["Id"] == relationship_id)


def _restore_errors_and_formulas(rows: list[list[Any]], archive: zipfile.ZipFile, member: str) -> None:
    """Write the error values and unevaluated formulas of the worksheet `member` into `rows`."""
    for block in _iter_blocks(archive, member):
        for marker, pattern, prefix in (
            (b't="e"', _ERROR_CELL_PATTERN, ""),
            (b"<f>", _UNEVALUATED_FORMULA_PATTERN, "="),
        ):
            for letters, digits, text in pattern.findall(block) if marker in block else ():
                rows += [[] for _ in range(int(digits) - len(rows))]
                row, column = rows[int(digits) - 1], _parse_column_letters(letters)
                row += [""] * (column - len(row))
                if row[column - 1] == "":
                    row[column - 1] = prefix + html.unescape(text.decode())


def _check_extent(archive: zipfile.ZipFile) -> None:
    """Check the bounding box of each worksheet. Calamine allocates all of it, even for one distant cell."""
    for member in archive.namelist():
        row_count, column_count = 0, 0
        for block in _iter_blocks(archive, member):
            cells = _FILLED_CELL_PATTERN.findall(block)
            column_count = max([column_count, *map(_parse_column_letters, {letters for letters, _ in cells})])
            row_count = max([row_count, *map(int, {digits for _, digits in cells})])
            limits.SHEET_CELLS.check(row_count * column_count, is_lower_bound=True)


def _iter_blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Yield the bytes of `member` in blocks that overlap by more than one cell."""
    with archive.open(member) as stream:
        tail = b""
        while block := stream.read(1 << 22):
            yield tail + block
            tail = block[-10_000:]


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters)))
