"""A Jupyter Server extension that serves the dashboard at BASE_URL/gda/, for JupyterHub, Binder and JupyterLab.

Voila's own extension provides the scripts and the shutdown route. Jupyter Server authenticates and starts the kernels.
"""

import contextlib
import filecmp
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from jupyter_server.services.contents.filemanager import FileContentsManager
from jupyter_server.utils import url_path_join
from tornado.routing import PathMatches
from tornado.web import authenticated
from traitlets.config import JSONFileConfigLoader
from voila.configuration import VoilaConfiguration
from voila.paths import collect_template_paths
from voila.tornado.handler import TornadoVoilaHandler

from gda_dashboard.server import SERVER_DIRECTORY
from gda_dashboard.server.pages import make_static_routes, prefix_routes, redirect_without_token

MESSAGE_SIZE_SETTING = "websocket_max_message_size"


class ExtensionPageHandler(TornadoVoilaHandler):
    """Voila's handler, for the packaged notebook instead of one in the user's directory."""

    @cached_property
    def contents_manager(self) -> FileContentsManager:  # type: ignore[override]
        return FileContentsManager(root_dir=str(SERVER_DIRECTORY), config=self.traitlet_config)

    @authenticated
    async def get(self) -> None:
        if "token" in self.request.arguments:  # Binder appends one.
            return redirect_without_token(self, self.request.path)
        _ = self.xsrf_token  # Sets the XSRF cookie that the page's API requests need.
        await super().get()


class DashboardNotebookMatcher(PathMatches):
    """Match Voila's URL of a copy of the packaged notebook. Voila's own template would load files from CDNs."""

    def __init__(self, base_url: str, root_directory: str) -> None:
        super().__init__(re.escape(url_path_join(base_url, "voila/render/")) + r"((?:.*/)?app\.ipynb)")
        self.root_directory = Path(root_directory)

    def match(self, request: Any) -> dict[str, Any] | None:
        if match := super().match(request):
            with contextlib.suppress(OSError, ValueError):
                path = self.root_directory / match["path_args"][0].decode().lstrip("/")
                if filecmp.cmp(path, SERVER_DIRECTORY / "app.ipynb", shallow=False):
                    return {}
        return None


def _use_bundled_mathjax(page_config: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Return `page_config` without the CDN URL of MathJax, which is the default in Jupyter Server."""
    return page_config | {"fullMathjaxUrl": None, "mathjaxConfig": None}


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    config = JSONFileConfigLoader("voila.json", str(SERVER_DIRECTORY)).load_config()
    handler_options = {
        "notebook_path": "app.ipynb",
        "template_paths": [str(SERVER_DIRECTORY / "template"), *collect_template_paths(["voila", "nbconvert"], "lab")],
        "config": config,
        "voila_configuration": VoilaConfiguration(config=config, page_config_hook=_use_bundled_mathjax),
    }
    routes = [("/gda/?", ExtensionPageHandler, handler_options), *make_static_routes()]
    notebook_route = DashboardNotebookMatcher(server.base_url, server.root_dir), ExtensionPageHandler, handler_options
    server.web_app.add_handlers(".*$", [*prefix_routes(server.base_url, routes), notebook_route])
    # An upload is one WebSocket message, and Tornado closes the connection on a message of over 10 MiB by default.
    server.web_app.settings.setdefault(MESSAGE_SIZE_SETTING, config.Voila.tornado_settings[MESSAGE_SIZE_SETTING])
