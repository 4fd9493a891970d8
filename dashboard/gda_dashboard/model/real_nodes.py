"""A task's nodes if their labels are real values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gda_core.data.domain import Domain
from gda_core.data.labels import UNKNOWN
from gda_core.data.real_labels import compute_rmse
from gda_core.data.task import Task
from gda_core.snapshot import DomainState
from gda_dashboard.model.layout import compute_node_positions
from gda_dashboard.model.nodes import NodeLabels


@dataclass(frozen=True, eq=False)
class RealNodeLabels(NodeLabels):
    """One domain with real-valued labels. The codes in `labels` and `truth` are 0 where a value is known."""

    true_values: np.ndarray

    @cached_property
    def values(self) -> np.ndarray:
        """Each node's true value, or else its label, or else NaN."""
        return np.where(np.isnan(self.true_values), self.domain.y, self.true_values)

    def get_display_values(self, side: DomainState) -> np.ndarray:
        """Return `values`, with the prediction in place of NaN."""
        return np.where(np.isnan(self.values), side.predicted, self.values)

    def compute_residuals(self, side: DomainState) -> np.ndarray:
        """Return the prediction minus the true value, with NaN at the nodes that are not scored."""
        return np.where(self.scored, side.predicted - self.values, np.nan)

    def error(self, side: DomainState) -> float | None:
        """The RMSE on the scored nodes, or None if there are none."""
        return compute_rmse(side.predicted[self.scored], self.values[self.scored]) if self.scored.any() else None


def encode_real_labels(task: Task) -> tuple[np.ndarray, NodeLabels, NodeLabels]:
    """Return the name of the single label function, the source's nodes and the target's."""
    return np.array(["label"]), _make_nodes(task.source, None), _make_nodes(task.target, task.truth)


def _make_nodes(domain: Domain, truth: np.ndarray | None) -> RealNodeLabels:
    return RealNodeLabels(
        domain,
        compute_node_positions(domain),
        np.where(domain.known, 0, UNKNOWN),
        None if truth is None else np.where(np.isnan(truth), UNKNOWN, 0),
        np.full(domain.n_nodes, np.nan) if truth is None else truth,
    )
