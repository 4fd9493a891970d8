"""Background execution of jobs. A new job supersedes the previous one."""

import asyncio
import contextlib
import logging
import queue
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

from gda_core.errors import InputError
from gda_dashboard.model import limits

_log = logging.getLogger(__name__)

UNEXPECTED_ERROR_PREFIX = "Unexpected error"


def format_error(error: Exception) -> str:
    """Return the message to display for `error`. Log the traceback unless it is an `InputError`."""
    if isinstance(error, InputError):
        return str(error)
    _log.error("Unexpected error in the dashboard.", exc_info=error)
    return f"{UNEXPECTED_ERROR_PREFIX} ({type(error).__name__}: {error}). The page still shows the previous result."


@dataclass(eq=False)
class _Request:
    job: Callable[[], Any]
    on_value: Callable[[Any], object]
    on_error: Callable[[Exception], object]
    on_done: Callable[[], object] | None
    loop: asyncio.AbstractEventLoop | None
    cancelled: bool = False
    values: list[Any] = field(default_factory=list)


class Worker:
    """Run one background job at a time, and its callbacks on the thread that submitted it.

    A job returns a value, or is a generator, which can be cancelled at each yield. A superseded job may still finish
    within `grace_period` seconds of its start, so that results appear during a slider drag.
    """

    def __init__(
        self,
        on_error: Callable[[Exception], object],
        on_busy: Callable[[], object] = lambda: None,
        grace_period: float = 0,
    ) -> None:
        self._on_error, self._on_busy, self._grace_period = on_error, on_busy, grace_period
        self._lock = threading.Lock()
        self._callbacks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._active_requests: list[_Request] = []
        self._queued_request: _Request | None = None
        self._is_thread_running = False

    @property
    def busy(self) -> bool:
        return bool(self._active_requests)

    def submit(
        self,
        job: Callable[[], Any],
        on_value: Callable[[Any], object],
        on_error: Callable[[Exception], object] | None = None,
        on_done: Callable[[], object] | None = None,
    ) -> None:
        """Run `job`, superseding any earlier job. `on_value` may skip values, but always receives the last one."""
        request = _Request(job, on_value, on_error or self._on_error, on_done, _get_running_loop())
        with self._lock:
            for earlier in self._active_requests:
                earlier.cancelled |= not self._grace_period or earlier is self._queued_request
            self._active_requests = [*(earlier for earlier in self._active_requests if not earlier.cancelled), request]
            self._queued_request = request
            was_idle, self._is_thread_running = not self._is_thread_running, True
        self._on_busy()
        if was_idle:
            threading.Thread(target=self._process_requests, daemon=True).start()

    def cancel(self) -> None:
        """Cancel the job at its next yield, and discard its remaining callbacks."""
        with self._lock:
            for request in self._active_requests:
                request.cancelled = True
            self._active_requests, self._queued_request = [], None
        self._on_busy()

    def wait(self, timeout: float = 300) -> None:
        """Block until the job has finished and run its callbacks, for callers without an event loop."""
        while self.busy:
            self._callbacks.get(timeout=timeout)()

    def _process_requests(self) -> None:
        while True:
            with self._lock:
                request, self._queued_request = self._queued_request, None
                if request is None:
                    self._is_thread_running = False
                    return
            self._run_request(request)

    def _run_request(self, request: _Request) -> None:
        start_time, timeout, failure = time.monotonic(), limits.get_job_timeout(), None
        try:
            with contextlib.closing(_iter_job_values(request.job)) as values:
                for value in values:
                    elapsed = time.monotonic() - start_time
                    request.values.append(value)
                    self._post_callback(request, lambda: self._deliver_latest_value(request))
                    if request.cancelled or (self._queued_request and elapsed > self._grace_period):
                        break
                    if timeout is not None and elapsed > timeout:
                        raise InputError(limits.format_timeout_message())
        except Exception as error:
            failure = error
        self._post_callback(request, lambda: self._finish_request(request, failure))

    def _post_callback(self, request: _Request, callback: Callable[[], object]) -> None:
        self._callbacks.put(callback)
        if request.loop and not request.loop.is_closed():
            request.loop.call_soon_threadsafe(self._run_next_callback)

    def _run_next_callback(self) -> None:
        with contextlib.suppress(queue.Empty):
            self._callbacks.get_nowait()()

    def _deliver_latest_value(self, request: _Request) -> None:
        if value_count := len(request.values):
            latest_value = request.values[value_count - 1]
            del request.values[:value_count]
            if not request.cancelled:
                request.on_value(latest_value)

    def _finish_request(self, request: _Request, failure: Exception | None) -> None:
        with self._lock:
            is_latest = self._active_requests[-1:] == [request]
            self._active_requests = [other for other in self._active_requests if other is not request]
        try:
            if is_latest and failure:
                request.on_error(failure)
            elif is_latest and request.on_done:
                request.on_done()
        finally:
            self._on_busy()


def _iter_job_values(job: Callable[[], Any]) -> Generator[Any, None, None]:
    result = job()
    if isinstance(result, Generator):
        yield from result
    else:
        yield result


def _get_running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
