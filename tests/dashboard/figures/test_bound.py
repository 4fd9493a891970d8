"""Number formatting in the figures of the error bound."""

import pytest

from gda_dashboard.figures.bound import format_number


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, "–"),
        (0, "0"),
        (0.5, "0.5"),
        (999.7, "1,000"),
        (9.99e7, "1.0×10<sup>8</sup>"),
        (2e-7, "2.0×10<sup>−7</sup>"),
    ],
)
def test_format_number(value, expected):
    assert format_number(value) == expected
