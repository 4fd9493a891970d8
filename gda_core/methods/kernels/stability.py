"""The stability bound on Tikhonov regularisation's generalisation (You, equations 20 and 21)."""

import math
from dataclasses import dataclass

from gda_core.errors import ParameterError
from gda_core.inequality import Inequality, compute_log10


@dataclass(frozen=True, kw_only=True)
class StabilityBound(Inequality):
    """The stability bound on the generalisation gap, as returned by `Tikhonov.stability_bound`.

    With probability 1 − δ over k random labels, ``|R_k − R| ≤ β + √(2 log(2/δ) / k) (kβ + (K + M)²)``, where
    β = 3M√(tk) / (kγλ₂ − t)² + 4M / (kγλ₂ − t). M bounds the labels, K bounds the estimate, and t is the maximum number
    of times that a node is sampled. These are equations (20) and (21) of You's survey. The survey prints K + M
    unsquared, but only its square bounds a squared loss.

    Parameters
    ----------
    value : float or None
        The gap between the mean squared loss on the labels, R_k, and on all nodes, R. None without true classes.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.
    fiedler_value : float
        The second smallest eigenvalue λ₂ of the smoothness matrix.
    margin : float
        The product kγλ₂, which must exceed t.
    beta : float or None
        The stability β, or None if `margin` does not exceed t.

    Examples
    --------
    >>> from gda_core import Tikhonov, load_dataset
    >>> bound = Tikhonov(gamma=100).fit(load_dataset("gaussians").reveal(10).target).stability_bound()
    >>> bound.margin > 1, bound.unmet
    (True, ())
    """

    fiedler_value: float
    margin: float
    beta: float | None


def compute_stability_bound(
    *,
    n_labels: int,
    gamma: float,
    fiedler_value: float,
    label_bound: float,
    estimate_bound: float,
    delta: float = 0.05,
    multiplicity: int = 1,
) -> StabilityBound:
    """Evaluate `StabilityBound` for k = `n_labels`, M = `label_bound`, K = `estimate_bound` and t = `multiplicity`."""
    if not 0 < delta < 1:
        raise ParameterError("delta", f"δ (delta) must be strictly between 0 and 1, not {delta}.")
    k, t, margin = n_labels, multiplicity, n_labels * gamma * fiedler_value
    unmet = [] if k > 4 else [f"The bound needs more than 4 labels, and there are {k}."]
    if margin <= t:
        remedy = (
            f"increase γ (gamma) above {t / (k * fiedler_value):.3g}"
            if fiedler_value > 0
            else "the graph is disconnected"
        )
        unmet.append(f"The bound needs kγλ₂ > {t}, and kγλ₂ is {margin:.3g}: {remedy}.")
        return StabilityBound(
            value=None, log10_bound=None, unmet=tuple(unmet), fiedler_value=fiedler_value, margin=margin, beta=None
        )
    beta = label_bound * (3 * math.sqrt(t * k) / (margin - t) + 4) / (margin - t)
    bound = beta + math.sqrt(2 * math.log(2 / delta) / k) * (k * beta + (estimate_bound + label_bound) ** 2)
    return StabilityBound(
        value=None,
        log10_bound=compute_log10(bound),
        unmet=tuple(unmet),
        fiedler_value=fiedler_value,
        margin=margin,
        beta=beta,
    )
