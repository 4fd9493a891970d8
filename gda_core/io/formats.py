"""Dispatch of each input to the reader for its format."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gda_core.data import names
from gda_core.data.alignment import align_to_nodes, get_node_names
from gda_core.data.matrices import convert_to_pandas, is_anndata
from gda_core.data.numbers import is_number
from gda_core.data.table import Table, make_table_from_frame
from gda_core.errors import InputError, ParameterError, prefix_errors
from gda_core.io import limits
from gda_core.io.files import (
    ARRAY_SUFFIXES,
    EDGE_SUFFIXES,
    WORKSPACE_SUFFIX,
    File,
    find_label_file,
)
from gda_core.io.inference.columns import parse_table
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import PREVIEW_ROW_COUNT, Column, ParsedDomain
from gda_core.io.readers import anndata_files, arrays, graph_files, images, libsvm, networks
from gda_core.io.readers.adjacency import parse_adjacency_table
from gda_core.io.readers.label_files import attach_labels
from gda_core.io.readers.table import check_short_rows
from gda_core.io.readers.table_files import (
    TEXT_OPTIONS,
    get_table_format,
    list_table_options,
    orient_table,
    read_table,
    read_text_grid,
)

# A smaller file gains nothing from a thread. Two larger ones take too much memory before a size limit rejects them.
_PRELOADED_SIZES = range(limits.MB, 32 * limits.MB)
_UNSUPPORTED_FORMAT_HINTS = {
    ".xls .xlsb .ods .numbers": "Save it as .xlsx or CSV.",
    ".pkl .pickle .joblib .pt .pth .gpickle": "Pickles can execute code and are never loaded. Save as .npz or Parquet.",
    ".gz .bz2 .xz .zst .tar .tgz .7z .rar": "Extract it first.",
    ".png .jpg .jpeg .bmp .gif .tif .tiff .webp": "Pass a directory or zip archive with one subdirectory per class.",
    ".gexf": "Save it as GraphML, or load it in Python and pass the graph.",
    ".json .jsonl .h5 .hdf5 .rds .rdata .feather .sav .dta .pdf .docx": "Save it as CSV, Parquet or .npz.",
    WORKSPACE_SUFFIX: "Open it as a workspace, without other files.",
}


def get_input_name(data: Any, default: str) -> str:
    """Return the file name of `data`, or `default` if it is not a file."""
    if isinstance(data, str | os.PathLike):
        return Path(os.path.abspath(data)).name
    return data.name if isinstance(data, File) else default


def read_domain(data: Any, labels: Any, options: Options, source: ParsedDomain | None = None) -> ParsedDomain:
    """Read `data` as the source, or as the target if `source` is given. `labels` are separate labels, or None."""
    name = get_input_name(data, "source" if source is None else "target")
    if labels is None and isinstance(data, str | os.PathLike):
        labels = find_label_file(Path(data))
    data = convert_to_pandas(data)
    labels = _align_label_series(convert_to_pandas(labels), data)
    with prefix_errors(name):
        parsed = _read_input(data, options, source, labels is not None)
    parsed.name = name
    if labels is not None:
        with prefix_errors(labels_name := get_input_name(labels, f"{name}'s labels")):
            parsed = attach_labels(parsed, labels := _load_input(labels), options, source)
        if isinstance(labels, File):
            parsed.notes.append(" ".join([f"The labels were read from {labels_name}.", *labels.notes]))
    if source is not None and options.target_label == NO_COLUMN:
        parsed.labels = parsed.label_name = None
    if source is None and parsed.labels is None:
        hint = "Provide its label file." if parsed.kind == "network" else "Set label to the name of the label array."
        skipped = [note for note in parsed.notes if note.startswith("Skipped")]
        option = "source_labels" if parsed.kind == "network" else "label"
        raise ParameterError(option, " ".join([f"{name}: The source has no labels.", hint, *skipped]))
    if options.use == "features" and parsed.X is not None and parsed.graph is not None:
        parsed.kind, parsed.graph = "table", None
        parsed.notes.append("The node attributes are used; the edges are ignored.")
    if parsed.graph is not None:
        parsed.notes += networks.describe_dropped_edges(parsed.graph)
    return parsed


def preload_table(data: Any, labels: Any, options: Options) -> Any:
    """Return `data` as a `File` with cached cells if it is a CSV table, and otherwise unchanged.

    This part of `read_domain` does not depend on the source, so it can run while the source is read.
    """
    is_csv = get_input_name(data, "").lower().endswith((".csv", ".tsv"))
    if not is_csv or labels is not None or options.use == "network":
        return data
    with suppress(InputError, OSError):  # read_domain raises it again, with the file name
        size = len(data.content) if isinstance(data, File) else Path(data).stat().st_size
        if size in _PRELOADED_SIZES and (isinstance(data, File) or not find_label_file(Path(data))):
            file = _load_input(data)
            if get_table_format(file) == "text":
                read_text_grid(file, options)
            return file
    return data


def align_domains(source: ParsedDomain, target: ParsedDomain) -> None:
    """Make the features correspond, in the formats whose width depends on the file's content."""
    images.match_channels(source, target)
    libsvm.align_libsvm_features(source, target)


