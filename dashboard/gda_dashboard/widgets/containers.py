"""Layout containers, buttons and text."""

import html
from collections.abc import Callable

import ipywidgets


def set_class(widget: ipywidgets.DOMWidget, name: str, enabled: bool) -> None:
    """Add the CSS class `name` to `widget` if `enabled`, else remove it."""
    (widget.add_class if enabled else widget.remove_class)(name)


def make_box(css: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    """Return a container of `children` with the space-separated CSS classes `css`."""
    return ipywidgets.Box(children, _dom_classes=css.split())


def make_row(*children: ipywidgets.Widget, grow: float = 0) -> ipywidgets.Box:
    """Return a row with the flex-grow factor `grow`. If `grow` is positive, `children` divide its width."""
    return _set_flex_grow(make_box("gda-row gda-split" if grow else "gda-row", *children), grow)


def make_column(*children: ipywidgets.Widget, grow: float = 1) -> ipywidgets.Box:
    """Return a column of `children` with the flex-grow factor `grow`."""
    return _set_flex_grow(make_box("gda-column", *children), grow)


def _set_flex_grow(container: ipywidgets.Box, grow: float) -> ipywidgets.Box:
    container.layout.flex = f"{grow} 1 0" if grow else "none"
    return container


def make_button(
    text: str, on_click: Callable[[], object], help: str = "", css: str = "", primary: bool = False
) -> ipywidgets.Button:
    """Return a button that calls `on_click` with no arguments."""
    classes = [*css.split(), *(["gda-primary"] if primary else [])]
    widget = ipywidgets.Button(description=text, tooltip=help, _dom_classes=classes)
    widget.on_click(lambda _: on_click())
    return widget


class Text(ipywidgets.HTML):
    """A text widget. Assignments to `text` are HTML-escaped; `value` is raw HTML."""

    def __init__(self, text: str = "", css: str = "") -> None:
        super().__init__(html.escape(text), _dom_classes=["gda-text", *css.split()])

    @property
    def text(self) -> str:
        return html.unescape(self.value)

    @text.setter
    def text(self, text: str) -> None:
        self.value = html.escape(text)
