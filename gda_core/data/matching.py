"""Matching of the features of two domains by name."""

import re

import numpy as np

from gda_core.data import names
from gda_core.data.cells import make_category_key
from gda_core.data.features import Features, count_missing_by_column
from gda_core.data.options import PreprocessingOptions

_MIN_SHARED_FRACTION = 0.25  # of a labelled target's features; below it, the target is better served by its own
_MAX_MISSING_FRACTION = 0.9  # above it in both domains, scaling would turn the few observed values into outliers
_MIN_ROW_COUNT = 10  # fewer rows may be constant by chance


def name_unnamed_columns(source: Features, target: Features) -> list[str]:
    """If only one domain has column names and the widths agree, give them to the other. Return notes."""
    unnamed, named = sorted((source, target), key=_has_names)
    if _has_names(unnamed) or named.feature_names is None or unnamed.X is None:
        return []
    if named.has_names and unnamed.feature_names and names.are_numbers(unnamed.feature_names + named.feature_names):
        unnamed.has_names = True
        return []
    own_features = unnamed.feature_names or [f"column {index + 1}" for index in range(unnamed.X.shape[1])]
    for own_names, other_names in (
        (unnamed.input_names or own_features, named.input_names or named.feature_names),
        (own_features, named.feature_names),
    ):
        if len(own_names) == len(other_names):
            notes = [f"The columns of {unnamed.name} have no names, so those of {named.name} are used, in order."]
            notes *= _has_names(named)
            unnamed.feature_names, named.has_names = own_features, True
            unnamed.input_names = unnamed.input_names or own_features
            unnamed.rename_columns(dict(zip(own_names, other_names, strict=True)))
            return notes
    return []


def find_shared_columns(source: Features, target: Features) -> dict[str, str]:
    """Map the names of the source's columns, including the excluded ones, to the target's."""
    if not (_has_names(source) and _has_names(target)):
        return {}
    return names.match_column_names(*([*(d.feature_names or ()), *d.excluded_columns] for d in (source, target)))


def match_features(
    source: Features, target: Features, kept: set[str], has_target_labels: bool, options: PreprocessingOptions
) -> tuple[bool, list[str]]:
    """Reduce both domains to their shared features, in source order, unless each is to keep its own.

    Return whether the domains then have the same features, and notes. The columns `kept` are never dropped.
    """
    if source.X is None or target.X is None:
        return False, []
    if not (_has_names(source) and _has_names(target)):
        is_plain = source.feature_names is None and target.feature_names is None
        return is_plain and source.X.shape[1] == target.X.shape[1], []
    shared = _pair_features(source, target)
    if source.X is None or target.X is None:
        return False, []
    paired = set(shared.values())
    source_only = [name for name in source.feature_names or () if name not in shared]
    target_only = [name for name in target.feature_names or () if name not in paired]
    if source_only or target_only:
        if options.unshared_columns == "auto":
            is_dropped = not (
                kept.intersection(source_only + target_only)
                or _are_different_sequences(source.feature_names or [], target.feature_names or [])
                or (has_target_labels and len(shared) < _MIN_SHARED_FRACTION * target.X.shape[1])
            )
        else:
            is_dropped = options.unshared_columns == "drop"
        if not (shared and is_dropped):
            return False, [_describe_difference(len(shared), source_only, target_only)]
        source.exclude_features(dict.fromkeys(source_only, "not in the target"))
        target.exclude_features(dict.fromkeys(target_only, "not in the source"))
    source.select_features(list(shared))
    target.select_features(list(shared.values()))
    _unify_categories(source, target, shared, options)
    reasons = _find_incomparable_columns(source, target, shared, kept)
    if len(reasons) < len(shared):
        source.exclude_features(reasons)
        target.exclude_features({shared[name]: reason for name, reason in reasons.items()})
    if repeated := [name for name in shared if f"{name} (2)" in shared]:  # as `make_table` renames a second one
        return True, [f"Several columns are named {names.format_names(repeated)}; they are paired in order."]
    return True, []


