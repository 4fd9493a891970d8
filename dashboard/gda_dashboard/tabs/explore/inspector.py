"""The inspector: a card that describes the selected node or edge, or else the data set."""

import html
from collections.abc import Sequence

import ipywidgets
import numpy as np

from gda_core.parameters import Parameter
from gda_dashboard.figures.proportions import format_proportion_bars
from gda_dashboard.model.position import get_label_iteration
from gda_dashboard.model.run import Run
from gda_dashboard.model.settings import Selection
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.explore.edge_card import format_edge_card
from gda_dashboard.widgets.containers import Text, make_box, make_button, set_class
from gda_dashboard.widgets.controls import Control
from gda_dashboard.widgets.node_card import format_node_card

NO_LABEL = -1


class Inspector(Panel):
    name = "inspector"
    watches = ("run", "position", "selection", "pinned")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.add_class("gda-card")
        self._text = Text()
        self._actions = make_box("gda-toolbar")
        self._label_control: Control | None = None
        self._class_names: list[str] = []
        return [self._text, self._actions]

    def draw(self) -> None:
        state, selection = self.state, self.state.selection
        can_label = selection is not None and selection.domain_name == "target" and selection.neighbor is None
        can_label = can_label and not state.run.task.is_continuous
        set_class(self._actions, "gda-gone", not can_label)
        if state.pinned and state.pinned_selection:
            prefix = '<span class="gda-pinned-tag">Pinned run</span>'
            self._text.value = prefix + self._format_selection(state.pinned, state.pinned_selection)
        elif selection is None:
            self._text.value = self._format_introduction()
        else:
            self._text.value = self._format_selection(state.run, selection)
            if can_label:
                self._show_label_controls(selection.node)

    def _format_selection(self, run: Run, selection: Selection) -> str:
        iteration, stage = self.state.get_displayed_iteration(run), self.state.stage
        if selection.neighbor is None:
            return format_node_card(run, get_label_iteration(iteration, stage), selection.domain_name, selection.node)
        return format_edge_card(run, iteration, stage, selection.domain_name, (selection.node, selection.neighbor))

    def _format_introduction(self) -> str:
        """Describe the shift that the method inferred if it reports one, and otherwise the data set."""
        run = self.state.run
        extras = run.history[self.state.label_iteration].extras
        if "explanation" in extras:
            text = f"<b>{html.escape(run.model.title)}.</b> {html.escape(str(extras['explanation']))}"
            bars = _format_class_proportions(run, extras["class_proportions"]) if "class_proportions" in extras else ""
            return f'<p class="gda-explanation">{text}</p>{bars}'
        click_action = "assign its class" if run.target.truth is None else "reveal or hide its label"
        if run.task.is_continuous and run.target.truth is None:
            click_action = "see its prediction"
        return (
            f"<p><b>{html.escape(run.settings.entry.title)}.</b> {html.escape(run.settings.entry.description)}</p>"
            f'<p class="gda-muted gda-click-hint">Click a target node to {click_action}, '
            "or an edge to see why it was kept or pruned.</p>"
        )

    def _show_label_controls(self, node: int) -> None:
        run = self.state.run
        if self._label_control is None or self._class_names != run.class_names:
            self._class_names, choices = run.class_names, (NO_LABEL, *range(len(run.class_names)))
            parameter = Parameter("assign", "label", "Gives this node a class.", NO_LABEL, int, choices=choices)
            titles = {NO_LABEL: "unknown", **dict(enumerate(run.class_names))}
            self._label_control = Control(parameter, self._assign_label, titles=titles)
            self._reveal_button = make_button(
                "Reveal", self._reveal_label, "Gives this node its true class.", "gda-reveal", True
            )
            self._actions.children = (self._label_control, self._reveal_button)
        self._label_control.show(int(run.target.labels[node]))
        set_class(self._reveal_button, "gda-gone", not run.target.scored[node])

    def _assign_label(self, code: int) -> None:
        if selection := self.state.selection:
            self.state.set_label(selection.node, None if code == NO_LABEL else self.state.run.classes[code])

    def _reveal_label(self) -> None:
        if selection := self.state.selection:
            self._assign_label(int(self.state.run.target.classes[selection.node]))


def _format_class_proportions(run: Run, estimate: np.ndarray) -> str:
    source_counts = np.bincount(run.source.labels[run.source.known])
    proportions = {"classes in the source": source_counts / source_counts.sum(), "estimated in the target": estimate}
    return format_proportion_bars(proportions, run.class_names)
