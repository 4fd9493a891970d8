"""The observable state of a page: its settings and the runs solved from them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from gda_core.model_selection.cross_validation import CrossValidationResult, cross_validate_labels
from gda_core.snapshot import Snapshot
from gda_dashboard.model.editor import Editor, Revision, list_changed_settings
from gda_dashboard.model.label_keys import get_sample_key
from gda_dashboard.model.links import parse_query, write_link
from gda_dashboard.model.position import (
    RunPosition,
    get_displayed_iteration,
    get_displayed_vector,
)
from gda_dashboard.model.run import Progress, Run, solve_run
from gda_dashboard.model.settings import Selection
from gda_dashboard.model.shuffled_source import ShuffledSourceControl
from gda_dashboard.model.worker import Worker, format_error

# A superseded run may finish within this time of its start, so that the plots update during a slider drag.
GRACE_PERIOD_SECONDS = 0.15


class State(Editor, RunPosition):
    """The settings, the document and the current run. Controls write to it, and panels watch it.

    The topics are the name of each setting, "settings" (any setting), "document", "run", "position" (the displayed
    iteration or stage), "hover", "selection", "pinned", "held_out", "shuffled_source", "playing", "progress",
    "last_error" and "busy".
    """

    def __init__(self) -> None:
        super().__init__()
        *_, final_progress = solve_run(self.settings)
        assert final_progress is not None and final_progress.run is not None
        self.run: Run = final_progress.run
        self.pinned: Run | None = None
        self.hover: Selection | None = None
        self.progress: Progress | None = None
        self.held_out: CrossValidationResult | None = None
        self.playing = False
        self.shuffled_source = ShuffledSourceControl(lambda: self._publish({"shuffled_source"}))
        self._workers: list[Worker] = []
        self._run_worker = self.create_worker(self._handle_run_error, GRACE_PERIOD_SECONDS)
        self._pin_worker = self.create_worker(self._handle_pin_error)
        self._validation_worker = self.create_worker(lambda error: self.show_error(format_error(error)))

    @property
    def hidden(self) -> set[str]:
        """The names in the `hide` setting."""
        return set(self["hide"].split(","))

    @property
    def vector(self) -> int:
        """The 1-based index of the displayed Fourier vector."""
        return get_displayed_vector(self.run, self.settings)

    @property
    def shown_class(self) -> int:
        """The index of the class whose label function is displayed."""
        return min(self["shown_class"], self.run.history[0].target.scores.shape[1] - 1)

    @property
    def snapshot(self) -> Snapshot:
        """The snapshot of the displayed iteration."""
        return self.run.history[self.iteration]

    @property
    def selection(self) -> Selection | None:
        """The selected node or edge, or None if nothing is selected or a node index is out of range."""
        selection = Selection.parse(self["selection"])
        return _check_selection(selection, self.run) if selection and selection.domain_name != "pinned" else None

    @property
    def pinned_selection(self) -> Selection | None:
        """The selected node or edge of the pinned run's target, or None."""
        selection = Selection.parse(self["selection"])
        if selection and selection.domain_name == "pinned" and self.pinned:
            return _check_selection(selection._replace(domain_name="target"), self.pinned)
        return None

    @property
    def solving(self) -> bool:
        """Whether a run is being solved."""
        return self._run_worker.busy

    @property
    def has_current_nodes(self) -> bool:
        """Whether a node index means the same in the displayed run as in the current settings."""
        return get_sample_key(self.settings) == get_sample_key(self.run.settings)

    @property
    def busy(self) -> bool:
        """Whether any worker has a pending job."""
        return any(worker.busy for worker in self._workers)

    def get_displayed_iteration(self, run: Run) -> int:
        """Return the displayed iteration of `run`, which may be the pinned run."""
        return get_displayed_iteration(run, self.settings)

    def create_worker(self, on_error: Callable[[Exception], object], grace_period: float = 0) -> Worker:
        """Create a `Worker` whose jobs count towards `busy`."""
        self._workers.append(Worker(on_error, lambda: self._publish({"busy"}), grace_period))
        return self._workers[-1]

    def wait(self) -> None:
        """Block until every job has finished and its callbacks have run."""
        while self.busy:
            for worker in self._workers:
                worker.wait()

    def set_labels(self, labels: Mapping[int, Any], removed: Collection[int] = ()) -> bool:
        """Label nodes of the displayed run's target in one undo step, and return whether that was possible.

        `labels` maps a node index to a class, which may be new, or to None, which hides the node's label.
        The nodes in `removed` lose their hand label, and have the label that the data or the sample gives them.
        """
        if not self.has_current_nodes:
            if not self.solving:
                self.show_error("The displayed run has other nodes than the current settings, so it can't be labelled.")
            return False
        return self._edit_labels(labels, removed)

    def set_label(self, node: int, label: Any) -> None:
        """Override the label of the target node `node`. A `label` of None hides it."""
        self.set_labels({node: label})

    def toggle_label(self, node: int) -> None:
        """Hide the label of the target node `node` or reveal its true class, if that is known."""
        run, truth = self.run, self.run.target.truth
        if truth is None or truth[node] < 0:
            return
        # Use the settings: the displayed run predates them while they are being solved, or if they can't be.
        has_base_label = run.base_task.prepare_labels(self["labels_per_class"], self["seed"]).target.known[node]
        is_labelled = self.hand_labels[node] is not None if node in self.hand_labels else has_base_label
        if is_labelled != has_base_label:
            self.set_labels({}, removed=[node])
        else:
            self.set_label(
                node,
                None if is_labelled else run.task.truth[node] if run.task.is_continuous else run.classes[truth[node]],
            )

    def select(self, selection: Selection | None) -> None:
        """Select a node or an edge, or clear the selection with None."""
        self.apply({"selection": str(selection or "")})

    def pin(self, run: Run | None) -> None:
        """Display `run` beside the current run, or unpin with None."""
        self._pin_worker.cancel()
        self.update(pinned=run if run and run.done else None)
        self.apply({"pin": _write_run_link(run)})

    def update(self, **attributes: Any) -> None:
        """Set any of `hover`, `pinned`, `playing`, `progress` and `last_error`, and notify their watchers."""
        changed = {name for name, value in attributes.items() if getattr(self, name) != value or name == "last_error"}
        for name in changed:
            setattr(self, name, attributes[name])
        self._publish(changed)

    def start_run(self) -> None:
        """Solve the current settings in the background, superseding any run in progress."""
        settings = self.settings
        self.shuffled_source.cancel()
        self._validation_worker.cancel()
        self._run_worker.submit(lambda: solve_run(settings), self._handle_progress)

    def _notify_change(self, previous: Revision) -> None:
        settings = self.settings
        topics = list_changed_settings(previous.settings, settings)
        if settings.entry is not previous.settings.entry:
            topics |= {"dataset"}
        if not topics.isdisjoint(settings.run_parameters):
            self.start_run()
        is_retyped = (
            self.last_error and self.last_error.setting and settings.overrides is not previous.settings.overrides
        )
        if (topics or is_retyped) and self.last_error and (self.solving or settings.run_values == self.run.values):
            self.last_error = None
            topics |= {"last_error"}
        if "pin" in topics and settings.values["pin"] != _write_run_link(self.pinned):
            self._start_pinned_run()
        if not topics.isdisjoint(("iteration", "stage", "by_stage")):
            topics |= {"position"}
        if self.document is not previous.document:
            topics |= {"document"}
        self._publish(topics | {"settings"})

    def _start_pinned_run(self) -> None:
        self._pin_worker.cancel()
        self.update(pinned=None)
        if query := self["pin"]:
            settings = self.settings
            self._pin_worker.submit(
                lambda: solve_run(settings.with_changes(parse_query(query), reset=True, from_text=True)),
                lambda progress: self.update(pinned=progress.run) if progress else None,
            )

    def _handle_pin_error(self, error: Exception) -> None:
        self.pin(None)
        self.show_error(f"The link's pinned run can't be opened. {format_error(error)}")

    def _handle_progress(self, progress: Progress | None) -> None:
        if progress is None:
            return
        topics = {"progress"}
        self.progress = None if progress.run and progress.run.done else progress
        if progress.run and progress.run is not self.run:
            if progress.run.base_task is not self.run.base_task:
                self.hover = None
                topics |= {"hover", "selection"}
            self.run, self.held_out = progress.run, None
            topics |= {"run", "position"}
            if self.run.done and self.run.errors is None:
                self._start_cross_validation(self.run)
        self._publish(topics)

    def _start_cross_validation(self, run: Run) -> None:
        def store_result(result: CrossValidationResult | None) -> None:
            if result and run is self.run:
                self.held_out = result
                self._publish({"held_out"})

        self._validation_worker.submit(
            lambda: cross_validate_labels(run.model, run.task, run.values["seed"]), store_result
        )

    def _handle_run_error(self, error: Exception) -> None:
        message, setting = format_error(error), getattr(error, "parameter", None)
        self.update(progress=None)
        self.show_error(message, setting or self._find_changed_setting())

    def _find_changed_setting(self) -> str | None:
        """Return the name of the only setting that differs from the last successful run, or None."""
        if self.settings.entry is not self.run.settings.entry:
            return "dataset"
        changed = [name for name in self.settings.run_parameters if self[name] != self.run.values.get(name)]
        return changed[0] if len(changed) == 1 else None


def _check_selection(selection: Selection, run: Run) -> Selection | None:
    node_count = run.get_nodes(selection.domain_name).domain.n_nodes
    return selection if max(selection.node, selection.neighbor or 0) < node_count else None


def _write_run_link(run: Run | None) -> str:
    return write_link(replace(run.settings, overrides=run.values), include_private=True) if run else ""
