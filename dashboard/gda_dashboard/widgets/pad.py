"""A drawing pad on which the pointer adds and erases points."""

from collections.abc import Callable

import anywidget
import numpy as np
import traitlets

from gda_core.datasets import drawn
from gda_dashboard.assets import read_asset

ERASER = -1


class DrawingPad(anywidget.AnyWidget):
    """A drawing pad. `brush` is a class index or ERASER. `on_stroke` receives all points, as rows (x, y, class)."""

    _esm = read_asset("widgets/pad.js")
    _css = read_asset("widgets/pad.css")
    _options = traitlets.Dict(read_only=True).tag(sync=True)
    _points: traitlets.List[list[int]] = traitlets.List(read_only=True).tag(sync=True)
    _colours: traitlets.List[str] = traitlets.List(read_only=True).tag(sync=True)
    brush = traitlets.Int(0, min=ERASER, max=len(drawn.CLASS_NAMES) - 1).tag(sync=True)

    def __init__(self, domain_name: str, on_stroke: Callable[[np.ndarray], object]) -> None:
        super().__init__(_dom_classes=["gda-pad", f"gda-pad-{domain_name}"])
        self._on_stroke = on_stroke
        self.set_trait(
            "_options",
            {
                "width": drawn.WIDTH,
                "height": drawn.HEIGHT,
                "maxPoints": drawn.MAX_POINTS,
                "label": f"Drawing pad for the {domain_name}",
            },
        )
        self.on_msg(self._receive)

    def show(self, points: np.ndarray, colours: list[str]) -> None:
        """Display `points`, an array of rows (x, y, class), with one of `colours` per class."""
        with self.hold_sync():
            self.set_trait("_colours", colours)
            self.set_trait("_points", points.tolist())

    def _receive(self, _widget: object, message: dict, _buffers: object) -> None:
        try:
            points = np.array(message["points"], dtype=int).reshape(-1, 3)
        except (KeyError, TypeError, ValueError, OverflowError):
            return
        if drawn.is_valid_drawing(points):
            self._on_stroke(points)
