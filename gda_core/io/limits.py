"""Size limits on input data."""

import math
from dataclasses import dataclass

from gda_core.errors import InputError

MB = 1_000_000
_MAX_TITLE_LINES = 100
_BLOCK_SIZE = 1 << 18


@dataclass(frozen=True)
class Limit:
    """An upper bound on `quantity`. Sizes are in bytes and are displayed in MB."""

    maximum: int
    quantity: str
    is_size: bool = False

    def check(self, value: int, *, is_lower_bound: bool = False) -> None:
        """Raise an `InputError` if `value` exceeds the limit."""
        if value > self.maximum:
            raise InputError(self.format_error(value, is_lower_bound=is_lower_bound))

    def format_error(self, value: int, *, is_lower_bound: bool = False) -> str:
        """Return the error message for `value`. Set `is_lower_bound` if `value` is a partial count."""
        qualifier = "at least " if is_lower_bound else ""
        return f"The {self.quantity} is {qualifier}{self._format_value(value)}; the maximum is {self}."

    def _format_value(self, value: int) -> str:
        return f"{math.ceil(value / MB):,} MB" if self.is_size else f"{value:,}"

    def __str__(self) -> str:
        return self._format_value(self.maximum)


UPLOAD = Limit(100 * MB, "upload size", is_size=True)
FILE = Limit(500 * MB, "file size", is_size=True)
DECOMPRESSED_FILE = Limit(FILE.maximum, "file size after decompression", is_size=True)
UNPACKED = Limit(1000 * MB, "uncompressed size", is_size=True)
DOCUMENT = Limit(200 * MB, "size of the workspace's identifiers and labels", is_size=True)
ROWS = Limit(1_000_000, "row count")
COLUMNS = Limit(100_000, "column count")
CELLS = Limit(100_000_000, "cell count (rows times columns)")
SHEET_CELLS = Limit(10_000_000, "worksheet cell count")
EDGES = Limit(5_000_000, "edge count")
CLASSES = Limit(1_000, "class count")
PIXELS = Limit(64_000_000, "pixel count of the image")


def count_byte(content: bytes, value: int) -> int:
    """Count the bytes of `content` that equal `value`. NumPy is several times faster than ``bytes.count``."""
    if value not in content:
        return 0
    import numpy as np  # `gda --help` imports this module

    data = np.frombuffer(content, np.uint8)
    blocks = (data[start : start + _BLOCK_SIZE] for start in range(0, len(data), _BLOCK_SIZE))
    return sum(int(np.count_nonzero(block == value)) for block in blocks)


def check_text(content: bytes, line_limit: Limit) -> None:
    """Check the line and separator counts of `content` before decoding, which would double its memory use."""
    if len(content) > line_limit.maximum:
        line_limit.check(max(count_byte(content, end) for end in b"\n\r") - _MAX_TITLE_LINES, is_lower_bound=True)
    if len(content) > CELLS.maximum:
        CELLS.check(max(count_byte(content, separator) for separator in b",;\t|"), is_lower_bound=True)


def check_shape(row_count: int, column_count: int, *, dense: bool = True) -> None:
    """Check the shape of a matrix. The cell limit applies only if it is `dense`."""
    ROWS.check(row_count)
    COLUMNS.check(column_count)
    if dense:
        CELLS.check(row_count * column_count)