def _has_names(features: Features) -> bool:
    return features.has_names and features.feature_names is not None


def _pair_features(source: Features, target: Features) -> dict[str, str]:
    """Map the source's features to the target's. A column that one domain excludes is excluded from the other."""
    source_features, target_features = set(source.feature_names or ()), set(target.feature_names or ())
    shared, source_reasons, target_reasons = {}, {}, {}
    for source_name, target_name in find_shared_columns(source, target).items():
        in_source, in_target = source_name in source_features, target_name in target_features
        if in_source and in_target and (source_name in source.categories) == (target_name in target.categories):
            shared[source_name] = target_name
        elif in_source and in_target:
            source_reasons[source_name] = target_reasons[target_name] = "categorical in only one domain"
        elif in_source:
            source_reasons[source_name] = "excluded from the target"
        elif in_target:
            target_reasons[target_name] = "excluded from the source"
    source.exclude_features(source_reasons)
    target.exclude_features(target_reasons)
    return shared


def _are_different_sequences(source_names: list[str], target_names: list[str]) -> bool:
    """Return whether the names only count the columns: f0..f75 and f0..f239 are two sets of features, not one."""
    if abs(len(source_names) - len(target_names)) < 2:
        return False
    if len({re.sub(r"\d+", "", name).casefold() for name in source_names + target_names}) > 1:
        return False
    all_numbers = [sorted(int(re.sub(r"\D", "", name) or 0) for name in side) for side in (source_names, target_names)]
    first = all_numbers[0][0]
    return all(numbers == list(range(first, first + len(numbers))) for numbers in all_numbers)


def _describe_difference(shared_count: int, source_only: list[str], target_only: list[str]) -> str:
    differences = "; ".join(
        f"only the {domain_name} has {names.format_names(columns, 4)}"
        for domain_name, columns in (("source", source_only), ("target", target_only))
        if columns
    )
    hint = f" To use the {shared_count:,} shared ones instead, set unshared_columns to 'drop'." * bool(shared_count)
    return f"The domains' features differ, and each keeps its own: {differences}.{hint}"


def _unify_categories(
    source: Features, target: Features, shared: dict[str, str], options: PreprocessingOptions
) -> None:
    """Recode the target's categorical columns, so that a code is the same category in both domains."""
    for index, (source_name, target_name) in enumerate(shared.items()):
        if source_name not in source.categories:
            continue
        values = list(source.categories[source_name])
        codes = {make_category_key(text, options): code for code, text in enumerate(values)}
        new_codes = []
        for text in target.categories[target_name]:
            new_codes.append(codes.setdefault(make_category_key(text, options), len(codes)))
            values += [text] * (len(codes) - len(values))
        is_present = ~np.isnan(target.X[:, index])
        target.X[is_present, index] = np.take(new_codes, target.X[is_present, index].astype(int))
        source.categories[source_name] = target.categories[target_name] = values


def _find_incomparable_columns(
    source: Features, target: Features, shared: dict[str, str], kept: set[str]
) -> dict[str, str]:
    """Return the reason to exclude each shared source column that is mostly missing or only tells the domains apart."""
    if not (source.is_table and target.is_table) or min(len(source.X), len(target.X)) < _MIN_ROW_COUNT:
        return {}
    low, high = (np.array([extreme.reduce(d.X) for d in (source, target)]) for extreme in (np.fmin, np.fmax))
    is_disjoint, is_constant = low.max(axis=0) > high.min(axis=0), (low == high).any(axis=0)
    missing_fractions = np.minimum(*(count_missing_by_column(d.X) / len(d.X) for d in (source, target)))
    reasons = {}
    for index, name in enumerate(shared):
        if name in kept:
            continue
        if missing_fractions[index] > _MAX_MISSING_FRACTION:
            reasons[name] = "mostly missing"
        elif is_disjoint[index] and (is_constant[index] or name in source.categories):
            reasons[name] = "identifies the domain"
    return reasons
