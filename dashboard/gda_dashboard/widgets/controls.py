"""Controls generated from parameter declarations.

They use native HTML inputs. An ipywidgets slider rounds an assigned value to its step and reports the result as user
input, and silently clamps a typed value.
"""

import html
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import anywidget
import traitlets

from gda_core.errors import ParameterError
from gda_core.parameters import Parameter
from gda_core.registry import get_method_class
from gda_dashboard.assets import bundle_script
from gda_dashboard.figures.edges import compute_degree_axis_limit
from gda_dashboard.model.position import count_selectable_vectors
from gda_dashboard.model.state import State
from gda_dashboard.widgets.containers import set_class

DEGREES = "degrees"
DEGREE_BOUNDS = ("d_min", "d_max")
# Short descriptions, displayed beside the papers' symbols.
SYMBOL_DESCRIPTIONS = {
    "n_neighbors": "neighbours",
    "n_components": "basis vectors",
    "mu": "pull to the source",
    "w_min": "prune below",
    "mu_s": "source length cost",
    "mu_t": "target length cost",
}
_LOG_STOPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_USE_DEFAULT: Any = object()


def has_control(parameter: Parameter) -> bool:
    """Return whether `parameter` is a number, a boolean or a choice, and not free text such as a drawing."""
    return parameter.kind is not str or bool(parameter.choices)


class Control(anywidget.AnyWidget):
    """A labelled input for `parameter`. `on_change` receives only valid values that the user entered."""

    _esm = bundle_script("widgets/control.js")
    _view = traitlets.Dict(read_only=True).tag(sync=True)

    def __init__(
        self,
        parameter: Parameter,
        on_change: Callable[[Any], object],
        value: Any = _USE_DEFAULT,
        titles: Mapping[Any, str] | None = None,
    ) -> None:
        super().__init__(_dom_classes=["gda-control", f"gda-{parameter.name}"])
        self._on_change = on_change
        self.configure(parameter, titles)
        self.show(parameter.default if value is _USE_DEFAULT else value)
        self.on_msg(self._receive)

    @property
    def disabled(self) -> bool:
        return bool(self._view.get("disabled"))

    def configure(self, parameter: Parameter, titles: Mapping[Any, str] | None = None) -> None:
        """Set the range or the choices from `parameter`. `titles` maps each choice to its displayed text."""
        self.parameter, self.titles = parameter, titles or {}
        self._update_view(label=_format_label(parameter), help=parameter.help, input=self._describe_input())

    def show(self, value: Any, resolved_value: Any = None) -> None:
        """Display `value` without calling `on_change`. If `value` is None (auto), display `resolved_value`."""
        self.value = value
        displayed = resolved_value if value is None else value
        texts = [
            self._format_value(part)
            for part in (displayed if isinstance(displayed, tuple) else (displayed,))
            if part is not None
        ]
        self._update_view(texts=texts, typed=None, auto=value is None)

    def show_error(self, text: str) -> None:
        """Display the error `text` below the input. An empty string clears it."""
        self._update_view(error=text)

    def disable(self, reason: str) -> None:
        """Disable the control, with `reason` as its tooltip. An empty string enables it."""
        self._update_view(disabled=reason)

    def enter_text(self, text: str) -> None:
        """Parse the user's input `text`, and call `on_change` if it is valid."""
        try:
            self.value = self._parse_text(text)
        except ParameterError as error:
            self.show_error(str(error))
        else:
            self.show_error("")
            self.show(self.value)
            self._on_change(self.value)

    def _parse_text(self, text: str) -> Any:
        choices = {str(choice): choice for choice in self.parameter.choices}
        return choices[text] if text in choices else self.parameter.parse(text.replace("−", "-"))

    def _format_value(self, value: Any) -> str:
        if isinstance(value, float) and not self.parameter.choices:
            return f"{value:.6g}" if self.value is not None else f"{value:.3g}"
        return str(value)

    def _describe_input(self) -> dict[str, Any]:
        parameter = self.parameter
        if parameter.choices:
            return {"kind": "select", "options": [[str(c), self.titles.get(c, str(c))] for c in parameter.choices]}
        if parameter.kind in (bool, str):
            return {"kind": "checkbox" if parameter.kind is bool else "text"}
        return {"kind": "slider", "handles": 1, **_compute_slider_scale(parameter)}

    def _update_view(self, **view: Any) -> None:
        self.set_trait("_view", self._view | view)

    def _receive(self, _widget: object, message: object, _buffers: object) -> None:
        try:
            match message:
                case {"text": str(text)} if not self.disabled:
                    with self.hold_sync():
                        self.enter_text(text)
        finally:
            self.send("acknowledged")


