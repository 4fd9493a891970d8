"""File transfer between the browser and the page: upload drop zones and download buttons."""

from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Protocol

import anywidget
import traitlets

from gda_core.io import limits
from gda_core.io.files import File
from gda_dashboard.assets import bundle_script, read_asset
from gda_dashboard.model.state import State
from gda_dashboard.model.worker import format_error


class NoticeOwner(Protocol):
    """The panel that contains a download button and displays its errors."""

    state: State

    def show_notice(self, text: str) -> None: ...


class _TransferWidget(anywidget.AnyWidget):
    _esm = bundle_script("widgets/transfer.js")
    _css = read_asset("widgets/transfer.css")
    _options = traitlets.Dict(read_only=True).tag(sync=True)

    def __init__(self, css: str, **options: object) -> None:
        super().__init__()
        self._dom_classes = ("gda-transfer", *css.split())
        self.set_trait("_options", options)
        self.on_msg(lambda _, message, buffers: self._receive(message, buffers))

    def _receive(self, message: object, buffers: list[memoryview]) -> None:
        """Handle `message` from the browser."""


class Upload(_TransferWidget):
    """An upload of one or two files. The browser checks their size, since the WebSocket drops oversized messages."""

    def __init__(
        self,
        text: str,
        hint: str,
        on_files: Callable[[list[File]], object],
        on_error: Callable[[str], object],
        css: str,
    ) -> None:
        super().__init__(css, kind="upload", text=text, hint=hint, maxBytes=limits.UPLOAD.maximum)
        self._on_files, self._on_error = on_files, on_error

    def _receive(self, message: object, buffers: list[memoryview]) -> None:
        try:
            match message:
                case {"event": "files", "names": list(paths)} if paths:
                    names = [PureWindowsPath(str(path)).name[-200:] for path in paths]
                    if len(names) > 2:
                        self._on_error(
                            "More than 2 files were selected. Upload one file, or a network and its label file. "
                            "Put images in a zip archive."
                        )
                    elif len(buffers) != len(names) or any(buffer.nbytes > limits.UPLOAD.maximum for buffer in buffers):
                        self._on_error(
                            f"{' or '.join(names)} exceeds the maximum upload size of {limits.UPLOAD}. "
                            "Put a larger file in the GDA_DATA directory, or use gda run."
                        )
                    else:
                        self._on_files([File(name, bytes(buffer)) for name, buffer in zip(names, buffers, strict=True)])
                case {"event": "unreadable"}:
                    self._on_error("The browser cannot read the selection. Upload a directory as a zip archive.")
        finally:
            self.send({"event": "done"})


class Download(_TransferWidget):
    """A download button. On a click, `prepare` returns the file name and a job that computes the content."""

    def __init__(
        self, panel: NoticeOwner, text: str, prepare: Callable[[], tuple[str, Callable[[], bytes]]], css: str = ""
    ) -> None:
        super().__init__(css, kind="download", text=text)
        self._panel, self._prepare = panel, prepare
        self._worker = panel.state.create_worker(self._handle_error)
        self._reply: dict[str, object] | None = None
        panel.state.watch(self._start_when_solved, "busy")

    def _receive(self, message: object, buffers: list[memoryview]) -> None:
        self._reply = {"event": "done", "id": message.get("id") if isinstance(message, dict) else None}
        self._start_when_solved()

    def _start_when_solved(self) -> None:
        """Compute the file that a click requested, once the run in progress has finished."""
        if self._reply is None or self._panel.state.solving:
            return
        reply, self._reply = self._reply, None
        try:
            self._panel.show_notice("")
            name, job = self._prepare()
        except Exception as error:
            self._handle_error(error)
        else:
            self._worker.submit(job, lambda content: self.send(reply | {"name": name}, [content]))

    def _handle_error(self, error: Exception) -> None:
        self._panel.show_notice(format_error(error))
        self.send({"event": "done"})


class CardButton(_TransferWidget):
    """A browser-side button. `action` saves its card's figure ("svg", "png") or copies its card's code ("copy")."""

    def __init__(self, text: str, action: str, css: str = "") -> None:
        super().__init__(css, kind=action, text=text)
