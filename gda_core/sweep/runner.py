"""Execution of trials: in this process, on joblib workers, or on a Dask cluster."""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache

import cloudpickle
import joblib
import numpy as np
import psutil

from gda_core.data.task import Task
from gda_core.errors import InputError
from gda_core.registry import PLUGIN_MODULE_PREFIX
from gda_core.sweep.trials import Trial, TrialResult, TrialRunner

ResultStream = Generator[tuple[str, TrialResult], None, None]
TaskLoaders = Mapping[str, Callable[[], Task]]
TaskSerializer = Callable[[str], np.ndarray]

CONNECT_TIMEOUT_SECONDS = 15
WORKER_CRASHED = TrialResult("failed", message="The worker process terminated, possibly from lack of memory.")

_worker_cache = threading.local()


def run_trials(
    trials: Sequence[Trial], task_loaders: TaskLoaders, n_jobs: int | None = None, scheduler: str | None = None
) -> ResultStream:
    """Yield the key and result of each trial as it completes. Closing the generator cancels the remaining trials.

    `task_loaders` is keyed by `Trial.task_hash`. Trials that run in this process also yield `PENDING` results.
    """
    if scheduler is None and (joblib.effective_n_jobs(n_jobs) == 1 or len(trials) < 2):
        get_runner = lru_cache(1)(lambda task_hash: TrialRunner(task_loaders[task_hash]()))
        for trial in trials:
            yield from ((trial.key, result) for result in get_runner(trial.task_hash).evaluate(trial))
        return
    # A task serialized as an array is sent once, not per trial: joblib memory-maps it, and Dask scatters it.
    serialize_task = lru_cache(1)(lambda task_hash: np.frombuffer(pickle.dumps(task_loaders[task_hash]()), np.uint8))
    trials = _serialize_estimators(trials)
    with _open_backend(n_jobs, scheduler) as (config, crash_error):
        yield from _run_with_crash_recovery(trials, serialize_task, config, crash_error)


def _serialize_estimators(trials: Sequence[Trial]) -> list[Trial]:
    """Return `trials` with pickled estimators. Plugin classes are pickled by value, so workers need no plugin file."""
    for name, module in list(sys.modules.items()):
        if name.startswith(PLUGIN_MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    serialized = {}
    for estimator_id, estimator in {id(trial.estimator): trial.estimator for trial in trials}.items():
        try:
            serialized[estimator_id] = cloudpickle.dumps(estimator)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"{type(estimator).__name__} cannot be sent to a worker process: {error}. Use n_jobs=1 (--jobs 1)."
            ) from error
    return [replace(trial, estimator=serialized[id(trial.estimator)]) for trial in trials]


@contextmanager
def _open_backend(n_jobs: int | None, scheduler: str | None) -> Iterator[tuple[dict, type[Exception]]]:
    """Yield the arguments of `joblib.parallel_config`, and the exception type that a worker crash raises."""
    if scheduler is None:
        worker_options = {"backend": "loky", "initializer": _exit_with_parent, "initargs": (os.getpid(),)}
        yield {"n_jobs": joblib.effective_n_jobs(n_jobs), **worker_options}, BrokenExecutor
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            f'scheduler={scheduler!r} needs Dask. In the checkout, run: pip install ".[cluster]"'
        ) from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot connect to a Dask scheduler at {scheduler}: {error}") from None
        try:
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {scheduler} has no workers after {CONNECT_TIMEOUT_SECONDS} s. Start one."
            ) from None
        yield {"n_jobs": -1, "backend": "dask"}, KilledWorker


def _exit_with_parent(parent_pid: int) -> None:
    """Make this worker exit when the process `parent_pid` does. A killed parent cannot stop its workers."""

    def wait_and_exit() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent_pid).wait()
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()


def _run_with_crash_recovery(
    trials: Sequence[Trial], serialize_task: TaskSerializer, config: dict, crash_error: type[Exception]
) -> ResultStream:
    """Run `trials`. A worker crash aborts the joblib call, so rerun the dispatched trials singly to find its cause."""
    pending = {trial.key: trial for trial in trials}
    while pending:
        dispatched: list[Trial] = []
        try:
            with closing(_dispatch_trials(list(pending.values()), serialize_task, config, dispatched)) as results:
                for key, result in results:
                    del pending[key]
                    yield key, result
        except crash_error:
            for trial in [trial for trial in dispatched if trial.key in pending]:
                try:
                    [(_, result)] = _dispatch_trials([trial], serialize_task, config, [])
                except crash_error:
                    result = WORKER_CRASHED
                del pending[trial.key]
                yield trial.key, result


def _dispatch_trials(
    trials: Sequence[Trial], serialize_task: TaskSerializer, config: dict, dispatched: list[Trial]
) -> ResultStream:
    """Submit `trials` to joblib, appending each to `dispatched` when joblib consumes it."""

    def iter_calls() -> Iterator[tuple]:
        for trial in trials:
            dispatched.append(trial)
            yield joblib.delayed(_evaluate_on_worker)(trial, serialize_task(trial.task_hash))

    with joblib.parallel_config(**config):
        return joblib.Parallel(return_as="generator_unordered")(iter_calls())


def _evaluate_on_worker(trial: Trial, serialized_task: np.ndarray) -> tuple[str, TrialResult]:
    """Evaluate `trial`, whose estimator is pickled. The last task is cached, with its graphs and bases."""
    if getattr(_worker_cache, "task_hash", None) != trial.task_hash:
        _worker_cache.runner = TrialRunner(pickle.loads(serialized_task.tobytes()))
        _worker_cache.task_hash = trial.task_hash
    *_, result = _worker_cache.runner.evaluate(replace(trial, estimator=pickle.loads(trial.estimator)))
    return trial.key, result
