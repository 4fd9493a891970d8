"""Assignment of table columns to the roles feature, label, truth and identifier."""

import numpy as np

from gda_core.data import names
from gda_core.data.cells import factorize_column
from gda_core.data.classes import UNKNOWN_MARKERS, make_class_key
from gda_core.data.extraction import extract_features, parse_candidate_columns, resolve_columns
from gda_core.data.roles import REASON_DATE, REASON_IDENTIFIER, REASON_TEXT, is_mostly_unique
from gda_core.data.table import Table
from gda_core.errors import InputError, ParameterError
from gda_core.io import limits
from gda_core.io.inference.rows import drop_non_data_rows, has_summary_row
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import ParsedDomain


def parse_table(
    table: Table,
    options: Options,
    source: ParsedDomain | None,
    has_separate_labels: bool,
    require_features: bool = True,
) -> ParsedDomain:
    """Parse `table` as the source, or as the target if `source` is given."""
    limits.check_shape(len(table.line_numbers), len(table.columns))
    is_header_shared = source is not None and source.is_table and _share_header(table, source, options)
    drop_non_data_rows(table)
    columns = list(table.columns)
    truth = _find_truth_column(columns, options) if source is not None else None
    label = None if has_separate_labels else _find_label_column(table, options, source, truth)
    parsed = ParsedDomain("table", label_name=label, truth_name=truth, notes=table.notes)
    kept = resolve_columns([*options.keep, *options.categorical], columns)
    if conflicts := kept & {label, truth}:
        raise ParameterError(
            "keep",
            f"{names.format_names(conflicts)} contains labels, so keep and categorical cannot include it.",
        )
    values = parse_candidate_columns(table, options, (label, truth))
    if has_summary_row(table, values):
        values = {name: column[:-1] for name, column in values.items()}
        table.filter_rows(table.line_numbers < table.line_numbers[-1])
    extract_features(parsed, table, values, options, source)
    parsed.has_names |= is_header_shared
    parsed.excluded_columns = {
        name: reason for name, reason in parsed.excluded_columns.items() if name not in (label, truth)
    }
    if parsed.X is None and require_features:
        raise InputError(f"There is no feature column; the columns are {names.format_names(columns)}.")
    _check_no_units_row(table, parsed)
    if source is not None and label is None and not has_separate_labels and options.target_label != NO_COLUMN:
        _check_for_unrecognized_labels(table, [name for name in values if name not in kept], parsed, source)
    parsed.labels, parsed.truth = (_get_label_text(table, name) if name else None for name in (label, truth))
    id_columns = resolve_columns([options.id], columns) or _find_identifier_columns(table, parsed)
    parsed.identifiers = {name: table.get_strings(name) for name in id_columns}
    return parsed


def _check_no_units_row(table: Table, parsed: ParsedDomain) -> None:
    """Reject a first row that has only placeholders, such as '-', under the features: it would be imputed."""
    if (
        not table.has_header
        or parsed.X is None
        or not all(
            np.isnan(column[0]) for name, column in parsed.get_columns().items() if name not in parsed.categories
        )
    ):
        return
    if any(
        table.get_strings(name, 1)[0] in ("-", "–", ".")
        for name in parsed.feature_names or ()
        if name not in parsed.categories
    ):
        raise InputError(
            f"In {table.format_location(0)}, no numeric feature has a value. If this row contains units, remove it."
        )


def _get_label_text(table: Table, name: str) -> list[str]:
    indices, values = factorize_column(table.columns[name])
    return np.array(values, object)[indices].tolist()


def _share_header(table: Table, source: ParsedDomain, options: Options) -> bool:
    """If the target `table` or `source` has no header, name its columns after the other's. Return whether it did.

    The widths must match, except that the target may lack the label column.
    """
    if table.has_header and (source.has_names or names.are_numbers(source.feature_names or ())):
        return False
    columns_without_label = [name for name in source.columns if name != source.label_name]
    header = next(
        (header for header in (source.columns, columns_without_label) if len(header) == len(table.columns)), None
    )
    if header is None:
        return False
    if table.has_header:
        source.rename_columns(dict(zip(header, table.columns, strict=True)))
        _replace_header_note(source.notes, "target")
        return True
    if options.target_label == NO_COLUMN and header is source.columns and source.label_name:
        return False
    new_names = dict(zip(table.columns, header, strict=True))
    table.columns = {new_names[name]: column for name, column in table.columns.items()}
    table.empty_columns = {new_names[name] for name in table.empty_columns}
    table.unnamed_columns = table.unnamed_columns & set(header) | table.empty_columns
    table.has_header = source.has_names = True
    _replace_header_note(table.notes, "source")
    return True


def _replace_header_note(notes: list[str], domain_name: str) -> None:
    notes[:] = [note for note in notes if not note.startswith("There is no header row")]
    notes.append(f"There is no header row, so the {domain_name}'s column names are used, in order.")


def _resolve_column(name: str, columns: list[str], option: str) -> str:
    if (column := names.resolve_name(name, columns)) is None:
        raise ParameterError(
            option, f"There is no column '{name}' for {option}; the columns are {names.format_names(columns, 20)}."
        )
    return column