def list_selectable_names(data: Any, is_target: bool, **options: Any) -> list[Column]:
    """Return the columns or arrays of `data` without inferring their roles; empty if it cannot be parsed."""
    try:
        file, read_options = _load_input(data), Options(**options)
        if file.suffix in ARRAY_SUFFIXES:
            return [Column(key, "array", [str(np.shape(array))]) for key, array in arrays.load_arrays(file).items()]
        if file.suffix in (".zip", *EDGE_SUFFIXES) or libsvm.is_libsvm(file):
            return []
        if file.suffix == ".h5ad":
            table = anndata_files.make_obs_table(anndata_files.load_h5ad(file))
        elif file.suffix in graph_files.GRAPH_SUFFIXES:
            table = graph_files.make_attribute_table(graph_files.load_graph(file, read_options.encoding))
        else:
            table = read_table(file, read_options, (), "target_sheet" if is_target else "sheet")
        return [Column(name, "", table.get_strings(name, PREVIEW_ROW_COUNT)) for name in table.columns]
    except InputError:
        return []


def _align_label_series(labels: Any, data: Any) -> Any:
    """Return `labels` as a list in the row order of `data`, if they are a pandas column with the index of `data`."""
    nodes = get_node_names(data)
    if nodes is None or not hasattr(labels, "iloc") or labels.shape[1:] not in ((), (1,)):
        return labels
    # An index that is named after a column, or has other values, refers to an identifier column.
    if labels.index.name in getattr(data, "columns", ()) or not labels.index.isin(nodes).all():
        return labels
    return align_to_nodes(labels, nodes, "the labels", allow_missing=True).to_numpy(object).ravel().tolist()


def _load_input(data: Any) -> Any:
    """Return `data` as a decompressed `File` if it is a path or a file, and otherwise unchanged."""
    data = File.from_path(data) if isinstance(data, str | os.PathLike) else data
    return data.decompress() if isinstance(data, File) else data


def _read_input(data: Any, options: Options, source: ParsedDomain | None, has_separate_labels: bool) -> ParsedDomain:
    if isinstance(data, str | os.PathLike) and Path(data).is_dir():
        return images.read_image_directory(Path(data))
    data = _load_input(data)
    if isinstance(data, File):
        parsed = _read_file(data, options, source, has_separate_labels)
        parsed.notes += data.notes
        return parsed
    if is_anndata(data):
        return anndata_files.parse_anndata(data, options, source, has_separate_labels)
    if hasattr(data, "adj"):
        return graph_files.parse_graph(data, options, source, has_separate_labels)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        limits.check_shape(*data.shape)
        table = orient_table(make_table_from_frame(data), options)
        parsed = _parse_any_table(table, options, source, has_separate_labels)
        return _record_options(parsed, {"samples", "decimal"})
    if hasattr(data, "n_vertices"):
        data = {"network": data.W}
    elif not isinstance(data, Mapping):
        data = arrays.name_matrix(data)
    return _parse_named_arrays(data, options, source, has_separate_labels)


