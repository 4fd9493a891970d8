"""The test that decides whether the prediction on a learnt graph replaces the prediction on the initial graph."""

import numpy as np

from gda_core._utils.jit import jit
from gda_core.graphs.graph import Graph

FALLBACK_NOTE = (
    "The labels and the learnt graph do not show an improvement, so the prediction is that of the initial graphs. "
    "Set fallback='never' to predict from the learnt graphs."
)
_MAX_CUT_RATIO = 0.5


def is_improvement(
    graph: Graph, scores: np.ndarray, initial_scores: np.ndarray, labelled_indices: np.ndarray, labels: np.ndarray
) -> bool:
    """Return whether `scores` improves on `initial_scores`, judged only by the learnt `graph` and the known `labels`.

    It must have a smaller squared error on the labels, misclassify no more of them, and give classes whose normalised
    cut in `graph` is at most `_MAX_CUT_RATIO` times as large.
    """
    rows, initial_rows = scores[labelled_indices], initial_scores[labelled_indices]
    if np.sum((rows - labels) ** 2) >= np.sum((initial_rows - labels) ** 2):
        return False
    codes = labels.argmax(axis=1)
    if np.sum(rows.argmax(axis=1) != codes) > np.sum(initial_rows.argmax(axis=1) != codes):
        return False
    cut, initial_cut = (compute_normalized_cut(graph, values) for values in (scores, initial_scores))
    return cut <= _MAX_CUT_RATIO * initial_cut


def compute_normalized_cut(graph: Graph, scores: np.ndarray) -> float:
    """Sum cut(class) / volume(class) over the classes that `scores` predicts. An empty class counts as 1."""
    cuts, volumes = _sum_cuts_and_volumes(graph.i, graph.j, graph.w, scores.argmax(axis=1), scores.shape[1])
    return float(np.divide(cuts, volumes, out=np.ones(len(cuts)), where=volumes > 0).sum())


@jit
def _sum_cuts_and_volumes(
    i: np.ndarray, j: np.ndarray, w: np.ndarray, codes: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    cuts, volumes = np.zeros(n_classes), np.zeros(n_classes)
    for e in range(len(w)):
        first, second = codes[i[e]], codes[j[e]]
        for code in (first, second):
            volumes[code] += w[e]
            cuts[code] += w[e] * (first != second)
    return cuts, volumes
