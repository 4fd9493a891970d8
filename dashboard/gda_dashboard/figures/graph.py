"""Construction of a `GraphScene`: node colours and markers, edge opacities and legends."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gda_core.graphs.graph import Graph
from gda_dashboard import theme
from gda_dashboard.figures.scene import (
    CROSSED,
    DIMMED,
    GLYPHS,
    MAX_LEVEL,
    PRUNED_LEVEL,
    RINGED,
    STARRED,
    ColourScale,
    GraphScene,
    LegendEntry,
    SceneEdges,
)

MAX_EDGES = 25_000
# The opacity of an edge by its weight, relative to the 90th percentile of the initial weights.
_RELATIVE_WEIGHTS, _OPACITIES = (0, 0.25, 0.6, 1), (0.06, 0.2, 0.36, 0.55)
# Upper limit of the sum over edges of opacity times length, in view widths.
_MAX_EDGE_COVERAGE = 70
_MAX_LEGEND_LENGTH = 96
_SCALE_SIZE = 255


class _EdgeSample(NamedTuple):
    """The drawn edges of a graph, in the order of their `keys`, and its weight of full opacity."""

    keys: np.ndarray
    endpoints: np.ndarray
    opacities: np.ndarray
    reference_weight: float


_edge_samples: WeakKeyDictionary[Graph, _EdgeSample] = WeakKeyDictionary()


def make_graph_figure(
    positions: np.ndarray,
    graph: Graph,
    *,
    title: str = "",
    classes: np.ndarray | None = None,
    class_names: Sequence[str] = (),
    values: np.ndarray | None = None,
    value_range: tuple[float, float] | None = None,
    known: np.ndarray | None = None,
    crossed: np.ndarray | None = None,
    crossed_label: str = "wrong",
    marked: np.ndarray | None = None,
    starred: int | None = None,
    pruned: Graph | None = None,
    fades_pruned: bool = False,
    initial_graph: Graph | None = None,
    layout: str = "data",
    notes: Sequence[str] = (),
    bounds: np.ndarray | None = None,
) -> GraphScene:
    """Describe `graph` at 2-D or 3-D `positions`, coloured by the codes in `classes` or by `values`.

    The mask `known` or its complement, whichever is smaller, is ringed. The mask `crossed` is crossed, nodes outside
    the mask `marked` are dimmed, the node `starred` has a star, and `pruned` edges are red. Every node is drawn; above
    MAX_EDGES a sample of the edges is, with a note. `initial_graph` fixes that sample and the opacity scale for a run.
    """
    n_nodes = len(positions)
    legend: tuple[LegendEntry, ...] | ColourScale
    if values is None:
        codes = np.full(n_nodes, -1) if classes is None else classes
        palette, legend = _parse_colours((theme.UNKNOWN, *theme.CLASS_COLOURS)), _make_class_legend(class_names)
        colour_indices = np.where(codes < 0, 0, 1 + codes % len(theme.CLASS_COLOURS)).astype(np.uint8)
        flags = _get_shape_index(np.maximum(codes, 0)).astype(np.uint8)
    else:
        legend = make_colour_scale(values, value_range)
        palette, colour_indices = make_scale_palette(legend.stops), quantize_values(values, legend.low, legend.high)
        flags = np.zeros(n_nodes, np.uint8)

    marker_legend = []
    if crossed is not None:
        flags[crossed] |= CROSSED
        marker_legend.append(LegendEntry("⊗", crossed_label))
    if known is not None and 0 < (known_count := np.count_nonzero(known)) < n_nodes:
        is_minority = 2 * known_count <= n_nodes
        flags[known if is_minority else ~known] |= RINGED
        marker_legend.append(LegendEntry("◯", "known" if is_minority else "unlabelled"))
    if marked is not None:
        flags[~marked] |= DIMMED
    if starred is not None:
        flags[starred] |= STARRED
    if pruned is not None:
        marker_legend.append(LegendEntry("–", "pruned", theme.PRUNED))

    initial_graph = initial_graph or graph
    edge_fraction = compute_drawn_edge_fraction(initial_graph)
    edges = _make_edges(graph, pruned, initial_graph, positions)
    return GraphScene(
        title=title,
        positions=positions,
        palette=palette,
        colour_indices=colour_indices,
        flags=flags,
        node_size=max(min(140 / math.sqrt(n_nodes), 10), min(400 / math.sqrt(n_nodes), 4), 1.6),
        # Fainter edges keep the light colours of a continuous scale visible.
        edges=edges if values is None else edges._replace(opacity=0.55 * edges.opacity),
        legend=legend,
        marker_legend=tuple(marker_legend),
        notes=(
            *notes,
            *[f"All {n_nodes:,} nodes; a sample of {100 * edge_fraction:.2g}% of the edges."] * (edge_fraction < 1),
        ),
        classes=classes,
        values=values,
        layout=layout,
        fades_pruned=fades_pruned,
        bounds=bounds,
    )


def compute_drawn_edge_fraction(graph: Graph) -> float:
    """Return the fraction of the edges of `graph` that is drawn under MAX_EDGES."""
    return 1.0 if graph.n_edges <= MAX_EDGES else min(MAX_EDGES / graph.n_edges, 0.99)


def sample_edges(graph: Graph, fraction: float) -> Graph:
    """Return about `fraction` of the edges, selected by a hash of their endpoints so that a run keeps one sample."""
    if fraction >= 1:
        return graph
    hashes = _compute_edge_keys(graph) * np.uint64(0x9E3779B97F4A7C15)
    hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
    return graph.select_edges(hashes >> np.uint64(40) < fraction * 2**24)


def compute_symmetric_range(values: np.ndarray) -> tuple[float, float]:
    """Return a colour range centred on zero, from the 98th percentile of the absolute `values`."""
    limit = float(compute_colour_limits(values[:, None])[0])
    return -limit, limit


def compute_colour_limits(columns: np.ndarray) -> np.ndarray:
    """Return the 98th percentile of the absolute values in each of `columns`, or its maximum if that is 0, or 1."""
    magnitudes = np.sort(np.abs(columns), axis=0)
    percentiles, maxima = magnitudes[math.ceil(0.98 * (len(columns) - 1))], magnitudes[-1]
    return np.where(percentiles > 0, percentiles, np.where(maxima > 0, maxima, 1))


def make_colour_scale(values: np.ndarray, value_range: tuple[float, float] | None = None) -> ColourScale:
    """Return the scale over `value_range`, or else over the finite `values`. It diverges if it has negative values."""
    if value_range is None:
        finite_values = np.append(values[np.isfinite(values)], 0)
        low, high = compute_symmetric_range(finite_values)
        value_range = (low if finite_values.min() < 0 else 0, high)
    stops = theme.DIVERGING if value_range[0] < 0 else theme.VIRIDIS
    return ColourScale(float(value_range[0]), float(value_range[1]), tuple((stop, colour) for stop, colour in stops))


def quantize_values(values: np.ndarray, low: float | np.ndarray, high: float | np.ndarray) -> np.ndarray:
    """Return the index of each of `values` in the palette of a scale from `low` to `high`. NaN is grey."""
    fractions = np.clip((values - low) / np.where(high > low, high - low, 1), 0, 1)
    return np.where(np.isnan(fractions), _SCALE_SIZE, np.rint(fractions * (_SCALE_SIZE - 1))).astype(np.uint8)


@cache
def make_scale_palette(stops: tuple[tuple[float, str], ...]) -> np.ndarray:
    """Return 255 RGB colours interpolated between `stops`, followed by the grey of NaN."""
    fractions, colours = zip(*stops, strict=True)
    channels = [np.interp(np.linspace(0, 1, _SCALE_SIZE), fractions, channel) for channel in _parse_colours(colours).T]
    return np.vstack([np.rint(np.transpose(channels)), _parse_colours((theme.UNKNOWN,))]).astype(np.uint8)


@cache
def _parse_colours(colours: tuple[str, ...]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(colour[1:] for colour in colours)), np.uint8).reshape(-1, 3)


def _get_shape_index(codes: np.ndarray) -> np.ndarray:
    """Return the index into GLYPHS of each class code. The shape changes each time that the colours repeat."""
    return codes // len(theme.CLASS_COLOURS) % len(GLYPHS)


def _make_class_legend(class_names: Sequence[str]) -> tuple[LegendEntry, ...]:
    entries: list[LegendEntry] = []
    remaining_length = _MAX_LEGEND_LENGTH
    for code, name in enumerate(class_names):
        name = name if len(name) <= 16 else name[:15] + "…"
        remaining_length -= len(name) + 3
        if remaining_length < 0:
            return (*entries, LegendEntry("", f"+{len(class_names) - code:,}"))
        entries.append(LegendEntry(GLYPHS[_get_shape_index(np.array(code))], name, theme.get_class_colour(code)))
    return tuple(entries)


def _compute_edge_keys(graph: Graph) -> np.ndarray:
    return graph.i.astype(np.uint64) << np.uint64(32) | graph.j.astype(np.uint64)


def _get_edge_sample(initial_graph: Graph) -> _EdgeSample:
    if initial_graph not in _edge_samples:
        graph = sample_edges(initial_graph, compute_drawn_edge_fraction(initial_graph))
        keys = _compute_edge_keys(graph)
        order = np.argsort(keys)
        reference_weight = float(np.quantile(graph.w, 0.9) or 1) if graph.n_edges else 1
        opacities = np.interp(graph.w[order] / reference_weight, _RELATIVE_WEIGHTS, _OPACITIES)
        endpoints = np.column_stack([graph.i, graph.j])[order]
        _edge_samples[initial_graph] = _EdgeSample(keys[order], endpoints, opacities, reference_weight)
    return _edge_samples[initial_graph]


def _make_edges(graph: Graph, pruned: Graph | None, initial_graph: Graph, positions: np.ndarray) -> SceneEdges:
    """Compute each edge's level, which increases with weight. The opacity decreases with the total edge coverage."""
    sample, fraction = _get_edge_sample(initial_graph), compute_drawn_edge_fraction(initial_graph)
    graph = sample_edges(graph, fraction)
    keys = _compute_edge_keys(graph)
    opacities = np.interp(graph.w / sample.reference_weight, _RELATIVE_WEIGHTS, _OPACITIES)
    levels = np.rint(opacities * (MAX_LEVEL / _OPACITIES[-1])).astype(np.uint8)
    if pruned is not None:
        keys = np.concatenate([keys, _compute_edge_keys(sample_edges(pruned, fraction))])
        levels = np.concatenate([levels, np.full(len(keys) - len(levels), PRUNED_LEVEL, np.uint8)])

    indices = np.searchsorted(sample.keys, keys)
    if indices.max(initial=-1) < len(sample.keys) and np.array_equal(sample.keys[indices], keys):
        endpoints, shared_levels = sample.endpoints, np.zeros(len(sample.keys), np.uint8)
        shared_levels[indices] = levels
        levels = shared_levels
    else:  # The graph has edges that initial_graph lacks.
        endpoints = np.column_stack([keys >> np.uint64(32), keys & np.uint64(2**32 - 1)]).astype(np.int32)

    points = positions[:, 0] + 1j * positions[:, 1]
    extent = max(np.ptp(points.real), np.ptp(points.imag)) or 1
    coverage = np.abs(points[sample.endpoints[:, 0]] - points[sample.endpoints[:, 1]]) @ sample.opacities / extent
    return SceneEdges(
        endpoints,
        levels,
        opacity=_OPACITIES[-1] * min(max(_MAX_EDGE_COVERAGE / (float(coverage) or 1), 0.1), 1),
        pruned_opacity=min(max(8 / math.sqrt(np.count_nonzero(levels == PRUNED_LEVEL) + 1), 0.18), 0.7),
    )
