"""A shared server: authentication, isolation between clients, limits, and process cleanup."""

import os
import signal
import sys
from contextlib import ExitStack, closing

import pytest
import websocket

from browser.client import WidgetClient, fetch_url
from browser.servers import GDA_COMMAND, REPOSITORY_ROOT, SCRIPTS_DIRECTORY, is_alive, run_server, wait_until
from gda_dashboard.server.pages import SERVER_FULL_NOTICE, TOKEN_REQUIRED_NOTICE

# A short form of 127.0.0.1 that gda does not classify as loopback: it enables tokens without using a network.
UNRECOGNIZED_LOOPBACK_HOST = "127.1"
MAX_PAGES = 3
SLOW_QUERY = "dataset=moons&size=20000&max_iter=100&n_neighbors=12&n_components=10&step=0.01"
FAIL_FIRST_SOCKET_SCRIPT = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
  constructor(url, protocols) {
    super(sockets.length ? url : url.replace("/channels", "/nowhere"), protocols);
    sockets.push(this);
  }
};
"""

# All of these tests start servers, so they run serially with the browser tests.
pytestmark = pytest.mark.browser
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    command = [*GDA_COMMAND, "--host", UNRECOGNIZED_LOOPBACK_HOST, "--max-pages", MAX_PAGES, "--max-seconds", 2]
    with run_server(command, tmp_path_factory.mktemp("classroom")) as server:
        server.token = server.read_token()
        yield server


@pytest.fixture
def connect_client(classroom):
    """Return a function that connects one more client. All are closed after the test."""
    with ExitStack() as students:
        yield lambda: students.enter_context(closing(WidgetClient(f"{classroom.url}?token={classroom.token}")))


@pytest.mark.parametrize("query", ["", "?token=", "?token=not-the-token"])
def test_non_loopback_page_requires_token(classroom, query):
    status, text = fetch_url(classroom.url + query)
    assert status == 403
    assert TOKEN_REQUIRED_NOTICE[0] in text and "jupyter-config-data" not in text


def test_kernel_api_requires_token(classroom, connect_client):
    address = f"{classroom.url}api/kernels/{connect_client().kernel_id}"
    assert fetch_url(address)[0] == 403
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        websocket.create_connection(address.replace("http", "ws") + "/channels", http_no_proxy=["127.0.0.1"])


def test_token_form_preserves_query(classroom, open_blank_page):
    student = open_blank_page()
    student.page.goto(classroom.url + "?dataset=moons")
    student.errors.clear()  # The browser logs the 403 response as an error.
    student.page.get_by_label("Token").fill(classroom.token)
    student.page.get_by_role("button", name="Join").click()
    student.page.wait_for_url(lambda url: "token" not in url)
    assert student.wait_until_idle().find_element("dataset").locator("select").input_value() == "moons"
    assert classroom.token not in student.page.url


def test_loopback_server_rejects_foreign_host_header(server):
    with closing(WidgetClient(server.url)) as client:
        for path in ("", f"api/kernels/{client.kernel_id}"):
            assert fetch_url(server.url + path, Host=f"elsewhere.example:{server.port}")[0] == 403
        assert fetch_url(f"{server.url}api/kernels/{client.kernel_id}", Host=f"localhost:{server.port}")[0] == 200
    assert "gda --host" in fetch_url(server.url, Host="elsewhere.example")[1]


def test_clients_are_isolated(classroom, connect_client):
    first, second = connect_client(), connect_client()
    initial_state = second.get_link(), second.get_html()
    first.set_control("dataset", "moons")
    second.run_request(event="ping")
    assert "moons" in first.get_link()
    assert (second.get_link(), second.get_html()) == initial_state
    assert "moons" not in connect_client().get_link()
    assert first.kernel_id not in second.html
    for path in ("api/kernels", "api/sessions", "voila/api/contents", "voila/files/app.ipynb", "voila.json"):
        assert fetch_url(classroom.url + path, second.opener)[0] == 404, path


def test_client_cannot_execute_code(connect_client, tmp_path):
    student, marker_file = connect_client(), tmp_path / "ran"
    student.send_message("execute_request", {"code": f"open({str(marker_file)!r}, 'w')", "silent": False})
    student.run_request(event="ping")
    assert not marker_file.exists()
    assert not {"execute_input", "execute_reply"} & set(student.message_types)


def test_kernel_error_is_logged_and_page_stays_usable(classroom, connect_client):
    student = connect_client()
    html_model_id = next(key for key, state in student.models.items() if state["_model_name"] == "HTMLModel")
    student.send_message("comm_msg", {"comm_id": html_model_id, "data": {"method": "update", "state": {"value": 5}}})
    student.set_control("seed", 3)
    assert "error" in student.message_types and "seed=3" in student.get_link()
    assert "TraitError" in classroom.read_log() and "AttributeError" not in classroom.read_log()


def test_max_pages_returns_503_until_a_page_closes(classroom, connect_client):
    address = f"{classroom.url}?token={classroom.token}"
    with closing(WidgetClient(address)):
        others = [connect_client() for _ in range(MAX_PAGES - 1)]
        status, text = fetch_url(address)
        assert status == 503 and SERVER_FULL_NOTICE[0] in text
    assert connect_client().has_kernel()
    assert all(other.has_kernel() for other in others)


def test_request_timeout_shows_message_and_page_stays_usable(connect_client):
    student = connect_client()
    student.open_link(SLOW_QUERY)
    student.run_request(event="ping")
    assert "time limit of 2 s" in student.get_html()
    student.set_control("seed", 3)
    assert "seed=3" in student.get_link()


def test_page_opens_after_first_websocket_fails(classroom, open_blank_page):
    """After a failed connection, the browser falls back to the legacy WebSocket protocol."""
    student = open_blank_page()
    student.page.add_init_script(FAIL_FIRST_SOCKET_SCRIPT)
    student.goto(f"{classroom.url}?token={classroom.token}")
    assert student.page.evaluate("sockets.at(-1).protocol") == ""
    before = student.get_text("edges")
    assert student.set_control("n_neighbors", 20).get_text("edges") != before
    student.errors.clear()  # The failed connection is logged.


def test_closing_tab_shuts_down_kernel(classroom, open_blank_page):
    page = open_blank_page().goto(f"{classroom.url}?token={classroom.token}").page
    kernel_id = page.evaluate("JSON.parse(document.getElementById('jupyter-config-data').textContent).kernelId")
    address, kernels = f"{classroom.url}api/kernels/{kernel_id}?token={classroom.token}", classroom.list_kernels()
    assert fetch_url(address)[0] == 200
    with page.expect_event("close"):
        page.close(run_before_unload=True)
    wait_until(lambda: fetch_url(address)[0] == 404, "the server to drop the kernel")
    wait_until(lambda: not all(kernel.is_running() for kernel in kernels), "its process to end")


def test_disconnected_kernel_is_culled_and_idle_kernel_is_kept(tmp_path):
    cull_options = ["--PageKernelManager.cull_idle_timeout=5", "--PageKernelManager.cull_interval=1"]
    with run_server(
        [SCRIPTS_DIRECTORY / "voila", "dashboard/app.ipynb", *GDA_COMMAND[1:], *cull_options],
        tmp_path,
        cwd=REPOSITORY_ROOT,
    ) as server:
        idle, disconnected = WidgetClient(server.url), WidgetClient(server.url)
        disconnected.socket.shutdown()
        wait_until(lambda: not disconnected.has_kernel(), "the kernel to be culled")
        idle.set_control("seed", 3)
        assert "seed=3" in idle.get_link()


@posix_only
@pytest.mark.parametrize("stop_method", ["Ctrl-C", "kill"])
def test_stopping_server_terminates_all_processes(tmp_path, stop_method):
    with run_server(GDA_COMMAND, tmp_path) as server:
        closing_client, busy = WidgetClient(server.url), WidgetClient(server.url)
        busy.open_link(SLOW_QUERY)
        assert busy.is_busy()
        processes = server.list_descendants()
        assert len(server.list_kernels()) >= 2
        if stop_method == "Ctrl-C":
            shutdown_connection = closing_client.send_shutdown_request()
            os.killpg(server.process.pid, signal.SIGINT)  # A terminal signals the whole group.
            assert server.process.wait(60) == 0
            assert "Traceback" not in server.read_log(), server.read_log()
            shutdown_connection.close()
        else:
            server.process.kill()
        wait_until(lambda: not any(map(is_alive, processes)), "every process to end")
