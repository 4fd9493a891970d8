import numpy as np
import pytest
import scipy.linalg as la
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.data.domain import Domain
from gda_core.datasets import load_dataset
from gda_core.errors import ParameterError
from gda_core.methods.kernels import Tikhonov
from gda_core.methods.kernels.stability import compute_stability_bound


def test_bound_matches_a_worked_example():
    bound = compute_stability_bound(
        n_labels=16, gamma=1, fiedler_value=0.3125, label_bound=2, estimate_bound=1, delta=2 / np.e**2
    )
    assert bound.margin == 5
    assert bound.beta == pytest.approx(3 * 2 * 4 / 16 + 4 * 2 / 4)
    assert bound.bound == pytest.approx(3.5 + 0.5 * (16 * 3.5 + 9))
    assert not bound.unmet


def test_each_unmet_condition_is_reported():
    task = load_dataset("gaussians")
    few_labels = Tikhonov(gamma=100).fit(task.reveal(2).target).stability_bound()
    assert few_labels.unmet == ("The bound needs more than 4 labels, and there are 4.",)
    small_gamma = Tikhonov(gamma=1e-3).fit(task.reveal(3).target).stability_bound()
    assert small_gamma.bound is None
    assert "increase γ (gamma) above" in small_gamma.unmet[0]
    normalized = Tikhonov(gamma=100, laplacian="normalized").fit(task.reveal(3).target).stability_bound()
    assert "combinatorial" in normalized.unmet[0]
    disconnected = Tikhonov(gamma=100).fit(load_dataset("moons", noise=0).reveal(3).target).stability_bound()
    assert disconnected.fiedler_value == 0
    assert "disconnected" in disconnected.unmet[0]
    with pytest.raises(ParameterError, match=r"delta.*between 0 and 1, not 0"):
        compute_stability_bound(n_labels=9, gamma=1, fiedler_value=1, label_bound=1, estimate_bound=1, delta=0)


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(20, 70),
    k=st.integers(6, 19),
    margin=st.floats(1.1, 1000),
    smoother=st.sampled_from(["laplacian", "power", "heat"]),
)
def test_gap_matches_the_dense_computation_and_is_within_the_bound(seed, n, k, margin, smoother):
    rng = np.random.default_rng(seed)
    W = np.triu(rng.random((n, n)) * (rng.random((n, n)) < 0.2), 2) + np.eye(n, k=1)
    W += W.T
    L = np.diag(W.sum(axis=1)) - W
    fiedler = la.eigvalsh({"laplacian": L, "power": L @ L, "heat": la.expm(0.5 * L)}[smoother])[1]
    truth = np.r_[0, 1, rng.integers(2, size=n - 2)]
    domain = Domain(graph=W, y=np.where(np.arange(n) < k, truth, -1))
    model = Tikhonov(smoother=smoother, heat_time=0.5, gamma=margin / (k * fiedler)).fit(domain)

    bound = model.stability_bound(truth)
    signs = 2.0 * truth - 1
    losses = (model.scores_[:, 1] - signs + signs[:k].mean()) ** 2
    assert bound.fiedler_value == pytest.approx(fiedler, rel=1e-5)
    assert bound.value == pytest.approx(abs(losses[:k].mean() - losses.mean()))
    assert not bound.unmet
    assert bound.holds
