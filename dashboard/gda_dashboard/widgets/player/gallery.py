"""The canvas view of the basis vectors."""

from collections.abc import Callable

import traitlets

from gda_dashboard.assets import bundle_script
from gda_dashboard.figures.gallery import MAX_VECTOR_COUNT
from gda_dashboard.widgets.player.frames import FrameWidget


class GalleryView(FrameWidget):
    """A view of frames from `encode_gallery`. A click passes the 1-based index of a vector to `on_click`."""

    _esm = bundle_script("widgets/player/gallery.js")
    _selected = traitlets.Int(read_only=True).tag(sync=True)

    def __init__(self, group: str, on_click: Callable[[int], object]) -> None:
        super().__init__(group, "gallery", "gda-gallery")
        self.on_click = on_click

    def show_selected(self, vector: int | None) -> None:
        """Outline the 1-based `vector`, or none."""
        self.set_trait("_selected", vector or 0)

    def _receive(self, message: object) -> None:
        match message:
            case {"event": "click", "vector": int(vector)} if 1 < vector <= MAX_VECTOR_COUNT:
                self.on_click(vector)
