"""Keys that identify a target and its nodes, whichever nodes and labels a run samples from it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gda_core.datasets import drawn
from gda_core.errors import ParameterError
from gda_core.sweep.draws import sample_target_rows
from gda_dashboard.model.settings import LABELS, Settings


def get_target_key(settings: Settings) -> str:
    """Return the key of the full target. It includes the data set's options, since they generate other points."""
    if settings.dataset == drawn.DRAWN.name:
        return settings.dataset
    options = settings.get_values(settings.entry.parameters)
    return settings.entry.target_key or f"{settings.dataset} {json.dumps(options, sort_keys=True)}"


def get_sample_key(settings: Settings) -> tuple[object, ...]:
    """Return a value that changes whenever the node indices of a run may refer to other nodes."""
    values = settings.values
    seed = values["seed"] if values["target_fraction"] < 1 else None
    return settings.entry, settings.get_values(settings.entry.parameters), values["target_fraction"], seed


def list_node_keys(settings: Settings) -> Sequence[int]:
    """Return the key of each node of the run's target: its row in the full target, or its position in a drawing."""
    values = settings.values
    task = settings.entry.load(**settings.get_values(settings.entry.parameters))
    keys: Sequence[int] = range(task.target.n_nodes)
    if settings.dataset == drawn.DRAWN.name:
        keys = _list_point_keys(values[drawn.POINTS.name])
    if task.samples_labels and values["target_fraction"] < 1:
        return [keys[row] for row in sample_target_rows(len(keys), values["target_fraction"], values["seed"])]
    return keys


def convert_indices_to_keys(settings: Settings, labels: Mapping[int, Any]) -> dict[int, Any]:
    """Convert `labels` by node index in the run of `settings` to labels by node key."""
    keys = list_node_keys(settings) if labels else ()
    for node in labels:
        if not 0 <= node < len(keys):
            raise ParameterError(LABELS.name, f"The target has no node {node}; indices are 0 to {len(keys) - 1}.")
    return {keys[node]: label for node, label in labels.items()}


def convert_keys_to_indices(settings: Settings, labels: Mapping[int, Any]) -> dict[int, Any]:
    """Convert `labels` by node key to labels by node index, omitting the nodes that the run does not contain."""
    keys = list_node_keys(settings) if labels else ()
    return {node: labels[key] for node, key in enumerate(keys) if key in labels}


def _list_point_keys(drawing: str) -> list[int]:
    """Return a key for each target point that is unchanged when other points are drawn or erased."""
    counts: Counter[int] = Counter()
    keys = []
    for x, y, _ in drawn.decode_drawing(drawing)[1].tolist():
        position = x * (drawn.HEIGHT + 1) + y
        keys.append(position * drawn.MAX_POINTS + counts[position])
        counts[position] += 1
    return keys
