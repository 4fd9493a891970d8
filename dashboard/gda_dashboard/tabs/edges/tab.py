"""The Edges tab: the weight matrix, and the weights, degrees and components by iteration."""

from collections.abc import Sequence
from typing import Any

import ipywidgets

from gda_core.graphs.graph import Graph
from gda_dashboard.figures import edges
from gda_dashboard.figures.domain import get_domain_state, get_stage_graph
from gda_dashboard.figures.hit_testing import find_edge_near_cell
from gda_dashboard.model.settings import Selection
from gda_dashboard.panel import FigurePanel, Panel
from gda_dashboard.tabs.explore.tab import IterationPanel
from gda_dashboard.theme import Figure
from gda_dashboard.widgets.containers import Text, make_box, make_row
from gda_dashboard.widgets.controls import make_setting_control
from gda_dashboard.widgets.plot import Plot, Point, is_number

WATCHES: tuple[str, ...] = ("run", "position", "side")
# Maximum distance from the pointer to a matrix cell, as a fraction of the matrix size.
HIT_RADIUS_FRACTION = 0.02


class HighlightPanel(FigurePanel):
    """A plot that highlights the hovered node or edge, or else the selected one."""

    watches = WATCHES

    def make_highlights(self, selection: Selection | None) -> list[dict[str, Any]]:
        raise NotImplementedError

    def get_displayed_graph(self) -> Graph:
        return get_stage_graph(self.state.run, self.state.iteration, self.state["side"], self.state.stage)

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.state.watch(self._update_highlights, "hover", "selection")
        return super().build()

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self._update_highlights()

    def draw(self) -> None:
        super().draw()
        self._update_highlights()

    def _update_highlights(self) -> None:
        if self.visible:
            self.plot.show_shapes(self.make_highlights(self.state.hover or self.state.selection))


class MatrixPanel(HighlightPanel):
    """A weight matrix plot in which a click selects an edge."""

    def get_matrix_graphs(self) -> tuple[str, Graph, Graph | None]:
        """Return the title, the graph, and the previous graph if its pruned edges are to be marked."""
        raise NotImplementedError

    def get_graph(self, iteration: int, stage: str = "labels") -> Graph:
        return get_stage_graph(self.state.run, max(iteration, 0), self.state["side"], stage)

    def make_plot(self) -> Plot:
        return Plot(self.handle_click, lambda point: self.state.update(hover=self._find_edge_at(point)), name=self.name)

    def figure(self) -> Figure:
        title, graph, previous_graph = self.get_matrix_graphs()
        return edges.make_matrix_figure(self.state.run, self.state["side"], graph, f"W · {title}", previous_graph)

    def make_highlights(self, selection: Selection | None) -> list[dict[str, Any]]:
        return edges.make_matrix_highlights(self.state.run, self.state["side"], selection)

    def handle_click(self, point: Point) -> None:
        self.state.select(self._find_edge_at(point))

    def _find_edge_at(self, point: Point | None) -> Selection | None:
        if point is None or not (is_number(point.x) and is_number(point.y)):
            return None
        domain_name, (_, graph, previous_graph) = self.state["side"], self.get_matrix_graphs()
        row_indices = edges.get_row_indices(self.state.run, domain_name)
        endpoints = find_edge_near_cell(
            previous_graph or graph, row_indices, (point.x, point.y), HIT_RADIUS_FRACTION * graph.n
        )
        return Selection(domain_name, *endpoints) if endpoints else None


class MatrixStart(MatrixPanel):
    name, watches = "matrix-start", ("run", "side")

    def get_matrix_graphs(self) -> tuple[str, Graph, Graph | None]:
        return "at the start", self.get_graph(0), None


class MatrixBefore(MatrixPanel):
    name = "matrix-before"

    def get_matrix_graphs(self) -> tuple[str, Graph, Graph | None]:
        iteration = self.state.iteration
        return f"before iteration {iteration}" if iteration else "at the start", self.get_graph(iteration - 1), None


class MatrixAfter(MatrixPanel):
    name = "matrix-after"

    def get_matrix_graphs(self) -> tuple[str, Graph, Graph | None]:
        iteration = self.state.iteration
        if self.state.stage == "weights":
            return "reweighted, not yet pruned", self.get_graph(iteration, "weights"), None
        return (
            f"after iteration {iteration}" if iteration else "not yet updated",
            self.get_graph(iteration),
            self.get_graph(iteration - 1),
        )


class ClassWeights(IterationPanel):
    name, watches = "class-weights", WATCHES

    def figure(self) -> Figure:
        return edges.make_class_weight_figure(
            self.state.run, self.state.iteration, self.state["side"], self.state.stage
        )


class Components(IterationPanel):
    name, watches = "components", WATCHES

    def figure(self) -> Figure:
        return edges.make_component_figure(self.state.run, self.state.iteration, self.state["side"], self.state.stage)


class WeightHistogram(HighlightPanel):
    name = "weight-histogram"

    def figure(self) -> Figure:
        return edges.make_weight_histogram(self.state.run, self.state.iteration, self.state["side"], self.state.stage)

    def make_highlights(self, selection: Selection | None) -> list[dict[str, Any]]:
        return edges.make_weight_highlights(self.get_displayed_graph(), self.state["side"], selection)


class DegreeHistogram(HighlightPanel):
    name = "degree-histogram"

    def figure(self) -> Figure:
        return edges.make_degree_histogram(self.state.run, self.state.iteration, self.state["side"], self.state.stage)

    def make_highlights(self, selection: Selection | None) -> list[dict[str, Any]]:
        return edges.make_degree_highlights(self.get_displayed_graph(), self.state["side"], selection)


class EdgesTab(Panel):
    name = "edges"
    watches = ("run", "side", "selection")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._caption = Text(css="gda-muted")
        self._matrices = make_row(*map(self.embed, ("matrix-start", "matrix-before", "matrix-after")), grow=1.35)
        return [
            make_box("gda-toolbar", make_setting_control(self.state, "side"), self._caption),
            self._matrices,
            make_row(*map(self.embed, ("class-weights", "weight-histogram", "degree-histogram", "components")), grow=1),
        ]

    def draw(self) -> None:
        run, domain_name = self.state.run, self.state["side"]
        self.toggle_embedded(self._matrices, "inspector", self.state.selection is not None)
        has_weight_updates = len(run.history) > 1 and get_domain_state(run, 1, domain_name).update is not None
        # Omit a matrix that always equals the initial one.
        self.toggle_embedded(self._matrices, "matrix-before", has_weight_updates and len(run.history) > 2)
        self.toggle_embedded(self._matrices, "matrix-after", has_weight_updates)
        if has_weight_updates:
            cells = "outside the squares join classes"
            if run.task.is_continuous:
                cells = "far from the diagonal join distant values"
            self._caption.text = f"Stronger blue is a larger weight, red was just pruned, and cells {cells}."
        else:
            self._caption.text = f"This run of {run.model.title} does not change the {domain_name} graph."
