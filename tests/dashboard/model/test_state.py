"""The page state, without widgets."""

from collections import Counter

import numpy as np
import pytest

from gda_core import SDADAGL, Domain
from gda_core.data.task import Task
from gda_core.datasets import load_dataset
from gda_core.graphs import geometry_cache
from gda_dashboard.model import run
from gda_dashboard.model import state as state_module
from gda_dashboard.model.links import write_link
from gda_dashboard.model.settings import Selection
from gda_dashboard.model.state import State


def apply_and_wait(state, **changes):
    state.apply(changes)
    state.wait()
    return state.run


def make_user_task(name="mine"):
    moons = load_dataset("moons", size=80).reveal(4)
    return Task(name, Domain(moons.source.X, moons.source.y), Domain(moons.target.X, moons.target.y))


@pytest.fixture
def state():
    return State()


@pytest.fixture
def call_counts(monkeypatch):
    """Count the calls that solve a run, search neighbours or compute an initial basis."""
    counts = Counter()

    def count_calls(function):
        return lambda *args, **options: counts.update([function.__name__]) or function(*args, **options)

    for module, name in (
        (state_module, "solve_run"),
        (geometry_cache, "find_nearest_neighbors"),
        (geometry_cache, "compute_fourier_basis"),
    ):
        monkeypatch.setattr(module, name, count_calls(getattr(module, name)))
    return counts


def test_default_run_is_complete_and_halves_the_error(state):
    assert state.run.done
    assert state.run.errors[-1] < state.run.errors[0] / 2


@pytest.mark.parametrize(
    "changes", [{"n_neighbors": 6}, {"mu": 10}, {"d_min": 1}, {"d_max": 12}, {"w_min": 0.4}, {"shuffle_source": True}]
)
def test_each_main_control_changes_the_errors_and_the_edges(state, changes):
    before, after = apply_and_wait(state, dataset="turntable"), apply_and_wait(state, **changes)
    assert after.errors != before.errors
    assert after.history[-1].target.graph.n_edges != before.history[-1].target.graph.n_edges


def test_a_change_recomputes_only_what_depends_on_it(state, call_counts):
    state.use_task(make_user_task())
    apply_and_wait(state, method="sda-dagl")
    call_counts.clear()
    apply_and_wait(
        state, iteration=2, colour="vector", by_stage=True, tab="edges", selection="target:1", projector=True
    )
    assert not call_counts
    apply_and_wait(state, mu=3)
    apply_and_wait(state, w_min=0.2, d_max=9, shuffle_source=True)
    assert call_counts == {"solve_run": 2}
    apply_and_wait(state, n_components=4)
    assert call_counts == {"solve_run": 3, "compute_fourier_basis": 2}


def test_latest_request_is_displayed(state):
    for n_neighbors in range(4, 16):
        state.apply({"n_neighbors": n_neighbors})
    state.wait()
    task = state.run.task
    expected = SDADAGL(**state.run.method_settings).fit(task.target, source=task.source)
    assert expected.n_neighbors == 15
    np.testing.assert_array_equal(state.run.model.transduction_, expected.transduction_)


def test_slow_run_yields_partial_results(state, monkeypatch):
    monkeypatch.setattr(run, "UPDATE_INTERVAL_SECONDS", -1)
    steps = list(run.solve_run(state.settings))
    assert {len(step.run.history) for step in steps if step.run} == set(range(1, 12))
    assert [step.fraction for step in steps] == sorted(step.fraction for step in steps)


def test_oversized_history_is_rejected(state, monkeypatch):
    monkeypatch.setattr(run, "MAX_HISTORY_BYTES", 10**7)
    assert apply_and_wait(state, max_iter=1000).resolved_settings["max_iter"] == 10
    assert state.last_error.setting == "max_iter"


@pytest.mark.parametrize(
    ("changes", "setting"),
    [({"mu": -1}, "mu"), ({"d_min": 9, "d_max": 2}, "d_min"), ({"labels_per_class": 0}, "labels_per_class")],
)
def test_invalid_settings_keep_the_previous_run(state, changes, setting):
    previous_run = state.run
    assert apply_and_wait(state, **changes) is previous_run
    assert state.last_error.setting == setting
    apply_and_wait(state, mu=0.2, d_min=None, d_max=None, labels_per_class=3)
    assert state.last_error is None and state.run is not previous_run


@pytest.mark.parametrize("query", ["mu=abc", "dataset=moons&mu=-2", 'labels={"99999":1}'])
def test_invalid_link_restores_defaults_and_shows_error(state, query):
    defaults = state.settings.values
    state.open_link(query)
    state.wait()
    assert state.settings.values == defaults
    assert "This link can't be opened" in state.last_error.message


def test_link_restores_run_pin_and_labels(state):
    state.pin(state.run)
    apply_and_wait(state, dataset="moons", seed=5, mu=2, iteration=4)
    state.set_label(7, 1)
    state.wait()
    reopened = State()
    reopened.open_link(write_link(state.settings))
    reopened.wait()
    assert reopened.run.target.labels[7] == 1
    assert (reopened.run.errors, reopened.pinned.errors, reopened.iteration) == (
        state.run.errors,
        state.pinned.errors,
        4,
    )


def test_out_of_range_selection_is_none(state):
    state.select(Selection("target", 10**6))
    assert state.selection is None


def test_every_user_task_is_kept(state):
    for index in range(5):
        state.use_task(make_user_task(str(index)))
    state.wait()
    assert [entry.title for entry in state.document.entries.values()] == [f"{index} (yours)" for index in range(5)]
    assert state.run.errors is None and state.held_out.n_labels == 8
