"""Rendering of a `GraphScene` with matplotlib."""

import html
import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.lines import Line2D

from gda_dashboard import theme
from gda_dashboard.figures.scene import CROSSED, GLYPHS, MAX_LEVEL, RINGED, SHAPE_MASK, ColourScale, GraphScene

# Above this count, a layer is embedded in a vector file as an image, which keeps the file small.
MAX_VECTOR_ELEMENTS = 10_000
_POINTS_PER_PIXEL = 0.55
_MARKERS = {"●": "o", "■": "s", "◆": "D", "⊗": "x", "◯": "o", "–": "_", "": ""}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def draw_scene(axes: Axes, scene: GraphScene) -> None:
    """Draw the 2-D `scene` on `axes`, with its title, legends and notes."""
    edges, size = scene.edges, _POINTS_PER_PIXEL * scene.node_size
    for mask, colour, opacities in (
        (edges.kept_mask, theme.EDGE, edges.opacity * edges.levels[edges.kept_mask] / MAX_LEVEL),
        (edges.pruned_mask, theme.PRUNED, np.full(edges.pruned_mask.sum(), edges.pruned_opacity)),
    ):
        colours = np.column_stack([np.tile(to_rgb(colour), (len(opacities), 1)), opacities])
        lines = LineCollection(list(scene.positions[edges.endpoints[mask]]), colors=colours, linewidths=0.5, zorder=1)
        lines.set_rasterized(len(colours) > MAX_VECTOR_ELEMENTS)
        axes.add_collection(lines)

    def draw_markers(mask: np.ndarray, diameter: float, **style: object) -> None:
        x, y = scene.positions[mask].T
        axes.scatter(x, y, diameter**2, rasterized=len(x) > MAX_VECTOR_ELEMENTS, zorder=2, **style)  # type: ignore[arg-type]

    for shape, glyph in enumerate(GLYPHS):
        if (mask := scene.flags & SHAPE_MASK == shape).any():
            draw_markers(mask, size, color=scene.colours[mask] / 255, marker=_MARKERS[glyph], linewidths=0)
    draw_markers(scene.get_mask(CROSSED), 0.7 * size, color=theme.TEXT_COLOUR, marker="x", linewidths=size / 8)
    gap, width = (4, 1) if scene.has_bold_rings else (1, 0.4)
    draw_markers(scene.get_mask(RINGED), size + gap, facecolors="none", edgecolors=theme.TEXT_COLOUR, linewidths=width)

    title = re.sub(r"<sub>(.*?)</sub>", lambda match: match[1].translate(_SUBSCRIPTS), scene.title)
    axes.set_title(html.unescape(title).replace(" · ", ": "), loc="left", fontsize="medium", parse_math=False)
    if scene.bounds is not None:
        axes.update_datalim(scene.bounds)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[], frame_on=False)
    _draw_legends(axes, scene)


def _draw_legends(axes: Axes, scene: GraphScene) -> None:
    entries = [entry for entry in scene.marker_legend if entry.glyph != "–" or scene.edges.pruned_mask.any()]
    if isinstance(scene.legend, ColourScale):
        scale = ScalarMappable(Normalize(scene.legend.low, scene.legend.high), ListedColormap(scene.palette[:-1] / 255))
        axes.figure.colorbar(scale, ax=axes, shrink=0.6, aspect=25).ax.tick_params(labelsize="small")
    else:
        entries = [*scene.legend, *entries]
    handles = [
        Line2D([], [], linestyle="", marker=_MARKERS[glyph], color=colour or theme.TEXT_COLOUR, markersize=5)
        for glyph, _, colour in entries
    ]
    for handle, entry in zip(handles, entries, strict=True):
        handle.set_fillstyle("none" if entry.glyph == "◯" else "full")
    legend = axes.legend(
        handles,
        [entry.text for entry in entries],
        title="\n".join(scene.notes),
        title_fontsize="x-small",
        fontsize="small",
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=max(40 // (max((len(entry.text) for entry in entries), default=0) + 4), 1),
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.5,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
