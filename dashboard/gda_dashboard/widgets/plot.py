"""The figure widget. It sends plotly figure dicts, with binary arrays, to `Plotly.react`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import anywidget
import numpy as np
import traitlets

from gda_dashboard.assets import get_plotly_script_path, read_asset
from gda_dashboard.theme import Figure, apply_template

# Up to this many elements, JSON is cheaper than an additional binary frame.
MAX_JSON_ARRAY_SIZE = 32


class Point(NamedTuple):
    """The data point under the pointer. `trace` is None on empty space, and `index` is [row, column] in a heat map."""

    trace: int | None
    index: Any
    x: Any
    y: Any
    custom: Any


def encode_arrays(value: Any) -> Any:
    """Convert `value` to JSON types, with large numeric arrays as bytes."""
    if isinstance(value, dict):
        return {key: encode_arrays(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [encode_arrays(item) for item in value]
    if (
        isinstance(value, np.ndarray)
        and value.dtype.kind in "fiu"
        and value.ndim in (1, 2)
        and value.size > MAX_JSON_ARRAY_SIZE
    ):
        if value.dtype.kind == "f":
            dtype = "f4" if value.itemsize <= 4 else "f8"
        else:
            dtype = "u1" if value.dtype == np.uint8 else "i4" if np.abs(value).max() < 2**31 else "f8"
        return {"dtype": dtype, "shape": list(value.shape), "bytes": value.astype(f"<{dtype}").tobytes()}
    if isinstance(value, np.ndarray | np.generic):
        return encode_arrays(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def is_number(value: object) -> bool:
    """Return whether `value`, received from the browser, is a finite number."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


class Plot(anywidget.AnyWidget):
    """A figure that fills its container. If figures arrive faster than the browser paints, it paints the latest."""

    _esm = read_asset("widgets/plot.js")
    _frame = traitlets.Dict(read_only=True).tag(sync=True)
    _overlay_shapes: Any = traitlets.List(read_only=True).tag(sync=True)
    _tooltip = traitlets.Unicode(read_only=True).tag(sync=True)
    _options = traitlets.Dict(read_only=True).tag(sync=True)

    def __init__(
        self,
        on_click: Callable[[Point], object] | None = None,
        on_hover: Callable[[Point | None], object] | None = None,
        height: str | None = None,
        name: str = "figure",
    ) -> None:
        super().__init__(layout={"height": height, "flex": "none"} if height else {})
        self.figure: Figure = {"data": [], "layout": {}}
        self._on_click, self._on_hover = on_click, on_hover
        self.set_trait("_options", {"name": name, "click": bool(on_click), "hover": bool(on_hover)})
        self._dom_classes = ("gda-plot", f"gda-plot-{name}")
        self.on_msg(self._receive)

    def show(self, figure: Figure) -> None:
        """Display `figure`. Nothing is sent if it equals the previous figure."""
        self.figure = figure
        self.set_trait("_frame", encode_arrays(apply_template(figure)))

    def show_shapes(self, shapes: list[dict[str, Any]]) -> None:
        """Draw the plotly `shapes` over the figure, without resending the figure."""
        self.set_trait("_overlay_shapes", encode_arrays(shapes))

    def show_tooltip(self, content: str) -> None:
        """Display the HTML `content` beside the pointer while it hovers over a point."""
        self.set_trait("_tooltip", content)

    def _receive(self, _widget: object, message: object, _buffers: object) -> None:
        match message:
            case {"event": "library"}:
                self.send({"event": "library"}, [get_plotly_script_path().read_bytes()])
            case {"event": "click", "point": dict(fields)} if self._on_click:
                if point := self._parse_point(fields):
                    self._on_click(point)
            case {"event": "hover", "point": fields} if self._on_hover:
                self._on_hover(self._parse_point(fields) if isinstance(fields, dict) else None)

    def _parse_point(self, fields: dict[str, Any]) -> Point | None:
        point = Point(*(fields.get(name) for name in Point._fields))
        if point.trace is None:
            return point if is_number(point.x) and is_number(point.y) else None
        return point if type(point.trace) is int and 0 <= point.trace < len(self.figure["data"]) else None
