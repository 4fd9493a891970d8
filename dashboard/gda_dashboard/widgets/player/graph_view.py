"""The canvas view of a graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import traitlets

from gda_dashboard.assets import bundle_script
from gda_dashboard.widgets.player.frames import FrameWidget

NodeHandler = Callable[[list[int]], object]


class GraphView(FrameWidget):
    """A view of frames from `encode_scene`. Hover, zoom and the lasso are handled in the browser.

    `handlers` maps the events "click", "hover" and "lasso" to a function of a list of node indices. A click passes a
    node, the two endpoints of an edge, or an empty list. Indices from the browser are checked against `node_count`.
    """

    _esm = bundle_script("widgets/player/graph_view.js")
    _highlights = traitlets.Dict(read_only=True).tag(sync=True)
    _lasso: Any = traitlets.List(read_only=True).tag(sync=True)

    def __init__(self, group: str, name: str, handlers: Mapping[str, NodeHandler] | None = None) -> None:
        super().__init__(group, name, f"gda-canvas-view gda-graph-{name}")
        self.node_count = 0
        self._handlers = handlers or {}
        self.show_highlights(name)

    @property
    def lasso_nodes(self) -> np.ndarray:
        """The sorted indices of the nodes in the lasso. The other nodes are dimmed, unless it is empty."""
        return np.array(self._lasso, int)

    @lasso_nodes.setter
    def lasso_nodes(self, nodes: Sequence[int] | np.ndarray) -> None:
        self.set_trait("_lasso", np.unique(np.asarray(nodes, int)).tolist())

    def show_highlights(
        self, node_set: str, selection: Sequence[int] | None = None, hover: Sequence[int] | None = None
    ) -> None:
        """Highlight `selection` and `hover`, each a node or an edge. Views of one `node_set` share their hover."""
        self.set_trait("_highlights", {"nodeSet": node_set, "selection": selection, "hover": hover})

    def _receive(self, message: object) -> None:
        match message:
            case {"event": "click" | "hover" | "lasso" as event, "nodes": list(nodes)}:
                if any(type(node) is not int or not 0 <= node < self.node_count for node in nodes):
                    return
                if event == "lasso":
                    self.lasso_nodes = nodes
                elif len(nodes) > 2:
                    return
                if handler := self._handlers.get(event):
                    handler(nodes)
