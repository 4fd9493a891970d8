"""Controls of the Compare tab. Their values are stored in the settings, so that links include them."""

from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets

from gda_core.parameters import Parameter
from gda_core.registry import (
    FIXED_GRAPH_METHOD,
    PAPER_METHOD,
    TARGET_ONLY_METHOD,
    find_counterpart,
    get_method_class,
    list_method_names,
)
from gda_core.sweep import PRESETS
from gda_core.sweep.axes import format_value, get_default_values, parse_values
from gda_core.sweep.parameters import DRAWS as SWEEP_DRAWS
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.compare.request import (
    SweepRequest,
    explain_unavailable_axis,
    get_axis_parameters,
    make_sweep_request,
)
from gda_dashboard.widgets.containers import make_box, make_button, set_class
from gda_dashboard.widgets.controls import Control

NONE = "none"
_VALUES_HELP = "Comma-separated values, or first:last:step. Press Enter to run."
_DEFAULT_METHODS = ",".join((FIXED_GRAPH_METHOD, PAPER_METHOD, TARGET_ONLY_METHOD))
# fmt: off
METHODS = Parameter("methods", "methods", "The methods to compare.", _DEFAULT_METHODS, str)
AXES = (
    (
        Parameter("vary", "vary", "The parameter along the horizontal axis.", "n_neighbors", str),
        Parameter("values", "values", _VALUES_HELP, "3,5,10,20,40", str),
    ),
    (
        Parameter("second", "also vary", "A second parameter to vary.", NONE, str),
        Parameter("second_values", "values", _VALUES_HELP, "", str),
    ),
)
DRAWS = replace(SWEEP_DRAWS, label="draws", default=5)
VIEW = Parameter(
    "view", "show", "Means with their 95% confidence bands, or a heat map of the means.",
    "curves", str, choices=("curves", "heat map"),
)
PRESET = Parameter(
    "preset", "experiment", "Sets up one of the paper's experiments, which it runs on the Gaussians and on COIL-20.",
    NONE, str, choices=(NONE, *PRESETS),
)
ADD_METHOD = Parameter("add-method", "", "Adds a method to the comparison.", NONE, str, choices=(NONE,))
# fmt: on


class SweepForm(ipywidgets.Box):
    """Controls for the methods and parameters of a sweep. `tools` are further widgets for the first row.

    `notes` explain each parameter that the settings ask to vary, but that the sweep cannot.
    """

    def __init__(self, tab: Panel, *tools: ipywidgets.Widget) -> None:
        super().__init__(_dom_classes=["gda-column"], layout={"flex": "none"})
        self._tab = tab
        self.notes: list[str] = []
        titles = {NONE: "your own", **{name: preset.title for name, preset in PRESETS.items()}}
        self._preset = Control(PRESET, self._apply_preset, titles=titles)
        self._parameter_controls = [
            Control(replace(name, choices=(NONE,)), partial(self._set_axis_parameter, axis_index), NONE)
            for axis_index, (name, _) in enumerate(AXES)
        ]
        self._value_controls = [tab.control(values) for _, values in AXES]
        self._add_control = Control(
            ADD_METHOD, lambda name: self._apply_settings({METHODS: ",".join([*self._get_methods(), name])})
        )
        self._chips: dict[str, ipywidgets.Button] = {}
        self._method_row = make_box("gda-row gda-methods")
        axes = (
            control for pair in zip(self._parameter_controls, self._value_controls, strict=True) for control in pair
        )
        self.children = (
            make_box("gda-toolbar", self._preset, tab.control(DRAWS), tab.control(VIEW), *tools),
            make_box("gda-toolbar", *axes),
            self._method_row,
        )

    def read_request(self) -> SweepRequest:
        """Update the controls from the settings, and return the sweep request that they specify."""
        run, methods = self._tab.state.run, self._get_methods()
        self._show_methods(methods)
        choices, vary, value_texts = get_axis_parameters(run, methods), {}, {}
        self.notes = []
        for (axis_parameter, values_parameter), parameter_control, value_control in zip(
            AXES, self._parameter_controls, self._value_controls, strict=True
        ):
            requested = self._tab.get_value(axis_parameter)
            selected = requested if requested in choices else NONE
            if requested != selected and requested not in value_texts:
                self.notes.append(explain_unavailable_axis(run, requested))
            titles = {NONE: "nothing", **{key: parameter.label for key, parameter in choices.items()}}
            _set_choices(parameter_control, titles, selected)
            set_class(value_control, "gda-idle", selected == NONE)
            if selected != NONE:
                value_texts[selected] = choices.pop(selected), self._tab.get_value(values_parameter)
        for key, (parameter, text) in value_texts.items():
            vary[key] = parse_values(parameter, text) if text.strip() else get_default_values(parameter)
        preset_configs = {
            name: (list(preset.methods), {key: list(values) for key, values in preset.vary.items()})
            for name, preset in PRESETS.items()
        }
        self._preset.show(next((name for name, config in preset_configs.items() if config == (methods, vary)), NONE))
        return make_sweep_request(run, methods, vary, self._tab.get_value(DRAWS))

    def _get_methods(self) -> list[str]:
        is_continuous = self._tab.state.run.task.is_continuous
        names = [find_counterpart(name.strip(), is_continuous) for name in self._tab.get_value(METHODS).split(",")]
        return [name for name in dict.fromkeys(names) if name]

    def _show_methods(self, methods: list[str]) -> None:
        for name in methods:
            if name not in self._chips:
                text, css = f"{get_method_class(name).title}  ×", f"gda-chip-{name}"
                self._chips[name] = make_button(text, partial(self._remove_method, name), "Removes this method.", css)
        names = list_method_names(is_regressor=self._tab.state.run.task.is_continuous)
        other_titles = {name: get_method_class(name).title for name in names if name not in methods}
        _set_choices(self._add_control, {NONE: "add a method…", **other_titles}, NONE)
        self._method_row.children = (*(self._chips[name] for name in methods), self._add_control)

    def _remove_method(self, name: str) -> None:
        self._apply_settings({METHODS: ",".join(method for method in self._get_methods() if method != name)})

    def _set_axis_parameter(self, axis_index: int, name: str) -> None:
        parameter = get_axis_parameters(self._tab.state.run, self._get_methods()).get(name)
        self._apply_settings(
            _format_axis_settings(axis_index, name, get_default_values(parameter) if parameter else [])
        )

    def _apply_preset(self, name: str) -> None:
        if name in PRESETS:
            first, second, *_ = *PRESETS[name].vary.items(), (NONE, ())
            self._apply_settings(
                {
                    METHODS: ",".join(PRESETS[name].methods),
                    **_format_axis_settings(0, *first),
                    **_format_axis_settings(1, *second),
                }
            )

    def _apply_settings(self, changes: dict[Parameter, str]) -> None:
        self._tab.state.apply({f"{self._tab.name}.{parameter.name}": text for parameter, text in changes.items()})


def _format_axis_settings(axis_index: int, name: str, values: Any) -> dict[Parameter, str]:
    return dict(zip(AXES[axis_index], (name, ",".join(map(format_value, values))), strict=True))


def _set_choices(control: Control, titles: dict[str, str], selected: str) -> None:
    if list(control.titles.items()) != list(titles.items()):
        control.configure(replace(control.parameter, choices=tuple(titles)), titles)
    control.show(selected)
