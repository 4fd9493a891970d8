"""Conversion of the label text of both files to label arrays."""

import re
from collections import Counter

import numpy as np

from gda_core.data import names
from gda_core.data.classes import escape_minus_one, map_labels_to_classes
from gda_core.data.labels import count_labels, factorize_labels
from gda_core.errors import InputError, ParameterError
from gda_core.io import limits
from gda_core.io.options import Options

_SPREADSHEET_ERROR_PATTERN = re.compile(r"#(div/0!|ref!|value!|name\?|num!)")

LabelColumns = list[np.ndarray | None]  # the source's, the target's and the true labels, as object arrays of strings


def unify_labels(columns: LabelColumns, options: Options) -> tuple[list[np.ndarray | None], list[str]]:
    """Convert the text `columns` to label arrays, and return them with notes on the decisions.

    If all classes are non-negative integers, the arrays are integer with -1 for unknown. Otherwise they hold
    strings, with None for unknown.
    """
    all_label_counts = [Counter() if labels is None else count_labels(labels) for labels in columns]
    descriptions = ("source's labels", "target's labels", "true classes")
    for label_counts, description in zip(all_label_counts, descriptions, strict=True):
        _check_are_classes(label_counts, description)
    class_by_label, notes = map_labels_to_classes(all_label_counts, options)
    classes = {class_by_label[text] for text in all_label_counts[0] if text in class_by_label}
    if not classes:
        raise InputError("The source has no labels. Its label column is empty or contains only unknown markers.")
    limits.CLASSES.check(len(set(class_by_label.values())))
    new_classes = sorted(set(class_by_label.values()) - classes)
    if new_classes and options.new_classes == "refuse":
        raise ParameterError(
            "new_classes",
            f"The target has {names.format_names(new_classes)}, "
            f"but the source's classes are {names.format_names(sorted(classes), 12)}. "
            "Correct the spelling, add the value to unknown, or set new_classes to 'allow'.",
        )
    class_by_label = {text: escape_minus_one(name, class_by_label.values()) for text, name in class_by_label.items()}
    are_integers = all(re.fullmatch(r"0|[1-9][0-9]{0,17}", name) for name in class_by_label.values())

    def encode_column(labels: np.ndarray) -> np.ndarray:
        indices, texts = factorize_labels(labels)
        if are_integers:
            return np.array([int(class_by_label.get(text, -1)) for text in texts]).take(indices)
        return np.array(list(map(class_by_label.get, texts)), object).take(indices)

    return [None if labels is None else encode_column(labels) for labels in columns], notes


def _check_are_classes(label_counts: Counter[str], description: str) -> None:
    """Reject `label_counts` that suggest measurements or identifiers, or that include spreadsheet errors."""
    values = [text for text in label_counts if text]
    labelled_count = label_counts.total() - label_counts[""]
    is_identifier = description.startswith("source") and len(values) > max(20, 0.9 * labelled_count)
    if is_identifier or len(values) > 10 * limits.CLASSES.maximum:
        raise ParameterError(
            "label",
            f"The {description} have {len(values):,} distinct values in {labelled_count:,} rows, such as "
            f"{names.format_names(values[:3])}. They look like measurements or identifiers. "
            f"Set label to a column of at most {limits.CLASSES} classes, or label_type to 'real' for regression.",
        )
    if error_values := [text for text in values if _SPREADSHEET_ERROR_PATTERN.fullmatch(text.lower())]:
        raise InputError(
            f"The {description} contain the spreadsheet error {error_values[0]}. Correct or clear those cells."
        )
