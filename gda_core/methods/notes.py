"""The diagnostic messages that a fit reports in `notes_`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gda_core.data.problem import EncodedDomain
from gda_core.graphs.graph import Graph
from gda_core.methods.base import find_unreachable_nodes
from gda_core.snapshot import DomainState


def iter_iteration_notes(
    target: EncodedDomain, source_state: DomainState, target_state: DomainState, settings: Mapping[str, Any]
) -> Iterator[str]:
    """Yield the notes of one iteration, most severe first, because the dashboard may show only the first."""
    if target_state.guesses.any():
        yield format_guess_note(
            target_state.guesses,
            target_state.graph,
            target,
            settings,
            basis_size=len(target_state.eigenvalues),
            is_updated=target_state.update is not None,
        )
    for domain_name, state in (("source", source_state), ("target", target_state)):
        if state.update is not None and (infeasible_count := len(state.update.infeasible)):
            yield (
                f"{infeasible_count:,} of {state.graph.n:,} {domain_name} nodes cannot reach a degree between "
                f"{state.update.d_min:.3g} and {state.update.d_max:.3g} with their edges. "
                "The update minimises the violation."
            )


def format_guess_note(
    guesses: np.ndarray,
    graph: Graph,
    target: EncodedDomain,
    settings: Mapping[str, Any],
    *,
    basis_size: int | None = None,
    is_updated: bool = False,
) -> str:
    """Explain why the `target` nodes in the mask `guesses` have no label information, and which `settings` to change.

    `basis_size` is the number of Fourier vectors, if the method has a basis. `is_updated` is whether `graph` has
    been through a weight update.
    """
    component_count = graph.components[0]
    increase = (["n_neighbors"] if target.geometry.input_graph is None else []) + (["d_min"] if is_updated else [])
    if find_unreachable_nodes(graph, target.known)[guesses].all():
        cause = "are not connected to a labelled node"
    elif basis_size is not None and component_count > basis_size:
        cause = (
            f"have no label information: the graph has {component_count:,} components, "
            f"but the basis has only {basis_size:,} vectors"
        )
        increase.append("n_components")
    else:
        cause = "have no label information"
    advice = _format_advice(settings, increase, ["w_min"] if is_updated else [])
    return f"{guesses.sum():,} of {len(guesses):,} target nodes {cause}. {advice}"


def _format_advice(settings: Mapping[str, Any], increase: list[str], decrease: list[str]) -> str:
    """List the remedies, omitting the parameters in `increase` and `decrease` that are not in `settings`."""
    remedies = [
        f"{verb} {name}" + ("" if settings[name] is None else f" ({settings[name]:g})")
        for verb, names in (("increase", increase), ("decrease", decrease))
        for name in names
        if name in settings
    ]
    return f"{', '.join(remedies)} or label more nodes.".capitalize() if remedies else "Label more nodes."
