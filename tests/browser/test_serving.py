"""Each way to serve the dashboard: `gda`, Voila in a checkout, JupyterLab, Binder, and an installed copy."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
import psutil
import pytest

from browser.client import fetch_url
from browser.servers import GDA_COMMAND, REPOSITORY_ROOT, SCRIPTS_DIRECTORY, run_server
from gda_dashboard.model.state import State

MIN_PLOTLY_BYTES = 3_000_000  # No other message is as large.
PRERENDERED_READOUTS_SCRIPT = """() => {
    const plots = [...document.querySelectorAll('#gda-prerender .js-plotly-plot')]
        .filter(p => p.querySelector('.trace'));
    const numbers = ['error', 'edges'].map(name => document.querySelector(`#gda-prerender .gda-${name}`)?.innerText);
    const graphs = document.querySelectorAll('#gda-prerender .gda-canvas-view[data-paints]');
    return plots.length >= 2 && graphs.length >= 2 && numbers;
}"""


@pytest.fixture(scope="module")
def default_readouts():
    """The default run's error and edge count, formatted as on the page."""
    run = State().run
    return [f"{run.errors[-1]:.1%}", f"{run.history[-1].target.graph.n_edges:,}"]


def assert_is_live(dashboard, default_readouts):
    assert [dashboard.get_text("error"), dashboard.get_text("edges")] == default_readouts
    dashboard.assert_no_empty_plot(min_count=4)
    assert dashboard.set_control("n_neighbors", 20).get_text("edges") != default_readouts[1]


def assert_listens_on_loopback(server):
    processes = [psutil.Process(server.process.pid), *server.list_descendants()]
    sockets = [socket for process in processes for socket in process.net_connections() if socket.status == "LISTEN"]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def record_plotly_transfers(page):
    """Return a list that records each transfer of plotly.js, over HTTP or the WebSocket."""
    transfers = []

    def record_frame(content):
        if len(content) > MIN_PLOTLY_BYTES:
            transfers.append(len(content))

    page.on("request", lambda request: "plotly" in request.url and transfers.append(request.url))
    page.on("websocket", lambda socket: socket.on("framereceived", record_frame))
    return transfers


def test_gda_serves_offline_on_loopback_and_sends_plotly_once(server, open_blank_page, default_readouts):
    """The browser resolves only loopback hosts, and a request to any other host fails the test."""
    dashboard = open_blank_page()
    transfers = record_plotly_transfers(dashboard.page)
    assert_is_live(dashboard.goto(server.url), default_readouts)
    dashboard.open_tab("fourier").open_tab("theory").page.locator("mjx-container").first.wait_for()
    assert len(transfers) == 1
    assert_listens_on_loopback(server)


def test_prerendered_page_matches_live_page(server, open_blank_page, default_readouts):
    dashboard, blocked_routes = open_blank_page(), []
    dashboard.page.route("**/voila.js", lambda route: blocked_routes.append(route))
    dashboard.page.goto(server.url, wait_until="commit")
    assert dashboard.page.wait_for_function(PRERENDERED_READOUTS_SCRIPT).json_value() == default_readouts
    prerendered_plots = dashboard.list_plots()
    while not blocked_routes:
        dashboard.page.wait_for_timeout(50)
    blocked_routes[0].continue_()
    live_plots = dashboard.wait_until_idle().wait_for_shuffled_error().list_plots()
    # The live error chart also has the shuffled source's curve, which is computed after the first paint.
    assert [(plot["title"], plot["points"]) for plot in live_plots] == [
        (plot["title"], plot["points"] * (2 if "Error" in plot["title"] else 1)) for plot in prerendered_plots
    ]


def test_voila_in_checkout_uses_same_configuration(open_blank_page, default_readouts, tmp_path):
    with run_server(
        [SCRIPTS_DIRECTORY / "voila", "dashboard/app.ipynb", *GDA_COMMAND[1:]], tmp_path, cwd=REPOSITORY_ROOT
    ) as server:
        dashboard = open_blank_page()
        transfers = record_plotly_transfers(dashboard.page)
        assert_is_live(dashboard.goto(server.url), default_readouts)
        assert len(transfers) == 1
        assert_listens_on_loopback(server)
        assert fetch_url(server.url, Host="elsewhere.example")[0] == 403
        assert fetch_url(server.url + "voila/files/gda_dashboard/cli.py")[0] == 404
        dashboard.leave_page()


