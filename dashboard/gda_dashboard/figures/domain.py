"""Scenes of one domain of a run, at one iteration or stage."""

from typing import Any

import numpy as np

from gda_core.datasets import DATASETS
from gda_core.diagnostics.edges import get_pruned_edges, get_unpruned_graph
from gda_core.graphs.graph import Graph
from gda_core.snapshot import DomainState
from gda_dashboard.figures.graph import compute_symmetric_range, make_graph_figure
from gda_dashboard.figures.residuals import make_real_colouring
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.model.layout import compute_feature_positions, get_positions_3d
from gda_dashboard.model.nodes import compute_confidences
from gda_dashboard.model.position import get_basis_iteration, get_label_iteration
from gda_dashboard.model.real_nodes import RealNodeLabels
from gda_dashboard.model.run import Run
from gda_dashboard.model.vectors import compute_display_vectors, count_display_vectors

_MAX_PLANAR_CLASS_COUNT = 3
_SPECTRAL_ASPECT = np.array([1.5, 1])


def get_domain_state(run: Run, iteration: int, domain_name: str) -> DomainState:
    """Return the state of the domain `domain_name` ("source" or "target") after `iteration`."""
    return getattr(run.history[iteration], domain_name)


def get_stage_graph(run: Run, iteration: int, domain_name: str, stage: str = "labels") -> Graph:
    """Return the graph of a domain after `stage` of `iteration`."""
    domain_state = get_domain_state(run, iteration, domain_name)
    return get_unpruned_graph(domain_state) if stage == "weights" else domain_state.graph


def make_run_graph_figure(
    run: Run,
    domain_name: str,
    graph: Graph,
    three_d: bool = False,
    layout: str = "data",
    iteration: int = 0,
    **style: Any,
) -> GraphScene:
    """Describe `graph` on the nodes of a domain of `run`. `style` is passed to `make_graph_figure`.

    The spectral `layout` uses the basis of `iteration`. `three_d` applies to the data layout only.
    """
    nodes = run.get_nodes(domain_name)
    positions_3d = get_positions_3d(nodes.domain) if three_d and layout == "data" else None
    positions, note = compute_layout(run, iteration, domain_name, layout)
    return make_graph_figure(
        positions if positions_3d is None else positions_3d,
        graph,
        known=nodes.known,
        initial_graph=get_domain_state(run, 0, domain_name).graph,
        layout=f"{layout} {len(positions)} {nodes.positions[0, 0]:.6g}",
        notes=[note] if note else [],
        bounds=_compute_common_bounds(run) if layout == "data" else None,
        **style,
    )


def _compute_common_bounds(run: Run) -> np.ndarray | None:
    if run.dataset not in DATASETS or not DATASETS[run.dataset].has_common_axes:
        return None
    positions = np.vstack([run.source.positions, run.target.positions])
    return np.array([positions.min(axis=0), positions.max(axis=0)])


def compute_layout(run: Run, iteration: int, domain_name: str, layout: str) -> tuple[np.ndarray, str]:
    """Return the 2-D node positions of a domain in `layout`, and a note that explains them."""
    nodes = run.get_nodes(domain_name)
    if layout == "features":
        return compute_feature_positions(nodes.domain), ""
    if layout == "data":
        # The built-in image data sets that have positions draw one ring per class.
        uses_classes = run.dataset in DATASETS and not (nodes.domain.images is None or nodes.domain.positions is None)
        return nodes.positions, "Placed by true class. The features layout uses no classes." * uses_classes
    basis = get_domain_state(run, iteration, domain_name).basis
    if min(len(run.classes), basis.shape[1]) <= _MAX_PLANAR_CLASS_COUNT and len(basis) >= 3:
        positions, note = compute_display_vectors(run, iteration, domain_name, 3)[:, 1:], "Placed at (u₂, u₃)."
    else:
        # Two vectors cannot separate many classes. This linear view of all of them is invariant to their rotation.
        anchors = compute_feature_positions(nodes.domain)
        positions = basis @ (basis.T @ (anchors - anchors.mean(axis=0)))
        note = f"Placed by a 2-D projection of all {basis.shape[1]} basis vectors."
    extent = np.ptp(positions, axis=0)
    return positions * (_SPECTRAL_ASPECT / np.where(extent > 1e-9, extent, 1)), note


def make_domain_figure(
    run: Run,
    iteration: int,
    domain_name: str,
    *,
    stage: str | None = None,
    colour: str = "prediction",
    vector: int = 2,
    title: str | None = None,
    **style: Any,
) -> GraphScene:
    """Describe a domain after `iteration`, or after one `stage` of it. `style` goes to `make_run_graph_figure`."""
    nodes, domain_state = run.get_nodes(domain_name), get_domain_state(run, iteration, domain_name)
    label_snapshot = run.history[get_label_iteration(iteration, stage or "labels")]
    label_state = getattr(label_snapshot, domain_name)
    basis_iteration = get_basis_iteration(iteration, stage or "labels")
    colouring: dict[str, Any]
    if colour == "vector" or stage == "basis":
        k = min(vector, count_display_vectors(run))
        values = compute_display_vectors(run, basis_iteration, domain_name, k)[:, -1]
        subtitle = f"u<sub>{k}</sub>" + ", not used by the method" * (k > domain_state.basis.shape[1])
        colouring = {"values": values, "value_range": compute_symmetric_range(values)}
    elif isinstance(nodes, RealNodeLabels):
        subtitle, colouring = make_real_colouring(run, nodes, label_state, colour)
    else:
        colouring = {"crossed": nodes.find_misclassified(label_state) if nodes.scored.any() else None}
        if colour == "confidence":
            subtitle, low = "confidence", 1 / max(label_state.probabilities.shape[1], 2)
            colouring |= {"values": compute_confidences(label_state), "value_range": (low, 1)}
        elif colour == "novelty" and domain_name == "target" and "novelty" in label_snapshot.extras:
            subtitle = "novelty"
            colouring |= {"values": label_snapshot.extras["novelty"], "value_range": (0, 1)}
        elif colour == "class" or nodes.known.all():
            subtitle, colouring["classes"] = "labels" if nodes.truth is None else "true class", nodes.classes
        else:
            subtitle, colouring["classes"] = "prediction", label_state.predicted
    return make_run_graph_figure(
        run,
        domain_name,
        get_stage_graph(run, iteration, domain_name, stage or "labels"),
        iteration=basis_iteration,
        title=f"{title or domain_name.capitalize()} · {subtitle}",
        class_names=run.class_names,
        pruned=get_pruned_edges(domain_state) if stage in (None, "prune") else None,
        fades_pruned=stage is None,
        **colouring | style,
    )
