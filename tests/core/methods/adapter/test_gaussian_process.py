import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from gda_core import Domain
from gda_core.methods.adapter.gaussian_process import NOISE_VARIANCE, GraphGaussianProcess


@pytest.mark.parametrize("seed", range(3))
def test_posterior_mean_and_leave_one_out_match_kernel_ridge(seed):
    rng = np.random.default_rng(seed)
    process = GraphGaussianProcess.from_basis(Domain(rng.normal(size=(60, 3))).geometry.get_basis(6, 12), 3)
    gram, nodes, values = process.feature_map @ process.feature_map.T, np.arange(8), rng.normal(size=(8, 3))

    def predict_reference(train_nodes):
        return (
            KernelRidge(NOISE_VARIANCE, kernel="precomputed")
            .fit(gram[np.ix_(train_nodes, train_nodes)], values[train_nodes])
            .predict(gram[:, train_nodes])
        )

    np.testing.assert_allclose(process.predict_mean(nodes, values), predict_reference(nodes), atol=1e-9)
    expected = [predict_reference(np.delete(nodes, node))[node] for node in nodes]
    np.testing.assert_allclose(process.predict_leave_one_out(nodes, values), expected, atol=1e-9)
