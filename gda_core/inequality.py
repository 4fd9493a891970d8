"""A measured quantity and its theoretical upper bound."""

import math
from dataclasses import dataclass

TOLERANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Inequality:
    """The inequality `value` ≤ `bound`, which is guaranteed if `unmet` is empty.

    The bound is stored as a logarithm because it can overflow a float.

    Parameters
    ----------
    value : float or None
        The measured left-hand side, or None if it cannot be evaluated.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.

    Examples
    --------
    >>> inequality = Inequality(value=3.0, log10_bound=1.0)
    >>> inequality.bound, inequality.holds
    (10.0, True)
    """

    value: float | None
    log10_bound: float | None
    unmet: tuple[str, ...] = ()

    @property
    def bound(self) -> float | None:
        """The right-hand side; infinite from 10³⁰⁸, and None if it cannot be evaluated."""
        if self.log10_bound is None:
            return None
        return 10.0**self.log10_bound if self.log10_bound < 308 else math.inf

    @property
    def holds(self) -> bool | None:
        """Whether `value` ≤ `bound` up to rounding error; None if either is None."""
        if self.value is None or self.bound is None:
            return None
        return self.value <= self.bound * (1 + TOLERANCE) + TOLERANCE


def compute_log10(number: float) -> float:
    """Return the base-10 logarithm of `number`, or −∞ if it is not positive."""
    return math.log10(number) if number > 0 else -math.inf
