"""The undo buttons, and the exchange of the document with the browser's storage."""

from dataclasses import replace
from typing import Any

import anywidget
import traitlets

from gda_core.io import limits
from gda_dashboard.assets import bundle_script, read_asset
from gda_dashboard.model.links import has_settings, write_link
from gda_dashboard.model.records import (
    SESSION_KEY,
    Records,
    get_record_files,
    is_in_link,
    list_changed_keys,
    list_record_changes,
    read_records,
    write_records,
)
from gda_dashboard.model.settings import POSITION_SETTINGS
from gda_dashboard.model.state import State
from gda_dashboard.widgets.containers import Text


class Storage(anywidget.AnyWidget):
    """Undo, redo, the save status and Forget. The browser requests each batch of changes, and confirms its write.

    `banner` displays a failure of the storage.
    """

    _esm = bundle_script("shell/storage.js")
    _css = read_asset("shell/storage.css") + read_asset("shell/sidebar.css")
    _view = traitlets.Dict(read_only=True).tag(sync=True)

    def __init__(self, state: State) -> None:
        super().__init__(_dom_classes=["gda-storage"])
        self.state = state
        self.banner = Text(css="gda-problem gda-banner gda-storage-error")
        self._saved_records = self._sent_records = self._write_records()
        self._saved_digests: set[str] = set()
        self._received_files: dict[str, bytes] = {}
        self._failure = ""
        state.watch(self._update_view, "settings")
        self._update_view()
        self.on_msg(self._receive)

    def _write_records(self) -> Records:
        settings = self.state.settings
        overrides = {name: value for name, value in settings.overrides.items() if name not in POSITION_SETTINGS}
        return write_records(self.state.document, write_link(replace(settings, overrides=overrides)))

    def _update_view(self) -> None:
        keys = list_changed_keys(self._saved_records, self._write_records())
        has_unsaved_work = not all(map(is_in_link, keys))
        view = {
            "canUndo": self.state.history.can_undo,
            "canRedo": self.state.history.can_redo,
            "hasChanges": bool(keys),
            "hasUnsavedWork": has_unsaved_work,
            # A failed write is retried after each further change.
            "revision": id(self.state.document) if self._failure else None,
        }
        self.set_trait("_view", view)
        self.banner.text = (
            f"This browser can't store your work ({self._failure}), so it is lost when you leave or reload the page. "
            "To keep it, use Save the workspace on the Export tab."
            if self._failure and has_unsaved_work
            else ""
        )

    def _receive(self, _widget: object, message: object, buffers: list[memoryview]) -> None:
        if not isinstance(message, dict):
            return
        reply: dict[str, Any] = {"id": message.get("id")}
        contents: list[bytes] = []
        try:
            match message:
                case {"event": "undo"}:
                    self.state.undo()
                case {"event": "redo"}:
                    self.state.redo()
                case {"event": "file", "digest": str(digest)} if buffers and buffers[0].nbytes <= limits.UPLOAD.maximum:
                    self._received_files[digest] = bytes(buffers[0])
                case {"event": "restore", "records": dict(records), "query": str(query)}:
                    self._restore_document(records, query)
                case {"event": "changes"}:
                    self._sent_records = self._write_records()
                    keys = list_changed_keys(self._saved_records, self._sent_records)
                    files = get_record_files(self.state.document, keys)
                    digests = sorted(files.keys() - self._saved_digests)
                    reply |= {
                        "changes": list_record_changes(self._saved_records, self._sent_records),
                        "digests": digests,
                    }
                    contents = [files[digest] for digest in digests]
                case {"event": "saved", "digests": list(digests)}:
                    self._saved_records, self._saved_digests = self._sent_records, set(map(str, digests))
                    self._failure = ""
                case {"event": "failed", "reason": str(reason)}:
                    self._saved_digests, self._failure = set(), reason[:200]
            self._update_view()
        finally:
            self.send(reply, contents)

    def _restore_document(self, records: dict[str, Any], query: str) -> None:
        """Load `records`, and open the link `query`, or else the link of the last visit."""
        contents, self._received_files = self._received_files, {}
        document, invalid_keys = read_records(records, contents)
        match records.get(SESSION_KEY):
            case {"link": str(last_link)}:
                query = query if has_settings(self.state.settings, query) else last_link
            case _:
                last_link = self._saved_records[SESSION_KEY]["link"]
        self._saved_records, self._saved_digests = write_records(document, last_link), set(contents)
        self.state.load_document(document, query)
        if invalid_keys:
            self.state.show_error(
                f"Part of the work in this browser's storage can't be read: {', '.join(invalid_keys)[:200]}. "
                "The rest was restored."
            )
