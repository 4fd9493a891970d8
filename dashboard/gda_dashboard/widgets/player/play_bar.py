"""The playback buttons and the position slider."""

from collections.abc import Callable, Sequence

import anywidget
import traitlets

from gda_dashboard.assets import bundle_script


class PlayBar(anywidget.AnyWidget):
    """The clock of the views in `group`. It calls `on_seek(index, playing)` after the views have moved."""

    _esm = bundle_script("widgets/player/play_bar.js")
    _options = traitlets.Dict(read_only=True).tag(sync=True)
    _bar = traitlets.Dict(read_only=True).tag(sync=True)
    _acknowledged = traitlets.Unicode(read_only=True).tag(sync=True)

    def __init__(self, group: str, on_seek: Callable[[int, bool], object]) -> None:
        super().__init__(_dom_classes=["gda-play-bar"])
        self.set_trait("_options", {"group": group})
        self._on_seek = on_seek
        self.show([(0, "labels")], 0)
        self.on_msg(self._receive)

    def show(
        self,
        positions: Sequence[tuple[int, str]],
        index: int,
        *,
        playing: bool = False,
        steps_per_second: float = 4,
        by_stage: bool = False,
        is_complete: bool = True,
        hides_slider: bool = False,
    ) -> None:
        """Display the (iteration, stage) at `index` of `positions`. Playback waits at the end unless `is_complete`."""
        bar = {
            "positions": list(positions),
            "index": index,
            "playing": playing,
            "period": 1000 / steps_per_second,
            "byStage": by_stage,
            "isComplete": is_complete,
            "hidesSlider": hides_slider,
        }
        self.set_trait("_bar", bar)

    def _receive(self, _widget: object, message: object, _buffers: object) -> None:
        match message:
            case {"event": "seek", "id": str(report_id), "index": int(index), "playing": bool(playing)}:
                try:
                    self._on_seek(min(max(index, 0), len(self._bar["positions"]) - 1), playing)
                finally:
                    # Messages arrive in order, so the browser already has every resulting update.
                    self.set_trait("_acknowledged", report_id[:32])