def _read_file(file: File, options: Options, source: ParsedDomain | None, has_separate_labels: bool) -> ParsedDomain:
    if not file.content:
        raise InputError("The file is empty.")
    for suffixes, hint in _UNSUPPORTED_FORMAT_HINTS.items():
        if file.suffix in suffixes.split():
            raise InputError(f"The file type {file.suffix} is not supported as a domain. {hint}")
    if file.suffix == ".zip":
        return images.read_image_archive(file)
    if file.suffix == ".h5ad":
        return anndata_files.parse_anndata(anndata_files.load_h5ad(file), options, source, has_separate_labels)
    if file.suffix in graph_files.GRAPH_SUFFIXES:
        graph = graph_files.load_graph(file, options.encoding)
        parsed = graph_files.parse_graph(graph, options, source, has_separate_labels)
        return _record_options(parsed, {"decimal", "encoding"} if file.suffix == ".gml" else {"decimal"})
    if file.suffix in ARRAY_SUFFIXES:
        named_arrays = arrays.load_arrays(file)
        if domain_keys := names.split_task_keys(named_arrays):
            named_arrays = {
                stem: named_arrays[key] for stem, key in domain_keys["source" if source is None else "target"].items()
            }
        if not named_arrays and file.notes:
            raise InputError(" ".join(["The file contains no arrays.", *file.notes]))
        return _parse_named_arrays(named_arrays, options, source, has_separate_labels)
    if libsvm.is_libsvm(file):
        return libsvm.read_libsvm(file, options, source)
    may_be_network = (
        has_separate_labels or options.use == "network" or (source is not None and source.kind == "network")
    )
    if file.suffix in EDGE_SUFFIXES or (may_be_network and networks.is_edge_list(file, options)):
        return _record_options(networks.parse_edge_table(networks.read_edges(file, options), options), TEXT_OPTIONS)
    expected_names = [name for name in (options.label, options.target_label, options.truth, options.id) if name]
    expected_names += source.columns if source else []
    table = read_table(file, options, expected_names, "sheet" if source is None else "target_sheet")
    return _record_options(_parse_any_table(table, options, source, has_separate_labels), list_table_options(file))


def _parse_named_arrays(
    named_arrays: Mapping[str, Any], options: Options, source: ParsedDomain | None, has_separate_labels: bool
) -> ParsedDomain:
    if has_separate_labels:  # these options then select columns of the label file, unless they name an array
        absent = [name for name in ("label", "target_label", "truth") if getattr(options, name) not in named_arrays]
        unset_options: dict[str, Any] = dict.fromkeys(absent)
        options = replace(options, **unset_options)
    parsed = arrays.parse_arrays(named_arrays, options, source)
    # The label count overrides `samples`, which may be meant for the other domain.
    return _record_options(parsed, {"samples"} if parsed.transposed == (options.samples == "columns") else ())


def _parse_any_table(
    table: Table, options: Options, source: ParsedDomain | None, has_separate_labels: bool
) -> ParsedDomain:
    """Parse `table` as an edge list, an adjacency matrix or a table of samples."""
    if networks.is_edge_table(table, has_separate_labels):
        return networks.parse_edge_table(table, options)
    if network := parse_adjacency_table(table, options, source, has_separate_labels):
        return network
    parsed = parse_table(table, options, source, has_separate_labels)
    required_columns = set(parsed.feature_names or ())
    # A row may omit a trailing blank label, but a numeric source label could have shifted into a feature unnoticed.
    if source is None and parsed.label_name and is_number(next(filter(None, parsed.labels or ()), "")):
        required_columns.add(parsed.label_name)
    check_short_rows(table, required_columns)
    return parsed


def _record_options(parsed: ParsedDomain, option_names: Collection[str]) -> ParsedDomain:
    parsed.applied_options = {*parsed.applied_options, *option_names}
    return parsed
