"""The HTTP handlers: the dashboard page, its error pages, and static files."""

import os
from typing import Any
from urllib.parse import parse_qsl, urlencode

from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.utils import url_path_join
from tornado.web import ErrorHandler, RequestHandler, StaticFileHandler
from voila.handler import VoilaHandler

from gda_dashboard.assets import get_plotly_script_path
from gda_dashboard.server import SERVER_DIRECTORY

SERVER_FULL_NOTICE = (
    "Sorry, the class is full",
    "This server has reached its maximum number of open pages. Close your other tabs on it, or wait: "
    "this page retries automatically.",
)
TOKEN_REQUIRED_NOTICE = (
    "This class needs a token",
    "Open the link that your teacher gave you, or type its token here.",
)
INVALID_HOST_NOTICE = (
    "Wrong address",
    "This server accepts only requests for localhost. To serve other computers, run gda --host, "
    "or behind a proxy gda --base-url.",
)
RETRY_SECONDS = 15

Route = tuple[str, type, dict[str, Any]]


def make_routes(voila: Any) -> list[Any]:
    """Return the routes that take precedence over those of the application `voila`."""
    handler_options = {
        "notebook_path": os.path.relpath(voila.notebook_path, voila.root_dir),
        "template_paths": voila.template_paths,
        "config": voila.config,
        "voila_configuration": voila.voila_configuration,
    }
    routes: list[Route] = [
        ("/", PageHandler, handler_options),
        *make_static_routes(),
        # Disable Voila's routes that serve files beside the notebook, and a kernel's request data without a token.
        (r"/voila/(?:files|query)/.*", ErrorHandler, {"status_code": 404}),
    ]
    return prefix_routes(voila.server_url, routes)


def make_static_routes() -> list[Route]:
    """Return the routes of the files that the page template loads."""
    return [
        (r"/gda/(plotly\.min\.js)", StaticFileHandler, {"path": get_plotly_script_path().parent}),
        # The URLs mirror the package's directories, so that the scripts' relative imports resolve.
        (r"/gda/((?:server/static|widgets)/\w+\.(?:js|css))", StaticFileHandler, {"path": SERVER_DIRECTORY.parent}),
    ]


def prefix_routes(prefix: str, routes: list[Any]) -> list[Any]:
    """Return `routes` with the URL path `prefix` prepended to each pattern."""
    return [(url_path_join(prefix, pattern), *handler_spec) for pattern, *handler_spec in routes]


def redirect_without_token(handler: RequestHandler, path: str) -> None:
    """Redirect to `path` with the request's query, minus the token: users copy and project the URL.

    The login cookie, which the token has set, authenticates the next request.
    """
    query = urlencode(_list_link_fields(handler))
    handler.redirect(f"{path}?{query}" if query else path)


def _list_link_fields(handler: RequestHandler) -> list[tuple[str, str]]:
    return [pair for pair in parse_qsl(handler.request.query, keep_blank_values=True) if pair[0] != "token"]


class PageHandler(VoilaHandler):
    """The handler of the dashboard page. It assigns one kernel to each page, up to `max_pages`."""

    @allow_unauthenticated
    async def get(self) -> None:
        if self.current_user is None:
            return self._send_notice(403, *TOKEN_REQUIRED_NOTICE, query_fields=_list_link_fields(self), ask_token=True)
        if "token" in self.request.arguments:
            return redirect_without_token(self, self.base_url)
        kernel_manager: Any = self.kernel_manager
        async with kernel_manager.admission_lock:
            if kernel_manager.count_open_pages() >= kernel_manager.max_pages:
                self.set_header("Retry-After", RETRY_SECONDS)
                return self._send_notice(503, *SERVER_FULL_NOTICE, retry_seconds=RETRY_SECONDS)
            _ = self.xsrf_token  # Sets the XSRF cookie that a closing tab needs to stop its kernel.
            chunks = self.get_generator()
            self.write(await anext(chunks))
        self.flush()
        async for chunk in chunks:
            self.write(chunk)
            self.flush()

    def should_use_rendered_notebook(self, *_: Any) -> bool:
        kernel_manager: Any = self.kernel_manager
        return kernel_manager.has_preheated_kernel()

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        if self.check_host():
            super().write_error(status_code, **kwargs)
        else:
            self._send_notice(status_code, *INVALID_HOST_NOTICE)

    def _send_notice(self, status_code: int, title: str, text: str, **details: Any) -> None:
        self.set_status(status_code)
        self.set_header("Cache-Control", "no-store")
        self.finish(self.get_template("notice.html").render(title=title, text=text, **details))
