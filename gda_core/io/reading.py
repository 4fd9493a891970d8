"""Conversion of input files to a task. Python, the command line and the dashboard all use this path."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gda_core._utils.threads import map_in_threads
from gda_core.data import names
from gda_core.data.domain import Domain, convert_to_continuous
from gda_core.data.extraction import resolve_columns
from gda_core.data.labels import compute_known_mask, find_classes
from gda_core.data.matrices import is_anndata
from gda_core.data.preprocessor import fit_features
from gda_core.data.problem import validate_classes
from gda_core.data.task import Task
from gda_core.data.transform import FeatureTransform
from gda_core.errors import InputError, ParameterError, prefix_errors
from gda_core.io.files import ARRAY_SUFFIXES, File, list_input_paths
from gda_core.io.formats import align_domains, get_input_name, list_selectable_names, preload_table, read_domain
from gda_core.io.inference.classes import unify_labels
from gda_core.io.inference.real_labels import check_label_type, parse_real_labels
from gda_core.io.option_checks import check_options_apply
from gda_core.io.options import Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers import arrays
from gda_core.io.summary import Summary, summarize_domain
from gda_core.parameters import LABELS_PER_CLASS
from gda_core.registry import resolve_method_name

_REVEALED_REAL_LABEL_COUNT = 10


@dataclass(frozen=True, eq=False)
class ReadTask(Task):
    """A task with metadata about the files that it was read from.

    Attributes
    ----------
    identifiers : mapping of str to list of str
        The identifier columns of the target.
    summaries : tuple of Summary
        How the source and the target were parsed.
    notes : tuple of str
        Decisions and warnings that concern both domains.
    arguments : mapping or None
        The `read_task` arguments that reproduce the task, or None if it was not read from files.
    paths : tuple of Path
        The input files, which no output may overwrite.
    target_input : object
        The target's file or object if it is AnnData, to which predictions can be added; otherwise None.
    """

    identifiers: Mapping[str, list[str]] = field(default_factory=dict)
    summaries: tuple[Summary, ...] = ()
    notes: tuple[str, ...] = ()
    arguments: Mapping[str, Any] | None = None
    paths: tuple[Path, ...] = ()
    target_input: Any = None

    @property
    def transform(self) -> FeatureTransform | None:
        """The function that applies the target's preprocessing to new rows. ``predict`` calls it on a DataFrame."""
        return self.target.transform

    def describe(self) -> str:
        """Return a report of how the files were parsed."""
        return "\n".join([*map(str, self.summaries), *self.notes])