def _find_truth_column(columns: list[str], options: Options) -> str | None:
    if options.truth:
        return None if options.truth == NO_COLUMN else _resolve_column(options.truth, columns, "truth")
    assigned = {
        names.resolve_name(name, columns) for name in (options.target_label or options.label, *options.ignore) if name
    }
    return next(
        (name for name in columns if names.make_name_key(name) in names.TRUTH_NAMES and name not in assigned), None
    )


def _find_label_column(table: Table, options: Options, source: ParsedDomain | None, truth: str | None) -> str | None:
    columns = list(table.columns)
    if source is None:
        label = (
            _resolve_column(options.label, columns, "label")
            if options.label
            else _find_conventional_label_column(table, columns, "label")
        )
        label = label or next((name for name in columns if names.make_name_key(name) in names.TRUTH_NAMES), None)
        if label is None:
            hint = f"one of {names.format_names(columns, 20)}" if table.has_header else "its column number"
            if candidates := _list_label_candidates(table):
                hint += f" (probably {candidates[0]})"
            if not table.has_header and len(columns) <= 3:
                hint += " or, if this is an edge list, provide its label file"
            raise ParameterError("label", f"No label column was found. Set label to {hint}.")
        return label
    if options.target_label == NO_COLUMN:
        return None
    if options.target_label:
        label = _resolve_column(options.target_label, columns, "target_label")
    elif not table.has_header:
        raise ParameterError("target_label", "There is no header row. Set target_label to a column number or 'none'.")
    else:
        source_label = (source.label_name if source.is_table else options.label) or ""
        label = names.match_column_names([source_label], columns).get(source_label)
        source_columns = {names.fold_case(name) for name in source.columns} if source.is_table else set()
        label = label or _find_conventional_label_column(
            table, [name for name in columns if names.fold_case(name) not in source_columns], "target_label"
        )
    return None if label == truth else label  # true classes must never be passed to a fit


def _list_label_candidates(table: Table) -> list[str]:
    """Describe those of the last and the first column that have few enough distinct values to be classes."""
    last_column = next(name for name in reversed(table.columns) if name not in table.empty_columns)
    return [
        f"'{option_value}', which has {names.format_names(sorted(values), 5)}"
        for option_value, name in (("last", last_column), ("1", table.first_column))
        if 2 <= len(values := factorize_column(table.columns[name])[1]) <= max(2, len(table.line_numbers) / 4)
    ]


def _find_conventional_label_column(table: Table, columns: list[str], option: str) -> str | None:
    """Return the entry of `columns` with a conventional label name. Next to a column x, y is a coordinate."""
    has_x_column = any(names.make_name_key(name) == "x" for name in table.columns)
    for label_names in names.LABEL_NAMES[: 2 if has_x_column else 3]:
        candidates = [name for name in columns if names.make_name_key(name) in label_names]
        if len(candidates) > 1:
            raise ParameterError(
                option,
                f"Several columns could contain the labels. Set {option} to one of {names.format_names(candidates)}.",
            )
        if candidates:
            return candidates[0]
    return None


def _find_identifier_columns(table: Table, parsed: ParsedDomain) -> list[str]:
    """Return the identifier columns. If none is unique, add the first unique text or date column."""
    id_columns = [name for name, reason in parsed.excluded_columns.items() if reason == REASON_IDENTIFIER]
    if not any(is_mostly_unique(table.columns[name]) for name in id_columns):
        text_columns = [
            name for name, reason in parsed.excluded_columns.items() if reason in (REASON_TEXT, REASON_DATE)
        ]
        id_columns += [name for name in text_columns if is_mostly_unique(table.columns[name])][:1]
    parsed.excluded_columns |= dict.fromkeys(id_columns, REASON_IDENTIFIER)
    return [name for name in table.columns if name in id_columns]


def _check_for_unrecognized_labels(
    table: Table, candidates: list[str], parsed: ParsedDomain, source: ParsedDomain
) -> None:
    """Raise an error if one of `candidates` seems to contain labels, which would be lost or used as a feature."""
    classes = {make_class_key(label) for label in set(source.labels or ())} - UNKNOWN_MARKERS
    shared_columns = names.match_column_names(candidates, source.columns)
    target_only_columns = [name for name in candidates if name not in shared_columns]
    for name in target_only_columns:
        reason = REASON_TEXT if name in parsed.categories else parsed.excluded_columns.get(name)
        # Among many target-only numeric columns, some would contain only 0 and 1 by chance.
        if reason == REASON_TEXT or (reason is None and len(target_only_columns) <= 3):
            value_keys = set(map(make_class_key, factorize_column(table.columns[name])[1])) - UNKNOWN_MARKERS
            if value_keys & classes if reason else len(value_keys) > 1 and value_keys - {"-1"} <= classes:
                raise ParameterError(
                    "target_label",
                    f"There is no column '{source.label_name}', but '{name}' may contain the labels. "
                    f"Set target_label to '{name}' or 'none'.",
                )
