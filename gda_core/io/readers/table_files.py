"""Selection of the parser for a file that holds a table."""

from collections.abc import Collection

from gda_core.data.table import Table
from gda_core.io import limits
from gda_core.io.files import File
from gda_core.io.options import Options
from gda_core.io.readers.arff_files import read_arff
from gda_core.io.readers.excel import read_worksheet
from gda_core.io.readers.grid import Grid, parse_delimited_text
from gda_core.io.readers.parquet import read_parquet
from gda_core.io.readers.table import make_grid_from_table, make_table_from_grid, make_transposed_table

TEXT_OPTIONS = frozenset({"header", "decimal", "encoding"})
_OPTIONS_BY_FORMAT = {
    "parquet": {"decimal"},
    "arff": {"decimal", "encoding"},
    "excel": {"header", "decimal", "sheet"},
    "text": TEXT_OPTIONS,
}


def get_table_format(file: File) -> str:
    """Return 'parquet', 'excel', 'arff' or 'text'."""
    if file.suffix in (".parquet", ".pq") or file.content.startswith(b"PAR1"):
        return "parquet"
    if file.suffix in (".xlsx", ".xlsm") or file.content.startswith(b"PK\3\4"):
        return "excel"
    return "arff" if file.suffix == ".arff" else "text"


def list_table_options(file: File) -> set[str]:
    """Return the format-specific options that `read_table` applies to `file`."""
    return {"samples", *_OPTIONS_BY_FORMAT[get_table_format(file)]}


def read_table(
    file: File, options: Options, expected_names: Collection[str] = (), sheet_option: str = "sheet"
) -> Table:
    """Read `file` with one row per sample. `expected_names` are column names that help to locate the header."""
    table_format, sheet = get_table_format(file), None
    if table_format in ("parquet", "arff"):
        table = read_parquet(file) if table_format == "parquet" else read_arff(file, options.encoding)
        return orient_table(table, options)
    if table_format == "excel":
        requested_sheet = getattr(options, sheet_option) or options.sheet
        grid, sheet = file.get_or_parse(requested_sheet, lambda: read_worksheet(file, requested_sheet, sheet_option))
    else:
        grid = read_text_grid(file, options)
    make_table = make_transposed_table if options.samples == "columns" else make_table_from_grid
    table = make_table(grid, options.header, expected_names)
    table.notes[:0] = [f"Read the sheet '{sheet}'."] if sheet else []
    return table


def read_text_grid(file: File, options: Options) -> Grid:
    """Split the delimited text of `file` into cells. The result is cached in `file`."""

    def parse_grid() -> Grid:
        limits.check_text(file.content, limits.ROWS)
        return parse_delimited_text(file.encode_utf8(options.encoding))

    return file.get_or_parse(options.encoding, parse_grid)


def orient_table(table: Table, options: Options) -> Table:
    """Transpose `table` if `options` says that its samples are columns."""
    return make_transposed_table(make_grid_from_table(table), options.header) if options.samples == "columns" else table
