"""Conversion of label text to real-valued labels."""

import re

import numpy as np
import pyarrow as pa

from gda_core.data import names
from gda_core.data.classes import TARGET_MARKERS, make_class_key
from gda_core.data.labels import count_labels
from gda_core.data.numbers import parse_columns
from gda_core.data.real_labels import mask_unknown_values
from gda_core.errors import InputError, ParameterError
from gda_core.io.inference.classes import LabelColumns
from gda_core.io.options import Options

_FRACTION_PATTERN = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")
_DESCRIPTIONS = ("source's labels", "target's labels", "true labels")


def check_label_type(columns: LabelColumns) -> None:
    """Raise a `ParameterError` that asks for label_type if a label column has many distinct fractional values."""
    for labels, description in zip(columns, _DESCRIPTIONS, strict=True):
        if labels is None:
            continue
        label_counts = count_labels(labels)
        del label_counts[""]
        values, labelled_count = list(label_counts), label_counts.total()
        fraction_count = sum(bool(_FRACTION_PATTERN.fullmatch(text)) for text in values)
        if fraction_count > max(len(values) / 2, 10) and len(values) > min(labelled_count / 4, 50):
            raise ParameterError(
                "label_type",
                f"The {description} have {len(values):,} distinct values in {labelled_count:,} rows, such as "
                f"{names.format_names(values[:3])}. They look like measurements or identifiers. "
                "Set label_type to 'real' for regression or to 'classes', or set label to another column.",
            )


def parse_real_labels(columns: LabelColumns, options: Options) -> list[np.ndarray | None]:
    """Convert the label `columns` to floats, with NaN for blanks and unknown markers. -1 is a value."""
    arrays = [
        None if labels is None else _parse_column(labels, description, options)
        for labels, description in zip(columns, _DESCRIPTIONS, strict=True)
    ]
    if arrays[0] is None or np.isnan(arrays[0]).all():
        raise InputError("The source has no labels. Its label column is empty or contains only unknown markers.")
    if arrays[1] is not None and not options.unknown:
        _check_no_placeholder(arrays[0], arrays[1])
    return arrays


def _parse_column(labels: np.ndarray, description: str, options: Options) -> np.ndarray:
    columns = {description: pa.array(labels, pa.large_string())}
    values = parse_columns(columns, options.decimal, ",", lambda row: f"row {row + 1}")[description]
    unknown_keys = TARGET_MARKERS | set(map(make_class_key, options.unknown))
    invalid_texts = set(labels[~np.isfinite(values)].tolist())
    if non_numbers := sorted(text for text in invalid_texts if make_class_key(text) not in unknown_keys):
        raise ParameterError(
            "unknown",
            f"label_type is 'real', but the {description} contain {names.format_names(non_numbers, 3)}. "
            "Each must be a finite number or blank, or be listed in unknown.",
        )
    return mask_unknown_values(values, options)


def _check_no_placeholder(source: np.ndarray, target: np.ndarray) -> None:
    """Raise a `ParameterError` if one value, such as -1 or 0, fills most of `target` but not of `source`."""
    values, counts = np.unique(target, return_counts=True)
    value, fraction = values[counts.argmax()], counts.max() / len(target)
    if not np.isnan(value) and counts.max() > 2 and fraction > 0.5 + np.mean(source == value) / 2:
        raise ParameterError(
            "unknown",
            f"{fraction:.0%} of the target's rows have the label {value:g}. Set unknown to '{value:g}' if it marks "
            "unlabelled rows, or to 'blank' if it is a value.",
        )
