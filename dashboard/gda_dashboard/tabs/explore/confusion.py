"""The confusion matrix panel, in which a click on a cell marks its nodes in the target graph."""

from collections.abc import Sequence

import ipywidgets

from gda_dashboard.figures.confusion import format_confusion_matrix
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.clickable_html import ClickableHtml


class ConfusionMatrix(Panel):
    name = "confusion"
    watches = ("run", "position", "cell")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.matrix = ClickableHtml(self._toggle_cell, "gda-card gda-confusion")
        return [self.matrix]

    def draw(self) -> None:
        if self.state.run.task.is_continuous:
            self.matrix.value = ""
            return
        self.matrix.value = format_confusion_matrix(self.state.run, self.state.label_iteration, self.state["cell"])

    def _toggle_cell(self, cell: str) -> None:
        self.state.apply({"cell": "" if cell == self.state["cell"] else cell})
