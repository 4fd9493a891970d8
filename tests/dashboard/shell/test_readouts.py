"""The read-outs agree with the solver."""

import re

from dashboard.tabs.helpers import apply_settings, get_html
from gda_core import load_dataset
from gda_core.registry import make_method
from gda_dashboard.model.state import State
from gda_dashboard.shell.readouts import Readouts


def open_readouts():
    readouts = Readouts(State())
    readouts.set_visible(True)
    return readouts


def get_tile(readouts, name):
    return re.search(rf'<span>([^<]*)</span> <b class="gda-{name}">([^<]*)', get_html(readouts)).groups()


def test_shuffled_source_error_follows_the_main_result_and_is_never_stale():
    readouts = open_readouts()
    state, task = readouts.state, load_dataset("spirals").reveal(3, seed=1)
    assert get_tile(readouts, "shuffled-error") == ("shuffled source", "…") and not state.busy
    apply_settings(state, {"n_neighbors": 12})
    state.shuffled_source.wait()
    shuffled = task.with_shuffled_source(1)
    model = make_method("sda-dagl", **task.settings | {"n_neighbors": 12}).fit(task.target, source=shuffled.source)
    assert get_tile(readouts, "shuffled-error")[1] == f"{task.error(model.transduction_):.1%}"
    real_error = get_tile(readouts, "error")[1]
    apply_settings(state, {"shuffle_source": True})
    assert get_tile(readouts, "shuffled-error") == ("real source", "…")
    state.shuffled_source.wait()
    assert get_tile(readouts, "shuffled-error") == ("real source", real_error)


def test_pinned_error_names_its_iteration_and_follows_the_play_bar():
    readouts = open_readouts()
    state, errors = readouts.state, readouts.state.run.errors
    state.pin(state.run)
    apply_settings(state, {"iteration": 3})
    apply_settings(state, {"method": "sda"})
    assert get_tile(readouts, "pinned-value") == ("pinned, iteration 3", f"{errors[3]:.1%}")
    apply_settings(state, {"iteration": None})
    assert get_tile(readouts, "pinned-value") == ("pinned, iteration 10", f"{errors[10]:.1%}")
