"""Reader for named arrays in NumPy, MATLAB and Matrix Market files."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import IO, Any

import numpy as np
from scipy import sparse

from gda_core.data import names
from gda_core.data.table import format_cell
from gda_core.errors import InputError, ParameterError
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.matlab import load_mat


def load_arrays(file: File) -> dict[str, Any]:
    """Load the arrays of a .npz, .npy, .mat or .mtx `file`, by name."""
    if file.suffix == ".mat":
        with convert_parser_errors("a MATLAB file"):
            return {
                name: validate_sparse_matrix(array) if sparse.issparse(array) else array
                for name, array in load_mat(file).items()
            }
    if file.suffix == ".mtx":
        return name_matrix(_load_matrix_market(file))
    with convert_parser_errors("a NumPy file"):
        if file.suffix == ".npy":
            return {"X": _load_npy(file.open_stream())}
        archive = file.open_archive()
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): _load_npy(archive.open(name)) for name in members}
        if {"format", "shape", "data"} <= arrays.keys():  # as scipy.sparse.save_npz writes it
            limits.check_shape(max(arrays["shape"]), 0)
            return name_matrix(validate_sparse_matrix(sparse.load_npz(file.open_stream())))
        return arrays


def name_matrix(matrix: Any) -> dict[str, Any]:
    """Name a single `matrix`. A square sparse one gets no conventional name, so that `use` decides its role."""
    return {"matrix" if sparse.issparse(matrix) and matrix.shape[0] == matrix.shape[-1] > 1 else "X": matrix}


def _load_matrix_market(file: File) -> Any:
    from scipy.io import mminfo, mmread

    with convert_parser_errors("a Matrix Market file"):
        row_count, column_count, entry_count, *_ = mminfo(file.open_stream())
        limits.ROWS.check(max(row_count, column_count))
        limits.CELLS.check(entry_count)
        if entry_count > len(file.content):  # mmread allocates all entries before it reads any
            raise ValueError(f"its header declares {entry_count:,} entries")
        return mmread(file.open_stream(), spmatrix=False)


def _load_npy(stream: IO[bytes]) -> np.ndarray:
    version = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            "The file contains pickled Python objects, which can execute code and are never loaded. "
            "Save arrays of numbers or text: for text labels, use labels.astype(str)."
        )
    limits.CELLS.check(prod(shape))
    limits.UNPACKED.check(prod(shape) * dtype.itemsize)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def validate_sparse_matrix(matrix: Any) -> Any:
    """Check the indices and shape of `matrix` and return it. SciPy's compiled code does not check bounds."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    limits.ROWS.check(max(matrix.shape))
    return matrix


