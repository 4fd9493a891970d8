"""Several labels of one node, as in equation (16) of You's survey."""

from typing import Any

import numpy as np

from gda_core.data.labels import format_truncated_list, validate_labels
from gda_core.data.problem import Problem
from gda_core.errors import InputError


def list_label_observations(problem: Problem, repeated_labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the node index and the class index of each target label, followed by those of `repeated_labels`."""
    target = problem.target
    nodes = np.flatnonzero(target.known)
    if repeated_labels is None:
        return nodes, target.y[nodes]
    try:
        pairs = [(node, label) for node, label in repeated_labels]
    except (TypeError, ValueError) as error:
        raise InputError("repeated_labels must be a sequence of (node index, label) pairs.") from error
    labelled_nodes, classes = set(nodes.tolist()), problem.classes.tolist()
    for node, label in pairs:
        if not isinstance(node, int | np.integer) or node not in labelled_nodes:
            raise InputError(f"repeated_labels has the node {node!r}, which is not the index of a labelled node.")
        if label not in classes and not problem.is_continuous:
            raise InputError(
                f"repeated_labels has the label {label!r}, which is not one of the classes "
                f"{format_truncated_list(problem.classes)}."
            )
    repeated_nodes = np.array([node for node, _ in pairs], int)
    if problem.is_continuous:
        repeated_codes = validate_labels([label for _, label in pairs], len(pairs), continuous=True)
        if np.isnan(repeated_codes).any():
            raise InputError("repeated_labels has an unknown label (NaN or None), but each must be a number.")
    else:
        repeated_codes = np.array([classes.index(label) for _, label in pairs], int)
    return np.r_[nodes, repeated_nodes], np.r_[target.y[nodes], repeated_codes]
