"""The Fourier tab: the bases, their alignment, and the expansion of the label function."""

from collections.abc import Sequence
from typing import ClassVar

import ipywidgets

from gda_dashboard.figures.fourier import make_coefficient_figure, make_reconstruction_figure, make_vector_figure
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.position import get_basis_iteration, get_displayed_vector, get_label_iteration
from gda_dashboard.model.run import Run
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.explore.tab import VectorPanel
from gda_dashboard.tabs.graphs import GraphPanel
from gda_dashboard.theme import Figure
from gda_dashboard.widgets.containers import Text, make_box, make_row
from gda_dashboard.widgets.controls import make_setting_control


class TargetVector(GraphPanel):
    name = "fourier-target"
    watches = ("run", "position", "vector")
    aligned: ClassVar[bool] = False

    def make_frame(self, run: Run, iteration: int, stage: str | None) -> GraphScene:
        # The basis is aligned in the label step.
        get_iteration = get_label_iteration if self.aligned else get_basis_iteration
        k = get_displayed_vector(run, self.state.settings)
        return make_vector_figure(run, get_iteration(iteration, stage or "labels"), self.domain_name, k, self.aligned)


class SourceVector(TargetVector):
    name, domain_name = "fourier-source", "source"


class AlignedVector(TargetVector):
    name, aligned = "fourier-aligned", True


class Coefficients(VectorPanel):
    name = "coefficients"
    watches = (*VectorPanel.watches, "shown_class")

    def figure(self) -> Figure:
        state = self.state
        return make_coefficient_figure(state.run, state.label_iteration, state.shown_class, state.vector)


class ReconstructedScores(GraphPanel):
    name = "rebuilt"
    watches = Coefficients.watches

    def make_frame(self, run: Run, iteration: int, stage: str | None) -> GraphScene:
        label_iteration, k = (
            get_label_iteration(iteration, stage or "labels"),
            get_displayed_vector(run, self.state.settings),
        )
        return make_reconstruction_figure(run, label_iteration, self.state.shown_class, k)


class FourierTab(Panel):
    name = "fourier"
    watches = ("run", "position")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._caption = Text(css="gda-muted")
        controls = [make_setting_control(self.state, name) for name in ("vector", "shown_class", "alignment")]
        return [
            make_box("gda-toolbar", *controls, self._caption),
            make_row(*map(self.embed, ("fourier-source", "fourier-target", "fourier-aligned")), grow=1),
            make_row(*map(self.embed, ("spectrum", "coefficients", "rebuilt")), grow=1),
        ]

    def draw(self) -> None:
        state, run = self.state, self.state.run
        component_count = run.history[get_basis_iteration(state.iteration, state.stage)].target.graph.components[0]
        if component_count > 1:
            self._caption.text = f"Each of the target's {component_count:,} components has a flat vector, with λ = 0."
        else:
            self._caption.text = f"Increase R to see more than {run.n_vectors:,} vectors."
