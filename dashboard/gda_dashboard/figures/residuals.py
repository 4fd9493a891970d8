"""The colouring of nodes and the residual chart for real-valued labels."""

from typing import Any

import numpy as np

from gda_core.snapshot import DomainState
from gda_dashboard import theme
from gda_dashboard.figures.charts import FIXED_AXIS, make_small_chart
from gda_dashboard.figures.graph import compute_symmetric_range
from gda_dashboard.model.real_nodes import RealNodeLabels
from gda_dashboard.model.run import Run

_MAX_CHART_POINTS = 1000


def make_real_colouring(run: Run, nodes: RealNodeLabels, state: DomainState, colour: str) -> tuple[str, dict[str, Any]]:
    """Return the subtitle and the `make_graph_figure` arguments of `colour`. Both domains share the labels' scale."""
    if colour == "residual" and nodes.scored.any():
        residuals = nodes.compute_residuals(state)
        return "residual", {"values": residuals, "value_range": compute_symmetric_range(residuals[nodes.scored])}
    labels = np.r_[run.task.source.y, run.task.target.y]
    colouring = {"value_range": (np.nanmin(labels), np.nanmax(labels))}
    if colour == "class" or nodes.known.all():
        return "labels" if nodes.truth is None else "true value", colouring | {"values": nodes.values}
    return "prediction", colouring | {"values": state.predicted}


def make_residual_figure(run: Run, iteration: int) -> theme.Figure:
    """Plot the residuals of the scored target nodes against their true values."""
    nodes = run.target
    if not isinstance(nodes, RealNodeLabels) or not nodes.scored.any():
        return theme.make_message_figure("Residuals", "They need true values.")
    indices = np.flatnonzero(nodes.scored)
    indices = indices[:: -(-len(indices) // _MAX_CHART_POINTS)]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "name": "residual",
        "x": nodes.values[indices],
        "y": nodes.compute_residuals(run.history[iteration].target)[indices],
        "marker": {"size": 3, "color": theme.TARGET},
    }
    return make_small_chart([trace], "Residuals", "true value", xaxis=FIXED_AXIS, yaxis={"nticks": 5, **FIXED_AXIS})
