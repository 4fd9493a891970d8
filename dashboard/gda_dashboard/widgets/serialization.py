"""Serialization of widgets into the nodes that widget_tree.js renders."""

from typing import Any

# The traits that each built-in view needs. An anywidget needs all but `_IGNORED_TRAITS`.
_TRAITS_BY_VIEW = {
    "BoxView": (),
    "VBoxView": (),
    "HTMLView": ("value",),
    "HTMLMathView": ("value",),
    "ButtonView": ("description", "disabled", "tooltip"),
}
_IGNORED_TRAITS = {"layout", "_esm", "_css", "_anywidget_id", "_acknowledged"}


class WidgetSerializer:
    """Convert widgets to nodes, and collect their distinct scripts and style sheets."""

    def __init__(self) -> None:
        self._scripts: dict[str, int] = {}
        self._styles: dict[str, None] = {}
        self._widget_ids: dict[str, int] = {}

    def get_widget_id(self, widget: Any) -> int:
        """Return the identifier of `widget` in every node that describes it."""
        return self._widget_ids.setdefault(widget.model_id, len(self._widget_ids))

    def get_assets(self) -> dict[str, Any]:
        """Return the "scripts" that the nodes refer to by index, and the "css" of all widgets."""
        return {"scripts": list(self._scripts), "css": "".join(self._styles)}

    def add_style(self, widget: Any) -> None:
        """Include the style sheet of `widget`, whether or not the widget is serialized."""
        self._styles.setdefault(getattr(widget, "_css", ""))

    def serialize_widget(self, widget: Any) -> dict[str, Any]:
        """Return the node of `widget`, without its children. Binary traits remain bytes."""
        self.add_style(widget)
        node = {"id": self.get_widget_id(widget), "view": widget._view_name, "flex": widget.layout.flex}
        if widget._view_name != "AnyView":
            return node | {"state": widget.get_state(["_dom_classes", *_TRAITS_BY_VIEW[widget._view_name]])}
        names = [
            name for name in widget.keys if not name.startswith(("_model", "_view_")) and name not in _IGNORED_TRAITS
        ]
        script_index = self._scripts.setdefault(widget._esm, len(self._scripts))
        return node | {"state": widget.get_state(names), "script": script_index}
