"""The target's rows: their labels, sort order and filters, and the labelled examples nearest to one of them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra
from sklearn.metrics.pairwise import euclidean_distances

from gda_core.data.domain import Domain
from gda_core.data.labels import UNKNOWN
from gda_dashboard.model.nodes import compute_confidences
from gda_dashboard.model.run import Run

SORT_COLUMNS = ("row", "identifier", "prediction", "confidence", "novelty", "label")
SUBSETS = ("all", "unlabelled", "labelled", "labelled by hand")
ALL_CLASSES = -1


def get_identifier(domain: Domain, node: int) -> str:
    """Return the identifier of `node`, or its index if `domain` has no identifiers."""
    return str(node if domain.ids is None else domain.ids[node])


class TargetRows:
    """The columns of the target of `run` at `iteration`.

    `labels` includes the `hand_labels` that `run` was not fitted with, and `classes` includes their new classes.
    """

    def __init__(self, run: Run, iteration: int, hand_labels: Mapping[int, Any]) -> None:
        self.run, self.snapshot, self.domain = run, run.history[iteration], run.target.domain
        self.predicted = self.snapshot.target.predicted
        self.confidence = compute_confidences(self.snapshot.target)
        self.novelty: np.ndarray | None = self.snapshot.extras.get("novelty")
        self.classes: list[Any] = run.classes.tolist()
        self.labels = run.target.labels.copy()
        self.hand_mask = np.zeros(len(self.labels), bool)
        self.hand_mask[list(run.task.hand_labelled)] = True
        codes = {key: code for code, label in enumerate(self.classes) for key in (label, str(label))}
        for node, label in hand_labels.items():
            if node >= len(self.labels):
                continue
            if label is not None and label not in codes and str(label) not in codes:
                codes[label] = len(self.classes)
                self.classes.append(label)
            self.labels[node] = UNKNOWN if label is None else codes.get(label, codes.get(str(label)))
            self.hand_mask[node] = label is not None
        self.known = self.labels != UNKNOWN
        self.class_names = [str(label) for label in self.classes]

    @cached_property
    def identifiers(self) -> np.ndarray:
        """The lower-case identifier of each row."""
        ids = np.arange(len(self.labels)) if self.domain.ids is None else np.asarray(self.domain.ids)
        return np.char.lower(ids.astype(str))

    def filter_nodes(self, class_index: int = ALL_CLASSES, subset: str = "all", search: str = "") -> np.ndarray:
        """Return the nodes of `subset` with the prediction `class_index` and an identifier that contains `search`."""
        subset_masks = np.ones_like(self.known), ~self.known, self.known, self.hand_mask
        mask = subset_masks[SUBSETS.index(subset)]
        if class_index != ALL_CLASSES:
            mask = mask & (self.predicted == class_index)
        if search:
            mask = mask & (np.char.find(self.identifiers, search.lower()) >= 0)
        return np.flatnonzero(mask)

    def sort_nodes(self, nodes: np.ndarray, column: str, descending: bool = False) -> np.ndarray:
        """Return `nodes` sorted by `column` of `SORT_COLUMNS`. Equal values keep their order."""
        columns = {
            "prediction": self.predicted,
            "confidence": self.confidence,
            "novelty": self.novelty,
            "label": np.where(self.known, self.labels, -1 if descending else len(self.classes)),
        }
        if column == "identifier" and self.domain.ids is not None:
            columns[column] = self._rank_identifiers()
        values = columns.get(column)
        keys = nodes if values is None else values[nodes]
        return nodes[np.argsort(-keys if descending else keys, kind="stable")]

    def parse_class(self, name: str) -> Any:
        """Return the class called `name`. A new name is an integer if it and the existing classes are integers."""
        if name in self.class_names:
            return self.classes[self.class_names.index(name)]
        is_integer = name.isdecimal() and len(name) < 10 and str(int(name)) == name
        return int(name) if is_integer and all(type(label) is int for label in self.classes) else name

    def find_target_examples(self, node: int, count: int) -> np.ndarray:
        """Return up to `count` other labelled target nodes, by feature distance, or else by hop count."""
        if self.domain.X is None:
            weights = self.run.history[0].target.weights
            distances = dijkstra(weights, directed=False, indices=node, unweighted=True)
        else:
            distances = euclidean_distances(self.domain.X[[node]], self.domain.X)[0]
        distances[node] = np.inf
        return _select_nearest(distances, self.known, count)

    def find_source_examples(self, node: int, count: int) -> np.ndarray:
        """Return up to `count` labelled source nodes by feature distance, or none if features are not comparable."""
        X_source, X_target = self.run.source.domain.X, self.domain.X
        if X_source is None or X_target is None or X_source.shape[1] != X_target.shape[1]:
            return np.array([], int)
        if self.snapshot.extras.get("shift", {}).get("registration", 0) > 0.5:
            return np.array([], int)
        return _select_nearest(euclidean_distances(X_target[[node]], X_source)[0], self.run.source.known, count)

    def _rank_identifiers(self) -> np.ndarray:
        try:
            keys = self.identifiers.astype(float)  # numeric identifiers sort by value, so that 9 precedes 10
        except ValueError:
            keys = self.identifiers
        return np.unique(keys, return_inverse=True)[1]


def _select_nearest(distances: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    candidates = np.flatnonzero(mask & np.isfinite(distances))
    return candidates[np.argsort(distances[candidates], kind="stable")[:count]]
