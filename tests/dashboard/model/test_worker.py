import asyncio
import threading

import pytest

from gda_core.errors import InputError
from gda_dashboard.model.worker import UNEXPECTED_ERROR_PREFIX, Worker, format_error


class BlockingJob:
    """A generator job that blocks before its first yield until `resume` is set."""

    def __init__(self):
        self.started, self.resume, self.closed = threading.Event(), threading.Event(), threading.Event()
        self.finished = False

    def __call__(self):
        try:
            self.started.set()
            assert self.resume.wait(60)
            yield "half"
            self.finished = True
            yield "whole"
        finally:
            self.closed.set()


def submit_blocking_job(worker, received):
    worker.submit(job := BlockingJob(), received.append)
    assert job.started.wait(60)
    return job


def test_superseded_jobs_never_start():
    worker, received, started = Worker(pytest.fail), [], []
    job = submit_blocking_job(worker, received)
    for index in range(5):
        worker.submit(lambda index=index: started.append(index) or index, received.append)
    job.resume.set()
    worker.wait()
    assert (received, started, job.finished) == ([4], [4], False)


def test_superseded_job_finishes_within_grace_period():
    worker, received = Worker(pytest.fail, grace_period=600), []
    job = submit_blocking_job(worker, received)
    worker.submit(lambda: "newer", received.append)
    job.resume.set()
    worker.wait()
    assert received[-2:] == ["whole", "newer"]


def test_cancel_closes_generator_and_discards_callbacks():
    worker, received = Worker(pytest.fail), []
    job = submit_blocking_job(worker, received)
    worker.cancel()
    assert not worker.busy
    job.resume.set()
    assert job.closed.wait(60)
    worker.submit(lambda: "next", received.append)
    worker.wait()
    assert (received, job.finished) == (["next"], False)


def test_worker_reports_error_and_runs_next_job():
    errors, received = [], []
    worker = Worker(errors.append)
    worker.submit(lambda: 1 / 0, received.append, on_done=pytest.fail)
    worker.wait()
    worker.submit(lambda: 1, received.append, on_done=lambda: received.append("done"))
    worker.wait()
    assert ([type(error) for error in errors], received) == ([ZeroDivisionError], [1, "done"])


def test_jobs_run_off_the_event_loop_and_callbacks_on_it():
    async def get_thread_ids():
        result = asyncio.get_running_loop().create_future()
        Worker(pytest.fail).submit(threading.get_ident, lambda job: result.set_result((job, threading.get_ident())))
        return await asyncio.wait_for(result, 60)

    job_thread, callback_thread = asyncio.run(get_thread_ids())
    assert job_thread != callback_thread == threading.get_ident()


def test_only_unexpected_errors_are_logged(caplog):
    assert format_error(InputError("Lower K.")) == "Lower K."
    assert not caplog.records
    assert format_error(KeyError("k")).startswith(f"{UNEXPECTED_ERROR_PREFIX} (KeyError")
    assert len(caplog.records) == 1