def test_dashboard_renders_in_jupyterlab(open_blank_page, default_readouts, tmp_path):
    cell = nbformat.v4.new_code_cell("import gda_dashboard\ngda_dashboard.Dashboard()")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "class.ipynb")
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [
        SCRIPTS_DIRECTORY / "jupyter-lab",
        *GDA_COMMAND[1:],
        "--ip=127.0.0.1",
        "--allow-root",
        "--IdentityProvider.token=t",
        *offline,
    ]
    jupyter_directories = {f"JUPYTER_{name}_DIR": tmp_path / name for name in ("CONFIG", "DATA", "RUNTIME")}
    with run_server(command, tmp_path, env=jupyter_directories) as server:
        dashboard = open_blank_page(size=(1700, 1100))
        dashboard.page.goto(f"{server.url}lab/tree/class.ipynb?token=t")
        dashboard.page.locator("#jp-main-statusbar").get_by_text("| Idle").wait_for()
        dashboard.page.locator(".jp-Cell .cm-content").first.press("Control+Enter")
        assert_is_live(dashboard.wait_until_idle(), default_readouts)
        dashboard.open_tab("lessons").click("lesson-forward").assert_no_empty_plot(min_count=2)
        assert "/lab" in dashboard.page.url and "dataset" not in dashboard.page.url
        dashboard.leave_page()


def run_command(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new git repository with a copy of the working tree's packages."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    directory = tmp_path_factory.mktemp("repository")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY_ROOT / name, directory)
    for name in ("gda_core", "dashboard", ".binder"):
        shutil.copytree(REPOSITORY_ROOT / name, directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), ("commit", "-m", "Test")):
        run_command(*git, *arguments, cwd=directory)
    return directory


def install_package(directory, *arguments, cwd=None):
    """Run pip install with `arguments` in a new environment that reuses this one's dependencies, without an index."""
    venv.create(directory, with_pip=True)
    path_variables = {"base": str(directory), "platbase": str(directory)}
    scripts, packages = (Path(sysconfig.get_path(name, "venv", path_variables)) for name in ("scripts", "purelib"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile")
    run_command(scripts / "python", "-m", "pip", "install", *options, *arguments, cwd=cwd)
    module_paths = run_command(
        scripts / "python",
        "-c",
        "import gda_core as a, gda_dashboard as b; print(a.__file__, b.__file__)",
        cwd=directory,
    )
    assert module_paths.count(str(cwd or packages)) == 2
    return scripts


def test_binder_files_install_the_extension_and_compile_the_solver(
    repository, open_blank_page, default_readouts, tmp_path, monkeypatch
):
    """Follow repo2docker's steps, without its container."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    checkout = shutil.copytree(repository, tmp_path / "checkout")
    scripts = install_package(tmp_path / "env", "-r", ".binder/requirements.txt", cwd=checkout)
    monkeypatch.setenv("PATH", str(scripts), prepend=os.pathsep)
    run_command(checkout / ".binder" / "postBuild", cwd=checkout)
    assert any(checkout.rglob("*.nbc"))
    command = [scripts / "python", "-m", "jupyter_server", *GDA_COMMAND[1:], "--ip=127.0.0.1", "--allow-root"]
    command += ["--ServerApp.base_url=/user/binder/", "--IdentityProvider.token=t"]
    env = {f"JUPYTER_{name}_DIR": tmp_path / name for name in ("CONFIG", "DATA", "RUNTIME")}
    env["JUPYTER_PATH"] = Path(sys.prefix, "share", "jupyter")
    env["JUPYTER_CONFIG_PATH"] = Path(sys.prefix, "etc", "jupyter")  # Enables Voila's extension.
    with run_server(command, tmp_path, cwd=checkout, env=env) as server:
        dashboard = open_blank_page()
        assert dashboard.page.goto(f"{server.url}user/binder/gda/?token=t").ok, server.read_log()
        assert_is_live(dashboard.wait_until_idle(), default_readouts)
        dashboard.leave_page()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_serves_page_and_precompiles_solver(
    source, repository, open_blank_page, default_readouts, tmp_path
):
    if source == "wheel":
        run_command(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, repository)
    scripts = install_package(
        tmp_path / "env", next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{repository.as_uri()}"
    )
    env = {"JUPYTER_PATH": Path(sys.prefix, "share", "jupyter")}
    with run_server([scripts / "gda", *GDA_COMMAND[1:]], tmp_path, env=env) as server:
        compiled = set((tmp_path / "env").rglob("*.nbc"))
        assert compiled
        dashboard = open_blank_page().goto(server.url)
        assert_is_live(dashboard, default_readouts)
        dashboard.open_tab("lessons").click("lesson-forward").assert_no_empty_plot(min_count=2)
        assert set((tmp_path / "env").rglob("*.nbc")) == compiled
        dashboard.leave_page()
        assert not re.search("Traceback|Warning", server.read_log()), server.read_log()
