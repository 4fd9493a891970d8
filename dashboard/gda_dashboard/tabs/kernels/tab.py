"""The Kernels tab: the spectral filter, kernel column and predictions of a kernel method on the target graph."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import ipywidgets
import numpy as np

from gda_core.graphs.graph import Graph
from gda_core.methods.kernels import KernelClassifier, Tikhonov
from gda_core.methods.kernels.parameters import EDGE_WEIGHTS
from gda_dashboard.figures import kernels as figures
from gda_dashboard.figures.bound import format_number
from gda_dashboard.model.kernel_menu import GRAPH, KERNEL, KERNEL_MENU, fit_kernel_method, relabel_parameters
from gda_dashboard.model.run import Run
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.containers import Text, make_column, make_row
from gda_dashboard.widgets.controls import SettingControl
from gda_dashboard.widgets.formula_card import FormulaCard, format_notes, format_terms, format_verdict
from gda_dashboard.widgets.graph_plot import GraphPlot
from gda_dashboard.widgets.plot import Plot
from gda_dashboard.widgets.stat_tiles import format_tile, format_tile_row


class KernelFit(NamedTuple):
    graph: Graph
    model: KernelClassifier
    node: int
    kernel_column: np.ndarray


class KernelChoice(SettingControl):
    def _get_titles(self) -> dict[Any, str]:
        return {name: entry.heading for name, entry in KERNEL_MENU.items()}


class KernelsTab(Panel):
    name = "kernels"
    watches = ("run", "position", "selection")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._controls = {
            parameter.name: self.control(parameter)
            for entry in KERNEL_MENU.values()
            for parameter in entry.controls.values()
        }
        self._common_controls = (
            KernelChoice(self.state, self._declare(KERNEL)),
            *map(self.control, (GRAPH, EDGE_WEIGHTS)),
        )
        for control in (*self._common_controls, *self._controls.values()):
            control.layout.width = "auto"
        self._settings_card = make_column(grow=0).add_class("gda-card")
        self._settings_card.layout.grid_gap = "0.3em"
        self._column_plot = GraphPlot(self.state, "target", name="kernel-column")
        self._classes_plot = GraphPlot(self.state, "target", name="kernel-classes")
        self._filter_plot, self._alignment_plot = Plot(name="kernel-filter"), Plot(name="kernel-alignment")
        self._card, self._readouts = FormulaCard(), Text(css="gda-kernel-readouts")
        plot_rows = (
            make_row(self._column_plot, self._classes_plot, grow=1.4),
            make_row(self._filter_plot, self._alignment_plot, grow=1),
        )
        columns = make_column(self._settings_card, self._card), make_column(*plot_rows, grow=2.2)
        return [self._readouts, make_row(*columns, grow=1)]

    def draw(self) -> None:
        run, name, selection = self.state.run, self.get_value(KERNEL), self.state.selection
        controls = KERNEL_MENU[name].controls
        self._settings_card.children = (
            *self._common_controls,
            *(self._controls[parameter.name] for parameter in controls.values()),
        )
        values = self.state.settings.values
        iteration = self.state.label_iteration if self.get_value(GRAPH) == "learnt" else 0
        graph = run.history[iteration].target.graph
        node = selection.node if selection and selection.domain_name == "target" else int(run.target.known.argmax())

        def fit_kernel() -> KernelFit:
            model = fit_kernel_method(run.task, graph, values)
            return KernelFit(graph, model, node, model.kernel_.column(node))

        self.worker.submit(fit_kernel, lambda fit: self._show_fit(run, iteration, name, fit))

    def _show_fit(self, run: Run, iteration: int, name: str, fit: KernelFit) -> None:
        self.show_notice("")
        self._column_plot.show(figures.make_column_figure(run, fit.graph, fit.node, fit.kernel_column), run)
        self._classes_plot.show(figures.make_classes_figure(run, fit.graph, fit.model), run)
        self._filter_plot.show(figures.make_filter_figure(fit.model.kernel_))
        self._alignment_plot.show(figures.make_alignment_figure(run, fit.model))
        self._card.set_statement(KERNEL_MENU[name].heading, KERNEL_MENU[name].formulas, KERNEL_MENU[name].explanation)
        self._readouts.value = _format_readouts(run, iteration, KERNEL_MENU[name].heading, fit)
        self._card.show_numbers(
            "<p>Click a node to see its column.</p>",
            _format_stability_bound(run, fit.model),
            format_notes([relabel_parameters(note, KERNEL_MENU[name]) for note in fit.model.notes_]),
        )


def _format_readouts(run: Run, iteration: int, kernel_title: str, fit: KernelFit) -> str:
    error, tiles = run.task.error(fit.model.transduction_), []
    if error is not None and run.errors is not None:
        help = "The error of this kernel, which uses only the target's graph and labels."
        tiles.append(format_tile(f"error, {kernel_title}", f"{error:.1%}", "gda-error gda-kernel-error", help))
        help = "The error of the run that the side bar sets, on the same graph."
        tiles.append(format_tile(html.escape(run.model.title), f"{run.errors[iteration]:.1%}", "gda-run-error", help))
    help = "The kernel-target alignment on the labelled nodes. At 1, the kernel equals the labels' block matrix."
    tiles.append(format_tile("alignment", f"{fit.model.kernel_alignment_:.3f}", "gda-kernel-alignment", help))
    is_learnt = fit.graph is not run.history[0].target.graph
    detail = f"after iteration {iteration}" if is_learnt else "in the starting graph"
    tiles.append(format_tile("edges", f"{fit.graph.n_edges:,}", "gda-edges", "The kernel's graph.", detail))
    return format_tile_row(tiles)


def _format_stability_bound(run: Run, model: KernelClassifier) -> str:
    if not isinstance(model, Tikhonov):
        return ""
    bound, gap = model.stability_bound(run.task.truth), "|R<sub>k</sub> − R|"
    rows = [
        ("λ<sub>2</sub>", "smoother's Fiedler value", format_number(bound.fiedler_value)),
        ("kγλ<sub>2</sub>", "must exceed 1", format_number(bound.margin)),
        ("β", "stability", format_number(bound.beta)),
    ]
    if bound.value is None and bound.bound is not None:
        rows.append((gap, "is at most", format_number(bound.bound)))
    return f'<div class="gda-stability">{format_verdict(bound, gap)}{format_terms(*rows)}</div>'
