"""Baselines that ignore the source."""

import numpy as np
from scipy.special import softmax
from sklearn import semi_supervised

from gda_core._utils.convergence import warn_not_converged
from gda_core.data.problem import EncodedDomain, Problem
from gda_core.graphs.graph import Graph
from gda_core.graphs.neighbors import find_nearest_neighbors
from gda_core.methods.base import GraphClassifier, find_unreachable_nodes
from gda_core.methods.notes import format_guess_note
from gda_core.parameters import N_NEIGHBORS, Parameter

# fmt: off
SPREADING = Parameter(
    "spreading", "Spreading α", "The fraction of a node's label distribution that comes from its neighbours.",
    0.99, float, 0.001, 0.999, (0.5, 0.999),
)
# fmt: on
_SPREADING_TIME_CONSTANTS = 40
_POISSON_MIN_ITER, _POISSON_MAX_ITER = 50, 1000


class NearestNeighbor(GraphClassifier):
    """Assign each target node the class of the nearest labelled target node, by Euclidean distance.

    Parameters
    ----------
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

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> NearestNeighbor().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "Nearest neighbour"
    needs_features = True
    supports_networks = False

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _solve(self, problem: Problem) -> np.ndarray:
        X, known = problem.target.geometry.X, problem.target.known
        nearest, _ = find_nearest_neighbors(X[known], 1, X)
        return np.eye(len(problem.classes))[problem.target.y[known][nearest[:, 0]]]


class LabelSpreading(GraphClassifier):
    """Label spreading (Zhou et al., 2004) on the target's initial graph, computed by scikit-learn.

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of nearest neighbours of each node in the graph. Ignored for a network.
    spreading : float, default=0.99
        The fraction α of a node's label distribution that comes from its neighbours.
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
    The scores converge to (1 − α)(I − α S)⁻¹ Y, where S = D^(-1/2) W D^(-1/2) and Y holds the one-hot labels.
    A `ConvergenceWarning` is issued if they have not converged after 40 / (1 − α) iterations.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> LabelSpreading().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "Label spreading"
    parameters = (N_NEIGHBORS, SPREADING)

    def __init__(
        self, *, n_neighbors: int = N_NEIGHBORS.default, spreading: float = SPREADING.default, n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.spreading = spreading
        self.n_jobs = n_jobs

    def _solve(self, problem: Problem) -> np.ndarray:
        graph, alpha = problem.target.geometry.get_graph(self.settings_["n_neighbors"]), self.settings_["spreading"]
        # The error contracts by alpha per iteration. If this limit is reached, scikit-learn warns.
        max_iter = int(_SPREADING_TIME_CONSTANTS / (1 - alpha))
        model = semi_supervised.LabelSpreading(kernel=lambda *_: graph.to_matrix(), alpha=alpha, max_iter=max_iter)
        model.fit(np.zeros((graph.n, 1)), problem.target.y)
        probabilities = np.zeros((graph.n, len(problem.classes)))
        probabilities[:, model.classes_] = model.label_distributions_
        return _flag_unreachable_nodes(
            self, graph, problem.target, probabilities, unreachable=probabilities.sum(axis=1) == 0
        )


class PoissonLearning(GraphClassifier):
    """Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020) on the target's initial graph.

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of nearest neighbours of each node in the graph. Ignored for a network.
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
    The scores solve L u = y − ȳ, where the right-hand side is the centred one-hot label at a labelled node and
    0 elsewhere. A `ConvergenceWarning` is issued if the iteration has not converged after 1,000 steps.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> PoissonLearning().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "Poisson learning"
    parameters = (N_NEIGHBORS,)

    def __init__(self, *, n_neighbors: int = N_NEIGHBORS.default, n_jobs: int | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def _solve(self, problem: Problem) -> np.ndarray:
        target = problem.target
        graph = target.geometry.get_graph(self.settings_["n_neighbors"])
        present_classes, codes = np.unique(target.y[target.known], return_inverse=True)
        scores = compute_poisson_scores(graph, target.known, np.eye(len(present_classes))[codes])
        probabilities = np.zeros((graph.n, len(problem.classes)))
        probabilities[:, present_classes] = softmax(scores / (np.abs(scores).mean() or 1), axis=1)
        unreachable = find_unreachable_nodes(graph, target.known)
        return _flag_unreachable_nodes(self, graph, target, probabilities, unreachable)


def compute_poisson_scores(graph: Graph, known: np.ndarray, one_hot: np.ndarray) -> np.ndarray:
    """Iterate u ← u + D⁻¹(y − ȳ − L u) until a random walk from the `known` nodes has mixed, at most 1,000 times.

    Unlike a direct solve, this is defined on a disconnected `graph`.
    """
    inverse_degrees = graph.compute_inverse_sqrt_degrees()[:, None] ** 2
    transition = graph.to_matrix().multiply(inverse_degrees).tocsr()
    # The last column is the random walk's distribution divided by the degrees, which the same product advances.
    sources, state = np.zeros((2, graph.n, one_hot.shape[1] + 1))
    sources[known, :-1] = (one_hot - one_hot.mean(axis=0)) * inverse_degrees[known]
    state[known, -1] = inverse_degrees[known, 0] / len(one_hot)
    stationary = graph.degrees / (graph.degrees.sum() or 1)
    for iteration in range(1, _POISSON_MAX_ITER + 1):
        state = transition @ state + sources
        if iteration >= _POISSON_MIN_ITER and np.abs(state[:, -1] * graph.degrees - stationary).max() <= 1 / graph.n:
            return state[:, :-1]
    _warn_unless_mixed(graph, state[:, -1] * graph.degrees)
    return state[:, :-1]


def _warn_unless_mixed(graph: Graph, distribution: np.ndarray) -> None:
    """Warn unless the random walk's `distribution` is stationary within each connected component of `graph`."""
    component = graph.components[1]
    masses, volumes = np.bincount(component, distribution), np.bincount(component, graph.degrees)
    stationary = graph.degrees * (masses / np.where(volumes > 0, volumes, 1))[component]
    if (residual := np.abs(distribution - stationary).max()) > 1 / graph.n:
        advice = "A graph with more edges (larger n_neighbors) converges faster."
        warn_not_converged("Poisson learning", f"{_POISSON_MAX_ITER:,} iterations", residual, 1 / graph.n, advice)


def _flag_unreachable_nodes(
    model: GraphClassifier, graph: Graph, target: EncodedDomain, probabilities: np.ndarray, unreachable: np.ndarray
) -> np.ndarray:
    """Give the `unreachable` nodes uniform `probabilities`, and report them in `guesses_` and `notes_`."""
    if unreachable.any():
        probabilities[unreachable] = 1 / probabilities.shape[1]
        model.guesses_ = unreachable
        model.notes_.append(format_guess_note(unreachable, graph, target, model.settings_))
    return probabilities
