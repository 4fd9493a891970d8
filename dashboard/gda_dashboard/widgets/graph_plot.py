"""A plot of one domain's graph, whose hover and selection are shared with all other plots."""

from collections.abc import Callable

import ipywidgets
import numpy as np

from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.figures.scene_3d import make_3d_figure
from gda_dashboard.figures.scene_encoding import Frame, add_node_cards, encode_scene
from gda_dashboard.model.position import get_label_iteration
from gda_dashboard.model.run import Run
from gda_dashboard.model.settings import Selection
from gda_dashboard.model.state import State
from gda_dashboard.widgets.node_card import format_node_card
from gda_dashboard.widgets.player.graph_view import GraphView
from gda_dashboard.widgets.plot import Plot, Point, is_number


def get_player_group(state: State) -> str:
    """Return the name under which the player widgets of `state` share their playhead and hover."""
    return f"state-{id(state)}"


class GraphPlot(ipywidgets.Box):
    """A plot of `GraphScene`s: on a canvas in 2-D, and with plotly in 3-D.

    A click selects a node or an edge, and passes a node to `on_node`. `on_lasso` receives the lasso's node indices.
    """

    def __init__(
        self,
        state: State,
        domain_name: str,
        on_node: Callable[[int], object] | None = None,
        on_lasso: Callable[[np.ndarray], object] | None = None,
        name: str | None = None,
    ) -> None:
        self.state, self.domain_name, self.name = state, domain_name, name or domain_name
        self._on_node, self._on_lasso = on_node, on_lasso
        handlers = {"click": self._handle_click, "hover": self._handle_hover, "lasso": self._handle_lasso}
        self.view = GraphView(get_player_group(state), self.name, handlers)
        super().__init__([self.view], _dom_classes=["gda-graph-plot"])
        self.scene: GraphScene | None = None
        self._plot_3d: Plot | None = None
        self._run: Run | None = None
        state.watch(self._update_highlights, "hover", "selection", "pinned")

    @property
    def lasso_nodes(self) -> np.ndarray:
        """The indices of the nodes in the lasso. Assign an empty list to clear it."""
        return self.view.lasso_nodes

    @lasso_nodes.setter
    def lasso_nodes(self, nodes: np.ndarray) -> None:
        self.view.lasso_nodes = nodes

    def show(self, scene: GraphScene, run: Run | None = None) -> None:
        """Display the single `scene`, which shows `run` (by default the current run)."""
        run = run or self.state.run
        self.scene = scene
        self.set_run(run, scene.is_3d)
        if scene.is_3d:
            assert self._plot_3d is not None
            self._plot_3d.show(make_3d_figure(scene))
        else:
            self.view.show_frames(
                {0: self.encode(scene, run, self.state.get_displayed_iteration(run), self.state.stage)}
            )

    def encode(self, scene: GraphScene, run: Run, iteration: int, stage: str | None) -> Frame:
        """Encode `scene` with the tooltips of `run` at `stage` of `iteration`."""
        label_iteration = get_label_iteration(iteration, stage or "labels")
        return add_node_cards(encode_scene(scene, iteration), run, label_iteration, self.domain_name)

    def set_run(self, run: Run, is_3d: bool = False) -> None:
        """Interpret clicks and highlights as nodes of `run`, and display the canvas or the 3-D plot."""
        if self._run is not None and run.base_task is not self._run.base_task:
            self.view.lasso_nodes = []
        self._run, self.view.node_count = run, len(run.get_nodes(self.domain_name).positions)
        if is_3d and self._plot_3d is None:
            self._plot_3d = Plot(
                lambda point: self._handle_click(self._get_point_nodes(point)), self._handle_3d_hover, name=self.name
            )
        self.children = (self._plot_3d if is_3d else self.view,)
        self._update_highlights()

    @property
    def _selection_name(self) -> str:
        return "pinned" if self.name == "pinned" else self.domain_name

    def _get_point_nodes(self, point: Point | None) -> list[int]:
        is_node = point is not None and is_number(point.custom) and 0 <= point.custom < self.view.node_count
        return [int(point.custom)] if point is not None and is_node else []

    def _handle_3d_hover(self, point: Point | None) -> None:
        assert self._plot_3d is not None and self._run is not None
        iteration = get_label_iteration(self.state.get_displayed_iteration(self._run), self.state.stage)
        nodes = self._get_point_nodes(point)
        self._plot_3d.show_tooltip(format_node_card(self._run, iteration, self.domain_name, *nodes) if nodes else "")
        self._handle_hover(nodes)

    def _has_current_nodes(self) -> bool:
        return self._run is not None and self._run.base_task is self.state.run.base_task

    def _handle_hover(self, nodes: list[int]) -> None:
        self.state.update(hover=Selection(self.domain_name, nodes[0]) if nodes and self._has_current_nodes() else None)

    def _handle_click(self, nodes: list[int]) -> None:
        if self._selection_name == "pinned" or self._has_current_nodes():
            self.state.select(Selection(self._selection_name, *nodes) if nodes else None)
            if len(nodes) == 1 and self._on_node:
                self._on_node(nodes[0])

    def _handle_lasso(self, _nodes: list[int]) -> None:
        if self._on_lasso:
            self._on_lasso(self.lasso_nodes)

    def _update_highlights(self) -> None:
        if self._run is None:
            return

        def list_nodes(selection: Selection | None) -> list[int] | None:
            is_in_domain = selection is not None and selection.domain_name == self.domain_name
            return [node for node in selection[1:] if node is not None] if selection and is_in_domain else None

        state, is_current = self.state, self._has_current_nodes()
        selection = state.selection if is_current else None
        if self._selection_name == "pinned":
            selection = state.pinned_selection or selection
        # The browser shares a hovered node between the views itself. Only a hovered edge comes from a chart.
        hover = state.hover if is_current and state.hover and state.hover.neighbor is not None else None
        node_set = f"{self.domain_name}-{id(self._run.base_task)}"
        self.view.show_highlights(node_set, list_nodes(selection), list_nodes(hover))
