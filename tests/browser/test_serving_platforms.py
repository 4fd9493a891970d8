"""The server under conditions of macOS, Windows and hardened containers, simulated on Linux."""

import re
import subprocess
import sys
from contextlib import ExitStack, closing

import numpy as np
import psutil
import pytest

from browser.client import WidgetClient, fetch_url
from browser.servers import GDA_COMMAND, is_alive, run_server, wait_until

pytestmark = [pytest.mark.browser, pytest.mark.skipif(sys.platform != "linux", reason="simulates other platforms")]

DISABLE_FORK = "from gda_dashboard.server import forking; forking.FORK_AVAILABLE = False"
BREAK_MIME_TYPES = "import mimetypes; mimetypes.add_type('text/plain', '.js'); mimetypes.add_type('text/plain', '.css')"
LIMIT_OPEN_FILES = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, {hard_limit}))"


def make_command(*setup_statements):
    """Return a command that runs `setup_statements` and then gda. Like the gda script, it has a safe sys.path."""
    script = "\n".join(["import sys", "sys.path[:] = filter(None, sys.path)", *setup_statements])
    return [
        sys.executable,
        "-c",
        f"{script}\nfrom gda_dashboard.cli.main import main\nsys.exit(main())",
        *GDA_COMMAND[1:],
    ]


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
def test_page_works_in_any_working_directory_without_writable_home(platform, open_blank_page, tmp_path):
    for name in ("random.py", "gda_core/__init__.py", "pyarrow.py", "matplotlib.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('imported from the working directory')")
    (tmp_path / "data").mkdir()
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 3)) + 4 * y[:, None]
    np.savez(tmp_path / "data" / "relative-task.npz", Xs=X, ys=y, Xt=X + 1, yt=y)
    (tmp_path / "home").touch()
    env = {"GDA_DATA": "data", "HOME": tmp_path / "home", "PYTHONSAFEPATH": ""}
    setup = {"linux": [], "macos": [DISABLE_FORK], "windows": [DISABLE_FORK, BREAK_MIME_TYPES]}[platform]
    if platform == "windows":  # This path is too long for a Unix socket, so the kernels use TCP.
        (directory := tmp_path / ("t" * 60)).mkdir()
        env["TMPDIR"] = directory
    with run_server(make_command(*setup), tmp_path, env=env) as server:
        dashboard = open_blank_page()
        assert dashboard.page.goto(server.url).ok, server.read_log()
        dashboard.wait_until_idle()
        edge_count = dashboard.get_text("edges")
        assert dashboard.set_control("n_neighbors", 20).get_text("edges") != edge_count
        assert "relative-task" in dashboard.find_element("dataset").text_content()
        processes = server.list_descendants()
        kernels = [process for process in processes if "ipykernel_launcher" in process.cmdline()]
        assert bool(kernels) == (platform != "linux")
        socket_paths = [socket.laddr for kernel in kernels for socket in kernel.net_connections("unix")]
        assert any("kernel-" in path for path in socket_paths) == (platform == "macos")
        dashboard.leave_page()
    assert not re.search("Traceback|WARNING|encryption|working directory", server.read_log()), server.read_log()
    wait_until(lambda: not any(map(is_alive, processes)), "every process to end")


def test_thirty_pages_stay_open_under_soft_limit_of_256_files_and_use_one_core_each(tmp_path):
    command = [*make_command(LIMIT_OPEN_FILES.format(hard_limit=4096)), "--token", "week-three"]
    with run_server(command, tmp_path) as server:
        with ExitStack() as stack:
            clients = [stack.enter_context(closing(WidgetClient(server.url + "?token=week-three"))) for _ in range(30)]
            for client in clients:
                client.run_request(event="ping")
            clients[0].set_control("seed", 3)
            assert "seed=3" in clients[0].get_link()
            assert psutil.Process(server.process.pid).num_fds() > 256
            kernel_environment = server.list_kernels()[0].environ()
        wait_until(lambda: psutil.Process(server.process.pid).num_fds() < 100, "the descriptors to be released")
    command = [sys.executable, "-c", "import joblib; print(joblib.cpu_count())"]
    assert subprocess.check_output(command, env=kernel_environment, text=True) == "1\n"


def test_low_hard_limit_on_files_lowers_max_pages(tmp_path):
    with run_server(make_command(LIMIT_OPEN_FILES.format(hard_limit=256)), tmp_path) as server, ExitStack() as stack:
        page_count = int(re.search(r"at most (\d+) pages", server.read_log())[1])
        clients = [stack.enter_context(closing(WidgetClient(server.url))) for _ in range(page_count)]
        assert fetch_url(server.url)[0] == 503
        assert page_count > 1 and all(client.has_kernel() for client in clients)
