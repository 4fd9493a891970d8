"""The description of a drawn graph. The canvas player, the 3-D plot and the matplotlib figure all render it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The bits of `GraphScene.flags`. The two lowest bits index GLYPHS. widgets/player/scene.js has the same values.
SHAPE_MASK, CROSSED, RINGED, DIMMED, STARRED = 3, 4, 8, 16, 32
GLYPHS = "●■◆"
# Edge level 0 is an absent edge, and levels 1 to MAX_LEVEL are proportional to opacity.
MAX_LEVEL, PRUNED_LEVEL = 254, 255


class LegendEntry(NamedTuple):
    """A plain `text` beside `glyph`. A `colour` of None is the text colour."""

    glyph: str
    text: str
    colour: str | None = None


class ColourScale(NamedTuple):
    """A continuous colouring: `stops` are the (fraction, colour) pairs from `low` to `high`."""

    low: float
    high: float
    stops: tuple[tuple[float, str], ...]


class SceneEdges(NamedTuple):
    """The drawn edges. The scenes of a run share `endpoints`, of shape (n_edges, 2), and differ in `levels`."""

    endpoints: np.ndarray
    levels: np.ndarray
    opacity: float
    pruned_opacity: float

    @property
    def kept_mask(self) -> np.ndarray:
        return (self.levels > 0) & ~self.pruned_mask

    @property
    def pruned_mask(self) -> np.ndarray:
        return self.levels == PRUNED_LEVEL


@dataclass(frozen=True, eq=False)
class GraphScene:
    """One picture of a graph. Node k has the RGB colour `palette[colour_indices[k]]` and the marker `flags[k]`.

    `title` is HTML, and is bold up to " · ". `node_size` is a diameter in pixels, for a view 440 pixels high.
    `classes` or `values` is the quantity that the colours encode. `layout` names the coordinate system of `positions`:
    a view keeps its zoom while that name is unchanged. If `fades_pruned`, pruned edges flash and then fade.
    `bounds` has the lowest and the highest coordinates that the view includes, or is None for those of `positions`.
    """

    title: str
    positions: np.ndarray
    palette: np.ndarray
    colour_indices: np.ndarray
    flags: np.ndarray
    node_size: float
    edges: SceneEdges
    legend: tuple[LegendEntry, ...] | ColourScale
    marker_legend: tuple[LegendEntry, ...]
    notes: tuple[str, ...]
    classes: np.ndarray | None
    values: np.ndarray | None
    layout: str = "data"
    fades_pruned: bool = False
    bounds: np.ndarray | None = None

    @property
    def is_3d(self) -> bool:
        return self.positions.shape[1] == 3

    @property
    def colours(self) -> np.ndarray:
        """The RGB colour of each node, as uint8 of shape (n_nodes, 3)."""
        return self.palette[self.colour_indices]

    @property
    def has_bold_rings(self) -> bool:
        """Whether the ringed nodes are few enough for a wide ring."""
        return bool(np.count_nonzero(self.flags & RINGED) < min(0.2 * len(self.flags), 300))

    def get_mask(self, flag: int) -> np.ndarray:
        """Return the mask of the nodes that have the bit `flag`."""
        return self.flags & flag > 0