def parse_arrays(arrays: Mapping[str, Any], options: Options, source: ParsedDomain | None) -> ParsedDomain:
    """Parse `arrays` as the source, or as the target if `source` is given."""
    keys = list(arrays)
    available = f"The arrays are {names.format_names(keys, 20)}." if keys else "The file contains no arrays."

    def find_conventional_key(stems: Iterable[str]) -> str | None:
        return next((key for stem in stems for key in keys if names.make_name_key(key) == stem), None)

    def resolve_option(name: str | None, option: str) -> str | None:
        if name and name != NO_COLUMN and names.resolve_name(name, keys) is None:
            raise ParameterError(option, f"There is no array '{name}' for {option}. {available}")
        return names.resolve_name(name, keys) if name else None

    if source is not None:
        truth_key = (
            resolve_option(options.truth, "truth")
            if options.truth
            else find_conventional_key(sorted(names.TRUTH_NAMES))
        )
        source_label = names.resolve_name(options.label, keys) if options.label else None
        label_key = (
            resolve_option(options.target_label, "target_label")
            if options.target_label
            else source_label or find_conventional_key(names.LABEL_ARRAY_NAMES)
        )
    else:
        truth_key, label_key = (
            None,
            resolve_option(options.label, "label") or find_conventional_key(names.LABEL_ARRAY_NAMES),
        )
    network_key = find_conventional_key(names.NETWORK_ARRAY_NAMES)
    feature_key = next(filter(None, (names.resolve_name(name, keys) for name in options.keep)), None)
    feature_key = feature_key or find_conventional_key(names.FEATURE_ARRAY_NAMES)
    if feature_key is None and network_key is None:
        matrices = [
            key for key in keys if key not in (label_key, truth_key) and sum(n > 1 for n in np.shape(arrays[key])) > 1
        ]
        if len(matrices) != 1:
            raise ParameterError(
                "keep", f"No array is named 'X' or 'network'. Set keep to the feature array. {available}"
            )
        shape = np.shape(arrays[matrices[0]])
        is_network = sparse.issparse(arrays[matrices[0]]) and shape[0] == shape[1] and options.use != "features"
        network_key, feature_key = (matrices[0], None) if is_network else (None, matrices[0])
    if feature_key and network_key is None and options.use == "network" and _is_square(arrays[feature_key]):
        network_key, feature_key = feature_key, None
    if (
        label_key is None and keys == ["arr_0", "arr_1"] and options.target_label != NO_COLUMN
    ):  # numpy.savez(file, X, y)
        label_key = "arr_1"

    parsed = ParsedDomain(
        "arrays", columns=keys, label_name=None if label_key == truth_key else label_key, truth_name=truth_key
    )
    parsed.required_columns = set(filter(None, (feature_key, network_key, label_key)))
    if network_key and (feature_key is None or options.use != "features"):
        parsed.kind, parsed.graph = "network", parse_adjacency(arrays[network_key], network_key)
    if feature_key and parsed.graph is not None and options.use == "network":
        parsed.notes.append(f"The network '{network_key}' is used; the features '{feature_key}' are ignored.")
    elif feature_key:
        label_array = arrays[label_key or truth_key] if label_key or truth_key else None  # type: ignore[index]
        parsed.X = _parse_features(arrays[feature_key], feature_key, label_array, options, parsed, source)
        if parsed.X.shape[0] != parsed.n_rows:
            raise InputError(
                f"The network '{network_key}' has {parsed.n_rows:,} nodes, but '{feature_key}' has "
                f"{parsed.X.shape[0]:,} samples."
            )
    if parsed.label_name:
        parsed.labels = parse_label_array(arrays[parsed.label_name], parsed.label_name, parsed)
    if truth_key:
        parsed.truth = parse_label_array(arrays[truth_key], truth_key, parsed)
    if (
        id_key := (options.id and names.resolve_name(options.id, keys)) or find_conventional_key(("ids", "id"))
    ) is not None:
        parsed.identifiers = {id_key: parse_label_array(arrays[id_key], id_key, parsed)}
    return parsed


def _is_square(array: Any) -> bool:
    return len(shape := np.shape(array)) == 2 and shape[0] == shape[1]


def _validate_numeric(array: Any, key: str) -> Any:
    array = array if sparse.issparse(array) else np.asarray(array)
    if array.dtype.kind not in "biuf" or 0 in array.shape or not array.ndim:
        raise InputError(f"The array '{key}' must be non-empty and real; got dtype {array.dtype}, shape {array.shape}.")
    return array


