"""Incremental execution of a sweep, with access to its partial results."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from gda_core.sweep.journal import Journal
from gda_core.sweep.runner import TaskLoaders, run_trials
from gda_core.sweep.trials import PENDING, TableRow, Trial


class SweepRun:
    """A sweep in progress, as `Sweep.start` returns it.

    Iterating runs the trials and repeatedly yields the number completed. Leaving the loop cancels the remaining
    trials, and iterating again resumes them.

    Parameters
    ----------
    rows : sequence of TableRow
        The rows of the result table, each with its trial.
    varied_names : sequence of str
        Names of the varied parameters.
    task_loaders : mapping of str to callable
        For each task hash, a function that returns the task.
    n_jobs : int or None
        Number of joblib worker processes.
    scheduler : str or None
        Address of a Dask scheduler.
    journal : str, Path or None
        Path of the checkpoint file.
    is_continuous : bool, default=False
        Whether the errors are RMSEs. The table records it in `attrs`, for `summarize`.

    Attributes
    ----------
    n_completed : int
        Number of completed trials, including those read from the journal.
    n_trials : int
        Number of distinct trials. Rows that differ only in a parameter that their method ignores share one.

    Examples
    --------
    >>> from gda_core.sweep import Sweep
    >>> run = Sweep("moons", ["poisson"], settings={"size": 60}, draws=3).start()
    >>> next(iter(run)), run.n_trials
    (1, 3)
    >>> run.table()["status"].tolist()
    ['ok', 'pending', 'pending']
    """

    def __init__(
        self,
        rows: Sequence[TableRow],
        varied_names: Sequence[str],
        task_loaders: TaskLoaders,
        n_jobs: int | None,
        scheduler: str | None,
        journal: str | Path | None,
        is_continuous: bool = False,
    ) -> None:
        self._is_continuous = is_continuous
        self._rows, self._varied_names, self._task_loaders = rows, varied_names, task_loaders
        self._n_jobs, self._scheduler = n_jobs, scheduler
        self._trials = {row.trial.key: row.trial for row in rows}
        self._journal = None if journal is None else Journal(journal)
        saved_results = self._journal.results if self._journal else {}
        self._results = {key: saved_results[key] for key in self._trials if key in saved_results}

    @property
    def n_completed(self) -> int:
        """Number of completed trials."""
        return len(self._results)

    @property
    def n_trials(self) -> int:
        """Number of distinct trials."""
        return len(self._trials)

    def reuse_results(self, other: "SweepRun") -> None:
        """Copy the results of the trials that another run shares with this one.

        Parameters
        ----------
        other : SweepRun
            A partial or complete run.
        """
        self._results |= {key: result for key, result in other._results.items() if key in self._trials}

    def __iter__(self) -> Generator[int, None, None]:
        task_indices = {task_hash: index for index, task_hash in enumerate(self._task_loaders)}

        def get_sort_key(trial: Trial) -> tuple[float, ...]:
            """Order trials so that those with the same graph are consecutive, and find it in the cache."""
            fraction, seed = trial.draw.target_fraction, trial.draw.seed
            k = getattr(trial.estimator, "n_neighbors", None)
            subsample_seed = seed if fraction < 1 else 0
            return task_indices[trial.task_hash], fraction, subsample_seed, k if isinstance(k, int) else 0, seed

        pending = sorted((trial for key, trial in self._trials.items() if key not in self._results), key=get_sort_key)
        with closing(run_trials(pending, self._task_loaders, self._n_jobs, self._scheduler)) as results:
            for key, result in results:
                if result is not PENDING:
                    self._results[key] = result
                if self._journal:
                    self._journal.append_result(key, result)
                yield self.n_completed

    def table(self) -> pd.DataFrame:
        """Return the results so far, in an order that does not depend on the execution order.

        Returns
        -------
        DataFrame
            The table that `Sweep.run` describes. Rows whose trial has not completed have the status "pending".
        """
        records = []
        for row in self._rows:
            status, error, n_labels, message = self._results.get(row.trial.key, PENDING)
            values = ("auto" if value is None else value for value in row.varied_values)
            records.append((row.method, *values, row.draw_index, row.trial.draw.seed, n_labels, error, status, message))
        columns = ["method", *self._varied_names, "draw", "seed", "n_labels", "error", "status", "message"]
        table = pd.DataFrame(records, columns=columns).astype({"n_labels": "Int64"})
        table.attrs["is_continuous"] = self._is_continuous
        return table
