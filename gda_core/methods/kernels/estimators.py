"""Eigenvector regression and the spectral kernels of H. You's survey on graph regularisation."""

from functools import partial

import numpy as np

from gda_core import parameters as shared
from gda_core.errors import ParameterError
from gda_core.methods.kernels import parameters as kernel_parameters
from gda_core.methods.kernels import transforms
from gda_core.methods.kernels.alignment import solve_order_constrained_weights
from gda_core.methods.kernels.base import KernelClassifier
from gda_core.methods.kernels.kernel import GraphKernel, make_truncated_kernel
from gda_core.methods.kernels.losses import fit_ridge


class EigenvectorRegression(KernelClassifier):
    """Least-squares regression of the labels on the Laplacian's lowest eigenvectors.

    It minimises ‖Uα − Y‖² over the labelled nodes: equations (10) to (13). With fewer labels than eigenvectors, it
    returns the minimum-norm solution.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node. Ignored if the target has its own graph.
    n_components : int, default=None
        The number of eigenvectors. If None, it is the number of classes.
    laplacian : {"normalized", "combinatorial"}, default="normalized"
        The graph Laplacian L: D^−½ (D − W) D^−½ or D − W.
    edge_weights : {"gaussian", "binary"}, default="gaussian"
        Whether to keep the weights of the initial graph, or to set them to 1, as the survey does.
    out_of_sample : {"neighbors", "kernel"}, default="neighbors"
        How `predict` classifies a new point: by the mean of its nearest nodes' probabilities, or by the largest
        column of `predict_scores`, which is classifier (23).
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node. Labelled nodes keep their labels.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The class probabilities of each target node.
    scores_ : ndarray of shape (n_nodes, n_classes)
        The fitted one-vs-rest decision function.
    kernel_ : GraphKernel
        The fitted kernel.
    kernel_alignment_ : float
        The kernel-target alignment on the labelled nodes, from 0 to 1.

    Notes
    -----
    Equation numbers refer to H. You, "A Brief Survey on Semi-supervised Learning with Graph Regularization".
    `KernelClassifier` lists the other fitted attributes.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("moons").reveal(3)
    >>> EigenvectorRegression(n_components=4).fit(task.target).kernel_.weights
    array([1., 1., 1., 1.])
    """

    title = "Eigenvector regression"
    parameters = (
        shared.N_NEIGHBORS,
        shared.N_COMPONENTS,
        kernel_parameters.LAPLACIAN,
        kernel_parameters.EDGE_WEIGHTS,
        kernel_parameters.OUT_OF_SAMPLE,
    )

    def __init__(
        self,
        *,
        n_neighbors: int = shared.N_NEIGHBORS.default,
        n_components: int | None = shared.N_COMPONENTS.default,
        laplacian: str = kernel_parameters.LAPLACIAN.default,
        edge_weights: str = kernel_parameters.EDGE_WEIGHTS.default,
        out_of_sample: str = kernel_parameters.OUT_OF_SAMPLE.default,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.laplacian = laplacian
        self.edge_weights = edge_weights
        self.out_of_sample = out_of_sample
        self.n_jobs = n_jobs

    def _build_kernel(self, labels: np.ndarray) -> GraphKernel:
        spectrum = self._get_spectrum(self.settings_["n_components"] or len(self.classes_))
        self.settings_["n_components"] = len(spectrum.eigenvalues)
        return make_truncated_kernel(spectrum, np.ones(len(spectrum.eigenvalues)))

    def _fit_coefficients(self, features: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return fit_ridge(features[rows], labels, gamma=0)


class SpectralKernel(KernelClassifier):
    """Kernel ridge regression or a support vector machine with a spectral graph kernel.

    The kernel is Σ uᵢuᵢᵀ / r(λᵢ), summed over the Laplacian's eigenpairs: equations (26) to (36).

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node. Ignored if the target has its own graph.
    kernel : {"regularized", "diffusion", "random-walk", "inverse-cosine", "pseudoinverse"}, default="regularized"
        The spectral transform r(λ). In the order listed: 1 + σ²λ, exp(σ²λ / 2), (a − λ)⁻ᵖ, 1 / cos(πλ / 4), and λ with
        the zero eigenvalues omitted.
    sigma2 : float, default=100.0
        The width σ² of the "regularized" and "diffusion" kernels.
    walk_offset : float, default=2.0
        The offset a of the "random-walk" kernel, from 2 to 10.
    walk_steps : int, default=50
        The number of steps p of the "random-walk" kernel, from 1 to 100.
    loss : {"squared", "svm"}, default="squared"
        Kernel ridge regression, or one support vector machine per class.
    gamma : float, default=1e-4
        The regularisation strength γ. The "random-walk" kernel is divided by aᵖ for the fit.
    laplacian : {"normalized", "combinatorial"}, default="normalized"
        The graph Laplacian L: D^−½ (D − W) D^−½ or D − W. "random-walk" and "inverse-cosine" need "normalized".
    n_eigenvectors : int, default=None
        The number of lowest eigenvectors to keep. If None, all are kept, though few are computed. With over 2,000
        labels, or labels × nodes over 5 million, about 100 are kept and `notes_` reports it.
    edge_weights : {"gaussian", "binary"}, default="gaussian"
        Whether to keep the weights of the initial graph, or to set them to 1, as the survey does.
    out_of_sample : {"neighbors", "kernel"}, default="neighbors"
        How `predict` classifies a new point: by the mean of its nearest nodes' probabilities, or by the largest
        column of `predict_scores`, which is classifier (23).
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node. Labelled nodes keep their labels.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The class probabilities of each target node.
    scores_ : ndarray of shape (n_nodes, n_classes)
        The fitted one-vs-rest decision function.
    kernel_ : GraphKernel
        The fitted kernel.
    kernel_alignment_ : float
        The kernel-target alignment on the labelled nodes, from 0 to 1.

    Notes
    -----
    Equation numbers refer to H. You, "A Brief Survey on Semi-supervised Learning with Graph Regularization".
    `KernelClassifier` lists the other fitted attributes.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("moons").reveal(3)
    >>> model = SpectralKernel(kernel="diffusion", loss="svm").fit(task.target)
    >>> model.kernel_.column(0).shape
    (300,)
    """

    title = "Spectral kernel"
    parameters = (
        shared.N_NEIGHBORS,
        kernel_parameters.KERNEL,
        kernel_parameters.SIGMA2,
        kernel_parameters.WALK_OFFSET,
        kernel_parameters.WALK_STEPS,
        kernel_parameters.LOSS,
        kernel_parameters.GAMMA,
        kernel_parameters.LAPLACIAN,
        kernel_parameters.N_EIGENVECTORS,
        kernel_parameters.EDGE_WEIGHTS,
        kernel_parameters.OUT_OF_SAMPLE,
    )

    def __init__(
        self,
        *,
        n_neighbors: int = shared.N_NEIGHBORS.default,
        kernel: str = kernel_parameters.KERNEL.default,
        sigma2: float = kernel_parameters.SIGMA2.default,
        walk_offset: float = kernel_parameters.WALK_OFFSET.default,
        walk_steps: int = kernel_parameters.WALK_STEPS.default,
        loss: str = kernel_parameters.LOSS.default,
        gamma: float = kernel_parameters.GAMMA.default,
        laplacian: str = kernel_parameters.LAPLACIAN.default,
        n_eigenvectors: int | None = kernel_parameters.N_EIGENVECTORS.default,
        edge_weights: str = kernel_parameters.EDGE_WEIGHTS.default,
        out_of_sample: str = kernel_parameters.OUT_OF_SAMPLE.default,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.kernel = kernel
        self.sigma2 = sigma2
        self.walk_offset = walk_offset
        self.walk_steps = walk_steps
        self.loss = loss
        self.gamma = gamma
        self.laplacian = laplacian
        self.n_eigenvectors = n_eigenvectors
        self.edge_weights = edge_weights
        self.out_of_sample = out_of_sample
        self.n_jobs = n_jobs

    def _build_kernel(self, labels: np.ndarray) -> GraphKernel:
        settings, name = self.settings_, self.settings_["kernel"]
        if name in kernel_parameters.NORMALIZED_ONLY and settings["laplacian"] != "normalized":
            raise ParameterError(
                "laplacian",
                f"laplacian must be normalized for kernel={name!r}, not {settings['laplacian']!r}: "
                "this kernel needs eigenvalues of at most 2.",
            )
        self._clip_parameter("n_eigenvectors", self._graph.n)
        transforms_by_name: dict[str, transforms.Transform] = {
            "regularized": partial(transforms.compute_regularized_weights, sigma2=settings["sigma2"]),
            "diffusion": partial(transforms.compute_diffusion_weights, sigma2=settings["sigma2"]),
            "random-walk": partial(
                transforms.compute_random_walk_weights, offset=settings["walk_offset"], n_steps=settings["walk_steps"]
            ),
            "inverse-cosine": transforms.compute_inverse_cosine_weights,
        }
        if name in transforms_by_name:
            return self._build_transform_kernel(transforms_by_name[name])
        kernel = self._build_pseudoinverse_kernel()
        if (component_count := kernel.spectrum.graph.components[0]) > 1:
            self.notes_.append(
                f"The graph has {component_count:,} labelled components, and L⁺ omits the null space that separates "
                "them, so a component cannot be assigned to a single class. Use a kernel other than 'pseudoinverse'."
            )
        return kernel

    def _get_kernel_scale(self) -> float:
        is_walk = self.settings_["kernel"] == "random-walk"
        return self.settings_["walk_offset"] ** self.settings_["walk_steps"] if is_walk else 1.0


class OrderConstrainedKernel(KernelClassifier):
    """Kernel classifier whose spectral weights maximise kernel-target alignment under order constraints.

    The kernel is Σ μᵢuᵢuᵢᵀ with μ ≥ 0, Σμᵢ = 1 and μ₂ ≥ μ₃ ≥ …: equations (37) to (39). μ is `kernel_.weights`.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node. Ignored if the target has its own graph.
    n_weights : int, default=50
        The number of lowest eigenvectors whose weights are optimised.
    loss : {"squared", "svm"}, default="squared"
        Kernel ridge regression, or one support vector machine per class.
    gamma : float, default=0.01
        The regularisation strength γ. The kernel is scaled to a mean diagonal of 1 for the fit.
    laplacian : {"normalized", "combinatorial"}, default="normalized"
        The graph Laplacian L: D^−½ (D − W) D^−½ or D − W.
    edge_weights : {"gaussian", "binary"}, default="gaussian"
        Whether to keep the weights of the initial graph, or to set them to 1, as the survey does.
    out_of_sample : {"neighbors", "kernel"}, default="neighbors"
        How `predict` classifies a new point: by the mean of its nearest nodes' probabilities, or by the largest
        column of `predict_scores`, which is classifier (23).
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node. Labelled nodes keep their labels.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The class probabilities of each target node.
    scores_ : ndarray of shape (n_nodes, n_classes)
        The fitted one-vs-rest decision function.
    kernel_ : GraphKernel
        The fitted kernel.
    kernel_alignment_ : float
        The kernel-target alignment on the labelled nodes, from 0 to 1.

    Notes
    -----
    Equation numbers refer to H. You, "A Brief Survey on Semi-supervised Learning with Graph Regularization".
    `KernelClassifier` lists the other fitted attributes.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("moons").reveal(3)
    >>> weights = OrderConstrainedKernel(n_weights=10).fit(task.target).kernel_.weights
    >>> weights.shape, round(float(weights.sum()), 6)
    ((10,), 1.0)
    """

    title = "Order-constrained kernel"
    parameters = (
        shared.N_NEIGHBORS,
        kernel_parameters.N_WEIGHTS,
        kernel_parameters.LOSS,
        kernel_parameters.ORDERED_GAMMA,
        kernel_parameters.LAPLACIAN,
        kernel_parameters.EDGE_WEIGHTS,
        kernel_parameters.OUT_OF_SAMPLE,
    )

    def __init__(
        self,
        *,
        n_neighbors: int = shared.N_NEIGHBORS.default,
        n_weights: int = kernel_parameters.N_WEIGHTS.default,
        loss: str = kernel_parameters.LOSS.default,
        gamma: float = kernel_parameters.ORDERED_GAMMA.default,
        laplacian: str = kernel_parameters.LAPLACIAN.default,
        edge_weights: str = kernel_parameters.EDGE_WEIGHTS.default,
        out_of_sample: str = kernel_parameters.OUT_OF_SAMPLE.default,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_weights = n_weights
        self.loss = loss
        self.gamma = gamma
        self.laplacian = laplacian
        self.edge_weights = edge_weights
        self.out_of_sample = out_of_sample
        self.n_jobs = n_jobs

    def _build_kernel(self, labels: np.ndarray) -> GraphKernel:
        self._clip_parameter("n_weights", self._graph.n)
        spectrum = self._get_spectrum(self.settings_["n_weights"], approximate=True)
        rows = spectrum.vectors[np.searchsorted(spectrum.nodes, self._label_nodes)]
        return make_truncated_kernel(spectrum, solve_order_constrained_weights(spectrum.eigenvalues, rows, labels))

    def _get_kernel_scale(self) -> float:
        return 1 / self.kernel_.spectrum.graph.n
