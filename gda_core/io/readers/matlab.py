"""Reader for MATLAB files: SciPy reads versions up to 7, and pymatreader reads version 7.3, which is HDF5."""

import struct
import tempfile
import zlib
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gda_core.io import limits
from gda_core.io.files import File
from gda_core.io.readers.extras import import_extra
from gda_core.io.readers.hdf5 import open_hdf5

_ARRAY_CLASSES = {"double", "single", "logical", "char", "cell", "sparse"}
_ARRAY_CLASSES |= {f"{sign}int{bit_count}" for sign in ("", "u") for bit_count in (8, 16, 32, 64)}


class _Variable(NamedTuple):
    name: str
    shape: tuple[int, ...]
    matlab_class: str


def load_mat(file: File) -> dict[str, Any]:
    """Load the numeric, character and cell arrays of `file`, by name. Other variables are reported in its notes."""
    variables = _list_variables(file)
    array_names = []
    for name, shape, matlab_class in variables:
        if matlab_class in _ARRAY_CLASSES:
            limits.CELLS.check(0 if matlab_class == "sparse" else prod(shape))
            limits.ROWS.check(prod(shape) if matlab_class == "cell" else 0)
            array_names.append(name)
    file.notes.clear()
    if skipped_count := len(variables) - len(array_names):
        file.notes.append(
            f"Skipped {skipped_count} of the variables, since a MATLAB string, table, categorical or struct is not "
            "read. Save text labels as cellstr(labels)."
        )
    if not array_names:
        return {}
    if _is_hdf5(file):
        arrays = _load_hdf5_arrays(file, array_names)
    else:
        from scipy.io import loadmat

        arrays = loadmat(file.open_stream(), variable_names=array_names)
    return {name: arrays[name] for name in array_names}


def list_variable_names(file: File) -> list[str]:
    """Return the variable names of `file` without loading the variables."""
    return [variable.name for variable in _list_variables(file)]


def _is_hdf5(file: File) -> bool:
    return file.content.startswith(b"MATLAB 7.3")


def _list_variables(file: File) -> list[_Variable]:
    from scipy.io.matlab import matfile_version, varmats_from_mat, whosmat

    if _is_hdf5(file):
        return _list_hdf5_variables(file)
    _check_uncompressed_mat_size(file.content)
    if matfile_version(file.open_stream())[0] == 0:  # version 4 has only matrices
        return [_Variable(*entry) for entry in whosmat(file.open_stream())]
    variables = []
    for name, stream in varmats_from_mat(file.open_stream()):
        if name:  # the unnamed variable holds the data of objects
            variable = _Variable(name, (), "object")
            with suppress(TypeError):  # an object, such as a string or a table, has no shape
                variable = _Variable(*whosmat(stream)[0])
            variables.append(variable)
    return variables


def _list_hdf5_variables(file: File) -> list[_Variable]:
    import_extra("pymatreader", "matlab", "MATLAB format 7.3")
    variables, cell_size = [], 0
    with open_hdf5(file) as root:
        for name, node in root.items():
            matlab_class = "sparse" if "MATLAB_sparse" in node.attrs else node.attrs.get("MATLAB_class", b"").decode()
            if matlab_class == "cell" and node.dtype == object:
                # Cells are references, and several may point to one large array.
                limits.ROWS.check(node.size)
                entries = [root[reference] for reference in node[()].flat]
                if any(getattr(entry, "dtype", object) == object for entry in entries):  # noqa: E721
                    matlab_class = "nested cell"
                else:
                    limits.UNPACKED.check(cell_size := cell_size + sum(entry.nbytes for entry in entries))
            if not name.startswith("#"):
                variables.append(_Variable(name, getattr(node, "shape", ()), matlab_class))
    return variables


def _load_hdf5_arrays(file: File, array_names: list[str]) -> dict[str, Any]:
    from pymatreader import read_mat

    with tempfile.TemporaryDirectory() as directory:  # read_mat accepts only a path
        (path := Path(directory, "input.mat")).write_bytes(file.content)
        arrays = read_mat(path, variable_names=array_names)
    for name, cells in arrays.items():
        if isinstance(cells, list):  # a cell array, whose entries may differ in shape
            arrays[name] = np.fromiter(cells, object, len(cells))
    return arrays


def _check_uncompressed_mat_size(content: bytes) -> None:
    """Check the total size of the variables in `content`, reading only the size tag that starts each one."""
    byte_order = {b"IM": "<", b"MI": ">"}.get(content[126:128])
    offset, total_size = 128, 0
    while byte_order and offset + 8 <= len(content):
        data_type, size = struct.unpack_from(byte_order + "II", content, offset)
        tag = (
            zlib.decompressobj().decompress(content[offset + 8 : offset + 4096], 8)
            if data_type == 15
            else content[offset : offset + 8]
        )
        limits.UNPACKED.check(total_size := total_size + struct.unpack(byte_order + "II", tag)[1], is_lower_bound=True)
        offset += 8 + size
