"""Conversion of a 3-D `GraphScene` to a plotly figure."""

from typing import Any

import numpy as np

from gda_dashboard import theme
from gda_dashboard.figures.scene import CROSSED, DIMMED, MAX_LEVEL, RINGED, GraphScene
from gda_dashboard.figures.scene_encoding import format_legend
from gda_dashboard.theme import Figure

_OPACITY_BIN_COUNT = 4


def make_3d_figure(scene: GraphScene) -> Figure:
    """Plot `scene` in a view that can be rotated. Each node's marker has its index as customdata."""
    size, edges = 0.6 * max(scene.node_size, 3), scene.edges

    def make_marker_trace(mask: np.ndarray, **marker: Any) -> dict[str, Any]:
        trace = {"type": "scatter3d", "mode": "markers", "marker": marker, "hoverinfo": "skip"}
        return trace | dict(zip("xyz", scene.positions[mask].T, strict=True))

    def make_node_trace(mask: np.ndarray, opacity: float) -> dict[str, Any]:
        last_index = len(scene.palette) - 1
        scale = [[index / last_index, f"#{colour.tobytes().hex()}"] for index, colour in enumerate(scene.palette)]
        colours = {"color": scene.colour_indices[mask], "colorscale": scale, "cmin": 0, "cmax": last_index}
        trace = make_marker_trace(mask, size=size, opacity=opacity, **colours)
        return trace | {"customdata": np.flatnonzero(mask), "hoverinfo": "none"}

    dimmed_mask = scene.get_mask(DIMMED)
    bin_indices = edges.levels.astype(int) * _OPACITY_BIN_COUNT // (MAX_LEVEL + 1)
    traces = [
        make_node_trace(~dimmed_mask, 1),
        make_node_trace(dimmed_mask, 0.15),
        make_marker_trace(scene.get_mask(CROSSED), symbol="x", size=0.4 * size, color=theme.TEXT_COLOUR),
        make_marker_trace(
            scene.get_mask(RINGED),
            symbol="circle-open",
            size=size + (7 if scene.has_bold_rings else 2),
            color=theme.TEXT_COLOUR,
        ),
        *(
            _make_edge_trace(
                scene,
                edges.kept_mask & (bin_indices == index),
                theme.EDGE,
                edges.opacity * (index + 1) / _OPACITY_BIN_COUNT,
            )
            for index in range(_OPACITY_BIN_COUNT)
        ),
        _make_edge_trace(scene, edges.pruned_mask, theme.PRUNED, edges.pruned_opacity),
    ]
    lines = [format_legend(scene.legend), " ".join([format_legend(scene.marker_legend), *scene.notes])]
    position = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top", "align": "left"}
    axes = {f"{axis}axis": {"title": {"text": ""}, "showticklabels": False, "showspikes": False} for axis in "xyz"}
    return theme.make_chart_figure(
        traces,
        title=scene.title,
        scene={"aspectmode": "data", "camera": {"eye": {"x": 0.9, "y": -1.1, "z": 0.6}}, **axes},
        showlegend=False,
        margin={"l": 12, "r": 12, "t": 32, "b": 50},
        annotations=[{"text": "<br>".join(lines), "showarrow": False, "font": {"color": theme.MUTED}, **position}],
        uirevision=f"{scene.positions.shape} {scene.positions[0]}",
    )


def _make_edge_trace(scene: GraphScene, mask: np.ndarray, colour: str, opacity: float) -> dict[str, Any]:
    points = np.full((np.count_nonzero(mask), 3, 3), np.nan, np.float32)
    points[:, :2] = scene.positions[scene.edges.endpoints[mask]]
    line = {"type": "scatter3d", "mode": "lines", "line": {"color": colour, "width": 1.5}, "hoverinfo": "skip"}
    # A translucent line colour would cut white gaps into the nodes behind it.
    return line | {"opacity": opacity} | dict(zip("xyz", points.reshape(-1, 3).T, strict=True))
