"""A task's nodes as a picture shows them, and the read-outs of one iteration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gda_core.data.domain import Domain
from gda_core.data.labels import UNKNOWN, encode_labels, find_classes
from gda_core.data.task import Task
from gda_core.graphs.graph import Graph
from gda_core.snapshot import DomainState
from gda_dashboard.model.layout import compute_node_positions


@dataclass(frozen=True, eq=False)
class NodeLabels:
    """One domain. `labels` (what the fit was given) and `truth` are class codes, with -1 for unknown."""

    domain: Domain
    positions: np.ndarray
    labels: np.ndarray
    truth: np.ndarray | None

    @cached_property
    def known(self) -> np.ndarray:
        return self.labels != UNKNOWN

    @cached_property
    def scored(self) -> np.ndarray:
        """The nodes that the error counts: those with a true class that the fit wasn't given."""
        return np.zeros_like(self.known) if self.truth is None else (self.truth != UNKNOWN) & ~self.known

    @cached_property
    def classes(self) -> np.ndarray:
        """Each node's true class, or else its label."""
        return self.labels if self.truth is None else np.where(self.truth != UNKNOWN, self.truth, self.labels)

    def get_display_classes(self, side: DomainState) -> np.ndarray:
        """Each node's true class or label, and the prediction where neither is known."""
        return np.where(self.classes != UNKNOWN, self.classes, side.predicted)

    def find_misclassified(self, side: DomainState) -> np.ndarray:
        return self.scored & (side.predicted != self.classes)

    def error(self, side: DomainState) -> float | None:
        """The share of scored nodes that are wrong, or None if there are none to score."""
        return float(self.find_misclassified(side).sum() / self.scored.sum()) if self.scored.any() else None

    def confidence(self, side: DomainState) -> float:
        """The mean probability of the predicted class, over the unlabelled nodes."""
        return float(compute_confidences(side)[~self.known].mean()) if not self.known.all() else 1.0


def compute_confidences(side: DomainState) -> np.ndarray:
    """Each node's probability of its predicted class."""
    return side.probabilities.max(axis=1)


def encode_task_labels(task: Task, fitted_classes: np.ndarray) -> tuple[np.ndarray, NodeLabels, NodeLabels]:
    """Return the classes, the source's nodes and the target's. Classes that only the truth holds come last."""
    everything = find_classes(task.source.y, task.target.y, *([] if task.truth is None else [task.truth]))
    order = np.argsort(~np.isin(everything, fitted_classes), kind="stable")
    recode = np.append(np.argsort(order), UNKNOWN)

    def codes(labels: np.ndarray) -> np.ndarray:
        return recode[encode_labels(labels, everything)]

    source = NodeLabels(task.source, compute_node_positions(task.source), codes(task.source.y), None)
    truth = None if task.truth is None else codes(task.truth)
    return (
        everything[order],
        source,
        NodeLabels(task.target, compute_node_positions(task.target), codes(task.target.y), truth),
    )


def compute_cross_class_edge_fraction(graph: Graph, classes: np.ndarray) -> float:
    """The share of edges whose ends are of different classes."""
    return float(np.mean(classes[graph.i] != classes[graph.j])) if graph.n_edges else 0.0
