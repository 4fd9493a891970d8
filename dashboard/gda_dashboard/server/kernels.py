"""Manage one Jupyter kernel per open page, and stop it when the page closes."""

import asyncio
import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado.websocket import WebSocketHandler
from traitlets import Int

from gda_dashboard.model import limits
from gda_dashboard.server import SERVER_DIRECTORY, forking
from gda_dashboard.server.access import needs_token
from gda_dashboard.server.system import raise_open_file_limit, register_mime_types

# A page holds 17 descriptors for its kernel and WebSocket, and its browser keeps up to 6 HTTP connections.
FILES_PER_PAGE = 24
BASE_FILE_COUNT = 64

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",  # Read by joblib.cpu_count, which sizes the solver's thread pools.
)


class PageKernelManager(AsyncMappingKernelManager):
    """Voila's kernel manager. Voila derives a class from it that keeps preheated kernels in `_pools`."""

    max_pages = Int(limits.DEFAULT_MAX_PAGES, config=True, help="The maximum number of open pages.")
    _pools: dict[str, list[asyncio.Task]]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        voila: Any = self.parent
        # voila.json cannot hold the path of a directory inside an installed package.
        voila.template_paths.insert(0, str(SERVER_DIRECTORY / "template"))
        # Always use this interpreter, even if the user has registered another as "python3".
        voila.kernel_spec_manager.kernel_dirs = []
        # nbformat would otherwise create its signing key in the home directory, which may not be writable.
        voila.config.NotebookNotary.secret = os.urandom(32)
        if needs_token(voila):
            os.environ.update(dict.fromkeys((limits.SHARED_VARIABLE, *THREAD_VARIABLES), "1"))
        # Child interpreters start with -c or -m, which would otherwise import modules from the working directory.
        os.environ["PYTHONSAFEPATH"] = "1"
        register_mime_types()
        self._reserve_file_descriptors()
        self.kernel_manager_class = "gda_dashboard.server.forking.KernelProcessManager"
        forking.preload_modules()
        self.admission_lock = asyncio.Lock()

    def _reserve_file_descriptors(self) -> None:
        """Raise the limits on open files for `max_pages`, or else lower `max_pages`: ZeroMQ aborts at the limit."""
        required_count = BASE_FILE_COUNT + FILES_PER_PAGE * self.max_pages
        file_limit = raise_open_file_limit(required_count)
        if file_limit < required_count:
            self.max_pages = max(1, (file_limit - BASE_FILE_COUNT) // FILES_PER_PAGE)
            print(
                f"The system allows {file_limit} open files, so at most {self.max_pages} pages can be open. "
                f"To serve more, raise the hard limit (ulimit -Hn) to {required_count}.",
                flush=True,
            )
        self.context.MAX_SOCKETS = min(required_count, self.context.SOCKET_LIMIT)

    def count_open_pages(self) -> int:
        """Count the kernels that are assigned to a page."""
        return len(set(self.list_kernel_ids()) - set(self._list_preheated_kernel_ids()))

    def has_preheated_kernel(self) -> bool:
        """Return whether a preheated kernel is running. If not, starting one is faster than waiting for the pool."""
        return any(kernel_id in self for kernel_id in self._list_preheated_kernel_ids())

    def _list_preheated_kernel_ids(self) -> list[str]:
        started = (task for pool in self._pools.values() for task in pool if task.done() and not task.exception())
        return [task.result()["kernel_id"] for task in started]

    async def shutdown_kernel(self, kernel_id: str, now: bool = True, restart: bool = False) -> None:  # type: ignore[override]
        """Kill the kernel, regardless of `now`: it has no state to save, and a graceful shutdown can take seconds."""
        await super().shutdown_kernel(kernel_id, now=True, restart=restart)

    async def shutdown_all(self, now: bool = True) -> None:  # type: ignore[override]
        """Stop refilling the pool and kill every kernel, tolerating a concurrent shutdown by a closing tab."""
        pools, self._pools = self._pools, {}
        for task in (task for pool in pools.values() for task in pool):
            task.cancel()
        await asyncio.gather(*map(self.shutdown_kernel, self.list_kernel_ids()), return_exceptions=True)

    async def cull_kernels(self) -> None:
        """Cull idle kernels. Idle time starts at disconnection, so a kernel survives a short network outage."""
        connected_ids = [kernel_id for kernel_id, socket_count in self._kernel_connections.items() if socket_count]
        for kernel_id in (*connected_ids, *self._list_preheated_kernel_ids()):
            if kernel_id in self:
                self.get_kernel(kernel_id).last_activity = datetime.now(UTC)  # type: ignore[attr-defined]
        await super().cull_kernels()


class PageConnection(ZMQChannelsWebsocketConnection):
    """A page's WebSocket connection. It logs the kernel's tracebacks, which are not sent to the browser."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # jupyter_server declares this trait on the multi-kernel manager, but reads it from each kernel's manager.
        self.kernel_manager.traceback_replacement_message = "See the server's terminal for the traceback."

    @property
    def write_message(self) -> Callable[..., Any]:
        """Bypass Voila's message filter, whose only purpose is to hide the notebook's source code.

        If its first connection attempt fails, a browser falls back to the legacy WebSocket protocol. The filter
        misparses that protocol, and loops until the server runs out of memory.
        """
        return partial(WebSocketHandler.write_message, self.websocket_handler)

    def _on_error(self, channel: Any, msg: Any, msg_list: Any) -> None:
        if channel == "iopub":
            msg["header"] = self.get_part("header", msg["header"], msg_list)
            if msg["header"]["msg_type"] == "error":
                lines = self.get_part("content", msg["content"], msg_list)["traceback"]
                self.log.error("A page's kernel failed:\n%s", re.sub(r"\x1b\[[\d;]*m", "", "\n".join(lines)))
        super()._on_error(channel, msg, msg_list)
