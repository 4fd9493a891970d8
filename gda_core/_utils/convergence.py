"""The warning that an iterative solver issues when it stops at its iteration limit."""

import warnings


def warn_not_converged(solver_name: str, limit: str, residual: float, tolerance: float, advice: str) -> None:
    """Issue a `ConvergenceWarning` that names `limit`, such as "100 iterations", and the remaining `residual`."""
    from sklearn.exceptions import ConvergenceWarning  # importing scikit-learn takes about a second

    warnings.warn(
        f"{solver_name} did not converge within its limit of {limit}: "
        f"the residual is {residual:.2g} and the tolerance is {tolerance:.2g}. {advice}",
        ConvergenceWarning,
        stacklevel=2,
    )
