"""Lookup of the parameters that a sweep can vary, and parsing and formatting of their values."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gda_core.errors import InputError, ParameterError
from gda_core.parameters import Parameter
from gda_core.sweep.parameters import DRAW_PARAMETERS

MAX_VALUES = 1_000
_DEFAULT_VALUE_COUNT = 6


def list_sweepable_parameters(methods: Iterable[Any], options: Iterable[Parameter] = ()) -> dict[str, Parameter]:
    """Return the parameters of `methods` (estimators or classes), of the draws and the data set `options`, by name."""
    parameters: dict[str, Parameter] = {}
    method_parameters = (p for method in methods for p in method.parameters if not is_free_text(p))
    for parameter in (*method_parameters, *DRAW_PARAMETERS, *options):
        parameters.setdefault(parameter.name, parameter)
    return parameters


def is_free_text(parameter: Parameter) -> bool:
    """Return whether `parameter` can be fixed but not varied: its values may contain commas, and have no grid."""
    return parameter.kind is str and not parameter.choices


def find_parameter(parameters: Mapping[str, Parameter], name: str) -> Parameter:
    """Return `parameters[name]`, or raise an `InputError` that lists the valid names."""
    if name not in parameters:
        raise InputError(
            f"The selected methods and data have no parameter {name!r}. Choose from {', '.join(parameters)}."
        )
    return parameters[name]


def parse_values(parameter: Parameter, text: str) -> list[Any]:
    """Parse `text` as comma-separated values of `parameter`. "5:30:5" is the range 5 to 30 in steps of 5."""
    name = parameter.name
    values: list[Any] = []
    for token in filter(str.strip, text.split(",")):
        is_range = ":" in token and parameter.kind in (int, float)
        values += _parse_range(parameter, token) if is_range else [parameter.parse(token)]
        if len(values) > MAX_VALUES:
            raise ParameterError(name, f"{name} accepts at most {MAX_VALUES:,} values; {text[:60]!r} has more.")
    if not values:
        raise ParameterError(name, f"{name} needs one or more comma-separated values; got {text[:60]!r}.")
    return values


def format_value(value: Any) -> str:
    """Return the text that `parse_values` parses as `value`."""
    return "auto" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def get_default_values(parameter: Parameter) -> list[Any]:
    """Return every choice of `parameter` or, if it is numeric, a few round values from its slider range."""
    if parameter.choices or parameter.kind is bool:
        return list(parameter.choices or (False, True))
    if parameter.slider is None:
        return [parameter.default]
    low, high = parameter.slider
    if parameter.kind is int or parameter.log:
        mantissas = (1,) if parameter.kind is float and high > 100 * low else (1, 2, 5)
        exponents = range(0 if parameter.kind is int else -9, 9)
        log_grid = [float(f"{mantissa}e{exponent}") for exponent in exponents for mantissa in mantissas]
        values = [*(value for value in log_grid if low <= value < high), high][:_DEFAULT_VALUE_COUNT]
    else:
        values = [float(f"{value:.3g}") for value in np.linspace(low, high, _DEFAULT_VALUE_COUNT)]
    return [parameter.kind(value) for value in values if parameter.low is None or value >= parameter.low]


def _parse_range(parameter: Parameter, token: str) -> list[Any]:
    try:
        first, last, step = map(float, [*token.split(":"), "1"] if token.count(":") == 1 else token.split(":"))
        count = math.floor((last - first) / step + 1e-9) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if count < 1:
        raise ParameterError(
            parameter.name,
            f"A range of {parameter.name} must be first:last:step, as in 5:30:5; got {token.strip()[:60]!r}.",
        )
    return [parameter.check(float(f"{first + k * step:.12g}")) for k in range(min(count, MAX_VALUES + 1))]
