"""A trial is one fit: a configured estimator on one draw of one task."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sklearn.base import clone

from gda_core.data.task import Task
from gda_core.errors import InputError
from gda_core.methods.loop import AdaptationLoop
from gda_core.sweep.draws import reveal_fraction, thin_target


class Draw(NamedTuple):
    """The sampling of target nodes and labels. If both label amounts are None, the task keeps its own labels."""

    seed: int
    labels_per_class: int | None
    labelled_fraction: float | None
    target_fraction: float


@dataclass(frozen=True, eq=False)
class Trial:
    """One fit. `task_hash` identifies the task, and `key` is a hash of everything that determines the result."""

    key: str
    task_hash: str
    estimator: Any
    draw: Draw


class TableRow(NamedTuple):
    """A row of the result table. Rows share a trial if their method ignores the parameter in which they differ."""

    method: str
    varied_values: tuple[Any, ...]
    draw_index: int
    trial: Trial


class TrialResult(NamedTuple):
    """`status` is "ok", "pending", "refused" (invalid input for the method) or "failed".

    `message` is the cause of the last two. For "ok", it reports the parameters that were reduced or not used.
    """

    status: str
    error: float = float("nan")
    n_labels: int | None = None
    message: str = ""


PENDING = TrialResult("pending")


class TrialRunner:
    """Evaluate trials on one task, reusing the graphs and Fourier bases that its domains cache."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._last_subsample: tuple[tuple[float, int], Task] | None = None

    def evaluate(self, trial: Trial) -> Iterator[TrialResult]:
        """Fit and score `trial`. Yield `PENDING` at each cancellation point, and then the result.

        An exception becomes the result, so that the remaining trials still run.
        """
        try:
            task, model = self._apply_draw(trial.draw), clone(trial.estimator)
            if isinstance(model, AdaptationLoop):
                yield from (PENDING for stage in model.iter_fit(task.target, source=task.source) if stage.snapshot)
            else:
                model.fit(task.target, source=task.source)
            error = task.error(model.transduction_)
            if error is None:
                raise InputError(
                    "Every target node with a true class is labelled, so none can be scored. "
                    "Lower labels_per_class or labelled_fraction."
                )
            yield TrialResult("ok", error, int(task.target.known.sum()), " ".join(model._parameter_notes))
        except InputError as exception:
            yield TrialResult("refused", message=str(exception))
        except Exception as exception:
            yield TrialResult("failed", message=f"{type(exception).__name__}: {exception}")

    def _apply_draw(self, draw: Draw) -> Task:
        subsample_key = draw.target_fraction, draw.seed
        if self._last_subsample is None or self._last_subsample[0] != subsample_key:
            self._last_subsample = subsample_key, thin_target(self._task, *subsample_key)
        task = self._last_subsample[1]
        if draw.labelled_fraction is not None:
            return reveal_fraction(task, draw.labelled_fraction, draw.seed)
        return task if draw.labels_per_class is None else task.reveal(draw.labels_per_class, draw.seed)
