"""Serialize the dashboard's widget tree into the page's HTML, for prerendering.

Voila's scripts take one to two seconds to make the widgets interactive. Until then, `static/prerender.js` renders the
same widgets from the serialized tree, with their inputs disabled.
"""

import base64
from typing import Any

import ipywidgets
from IPython.display import display

from gda_dashboard.widgets.serialization import WidgetSerializer


def display_prerendered(widget: ipywidgets.DOMWidget) -> None:
    """Display `widget`, with its serialized tree in the output's metadata for the page template to read."""
    display(widget, metadata={"prerender": serialize_widget_tree(widget)})


def serialize_widget_tree(widget: ipywidgets.DOMWidget) -> dict[str, Any]:
    """Convert the tree under `widget` to JSON types, with scripts and style sheets deduplicated."""
    serializer = WidgetSerializer()

    def serialize_subtree(subwidget: Any) -> dict[str, Any]:
        node = _encode_bytes(serializer.serialize_widget(subwidget))
        return node | {"children": [*map(serialize_subtree, getattr(subwidget, "children", ()))]}

    return {"root": serialize_subtree(widget), **serializer.get_assets()}


def _encode_bytes(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _encode_bytes(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode_bytes(item) for item in value]
    return {"base64": base64.b64encode(value).decode()} if isinstance(value, bytes) else value
