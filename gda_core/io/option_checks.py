"""Rejection of the reader options that would have no effect on the inputs."""

from gda_core.data import names
from gda_core.errors import ParameterError
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import ParsedDomain

# The options that apply to only some formats, and those formats.
_FORMAT_OPTIONS = {
    "sheet": "a workbook",
    "embedding": "an AnnData",
    "samples": "a table, or to a feature array whose label count allows it",
    "header": "delimited text or a workbook",
    "decimal": "a table or an edge list",
    "encoding": "a text file",
}


def check_options_apply(options: Options, source: ParsedDomain, target: ParsedDomain) -> None:
    """Raise a `ParameterError` if one of `options` has no effect on the formats of `source` and `target`."""
    values = options.get_non_default_values()
    applied_options = source.applied_options | target.applied_options
    if options.samples == "rows" and not (source.transposed and target.transposed):  # true of every other format
        applied_options.add("samples")
    for option, description in _FORMAT_OPTIONS.items():
        if option in values and option not in applied_options:
            raise ParameterError(
                option, f"{option}={values[option]!r} applies only to {description}; neither input is one."
            )
    if options.target_sheet and "sheet" not in target.applied_options:
        raise ParameterError("target_sheet", f"target_sheet is set, but {target.name} is not a workbook.")
    has_edges = source.graph is not None or target.graph is not None
    has_features = source.X is not None or target.X is not None
    if options.use in ("network", "both") and not has_edges:
        raise ParameterError(
            "use", f"use={options.use!r} needs an edge list, a graph or a square matrix; neither input is one."
        )
    if options.use in ("features", "both") and not has_features:
        raise ParameterError("use", f"use={options.use!r} needs features or node attributes; neither input has any.")
    _check_label_options(options, source, target)
    _check_ignored_columns(options, source, target)


def _check_label_options(options: Options, source: ParsedDomain, target: ParsedDomain) -> None:
    """Reject an option for a label column that selects none, as with images or a label file of one column."""
    if options.truth not in (None, NO_COLUMN) and target.truth is None:
        available = names.format_names(target.columns, 20)
        raise ParameterError(
            "truth", f"{target.name}: There is no column '{options.truth}' for truth; the columns are {available}."
        )
    for option, domains in (("label", (source, target)), ("target_label", (target,))):
        name = getattr(options, option)
        if name and (option, name) != ("target_label", NO_COLUMN) and not any(_is_label(name, d) for d in domains):
            label_name = domains[0].label_name
            raise ParameterError(
                option,
                f"{option}={name!r} selects no label column of {domains[0].name}"
                + (f", whose labels are '{label_name}'." if label_name else "."),
            )


def _is_label(name: str, parsed: ParsedDomain) -> bool:
    label_names = list(filter(None, (parsed.label_name, parsed.truth_name)))
    return names.resolve_name(name, parsed.columns) in label_names or bool(
        names.match_column_names([name], label_names)
    )


def _check_ignored_columns(options: Options, source: ParsedDomain, target: ParsedDomain) -> None:
    """Reject an entry of `options.ignore` that selects only an array or a column of an adjacency matrix."""
    for name in options.ignore:
        columns = [(names.resolve_name(name, parsed.columns), parsed) for parsed in (source, target)]
        is_required = [column in parsed.required_columns for column, parsed in columns if column]
        if is_required and all(is_required):
            raise ParameterError(
                "ignore",
                f"ignore={name!r} selects an array or a node of an adjacency matrix; it applies only to the columns "
                "of a table and to named features.",
            )
