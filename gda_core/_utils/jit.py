"""Numba JIT decorators."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, cache it on disk, and release the GIL while it runs."""
    return _make_dispatcher(function)


def jit_fastmath(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` as `jit` does, and allow floating-point reassociation so that its sums vectorise."""
    return _make_dispatcher(function, fastmath={"reassoc", "contract", "nsz"})


def _make_dispatcher(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba raises RuntimeError if no cache directory is writable; each process then compiles in memory.
    # With NUMBA_DISABLE_JIT, `dispatcher` is the plain function.
    if dispatcher is not function:
        with contextlib.suppress(RuntimeError):
            dispatcher.enable_caching()
    return dispatcher
