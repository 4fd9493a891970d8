import pytest

from gda_core.parameters import Parameter
from gda_dashboard.model.state import State
from gda_dashboard.widgets.controls import Control, make_setting_control


@pytest.mark.parametrize(("name", "text"), [("degrees", "2 – 5"), ("w_min", "0.3"), ("objects", "3")])
def test_input_for_a_removed_setting_is_ignored(name, text):
    state = State()
    control = make_setting_control(state, name)
    state.apply({"dataset": "moons", "method": "sda"})
    state.wait()
    expected_run = state.run
    control.enter_text(text)
    state.wait()
    assert state.run is expected_run and state.last_error is None


@pytest.mark.parametrize(
    "declaration",
    [
        {"default": 7.0},
        {"default": -3.0},
        {"default": 7.0, "low": 5},
        {"default": -7.0, "high": -5},
        {"default": 2.0, "low": 2, "high": 2},
        {"default": 0.5, "low": 0, "log": True},
        {"default": 40, "kind": int, "low": 1},
    ],
)
def test_slider_contains_the_default_without_a_declared_range(declaration):
    parameter = Parameter("alpha", "Alpha", "A parameter.", **declaration)
    slider = Control(parameter, pytest.fail)._view["input"]
    assert slider["min"] <= parameter.default <= slider["max"]
    assert parameter.check(slider["min"]) == slider["min"] and parameter.check(slider["max"]) == slider["max"]
