"""The number of nodes on which each point of a sweep is scored, and the points that carry no information."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gda_core.data.labels import compute_known_mask
from gda_core.datasets import get_dataset, load_dataset
from gda_core.parameters import LABELS_PER_CLASS
from gda_core.sweep.draws import thin_target
from gda_core.sweep.parameters import LABELLED_FRACTION
from gda_core.sweep.plan import Sweep

# On fewer nodes, one node changes the error by more than 20 percentage points.
MIN_SCORED_NODES = 5


class Coverage(NamedTuple):
    """Arrays of shape (n_methods, *value counts of the varied parameters), and notes on the omitted points."""

    scored_counts: np.ndarray
    omitted_mask: np.ndarray
    notes: list[str]


def compute_coverage(sweep: Sweep, table: pd.DataFrame) -> Coverage:
    """Count the scored nodes per draw of each point of `table`, and mark the points to omit from a chart.

    A point is omitted if it is scored on fewer than `MIN_SCORED_NODES` nodes, or if another amount of labels
    gives the same draws of labels, and describes them better.
    """
    shape = len(sweep.methods), *map(len, sweep.vary.values())
    label_counts = table["n_labels"].to_numpy(float, na_value=np.nan).reshape(-1, sweep.draws)
    truth_counts = _count_nodes_with_truth(sweep).reshape(-1, sweep.draws)
    mean_labels, scored_counts = (
        np.ma.masked_invalid(counts).mean(axis=1).filled(np.nan).reshape(shape)
        for counts in (label_counts, truth_counts - label_counts)
    )
    omitted_mask, notes = scored_counts < MIN_SCORED_NODES, []
    if omitted_mask.any():
        notes.append(
            f"{omitted_mask.sum():,} of {omitted_mask.size:,} points are not drawn: they are scored on at most "
            f"{scored_counts[omitted_mask].max():.0f} nodes, and an error rate needs {MIN_SCORED_NODES}. "
            "Label more target nodes, or reveal fewer."
        )
    for axis, (name, values) in enumerate(sweep.vary.items(), start=1):
        if name in (LABELS_PER_CLASS.name, LABELLED_FRACTION.name):
            actual = mean_labels / (mean_labels + scored_counts) if name == LABELLED_FRACTION.name else np.zeros(shape)
            repeated_mask = _find_repeated_points(mean_labels, actual, np.array(values, float), axis) & ~omitted_mask
            if repeated_mask.any():
                omitted_mask |= repeated_mask
                notes.append(
                    f"{repeated_mask.sum():,} of {repeated_mask.size:,} points are not drawn: on this target, several "
                    f"values of {sweep.parameters[name].label.lower()} select the same labels."
                )
    return Coverage(scored_counts, omitted_mask, notes)


def _find_repeated_points(label_counts: np.ndarray, actual: np.ndarray, values: np.ndarray, axis: int) -> np.ndarray:
    """Mark each point whose label count equals that of a point on `axis` whose value is nearer to `actual`."""
    counts = np.moveaxis(label_counts, axis, -1)
    ranks = np.abs(np.moveaxis(actual, axis, -1) - values).argsort(kind="stable").argsort()
    is_repeat = (counts[..., None] == counts[..., None, :]) & (ranks[..., None] > ranks[..., None, :])
    return np.moveaxis(is_repeat.any(axis=-1), -1, axis)


@lru_cache(maxsize=1)
def _count_nodes_with_truth(sweep: Sweep) -> np.ndarray:
    """Count the target nodes with a true class in the trial of each row of the result table."""
    option_names = {p.name for p in get_dataset(sweep.data).parameters} if isinstance(sweep.data, str) else set()
    counts, row_counts = {}, []
    for row in sweep.rows:
        draw = row.trial.draw
        key = row.trial.task_hash, draw.target_fraction, draw.seed if draw.target_fraction < 1 else None
        if key not in counts:
            values = sweep.settings | dict(zip(sweep.vary, row.varied_values, strict=True))
            options = {name: value for name, value in values.items() if name in option_names}
            task = load_dataset(sweep.data, **options) if isinstance(sweep.data, str) else sweep.data
            counts[key] = compute_known_mask(thin_target(task, draw.target_fraction, draw.seed).truth).sum()
        row_counts.append(counts[key])
    return np.array(row_counts)