def read_task(
    source: Any, target: Any = None, *, source_labels: Any = None, target_labels: Any = None, **options: Any
) -> ReadTask:
    """Read a source and a target into a task.

    Column roles, number formats and class spellings are inferred; ``task.describe()`` reports each decision.
    A fully labelled target is returned unlabelled, with its labels as ``truth``: call ``task.reveal`` to label a
    few nodes.

    Parameters
    ----------
    source : str, path-like, DataFrame, AnnData, array, sparse matrix, dict of arrays or graph
        The labelled domain. A path is a table, an array file, an AnnData file, a network, or a zip archive or
        directory of images; docs/file-formats.md lists the formats. A graph is a NetworkX or PyGSP graph. A square
        sparse matrix is an adjacency matrix; any other matrix has shape (n_samples, n_features).
    target : same types as source, default=None
        The domain to classify. If None, `source` must contain both domains (``X_source``, ``y_source``,
        ``X_target``, ``y_target``).
    source_labels : str, path-like, DataFrame, mapping or array-like of shape (n_samples,), default=None
        Source labels that are stored separately from the data. A mapping is from identifier to label.
    target_labels : same types as source_labels, default=None
        Target labels that are stored separately from the data.
    **options : dict
        Overrides for the inference, described in docs/own-data.md. A column is a name or a 1-based index.

        - Those of `Preprocessor`: column roles, missing values, unknown labels, scaling and the metric.
        - ``label``, ``target_label``, ``truth`` : column, default=None (inferred).
        - ``label_type`` : {"auto", "classes", "real"}, default="auto" (classes, unless they look continuous).
        - ``new_classes`` : {"refuse", "allow"}, default="refuse".
        - ``hide_labels``, ``header`` : {"auto", "yes", "no"}, default="auto".
        - ``use`` : {"auto", "network", "features", "both"}, default="auto" (all that the input has).
        - ``samples`` : {"auto", "rows", "columns"}, default="auto".
        - ``encoding``, ``sheet``, ``target_sheet``, ``embedding`` : str, default=None.

    Returns
    -------
    ReadTask
        A `Task` that also has ``describe()``, the target's ``identifiers``, and ``transform``, which applies the
        target's preprocessing to new rows.

    Raises
    ------
    ParameterError
        If the data is ambiguous. The ``parameter`` attribute names the option that resolves the ambiguity.
    InputError
        If an input is unreadable, is invalid or exceeds a size limit.

    Examples
    --------
    >>> import pandas as pd
    >>> source = pd.DataFrame({"mass": [4.1, 7.9, 3.8, 8.4], "label": ["cat", "dog", "cat", "dog"]})
    >>> target = pd.DataFrame({"id": ["a", "b", "c"], "mass": [5.0, 8.2, 9.1], "label": ["Cat", None, "dog"]})
    >>> task = read_task(source, target)
    >>> task.target.y.tolist()
    ['cat', None, 'dog']
    >>> task.identifiers
    {'id': ['a', 'b', 'c']}
    """
    read_options = Options(**options)
    inputs = {"source": source, "target": target, "source_labels": source_labels, "target_labels": target_labels}
    name = get_input_name(source, "source") + ("" if target is None else " → " + get_input_name(target, "target"))
    if target is None:
        with prefix_errors(name):
            source, target = _split_task_file(source)
    with ThreadPoolExecutor(1) as executor:
        preloaded_target = executor.submit(preload_table, target, target_labels, read_options)
        parsed_source = _read_source(source, source_labels, target, read_options)
    parsed_target = read_domain(preloaded_target.result(), target_labels, read_options, parsed_source)
    check_options_apply(read_options, parsed_source, parsed_target)
    (y_source, y_target, truth), notes = _convert_labels(
        parsed_source.labels, parsed_target.labels, parsed_target.truth, read_options
    )
    assert y_source is not None
    align_domains(parsed_source, parsed_target)
    group = parsed_source, parsed_target
    transforms, feature_names, feature_notes = fit_features(
        group, (y_source, y_target, y_target if truth is None else truth), read_options
    )
    notes += feature_notes
    domain_arguments = list(zip(group, (y_source, y_target), transforms, feature_names, strict=True))
    domains = tuple(map_in_threads(lambda arguments: _make_domain(*arguments), domain_arguments))
    is_continuous = domains[0].is_continuous
    domains = (domains[0], convert_to_continuous(domains[1])) if is_continuous else domains
    validate_classes(domains[1], domains[0])
    summaries = tuple(map(summarize_domain, ("Source", "Target"), group, domains))

    settings = {"method": resolve_method_name(None, is_continuous), "labels_per_class": 0}
    target_domain = domains[1]
    if _should_hide_labels(parsed_target, domains[0], target_domain, read_options):
        truth, target_domain = y_target if truth is None else truth, target_domain.with_labels(None)
        settings["labels_per_class"] = _REVEALED_REAL_LABEL_COUNT if is_continuous else LABELS_PER_CLASS.default
        amount = "a few" if is_continuous else "a few of each class"
        notes.append(f"The target's labels are kept for scoring, and only {amount} are revealed.")
        if domains[0].known.mean() < 0.5:
            notes.append("The source has few labels and the target has many. Are the two files swapped?")
    elif truth is not None and not target_domain.known.any():
        notes.append("The target has no labels. To reveal a few of its true classes, set the labels per class.")
    if truth is not None and not compute_known_mask(truth).any():
        truth = None
    return ReadTask(
        name,
        domains[0],
        target_domain,
        truth,
        settings,
        identifiers=parsed_target.identifiers,
        summaries=summaries,
        notes=tuple(notes),
        arguments=_get_read_arguments(inputs, read_options),
        paths=list_input_paths(inputs.values()),
        target_input=target if is_anndata(target) or ".h5ad" in parsed_target.name.lower() else None,
    )


def summarize_source(source: Any, labels: Any = None, **options: Any) -> Summary:
    """Summarize `source` and its separate `labels` without a target."""
    read_options = Options(**options)
    parsed = read_domain(source, labels, read_options)
    (y, _, _), notes = _convert_labels(parsed.labels, None, None, read_options)
    parsed.notes += notes
    # Options may name columns of the target, which is not known yet.
    defaults = Options(missing=read_options.missing, keep=sorted(resolve_columns(read_options.keep, parsed.columns)))  # type: ignore[arg-type]
    (transform,), (feature_names,), _ = fit_features([parsed], [y], defaults)
    return summarize_domain("Source", parsed, _make_domain(parsed, y, transform, feature_names))


def is_task_file(data: Any) -> bool:
    """Return whether `data` contains both domains."""
    try:
        return bool(_split_task_file(data))
    except InputError:
        return False


