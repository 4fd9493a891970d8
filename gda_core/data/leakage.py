"""Detection of columns that encode the class label."""

from collections.abc import Collection

import numpy as np

from gda_core.data import names
from gda_core.data.classes import make_class_key
from gda_core.data.features import Features
from gda_core.data.labels import compute_known_mask, encode_labels, find_classes
from gda_core.data.roles import are_integers

REASON_LEAKAGE = "leaks the label"
_MAX_CHANCE_PROBABILITY = 1e-6
_MIN_COPY_AGREEMENT = 0.9  # of a text column with the labels, for it to be a copy with a few corrections
_MIN_COPY_CORRELATION, _MIN_DISTINCT_VALUES = 1 - 1e-6, 5
_PROBED_ROW_COUNT = 200  # most columns are ruled out by the first rows


def exclude_leaking_columns(features: Features, y: np.ndarray, exempt: Collection[str]) -> None:
    """Exclude the columns of `features`, except `exempt`, that determine the labels `y`."""
    if y.dtype.kind == "f":
        return _exclude_affine_copies(features, y, exempt)
    classes, known = find_classes(y), compute_known_mask(y)
    if not (columns := _find_coded_columns(features, exempt, len(classes))):
        return
    codes = encode_labels(y, classes)
    leaking_columns = [
        name
        for name, column in columns.items()
        if compute_chance_match_probability(column, codes, name in features.categories) < _MAX_CHANCE_PROBABILITY
        or _is_one_hot_indicator(name, column, y)
        or _is_label_copy(column[known], features.categories.get(name, []), codes[known], classes)
    ]
    features.exclude_features(dict.fromkeys(leaking_columns, REASON_LEAKAGE))


def exclude_leaking_target_columns(target: Features, y: np.ndarray, exempt: Collection[str], class_count: int) -> None:
    """Exclude the columns, except `exempt`, that match the few labels `y`. Few candidates need less evidence."""
    if y.dtype.kind == "f":
        return _exclude_affine_copies(target, y, exempt)
    if not (columns := _find_coded_columns(target, exempt, class_count)):
        return
    codes = encode_labels(y, find_classes(y))
    threshold = 0.3 if len(columns) <= 2 else 0.01 / len(columns)
    leaking_columns = [
        name
        for name, column in columns.items()
        if compute_chance_match_probability(column, codes) < threshold
        or (y.dtype != object and (codes >= 0).any() and _is_identical(column, y, threshold))
    ]
    target.exclude_features(dict.fromkeys(leaking_columns, REASON_LEAKAGE))


def compute_chance_match_probability(column: np.ndarray, codes: np.ndarray, allow_subclasses: bool = False) -> float:
    """Return the probability that `column` maps one-to-one to the class `codes` by chance; 1 if it does not.

    With `allow_subclasses`, several values may map to one class. Rows with NaN or a negative code are skipped.
    """
    is_compared = (codes >= 0) & ~np.isnan(column)
    column, codes = column[is_compared], codes[is_compared]
    for rows in (slice(_PROBED_ROW_COUNT), slice(None)):
        pairs = set(zip(column[rows].tolist(), codes[rows].tolist(), strict=True))
        class_count = len({code for _, code in pairs})
        if not 0 < len(pairs) == len({value for value, _ in pairs}) or not (
            allow_subclasses or len(pairs) == class_count
        ):
            return 1
    return float(class_count) ** -int(len(codes) - len(pairs) + 1)


def _exclude_affine_copies(features: Features, y: np.ndarray, exempt: Collection[str]) -> None:
    """Exclude the columns, except `exempt`, that equal the real-valued labels `y` up to a change of unit."""

    def is_affine_copy(column: np.ndarray) -> bool:
        pairs = np.stack([column, y])[:, ~np.isnan(column + y)][:, :_PROBED_ROW_COUNT]
        if min(len(np.unique(values)) for values in pairs) < _MIN_DISTINCT_VALUES:
            return False
        return bool(abs(np.corrcoef(pairs)[0, 1]) > _MIN_COPY_CORRELATION)

    columns = features.get_columns()
    leaking_columns = [name for name, column in columns.items() if name not in exempt and is_affine_copy(column)]
    features.exclude_features(dict.fromkeys(leaking_columns, REASON_LEAKAGE))


def _find_coded_columns(features: Features, exempt: Collection[str], class_count: int) -> dict[str, np.ndarray]:
    """Return the categorical columns, and the integer columns with few enough values to encode the classes."""

    def has_few_integers(values: np.ndarray) -> bool:
        return are_integers(values) and len(np.unique(values[~np.isnan(values)])) <= 2 * class_count

    return {
        name: column
        for name, column in features.get_columns().items()
        if name not in exempt
        and (name in features.categories or (has_few_integers(column[:_PROBED_ROW_COUNT]) and has_few_integers(column)))
    }


def _is_identical(column: np.ndarray, y: np.ndarray, threshold: float) -> bool:
    """Return whether `column` equals the known integer labels `y`, with a chance probability below `threshold`."""
    known = compute_known_mask(y)
    return np.array_equal(column[known], y[known]) and float(len(find_classes(y))) ** -int(known.sum()) < threshold


def _is_one_hot_indicator(name: str, column: np.ndarray, y: np.ndarray) -> bool:
    """Return whether `column` is named after a class of `y` and is its indicator, as is_cat is for cat."""
    row = np.argmax(column == 1)
    if column[row] != 1 or not names.make_name_key(name).endswith(names.make_name_key(str(y[row]))):
        return False
    return np.array_equal(column, y == y[row])


def _is_label_copy(column: np.ndarray, categories: list[str], codes: np.ndarray, classes: np.ndarray) -> bool:
    """Return whether the `categories` of `column` are class names that nearly always agree with the class `codes`."""
    class_codes = {make_class_key(str(name)): code for code, name in enumerate(classes)}
    category_codes = np.array([class_codes.get(make_class_key(text), -1) for text in categories], int)
    is_present = ~np.isnan(column)
    if (category_codes < 0).all() or not is_present.any():
        return False
    predicted, codes = category_codes[column[is_present].astype(int)], codes[is_present]
    # A yes/no feature may agree with an imbalanced yes/no label on most rows, so each class must agree.
    recalls = [np.mean(predicted[codes == code] == code) for code in np.unique(codes)]
    return len(recalls) > 1 and bool(np.mean(recalls) >= _MIN_COPY_AGREEMENT)
