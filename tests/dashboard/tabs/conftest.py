"""Fixtures for the tests of the tabs."""

import pytest

from dashboard.tabs import helpers
from gda_dashboard.model.state import State

# Each scenario is a dict of settings, or a function that creates a task.
SCENARIOS = {
    "default": {},
    "sda": {"dataset": "bands", "method": "sda"},
    "adapter": {"dataset": "manifolds", "size": 100, "method": "graph-adapter"},
    "heavy pruning": {"dataset": "manifolds", "size": 100, "w_min": 1.0, "shuffle_source": True},
    "curve": {"dataset": "manifolds", "size": 50, "dimension": 1, "sampling": "shared", "bend": 90.0},
    "disconnected network": helpers.make_disconnected_task,
    "no truth": helpers.make_task_without_truth,
    "fully labelled": helpers.make_fully_labelled_task,
}


@pytest.fixture(params=SCENARIOS)
def state(request):
    scenario = SCENARIOS[request.param]
    if callable(scenario):
        state = helpers.make_state(scenario())
    else:
        helpers.apply_settings(state := State(), scenario)
    assert state.last_error is None
    return state


@pytest.fixture
def unlabelled_state():
    state = State()
    helpers.apply_settings(state, {"dataset": "manifolds", "method": "graph-adapter", "labels_per_class": 0})
    return state


@pytest.fixture
def driver(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GDA_DATA", raising=False)
    return helpers.DashboardDriver()
