"""Start and stop real servers on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

SCRIPTS_DIRECTORY = Path(sys.executable).parent
REPOSITORY_ROOT = Path(__file__).parents[2]
GDA_COMMAND = (SCRIPTS_DIRECTORY / "gda", "--no-browser", "--port", "{port}")
BROWSER_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = (
    "--disable-quic",
    "--disable-background-networking",
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_FINE_POINTER_WITH_HOVER = 6  # Headless Firefox otherwise reports a touch screen's `hover: none`.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "ui.primaryPointerCapabilities": _FINE_POINTER_WITH_HOVER,
}


def find_chromium():
    return os.environ.get("GDA_BROWSER") or next(filter(None, map(shutil.which, BROWSER_EXECUTABLES)), None)


def launch_browser(playwright, path):
    """Launch the Chromium or Firefox at `path`, without name resolution. Firefox is driven over WebDriver BiDi."""
    if "firefox" in Path(path).name.lower():
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=FIREFOX_PREFERENCES
        )
    return playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, description, timeout=60):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout} s waiting for {description}"
        time.sleep(0.1)
    return result


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log_file: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def read_log(self):
        """Return the output of the server and its kernels."""
        return self.log_file.read_text(errors="replace")

    def read_token(self):
        """Return the token in the URL that the server prints."""
        return wait_until(lambda: re.search(r"token=(\w+)", self.read_log()), "the URL")[1]

    def list_descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def list_kernels(self):
        """Return the server's kernels, including preheated ones. Each is a session leader."""
        return [process for process in self.list_descendants() if _is_session_leader(process.pid)]

    def is_listening(self):
        assert self.process.poll() is None, f"the server stopped:\n{self.read_log()}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _is_session_leader(pid):
    try:
        return os.getsid(pid) == pid
    except ProcessLookupError:
        return False


@contextmanager
def run_server(command, directory, *, cwd=None, env=None, port=None):
    """Run `command` with {port} substituted, and yield its Server. The log and cache go in `directory`."""
    port = port or find_free_port()
    log_file = Path(directory) / f"server-{port}.log"
    isolated_env = {
        "GDA_CACHE": str(Path(directory) / "cache"),
        "GDA_COIL20_URL": f"http://127.0.0.1:{port}/gda/no-file.zip",
    }
    with log_file.open("w") as log:
        process = subprocess.Popen(
            [str(argument).replace("{port}", str(port)) for argument in command],
            cwd=cwd or directory,
            env=os.environ | isolated_env | {name: str(value) for name, value in (env or {}).items()},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    server = Server(process, port, log_file)
    try:
        wait_until(server.is_listening, "the server to listen", timeout=400)
        yield server
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(60)
        except subprocess.TimeoutExpired:
            process.kill()
            raise
