"""Baselines that align the features of the two domains, and then train a pooled SVM."""

import warnings
import weakref
from functools import partial
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.covariance import empirical_covariance, shrunk_covariance
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from gda_core.baselines.extras import import_pot
from gda_core.baselines.svm import MAX_ROWS, SVM_C, PooledSVM, compute_total_variance, stack_rows
from gda_core.data.problem import Problem
from gda_core.parameters import Parameter

# fmt: off
SUBSPACE_SIZE = Parameter(
    "subspace_size", "Subspace size", "The number of principal components per domain; by default half, up to 30.",
    None, int, 1, 100_000, (1, 60),
)
# fmt: on
MAX_FEATURES = 256
_MAX_DEFAULT_SUBSPACE_SIZE = 30
_CORAL_SHRINKAGE = 0.1
_COVARIANCE_SOLVER_MAX_FEATURES = 2_000
_TRANSPORT_MAX_ITER = 10**8


class _AlignedSVM(PooledSVM):
    """A subclass implements `_align`. It uses no labels, so its result is cached in the target's geometry."""

    def _align(self, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _resolve_parameters(self, source: np.ndarray, target: np.ndarray) -> None:
        """Write the defaults that depend on `source` and `target` to `settings_`."""

    def _transform_features(self, problem: Problem, source_rows: np.ndarray) -> tuple[Any, Any]:
        source_geometry, geometry = (domain.geometry for domain in problem.domains)
        source_reference = weakref.ref(source_geometry)
        source, target = geometry.get_or_compute(
            ("principal", source_reference), lambda: project_on_principal_components(source_geometry.X, geometry.X)
        )
        if geometry.X.shape[1] > MAX_FEATURES:
            self.notes_.append(f"The features were reduced to their first {source.shape[1]} principal components.")
        self._resolve_parameters(source, target)
        if compute_total_variance(source) and compute_total_variance(target):
            key = self.title, source_reference, self.settings_.get(SUBSPACE_SIZE.name)
            source, target = geometry.get_or_compute(key, lambda: self._align(source, target))
        return source[source_rows], target


class _SubspaceSVM(_AlignedSVM):
    parameters: ClassVar[tuple[Parameter, ...]] = (SVM_C, SUBSPACE_SIZE)

    def __init__(
        self, *, C: float = SVM_C.default, subspace_size: int | None = SUBSPACE_SIZE.default, n_jobs: int | None = None
    ) -> None:
        super().__init__(C=C, n_jobs=n_jobs)
        self.subspace_size = subspace_size

    def _resolve_parameters(self, source: np.ndarray, target: np.ndarray) -> None:
        max_size = min(len(source) - 1, len(target) - 1, source.shape[1])
        if self.settings_["subspace_size"] is None:
            self.settings_["subspace_size"] = min(_MAX_DEFAULT_SUBSPACE_SIZE, (source.shape[1] + 1) // 2, max_size)
        self._clip_parameter("subspace_size", max_size)


class SubspaceAlignment(_SubspaceSVM):
    """Subspace alignment (Fernando et al., 2013), followed by `PooledSVM`.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    subspace_size : int, default=None
        The number of principal components per domain. If None, half the number of features, up to 30.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Notes
    -----
    With P_s and P_t the principal axes of each domain, the centred source is mapped to X_s P_s P_sᵀ P_t and the
    centred target to X_t P_t.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> SubspaceAlignment().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "Subspace alignment"

    def _align(self, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pca = partial(PCA, self.settings_["subspace_size"], random_state=np.random.RandomState(0))
        source_pca, target_pca = pca().fit(source), pca().fit(target)
        alignment = source_pca.components_ @ target_pca.components_.T
        return source_pca.transform(source) @ alignment, target_pca.transform(target)


class GeodesicFlowKernel(_SubspaceSVM):
    """The geodesic flow kernel (Gong et al., 2012), followed by `PooledSVM`.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    subspace_size : int, default=None
        The number of principal components per domain. If None, half the number of features, up to 30.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Notes
    -----
    Each centred domain is multiplied by the square root of G = ∫₀¹ Φ(t) Φ(t)ᵀ dt, where Φ is the geodesic on
    the Grassmann manifold from the source's principal subspace to the target's.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> GeodesicFlowKernel().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "Geodesic flow kernel"

    def _align(self, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pcas = [PCA(self.settings_["subspace_size"], svd_solver="covariance_eigh").fit(X) for X in (source, target)]
        eigenvalues, eigenvectors = np.linalg.eigh(
            compute_geodesic_flow_kernel(pcas[0].components_.T, pcas[1].components_.T)
        )
        root = eigenvectors * np.sqrt(eigenvalues.clip(min=0))
        return (source - pcas[0].mean_) @ root, (target - pcas[1].mean_) @ root


class CORAL(_AlignedSVM):
    """Correlation alignment (Sun, Feng and Saenko, 2016), followed by `PooledSVM`.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Notes
    -----
    Both domains are centred, and the source is mapped to X_s C_s^(-1/2) C_t^(1/2), where C_s and C_t are the
    covariance matrices with shrinkage 0.1.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> CORAL().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "CORAL"

    def _align(self, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        whitened = (source - source.mean(axis=0)) @ _compute_covariance_power(source, -0.5)
        return whitened @ _compute_covariance_power(target, 0.5), target - target.mean(axis=0)


class OptimalTransport(_AlignedSVM):
    """Optimal transport (Courty et al., 2017), followed by `PooledSVM`.

    Requires POT: ``pip install ".[baselines]"``.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Notes
    -----
    Each source node is mapped to its barycentre in the target under the exact transport plan for squared
    Euclidean cost. The plan is solved between at most 2,500 nodes per domain. A `ConvergenceWarning` is issued
    if the solver reaches its iteration limit.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> OptimalTransport().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "Optimal transport"

    def _resolve_parameters(self, source: np.ndarray, target: np.ndarray) -> None:
        if max(len(source), len(target)) > MAX_ROWS:
            self.notes_.append(f"The transport plan was solved between at most {MAX_ROWS:,} nodes of each domain.")

    def _align(self, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(0)
        source_sample, target_sample = (
            X if len(X) <= MAX_ROWS else rng.choice(X, MAX_ROWS, replace=False) for X in (source, target)
        )
        transport = import_pot().da.EMDTransport(max_iter=_TRANSPORT_MAX_ITER, log=True)
        transport.fit(Xs=source_sample, Xt=target_sample)
        if transport.log_["warning"]:
            warnings.warn(
                f"Optimal transport did not converge in {_TRANSPORT_MAX_ITER:,} iterations of the network simplex "
                "method, so the transport plan is not optimal.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return transport.transform(Xs=source), target


def _compute_covariance_power(X: np.ndarray, exponent: float) -> np.ndarray:
    """Raise the shrunk covariance matrix of `X` to the power `exponent`."""
    eigenvalues, eigenvectors = np.linalg.eigh(shrunk_covariance(empirical_covariance(X), _CORAL_SHRINKAGE))
    return eigenvectors * eigenvalues**exponent @ eigenvectors.T


def project_on_principal_components(source: Any, target: Any) -> tuple[np.ndarray, np.ndarray]:
    """Project `source` and `target` on at most `MAX_FEATURES` joint principal axes, scaled to total variance 1.

    The methods of this module are invariant under rotation, and the projection avoids densifying sparse features.
    """
    stacked = stack_rows(source, target)
    stacked = stacked if sp.issparse(stacked) else stacked - stacked.mean(axis=0)
    variance, (n_rows, n_features) = compute_total_variance(stacked), stacked.shape
    n_components = min(MAX_FEATURES, n_features, n_rows - 1)
    if not variance:
        stacked = np.zeros((n_rows, 1))
    elif n_features <= _COVARIANCE_SOLVER_MAX_FEATURES:
        stacked = PCA(n_components, svd_solver="covariance_eigh").fit_transform(stacked / np.sqrt(variance))
    else:
        stacked = _compute_principal_coordinates(stacked / np.sqrt(variance), n_components)
    return stacked[: source.shape[0]], stacked[source.shape[0] :]


def _compute_principal_coordinates(X: Any, n_components: int) -> np.ndarray:
    """Compute the PCA scores of `X` from its Gram matrix; the axes of very wide data do not fit in memory."""

    def multiply_centered_gram(vector: np.ndarray) -> np.ndarray:
        product = X @ (X.T @ (vector - vector.mean()))
        return product - product.mean()

    n_rows = X.shape[0]
    initial_vector = np.random.default_rng(0).standard_normal(n_rows)
    eigenvalues, eigenvectors = eigsh(
        LinearOperator((n_rows, n_rows), multiply_centered_gram, dtype=float), n_components, v0=initial_vector
    )
    return (eigenvectors * np.sqrt(eigenvalues.clip(min=0)))[:, ::-1]


def compute_geodesic_flow_kernel(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Compute G = ∫₀¹ Φ(t) Φ(t)ᵀ dt for the geodesic Φ between the orthonormal bases `start` and `end`."""
    left, cosines, right = np.linalg.svd(start.T @ end)
    principal_vectors = start @ left
    orthogonal_vectors = end @ right.T - principal_vectors * cosines
    sines = np.linalg.norm(orthogonal_vectors, axis=0)
    orthogonal_vectors /= np.where(sines > 0, sines, 1)
    angles = np.arctan2(sines, cosines)
    # Φ(t) = principal_vectors·cos(tθ) + orthogonal_vectors·sin(tθ).
    # These are the means over t of cos(2tθ) and of cos(tθ)·sin(tθ).
    mean_cosine, mean_product = np.sinc(2 * angles / np.pi), np.sin(angles) * np.sinc(angles / np.pi) / 2
    cross_term = principal_vectors * mean_product @ orthogonal_vectors.T
    return (
        principal_vectors * (1 + mean_cosine) / 2 @ principal_vectors.T
        + orthogonal_vectors * (1 - mean_cosine) / 2 @ orthogonal_vectors.T
        + cross_term
        + cross_term.T
    )
