import numpy as np
import pytest

from gda_core.solvers.dual_ascent import compute_kkt_residual


@pytest.mark.parametrize(
    ("dual", "expected_residuals"),
    [(0, [1, 0, 2]), (1, [1, 1, 4]), (-1, [3, 1, 2]), (10, [0, 1, 4]), (-10, [3, 1, 0])],
)
def test_kkt_residual_depends_on_the_active_constraint(dual, expected_residuals):
    residuals = [compute_kkt_residual(np.array([degree]), np.array([dual]), 2, 4, 10) for degree in (1, 3, 6)]
    assert residuals == expected_residuals
