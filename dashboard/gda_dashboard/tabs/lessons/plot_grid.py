"""The plots of a lesson step, below the play bar if the step has one."""

from collections.abc import Sequence

import ipywidgets

from gda_dashboard.lessons.lesson import TIMELINE, Step
from gda_dashboard.panel import Panel
from gda_dashboard.tabs import make_panel
from gda_dashboard.tabs.lessons.plots import LESSON_PLOT_PANELS
from gda_dashboard.widgets.containers import make_box, make_row, set_class

# Charts need less height than graphs and matrices do.
LOWER_ROW_RELATIVE_HEIGHT = 0.62


class PlotGrid(Panel):
    """Two rows of plots. Each panel is created on first use, and updates only while a step shows it."""

    name = "plot-grid"
    watches = ()

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._panels: dict[str, Panel] = {}
        self._visible_names: list[str] = []
        self._timeline_row, self._upper_row, self._lower_row = (
            make_box("gda-lesson-timeline"),
            make_row(grow=1),
            make_row(grow=LOWER_ROW_RELATIVE_HEIGHT),
        )
        return [self._timeline_row, self._upper_row, self._lower_row]

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        if self.children:
            for name, panel in self._panels.items():
                panel.set_visible(self.visible and name in self._visible_names)

    def show_step(self, step: Step) -> None:
        """Show the plots of `step`, and hide all others."""
        upper_count = len(step.plots) if len(step.plots) < 3 else (len(step.plots) + 1) // 2
        names_by_row = {
            self._timeline_row: [TIMELINE] if TIMELINE in step.controls else [],
            self._upper_row: step.plots[:upper_count],
            self._lower_row: step.plots[upper_count:],
        }
        self._visible_names = [name for names in names_by_row.values() for name in names]
        for name in self._visible_names:
            if name not in self._panels:
                panel_class = LESSON_PLOT_PANELS.get(name)
                self._panels[name] = panel_class(self.state) if panel_class else make_panel(name, self.state)
        self.set_visible(True)
        for row, names in names_by_row.items():
            row.children = tuple(self._panels[name] for name in names)
            set_class(row, "gda-gone", not names)
