"""Hit testing: find the edge under the pointer in a weight matrix plot."""

import numpy as np

from gda_core.graphs.graph import Graph


def find_edge_near_cell(
    graph: Graph, row_indices: np.ndarray, point: tuple[float, float], max_distance: float
) -> tuple[int, int] | None:
    """Return the endpoints of the edge whose matrix cell is nearest to `point`, or None if none is in `max_distance`.

    `row_indices` maps each node to its row in the reordered weight matrix.
    """
    cell_centres = np.sort([row_indices[graph.i], row_indices[graph.j]], axis=0) + 0.5
    distances = np.hypot(*(cell_centres - np.sort(point)[:, None]))
    if not graph.n_edges or distances.min() > max_distance:
        return None
    return int(graph.i[distances.argmin()]), int(graph.j[distances.argmin()])
