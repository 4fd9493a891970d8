"""The negative control of a run: the same fit with the source's features shuffled."""

import time
from collections.abc import Callable, Iterator

from gda_dashboard.model.run import Run, solve_run
from gda_dashboard.model.settings import SHUFFLE_SOURCE
from gda_dashboard.model.worker import Worker

# The control starts this long after its run, so that it competes with neither the run's paint nor a slider drag.
START_DELAY_SECONDS = 0.4
_CANCELLATION_CHECK_COUNT = 8


class ShuffledSourceControl:
    """Fit a finished run again in the background, with `shuffle_source` inverted, and keep its errors.

    `on_result` is called when the errors are available, or when the fit fails.
    """

    def __init__(self, on_result: Callable[[], object]) -> None:
        self._on_result = on_result
        self._worker = Worker(lambda _error: on_result())
        self._run: Run | None = None
        self._errors: list[float] | None = None

    @property
    def pending(self) -> bool:
        """Whether a fit is waiting or running."""
        return self._worker.busy

    def request(self, run: Run) -> None:
        """Start the control of `run`, unless it has been started, or `run` is unfinished or has no ground truth."""
        if run is not self._run and run.done and run.errors:
            self._run, self._errors = run, None
            self._worker.submit(lambda: _iter_control_errors(run), self._store_errors)

    def get_errors(self, run: Run) -> list[float] | None:
        """Return the control's error at each iteration, or None if it is not available for `run`."""
        return self._errors if run is self._run else None

    def cancel(self) -> None:
        """Cancel a pending fit. The next `request` restarts it."""
        if self.pending:
            self._worker.cancel()
            self._run = None

    def wait(self) -> None:
        """Block until the fit has finished, for callers without an event loop."""
        self._worker.wait()

    def _store_errors(self, errors: list[float] | None) -> None:
        if errors:
            self._errors = errors
            self._on_result()


def get_control_title(run: Run) -> str:
    """Return the name of the control of `run`."""
    return "real source" if run.values[SHUFFLE_SOURCE.name] else "shuffled source"


def _iter_control_errors(run: Run) -> Iterator[list[float] | None]:
    for _ in range(_CANCELLATION_CHECK_COUNT):
        time.sleep(START_DELAY_SECONDS / _CANCELLATION_CHECK_COUNT)
        yield None
    settings = run.settings.with_changes({SHUFFLE_SOURCE.name: not run.values[SHUFFLE_SOURCE.name]})
    for progress in solve_run(settings):
        yield progress.run.errors if progress and progress.run and progress.run.done else None
