"""Figures of a fitted graph kernel classifier."""

import numpy as np

from gda_core.graphs.graph import Graph
from gda_core.methods.kernels import GraphKernel, KernelClassifier
from gda_dashboard import theme
from gda_dashboard.figures.charts import FIXED_AXIS, make_small_chart
from gda_dashboard.figures.domain import make_run_graph_figure
from gda_dashboard.figures.graph import compute_symmetric_range
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.run import Run
from gda_dashboard.theme import Figure


def make_filter_figure(kernel: GraphKernel) -> Figure:
    """Plot the spectral response of `kernel`, relative to its maximum, with markers at the lowest eigenvalues."""
    frequencies, weights = kernel.response()
    max_weight = kernel.weights.max() or 1
    curve = {
        "mode": "lines",
        "x": frequencies,
        "y": weights / max_weight,
        "line": {"color": theme.ACCENT, "width": 2.5},
    }
    eigenvalue_markers = {"mode": "markers", "x": kernel.spectrum.eigenvalues, "y": kernel.weights / max_weight}
    return make_small_chart(
        [
            {"type": "scatter", "hoverinfo": "skip", **curve},
            {
                "type": "scatter",
                "marker": {"color": theme.TEXT_COLOUR, "size": 5},
                "hoverinfo": "x+y",
                **eigenvalue_markers,
            },
        ],
        "Filter · relative weight",
        "frequency λ",
        {"lowest eigenvalues": theme.TEXT_COLOUR},
        xaxis={"hoverformat": ".3g", "nticks": 6, **FIXED_AXIS},
        yaxis={"range": [-0.05, 1.08], "hoverformat": ".3g", "nticks": 5, **FIXED_AXIS},
    )


def make_column_figure(run: Run, graph: Graph, node: int, column: np.ndarray) -> GraphScene:
    """Plot the kernel `column` of the target `node` on `graph`, relative to its largest absolute entry."""
    values = column / (np.abs(column).max() or 1)
    title = f"Column · node {node}" if column.any() else f"Column · node {node} is excluded"
    # A very wide kernel is nearly constant, and only its small differences decide the classes.
    low = float(values.min())
    value_range = (low, 1.0) if 0.5 < low < 1 - 1e-9 else compute_symmetric_range(values)
    return make_run_graph_figure(
        run, "target", graph, title=title, values=values, value_range=value_range, starred=node
    )


def make_classes_figure(run: Run, graph: Graph, model: KernelClassifier) -> GraphScene:
    """Plot the classes that `model` predicts. Nodes that are not connected to a labelled node are grey."""
    predicted = model.label_distributions_.argmax(axis=1)
    misclassified = run.target.scored & (predicted != run.target.classes) if run.target.scored.any() else None
    classes = np.where(model.guesses_, -1, predicted)
    title = "Classes · grey is unreachable" if model.guesses_.any() else "Classes"
    return make_run_graph_figure(
        run, "target", graph, title=title, classes=classes, class_names=run.class_names, crossed=misclassified
    )


def make_alignment_figure(run: Run, model: KernelClassifier) -> Figure:
    """Plot the kernel matrix of the labelled nodes in class order. High kernel alignment gives one block per class."""
    nodes, kernel_matrix = model.compute_labelled_kernel()
    _, starts, sizes = np.unique(run.target.labels[nodes], return_index=True, return_counts=True)
    blocks = [
        {
            "type": "rect",
            "x0": start,
            "y0": start,
            "x1": end,
            "y1": end,
            "line": {"color": theme.get_class_colour(code), "width": 2.5},
        }
        for start, end, code in zip(starts - 0.5, starts + sizes - 0.5, run.target.labels[nodes[starts]], strict=True)
    ]
    heat_map = {
        "type": "heatmap",
        "z": kernel_matrix / (np.abs(kernel_matrix).max() or 1),
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
    }
    heat_map |= {"colorscale": theme.DIVERGING, "hovertemplate": "%{z:.2f} of the largest<extra></extra>"}
    n_labelled = int(run.target.known.sum())
    axis = {
        "showticklabels": False,
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "constrain": "domain",
        **FIXED_AXIS,
    }
    return theme.make_chart_figure(
        [heat_map],
        title=f"Alignment · {model.kernel_alignment_:.3f}",
        x=f"K on {'the' if len(nodes) == n_labelled else f'{len(nodes)} of'} {n_labelled:,} labels, by class",
        xaxis=axis,
        yaxis=axis | {"autorange": "reversed", "scaleanchor": "x"},
        shapes=blocks,
        margin={"l": 12, "r": 12, "b": 34},
    )
