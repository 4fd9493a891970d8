"""The target graph of the Review tab."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
import numpy as np

from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.run import Run
from gda_dashboard.model.state import State
from gda_dashboard.tabs.graphs import SourceGraph
from gda_dashboard.widgets.graph_plot import GraphPlot


class ReviewPlot(GraphPlot):
    """A graph plot that highlights the queue's node, which is not the page's selection."""

    _queue_node: int | None = None

    def show_queue_node(self, node: int | None) -> None:
        """Highlight `node` instead of the page's selection, or that selection if `node` is None."""
        self._queue_node = node
        self._update_highlights()

    def _update_highlights(self) -> None:
        if self._queue_node is None or self._queue_node >= self.view.node_count:
            super()._update_highlights()
        else:
            self.view.show_highlights(self.name, [self._queue_node])


class ReviewGraph(SourceGraph):
    """The target in 2-D. A click selects a node and leaves its label unchanged."""

    name, domain_name = "review-graph", "target"
    plot: ReviewPlot

    def __init__(
        self, state: State, on_node: Callable[[int], object], on_lasso: Callable[[np.ndarray], object]
    ) -> None:
        super().__init__(state)
        self.plot = ReviewPlot(state, self.domain_name, on_node, on_lasso, name="review")
        self.view = self.plot.view

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.add_class("gda-figure")
        return [self.plot]

    def is_3d(self, run: Run) -> bool:
        return False

    def make_frame(self, run: Run, iteration: int, stage: str | None, **style: Any) -> GraphScene:
        style |= {name: self.state[name] for name in ("colour", "vector", "layout")}
        return make_domain_figure(run, iteration, self.domain_name, stage=stage, **style)
