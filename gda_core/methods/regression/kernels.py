"""The single-graph methods for one real label function, as You's survey states them."""

from typing import Any

import numpy as np

from gda_core.data.problem import Problem
from gda_core.errors import ParameterError
from gda_core.methods.base import find_unreachable_nodes
from gda_core.methods.kernels import (
    EigenvectorRegression,
    GraphKernel,
    KernelClassifier,
    OrderConstrainedKernel,
    SpectralKernel,
    Tikhonov,
)
from gda_core.methods.kernels.repeated_labels import list_label_observations
from gda_core.methods.regression.base import GraphRegressor, choose_basis_size


class KernelRegressor(GraphRegressor, KernelClassifier):
    """Fits the centred labels with the kernel of a `KernelClassifier`. `scores_` is that fit, as one column."""

    def _solve(self, problem: Problem) -> np.ndarray:
        if (loss := self.settings_.get("loss", "squared")) != "squared":
            raise ParameterError("loss", f"loss must be 'squared' for real-valued labels, not {loss!r}.")
        self._label_nodes, self._label_codes = list_label_observations(problem, self._repeated_labels)
        mean = self._label_codes.mean()
        # The columns y and −y are the one-vs-rest form of one function, which the kernel alignment expects.
        scores, zero_score_mask = self._fit_scores(np.outer(self._label_codes - mean, (1, -1)))
        self.scores_ = scores[:, :1]
        if self.scores_.any():
            self.guesses_ = zero_score_mask & ~problem.target.known
        else:  # constant labels
            self.guesses_ = find_unreachable_nodes(self._graph, problem.target.known)
        self._note_unreachable_nodes()
        return mean + self.scores_[:, 0]

    def _store_predictions(self, problem: Problem, probabilities: np.ndarray) -> None:
        super()._store_predictions(problem, probabilities)
        known, nodes = problem.target.known, self._label_nodes
        sums, counts = (np.bincount(nodes, weights, len(known))[known] for weights in (self._label_codes, None))
        self.transduction_[known] = sums / counts

    def _predict_out_of_sample(self, X: Any) -> np.ndarray:
        if self.settings_["out_of_sample"] == "kernel":
            return self._label_codes.mean() + self._interpolate_nodes(X, self.scores_)
        return self._interpolate_nodes(X, self.transduction_[:, None])


class EigenvectorRegressor(KernelRegressor, EigenvectorRegression):
    """`EigenvectorRegression` for real-valued labels: least squares on the Laplacian's lowest eigenvectors.

    Parameters
    ----------
    n_neighbors : int, default=10
        See `EigenvectorRegression`.
    n_components : int, default=None
        The number of eigenvectors. If None, one per four labels, from 2 to 100.
    laplacian, edge_weights, out_of_sample, n_jobs : object
        See `EigenvectorRegression`.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. `GraphRegressor` lists the other fitted attributes.
    scores_ : ndarray of shape (n_nodes, 1)
        The fitted function, minus the mean label.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves").reveal(60)
    >>> task.error(EigenvectorRegressor().fit(task.target).transduction_) < 0.5
    True
    """

    title = "Eigenvector regressor"

    def _build_kernel(self, labels: np.ndarray) -> GraphKernel:
        default_size = choose_basis_size(len(labels), min_size=2)
        self.settings_["n_components"] = self.settings_["n_components"] or min(default_size, self._graph.n)
        return super()._build_kernel(labels)


class TikhonovRegressor(KernelRegressor, Tikhonov):
    """`Tikhonov` for real-valued labels: least squares with the smoothness penalty γ fᵀSf.

    Parameters
    ----------
    n_neighbors, smoother, power, heat_time, gamma, laplacian, n_eigenvectors : object
        See `Tikhonov`.
    edge_weights, out_of_sample, n_jobs : object
        See `Tikhonov`.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. `GraphRegressor` lists the other fitted attributes.
    scores_ : ndarray of shape (n_nodes, 1)
        The fitted function, minus the mean label.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves").reveal(60)
    >>> task.error(TikhonovRegressor().fit(task.target).transduction_) < 0.5
    True
    """

    title = "Tikhonov regressor"


class SpectralKernelRegressor(KernelRegressor, SpectralKernel):
    """`SpectralKernel` for real-valued labels: kernel ridge regression with a spectral graph kernel.

    Parameters
    ----------
    n_neighbors, kernel, sigma2, walk_offset, walk_steps : object
        See `SpectralKernel`.
    loss : {"squared"}, default="squared"
        The loss. "svm" applies only to classes.
    gamma, laplacian, n_eigenvectors, edge_weights, out_of_sample, n_jobs : object
        See `SpectralKernel`.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. `GraphRegressor` lists the other fitted attributes.
    scores_ : ndarray of shape (n_nodes, 1)
        The fitted function, minus the mean label.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves").reveal(60)
    >>> task.error(SpectralKernelRegressor().fit(task.target).transduction_) < 0.5
    True
    """

    title = "Spectral kernel regressor"


class OrderConstrainedKernelRegressor(KernelRegressor, OrderConstrainedKernel):
    """`OrderConstrainedKernel` for real-valued labels: kernel ridge regression with weights aligned to yyᵀ.

    Parameters
    ----------
    n_neighbors, n_weights : object
        See `OrderConstrainedKernel`.
    loss : {"squared"}, default="squared"
        The loss. "svm" applies only to classes.
    gamma, laplacian, edge_weights, out_of_sample, n_jobs : object
        See `OrderConstrainedKernel`.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. `GraphRegressor` lists the other fitted attributes.
    scores_ : ndarray of shape (n_nodes, 1)
        The fitted function, minus the mean label.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves").reveal(60)
    >>> task.error(OrderConstrainedKernelRegressor().fit(task.target).transduction_) < 0.5
    True
    """

    title = "Order-constrained kernel regressor"