def parse_adjacency(array: Any, key: str) -> Any:
    """Validate the weight matrix `array` and return it as a sparse array. `key` names it in errors."""
    array = _validate_numeric(array, key)
    if not _is_square(array):
        raise InputError(f"The network '{key}' must be a square matrix; got shape {array.shape}.")
    limits.ROWS.check(array.shape[0])
    limits.EDGES.check(int(array.nnz if sparse.issparse(array) else np.count_nonzero(array)) // 2)
    return sparse.coo_array(array)


def _infer_transposed(
    shape: tuple[int, ...], labels: Any, options: Options, source: ParsedDomain | None
) -> bool | None:
    """Return whether the samples lie along the last axis of `shape`, or None if that is ambiguous."""
    label_count = max(np.shape(labels), default=0)  # there is one label per sample
    if label_count and (shape[0] == label_count) != (shape[-1] == label_count):
        return shape[-1] == label_count
    if options.samples != "auto":
        return options.samples == "columns"
    if source is not None and source.X is not None and len(shape) == 2:
        feature_count = source.X.shape[1]
        if shape[0] == shape[1] == feature_count:
            return source.transposed
        if feature_count in shape:
            return shape[0] == feature_count if source.transposed or shape[1] == feature_count else None
    return None if shape == (label_count, label_count) or (source is not None and source.transposed) else False


def _parse_features(
    array: Any, key: str, labels: Any, options: Options, parsed: ParsedDomain, source: ParsedDomain | None
) -> Any:
    X = _validate_numeric(array, key)
    X = X.reshape(-1, 1) if X.ndim == 1 else X
    if parsed.graph is not None and parsed.n_rows in X.shape and options.samples == "auto":
        transposed: bool | None = X.shape[0] != parsed.n_rows
    else:
        transposed = _infer_transposed(X.shape, labels, options, source)
    if transposed is None:
        raise ParameterError(
            "samples", f"The array '{key}' has the ambiguous shape {X.shape}. Set samples to 'rows' or 'columns'."
        )
    if transposed:
        parsed.transposed = True
        X = X.T if X.ndim == 2 else np.moveaxis(X, -1, 0)
        parsed.notes.append(f"The samples are the columns of '{key}'.")
    limits.check_shape(X.shape[0], prod(X.shape[1:]), dense=not sparse.issparse(X))
    if sparse.issparse(X):
        return sparse.csr_array(X)
    X = X.reshape(len(X), -1)
    # Word counts are often stored dense, and would take many times the memory as floats.
    return sparse.csr_array(X) if X.size > 5_000_000 and np.count_nonzero(X) < X.size / 20 else X


def parse_label_array(array: Any, key: str, parsed: ParsedDomain) -> list[str]:
    """Convert a label vector or a one-hot matrix `array` to strings. `key` names it in messages."""
    row_count = parsed.n_rows
    if sparse.issparse(array):
        limits.CELLS.check(prod(array.shape))
        array = array.toarray()
    array = np.asarray(array, object if isinstance(array, list | tuple) else None)
    if array.ndim == 2 and min(array.shape) > 1 and row_count in array.shape and np.isin(array, (-1, 0, 1)).all():
        membership = (array if len(array) == row_count else array.T) > 0
        class_counts = membership.sum(axis=1)
        if multi_label_count := int((class_counts > 1).sum()):
            parsed.n_ambiguous = multi_label_count
            parsed.notes.append(
                f"{multi_label_count:,} of the nodes have two classes or more and are treated as unlabelled."
            )
        parsed.notes.append(f"The classes are the columns of '{key}', numbered from 1.")
        return [
            str(index + 1) if has_one_class else ""
            for index, has_one_class in zip(membership.argmax(axis=1), class_counts == 1, strict=True)
        ]
    if array.size != row_count or max(array.shape, default=1) != row_count:
        message = f"'{key}' must have one value for each of the {row_count:,} samples; got shape {array.shape}."
        if parsed.graph is None and not parsed.transposed and array.size == parsed.X.shape[1]:
            raise ParameterError("samples", f"{message} If each column is a sample, set samples to 'columns'.")
        raise InputError(message)
    values = array.ravel().tolist()
    if array.dtype == object:  # each entry of a MATLAB cell array is an array
        from pandas import isna

        values = [(value.ravel().tolist() or [None])[0] if isinstance(value, np.ndarray) else value for value in values]
        values = [None if isna(value) is True else value for value in values]
    return list(map(format_cell, values))
