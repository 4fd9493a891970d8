"""The description of one edge: its last weight update, and the reason for the outcome."""

import numpy as np

from gda_core.diagnostics.edges import EdgeUpdateRecord, find_edge, find_edge_update, get_unpruned_graph
from gda_core.snapshot import Update
from gda_dashboard.figures.domain import get_domain_state
from gda_dashboard.model.run import Run
from gda_dashboard.widgets.node_card import format_definition_list


def format_edge_card(run: Run, iteration: int, stage: str, domain_name: str, endpoints: tuple[int, int]) -> str:
    """Return HTML on the edge between `endpoints`, as it is after `stage` of `iteration`."""
    title = f"{domain_name.capitalize()} edge {endpoints[0]}–{endpoints[1]}"
    states = [get_domain_state(run, index, domain_name) for index in range(iteration + 1)]
    record, initial_graph = find_edge_update(states, *endpoints), states[0].graph
    if record is None:
        if (edge := find_edge(initial_graph, *endpoints)) is None:
            return f"<b>{title}</b><p>These two nodes aren't joined in this run.</p>"
        unit = " × mean" if run.resolved_settings.get("scale_costs", True) else ""
        rows = {
            "weight": f"{initial_graph.w[edge]:.2f}",
            "length²": f"{initial_graph.length[edge]:.2f}{unit}",
            "degrees": " and ".join(f"{initial_graph.degrees[endpoint]:.2f}" for endpoint in endpoints),
        }
        return _format_card(title, rows, "Its weight has not been updated yet.")
    state, is_before_pruning = states[record.iteration], stage == "weights" and record.iteration == iteration
    assert state.update is not None
    unpruned_degrees = get_unpruned_graph(state).degrees[list(endpoints)]
    degrees = zip(record.degrees_before, unpruned_degrees if is_before_pruning else record.degrees_after, strict=True)
    rows = {
        "weight": f"{record.weight_before:.3f} → {record.weight_after:.3f}",
        "cost": f"length {record.length_cost:.2f} − agreement {record.agreement:.2f}".replace("-", "−"),
        "degrees": ", ".join(f"{before:.1f} → {after:.1f}" for before, after in degrees),
    }
    if "d_max" in run.resolved_settings:
        lower, upper = _get_degree_bounds(state.update, endpoints)
        reason = _explain_weight(record, lower, upper, unpruned_degrees)
    else:
        reason = "The higher its cost relative to other edges, the faster its weight decays."
    if is_before_pruning:
        outcome = "reweighted"
    elif record.pruned:
        outcome, reason = "pruned", f"{_explain_pruning(record, state.update.w_min)} {reason}"
    else:
        outcome = "kept"
    return _format_card(f"{title}: {outcome} in iteration {record.iteration}", rows, reason)


def _format_card(title: str, rows: dict[str, str], reason: str) -> str:
    return f'<b>{title}</b><div class="gda-edge-card">{format_definition_list(rows)}<p>{reason}</p></div>'


def _get_degree_bounds(update: Update, endpoints: tuple[int, int]) -> np.ndarray:
    """Return the lower bounds and the upper bounds on the degrees of `endpoints`, with shape (2, 2)."""
    if update.node_bounds is None:
        return np.array([[update.d_min] * 2, [update.d_max] * 2])
    return update.node_bounds[:, list(endpoints)]


def _explain_pruning(record: EdgeUpdateRecord, w_min: float) -> str:
    if not w_min:
        return "Its weight reached zero."
    verb = "fell" if record.weight_before >= w_min else "is still"
    return f"Its weight {verb} below W<sup>min</sup> = {w_min:g}."


def _explain_weight(record: EdgeUpdateRecord, lower: np.ndarray, upper: np.ndarray, degrees: np.ndarray) -> str:
    """Name the cost term that moved the weight in `record`, and the active degree bound that opposed it, if any."""
    has_decreased = record.weight_after < record.weight_before or not record.weight_after
    if record.length_cost <= record.agreement:
        cause = "The label agreement of its endpoints exceeds its length cost"
        if has_decreased:
            cause += f", but d<sub>max</sub> = {upper[np.argmax(degrees - upper)]:.3g} caps an endpoint"
            return f"{cause}, where {record.cost_quantile:.0%} of edges cost less."
        return f"{cause}, but its weight could not rise far enough in one update." if record.pruned else f"{cause}."
    if record.agreement < 0:
        cause = "The labels of its endpoints disagree"
    else:
        cause = "Its length cost exceeds the label agreement of its endpoints"
    if record.pruned:
        return f"{cause}."
    if has_decreased:
        return f"{cause}, so its weight decreases."
    return f"{cause}, but an endpoint needs it to reach d<sub>min</sub> = {lower[np.argmin(degrees - lower)]:.3g}."