def _split_task_file(data: Any) -> tuple[Any, Any]:
    """Return the source arrays and the target arrays of `data`."""
    if isinstance(data, str | os.PathLike) and not Path(data).is_dir():
        data = File.from_path(data)
    named_arrays = arrays.load_arrays(data) if isinstance(data, File) and data.suffix in ARRAY_SUFFIXES else data
    if isinstance(named_arrays, Mapping) and (domain_keys := names.split_task_keys(named_arrays)):
        source, target = ({stem: named_arrays[key] for stem, key in keys.items()} for keys in domain_keys.values())
        return source, target
    raise InputError("A target is needed, unless the source is a task file (X_source, y_source, X_target, y_target).")


def _read_source(source: Any, labels: Any, target: Any, options: Options) -> ParsedDomain:
    """Read `source`. If it has no header, `options.label` may be the name of that column in `target`."""
    try:
        return read_domain(source, labels, options)
    except ParameterError as error:
        if (
            error.parameter != "label"
            or not options.label
            or not all(isinstance(data, str | os.PathLike | File) for data in (source, target))
        ):
            raise
        source_columns, target_columns = (
            [column.name for column in list_selectable_names(data, is_target, **options.get_non_default_values())]
            for data, is_target in ((source, False), (target, True))
        )
        label = names.resolve_name(options.label, target_columns)
        if label is None or source_columns != [f"column {index + 1}" for index in range(len(target_columns))]:
            raise
        return read_domain(source, labels, replace(options, label=str(target_columns.index(label) + 1)))


def _convert_labels(
    source: list[str] | None, target: list[str] | None, truth: list[str] | None, options: Options
) -> tuple[list[np.ndarray | None], list[str]]:
    """Convert the label text to real values or to classes, as `options.label_type` selects. Also return notes."""
    columns = [None if texts is None else np.fromiter(texts, object, len(texts)) for texts in (source, target, truth)]
    if options.label_type == "real":
        return parse_real_labels(columns, options), []
    if options.label_type == "auto":
        check_label_type(columns)
    return unify_labels(columns, options)


def _make_domain(
    parsed: ParsedDomain,
    y: np.ndarray | None,
    transform: FeatureTransform | None,
    feature_names: tuple[str, ...] | None,
) -> Domain:
    id_column = next(iter(parsed.identifiers.values()), None)
    ids = np.arange(1, parsed.n_rows + 1) if id_column is None else np.fromiter(id_column, object, len(id_column))
    X = None if transform is None else transform.apply(parsed.X, parsed.name)
    is_continuous = y is not None and y.dtype.kind == "f"
    with prefix_errors(parsed.name):
        domain = Domain(X, y, graph=parsed.graph, ids=ids, images=parsed.images, continuous=is_continuous)
    domain.feature_names, domain.transform, domain.is_preprocessed = feature_names, transform, True
    return domain


def _should_hide_labels(parsed: ParsedDomain, source: Domain, target: Domain, options: Options) -> bool:
    """Return whether to use the labels of `target` for scoring only. By default, do so if it is fully labelled."""
    if options.hide_labels != "auto":
        return options.hide_labels == "yes" and bool(target.known.any())
    is_fully_labelled = target.known.any() and target.n_nodes - target.known.sum() <= parsed.n_ambiguous
    if target.is_continuous:
        return bool(is_fully_labelled)
    if is_fully_labelled and len(classes := find_classes(target.y).tolist()) == 1:
        raise ParameterError(
            "target_label",
            f"{parsed.name}: Every row has the label {names.format_names(classes)}. If it is a placeholder, "
            "clear the column or set target_label to 'none'.",
        )
    if is_fully_labelled and 0 in classes and np.mean(target.y == 0) > max(0.75, np.mean(source.y == 0) + 0.3):
        raise ParameterError(
            "hide_labels",
            f"{parsed.name}: {np.mean(target.y == 0):.0%} of the rows have the label 0, against "
            f"{np.mean(source.y == 0):.0%} in the source. If 0 stands for unknown, clear those cells. "
            "If the labels are correct, set hide_labels to 'yes'.",
        )
    return bool(is_fully_labelled)


def _get_read_arguments(inputs: dict[str, Any], options: Options) -> dict[str, Any] | None:
    """Return the `read_task` arguments that reproduce the call, or None unless all `inputs` are files."""
    files = {argument: value for argument, value in inputs.items() if value is not None}
    if not all(isinstance(value, str | os.PathLike | File) for value in files.values()):
        return None
    filenames = {argument: get_input_name(value, argument) for argument, value in files.items()}
    if len(set(filenames.values())) < len(set(files.values())):  # files with the same name cannot share a directory
        return None
    return filenames | options.get_non_default_values()
