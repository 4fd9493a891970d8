"""Selection of the rows that a score compares: the labelled rows of the target."""

from typing import Any

import numpy as np

from gda_core.data.alignment import align_to_nodes, get_node_names
from gda_core.data.classes import TARGET_MARKERS, make_class_key
from gda_core.data.labels import UNKNOWN, compute_known_mask, validate_labels
from gda_core.data.problem import find_target_rows
from gda_core.errors import InputError


def select_scored_rows(
    classes: np.ndarray | None, X: Any, y: Any, sample_domain: Any, row_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the known labels in `y` of the target rows of `X`, spelled as in `classes`, and a mask of those rows.

    `classes` is None for a regressor.
    """
    labels, known = match_labels(classes, align_to_nodes(y, get_node_names(X), "y", allow_missing=True), row_count)
    is_scored = known & find_target_rows(sample_domain, X, row_count)
    if not is_scored.any():
        raise InputError("y has no known label of a target row; a score needs at least one.")
    return labels[is_scored], is_scored


def select_weights(sample_weight: Any, X: Any, is_scored: np.ndarray) -> np.ndarray | None:
    """Return `sample_weight`, matched to the rows of `X` by name, for the rows in the mask `is_scored`."""
    if sample_weight is None:
        return None
    return np.asarray(align_to_nodes(sample_weight, get_node_names(X), "sample_weight"))[is_scored]


def match_labels(classes: np.ndarray | None, y: Any, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels `y`, spelled as in `classes`, and a mask of the known ones."""
    labels = validate_labels(y, row_count, continuous=classes is None)
    known = compute_known_mask(labels)
    if classes is not None and classes.dtype.kind == "i" and UNKNOWN in classes:
        known = known | (np.asarray(y, float).ravel() == UNKNOWN)
    elif classes is not None and labels.dtype == object:
        spellings = {make_class_key(str(name)): name for name in classes.tolist()}
        spellings = dict.fromkeys(TARGET_MARKERS) | spellings
        names = {label: spellings.get(make_class_key(str(label)), label) for label in set(labels[known]) - set(classes)}
        labels = np.array([names.get(label, label) for label in labels], object)
        known = compute_known_mask(labels)
    return labels, known
