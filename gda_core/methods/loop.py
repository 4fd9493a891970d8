"""The loop that every adaptation method runs: basis, labels, weights, prune."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from gda_core._utils.threads import map_in_threads
from gda_core.data.domain import Domain
from gda_core.data.problem import EncodedDomain, Problem
from gda_core.graphs.basis import Basis
from gda_core.graphs.graph import Graph
from gda_core.methods.base import GraphClassifier, clamp_to_labels
from gda_core.methods.notes import iter_iteration_notes
from gda_core.snapshot import DomainState, Estimate, Snapshot, Stage, Update

SOURCE, TARGET = 0, 1
_PARALLEL_MIN_NODES = 500  # on smaller graphs, two threads mostly contend for the GIL
_FLOAT32_HISTORY_MIN_NODES, _FLOAT32_HISTORY_MIN_SCORES = 30_000, 1_000_000  # a float64 history would take gigabytes

Result = TypeVar("Result")


@dataclass(frozen=True)
class LabelStepResult:
    """The return value of `Steps.labels`.

    Parameters
    ----------
    source, target : Estimate
        The estimate for each domain.
    objective : mapping of str to float, default={}
        The terms of the method's objective, copied to the snapshot.
    extras : mapping of str to object, default={}
        Method-specific values, copied to the snapshot.
    notes : tuple of str, default=()
        Diagnostic messages, appended to those of the snapshot.

    Examples
    --------
    >>> estimate = Estimate(np.eye(2), np.eye(2), np.eye(2), np.zeros(2, bool))
    >>> LabelStepResult(estimate, estimate, objective={"fit": 0.0}).objective
    {'fit': 0.0}
    """

    source: Estimate
    target: Estimate
    objective: Mapping[str, float] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Steps(Protocol):
    """The method-specific steps of one fit, which `AdaptationLoop` calls.

    The calls for the source and the target may run concurrently, in two threads.

    Attributes
    ----------
    n_iterations : int
        The number of weight updates.

    Examples
    --------
    Reuse the steps of `SDA`, and replace only the weight update:

    >>> from gda_core import SDA, load_dataset
    >>> class Halving(SDA):
    ...     def _steps(self, problem):
    ...         def halve_weights(domain_index, state):
    ...             graph = state.graph
    ...             return Update(graph, graph.w / 2, np.zeros(graph.n_edges), 0, 0, np.inf, w_min=0.05)
    ...
    ...         steps = super()._steps(problem)
    ...         steps.n_iterations, steps.weights = 2, halve_weights
    ...         return steps
    >>> task = load_dataset("moons", size=100).reveal(3)
    >>> Halving().fit(task.target, source=task.source).n_iter_
    2
    """

    n_iterations: int

    def __init__(self) -> None: ...  # otherwise help() shows the signature (*args, **kwargs)

    def start(self, domain_index: int, /) -> Graph:
        """Build the initial graph of one domain.

        Parameters
        ----------
        domain_index : int
            Either `SOURCE` or `TARGET`.

        Returns
        -------
        Graph
            The graph of iteration 0.
        """

    def basis(self, domain_index: int, graph: Graph, previous: Basis | None, /) -> Basis:
        """Compute the Fourier basis of one domain's graph.

        Parameters
        ----------
        domain_index : int
            Either `SOURCE` or `TARGET`.
        graph : Graph
            The current graph.
        previous : Basis or None
            The basis of the previous iteration, for a warm start. None at iteration 0.

        Returns
        -------
        Basis
            The eigenvalues and eigenvectors.
        """

    def labels(self, graphs: Sequence[Graph], bases: Sequence[Basis], /) -> LabelStepResult:
        """Estimate the label functions of both domains.

        Parameters
        ----------
        graphs : sequence of Graph
            The current graphs, indexed by `SOURCE` and `TARGET`.
        bases : sequence of Basis
            Their Fourier bases.

        Returns
        -------
        LabelStepResult
            The estimates.
        """

    def weights(self, domain_index: int, state: DomainState, /) -> Update | None:
        """Compute the next edge weights of one domain.

        Parameters
        ----------
        domain_index : int
            Either `SOURCE` or `TARGET`.
        state : DomainState
            The domain's state after the latest label step.

        Returns
        -------
        Update or None
            The update, or None to keep the graph unchanged.
        """


class AdaptationLoop(GraphClassifier):
    """Base class of the iterative methods, which alternate between estimating labels and updating the graphs.

    A subclass implements ``_steps(problem)``, which returns its `Steps`. The fitted attributes are those of
    `GraphClassifier`, and the following.

    Attributes
    ----------
    history_ : list of Snapshot
        ``history_[k]`` is the state after k weight updates. From 30,000 nodes, or a million nodes times classes, all
        snapshots but the last are stored in single precision.
    n_iter_ : int
        The number of completed weight updates.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons", size=100).reveal(3)
    >>> [stage.name for stage in SDADAGL(max_iter=1).iter_fit(task.target, source=task.source)]
    ['basis', 'labels', 'weights', 'prune', 'basis', 'labels']
    """

    has_history = True

    def iter_fit(
        self, X: Any, y: Any = None, *, source: Domain | None = None, sample_domain: Any = None
    ) -> Iterator[Stage]:
        """Fit one stage at a time.

        Stop iterating to cancel the fit. The fitted attributes then describe the last complete iteration.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_nodes, n_features) or Domain
            The target's features, or the target domain.
        y : array-like of shape (n_nodes,), default=None
            The target's labels, with -1, None, NaN or a blank string for unknown. If None, a `Domain` keeps its own.
        source : Domain, default=None
            The fully or partly labelled source. If None, the target is its own source.
        sample_domain : array-like of shape (n_nodes,), default=None
            The domain of each row, for skada's stacked format: `X` and `y` contain both domains, and negative
            values mark the target's rows. Cannot be combined with `source`.

        Yields
        ------
        Stage
            Each stage, once it is complete.
        """
        problem = self._prepare_fit(X, y, source, sample_domain)
        stages = self._iter_stages(problem)
        while True:
            with self._limit_threads():
                stage = next(stages, None)
            if stage is None:
                return
            if stage.snapshot is not None:
                self._store_predictions(problem, self._get_latest_output())
            yield stage

    def _steps(self, problem: Problem) -> Steps:
        """Return the steps of a fit on `problem`, and write data-dependent defaults to `settings_`."""
        raise NotImplementedError

    def _solve(self, problem: Problem) -> np.ndarray:
        for _ in self._iter_stages(problem):
            pass
        return self._get_latest_output()

    def _get_latest_output(self) -> np.ndarray:
        state = self.history_[-1].target
        return state.probabilities if state.values is None else state.values

    def _iter_stages(self, problem: Problem) -> Iterator[Stage]:
        steps = self._steps(problem)
        setup_notes = tuple(self.notes_)
        self.history_: list[Snapshot] = []

        def update_basis(domain_index: int) -> Basis:
            unchanged = graphs[domain_index] is states[domain_index].graph
            return (
                bases[domain_index]
                if unchanged
                else steps.basis(domain_index, graphs[domain_index], bases[domain_index])
            )

        graphs = map_domains(problem, steps.start)
        bases = map_domains(problem, lambda domain_index: steps.basis(domain_index, graphs[domain_index], None))
        updates: Sequence[Update | None] = (None, None)
        for iteration in range(steps.n_iterations + 1):
            yield Stage(iteration, "basis")
            label_result = steps.labels(graphs, bases)
            estimates = label_result.source, label_result.target
            states = [
                _make_domain_state(*parts)
                for parts in zip(problem.domains, graphs, bases, updates, estimates, strict=True)
            ]
            notes = (
                *setup_notes,
                *iter_iteration_notes(problem.target, states[SOURCE], states[TARGET], self.settings_),
                *label_result.notes,
            )
            snapshot = Snapshot(iteration, states[0], states[1], label_result.objective, label_result.extras, notes)
            if self.history_ and any(map(_is_large, states)):
                self.history_[-1] = _convert_to_float32(self.history_[-1], self.history_[-2:][0])
            self.history_.append(snapshot)
            self.guesses_, self.notes_, self.n_iter_ = snapshot.target.guesses, list(notes), iteration
            yield Stage(iteration, "labels", snapshot)
            if iteration < steps.n_iterations:
                updates = map_domains(problem, lambda domain_index: steps.weights(domain_index, states[domain_index]))  # noqa: B023
                yield Stage(iteration + 1, "weights")
                graphs = [
                    graph if update is None else update.prune() for graph, update in zip(graphs, updates, strict=True)
                ]
                yield Stage(iteration + 1, "prune")
                bases = map_domains(problem, update_basis)


def map_domains(problem: Problem, step: Callable[[int], Result], min_nodes: int = _PARALLEL_MIN_NODES) -> list[Result]:
    """Call `step` with `SOURCE` and `TARGET`, concurrently if both domains have at least `min_nodes` nodes."""
    parallel = problem.has_source and min(domain.geometry.n for domain in problem.domains) >= min_nodes
    return map_in_threads(step, (SOURCE, TARGET), parallel=parallel)


def _is_large(state: DomainState) -> bool:
    return state.graph.n >= _FLOAT32_HISTORY_MIN_NODES or state.scores.size >= _FLOAT32_HISTORY_MIN_SCORES


def _convert_to_float32(snapshot: Snapshot, previous: Snapshot) -> Snapshot:
    return replace(
        snapshot, source=snapshot.source.to_float32(previous.source), target=snapshot.target.to_float32(previous.target)
    )


def _make_domain_state(
    domain: EncodedDomain, graph: Graph, basis: Basis, update: Update | None, estimate: Estimate
) -> DomainState:
    fields = vars(estimate) | {"probabilities": clamp_to_labels(estimate.probabilities, domain)}
    return DomainState(**fields, graph=graph, eigenvalues=basis.eigenvalues, basis=basis.vectors, update=update)
