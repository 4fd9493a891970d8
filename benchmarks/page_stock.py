"""The Explore tab's four plots and read-outs, on stock FigureWidgets: the baseline of page.py.

It follows plotly's advice: edges are one trace with gaps, arrays are NumPy's, and a figure's changes are one batch.
"""

from collections.abc import Iterator
from typing import Any

import ipywidgets
import numpy as np
import plotly.graph_objects as go

from gda_core.diagnostics.edges import get_pruned_edges
from gda_core.graphs.graph import Graph
from gda_dashboard import theme
from gda_dashboard.model.run import Run
from gda_dashboard.model.state import State

DOMAIN_NAMES = ("source", "target")


def make_stock_page(settings: dict[str, Any]) -> ipywidgets.Widget:
    state = State()
    state.apply(settings)
    state.wait()
    run = state.run
    pending_figures = _iter_figures(run)
    plots, add_button = ipywidgets.Box(layout={"flex_flow": "row wrap"}), ipywidgets.Button(description="Add a plot")
    # If several FigureWidgets load at once on a busy machine, the last ones never synchronise with the Jupyter kernel.
    add_button.on_click(lambda _: setattr(plots, "children", (*plots.children, next(pending_figures))))
    slider, readouts = ipywidgets.IntSlider(len(run.history) - 1, max=len(run.history) - 1), ipywidgets.HTML()

    def show_iteration(_: object) -> None:
        snapshot, meta = run.history[slider.value], {"iteration": slider.value}
        *graphs, error, spectrum = plots.children
        for domain_name, figure in zip(DOMAIN_NAMES, graphs, strict=True):
            nodes, domain_state = run.get_nodes(domain_name), getattr(snapshot, domain_name)
            with figure.batch_update():
                figure.data[0].update(_make_edge_segments(nodes.positions, domain_state.graph))
                figure.data[1].update(_make_edge_segments(nodes.positions, get_pruned_edges(domain_state)))
                figure.data[2].marker.color = domain_state.predicted
                figure.data[3].x, figure.data[3].y = nodes.positions[nodes.find_misclassified(domain_state)].T
                figure.layout.meta = meta
        with error.batch_update():
            error.data[1].update(x=[slider.value], y=[run.target.error(snapshot.target)])
            error.layout.meta = meta
        with spectrum.batch_update():
            for trace, domain_name in zip(spectrum.data, DOMAIN_NAMES, strict=True):
                trace.y = getattr(snapshot, domain_name).eigenvalues
            spectrum.layout.meta = meta
        edges = snapshot.target.graph.n_edges
        readouts.value = f'error {run.target.error(snapshot.target):.1%}, edges <b class="gda-edges">{edges:,}</b>'

    slider.observe(show_iteration, "value")
    return ipywidgets.VBox([add_button, slider, readouts, plots])


def _iter_figures(run: Run) -> Iterator[go.FigureWidget]:
    yield from (_make_graph_widget(run, domain_name) for domain_name in DOMAIN_NAMES)
    yield _make_figure_widget([go.Scatter(y=run.errors), go.Scatter(marker={"size": 14})], 360, 210)
    yield _make_figure_widget([go.Scatter(name=domain_name) for domain_name in DOMAIN_NAMES], 360, 210)


def _make_graph_widget(run: Run, domain_name: str) -> go.FigureWidget:
    nodes = run.get_nodes(domain_name)
    (x, y), (known_x, known_y) = nodes.positions.T, nodes.positions[nodes.known & ~nodes.known.all()].T
    traces = [
        *(
            go.Scatter(mode="lines", line={"width": 1, "color": theme.format_rgba(color, 0.4)})
            for color in (theme.EDGE, theme.PRUNED)
        ),
        go.Scatter(x=x, y=y, mode="markers"),
        go.Scatter(mode="markers", marker={"symbol": "x-thin-open"}),
        go.Scatter(x=known_x, y=known_y, mode="markers", marker={"symbol": "circle-open", "size": 12}),
    ]
    return _make_figure_widget(traces, 550, 440, xaxis={"visible": False}, yaxis={"visible": False})


def _make_figure_widget(traces: list[go.Scatter], width: int, height: int, **layout: Any) -> go.FigureWidget:
    base_layout = {"width": width, "height": height, "showlegend": False, "margin": dict.fromkeys("lrtb", 20)}
    return go.FigureWidget(traces, base_layout | layout)


def _make_edge_segments(positions: np.ndarray, graph: Graph | None) -> dict[str, np.ndarray]:
    points = np.full((graph.n_edges if graph else 0, 3, 2), np.nan)
    if graph:
        points[:, 0], points[:, 1] = positions[graph.i], positions[graph.j]
    return dict(zip("xy", points.reshape(-1, 2).T, strict=True))
