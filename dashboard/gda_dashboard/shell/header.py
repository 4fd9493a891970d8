"""The tab bar, and the page-level browser interface: the URL, keyboard shortcuts and the busy state."""

import anywidget
import traitlets

from gda_dashboard import theme
from gda_dashboard.assets import bundle_script, read_asset
from gda_dashboard.model.links import write_link
from gda_dashboard.model.panel_names import TABS
from gda_dashboard.model.state import State


class Header(anywidget.AnyWidget):
    """The tab bar widget. It sends the page state to the browser, and validates the browser's requests."""

    _esm = bundle_script("shell/page.js")
    _css = "".join(map(read_asset, theme.STYLE_SHEETS))
    _page = traitlets.Dict(read_only=True).tag(sync=True)

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        state.watch(self._send_page_state, "settings")
        state.watch(self._send_busy_state, "busy")
        self._send_page_state()
        self.on_msg(self._receive)

    def _send_page_state(self) -> None:
        state = self.state
        page_state = {
            "tabs": [[name, title] for name, title in TABS.items() if state.hidden.isdisjoint({"tabs", f"tab-{name}"})],
            "tab": state["tab"],
            "projector": state["projector"],
            "link": write_link(state.settings),
            "busy": state.busy,
            "solving": state.solving,
        }
        self.set_trait("_page", page_state)

    def _send_busy_state(self) -> None:
        self.set_trait("_page", self._page | {"busy": self.state.busy, "solving": self.state.solving})

    def _receive(self, _widget: object, message: object, _buffers: object) -> None:
        if not isinstance(message, dict):
            return
        try:
            match message:
                case {"event": "tab", "name": name}:
                    self.state.apply({"tab": name})
                case {"event": "action", "name": "projector"}:
                    self.state.apply({"projector": not self.state["projector"]})
                case {"event": "action", "name": "deselect"}:
                    self.state.select(None)
        finally:
            # Messages arrive in order, so this reply confirms that all resulting updates were sent.
            self.send({"answers": message.get("id")})
