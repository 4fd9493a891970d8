"""Thread pools for the independent parts of a fit."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController, threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_lock = threading.Lock()
_blas_limit = ExitStack()
_reference_count = 0
_thread_state = threading.local()
_count_cores = cache(cpu_count)


@cache
def _get_blas_controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread: on small products its threads only busy-wait, and they change the rounding.

    The limit is reference-counted, so that concurrent fits restore the caller's setting.
    """
    global _reference_count
    with _lock:
        if not _reference_count:
            # `ThreadpoolController.limit` also collects each library's description, which is slow for a fit's stage.
            for library in _get_blas_controller().lib_controllers:
                _blas_limit.callback(library.set_num_threads, library.get_num_threads())
                library.set_num_threads(1)
        _reference_count += 1
    try:
        yield
    finally:
        with _lock:
            _reference_count -= 1
            if not _reference_count:
                _blas_limit.close()


def _get_core_count() -> int:
    return getattr(_thread_state, "n_cores", _count_cores())


@contextmanager
def limit_threads(n_jobs: int | None) -> Iterator[None]:
    """Limit BLAS to one thread and, unless `n_jobs` is None, this thread's pools and OpenMP to `n_jobs` threads."""
    with ExitStack() as stack:
        stack.enter_context(limit_blas_threads())
        if n_jobs is not None:
            stack.callback(setattr, _thread_state, "n_cores", _get_core_count())
            _thread_state.n_cores = effective_n_jobs(n_jobs)
            stack.enter_context(threadpool_limits(_thread_state.n_cores, user_api="openmp"))
        yield


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item], parallel: bool = True) -> list[Result]:
    """Return `[function(item) for item in items]`, computed in a thread pool if `parallel` is True."""
    n_cores = _get_core_count()
    n_workers = min(len(items), n_cores) if parallel else 1
    with limit_blas_threads():
        if n_workers < 2:
            return [function(item) for item in items]
        pending, results = deque(enumerate(items)), dict[int, Result]()

        def process_pending() -> None:
            # The cores are divided among the workers, so that nested calls do not oversubscribe them.
            previous_count, _thread_state.n_cores = _get_core_count(), n_cores // n_workers
            try:
                while entry := _pop_entry(pending):
                    results[entry[0]] = function(entry[1])
            finally:
                pending.clear()  # After an error, the other workers start no further item.
                _thread_state.n_cores = previous_count

        # The calling thread is one of the workers, which saves starting a thread and waking the caller.
        with ThreadPoolExecutor(n_workers - 1) as pool:
            futures = [pool.submit(process_pending) for _ in range(n_workers - 1)]
            process_pending()
        for future in futures:
            future.result()
        return [results[index] for index in range(len(items))]


def _pop_entry(pending: deque[Item]) -> Item | None:
    try:
        return pending.popleft()
    except IndexError:
        return None
