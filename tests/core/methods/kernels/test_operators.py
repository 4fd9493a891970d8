"""Failures of the iterative matrix functions."""

from functools import partial

import numpy as np
import pytest
from scipy.sparse.linalg import cg
from sklearn.exceptions import ConvergenceWarning

from gda_core import InputError, Tikhonov, load_dataset
from gda_core.methods.kernels import operators
from gda_core.methods.kernels.transforms import compute_regularized_weights


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_conjugate_gradients_warn_only_at_the_iteration_limit(monkeypatch):
    target = load_dataset("gaussians").reveal(3).target
    expected = Tikhonov().fit(target).scores_
    monkeypatch.setattr(operators, "MAX_FACTOR_ENTRIES", 0)
    np.testing.assert_allclose(Tikhonov().fit(target).scores_, expected, atol=1e-6)
    monkeypatch.setattr(operators, "cg", partial(cg, maxiter=2))
    with pytest.warns(ConvergenceWarning, match="limit of 2 iterations"):
        Tikhonov().fit(target)


def test_chebyshev_series_past_the_maximum_degree_raises():
    with pytest.raises(InputError, match=r"maximum of 65,536 coefficients\. Decrease sigma2"):
        operators.fit_chebyshev_series(partial(compute_regularized_weights, sigma2=1e12), 0, 2)
