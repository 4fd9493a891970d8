"""Selection of the label and truth columns among annotations: node attributes, a label file or AnnData's obs."""

from collections.abc import Collection, Iterable

from gda_core.data import names
from gda_core.data.numbers import is_number
from gda_core.data.table import Table
from gda_core.errors import ParameterError
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import ParsedDomain


def select_label_columns(
    parsed: ParsedDomain,
    table: Table,
    candidates: list[str],
    options: Options,
    source: ParsedDomain | None,
    default_label: str | None = None,
) -> None:
    """Set the labels and truth of `parsed` from the `candidates` among the columns of `table`.

    `default_label` is used if no option and no conventional name selects a column.
    """

    def resolve_option(option: str) -> str | None:
        name = getattr(options, option)
        if name == NO_COLUMN:
            return None
        column = names.resolve_name(name, list(table.columns))
        if column not in candidates and (source is None or option != "label"):
            raise ParameterError(
                option,
                f"There is no column '{name}' for {option}; the columns are {names.format_names(candidates, 20)}.",
            )
        return column if column in candidates else None

    truth = None
    if source is not None:
        truth = resolve_option("truth") if options.truth else _find_name(candidates, [names.TRUTH_NAMES])
    option = "target_label" if source is not None and options.target_label else "label"
    label = resolve_option(option) if getattr(options, option) else None
    if label is None and getattr(options, option) != NO_COLUMN:
        # In a target, a column is guessed only if it is the only one.
        default_label = default_label if source is None or len(set(candidates) - {truth}) == 1 else None
        label = _infer_label([name for name in candidates if name != truth], default_label, source)
        if label is None and source is not None and default_label and _has_classes(table, default_label, source):
            # Numeric classes cannot be told from the values of a source feature that has the same name.
            is_feature = default_label in (source.feature_names or ()) and default_label not in source.categories
            label = None if is_feature and all(map(is_number, set(source.labels or ()) - {""})) else default_label
        if label and label == default_label and len(candidates) > 1:
            parsed.notes.append(f"The labels were inferred to be '{label}'. To use another column, set label.")
    if label and label != truth:
        parsed.label_name, parsed.labels = label, table.get_strings(label)
    elif source is not None and getattr(options, option) != NO_COLUMN:
        _check_for_unrecognized_labels(table, [name for name in candidates if name != truth], source)
    if truth:
        parsed.truth_name, parsed.truth = truth, table.get_strings(truth)


def _find_name(columns: Collection[str], name_groups: Iterable[Collection[str]]) -> str | None:
    return next((name for group in name_groups for name in columns if names.make_name_key(name) in group), None)


def _infer_label(candidates: list[str], default_label: str | None, source: ParsedDomain | None) -> str | None:
    if source is not None:
        # A column that the source has in another role is not the target's label.
        source_label = names.fold_case(source.label_name or "")
        other_columns = set(map(names.fold_case, source.columns)) - {source_label}
        candidates = [name for name in candidates if names.fold_case(name) not in other_columns]
        if label := next((name for name in candidates if names.fold_case(name) == source_label), None):
            return label
    has_x_column = _find_name(candidates, [{"x"}]) is not None  # then y is a coordinate
    label = _find_name(candidates, names.LABEL_NAMES[: 2 if has_x_column else 3])
    label = label or (default_label if default_label in candidates else None)
    if label is None and candidates and source is None:
        raise ParameterError(
            "label", f"No label column was found. Set label to one of {names.format_names(candidates, 20)}."
        )
    return label


def _has_classes(table: Table, name: str, source: ParsedDomain) -> bool:
    """Return whether most distinct values in column `name` of `table` are classes of `source`."""
    classes = set(map(names.fold_case, set(source.labels or ())))
    values = set(map(names.fold_case, set(table.get_strings(name)))) - {""}
    return 2 * len(values & classes) > len(values)


def _check_for_unrecognized_labels(table: Table, candidates: list[str], source: ParsedDomain) -> None:
    """Raise an error if a target-only column among `candidates` holds the classes of `source`."""
    for name in [name for name in candidates if name not in source.columns]:
        if _has_classes(table, name, source):
            raise ParameterError(
                "target_label", f"The column '{name}' may contain the labels. Set target_label to '{name}' or 'none'."
            )
