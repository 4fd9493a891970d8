"""A headless client that uses the Jupyter widget protocol, as the page's scripts do, without a browser."""

import json
import re
import uuid
from contextlib import closing
from http.client import HTTPConnection
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import websocket
from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1, serialize_msg_to_ws_v1

TIMEOUT_SECONDS = 120


def make_opener(cookies=None):
    """Return an opener that stores `cookies` and uses no proxy."""
    return build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies))


def fetch_url(url, opener=None, **headers):
    """Return the status code and body of a GET request, including for HTTP errors."""
    try:
        with (opener or make_opener()).open(Request(url, headers=headers), timeout=TIMEOUT_SECONDS) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


class WidgetClient:
    """One open page. `models` holds each widget's state, and `message_types` the type of every message so far."""

    def __init__(self, url):
        self.origin = "http://" + urlsplit(url).netloc
        self.cookies = CookieJar()
        self.opener = make_opener(self.cookies)
        self.html = self.opener.open(url, timeout=TIMEOUT_SECONDS).read().decode()
        self.kernel_id = re.search(r'"kernelId": "([\w-]+)"', self.html)[1]
        self._cookie = "; ".join(f"{cookie.name}={cookie.value}" for cookie in self.cookies)
        self.models = {}
        self.message_types = []
        self._session = uuid.uuid4().hex
        self._acknowledged_id = None
        self.socket = websocket.create_connection(
            f"{self.origin.replace('http', 'ws')}/api/kernels/{self.kernel_id}/channels?session_id={self._session}",
            cookie=self._cookie,
            timeout=TIMEOUT_SECONDS,
            http_no_proxy=["127.0.0.1"],
            subprotocols=["v1.kernel.websocket.jupyter.org"],
        )
        control = {"comm_id": uuid.uuid4().hex}
        self.send_message(
            "comm_open", control | {"target_name": "jupyter.widget.control", "data": {}}, {"version": "1.0.0"}
        )
        self.send_message("comm_msg", control | {"data": {"method": "request_states"}})
        while not self.models:
            self._receive_message()
        self._header_id = next(key for key, state in self.models.items() if "_page" in state)

    def send_message(self, message_type, content, metadata=None):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": message_type, "session": self._session, "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": metadata or {}, "content": content}
        self.socket.send_binary(serialize_msg_to_ws_v1(message, "shell", lambda part: json.dumps(part).encode()))

    def send_request(self, **request):
        """Send `request` to the header widget, and wait for its acknowledgement."""
        request_id = uuid.uuid4().hex
        data = {"method": "custom", "content": request | {"id": request_id}}
        self.send_message("comm_msg", {"comm_id": self._header_id, "data": data})
        while self._acknowledged_id != request_id:
            self._receive_message()

    def open_link(self, query):
        """Open `query` as a page with empty browser storage does, without waiting for its run."""
        storage = next(key for key, state in self.models.items() if "gda-storage" in state.get("_dom_classes", ()))
        content = {"event": "restore", "records": {}, "query": query}
        self.send_message("comm_msg", {"comm_id": storage, "data": {"method": "custom", "content": content}})
        self.send_request(event="ping")

    def run_request(self, **request):
        """Send `request`, and wait until the page is idle."""
        self.send_request(**request)
        while self.is_busy():
            self._receive_message()

    def is_busy(self):
        return self.models[self._header_id]["_page"]["busy"]

    def set_control(self, name, value):
        """Set the control of class gda-NAME, and wait until the new run completes."""
        control = next(key for key, state in self.models.items() if f"gda-{name}" in state.get("_dom_classes", ()))
        self.send_message(
            "comm_msg", {"comm_id": control, "data": {"method": "custom", "content": {"text": str(value)}}}
        )
        self.run_request(event="ping")

    def get_link(self):
        return self.models[self._header_id]["_page"]["link"]

    def get_html(self):
        """Return the contents of all HTML widgets."""
        return " ".join(state["value"] for state in self.models.values() if state["_model_name"] == "HTMLModel")

    def has_kernel(self):
        return fetch_url(f"{self.origin}/api/kernels/{self.kernel_id}", self.opener)[0] == 200

    def send_shutdown_request(self):
        """Send the shutdown request of a closing tab, and return the connection without reading the response."""
        xsrf = next(cookie.value for cookie in self.cookies if cookie.name == "_xsrf")
        connection = HTTPConnection(urlsplit(self.origin).netloc, timeout=TIMEOUT_SECONDS)
        headers = {"Cookie": self._cookie, "X-XSRFToken": xsrf}
        connection.request("POST", f"/voila/api/shutdown/{self.kernel_id}", headers=headers)
        return connection

    def close(self):
        with closing(self.send_shutdown_request()) as connection:
            assert connection.getresponse().status == 204
        self.socket.shutdown()

    def _receive_message(self):
        _, parts = deserialize_msg_from_ws_v1(self.socket.recv())
        message_type, content = json.loads(parts[0])["msg_type"], json.loads(parts[3])
        self.message_types.append(message_type)
        match message_type, content.get("data"):
            case "comm_msg", {"method": "update_states", "states": states}:
                self.models = {key: model["state"] for key, model in states.items()}
            case "comm_msg", {"method": "update", "state": state} if self.models:
                self.models[content["comm_id"]].update(state)
            case "comm_msg", {"method": "custom", "content": {"answers": request_id}}:
                self._acknowledged_id = request_id
            case "comm_open", {"state": state} if self.models:
                self.models[content["comm_id"]] = state
