"""Immutable records of the iterations of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gda_core.graphs.graph import Graph, make_read_only

_DEGREE_TOLERANCE = 1e-3


class _ReadOnlyArrays:
    """A dataclass mixin that makes every array field read-only."""

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = make_read_only(value)


@dataclass(frozen=True, eq=False)
class Update(_ReadOnlyArrays):
    """One weight update of one graph, and the pruning that follows it.

    The cost of an edge in the update is ``length_cost - agreement``.

    Parameters
    ----------
    before : Graph
        The graph before the update. Every array has one entry per edge of this graph.
    weights : ndarray of shape (n_edges,)
        The new weights, before pruning.
    agreement : ndarray of shape (n_edges,)
        The agreement between the label scores of each edge's endpoints.
    length_weight : float
        The coefficient of edge length in the cost: `mu_s` or `mu_t`.
    d_min, d_max : float
        The bounds on each node's degree.
    w_min : float
        The pruning threshold.
    node_bounds : ndarray of shape (2, n_nodes), default=None
        Each node's own lower and upper bound, which replace `d_min` and `d_max` if the bounds are adaptive.
    directed_weights : ndarray of shape (2, n_edges), default=None
        W[i, j] and W[j, i] before pruning, if W is asymmetric. `weights` is then their mean, each direction is
        pruned separately, and the degree bounds apply to the row sums of W.

    Examples
    --------
    >>> from gda_core import Domain
    >>> path = Domain(graph=[[0, 1, 0], [1, 0, 1], [0, 1, 0]]).graph
    >>> update = Update(path, np.array([0.9, 0.01]), np.zeros(2), 0.0, d_min=0.5, d_max=2.0, w_min=0.05)
    >>> update.pruned.tolist(), update.prune().n_edges, update.missed.tolist()
    ([False, True], 1, [2])
    """

    before: Graph
    weights: np.ndarray
    agreement: np.ndarray
    length_weight: float
    d_min: float
    d_max: float
    w_min: float
    node_bounds: np.ndarray | None = None
    directed_weights: np.ndarray | None = None

    @property
    def length_cost(self) -> np.ndarray:
        """The length term of each edge's cost."""
        return self.length_weight * self.before.length

    @property
    def pruned(self) -> np.ndarray:
        """A boolean mask of the edges that pruning removes."""
        return np.logical_not(self.pruned_directed_weights.any(axis=0))

    @property
    def pruned_directed_weights(self) -> np.ndarray:
        """W[i, j] and W[j, i] after pruning, as two rows, or as one if W is symmetric."""
        return self._weight_rows * (self._weight_rows >= self.w_min)

    @property
    def _weight_rows(self) -> np.ndarray:
        return self.weights[None] if self.directed_weights is None else self.directed_weights

    @property
    def infeasible(self) -> np.ndarray:
        """The indices of the nodes whose degree violates the bounds before pruning."""
        return self._find_degree_violations(self._weight_rows)

    @property
    def missed(self) -> np.ndarray:
        """The indices of the nodes whose degree violates the bounds after pruning."""
        return self._find_degree_violations(self.pruned_directed_weights)

    def prune(self) -> Graph:
        """Apply the new weights and remove the pruned edges.

        Returns
        -------
        Graph
            The updated graph, or `before` itself if no weight changed and no edge was pruned.
        """
        before, weights = self.before, self.pruned_directed_weights
        weights = weights[0] if len(weights) == 1 else weights.mean(axis=0)
        kept = np.flatnonzero(weights > 0)
        if len(kept) == before.n_edges and np.array_equal(weights, before.w):
            return before
        return Graph(before.n, *(values.take(kept) for values in (before.i, before.j, weights, before.length)))

    def _find_degree_violations(self, weights: np.ndarray) -> np.ndarray:
        graph = self.before
        if self.directed_weights is None:
            degrees = graph.sum_at_nodes(weights[0])
        else:
            degrees = np.bincount(graph.i, weights[0], graph.n) + np.bincount(graph.j, weights[1], graph.n)
        lower, upper = (self.d_min, self.d_max) if self.node_bounds is None else self.node_bounds
        return np.flatnonzero((degrees < lower - _DEGREE_TOLERANCE) | (degrees > upper + _DEGREE_TOLERANCE))


