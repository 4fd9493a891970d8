"""Parsing of parameter values, and default grids."""

import pytest

from gda_core import InputError
from gda_core.parameters import ALIGNMENT, MU, N_COMPONENTS, N_NEIGHBORS
from gda_core.registry import get_method_class, list_method_names
from gda_core.sweep.axes import format_value, get_default_values, list_sweepable_parameters, parse_values


def test_lists_and_ranges_are_parsed():
    assert parse_values(N_NEIGHBORS, "3, 5:15:5,1:2,") == [3, 5, 10, 15, 1, 2]
    assert parse_values(MU, "0.1:0.3:0.1,1e-3") == [0.1, 0.2, 0.3, 0.001]
    assert parse_values(N_COMPONENTS, "auto,4") == [None, 4] and parse_values(ALIGNMENT, "Sign") == ["sign"]
    for text in ("", "5:1", "1:5:0", "1:inf", "nan:3", "1:2:3:4", "a:b", "0", "2.5", "1:99999"):
        with pytest.raises(InputError):
            parse_values(N_NEIGHBORS, text)


def test_default_values_are_valid_for_every_parameter():
    for parameter in list_sweepable_parameters(map(get_method_class, list_method_names())).values():
        values = get_default_values(parameter)
        assert len(set(values)) == len(values) >= 2, parameter.name
        assert parse_values(parameter, ",".join(map(format_value, values))) == values
