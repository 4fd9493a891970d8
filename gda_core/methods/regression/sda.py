"""SDA and SDA-DAGL for one real label function, as the paper states them."""

from dataclasses import replace
from functools import partialmethod
from typing import Any

import numpy as np

from gda_core import parameters as p
from gda_core.data.problem import Problem
from gda_core.graphs.graph import Graph
from gda_core.methods.base import find_unreachable_nodes
from gda_core.methods.loop import TARGET, LabelStepResult
from gda_core.methods.regression.base import GraphRegressor, choose_basis_size, compute_component_means
from gda_core.methods.sda.alignment import match_signs
from gda_core.methods.sda.estimators import SDA, SDADAGL
from gda_core.methods.sda.fallback import FALLBACK_NOTE
from gda_core.methods.sda.steps import SDASteps
from gda_core.snapshot import Estimate

# One label function constrains a rotation in a single direction, which would discard the source's spectrum.
_ALIGNMENT = replace(p.ALIGNMENT, default="sign")
_MAX_SQUARED_ERROR_RATIO = 0.25


class RegressionSteps(SDASteps):
    """`SDASteps` on the label function (y − `offset`) / `scales`[domain_index]."""

    def __init__(self, problem: Problem, settings: dict[str, Any]) -> None:
        self.offset, self.scales = 0.0, np.ones(2)
        if settings.get("variant") != "paper":
            labels = problem.source.y[problem.source.known]
            node_counts = np.array([domain.geometry.n for domain in problem.domains])
            # Basis vectors have unit norm, so the coefficients of one function grow as the root of the node count.
            self.offset, self.scales = labels.mean(), (labels.std() or 1) * np.sqrt(node_counts / node_counts[0])
        super().__init__(problem, settings)

    def _encode_labels(self, domain_index: int) -> np.ndarray:
        domain = self.problem.domains[domain_index]
        return (domain.y[domain.known, None] - self.offset) / self.scales[domain_index]

    def _choose_basis_size(self) -> int:
        return choose_basis_size(len(self.labelled_indices[TARGET]))

    def _match_signs(
        self, source: np.ndarray, target: np.ndarray, spectrum: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        # match_signs corrects for the node counts itself, so it takes both domains' labels in one unit.
        return match_signs(
            source, target, spectrum, rows, self.label_matrices[TARGET] * self.scales[1] / self.scales[0]
        )

    def _make_estimate(
        self, domain_index: int, graph: Graph, basis: np.ndarray, coefficients: np.ndarray, rotation: np.ndarray | None
    ) -> Estimate:
        domain = self.problem.domains[domain_index]
        scores = basis @ (coefficients if rotation is None else rotation @ coefficients)
        values = self.offset + self.scales[domain_index] * scores[:, 0]
        is_uncovered = np.einsum("ij,ij->i", basis, basis) < 1e-20
        if is_uncovered.any():
            values = np.where(is_uncovered, compute_component_means(domain, graph), values)
        guesses = (is_uncovered | find_unreachable_nodes(graph, domain.known)) & ~domain.known
        values = np.where(domain.known, domain.y, values)
        return Estimate(coefficients, scores, np.ones_like(scores), guesses, rotation, values)

    def _apply_fallback(self, result: LabelStepResult, graph: Graph) -> LabelStepResult:
        """Restore the initial values unless `result` halves the RMSE on the labels of both domains."""
        if self.initial_estimate is None:
            self.initial_estimate, self.initial_objective = result.target, result.objective
            return result
        if all(
            result.objective[term] < _MAX_SQUARED_ERROR_RATIO * self.initial_objective[term]
            for term in ("source fit", "target fit")
        ):
            return result
        target = replace(result.target, values=self.initial_estimate.values, guesses=self.initial_estimate.guesses)
        return replace(result, target=target, notes=(FALLBACK_NOTE,))


def _replace_alignment(parameters: tuple[p.Parameter, ...]) -> tuple[p.Parameter, ...]:
    return tuple(_ALIGNMENT if parameter is p.ALIGNMENT else parameter for parameter in parameters)


class SDARegressor(GraphRegressor, SDA):
    """`SDA` for real-valued labels: transfer the Fourier coefficients of one label function between fixed graphs.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node. Ignored for a network.
    n_components : int, default=None
        R, the number of Fourier basis vectors. If None, one per four target labels, from 10 to 100.
    mu : float, default=0.1
        The penalty μ on the difference between the two domains' coefficients.
    alignment : {"rotation", "sign", "none"}, default="sign"
        How the target's basis is aligned with the source's.
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. `GraphRegressor` lists the other fitted attributes.
    history_ : list of Snapshot
        One snapshot, of the initial graphs.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves").reveal(10)
    >>> task.error(SDARegressor().fit(task.target, source=task.source).transduction_) < 0.4
    True
    """

    title = "SDA regressor"
    parameters = _replace_alignment(SDA.parameters)
    __init__ = partialmethod(SDA.__init__, alignment=_ALIGNMENT.default)  # type: ignore[assignment]

    def _steps(self, problem: Problem) -> SDASteps:
        return RegressionSteps(problem, self.settings_)


class SDADAGLRegressor(GraphRegressor, SDADAGL):
    """`SDADAGL` for real-valued labels: alternate `SDARegressor` with updating and pruning the edge weights.

    Parameters
    ----------
    n_neighbors, n_components, mu, alignment : object
        See `SDARegressor`.
    d_min, d_max, w_min, max_iter, update, step, mu_s, mu_t : object
        The parameters of the weight update. See `SDADAGL` for types and defaults.
    scale_costs, symmetric, soft_bounds, adaptive_bounds : object
        See `SDADAGL`.
    fallback : {"auto", "always", "never"}, default="auto"
        Whether an iteration keeps the prediction of `SDARegressor`, unless its own halves the RMSE on the labels of
        both domains. "auto" means only with adaptive bounds.
    skip_outliers : bool, default=True
        See `SDADAGL`.
    variant : {"default", "paper"}, default="default"
        See `SDADAGL`. "paper" also leaves the labels unstandardised.
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_nodes,)
        The predicted label of each target node. `GraphRegressor` lists the other fitted attributes.
    history_ : list of Snapshot
        The state after 0, 1, ..., `max_iter` weight updates.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves", size=100).reveal(10)
    >>> SDADAGLRegressor(max_iter=2).fit(task.target, source=task.source).history_[2].target.values.shape
    (100,)
    """

    title = "SDA-DAGL regressor"
    parameters = _replace_alignment(SDADAGL.parameters)
    __init__ = partialmethod(SDADAGL.__init__, alignment=_ALIGNMENT.default)  # type: ignore[assignment]

    def _steps(self, problem: Problem) -> SDASteps:
        self._apply_variant()
        return RegressionSteps(problem, self.settings_)