@dataclass(frozen=True, eq=False)
class Estimate(_ReadOnlyArrays):
    """The result of a label step for one domain.

    Parameters
    ----------
    coefficients : ndarray of shape (n_components, n_classes)
        The Fourier coefficients α, in the aligned basis.
    scores : ndarray of shape (n_nodes, n_classes)
        The label function of each class.
    probabilities : ndarray of shape (n_nodes, n_classes)
        The class probabilities.
    guesses : ndarray of bool of shape (n_nodes,)
        A mask of the nodes that no label information reaches.
    rotation : ndarray of shape (n_components, n_components), default=None
        The orthogonal matrix that maps the domain's basis to the aligned basis. None means the identity.
    values : ndarray of shape (n_nodes,), default=None
        A regressor's predicted labels. `scores` is then one standardised column, and `probabilities` is all ones.

    Examples
    --------
    >>> estimate = Estimate(np.eye(2), np.eye(2), np.eye(2), np.zeros(2, bool))
    >>> estimate.scores.flags.writeable
    False
    """

    coefficients: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray
    guesses: np.ndarray
    rotation: np.ndarray | None = None
    values: np.ndarray | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class DomainState(Estimate):
    """One domain at one iteration: its graph, the graph's Fourier basis and the fields of an `Estimate`.

    Parameters
    ----------
    coefficients, scores, probabilities, guesses, rotation, values : ndarray
        See `Estimate`. In `probabilities`, the row of a labelled node is one-hot.
    graph : Graph
        The graph at this iteration.
    eigenvalues : ndarray of shape (n_components,)
        The smallest eigenvalues of the normalised Laplacian of `graph`.
    basis : ndarray of shape (n_nodes, n_components)
        The corresponding eigenvectors.
    update : Update or None
        The update that produced `graph`, or None if there was none.

    Examples
    --------
    >>> from gda_core import SDA, load_dataset
    >>> task = load_dataset("moons", size=100).reveal(3)
    >>> state = SDA().fit(task.target, source=task.source).history_[0].target
    >>> state.weights.shape, state.basis.shape
    ((100, 100), (100, 2))
    """

    graph: Graph
    eigenvalues: np.ndarray
    basis: np.ndarray
    update: Update | None

    @property
    def weights(self) -> sp.csr_array:
        """The weight matrix W."""
        return self.graph.to_matrix()

    @property
    def aligned_basis(self) -> np.ndarray:
        """The basis after alignment, in which `coefficients` are expressed."""
        return self.basis if self.rotation is None else self.basis @ self.rotation

    @property
    def predicted(self) -> np.ndarray:
        """The predicted class of each node, as an index into `classes_`, or a regressor's `values`."""
        return self.probabilities.argmax(axis=1) if self.values is None else self.values

    def to_float32(self, previous: "DomainState | None" = None) -> "DomainState":
        """Convert the basis, scores, probabilities and agreement to single precision.

        Parameters
        ----------
        previous : DomainState, default=None
            An earlier state. Its single-precision arrays are shared where they are equal.

        Returns
        -------
        DomainState
            A copy that uses less memory. The graph and its weights keep double precision.
        """
        update = self.update and replace(self.update, agreement=self.update.agreement.astype(np.float32))
        float32_arrays = {name: getattr(self, name).astype(np.float32) for name in ("basis", "scores", "probabilities")}
        for name, array in float32_arrays.items():
            previous_array = getattr(previous, name, array)
            if previous_array.dtype == np.float32 and np.array_equal(previous_array, array):
                float32_arrays[name] = previous_array
        return replace(self, update=update, **float32_arrays)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The state of both domains after one iteration.

    Parameters
    ----------
    iteration : int
        The number of weight updates so far.
    source, target : DomainState
        The state of each domain.
    objective : mapping of str to float, default={}
        The terms of the method's objective, by name.
    extras : mapping of str to object, default={}
        Method-specific values.
    notes : tuple of str, default=()
        Diagnostic messages, as in `notes_`.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons", size=100).reveal(3)
    >>> snapshot = SDADAGL(max_iter=2).fit(task.target, source=task.source).history_[-1]
    >>> snapshot.iteration, len(snapshot.objective)
    (2, 7)
    """

    iteration: int
    source: DomainState
    target: DomainState
    objective: Mapping[str, float] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Stage(NamedTuple):
    """A completed stage of a fit, as yielded by `iter_fit`.

    Parameters
    ----------
    iteration : int
        The iteration that the stage belongs to.
    name : {"weights", "prune", "basis", "labels"}
        The stage. Iteration 0 has only "basis" and "labels".
    snapshot : Snapshot, default=None
        The iteration's result. Only the last stage, "labels", has one.

    Examples
    --------
    >>> Stage(1, "prune")
    Stage(iteration=1, name='prune', snapshot=None)
    """

    iteration: int
    name: str
    snapshot: Snapshot | None = None