class SettingControl(Control):
    """A control bound to the setting `name`. It is hidden while the data set and method do not declare it."""

    def __init__(self, state: State, name: str) -> None:
        self.state, self.name = state, name
        super().__init__(Parameter(name, name, "", False, bool), self._apply_value)
        self.remove_class(f"gda-{name}").add_class(f"gda-{name.rpartition('.')[2]}")
        state.watch(self._sync_with_state, "settings", "run", "last_error")
        self._sync_with_state()

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the settings that the control writes."""
        return (self.name,)

    def close(self) -> None:
        self.state.unwatch(self._sync_with_state)
        super().close()

    def enter_text(self, text: str) -> None:
        # Input can arrive after a change of method or data set has removed the setting.
        if self._get_parameter() is not None:
            super().enter_text(text)

    def _receive(self, widget: object, message: object, buffers: object) -> None:
        with self.state.merge_steps(isinstance(message, dict) and message.get("isDragging") is True):
            super()._receive(widget, message, buffers)

    def _get_parameter(self) -> Parameter | None:
        parameter = self.state.parameters.get(self.name)
        if parameter and self.name == "vector":
            return replace(parameter, slider=(1, count_selectable_vectors(self.state.run, self.state.settings)))
        if parameter and self.name == "shown_class":
            return replace(parameter, choices=tuple(range(self.state.run.history[0].target.scores.shape[1])))
        return parameter

    def _get_titles(self) -> dict[Any, str]:
        if self.name == "dataset":
            return {name: entry.title for name, entry in self.state.settings.entries.items()}
        if self.name == "method":
            return {name: get_method_class(name).title for name in self.state.parameters["method"].choices}
        return dict(enumerate(self.state.run.class_names)) if self.name == "shown_class" else {}

    def _apply_value(self, value: Any) -> None:
        self.state.apply({self.name: value})

    def _show_setting(self) -> None:
        value = getattr(self.state, self.name) if self.name in ("vector", "shown_class") else self.state[self.name]
        self.show(value, self.state.run.resolved_settings.get(self.name))

    def _sync_with_state(self) -> None:
        parameter, titles, error = self._get_parameter(), self._get_titles(), self.state.last_error
        set_class(self, "gda-gone", parameter is None or not self.state.hidden.isdisjoint({self.name, *self.names}))
        if parameter is not None:
            with self.hold_sync():
                if (parameter, titles) != (self.parameter, self.titles):
                    self.configure(parameter, titles)
                self._show_setting()
                self.disable(self.state.run.unused_settings.get(self.name, ""))
                self.show_error(error.message if error and error.setting in self.names else "")


class DegreesControl(SettingControl):
    """One slider with two handles, for d_min and d_max."""

    @property
    def names(self) -> tuple[str, ...]:
        return DEGREE_BOUNDS

    def _get_parameter(self) -> Parameter | None:
        if not all(name in self.state.parameters for name in DEGREE_BOUNDS):
            return None
        upper, network = self.state.parameters["d_max"], self.state.run.task.target.graph
        slider = upper.slider if network is None else (0, compute_degree_axis_limit(network))
        help = "The update keeps each node's degree, the sum of its edges' weights, between these two bounds."
        return replace(upper, name=DEGREES, label="d_min – d_max", help=help, slider=slider)

    def _describe_input(self) -> dict[str, Any]:
        return super()._describe_input() | {"handles": 2}

    def _parse_text(self, text: str) -> Any:
        text = text.strip()
        parts = [text] * 2 if text == "auto" else re.split(r"(?:(?<=[\d.])|(?<=auto))\s*(?:[-–:,]|to|\s)\s*", text)
        if len(parts) != 2:
            raise ParameterError(
                "d_min", f"d_min – d_max must be two bounds such as 4 – 6 or 4 – auto, not {text[:60]!r}."
            )
        return tuple(self.state.parameters[name].parse(part) for name, part in zip(DEGREE_BOUNDS, parts, strict=True))

    def _apply_value(self, value: Any) -> None:
        self.state.apply(dict(zip(DEGREE_BOUNDS, value, strict=True)))

    def _show_setting(self) -> None:
        values = [self.state[name] for name in DEGREE_BOUNDS]
        resolved = [self.state.run.resolved_settings.get(name) for name in DEGREE_BOUNDS]
        bounds = tuple(default if value is None else value for value, default in zip(values, resolved, strict=True))
        self.show(None if values == [None, None] else bounds, bounds)
        if values.count(None) == 1:
            self._update_view(typed=" – ".join("auto" if value is None else f"{value:.6g}" for value in values))


def make_setting_control(state: State, name: str) -> SettingControl:
    """Create a control for the setting `name`, or for both degree bounds if `name` is "degrees"."""
    return (DegreesControl if name == DEGREES else SettingControl)(state, name)


def typeset_symbols(text: str) -> str:
    """Convert `text` to HTML, with the subscripts and superscripts of symbols such as d_min and W^min."""
    subscripted = re.sub(r"\b(\w)_([a-z]+)\b", r"\1<sub>\2</sub>", html.escape(text))
    return re.sub(r"\b(\w)\^([a-z]+)\b", r"\1<sup>\2</sup>", subscripted)


def _format_label(parameter: Parameter) -> str:
    label = parameter.label
    if re.match(r"[a-z]{2}", label):
        label = label[0].upper() + label[1:]
    return typeset_symbols(label) + (
        f" <small>{SYMBOL_DESCRIPTIONS[parameter.name]}</small>" if parameter.name in SYMBOL_DESCRIPTIONS else ""
    )


def _get_slider_range(parameter: Parameter) -> tuple[float, float]:
    """Return the slider range of `parameter`. An undeclared bound is derived from the default value."""
    if parameter.slider:
        return parameter.slider
    default = next((value for value in (parameter.default, parameter.low, parameter.high) if value is not None), 0)
    margin = max(abs(default), 1)
    low = parameter.low if parameter.low is not None else 0 if default > 0 else default - margin
    return low, parameter.high if parameter.high is not None else default + margin


def _compute_slider_scale(parameter: Parameter) -> dict[str, Any]:
    """Return the slider's range and step for `parameter`. A logarithmic slider indexes a list of round numbers."""
    low, high = _get_slider_range(parameter)
    if parameter.log and low > 0:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        rounded = (float(f"{digits}e{power}") for power in powers for digits in _LOG_STOPS)
        stops = sorted({parameter.kind(stop) for stop in (low, high, *rounded) if low <= stop <= high})
        return {"min": 0, "max": len(stops) - 1, "step": 1, "stops": [f"{stop:.10g}" for stop in stops]}
    if parameter.kind is int or low == high:
        return {"min": low, "max": high, "step": 1}
    power = math.floor(math.log10((high - low) / 40))
    step = next(step for digit in (5, 1) if (high - low) / (step := float(f"{digit}e{power}")) > 39.9)
    return {"min": low, "max": high, "step": step}
