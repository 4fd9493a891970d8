import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.decomposition import PCA

from gda_core import Domain
from gda_core.methods.adapter.embedding import get_embedding


@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("n_features", [20, 400])
def test_coordinates_match_scikit_learn_pca(container, n_features):
    rng = np.random.default_rng(0)
    X = 3 + rng.normal(size=(150, n_features)) * 0.8 ** np.arange(n_features)
    expected = PCA(5, svd_solver="full").fit_transform(X) / np.sqrt(X.var(axis=0).sum())
    np.testing.assert_allclose(
        np.abs(get_embedding(Domain(container(X)).geometry).coordinates[:, :5]), np.abs(expected), atol=1e-4
    )
