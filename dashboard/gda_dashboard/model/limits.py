"""Resource limits of one page. The server sets them through environment variables of the Jupyter kernel."""

import os

SHARED_VARIABLE = "GDA_SHARED"
MAX_SECONDS_VARIABLE = "GDA_MAX_SECONDS"

DEFAULT_MAX_PAGES = 40
SHARED_TIMEOUT_SECONDS = 120.0
SHARED_MEMORY_LIMIT_BYTES = 4 * 2**30


def is_shared() -> bool:
    """Return whether the page runs on a multi-user server."""
    return SHARED_VARIABLE in os.environ


def get_job_timeout() -> float | None:
    """Return the time limit of one job in seconds, or None if there is no limit."""
    if MAX_SECONDS_VARIABLE in os.environ:
        return float(os.environ[MAX_SECONDS_VARIABLE])
    return SHARED_TIMEOUT_SECONDS if is_shared() else None


def format_timeout_message() -> str:
    """Return the error message for a job that exceeded the time limit."""
    return (
        f"The request exceeded this server's time limit of {get_job_timeout():g} s. "
        "Use fewer points, iterations or draws, or run gda on your own computer."
    )
