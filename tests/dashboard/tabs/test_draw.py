"""The Draw tab, and the text encoding of its drawings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from dashboard.tabs.helpers import open_tab
from gda_core import InputError, load_dataset
from gda_core.datasets import drawn
from gda_dashboard.model.links import MAX_QUERY_LENGTH, write_link
from gda_dashboard.theme import get_class_colour

POINTS = st.lists(st.tuples(st.integers(0, drawn.WIDTH), st.integers(0, drawn.HEIGHT), st.integers(0, 4)), max_size=40)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(POINTS, POINTS)
def test_drawing_round_trips_and_stays_in_bounds_when_rotated(source, target):
    decoded = drawn.decode_drawing(drawn.encode_drawing(source, target))
    assert [list(map(tuple, points.tolist())) for points in decoded] == [source, target]
    assert drawn.is_valid_drawing(drawn.rotate_drawing(decoded[0], 30))


def test_rotation_preserves_distances():
    points = np.array([[400, 300, 0], [600, 300, 1], [600, 400, 1]])
    assert pdist(drawn.rotate_drawing(points, 90)[:, :2]) == pytest.approx(pdist(points[:, :2]))
    assert drawn.rotate_drawing(points, 90)[:2, 0].tolist() == [550, 550]


@pytest.mark.parametrize(
    "text", ["", "AAAA", "AAA.AAAA", "AAAA.AAAA.", "____.AAAA", "AAAP.", "é" * 4 + ".", "AAAA" * 601 + "."]
)
def test_malformed_drawing_is_rejected(text):
    with pytest.raises(InputError, match="damaged"):
        load_dataset("drawn", points=text)


@pytest.fixture
def tab():
    return open_tab("draw")


def test_largest_drawing_fits_in_a_link(tab):
    points = np.random.default_rng(0).integers(0, [drawn.WIDTH, drawn.HEIGHT, 5], (drawn.MAX_POINTS, 3))
    for domain_index in (0, 1):
        tab._set_points(domain_index, points)
    tab.state.wait()
    assert tab.state.run.task.target.n_nodes == drawn.MAX_POINTS
    assert len(write_link(tab.state.settings)) < min(MAX_QUERY_LENGTH, 8000)


def test_classes_keep_their_names_and_have_the_colours_of_the_plots(tab):
    for domain_index, points in enumerate(tab._decode_points()):
        tab._set_points(domain_index, points[points[:, 2] != 1])
    tab.state.wait()
    pad, run = tab._pads[0], tab.state.run
    assert run.class_names == ["A", "C"]
    assert [pad._colours[point[2]] for point in pad._points] == list(map(get_class_colour, run.source.classes))


def test_first_stroke_keeps_the_method(tab):
    tab.state.apply({"method": "sda"})
    tab._rotate_target()
    tab.state.wait()
    assert (tab.state.run.dataset, tab.state.run.method) == ("drawn", "sda")


def test_drawing_survives_reset_and_another_dataset(tab):
    tab._rotate_target()
    edited_drawing = tab.state["points"]
    tab.state.reset_settings()
    assert tab._drawing == tab.state["points"] == edited_drawing != drawn.POINTS.default
    tab.state.apply({"dataset": "moons"})
    assert tab._drawing == edited_drawing
    tab.state.apply({"dataset": "drawn"})
    tab.state.wait()
    assert tab.state.run.options["points"] == edited_drawing


def test_incomplete_drawing_is_kept_and_can_be_undone(tab):
    tab._set_points(0, np.zeros((0, 3), int))
    tab.state.apply({"dataset": "moons"})
    assert not tab._pads[0]._points
    tab.state.undo()
    tab.state.undo()
    tab.state.wait()
    assert tab._drawing == drawn.POINTS.default


def test_hand_label_follows_its_point_through_erasing_and_rotation(tab):
    tab._apply_drawing()
    tab.state.wait()
    tab.state.set_label(100, "A")
    tab._set_points(1, tab._decode_points()[1][5:])
    assert tab.state.hand_labels == {95: "A"}
    tab._rotate_target()
    tab.state.wait()
    assert tab.state.hand_labels == {95: "A"} and len(tab.state.document.labels["drawn"]) == 1
