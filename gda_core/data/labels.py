"""Validation of class labels, and their encoding as integers 0..C-1, with -1 for unknown."""

import re
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from gda_core.errors import InputError

UNKNOWN = -1
MAX_REAL_LABEL = 1e100  # sums of squares stay finite
_INTEGER_PATTERN = re.compile(r"[-+]?\d+")


def validate_labels(y: Any, n_nodes: int, continuous: bool | None = False) -> np.ndarray:
    """Return a read-only copy of `y`: integers with -1 for unknown, or objects with None for unknown.

    If `continuous` is True, or is None and `y` has a fractional number, return floats with NaN for unknown.
    """
    if y is None and continuous:
        y = np.full(n_nodes, np.nan)
    # Convert a list with dtype=object: otherwise NumPy casts -1 and NaN to strings if any element is a string.
    values = (
        np.full(n_nodes, UNKNOWN) if y is None else np.array(y, dtype=object if isinstance(y, list | tuple) else None)
    )
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"y should be a 1d array with one label per node, but its shape is {values.shape}.")
    if len(values) != n_nodes:
        raise InputError(
            f"There are {n_nodes:,} nodes but {len(values):,} labels in y. Mark unknown labels with -1 or None."
        )
    if continuous or (continuous is None and _has_fraction(values)):
        labels = _convert_to_floats(values)
    else:
        labels = _convert_to_integers(values) if values.dtype.kind in "iuf" else _convert_objects(values)
    labels.flags.writeable = False
    return labels


def compute_known_mask(labels: np.ndarray) -> np.ndarray:
    """Return a boolean mask of the entries of the validated `labels` that are not unknown."""
    if labels.dtype.kind == "f":
        return ~np.isnan(labels)
    return _get_object_ids(labels) != id(None) if labels.dtype == object else labels != UNKNOWN


def factorize_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `indices` and `values` with ``values[indices] == labels``, in order of first occurrence.

    Objects are grouped by identity, so equal `values` can repeat.
    """
    import pandas as pd

    indices, keys = pd.factorize(_get_object_ids(labels) if labels.dtype == object else labels, use_na_sentinel=False)
    rows = np.empty(len(keys), np.intp)
    rows[indices] = np.arange(len(labels))
    return indices, labels[rows]


def count_labels(labels: np.ndarray) -> Counter[Any]:
    """Count the occurrences of each value of `labels`, in order of first occurrence."""
    indices, values = factorize_labels(labels)
    counts = Counter[Any]()
    for value, count in zip(values.tolist(), np.bincount(indices).tolist(), strict=True):
        counts[value] += count
    return counts


def _get_object_ids(objects: np.ndarray) -> np.ndarray:
    """Return the `id` of each of `objects`. Labels repeat a few objects, whose addresses compare ten times faster."""
    return np.frombuffer(objects.tobytes(), np.uintp).reshape(objects.shape)


def find_classes(*label_arrays: np.ndarray) -> np.ndarray:
    """Return the sorted classes that occur in any of the validated `label_arrays`."""
    values = [factorize_labels(labels)[1] for labels in label_arrays]
    distinct = set().union(*(labels[compute_known_mask(labels)].tolist() for labels in values))
    strings = sorted(value for value in distinct if isinstance(value, str))
    if strings and len(strings) < len(distinct):
        number = min(value for value in distinct if not isinstance(value, str))
        raise InputError(f"The labels mix text, such as {strings[0]!r}, with numbers, such as {number}. Use one type.")
    return np.array(strings, dtype=object) if strings else np.array(sorted(distinct))


def encode_labels(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the index in `classes` of each of the validated `labels`, or -1 for an unknown label."""
    if labels.dtype == object:  # a dict is several times faster than a binary search that compares Python objects
        code_by_class = {None: UNKNOWN} | {name: code for code, name in enumerate(classes.tolist())}
        indices, values = factorize_labels(labels)
        return np.array([code_by_class[value] for value in values], int)[indices]
    known = compute_known_mask(labels)
    codes = np.full(len(labels), UNKNOWN)
    codes[known] = np.searchsorted(classes, labels[known])
    return codes


def encode_one_vs_rest(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Encode `codes` as `n_classes` columns: +1 for the node's class, -1 for the others, 0 if unlabelled."""
    return np.vstack([2 * np.eye(n_classes) - 1, np.zeros(n_classes)])[codes]


def format_truncated_list(names: Sequence[Any] | np.ndarray, max_items: int = 5) -> str:
    """Join the first `max_items` of `names` with commas, and count the rest."""
    prefix = ", ".join(repr(str(name)) if isinstance(name, str) else str(name) for name in names[:max_items])
    return prefix if len(names) <= max_items else f"{prefix} and {len(names) - max_items:,} more"


def _has_fraction(values: np.ndarray) -> bool:
    if values.dtype == object:
        items = values.tolist()
        return str not in set(map(type, items)) and any(isinstance(item, float) and item % 1 > 0 for item in items)
    return values.dtype.kind == "f" and bool((values[np.isfinite(values)] % 1).any())


def _convert_to_floats(values: np.ndarray) -> np.ndarray:
    import pandas as pd

    try:
        numbers = np.where(pd.isna(values), np.nan, values.astype(object) if values.dtype.kind in "US" else values)
        numbers = numbers.astype(float, casting="same_kind" if numbers.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"Real-valued labels must be numbers, with NaN or None for unknown: {error}") from error
    if len(invalid_rows := np.flatnonzero(np.abs(numbers) > MAX_REAL_LABEL)):
        raise InputError(
            f"Row {invalid_rows[0]} has the label {numbers[invalid_rows[0]]:g}, but real-valued labels must be finite "
            f"and at most {MAX_REAL_LABEL:g} in magnitude."
        )
    return numbers


def _convert_to_integers(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), UNKNOWN, values)
        invalid_rows = np.flatnonzero((values != np.round(values)) | (np.abs(values) > 2.0**53))
        if len(invalid_rows):
            raise InputError(
                f"Unknown label type: continuous. Row {invalid_rows[0]} has the label {values[invalid_rows[0]]:g}, "
                "but classes must be integers or text."
            )
    return values.astype(np.int64)


def _convert_objects(values: np.ndarray) -> np.ndarray:
    import pandas as pd

    object_indices, objects = factorize_labels(values.astype(object, copy=False))
    try:
        indices, distinct = pd.factorize(objects)
    except TypeError as error:
        raise InputError(f"Unknown label type: {error}. Classes must be integers or text.") from error
    items = [*map(_normalize_label, distinct), None]  # a missing value has the index -1
    strings = {item for item in items if isinstance(item, str)}
    # np.array(["cat", -1]) casts -1 to "-1". That string is a class only in an object array of integer strings.
    if values.dtype != object or not all(_INTEGER_PATTERN.fullmatch(text) for text in strings):
        items = [None if item == "-1" else item for item in items]
    if not strings and not any(isinstance(item, bool) for item in items):
        return _convert_to_integers(np.array([UNKNOWN if item is None else item for item in items])[indices])[
            object_indices
        ]
    return np.array(items, dtype=object)[indices].take(object_indices)


def _normalize_label(item: Any) -> Any:
    """Convert `item` to a Python string or number, or to None if it marks an unknown label."""
    item = item.item() if isinstance(item, np.generic) else item
    item = item.decode() if isinstance(item, bytes) else item
    if isinstance(item, str):
        return item if item.strip() else None
    if item is not None and not isinstance(item, Real):
        raise InputError(f"Unknown label type: {type(item).__name__}. Classes must be integers or text.")
    return None if item == UNKNOWN else item
