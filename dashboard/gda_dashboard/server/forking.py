"""Start Jupyter kernels from a fork server that has already imported the dashboard and compiled the solver.

A forked kernel starts in under a second, and shares most of its memory with the others. Forking numerical libraries
is safe only on Linux; elsewhere each kernel is a new interpreter that loads the compiled code from Numba's cache.
"""

import atexit
import contextlib
import logging
import multiprocessing
import os
import signal
import sys
import threading
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any

import zmq
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import ServerKernelManager

from gda_dashboard.model import limits

FORK_AVAILABLE = sys.platform == "linux"
MAX_SOCKET_PATH_LENGTH = 100
PRELOAD_MODULE = "gda_dashboard.server.preload"
# By default, IPython records each cell in the user's history and adds the working directory to sys.path.
KERNEL_ARGUMENTS = ["--HistoryManager.enabled=False", "--InteractiveShellApp.ignore_cwd=True"]


def _get_process_context() -> Any:
    return multiprocessing.get_context("forkserver" if FORK_AVAILABLE else "spawn")


def preload_modules() -> None:
    """Block until the solver is compiled and, on Linux, the fork server is ready."""
    context = _get_process_context()
    if FORK_AVAILABLE:
        # Each child re-imports the server's main script, so preload that script's imports too.
        context.set_forkserver_preload([__name__, "voila.app", PRELOAD_MODULE])
    process = context.Process(target=import_module, args=[PRELOAD_MODULE])
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError(f"Importing {PRELOAD_MODULE} failed with exit code {process.exitcode}; see the error above.")
    atexit.register(_kill_kernels)


def _kill_kernels() -> None:
    """Kill the kernels at exit. Otherwise Python joins a starting kernel that waits for the server: a deadlock."""
    for kernel in multiprocessing.active_children():
        kernel.kill()


class KernelProcessManager(ServerKernelManager):
    """The manager of one kernel process, which is forked if `FORK_AVAILABLE`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # Unix sockets in the server's private directory are inaccessible to other users, and avoid port conflicts.
        if os.name == "posix" and len(os.fsencode(self.connection_file)) < MAX_SOCKET_PATH_LENGTH:
            self.transport, self.cache_ports = "ipc", False
        elif zmq.has("curve"):
            self.transport_encryption = "auto"
        if FORK_AVAILABLE:
            self.provisioner = _ForkingProvisioner(parent=self, kernel_spec=self.kernel_spec)

    async def start_kernel(self, **kwargs: Any) -> None:  # type: ignore[override]
        """Start the kernel in the server's working directory, against which paths such as GDA_DATA are resolved."""
        await super().start_kernel(**kwargs | {"cwd": os.getcwd(), "extra_arguments": KERNEL_ARGUMENTS})


class _ForkingProvisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        manager: Any = self.parent
        process = _get_process_context().Process(target=_run_kernel, args=[manager.connection_file, kwargs["env"]])
        process.start()
        self.process = _PopenAdapter(process)  # type: ignore[assignment]
        self.pid = self.pgid = process.pid
        return self.connection_info


class _PopenAdapter:
    """The subset of the `subprocess.Popen` interface that `LocalProvisioner` uses, for a `multiprocessing` process."""

    stdin = stdout = stderr = None

    def __init__(self, process: BaseProcess) -> None:
        self._process = process
        self.kill, self.terminate = process.kill, process.terminate

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> int | None:
        self._process.join()
        return self.poll()

    def send_signal(self, signal_number: int) -> None:
        if self._process.pid and self._process.is_alive():
            os.kill(self._process.pid, signal_number)


def _run_kernel(connection_file: str, environment: dict[str, str]) -> None:
    import resource

    import ipywidgets
    from ipykernel.kernelapp import IPKernelApp

    # In a new process group, Ctrl-C reaches only the server, which then stops the kernel and its workers.
    os.setsid()
    os.environ.update(environment)
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # Prevents each kernel from loading the debugger.
    if limits.is_shared():
        with contextlib.suppress(ValueError):  # The system's hard limit is already lower.
            resource.setrlimit(
                resource.RLIMIT_DATA, (limits.SHARED_MEMORY_LIMIT_BYTES, limits.SHARED_MEMORY_LIMIT_BYTES)
            )
    threading.Thread(target=_exit_with_server, daemon=True).start()
    # A parent handle suppresses the connection message, and the value 1 disables ipykernel's parent poller.
    app = IPKernelApp.instance(connection_file=connection_file, parent_handle=1, quiet=False)
    app.initialize(KERNEL_ARGUMENTS)
    ipywidgets.register_comm_target()  # ipywidgets was imported before this kernel existed.
    logging.getLogger("Comm").setLevel(logging.ERROR)  # Suppresses a warning for each comm that is not open yet.
    app.start()
    os.killpg(0, signal.SIGKILL)


def _exit_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os.killpg(0, signal.SIGKILL)
