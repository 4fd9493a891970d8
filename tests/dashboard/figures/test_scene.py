"""Scenes, layouts and displayed basis vectors, against the run that they show."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import spearmanr

from gda_core import SDADAGL, load_dataset
from gda_core.graphs.graph import Graph
from gda_dashboard import theme
from gda_dashboard.figures import graph as graph_module
from gda_dashboard.figures.domain import compute_layout, make_domain_figure
from gda_dashboard.figures.graph import make_graph_figure
from gda_dashboard.figures.scene import CROSSED, DIMMED, RINGED
from gda_dashboard.model.fitted import make_fitted_run
from gda_dashboard.model.state import State
from gda_dashboard.model.vectors import compute_display_vectors

PATH = Graph.from_matrix(np.eye(10, k=1))
POSITIONS = np.column_stack([np.arange(10.0), np.arange(10) % 2])


@pytest.fixture(scope="module")
def run():
    return State().run


def fit_run(name, **options):
    task = load_dataset(name, **options).reveal(2)
    return make_fitted_run(SDADAGL(max_iter=3).fit(task.target, source=task.source), task)


def get_edge_set(i, j):
    return set(zip(i.tolist(), j.tolist(), strict=True))


def test_scenes_share_endpoints_and_hold_each_iterations_edges(run):
    scenes = [make_domain_figure(run, iteration, "target") for iteration in range(len(run.history))]
    for (previous, snapshot), scene in zip(pairwise(run.history), scenes[1:], strict=True):
        edges, graph, previous_graph = scene.edges, snapshot.target.graph, previous.target.graph
        kept = get_edge_set(graph.i, graph.j)
        assert edges.endpoints is scenes[0].edges.endpoints
        assert get_edge_set(*edges.endpoints[edges.kept_mask].T) == kept
        assert (
            get_edge_set(*edges.endpoints[edges.pruned_mask].T)
            == get_edge_set(previous_graph.i, previous_graph.j) - kept
        )
        assert scene.get_mask(CROSSED).sum() == round(run.errors[snapshot.iteration] * run.target.scored.sum())


def test_edges_outside_the_initial_graph_are_drawn():
    graph = Graph.from_matrix(np.eye(10, k=3))
    edges = make_graph_figure(POSITIONS, graph, initial_graph=PATH).edges
    assert get_edge_set(*edges.endpoints[edges.kept_mask].T) == get_edge_set(graph.i, graph.j)


def test_large_graph_has_every_node_and_a_stated_edge_sample(monkeypatch):
    monkeypatch.setattr(graph_module, "MAX_EDGES", 495)
    scene = make_graph_figure(np.random.default_rng(0).random((100, 2)), Graph.from_matrix(1 - np.eye(100)))
    assert len(scene.flags) == 100 and scene.edges.kept_mask.sum() == pytest.approx(495, rel=0.15)
    assert scene.notes == ("All 100 nodes; a sample of 10% of the edges.",)


@pytest.mark.parametrize(("known_count", "ringed", "text"), [(2, [0, 1], "known"), (9, [9], "unlabelled")])
def test_the_minority_is_ringed(known_count, ringed, text):
    scene = make_graph_figure(POSITIONS, PATH, known=np.arange(10) < known_count)
    assert np.flatnonzero(scene.get_mask(RINGED)).tolist() == ringed and scene.marker_legend[0].text == text


def test_values_map_to_the_scale_and_unmarked_nodes_are_dimmed():
    values = np.array([0, 1, 7, np.nan, *[0.5] * 6])
    scene = make_graph_figure(POSITIONS, PATH, values=values, value_range=(0, 1), marked=np.arange(10) < 4)
    low, middle, high = (theme.VIRIDIS[index][1] for index in (0, 2, 4))
    assert [f"#{colour.tobytes().hex()}" for colour in scene.colours[:5]] == [low, high, high, theme.UNKNOWN, middle]
    assert scene.get_mask(DIMMED).tolist() == [False] * 4 + [True] * 6


def test_vectors_keep_their_sign_and_end_as_the_aligned_basis(run):
    for name in ("source", "target"):
        vectors = [compute_display_vectors(run, iteration, name, 12) for iteration in range(len(run.history))]
        assert all((np.sum(previous * current, axis=0) >= 0).all() for previous, current in pairwise(vectors))
        np.testing.assert_array_equal(vectors[-1], getattr(run.history[-1], name).aligned_basis[:, :12])


def test_unused_vectors_are_the_next_eigenvectors():
    run = fit_run("moons", size=80)
    laplacian = run.history[2].target.graph.compute_laplacian().toarray()
    vectors = compute_display_vectors(run, 2, "target", 9)[:, run.n_vectors :]
    np.testing.assert_allclose(
        laplacian @ vectors, vectors * np.linalg.eigvalsh(laplacian)[run.n_vectors : 9], atol=1e-4
    )
    assert "not used" in make_domain_figure(run, 2, "target", colour="vector", vector=9).title


def test_spectral_layout_unwinds_the_spiral(run):
    radii = np.hypot(*run.target.positions.T)
    start, end = (
        abs(spearmanr(compute_layout(run, index, "target", "spectral")[0][:, 0], radii)[0])
        for index in (0, len(run.history) - 1)
    )
    assert start < 0.5 and end > 0.95


def test_only_a_layout_that_uses_the_classes_says_so(run):
    images_run = fit_run("turntable", objects=4, views=12)
    assert "true class" in compute_layout(images_run, 0, "target", "data")[1]
    assert compute_layout(images_run, 0, "target", "features")[1] == compute_layout(run, 0, "target", "data")[1] == ""
