"""Vectorized operations on Arrow columns of strings."""

from collections.abc import Callable, Mapping, Sized
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gda_core._utils.threads import map_in_threads

_MIN_THREADED_ROW_COUNT = 10_000
_PROBED_ROW_COUNT = 1_000

Result = TypeVar("Result")


def is_text(column: pa.Array) -> bool:
    return pa.types.is_large_string(column.type)


def map_columns(function: Callable[[str], Result], columns: Mapping[str, Sized]) -> dict[str, Result]:
    """Apply `function` to the name of each of `columns`, in threads if they are long. Arrow releases the GIL."""
    if len(next(iter(columns.values()), ())) < _MIN_THREADED_ROW_COUNT:
        return {name: function(name) for name in columns}
    return dict(zip(columns, map_in_threads(function, list(columns)), strict=True))


def match_pattern(column: pa.Array, pattern: str) -> np.ndarray:
    """Return a boolean mask of the cells of `column` that match `pattern`."""
    if len(column) > _PROBED_ROW_COUNT and 2 * len(column[:_PROBED_ROW_COUNT].unique()) < _PROBED_ROW_COUNT:
        encoded = column.dictionary_encode()  # hashing a cell is several times faster than matching it
        is_match = pc.match_substring_regex(encoded.dictionary, pattern).take(encoded.indices)
    else:
        is_match = pc.match_substring_regex(column, pattern)
    return is_match.to_numpy(zero_copy_only=False)


def get_buffers(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return views `offsets` and `data` of `column`, in which cell i is ``data[offsets[i]:offsets[i + 1]]``."""
    _, offsets, data = column.buffers()
    return np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset), np.frombuffer(data or b"\0", np.uint8)


def make_column(offsets: np.ndarray, data: np.ndarray, is_valid: np.ndarray | None = None) -> pa.Array:
    """Invert `get_buffers` without copying. The cells outside the mask `is_valid` are null."""
    validity = None if is_valid is None else pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, [validity, *map(pa.py_buffer, (offsets, data))])


def get_edge_bytes(column: pa.Array, *, is_last: bool) -> np.ndarray:
    """Return the first or the last byte of each cell of `column`, and 0 for an empty cell."""
    offsets, data = get_buffers(column)
    return data.take(offsets[1:] - 1 if is_last else offsets[:-1], mode="clip") * (offsets[1:] != offsets[:-1])


def contains_character(column: pa.Array, characters: str) -> bool:
    """Return whether a cell of `column` contains one of the ASCII `characters`."""
    offsets, data = get_buffers(column)
    return any((data[offsets[0] : offsets[-1]] == code).any() for code in characters.encode())
