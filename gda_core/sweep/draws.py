"""Seeded sampling of target labels and target nodes, shared by all methods of a sweep."""

from dataclasses import replace

import numpy as np

from gda_core.data.labels import UNKNOWN, encode_labels, find_classes
from gda_core.data.task import Task


def reveal_fraction(task: Task, fraction: float, seed: int) -> Task:
    """Label `fraction` of each target class, rounded and at least one node. Draws with one `seed` are nested."""
    if task.is_continuous:
        return task.reveal(max(1, round(fraction * np.count_nonzero(~np.isnan(task.truth)))), seed)
    codes = encode_labels(task.truth, find_classes(task.truth))
    label_counts = np.maximum(1, np.rint(fraction * np.bincount(codes[codes >= 0]))).astype(int)
    revealed_mask = np.zeros(len(codes), bool)
    for count in np.unique(label_counts):
        revealed_mask |= task.reveal(int(count), seed).target.known & (label_counts[codes] == count)
    return replace(task, target=task.target.with_labels(np.where(revealed_mask, task.truth, UNKNOWN)))


def sample_target_rows(n_nodes: int, fraction: float, seed: int) -> np.ndarray:
    """Return the sorted rows that `thin_target` keeps of a target with `n_nodes` rows."""
    return np.sort(np.random.default_rng([seed, 1]).permutation(n_nodes)[: max(2, round(fraction * n_nodes))])


def thin_target(task: Task, fraction: float, seed: int) -> Task:
    """Subsample the target's nodes uniformly, without replacement.

    Parameters
    ----------
    task : Task
        The task to subsample. Its `truth` must be known.
    fraction : float
        Fraction of the target nodes to keep, in (0, 1]. At least two nodes are kept.
    seed : int
        Seed of the sample. For one seed, a larger sample contains every smaller one.

    Returns
    -------
    Task
        A task whose target and `truth` hold the sampled nodes, in their original order.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> thin_target(load_dataset("moons", size=100), 0.25, seed=0).target.n_nodes
    25
    """
    rows = sample_target_rows(task.target.n_nodes, fraction, seed)
    if len(rows) == task.target.n_nodes:
        return task
    return replace(task, target=task.target.take(rows), truth=task.truth[rows])
