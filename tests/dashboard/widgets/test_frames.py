"""What the canvas widgets send to the browser, and the limits on it."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.widgets.frame_helpers import list_chunks, read_buffer
from gda_dashboard.figures.scene_encoding import Frame
from gda_dashboard.model.state import State
from gda_dashboard.tabs.graphs import TargetGraph
from gda_dashboard.widgets.player import frames
from gda_dashboard.widgets.player.frames import FrameCache
from gda_dashboard.widgets.player.graph_view import GraphView

FRAME_BYTES = 400


def make_frame(value):
    frame = Frame()
    frame.description = {"values": frame.add_array(np.full(FRAME_BYTES // 4, value), "u4")}
    return frame


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=12), max_size=25))
def test_state_holds_every_buffer_and_stays_bounded(updates):
    view = GraphView("group", "target")
    for values in updates:
        view.show_frames(dict(enumerate(map(make_frame, values))), len(values))
        descriptions = view._frames["descriptions"].values()
        assert [read_buffer(view, description["values"])[0] for description in descriptions] == values
        assert sum(len(chunk["bytes"]) for chunk in list_chunks(view)) <= 3 * 12 * FRAME_BYTES


def test_streamed_frames_are_sent_once():
    view, sent_sizes = GraphView("group", "target"), []
    view.observe(lambda change: "chunk" in change["name"] and sent_sizes.append(len(change["new"].get("bytes", ""))))
    for count in range(1, frames.CHUNK_COUNT + 1):
        view.show_frames({index: make_frame(index) for index in range(count)}, count)
    assert sent_sizes == [FRAME_BYTES] * frames.CHUNK_COUNT


def test_long_sequence_is_kept_as_a_window(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 21 * FRAME_BYTES)
    cache = FrameCache()
    for index in (500, 100):
        assert cache.needs_frames(index, 1000)
        list(cache.iter_fill(index, 1000, make_frame))
        assert sorted(cache.frames) == list(range(index - 10, index + 11))
        assert not cache.needs_frames(index + 2, 1000) and cache.needs_frames(index + 8, 1000)


def test_stepping_sends_only_the_index():
    panel, changed_names = TargetGraph(State()), []
    panel.set_visible(True)
    panel.state.wait()
    assert len(panel.view._frames["descriptions"]) == len(panel.state.run.history)
    panel.view.observe(lambda change: changed_names.append(change["name"]))
    panel.state.apply({"iteration": 3})
    panel.state.wait()
    assert changed_names == ["_index"] and panel.view.description["iteration"] == 3
