"""Start Voila with the packaged notebook and configuration, and print the dashboard's URLs."""

import errno
import logging
import signal
import socket
import threading
import webbrowser
from typing import Any
from urllib.parse import urlsplit

from tornado.ioloop import IOLoop
from traitlets.config import Config
from voila.app import Voila

from gda_core.errors import InputError
from gda_dashboard.server import SERVER_DIRECTORY
from gda_dashboard.server.access import generate_token
from gda_dashboard.server.pages import prefix_routes

WILDCARD_ADDRESSES = ("", "0.0.0.0", "::")
PORT_RETRY_COUNT = 1000  # Windows reserves ports in adjacent ranges of 100.


class DashboardServer(Voila):
    """Voila with shorter console output, which raises an InputError if it cannot bind its address."""

    port: int
    proxy_origin = ""

    def init_handlers(self) -> list[Any]:
        """Accept each path with and without `base_url`, because a proxy may forward the prefix or strip it."""
        *routes, _catch_all_route = super().init_handlers()
        return routes if self.base_url == "/" else [*prefix_routes(self.base_url, routes), *routes]

    def listen(self) -> None:
        loop = IOLoop.current()
        self.ioloop = loop
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._handle_stop_signal)
        try:
            self._bind_port()
            self._announce_urls()
            loop.start()
        finally:
            self.stop()

    def _handle_stop_signal(self, *_: Any) -> None:
        self.ioloop.asyncio_loop.call_soon_threadsafe(self.ioloop.stop)  # type: ignore[attr-defined]

    def _bind_port(self) -> None:
        for port in range(self.port, self.port + self.port_retries + 1):
            try:
                self.app.listen(port, self.ip)
            except OSError as error:
                is_reserved = isinstance(error, PermissionError) and self.port_retries > 0
                if error.errno != errno.EADDRINUSE and not is_reserved:
                    raise InputError(f"Cannot listen on host {self.ip}, port {port}: {error.strerror}.") from error
            else:
                self.port = port
                return
        raise InputError(f"Port {self.port} is in use. Choose another with --port.")

    def _announce_urls(self) -> None:
        is_wildcard = self.ip in WILDCARD_ADDRESSES
        local_url = self._format_url("localhost" if is_wildcard else self.ip)
        lines = [f"The dashboard is at {local_url}"]
        if self.proxy_origin:
            lines += ["Give your class this link:", f"  {self.proxy_origin}{self._format_path()}"]
        elif is_wildcard:
            lines += [
                "Give your class one of these links:",
                *(f"  {self._format_url(host)}" for host in _list_network_addresses()),
            ]
        print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
        if self.open_browser:
            threading.Thread(target=webbrowser.open, args=[local_url], daemon=True).start()

    def _format_url(self, host: str) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}{self._format_path()}"

    def _format_path(self) -> str:
        token = self.identity_provider.token
        return self.base_url + (f"?token={token}" if token else "")


def serve(
    host: str, port: int | None, *, token: str | None, base_url: str | None, max_pages: int, open_browser: bool
) -> None:
    """Serve the dashboard on `host` and `port` until SIGINT, SIGTERM or SIGHUP.

    With `port=None`, use 8866 or the next free port. With `token=None`, generate a token unless `host` is loopback.
    `base_url` is the URL, or only its path, at which a reverse proxy publishes the server. It requires a token too.
    """
    server = DashboardServer.instance(config_file_paths=[str(SERVER_DIRECTORY)], log_level=logging.ERROR)
    server.initialize([str(SERVER_DIRECTORY / "app.ipynb")])
    voila_config: dict[str, Any] = {
        "ip": host,
        "token": token,
        "open_browser": open_browser,
        "port_retries": PORT_RETRY_COUNT,
    }
    if base_url is not None:
        url = urlsplit(base_url)
        voila_config |= {"base_url": url.path.rstrip("/") + "/", "server_url": "/", "token": token or generate_token()}
        if url.netloc:
            # A proxy that rewrites the Host header would otherwise fail the WebSocket's same-origin check.
            server.proxy_origin = f"{url.scheme}://{url.netloc.lower()}"
            voila_config["tornado_settings"] = server.tornado_settings | {"allow_origin": server.proxy_origin}
    if port is not None:
        voila_config |= {"port": port, "port_retries": 0}
    server.update_config(Config(Voila=voila_config, PageKernelManager={"max_pages": max_pages}))
    logging.getLogger("tornado").setLevel(logging.ERROR)
    print("Preparing the dashboard. The first start after installing takes longest.", flush=True)
    server.start()


def _list_network_addresses() -> list[str]:
    """Return this computer's non-loopback IP addresses and its host name."""
    from jupyter_client.localinterfaces import public_ips

    return [*public_ips(), socket.gethostname()]
