"""Scenes: a run together with the view settings that select its iteration, stage, Fourier vector and kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from gda_core.datasets import DEFAULT_DATASET
from gda_core.graphs.graph import Graph
from gda_core.methods.kernels import KernelClassifier
from gda_core.methods.kernels.parameters import EDGE_WEIGHTS
from gda_core.snapshot import DomainState
from gda_core.theory import ErrorBound, snapshot_error_bound
from gda_dashboard.figures.domain import get_stage_graph
from gda_dashboard.lessons.lesson import Step
from gda_dashboard.model.catalogue import list_dataset_entries
from gda_dashboard.model.kernel_menu import KERNEL, KERNEL_MENU, fit_kernel_method
from gda_dashboard.model.position import (
    RunPosition,
    get_displayed_vector,
)
from gda_dashboard.model.run import Run, solve_run
from gda_dashboard.model.settings import Selection, Settings

# Lessons share these parameters with the Kernels tab.
KERNEL_PARAMETERS = {
    f"kernels.{parameter.name}": parameter
    for parameter in (
        KERNEL,
        EDGE_WEIGHTS,
        *(parameter for entry in KERNEL_MENU.values() for parameter in entry.controls.values()),
    )
}
_get_dataset_entries = cache(list_dataset_entries)


def make_scene_settings(scene: Mapping[str, Any]) -> Settings:
    """Return the defaults overridden by `scene`, or raise a ParameterError."""
    # These settings persist across data sets, so a scene must reset them explicitly.
    reset_values = {"pin": "", **{name: parameter.default for name, parameter in KERNEL_PARAMETERS.items()}}
    return Settings(_get_dataset_entries(), DEFAULT_DATASET, reset_values, KERNEL_PARAMETERS).with_changes(scene)


@dataclass(frozen=True, eq=False)
class Scene(RunPosition):
    """A `run`, and the `settings` that select the displayed iteration, stage, Fourier vector and kernel."""

    run: Run
    settings: Settings

    def with_changes(self, changes: Mapping[str, Any]) -> "Scene":
        """Return a copy with `changes` applied. Refit only if a run setting has changed."""
        settings = self.settings.with_changes(changes)
        return replace(self, settings=settings) if settings.run_values == self.run.values else solve_scene(settings)

    @property
    def shuffled(self) -> "Scene":
        """The same scene, with the source's features shuffled."""
        return replace(self, run=_solve_with_shuffled_source(self.run))

    @property
    def vector_number(self) -> int:
        return get_displayed_vector(self.run, self.settings)

    @property
    def source(self) -> DomainState:
        return self.run.history[self.label_iteration].source

    @property
    def target(self) -> DomainState:
        return self.run.history[self.label_iteration].target

    @property
    def graph(self) -> Graph:
        return get_stage_graph(self.run, self.iteration, "target", self.stage)

    @property
    def error(self) -> float | None:
        return self.run.target.error(self.target)

    @cached_property
    def bound(self) -> ErrorBound:
        return snapshot_error_bound(self.run.history[self.label_iteration], self.run.task)

    @property
    def kernel_classifier(self) -> KernelClassifier:
        """The selected kernel classifier, fitted on the target graph."""
        return fit_kernel_method(self.run.task, self.target.graph, self.settings.values)

    @property
    def node_index(self) -> int:
        """The selected target node or, without a selection, the first labelled one."""
        selection = Selection.parse(self.settings.values["selection"])
        if selection and selection.domain_name == "target" and selection.node < self.run.task.target.n_nodes:
            return selection.node
        return int(np.argmax(self.run.target.known))


def solve_scene(settings: Settings) -> Scene:
    """Fit the run that `settings` describe."""
    *_, progress = solve_run(settings)
    assert progress is not None and progress.run is not None
    return Scene(progress.run, settings)


@lru_cache(maxsize=1)
def solve_step(step: Step) -> dict[str, Scene]:
    """Return the scenes of `step` "before" and "after" its change."""
    before = solve_scene(make_scene_settings(step.scene))
    return {"before": before, "after": before.with_changes(step.change)}


@lru_cache(maxsize=2)
def _solve_with_shuffled_source(run: Run) -> Run:
    return solve_scene(run.settings.with_changes({"shuffle_source": True})).run
