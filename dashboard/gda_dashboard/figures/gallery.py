"""The gallery of basis vectors: one row of small pictures for each domain."""

import math

import numpy as np

from gda_dashboard.figures.domain import compute_layout, get_domain_state
from gda_dashboard.figures.graph import compute_colour_limits, make_colour_scale, make_scale_palette, quantize_values
from gda_dashboard.figures.scene_encoding import Frame
from gda_dashboard.model.position import get_basis_iteration
from gda_dashboard.model.run import Run
from gda_dashboard.model.vectors import compute_display_vectors, count_display_vectors

MAX_VECTOR_COUNT = 12
# A picture is about 70 pixels wide, so more nodes would only overlap.
MAX_NODES = 2000


def encode_gallery(run: Run, iteration: int, stage: str | None = None, layout: str = "data") -> Frame:
    """Encode the vectors from u_2 on, at `stage` of `iteration`. The first vector only reflects the node degrees."""
    frame, rows = Frame(), []
    count = min(count_display_vectors(run), MAX_VECTOR_COUNT)
    basis_iteration = get_basis_iteration(iteration, stage or "labels")
    for domain_name in ("source", "target"):
        vectors = compute_display_vectors(run, basis_iteration, domain_name, count)[:, 1:]
        # In the spectral layout, every picture would be a gradient.
        positions, _ = compute_layout(run, basis_iteration, domain_name, "data" if layout == "spectral" else layout)
        if len(vectors) > MAX_NODES:
            sample = np.random.default_rng(0).choice(len(vectors), MAX_NODES, replace=False)
            vectors, positions = vectors[sample], positions[sample]
        limits = compute_colour_limits(vectors)
        rows.append(
            {
                "name": domain_name,
                **frame.add_positions(positions),
                "colours": frame.add_array(quantize_values(vectors, -limits, limits).T, "u1"),
                "usedCount": get_domain_state(run, basis_iteration, domain_name).basis.shape[1],
                "relativeNodeSize": min(max(0.95 / math.sqrt(len(vectors)), 0.03), 0.1),
            }
        )
    palette = make_scale_palette(make_colour_scale(np.empty(0), (-1, 1)).stops)
    frame.description = {
        "iteration": iteration,
        "vectors": list(range(2, count + 1)),
        "palette": frame.add_array(palette, "u1"),
        "rows": rows,
    }
    return frame
