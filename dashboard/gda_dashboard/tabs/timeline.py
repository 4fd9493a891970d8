"""The play bar."""

from collections.abc import Sequence

import ipywidgets

from gda_dashboard.model.position import list_positions
from gda_dashboard.model.settings import PACE
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.controls import SettingControl, make_setting_control
from gda_dashboard.widgets.graph_plot import get_player_group
from gda_dashboard.widgets.player.play_bar import PlayBar


class _StageSwitch(SettingControl):
    def _apply_value(self, value: bool) -> None:
        self.state.apply({"by_stage": value, "stage": "labels", "pace": "1/s" if value else PACE.default})


class Timeline(Panel):
    """The play bar, and its settings."""

    name = "timeline"
    watches = ("run", "position", "playing", "hide", "pace")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.bar = PlayBar(get_player_group(self.state), self._handle_seek)
        return [self.bar, _StageSwitch(self.state, "by_stage"), make_setting_control(self.state, "pace")]

    def draw(self) -> None:
        state = self.state
        positions = list_positions(state.run, state["by_stage"])
        self.bar.show(
            positions,
            positions.index((state.iteration, state.stage)),
            playing=state.playing,
            steps_per_second=int(state["pace"].removesuffix("/s")),
            by_stage=state["by_stage"],
            is_complete=state.run.done,
            hides_slider="iteration" in state.hidden,
        )

    def set_visible(self, visible: bool) -> None:
        was_visible = self.visible
        super().set_visible(visible)
        # The bar's clock runs in the browser until it is told to stop, and a hidden panel is not redrawn.
        if was_visible and not self.visible and self.state.playing:
            self.state.update(playing=False)
            self.draw()

    def _handle_seek(self, index: int, playing: bool) -> None:
        # A report that was in transit during a change of tab must not move the new tab, such as a lesson's step.
        if self.visible:
            self.seek_position(index, playing)

    def seek_position(self, index: int, playing: bool = False) -> None:
        """Display the position at `index`, clipped. The last position also selects the end of every later run."""
        positions = list_positions(self.state.run, self.state["by_stage"])
        iteration, stage = positions[min(index, len(positions) - 1)]
        follows_end = index >= len(positions) - 1 and (self.state.run.done or not playing)
        self.state.apply({"iteration": None if follows_end else iteration, "stage": stage})
        self.state.update(playing=playing)
