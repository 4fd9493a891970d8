"""The steps of Algorithm 1 of Vural's paper."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gda_core import parameters as p
from gda_core.data.labels import encode_one_vs_rest
from gda_core.data.problem import Problem
from gda_core.errors import ParameterError
from gda_core.graphs.basis import Basis
from gda_core.graphs.basis_sequence import BasisSequence
from gda_core.graphs.graph import Graph
from gda_core.methods.loop import SOURCE, TARGET, LabelStepResult, map_domains
from gda_core.methods.sda.alignment import match_signs, solve_procrustes_rotation
from gda_core.methods.sda.coefficients import fit_coefficients, make_estimate
from gda_core.methods.sda.degree_bounds import resolve_degree_bounds
from gda_core.methods.sda.fallback import FALLBACK_NOTE, is_improvement
from gda_core.methods.sda.weights import compute_label_agreement, update_directed_weights, update_weights
from gda_core.snapshot import DomainState, Estimate, Update

_PARALLEL_ESTIMATE_MIN_NODES = 20_000
_DOMAIN_NAMES = ("source", "target")


class SDASteps:
    """The steps of Algorithm 1 of the paper. The constructor writes data-dependent defaults to `settings`."""

    def __init__(self, problem: Problem, settings: dict[str, Any]) -> None:
        self.problem, self.settings = problem, settings
        self.n_iterations: int = settings.get("max_iter", 0)
        self.labelled_indices = [np.flatnonzero(domain.known) for domain in problem.domains]
        self.label_matrices = [self._encode_labels(domain_index) for domain_index in (SOURCE, TARGET)]
        self.length_weights = settings.get("mu_s", p.MU_S.default), settings.get("mu_t", p.MU_T.default)
        skip_outliers = settings["n_components"] is None and settings.get("skip_outliers", True)
        if settings["n_components"] is None:
            node_counts = (domain.geometry.n for domain in problem.domains)
            settings["n_components"] = min(self._choose_basis_size(), *node_counts)
        self.basis_sequences = [
            BasisSequence(domain.geometry, settings["n_neighbors"], settings["n_components"], skip_outliers)
            for domain in problem.domains
        ]
        self.duals = [np.zeros(domain.geometry.n) for domain in problem.domains]
        self.uses_fallback = False
        self.initial_estimate: Estimate | None = None
        if "d_min" in settings:
            self.degree_bounds = [resolve_degree_bounds(domain.geometry, settings) for domain in problem.domains]
            settings["d_min"], settings["d_max"], node_bounds = self.degree_bounds[TARGET]
            self.uses_fallback = settings["fallback"] == "always" or (
                settings["fallback"] == "auto" and node_bounds is not None
            )

    def start(self, domain_index: int) -> Graph:
        geometry, n_neighbors = self.problem.domains[domain_index].geometry, self.settings["n_neighbors"]
        if self.settings.get("scale_costs", True):
            return geometry.get_graph(n_neighbors)
        return geometry.get_unscaled_graph(n_neighbors)

    def basis(self, domain_index: int, graph: Graph, previous: Basis | None) -> Basis:
        return self.basis_sequences[domain_index].compute_next(graph, previous)

    def labels(self, graphs: Sequence[Graph], bases: Sequence[Basis]) -> LabelStepResult:
        source, target = (basis.vectors for basis in bases)
        source_rows, target_rows = (
            source.take(self.labelled_indices[SOURCE], 0),
            target.take(self.labelled_indices[TARGET], 0),
        )
        source_labels, target_labels = self.label_matrices
        source_spectrum = source_rows.T @ source_labels * (len(source) / len(source_rows))
        if self.settings["alignment"] == "rotation":
            rotation = solve_procrustes_rotation(source_spectrum, target_rows, target_labels)
        elif self.settings["alignment"] == "sign":
            rotation = np.diag(self._match_signs(source, target, source_spectrum, target_rows))
        else:
            rotation = np.eye(len(source_spectrum))
        coefficients = fit_coefficients(
            source_rows, source_labels, target_rows @ rotation, target_labels, self.settings["mu"]
        )

        def estimate_domain(domain_index: int) -> Estimate:
            domain_rotation = rotation if domain_index == TARGET else None
            return self._make_estimate(
                domain_index,
                graphs[domain_index],
                bases[domain_index].vectors,
                coefficients[domain_index],
                domain_rotation,
            )

        estimates = map_domains(self.problem, estimate_domain, min_nodes=_PARALLEL_ESTIMATE_MIN_NODES)
        result = LabelStepResult(
            estimates[SOURCE], estimates[TARGET], self._compute_objective(graphs, bases, estimates)
        )
        return self._apply_fallback(result, graphs[TARGET]) if self.uses_fallback else result

    def weights(self, domain_index: int, state: DomainState) -> Update:
        graph, length_weight, settings = state.graph, self.length_weights[domain_index], self.settings
        # Two classes have the paper's single label function: the second column is the negative of the first.
        is_binary = len(self.problem.classes) == 2 and not settings["scale_costs"]
        agreement = compute_label_agreement(
            graph, state.scores[:, :1] if is_binary else state.scores, settings["scale_costs"]
        )
        d_min, d_max, node_bounds = self.degree_bounds[domain_index]
        if node_bounds is not None:  # pruning can leave an outlier with too few edges for its lower bound
            edge_counts = graph.sum_at_nodes(np.ones(graph.n_edges))
            node_bounds = np.stack([np.minimum(node_bounds[0], edge_counts), node_bounds[1]])
        lower, upper = (d_min, d_max) if node_bounds is None else node_bounds
        cost = length_weight * graph.length - agreement
        step = settings["step"] if settings["update"] == "gradual" else None
        if settings["symmetric"]:
            weights, directed_weights = update_weights(graph, cost, lower, upper, step, self.duals[domain_index]), None
        else:
            directed_weights = update_directed_weights(graph, _get_directed_weights(state), cost, lower, upper, step)
            weights = directed_weights.mean(axis=0)
        update = Update(
            graph, weights, agreement, length_weight, d_min, d_max, settings["w_min"], node_bounds, directed_weights
        )
        if not settings["soft_bounds"] and (infeasible_count := len(update.infeasible)):
            raise ParameterError(
                "d_min",
                f"Problem (9) is infeasible: {infeasible_count:,} of {graph.n:,} {_DOMAIN_NAMES[domain_index]} nodes "
                f"cannot reach a degree between d_min={update.d_min:g} and d_max={update.d_max:g} with their edges. "
                "Widen the bounds, decrease w_min, or set soft_bounds=True with variant='default'.",
            )
        return update

    def _encode_labels(self, domain_index: int) -> np.ndarray:
        """Return the label functions at the labelled nodes, one per column."""
        domain = self.problem.domains[domain_index]
        return encode_one_vs_rest(domain.y[domain.known], len(self.problem.classes))

    def _choose_basis_size(self) -> int:
        return len(self.problem.classes)

    def _match_signs(
        self, source: np.ndarray, target: np.ndarray, spectrum: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        return match_signs(source, target, spectrum, rows, self.label_matrices[TARGET])

    def _make_estimate(
        self, domain_index: int, graph: Graph, basis: np.ndarray, coefficients: np.ndarray, rotation: np.ndarray | None
    ) -> Estimate:
        return make_estimate(self.problem.domains[domain_index], graph, basis, coefficients, rotation)

    def _apply_fallback(self, result: LabelStepResult, graph: Graph) -> LabelStepResult:
        """Restore the initial probabilities unless `result` improves on them. Its scores drive the next update."""
        initial = self.initial_estimate = self.initial_estimate or result.target
        if result.target is initial or is_improvement(
            graph, result.target.scores, initial.scores, self.labelled_indices[TARGET], self.label_matrices[TARGET]
        ):
            # Nodes that pruning has cut off from every label keep their initial prediction.
            is_cut_off = result.target.guesses & ~initial.guesses
            if not is_cut_off.any():
                return result
            probabilities = np.where(is_cut_off[:, None], initial.probabilities, result.target.probabilities)
            guesses = result.target.guesses & initial.guesses
            return replace(result, target=replace(result.target, probabilities=probabilities, guesses=guesses))
        target = replace(result.target, probabilities=initial.probabilities, guesses=initial.guesses)
        is_changed = not np.array_equal(
            result.target.probabilities.argmax(axis=1), initial.probabilities.argmax(axis=1)
        )
        return replace(result, target=target, notes=(FALLBACK_NOTE,) if is_changed else ())

    def _compute_objective(
        self, graphs: Sequence[Graph], bases: Sequence[Basis], estimates: Sequence[Estimate]
    ) -> dict[str, float]:
        """Compute the seven terms of objective (7), with squared lengths in the unit of `Graph.length`."""
        difference = estimates[SOURCE].coefficients - estimates[TARGET].coefficients
        terms = {"coefficient gap": self.settings["mu"] * np.vdot(difference, difference)}
        for domain_index, domain_name in enumerate(_DOMAIN_NAMES):
            estimate, graph = estimates[domain_index], graphs[domain_index]
            residuals = estimate.scores[self.labelled_indices[domain_index]] - self.label_matrices[domain_index]
            unaligned = (
                estimate.coefficients if estimate.rotation is None else estimate.rotation @ estimate.coefficients
            )
            terms[f"{domain_name} fit"] = np.vdot(residuals, residuals)
            terms[f"{domain_name} smoothness"] = np.vdot(
                bases[domain_index].eigenvalues[:, None] * unaligned, unaligned
            )
            terms[f"{domain_name} length"] = 2 * self.length_weights[domain_index] * (graph.w @ graph.length)
        return {name: float(value) for name, value in terms.items()}


def _get_directed_weights(state: DomainState) -> np.ndarray:
    """Return W[i, j] and W[j, i] for each edge of `state.graph`. The initial W is symmetric."""
    if state.update is None:
        return np.stack([state.graph.w, state.graph.w])
    return state.update.pruned_directed_weights[:, ~state.update.pruned]
