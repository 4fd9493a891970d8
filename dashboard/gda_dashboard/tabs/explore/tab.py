"""The Explore tab: both graphs and their basis vectors, the error, the confusion matrix and the spectra."""

from collections.abc import Sequence
from typing import ClassVar

import ipywidgets

from gda_core.methods.adapter import suggest_nodes
from gda_dashboard.figures.charts import make_error_figure, make_spectrum_figure, make_trust_figure
from gda_dashboard.figures.residuals import make_residual_figure
from gda_dashboard.model.layout import get_positions_3d
from gda_dashboard.model.position import get_basis_iteration
from gda_dashboard.model.settings import Selection
from gda_dashboard.model.state import State
from gda_dashboard.panel import FigurePanel, Panel
from gda_dashboard.tabs.explore.differences import format_differences
from gda_dashboard.theme import Figure, make_message_figure
from gda_dashboard.widgets.containers import Text, make_box, make_button, set_class
from gda_dashboard.widgets.controls import make_setting_control, typeset_symbols
from gda_dashboard.widgets.plot import Point, is_number


class IterationPanel(FigurePanel):
    """A chart over the iterations, in which a click selects an iteration."""

    def handle_click(self, point: Point) -> None:
        if is_number(point.x):
            self.state.apply({"iteration": max(round(point.x), 0), "stage": "labels"})


class VectorPanel(FigurePanel):
    """A chart over the Fourier basis vectors, in which a click selects a vector."""

    watches: ClassVar[tuple[str, ...]] = ("run", "position", "vector")

    def handle_click(self, point: Point) -> None:
        if is_number(point.x):
            colour = {"colour": "vector"} if self.state["tab"] == "explore" else {}
            self.state.apply({"vector": max(round(point.x), 1), **colour})


class ErrorChart(IterationPanel):
    name = "error"
    watches = ("run", "position", "pinned", "held_out", "shuffled_source")

    def figure(self) -> Figure:
        state = self.state
        control_errors = state.shuffled_source.get_errors(state.run)
        return make_error_figure(state.run, state.label_iteration, state.pinned, state.held_out, control_errors)


class SpectrumChart(VectorPanel):
    name = "spectrum"
    watches = (*VectorPanel.watches, "pinned")

    def figure(self) -> Figure:
        state = self.state
        snapshot = state.run.history[get_basis_iteration(state.iteration, state.stage)]
        spectra = {"source": snapshot.source.eigenvalues, "target": snapshot.target.eigenvalues}
        if state.pinned:
            pinned = state.pinned.history[get_basis_iteration(state.get_displayed_iteration(state.pinned), state.stage)]
            spectra["pinned"] = pinned.target.eigenvalues
        return make_spectrum_figure(spectra, state.vector)


class ResidualChart(FigurePanel):
    name = "residuals"

    def figure(self) -> Figure:
        return make_residual_figure(self.state.run, self.state.label_iteration)


class TrustChart(FigurePanel):
    name = "trust"

    def figure(self) -> Figure:
        trust = self.state.run.history[self.state.label_iteration].extras.get("trust")
        return (
            make_trust_figure(trust) if trust else make_message_figure("Trust", "This method has no ensemble weights.")
        )


class ExploreTab(Panel):
    name = "explore"
    watches = ("run", "pinned", "colour", "layout", "by_stage", "hide")

    def build(self) -> Sequence[ipywidgets.Widget]:
        state = self.state
        self._vector_control, self._three_d_control = (
            make_setting_control(state, "vector"),
            make_setting_control(state, "three_d"),
        )
        self._suggest_button = make_button(
            "Suggest a label",
            lambda: _select_suggestion(state),
            "Selects the target node whose label should help the most.",
            "gda-suggest",
        )
        self._pin_button = make_button(
            "Pin run", self._toggle_pin, "Keeps this run on screen while you change a setting.", "gda-pin"
        )
        self._differences = Text(css="gda-muted gda-differences")
        self._graphs = make_box("gda-graphs", self.embed("source"), self.embed("target"))
        self._details = make_box("gda-details", self.embed("inspector"))
        main_column = make_box("gda-explore-graphs", self._graphs, self.embed("gallery"), self._details)
        self._charts = make_box("gda-explore-charts", *map(self.embed, ("error", "confusion", "spectrum")))
        tools = make_box(
            "gda-toolbar",
            make_setting_control(state, "layout"),
            make_setting_control(state, "colour"),
            self._vector_control,
            self._three_d_control,
            self._differences,
            self._suggest_button,
            self._pin_button,
        )
        return [tools, make_box("gda-explore", main_column, self._charts)]

    def draw(self) -> None:
        state, run = self.state, self.state.run
        set_class(self._vector_control, "gda-idle", state["colour"] != "vector" and not state["by_stage"])
        set_class(
            self._three_d_control, "gda-idle", state["layout"] != "data" or get_positions_3d(run.target.domain) is None
        )
        set_class(self._suggest_button, "gda-gone", "suggest" in state.hidden or run.task.is_continuous)
        self.toggle_embedded(self._charts, "confusion", not run.task.is_continuous)
        self.toggle_embedded(self._charts, "residuals", run.task.is_continuous)
        set_class(self._pin_button, "gda-gone", "pin" in state.hidden)
        self._pin_button.description = "Unpin" if state.pinned else "Pin run"
        self._differences.value = typeset_symbols(format_differences(state.pinned, run)) if state.pinned else ""
        self.toggle_embedded(self._graphs, "pinned", state.pinned is not None)
        self.toggle_embedded(self._details, "trust", "trust" in run.history[0].extras)

    def _toggle_pin(self) -> None:
        self.state.pin(None if self.state.pinned else self.state.run)


def _select_suggestion(state: State) -> None:
    if state.run.target.known.all():
        state.show_error("Every target node has a label already.")
    else:
        state.select(Selection("target", int(suggest_nodes(state.snapshot, state.run.target.known, 1)[0])))
