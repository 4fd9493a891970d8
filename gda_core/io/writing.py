"""Atomic file output, and CSV formatting that prevents formula injection."""

import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from gda_core.errors import InputError

StrPath = str | os.PathLike[str]

_FORMULA_PATTERN = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER_PATTERN = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_pending_renames: ContextVar[dict[Path, Path]] = ContextVar("pending_renames")


def check_output_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Raise an `InputError` if `path` is not writable or is among `inputs`. Call it before any computation."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"The output path {path} is a directory; expected a file path.")
    if not path.parent.is_dir():
        raise InputError(f"The output directory {path.parent} does not exist.")
    # Replacing a regular file creates a temporary file in its directory.
    is_directory_writable = os.access(path.resolve().parent, os.W_OK) or (path.exists() and not path.is_file())
    if not is_directory_writable or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"The output path {path} is not writable: permission denied.")
    for input_path in map(Path, inputs):
        if (
            path.exists()
            and input_path.exists()
            and (path.samefile(input_path) or input_path.resolve() in path.resolve().parents)
        ):
            raise InputError(
                f"The output path {path} would overwrite an input ({input_path.name}). Choose another path."
            )


def write_atomic(path: StrPath, content: bytes | str) -> None:
    """Write `content` (text as UTF-8) to `path`. On failure, `path` keeps its previous content."""
    data = content.encode() if isinstance(content, str) else content
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
        Path(path).write_bytes(data)
        return
    path = Path(path).resolve()  # follow symbolic links
    temporary_path = path.with_name(f".gda-{secrets.token_hex(6)}.partial")
    with group_writes():
        renames = _pending_renames.get()
        renames[temporary_path] = path
        try:
            with open(temporary_path, "xb") as file:
                if path.exists():
                    shutil.copymode(path, temporary_path)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            del renames[temporary_path]
            temporary_path.unlink(missing_ok=True)
            raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def group_writes() -> Iterator[None]:
    """Defer the replacements of `write_atomic` to the end of the block, so that a failure in it changes no file."""
    if _pending_renames.get(None) is not None:  # The outermost block renames.
        yield
        return
    renames: dict[Path, Path] = {}
    token = _pending_renames.set(renames)
    try:
        yield
        for temporary_path, path in renames.items():
            os.replace(temporary_path, path)
    finally:
        _pending_renames.reset(token)
        for temporary_path in renames:
            temporary_path.unlink(missing_ok=True)


def escape_formula(value: object) -> object:
    """Prefix `value` with an apostrophe if a spreadsheet would evaluate it as a formula. NaN becomes None."""
    if isinstance(value, str):
        return "'" + value if _FORMULA_PATTERN.match(value) and not _SIGNED_NUMBER_PATTERN.fullmatch(value) else value
    return None if isinstance(value, float) and value != value else value


def format_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> bytes:
    """Return `header` and `rows` as the bytes of a CSV file, with formulas escaped."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(escape_formula, header))
    writer.writerows(map(escape_formula, row) for row in rows)
    text = buffer.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the BOM to detect UTF-8
