"""The Theory tab: each part of the error bound beside the quantity that it bounds."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import ipywidgets

from gda_core.datasets.manifolds import MANIFOLDS
from gda_core.datasets.regression import WAVES
from gda_core.parameters import Parameter
from gda_dashboard.model.position import get_label_iteration
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.theory.renderers import ViewContent
from gda_dashboard.tabs.theory.views import VIEWS, View
from gda_dashboard.widgets.containers import make_box, make_button, make_column, make_row, set_class
from gda_dashboard.widgets.formula_card import FormulaCard, format_notes
from gda_dashboard.widgets.graph_plot import GraphPlot
from gda_dashboard.widgets.plot import Plot, Point, is_number

RESULT = Parameter("result", "Result", "Which part of the error bound is shown.", "error", str, choices=tuple(VIEWS))
MANIFOLDS_REQUIRED_MESSAGE = (
    "A condition fails: this needs two samples of equal size, matched node by node, from manifolds whose constants "
    "are known. Of the data sets here, only the generated manifolds have those."
)


class TheoryTab(Panel):
    name = "theory"

    def build(self) -> Sequence[ipywidgets.Widget]:
        # Maps an evaluation function to its latest inputs and result.
        self._results: dict[object, tuple[object, Any]] = {}
        self._pending: tuple[object, object] | None = None
        self._view: View | None = None
        self._view_buttons = {
            name: make_button(
                view.label, partial(self.state.apply, {"theory.result": name}), view.heading, f"gda-theory-{name}"
            )
            for name, view in VIEWS.items()
        }
        self._manifolds_button = make_button(
            "Open the manifolds",
            partial(self.state.apply, {"dataset": MANIFOLDS.name}),
            "Opens the data set on which every part of the bound can be evaluated.",
            "gda-open-manifolds",
            primary=True,
        )
        self._card = FormulaCard(make_row(self._manifolds_button))
        self._graph = GraphPlot(self.state, "target", name="theory-graph")
        self._charts = [
            Plot(partial(self._handle_chart_click, chart_index), name=f"theory-{chart_index}")
            for chart_index in range(3)
        ]
        self._graph_row, self._chart_row = make_row(self._graph, grow=1.4), make_row(self._charts[0], grow=1.4)
        self._plot_column = make_column(self._graph_row, self._chart_row, make_row(*self._charts[1:], grow=1), grow=1.6)
        return [
            make_box("gda-toolbar", make_row(*self._view_buttons.values())),
            make_row(self._card, self._plot_column, grow=1),
        ]

    def draw(self) -> None:
        view_name, run = self.get_value(RESULT), self.state.run
        view, on_manifolds = VIEWS[view_name], run.dataset in (MANIFOLDS.name, WAVES.name)
        for name, button in self._view_buttons.items():
            set_class(button, "gda-primary", name == view_name)
        if view is not self._view:
            self._view = view
            self.show_notice("")
            self._card.set_statement(view.heading, view.formulas, view.explanation)
            self._card.show_numbers("<p>Evaluating…</p>")
        set_class(
            self._manifolds_button,
            "gda-gone",
            run.dataset == MANIFOLDS.name
            or (on_manifolds and view.needs_manifolds)
            or not (view.needs_manifolds or view_name == "density"),
        )
        if view.needs_manifolds and not on_manifolds:
            self._cancel_evaluation()
            self._show_content(ViewContent(format_notes([MANIFOLDS_REQUIRED_MESSAGE]), ()))
            return
        inputs, result = self._results.get(view.evaluate, (None, None))
        if inputs == view.get_inputs(run):
            self._show_content(view.render(result, run, get_label_iteration(self.state.iteration, self.state.stage)))
        elif self._pending != (view.evaluate, view.get_inputs(run)):
            self._submit_evaluation(view)

    def set_visible(self, visible: bool) -> None:
        if self.visible and not visible and self._pending:
            self._cancel_evaluation()
            self._stale = True
        super().set_visible(visible)

    def _submit_evaluation(self, view: View) -> None:
        run = self.state.run
        inputs = view.get_inputs(run)

        def store_result(result: Any) -> None:
            if result is not None:
                self._results[view.evaluate] = inputs, result
                self.refresh()

        def clear_pending() -> None:
            self._pending = None

        self._cancel_evaluation()
        self.show_notice("")
        self._pending = view.evaluate, inputs
        self.worker.submit(lambda: view.evaluate(run), store_result, on_done=clear_pending)

    def _cancel_evaluation(self) -> None:
        """Cancel the pending job, and discard its partial result."""
        if self._pending:
            self.worker.cancel()
            self._results.pop(self._pending[0], None)
            self._pending = None

    def _show_content(self, content: ViewContent) -> None:
        self._card.show_numbers(content.html)
        set_class(self._plot_column, "gda-gone", not content.charts)
        if not content.charts:
            return
        set_class(self._graph_row, "gda-gone", content.graph is None)
        set_class(self._chart_row, "gda-gone", content.graph is not None)
        if content.graph is not None:
            self._graph.show(content.graph)
        for plot, figure in zip(self._charts[content.graph is not None :], content.charts, strict=True):
            plot.show(figure)

    def _handle_chart_click(self, chart_index: int, point: Point) -> None:
        x_title = self._charts[chart_index].figure["layout"]["xaxis"].get("title", {}).get("text", "")
        if x_title.startswith("iteration") and is_number(point.x):
            self.state.apply({"iteration": max(round(point.x), 0), "stage": "labels"})
