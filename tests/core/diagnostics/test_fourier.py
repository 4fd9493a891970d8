"""Reconstruction of scores from the Fourier basis."""

import numpy as np

from gda_core.diagnostics.fourier import reconstruct_scores


def test_full_basis_reconstructs_the_scores(fitted_model):
    state = fitted_model.history_[-1].target
    np.testing.assert_allclose(reconstruct_scores(state, 5), state.scores, atol=1e-9)
    assert np.linalg.matrix_rank(reconstruct_scores(state, 1)) == 1
