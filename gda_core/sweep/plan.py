"""The definition of a sweep, its validation, and its expansion into trials."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from sklearn.base import clone

from gda_core.data.task import Task
from gda_core.datasets import REGRESSION_DATASETS, get_dataset, load_dataset
from gda_core.errors import InputError, ParameterError
from gda_core.methods.base import GraphClassifier
from gda_core.parameters import LABELS_PER_CLASS, SEED, Parameter
from gda_core.registry import (
    get_method_class,
    make_method,
    merge_dataset_settings,
    resolve_method_name,
    select_parameters,
)
from gda_core.sweep.axes import find_parameter, is_free_text, list_sweepable_parameters
from gda_core.sweep.hashing import hash_estimator, hash_task
from gda_core.sweep.parameters import DRAW_PARAMETERS, DRAWS, LABELLED_FRACTION, TARGET_FRACTION
from gda_core.sweep.progress import SweepRun
from gda_core.sweep.trials import Draw, TableRow, Trial

MAX_ROWS = 200_000
_LABEL_AMOUNT_NAMES = (LABELS_PER_CLASS.name, LABELLED_FRACTION.name)


class Sweep:
    """A grid of fits: every method, at every combination of the varied values, on every label draw.

    The constructor validates all arguments and fits nothing.

    Parameters
    ----------
    data : str or Task
        Name of a built-in data set, or a task. A task without `truth` is scored on its held-out target labels,
        which requires `labels_per_class` or `labelled_fraction`.
    methods : iterable of str, or mapping of str to str or estimator
        Registered method names, or a mapping from display labels to names or estimators.
    vary : mapping of str to iterable, default=None
        The values of at most two parameters. Each is a method parameter, a data set option, `labels_per_class`,
        `labelled_fraction` or `target_fraction`.
    settings : mapping of str to object, default=None
        Fixed values of any of those parameters. For a method given by name they override `Task.settings`, which
        apply if its class has `uses_dataset_settings`.
    draws : int, default=10
        Number of label draws. It is reduced to 1 if neither labels nor nodes are sampled.
    seed : int, default=0
        Draw k has the labels that `Task.reveal` selects with the seed ``seed + k``.

    Attributes
    ----------
    parameters : dict of str to Parameter
        Every parameter that this sweep could vary or fix.
    held_out : bool
        Whether errors are estimated on held-out labels because the true classes are unknown.
    is_continuous : bool
        Whether the labels are real values. Errors are then RMSEs, and a classifier's name selects its regressor.
    n_rows : int
        Number of rows in the result table, at most 200,000.

    Examples
    --------
    >>> sweep = Sweep("moons", ["sda", "poisson"], {"n_neighbors": [5, 10]}, draws=3)
    >>> len(sweep.run())
    12
    """

    def __init__(
        self,
        data: str | Task,
        methods: Iterable[str] | Mapping[str, str | GraphClassifier],
        vary: Mapping[str, Iterable[Any]] | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        draws: int = DRAWS.default,
        seed: int = SEED.default,
    ) -> None:
        self.is_continuous = has_real_labels(data)
        self.data, self.methods = data, _normalize_methods(methods, self.is_continuous)
        self.parameters = collect_parameters(data, self.methods.values())
        self.settings = {
            name: find_parameter(self.parameters, name).check(value) for name, value in (settings or {}).items()
        }
        self.vary = {name: self._validate_values(name, values) for name, values in (vary or {}).items()}
        self.draws, self.seed = DRAWS.check(draws), SEED.check(seed)
        SEED.check(self.seed + self.draws - 1)
        if len(self.vary) > 2:
            raise InputError(f"vary accepts at most two parameters; got {len(self.vary)}: {', '.join(self.vary)}.")
        if conflicts := [name for name in self.vary if name in self.settings]:
            raise ParameterError(conflicts[0], f"{conflicts[0]} is both varied and fixed. Remove one of the two.")
        amounts = [name for name in _LABEL_AMOUNT_NAMES if name in self.vary or self.settings.get(name) is not None]
        if len(amounts) == 2:
            raise InputError("Give either labels_per_class or labelled_fraction, but not both.")
        self._keeps_labels = not amounts and isinstance(data, Task) and bool(data.target.known.any())
        self.held_out = isinstance(data, Task) and data.truth is None
        if isinstance(data, Task):
            self.data = _ensure_truth(data, resamples_labels=bool(amounts))
        if self._keeps_labels and TARGET_FRACTION.name not in {*self.vary, *self.settings}:
            self.draws = 1  # Identical draws would give a misleading confidence interval of zero width.
        if self.n_rows > MAX_ROWS:
            raise InputError(
                f"This sweep has {self.n_rows:,} rows; the maximum is {MAX_ROWS:,}. Use fewer methods, values or draws."
            )
        self._task_loaders: dict[str, Callable[[], Task]] = {}

    @property
    def n_rows(self) -> int:
        """Number of rows in the result table."""
        return len(self.methods) * self.draws * math.prod(map(len, self.vary.values()))

    @property
    def title(self) -> str:
        """Display name of the data."""
        return get_dataset(self.data).title if isinstance(self.data, str) else self.data.name

    def get_method_title(self, label: str) -> str:
        """Return the display name of a method.

        Parameters
        ----------
        label : str
            A value of the result table's "method" column.

        Returns
        -------
        str
            The class's `title` if the method was given by name only, and otherwise `label`.
        """
        return get_method_class(label).title if self.methods[label] == label else label

    def start(
        self, *, n_jobs: int | None = None, scheduler: str | None = None, journal: str | Path | None = None
    ) -> SweepRun:
        """Prepare an incremental run, which fits as it is iterated.

        Parameters
        ----------
        n_jobs : int, default=None
            As in `run`.
        scheduler : str, default=None
            As in `run`.
        journal : str or Path, default=None
            As in `run`.

        Returns
        -------
        SweepRun
            An iterable of progress counts, with a `table` method for the partial results.
        """
        return SweepRun(self.rows, list(self.vary), self._task_loaders, n_jobs, scheduler, journal, self.is_continuous)

    def run(
        self, *, n_jobs: int | None = None, scheduler: str | None = None, journal: str | Path | None = None
    ) -> pd.DataFrame:
        """Run every trial and return the result table.

        Parameters
        ----------
        n_jobs : int, default=None
            Number of worker processes, as in joblib: None runs in this process, and -1 uses every core.
        scheduler : str, default=None
            Address of a Dask scheduler to use instead of local workers.
        journal : str or Path, default=None
            Checkpoint file. Each successful trial is appended to it, and trials already in it are skipped.

        Returns
        -------
        DataFrame of shape (n_rows, 7 + len(vary))
            The columns are "method", the varied parameters, "draw", "seed", "n_labels" (labelled target nodes),
            "error" (misclassified fraction, or RMSE, of the unlabelled nodes), "status" ("ok", "refused" for invalid
            input, or "failed") and "message" (the cause of the last two, or the parameters that were reduced).
        """
        run = self.start(n_jobs=n_jobs, scheduler=scheduler, journal=journal)
        for _ in run:
            pass
        return run.table()

    @cached_property
    def rows(self) -> list[TableRow]:
        """The result table's rows, in order. The first access loads and hashes each task."""
        rows = []
        task_summaries: dict[tuple[Any, ...], tuple[str, Mapping[str, Any]]] = {}
        for label, varied_values in itertools.product(self.methods, itertools.product(*self.vary.values())):
            values = self.settings | dict(zip(self.vary, varied_values, strict=True))
            options = {p.name: values[p.name] for p in _get_dataset_options(self.data) if p.name in values}
            if (option_values := tuple(options.values())) not in task_summaries:
                task = self._load_task(options)
                task_hash = hash_task(task)
                task_summaries[option_values] = task_hash, task.settings
                self._task_loaders[task_hash] = partial(self._load_task, options)
            task_hash, task_settings = task_summaries[option_values]
            estimator = _make_estimator(self.methods[label], task_settings, values)
            draw = self._make_first_draw(task_settings, values)
            key_prefix = joblib.hash((task_hash, hash_estimator(estimator), tuple(draw[1:])))
            for draw_index, seed in enumerate(range(self.seed, self.seed + self.draws)):
                trial = Trial(f"{key_prefix}-{seed}", task_hash, estimator, draw._replace(seed=seed))
                rows.append(TableRow(label, varied_values, draw_index, trial))
        return rows

    def _load_task(self, options: Mapping[str, Any]) -> Task:
        return load_dataset(self.data, **options) if isinstance(self.data, str) else self.data

    def _make_first_draw(self, task_settings: Mapping[str, Any], values: Mapping[str, Any]) -> Draw:
        per_class, labelled_fraction, target_fraction = (values.get(p.name, p.default) for p in DRAW_PARAMETERS)
        if self._keeps_labels or labelled_fraction:
            per_class = None
        elif LABELS_PER_CLASS.name not in values:
            per_class = task_settings.get(LABELS_PER_CLASS.name, per_class)
        return Draw(self.seed, per_class, labelled_fraction, target_fraction)

    def _validate_values(self, name: str, values: Iterable[Any]) -> list[Any]:
        parameter = find_parameter(self.parameters, name)
        if is_free_text(parameter):
            raise ParameterError(name, f"{name} can be fixed, but not varied.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ParameterError(name, f"vary[{name!r}] must be a list of values; got {values!r}.")
        validated = list(dict.fromkeys(map(parameter.check, values)))
        if not validated or (parameter is LABELLED_FRACTION and None in validated):
            raise ParameterError(name, f"{name} needs one or more values, each {parameter.allowed}; got {validated}.")
        return validated


def collect_parameters(data: str | Task, methods: Iterable[str | GraphClassifier]) -> dict[str, Parameter]:
    """Return every parameter that a sweep of `methods` on `data` can vary or fix, by name."""
    method_classes = list(map(_resolve_method_class, methods))
    free_text = {p.name: p for method in method_classes for p in method.parameters if is_free_text(p)}
    return list_sweepable_parameters(method_classes, _get_dataset_options(data)) | free_text


def has_real_labels(data: str | Task) -> bool:
    """Return whether the task or built-in data set `data` has real-valued labels."""
    return data.is_continuous if isinstance(data, Task) else data in REGRESSION_DATASETS


def _get_dataset_options(data: str | Task) -> tuple[Parameter, ...]:
    return () if isinstance(data, Task) else get_dataset(data).parameters


def _normalize_methods(methods: Any, continuous: bool) -> dict[str, Any]:
    """Return `methods` as a dictionary from labels to names or estimators."""
    by_label = [methods] if isinstance(methods, str) else methods
    if not isinstance(by_label, Mapping):
        by_label = {method if isinstance(method, str) else repr(method): method for method in by_label}
    if not by_label:
        raise ParameterError("method", "The list of methods is empty. Choose at least one method.")
    resolved = {}
    for label, method in by_label.items():
        name = resolve_method_name(method, continuous) if isinstance(method, str) else method
        resolved[name if label == method else label] = name
    return resolved


def _resolve_method_class(method: Any) -> type[GraphClassifier]:
    if not isinstance(method, str | GraphClassifier):
        raise ParameterError("method", f"Each of methods must be a name or an estimator instance; got {method!r}.")
    return get_method_class(method) if isinstance(method, str) else type(method)


def _make_estimator(method: Any, task_settings: Mapping[str, Any], values: Mapping[str, Any]) -> GraphClassifier:
    if isinstance(method, str):
        return make_method(method, **select_parameters(method, merge_dataset_settings(method, task_settings, values)))
    return clone(method).set_params(**{p.name: values[p.name] for p in method.parameters if p.name in values})


def _ensure_truth(task: Task, resamples_labels: bool) -> Task:
    """Return `task` with a truth. If it has none, its target labels become the truth that each draw samples from."""
    if task.truth is not None:
        return task
    if resamples_labels and task.target.known.any():
        return replace(task, target=task.target.with_labels(None), truth=task.target.y)
    hint = ", or set labels_per_class to reveal a few of its labels and score on the others"
    raise InputError(
        "A sweep needs true target classes to score against, and this task has none. "
        f"Give a truth column or a fully labelled target{hint if task.target.known.any() else ''}."
    )
