"""Evaluation of the lemmas on a `Snapshot`, with its estimates adjusted to meet their preconditions."""

from dataclasses import replace

import numpy as np

from gda_core.data.labels import compute_known_mask, encode_labels, encode_one_vs_rest, find_classes
from gda_core.data.task import Task
from gda_core.graphs.basis import compute_fourier_basis
from gda_core.snapshot import Snapshot
from gda_core.theory.error import ErrorBound, lemma4
from gda_core.theory.variation import VariationBound, lemma1


def snapshot_variation_bound(snapshot: Snapshot) -> VariationBound:
    """Evaluate Lemma 1 on one iteration of a fit.

    Each domain's estimate is projected on the first R eigenvectors of its own graph's D − W.

    Parameters
    ----------
    snapshot : Snapshot
        An element of a fitted model's `history_`.

    Returns
    -------
    result : VariationBound
        The result of `lemma1`.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons").reveal(3)
    >>> model = SDADAGL(max_iter=1).fit(task.target, source=task.source)
    >>> snapshot_variation_bound(model.history_[1]).holds
    True
    """
    states = snapshot.source, snapshot.target
    n_components = min(len(state.eigenvalues) for state in states)
    source, target = (compute_fourier_basis(state.graph, n_components, normalized=False) for state in states)
    return lemma1(source, target, snapshot.source.scores, snapshot.target.scores)


def snapshot_error_bound(snapshot: Snapshot, task: Task) -> ErrorBound:
    """Evaluate Lemmas 3 and 4 on one iteration of a fit.

    The target's estimate is clamped to the labels at the labelled nodes. Unlabelled nodes with no true class are
    excluded, with their edges.

    Parameters
    ----------
    snapshot : Snapshot
        An element of a fitted model's `history_`.
    task : Task
        The task that the model was fitted on.

    Returns
    -------
    result : ErrorBound
        The result of `lemma4`.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons").reveal(3)
    >>> model = SDADAGL(max_iter=1).fit(task.target, source=task.source)
    >>> snapshot_error_bound(model.history_[1], task).holds
    True
    """
    known, graph = task.target.known, snapshot.target.graph
    if task.is_continuous:
        labels, estimate = np.nan_to_num(task.target.y)[:, None], snapshot.target.predicted[:, None]
    else:
        classes = find_classes(task.source.y, task.target.y)
        labels = encode_one_vs_rest(encode_labels(task.target.y, classes), len(classes))
        estimate = np.where(known[:, None], labels, snapshot.target.scores)
    if task.truth is None:
        return lemma4(graph, known, estimate, None)
    # A true class that occurs in no label has no column, so its nodes are −1 in every one.
    truth = task.truth[:, None] if task.is_continuous else np.where(task.truth[:, None] == classes, 1.0, -1.0)
    has_truth = compute_known_mask(task.truth)
    scored_mask = has_truth | known
    truth = np.where(has_truth[:, None], truth, labels)
    bound = lemma4(graph.select_edges(scored_mask[graph.i] & scored_mask[graph.j]), known, estimate, truth)
    if scored_mask.all():
        return bound
    message = (
        f"B needs every node's true class: {np.sum(~scored_mask):,} of {graph.n:,} nodes have none, "
        "so their edges are removed."
    )
    return replace(bound, unmet=(message, *bound.unmet))
