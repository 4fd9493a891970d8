"""The play bar across a change of tab."""

import pytest

from gda_dashboard import Dashboard


def send_seek(bar, index, playing):
    bar._receive(bar, {"event": "seek", "id": "1", "index": index, "playing": playing}, [])


@pytest.fixture
def playing_app():
    app = Dashboard()
    send_seek(app._run_bar[0].bar, 2, playing=True)
    assert app.state.playing
    return app


def test_playback_continues_on_a_tab_with_the_play_bar(playing_app):
    playing_app.state.apply({"tab": "fourier"})
    assert playing_app.state.playing and playing_app._run_bar[0].bar._bar["playing"]


def test_hiding_the_play_bar_stops_its_clock_and_ignores_late_reports(playing_app):
    state, bar = playing_app.state, playing_app._run_bar[0].bar
    state.apply({"tab": "my-data"})
    assert not state.playing and not bar._bar["playing"]
    send_seek(bar, 3, playing=True)
    assert not state.playing and state.iteration == 2
    state.wait()
