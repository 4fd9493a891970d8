"""Extraction of the feature columns of a table."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain

import numpy as np

from gda_core.data import cells, names, roles
from gda_core.data.features import Features
from gda_core.data.numbers import parse_columns
from gda_core.data.options import NO_COLUMN, PreprocessingOptions
from gda_core.data.table import Table
from gda_core.errors import ParameterError


def resolve_columns(option_values: Iterable[str | None], columns: list[str]) -> set[str]:
    """Return the entries of `columns` that the names or numbers in `option_values` select."""
    resolved = (names.resolve_name(value, columns) for value in option_values if value and value != NO_COLUMN)
    return set(filter(None, resolved))


def parse_candidate_columns(
    table: Table, options: PreprocessingOptions, label_columns: Collection[str | None] = ()
) -> dict[str, np.ndarray]:
    """Parse the columns of `table` that may be features as numbers, with NaN for every other cell."""
    assigned = {*label_columns, *table.empty_columns, *resolve_columns([options.id, *options.ignore], [*table.columns])}
    candidates = {name: column for name, column in table.columns.items() if name not in assigned}
    return parse_columns(candidates, options.decimal, table.separator, table.format_location)


def extract_features(
    features: Features,
    table: Table,
    values: Mapping[str, np.ndarray],
    options: PreprocessingOptions,
    source: Features | None,
) -> None:
    """Fill `features` from `table`, whose candidate columns were parsed as `values`.

    If `table` is the target, a column has the same type as in the features `source`.
    """
    columns = features.columns = list(table.columns)
    features.is_table = True
    features.has_names = table.has_header and columns[len(table.index_columns) :] != _make_default_names(table)
    kept, categorical = (resolve_columns(option, columns) for option in (options.keep, options.categorical))
    features.excluded_columns |= dict.fromkeys(resolve_columns([options.id], columns), roles.REASON_IDENTIFIER)
    ignored = resolve_columns(options.ignore, columns)
    features.excluded_columns |= {name: "ignored by request" for name in columns if name in ignored}
    features.input_names = [
        name
        for name in columns
        if (name in values or name in features.excluded_columns) and name not in table.index_columns
    ]
    source = source or Features()
    source_names = names.match_column_names(columns, source.feature_names or [])
    feature_columns = {}
    for name, numbers in values.items():
        source_name = source_names.get(name)
        reason = roles.find_exclusion_reason(table, name, numbers, source_name is not None, options)
        if name in categorical or source_name in source.categories:
            is_categorical = True
        elif source_name is None and (name in kept or reason in (None, roles.REASON_TEXT)):
            is_text = reason == roles.REASON_TEXT
            is_categorical = (is_text and name in kept) or roles.is_categorical(table, name, numbers, is_text, options)
        else:
            is_categorical = False
        if is_categorical and not np.isnan((encoded := cells.encode_categories(table, name, options))[0]).all():
            column, features.categories[name] = encoded
        elif reason and name not in kept:
            features.excluded_columns[name] = reason
            continue
        else:
            column = cells.clean_numbers(table, name, numbers, options)
            cells.check_no_sentinel(name, column, options)
        if options.missing == "refuse":
            cells.check_no_missing_values(table, name, column)
        if np.isnan(column).all():
            features.excluded_columns[name] = roles.REASON_EMPTY
        else:
            feature_columns[name] = column
    if feature_columns:
        features.X, features.feature_names = np.array(list(feature_columns.values())).T, list(feature_columns)
        _note_suspect_data(features, kept, options)


def check_columns_exist(options: PreprocessingOptions, *domains: Features) -> None:
    """Reject unknown column names in `options`: a misspelled name would leave a column among the features."""
    all_columns = [[*domain.columns, *(() if domain.is_table else domain.feature_names or ())] for domain in domains]
    for option in ("ignore", "keep", "categorical", "id"):
        for name in [options.id or NO_COLUMN] if option == "id" else getattr(options, option):
            if name != NO_COLUMN and not any(names.resolve_name(name, columns) for columns in all_columns):
                available = names.format_names(dict.fromkeys(chain(*all_columns)), 20)
                hint = f"the columns are {available}" if available else "the data has no named columns"
                raise ParameterError(option, f"Neither domain has a column '{name}' for {option}; {hint}.")


def _make_default_names(table: Table) -> list[str]:
    """Return the names 0, 1, 2 and so on that pandas gives to the columns of an array."""
    return list(map(str, range(len(table.columns) - len(table.index_columns))))


def _note_suspect_data(features: Features, kept: set[str], options: PreprocessingOptions) -> None:
    if empty_count := int(np.isnan(features.X).all(axis=1).sum()):
        features.notes.append(f"{empty_count:,} of the rows have no feature value; they are kept and imputed.")
    if roles.REASON_IDENTIFIER in features.excluded_columns.values() or options.id == NO_COLUMN or len(features.X) < 20:
        return
    id_candidates = [
        name
        for name, column in features.get_columns().items()
        if name not in kept and roles.is_unique_integer_column(column)
    ]
    if len(id_candidates) == 1:
        features.notes.append(
            f"The column '{id_candidates[0]}' has a unique integer in each row and is used as a feature. "
            "If it identifies the rows, set id to it."
        )
