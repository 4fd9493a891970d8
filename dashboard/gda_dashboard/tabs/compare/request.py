"""Conversion from the dashboard's settings to a sweep, and from a point of the sweep back to settings."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gda_core.data.labels import compute_known_mask, find_classes
from gda_core.data.task import Task
from gda_core.datasets import DATASETS, REGRESSION_DATASETS
from gda_core.errors import InputError
from gda_core.parameters import LABELS_PER_CLASS, Parameter
from gda_core.registry import (
    PAPER_METHOD,
    SHUFFLED_SOURCE_METHOD,
    find_counterpart,
    get_method_class,
    list_method_names,
)
from gda_core.sweep import Sweep
from gda_core.sweep.axes import format_value, list_sweepable_parameters
from gda_core.sweep.parameters import LABELLED_FRACTION
from gda_dashboard.model import limits
from gda_dashboard.model.catalogue import DatasetEntry
from gda_dashboard.model.run import Run
from gda_dashboard.widgets.controls import has_control

MAX_TRIALS, SHARED_MAX_TRIALS = 10_000, 1_000
_HELD_OUT_FRACTION = 0.5


@dataclass(frozen=True)
class SweepRequest:
    """All inputs of a sweep in the dashboard. Equal requests give equal results."""

    entry: DatasetEntry
    label_overrides: str
    methods: list[str]
    vary: dict[str, list[Any]]
    settings: dict[str, Any]
    draws: int
    seed: int
    data: str | Task = field(compare=False)

    def make_sweep(self) -> Sweep:
        """Create the sweep. Raise InputError if it has more fits than the dashboard allows."""
        sweep = Sweep(self.data, self.methods, self.vary, settings=self.settings, draws=self.draws, seed=self.seed)
        max_trials = SHARED_MAX_TRIALS if limits.is_shared() else MAX_TRIALS
        if sweep.n_rows > max_trials:
            raise InputError(
                f"The sweep has {sweep.n_rows:,} fits; the dashboard runs at most {max_trials:,} at a time. "
                "Use fewer methods, values or draws, or run gda sweep on the command line."
            )
        return sweep

    def format_command(self) -> str | None:
        """Return the equivalent `gda sweep` command, or None if the data cannot be given on the command line."""
        if not isinstance(self.data, str) or not all(map(has_control, self.entry.parameters)):
            return None
        arguments = ["gda", "sweep", "--dataset", self.data, "--methods", ",".join(self.methods)]
        for name, values in self.vary.items():
            arguments += ["--vary", f"{name}={','.join(map(format_value, values))}"]
        for name, value in self.settings.items():
            arguments += ["--set", f"{name}={format_value(value)}"]
        return shlex.join([*arguments, "--draws", str(self.draws), "--seed", str(self.seed), "--out", "sweep.csv"])


def get_axis_parameters(run: Run, methods: list[str]) -> dict[str, Parameter]:
    """Return the parameters that a sweep of `methods` can vary on the data of `run`."""
    parameters = list_sweepable_parameters(map(get_method_class, methods), run.settings.entry.parameters)
    unused_names = run.unused_settings.keys() & {"n_neighbors"}
    return {
        name: parameter for name, parameter in parameters.items() if has_control(parameter) and name not in unused_names
    }


def explain_unavailable_axis(run: Run, name: str) -> str:
    """Say why the parameter `name`, which `get_axis_parameters` omits, is not varied."""
    label = run.settings.parameters[name].label if name in run.settings.parameters else name[:60]
    reason = run.unused_settings.get(name, "Neither this data set nor any of these methods has that parameter.")
    return f"{label} is not varied. {reason}"


def make_sweep_request(run: Run, methods: list[str], vary: dict[str, list[Any]], draws: int) -> SweepRequest:
    """Create a request. Each setting of `run` that the user changed and that is not in `vary` is held fixed."""
    settings = run.settings
    full_task = settings.entry.load(**run.options)
    has_fixed_labels = LABELS_PER_CLASS.name in run.unused_settings
    sweepable = list_sweepable_parameters(map(get_method_class, methods), settings.entry.parameters)
    fixed_settings = {
        name: value for name, value in settings.overrides.items() if name in sweepable and name not in vary
    }
    fixed_settings.pop(LABELS_PER_CLASS.name, None)
    if vary.keys().isdisjoint({LABELS_PER_CLASS.name, LABELLED_FRACTION.name}):
        if full_task.truth is None:
            fixed_settings[LABELLED_FRACTION.name] = _HELD_OUT_FRACTION
        elif not has_fixed_labels:
            fixed_settings[LABELS_PER_CLASS.name] = settings.values[LABELS_PER_CLASS.name]
    uses_run_labels = has_fixed_labels and run.task.target.n_nodes == full_task.target.n_nodes
    task = replace(
        full_task, target=run.task.target if uses_run_labels else full_task.target, settings=settings.entry.settings
    )
    data = settings.dataset if settings.dataset in DATASETS | REGRESSION_DATASETS else task
    labels = settings.values["labels"] if uses_run_labels else ""
    return SweepRequest(settings.entry, labels, methods, vary, fixed_settings, draws, settings.values["seed"], data)


def convert_point_settings(run: Run, point_settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the setting changes that reproduce `point_settings`, and a note on each value that has no setting."""
    values, notes = dict(point_settings), []
    method = values.pop("method")
    is_continuous = run.task.is_continuous
    is_shuffled = method == find_counterpart(SHUFFLED_SOURCE_METHOD, is_continuous)
    changes: dict[str, Any] = {"method": run.method, "shuffle_source": is_shuffled, "iteration": None}
    if is_shuffled:
        changes["method"] = PAPER_METHOD
    elif method in list_method_names(has_history=True, is_negative_control=False, is_regressor=is_continuous):
        changes["method"] = method
    else:
        notes.append(f"{get_method_class(method).title} has no iterations to show, so the page keeps its method.")
    samples_labels = LABELS_PER_CLASS.name not in run.unused_settings
    if samples_labels:
        if run.values["labels"] != "{}":
            notes.append("The page also uses your hand labels, which the sweep did not.")
        if LABELLED_FRACTION.name in values:
            truth = run.base_task.truth
            per_class = compute_known_mask(truth).sum() / (1 if is_continuous else len(find_classes(truth)))
            values[LABELS_PER_CLASS.name] = max(1, round(values.pop(LABELLED_FRACTION.name) * per_class))
    available_names = set(run.settings.with_changes({"method": changes["method"]}).run_parameters)
    available_names -= set() if samples_labels else {LABELS_PER_CLASS.name}
    changes |= {name: value for name, value in values.items() if name in available_names}
    for name, parameter in list_sweepable_parameters(()).items():
        if name in values.keys() - available_names:
            notes.append(f"{parameter.label} is not a setting of this page.")
    return changes, notes
