import pytest

from gda_core import ParameterError
from gda_core.parameters import ALIGNMENT, D_MIN, MU, N_NEIGHBORS, Parameter


def test_parse_converts_text():
    assert [N_NEIGHBORS.parse(" 7 "), MU.parse("1e-2"), D_MIN.parse("Auto"), ALIGNMENT.parse("SIGN")] == [
        7,
        0.01,
        None,
        "sign",
    ]
    assert Parameter("on", "On", "", False, bool).parse("true") is True


@pytest.mark.parametrize("text", ["0", "2.5", "nan", "inf", "ten", "", "auto"])
def test_parse_error_names_the_parameter_and_its_range(text):
    with pytest.raises(ParameterError, match=r"K \(n_neighbors\) must be an integer from 1 to"):
        N_NEIGHBORS.parse(text)
