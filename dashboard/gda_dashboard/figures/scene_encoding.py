"""Encoding of scenes for the browser, as a small JSON description that refers to binary buffers.

A buffer's key is its type and a hash of its content, so an array that several frames share is sent once.
"""

import hashlib
import json
import math
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gda_dashboard import theme
from gda_dashboard.figures.scene import CROSSED, ColourScale, GraphScene, LegendEntry
from gda_dashboard.model.nodes import NodeLabels, compute_confidences
from gda_dashboard.model.real_nodes import RealNodeLabels
from gda_dashboard.model.run import Run

MAX_THUMBNAIL_SIZE = 48
MAX_THUMBNAIL_BYTES = 8 * 2**20
_MIN_THUMBNAIL_SIZE = 8
_CONFIDENCE_TEXTS = [*(f" ({percentage}%)" for percentage in range(101)), " (a guess)"]


@dataclass(eq=False)
class Frame:
    """A JSON `description`, and by key the `buffers` that it refers to."""

    description: dict[str, Any] = field(default_factory=dict)
    buffers: dict[str, bytes] = field(default_factory=dict)

    def add_array(self, array: np.ndarray, dtype: str) -> str:
        """Store `array` as little-endian `dtype` ("u1", "u2", "u4" or "f4"), and return its key."""
        return self._add_buffer(dtype, np.asarray(array).astype(f"<{dtype}", copy=False).tobytes())

    def add_indices(self, indices: np.ndarray) -> str:
        """Store the non-negative `indices` in the narrowest type, and return their key."""
        return self.add_array(indices, f"u{np.min_scalar_type(int(indices.max(initial=0))).itemsize}")

    def add_json(self, value: Any) -> str:
        """Store the JSON `value`, and return its key."""
        return self._add_buffer("json", json.dumps(value).encode())

    def add_positions(self, positions: np.ndarray, bounds: np.ndarray | None = None) -> dict[str, Any]:
        """Store the 2-D `positions`, with `bounds` scaled into [−1, 1]. Return their key and the transformation."""
        columns = np.ascontiguousarray(positions.T, float)
        low, high = (columns.min(axis=1), columns.max(axis=1)) if bounds is None else bounds
        centre, radius = (low + high) / 2, float((high - low).max() / 2 or 1)
        return {
            "positions": self.add_array((columns - centre[:, None]).T / radius, "f4"),
            "extent": np.maximum((high - low) / (2 * radius), 1e-3).tolist(),
            "centre": centre.tolist(),
            "radius": radius,
        }

    def _add_buffer(self, dtype: str, content: bytes) -> str:
        key = f"{dtype}:{hashlib.sha1(content, usedforsecurity=False).hexdigest()[:16]}"
        self.buffers[key] = content
        return key


_node_frames: WeakKeyDictionary[NodeLabels, Frame] = WeakKeyDictionary()


def encode_scene(scene: GraphScene, iteration: int) -> Frame:
    """Encode the 2-D `scene`, which shows `iteration`."""
    frame, edges = Frame(), scene.edges
    heading, _, detail = scene.title.partition(" · ")
    counts = [f"{len(scene.positions):,} nodes", f"{np.count_nonzero(edges.kept_mask):,} edges drawn"]
    counts += [
        f"{np.count_nonzero(scene.flags & CROSSED):,} {text}" for glyph, text, _ in scene.marker_legend if glyph == "⊗"
    ]
    frame.description = {
        "iteration": iteration,
        "title": f"<b>{heading}</b> {detail}",
        "summary": ", ".join(counts),
        "legend": frame.add_json(format_legend(scene.legend)),
        "markerLegend": frame.add_json(format_legend(scene.marker_legend)),
        "note": " ".join(scene.notes),
        "layout": scene.layout,
        **frame.add_positions(scene.positions, scene.bounds),
        "palette": frame.add_array(scene.palette, "u1"),
        "colours": frame.add_array(scene.colour_indices, "u1"),
        "flags": frame.add_array(scene.flags, "u1"),
        "nodeSize": scene.node_size,
        # Thumbnails in crowded regions would hide a continuous colouring.
        "crowdsThumbnails": scene.values is None,
        "boldRings": scene.has_bold_rings,
        "endpoints": frame.add_indices(edges.endpoints),
        "levels": frame.add_array(edges.levels, "u1"),
        "edgeOpacity": edges.opacity,
        "prunedOpacity": edges.pruned_opacity,
        "fadesPruned": scene.fades_pruned,
    }
    return frame


