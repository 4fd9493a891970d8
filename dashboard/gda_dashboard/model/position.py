"""The iteration, stage and Fourier vector of a run that the view settings select."""

from gda_dashboard.model.run import Run
from gda_dashboard.model.settings import STAGES, Settings
from gda_dashboard.model.vectors import count_display_vectors


def get_displayed_iteration(run: Run, settings: Settings) -> int:
    """Return the `iteration` setting clipped to the history of `run`. None selects the last iteration."""
    last_iteration, requested = len(run.history) - 1, settings.values["iteration"]
    return last_iteration if requested is None else min(requested, last_iteration)


def list_stages(iteration: int, by_stage: bool) -> tuple[str, ...]:
    """Return the stages of `iteration` that can be displayed. Iteration 0 has no weight update and no pruning."""
    if not by_stage:
        return STAGES[-1:]
    return STAGES if iteration else STAGES[-2:]


def list_positions(run: Run, by_stage: bool) -> list[tuple[int, str]]:
    """Return each (iteration, stage) of `run` that the play bar can display, in order."""
    return [(iteration, stage) for iteration in range(len(run.history)) for stage in list_stages(iteration, by_stage)]


def get_displayed_stage(run: Run, settings: Settings) -> str:
    """Return the `stage` setting if the displayed iteration of `run` has that stage, else the last stage."""
    stages = list_stages(get_displayed_iteration(run, settings), settings.values["by_stage"])
    return settings.values["stage"] if settings.values["stage"] in stages else stages[-1]


def count_selectable_vectors(run: Run, settings: Settings) -> int:
    """Return the size of the Fourier bases of `run`, or on the Explore tab the number of vectors in the gallery."""
    return count_display_vectors(run) if settings.values["tab"] == "explore" else run.n_vectors


def get_displayed_vector(run: Run, settings: Settings) -> int:
    """Return the 1-based `vector` setting, clipped to `count_selectable_vectors`."""
    return min(settings.values["vector"], count_selectable_vectors(run, settings))


def get_label_iteration(iteration: int, stage: str) -> int:
    """Return the latest iteration whose label step is complete at `stage` of `iteration`."""
    return iteration if stage == "labels" else max(iteration - 1, 0)


def get_basis_iteration(iteration: int, stage: str) -> int:
    """Return the latest iteration whose Fourier basis is computed at `stage` of `iteration`."""
    return get_label_iteration(iteration, "labels" if stage == "basis" else stage)


class RunPosition:
    """A mixin for the position in `run` that `settings` select. The page and a lesson's scenes both use it."""

    run: Run
    settings: Settings

    @property
    def iteration(self) -> int:
        """The displayed iteration."""
        return get_displayed_iteration(self.run, self.settings)

    @property
    def stage(self) -> str:
        """The displayed stage."""
        return get_displayed_stage(self.run, self.settings)

    @property
    def label_iteration(self) -> int:
        """The iteration whose predictions are displayed."""
        return get_label_iteration(self.iteration, self.stage)
