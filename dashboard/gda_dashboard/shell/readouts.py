"""The summary statistics above the tabs."""

from collections.abc import Iterator, Sequence

import ipywidgets

from gda_core.registry import FIXED_GRAPH_METHOD, PAPER_METHOD, get_method_class
from gda_dashboard.figures.domain import get_stage_graph
from gda_dashboard.model.nodes import compute_cross_class_edge_fraction
from gda_dashboard.model.position import get_label_iteration
from gda_dashboard.model.shuffled_source import get_control_title
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.containers import Text
from gda_dashboard.widgets.stat_tiles import format_tile, format_tile_row

# These tabs fit another method, so the run's error above their plots would be mistaken for that method's.
_TABS_WITH_OWN_READOUTS = ("kernels",)


class Readouts(Panel):
    """Statistics of the target, computed on all nodes and edges even if the plots show a sample."""

    name = "readouts"
    watches = ("run", "position", "pinned", "held_out", "shuffled_source", "tab", "busy")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._text = Text()
        return [self._text]

    def draw(self) -> None:
        state = self.state
        if state["tab"] in _TABS_WITH_OWN_READOUTS:
            self._text.value = ""
            return
        if not state.solving:
            state.shuffled_source.request(state.run)
        iter_score_tiles = self._iter_error_tiles if state.run.errors else self._iter_estimate_tiles
        self._text.value = format_tile_row([*iter_score_tiles(state.label_iteration), *self._iter_graph_tiles()])

    def _iter_error_tiles(self, iteration: int) -> Iterator[str]:
        state, run, pinned = self.state, self.state.run, self.state.pinned
        assert run.errors is not None
        help = (
            f"The misclassified fraction of the {run.target.scored.sum():,} unlabelled target nodes with a true class."
        )
        if run.task.is_continuous:
            help = f"The root-mean-square error on the {run.target.scored.sum():,} unlabelled nodes with a true value."
        yield format_tile(run.error_name, run.format_error(run.errors[iteration]), "gda-error", help)
        if pinned and pinned.errors:
            pinned_iteration = get_label_iteration(state.get_displayed_iteration(pinned), state.stage)
            caption, value = (
                f"pinned, iteration {pinned_iteration}",
                pinned.format_error(pinned.errors[pinned_iteration]),
            )
            yield format_tile(caption, value, "gda-pinned-value", "The error of the pinned run.")
        if len(run.errors) > 1:
            caption = get_method_class(FIXED_GRAPH_METHOD).title if run.method == PAPER_METHOD else "at the start"
            yield format_tile(
                caption, run.format_error(run.errors[0]), "gda-start-error", "The error on the starting graphs."
            )
        if errors := state.shuffled_source.get_errors(run):
            value = run.format_error(errors[min(iteration, len(errors) - 1)])
        else:
            value = "…" if state.shuffled_source.pending or state.solving else "–"
        help = "The error at this iteration with the source's features shuffled, or restored. The gap is the transfer."
        yield format_tile(get_control_title(run), value, "gda-shuffled-error", help)

    def _iter_estimate_tiles(self, iteration: int) -> Iterator[str]:
        run, held_out = self.state.run, self.state.held_out
        confidence = run.target.confidence(run.history[iteration].target)
        if not run.task.is_continuous:
            yield format_tile("confidence", f"{confidence:.0%}", "gda-confidence", "The mean top class probability.")
        if held_out:
            estimate = held_out.errors[min(iteration, len(held_out.errors) - 1)]
            help, detail = "The cross-validated error on your target labels.", f"({held_out.n_labels:,} held out)"
            value = run.format_error(estimate) if run.task.is_continuous else f"{estimate:.0%}"
            yield format_tile(f"estimated {run.error_name}", value, "gda-estimate", help, detail)

    def _iter_graph_tiles(self) -> Iterator[str]:
        state, run = self.state, self.state.run
        initial_graph, graph = run.history[0].target.graph, get_stage_graph(run, state.iteration, "target", state.stage)
        classes = run.target.get_display_classes(run.history[state.label_iteration].target)
        initial_fraction, fraction = (compute_cross_class_edge_fraction(g, classes) for g in (initial_graph, graph))
        kind = "classes" if (run.target.classes >= 0).all() else "predictions"
        has_updates = len(run.history) > 1
        help = "The number of the target's edges, now and in its starting graph."
        yield format_tile(
            "edges", f"{graph.n_edges:,}", "gda-edges", help, f"of {initial_graph.n_edges:,}" * has_updates
        )
        help = f"The fraction of the target's edges that join different {kind}, now and in its starting graph."
        if not run.task.is_continuous:
            yield format_tile(
                f"between {kind}", f"{fraction:.1%}", "gda-between", help, f"from {initial_fraction:.1%}" * has_updates
            )
        help = "The number of connected components of the target's graph."
        yield format_tile("components", f"{graph.components[0]:,}", "gda-components", help)
