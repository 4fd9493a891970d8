import numpy as np
import pytest

from gda_core import theory


@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.slow
def test_weight_gap_decays_at_the_predicted_rate_with_shared_samples(dimension):
    samples = list(theory.sampling_density((100, 400, 1600), 2, dimension=dimension, sampling="shared"))
    summary = theory.density_summary(samples)
    assert summary["size"].tolist() == [100, 400, 1600]
    assert summary["error"][1] == pytest.approx(np.mean([samples[2].error, samples[3].error]))
    assert theory.decay_exponent(summary["size"], summary["weight_gap"]) == pytest.approx(-1 / dimension, abs=0.15)
    assert (summary["eigenvalue_gap"] < summary["rho_max"]).all()
    assert (summary["overlap"] > 0.98).all()


@pytest.mark.slow
def test_rho_max_decays_more_slowly_and_kappa_grows_with_independent_samples():
    summary = theory.density_summary(list(theory.sampling_density((100, 400, 1600), 2, dimension=1)))
    assert theory.decay_exponent(summary["size"], summary["rho_max"]) > -0.7
    assert (summary["overlap"] < 0.95).all()
    assert (np.diff(summary["log10_kappa"]) > 0).all()


def test_predicted_decay_has_the_predicted_exponent():
    sizes = np.array([100.0, 400.0])
    assert theory.predicted_decay(sizes, 3, 2) == pytest.approx([3, 1.5])
    assert theory.decay_exponent(sizes, np.array([3, 1.5])) == pytest.approx(-0.5)
    assert theory.decay_exponent(sizes, np.array([3, 0])) is None
