"""The result of fitting a method to a task, and the background job that computes it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from gda_core.data.task import Task
from gda_core.errors import ParameterError
from gda_core.methods.loop import AdaptationLoop
from gda_core.registry import make_method, select_parameters
from gda_core.snapshot import Snapshot
from gda_core.sweep.draws import thin_target
from gda_dashboard.model.nodes import NodeLabels, encode_task_labels
from gda_dashboard.model.real_nodes import encode_real_labels
from gda_dashboard.model.settings import Settings, read_labels

# The minimum time between partial results. A faster run is displayed only when complete, since painting delays it.
UPDATE_INTERVAL_SECONDS = 0.3
# Each yield wakes the page's thread, which then competes for the GIL, so a run yields nothing at first.
_UNINTERRUPTED_SECONDS = 0.1
MAX_HISTORY_BYTES = 2 * 2**30

# Runs on the same subsample share one Task, and therefore its cached graphs and layout.
_thin_target_cached = lru_cache(maxsize=1)(thin_target)


@dataclass(frozen=True, eq=False)
class Run:
    """A complete or partial fit. `history` holds the snapshot of each iteration so far.

    `base_task` is the loaded task, subsampled to `target_fraction`.
    `task` is `base_task` after labels are revealed and overridden, and the source is optionally shuffled.
    """

    settings: Settings
    base_task: Task
    task: Task
    model: AdaptationLoop
    classes: np.ndarray
    source: NodeLabels
    target: NodeLabels
    history: tuple[Snapshot, ...] = ()
    done: bool = False
    resolved_settings: dict[str, Any] = field(default_factory=dict)

    @property
    def dataset(self) -> str:
        return self.settings.dataset

    @property
    def options(self) -> dict[str, Any]:
        return self.settings.get_values(self.settings.entry.parameters)

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def method_settings(self) -> dict[str, Any]:
        """The method's parameters as passed. In `resolved_settings`, data-dependent defaults replace None."""
        return self.settings.get_values(self.settings.method_parameters)

    @cached_property
    def values(self) -> dict[str, Any]:
        return self.settings.run_values

    @cached_property
    def class_names(self) -> list[str]:
        return [str(name) for name in self.classes]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.history[-1].notes

    @cached_property
    def errors(self) -> list[float] | None:
        """The target error rate or RMSE at each iteration, or None if the task has no ground truth."""
        errors = [self.target.error(snapshot.target) for snapshot in self.history]
        return None if None in errors else cast(list[float], errors)

    @property
    def error_name(self) -> str:
        return "RMSE" if self.task.is_continuous else "error"

    def format_error(self, error: float) -> str:
        """Format one of `errors`: as a number if it is an RMSE, and otherwise as a percentage."""
        return f"{error:.3g}" if self.task.is_continuous else f"{error:.1%}"

    @property
    def n_vectors(self) -> int:
        """The minimum size of the Fourier basis over both domains and all iterations."""
        return min(state.basis.shape[1] for snapshot in self.history for state in (snapshot.source, snapshot.target))

    @property
    def unused_settings(self) -> dict[str, str]:
        """The reason why a setting has no effect on this run, by setting name."""
        reasons = {}
        if self.task.source.graph is not None and self.task.target.graph is not None:
            reasons["n_neighbors"] = "A network's own edges are its starting graph, so K is not used."
        if not self.base_task.samples_labels:
            reasons["labels_per_class"] = "This target comes with its own labels, so none are drawn."
            reasons["target_fraction"] = "This target comes with its own labels, so all of it is used."
        if self.resolved_settings.get("update") == "exact":
            reasons["step"] = "The exact update takes no steps."
        return reasons

    def check_iteration(self, iteration: int) -> int:
        """Return `iteration` as an index into `history`, or raise a ParameterError. −1 is the last iteration."""
        count = len(self.history)
        if not isinstance(iteration, int) or not -count <= iteration < count:
            raise ParameterError("iteration", f"iteration must be an integer from 0 to {count - 1}, not {iteration!r}.")
        return iteration % count

    def get_nodes(self, domain_name: str) -> NodeLabels:
        """Return the nodes of the domain `domain_name`, "source" or "target"."""
        return self.source if domain_name == "source" else self.target


class Progress(NamedTuple):
    """The completed fraction of a run, a status text, and the latest result to display."""

    fraction: float
    text: str
    run: Run | None = None


def solve_run(settings: Settings) -> Iterator[Progress | None]:
    """Fit the method of `settings` and yield its progress. Early stages yield None, as cancellation points only."""
    start_time = update_time = time.monotonic()
    values = settings.values
    base_task = settings.entry.load(**settings.get_values(settings.entry.parameters))
    if base_task.samples_labels and values["target_fraction"] < 1:
        base_task = _thin_target_cached(base_task, values["target_fraction"], values["seed"])
    task = base_task.prepare_labels(
        values["labels_per_class"],
        values["seed"],
        overrides=read_labels(values["labels"]),
        shuffle_source=values["shuffle_source"],
        allow_new_classes=True,
    )
    if (node_count := task.source.n_nodes + task.target.n_nodes) > 4000:
        yield Progress(0, f"Building the graphs of {node_count:,} nodes…")
    model = cast(AdaptationLoop, make_method(settings.method, **select_parameters(settings.method, values)))
    partial_run: Run | None = None

    def make_run(done: bool) -> Run:
        run = partial_run or Run(settings, base_task, task, model, *encode_run_labels(task, model))
        return replace(run, history=tuple(model.history_), resolved_settings=dict(model.settings_), done=done)

    for stage in model.iter_fit(task.target, source=task.source):
        if stage.snapshot and not stage.iteration:
            _check_history_size(stage.snapshot, model.settings_.get("max_iter") or 0)
        if stage.snapshot and time.monotonic() - update_time > UPDATE_INTERVAL_SECONDS:
            partial_run, update_time = make_run(done=False), time.monotonic()
        last_iteration = max(model.settings_.get("max_iter") or 0, stage.iteration)
        progress = Progress(
            stage.iteration / (last_iteration + 1),
            f"Solving iteration {stage.iteration} of {last_iteration}…",
            partial_run,
        )
        if time.monotonic() - start_time > UPDATE_INTERVAL_SECONDS:
            yield progress
        elif time.monotonic() - start_time > _UNINTERRUPTED_SECONDS:
            yield None
    yield Progress(1, "", make_run(done=True))


def encode_run_labels(task: Task, model: Any) -> tuple[np.ndarray, NodeLabels, NodeLabels]:
    """Return the `classes`, `source` and `target` of the run of the fitted `model` on `task`."""
    return encode_real_labels(task) if task.is_continuous else encode_task_labels(task, model.classes_)


def _check_history_size(initial: Snapshot, max_iter: int) -> None:
    """Raise a ParameterError if `max_iter` snapshots of the size of `initial` exceed `MAX_HISTORY_BYTES`."""
    states = initial.source, initial.target
    snapshot_bytes = sum(state.basis.nbytes + 2 * state.scores.nbytes + 4 * state.graph.w.nbytes for state in states)
    if snapshot_bytes * max_iter > MAX_HISTORY_BYTES:
        raise ParameterError(
            "max_iter",
            f"max_iter must be at most {MAX_HISTORY_BYTES // snapshot_bytes:,} for this data set, not {max_iter:,}: "
            f"the page stores every iteration, in at most {MAX_HISTORY_BYTES / 2**30:.3g} GB.",
        )
