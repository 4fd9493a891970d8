"""Access to the GDA_DATA directory. Files are opened by a listed name, never by a user-supplied path."""

import os
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from gda_core.data.names import format_names, split_task_keys
from gda_core.errors import InputError
from gda_core.io.files import File

if TYPE_CHECKING:
    from gda_core.io.reading import ReadTask


def list_data_files() -> dict[str, Path]:
    """Return the path of each visible entry of the directory, by name."""
    try:
        paths = sorted(Path(directory).iterdir()) if (directory := os.environ.get("GDA_DATA")) else []
    except OSError:
        paths = []
    return {path.name: path for path in paths if not path.name.startswith((".", "~$"))}


def get_data_file(name: str) -> Path:
    """Return the path of the directory entry `name`."""
    if (path := (paths := list_data_files()).get(name)) is None:
        raise InputError(
            f"The GDA_DATA directory has no file '{name}'; available files: {format_names(paths) or 'none'}."
        )
    return path


def list_task_files() -> list[str]:
    """Return the names of the files that contain both domains."""
    return [
        name
        for name, path in list_data_files().items()
        if path.is_file() and _contains_both_domains(path, _get_file_version(path))
    ]


def open_task_file(name: str) -> "ReadTask":
    """Read the task file `name`. The result is cached until the file changes."""
    path = get_data_file(name)
    return _read_cached_task(path, _get_file_version(path))


def _get_file_version(path: Path) -> tuple[int, int]:
    """Return the modification time and size of `path`, for use as a cache key."""
    stat_result = path.stat()
    return stat_result.st_mtime_ns, stat_result.st_size


@lru_cache(maxsize=4)
def _read_cached_task(path: Path, version: tuple[int, int]) -> "ReadTask":
    from gda_core.io.reading import read_task

    return read_task(path)


@lru_cache(maxsize=1024)
def _contains_both_domains(path: Path, version: tuple[int, int]) -> bool:
    try:
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive:
                return split_task_keys(name.removesuffix(".npy") for name in archive.namelist()) is not None
        if path.suffix.lower() == ".mat":
            from gda_core.io.readers.matlab import list_variable_names

            return split_task_keys(list_variable_names(File.from_path(path))) is not None
    except Exception:  # a damaged file must not prevent the dashboard from starting
        return False
    return False
