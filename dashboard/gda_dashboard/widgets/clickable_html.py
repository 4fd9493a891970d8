"""An HTML widget that reports clicks on its buttons."""

from collections.abc import Callable

import anywidget
import traitlets

from gda_dashboard.assets import read_asset


class ClickableHtml(anywidget.AnyWidget):
    """Display the HTML `value`, and pass the `data-value` attribute of a clicked element to `on_click`."""

    _esm = read_asset("widgets/clickable_html.js")
    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[[str], object], css: str) -> None:
        super().__init__(_dom_classes=css.split())
        self._on_click = on_click
        self.on_msg(self._receive)

    def _receive(self, _widget: object, message: object, _buffers: object) -> None:
        match message:
            case {"event": "click", "value": str(value)}:
                self._on_click(value)