def add_node_cards(frame: Frame, run: Run, iteration: int, domain_name: str, anonymous: bool = False) -> Frame:
    """Add to `frame` each node's tooltip at `iteration`, with its identifier and thumbnail unless `anonymous`.

    A row of the tooltip concatenates its parts: `texts[codes[node]]`, or `values[node]`. A null text omits the row.
    """
    nodes, state = run.get_nodes(domain_name), getattr(run.history[iteration], domain_name)
    confidence_codes = np.where(state.guesses, len(_CONFIDENCE_TEXTS) - 1, np.rint(100 * compute_confidences(state)))

    def add_part(codes: np.ndarray, texts: list[Any]) -> dict[str, str]:
        return {"codes": frame.add_indices(codes), "texts": frame.add_json(texts)}

    rows = {
        "class": [add_part(nodes.classes + 1, ["unknown", *run.class_names])],
        "label": [add_part(nodes.labels + 1, [None, *(f"{name} (known)" for name in run.class_names)])],
        "prediction": [
            add_part(state.probabilities.argmax(axis=1), run.class_names),
            add_part(confidence_codes, _CONFIDENCE_TEXTS),
        ],
        "degree": [{"values": frame.add_array(state.graph.degrees, "f4")}],
    }
    if isinstance(nodes, RealNodeLabels):
        columns = {"value": nodes.values, "prediction": state.predicted, "degree": state.graph.degrees}
        rows = {
            name: [{"values": frame.add_array(values, "f4")}]
            for name, values in columns.items()
            if not np.isnan(values).any()
        }
    frame.description["card"] = {"heading": f"{domain_name.capitalize()} node", "rows": list(rows.items())}
    if not anonymous:
        if nodes not in _node_frames:
            _node_frames[nodes] = _encode_ids_and_thumbnails(nodes)
        frame.description |= _node_frames[nodes].description
        frame.buffers |= _node_frames[nodes].buffers
    return frame


def pack_buffers(buffers: dict[str, bytes]) -> dict[str, Any]:
    """Concatenate `buffers` into "bytes", with the start and end of each key in "ranges"."""
    offsets = [0, *accumulate(map(len, buffers.values()))]
    return {"ranges": dict(zip(buffers, pairwise(offsets), strict=True)), "bytes": b"".join(buffers.values())}


def format_legend(legend: tuple[LegendEntry, ...] | ColourScale) -> str:
    """Return `legend` as one line of HTML."""
    if isinstance(legend, ColourScale):
        low, high = (
            f"{value:.{2 if abs(value) < 10 else 5}g}".replace("-", "−") for value in (legend.low, legend.high)
        )
        return f"{low} {''.join(theme.make_swatch(colour, '■') for _, colour in legend.stops)} {high}"
    return "\u2002".join(
        f"{theme.make_swatch(colour, glyph) if colour else glyph} {theme.escape(text)}"
        for glyph, text, colour in legend
    )


def convert_to_uint8(pixels: np.ndarray) -> np.ndarray:
    """Return `pixels` if they are uint8, or else rescale their range to [0, 255]."""
    if pixels.dtype == np.uint8:
        return pixels
    pixels = np.nan_to_num(pixels.astype(np.float32))
    return (255 * (pixels - pixels.min()) / (np.ptp(pixels) or 1)).astype(np.uint8)


def _encode_ids_and_thumbnails(nodes: NodeLabels) -> Frame:
    frame, ids, images = Frame(), nodes.domain.ids, nodes.domain.images
    if ids is not None:
        frame.description["ids"] = frame.add_json([str(identifier)[:64] for identifier in ids])
    if images is not None and images.ndim in (3, 4):
        images = images[..., None] if images.ndim == 3 else images[..., : 3 if images.shape[3] >= 3 else 1]
        size = min(MAX_THUMBNAIL_SIZE, math.isqrt(MAX_THUMBNAIL_BYTES // (len(images) * images.shape[3])))
        if size >= _MIN_THUMBNAIL_SIZE:
            stride = math.ceil(max(images.shape[1:3]) / size)
            thumbnails = convert_to_uint8(images[:, ::stride, ::stride])
            frame.description |= {"images": frame.add_array(thumbnails, "u1"), "imageShape": thumbnails.shape[1:]}
    return frame
