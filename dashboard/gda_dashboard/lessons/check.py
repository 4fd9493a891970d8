"""Run a lesson step and evaluate its claims."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gda_core.errors import InputError
from gda_dashboard.lessons.lesson import Step
from gda_dashboard.lessons.measures import compute_value
from gda_dashboard.lessons.scene import solve_step


class CheckResult(NamedTuple):
    """The outcome of one check: whether it `holds`, and a `text` with the claim and its measured values."""

    holds: bool
    text: str


def check_step(step: Step) -> Iterator[CheckResult]:
    """Yield one result per claim of `step`, and a failed result for each missing value or input error."""
    try:
        scenes = solve_step(step)
        get_value = partial(compute_value, scenes=scenes | {"now": scenes["before"]})
        for name in step.value_names:
            if get_value(name) is None:
                yield CheckResult(False, f"{name} has no value in this scene")
        for claim in step.claims:
            values = ", ".join(f"{name} = {_format_value(get_value(name))}" for name in claim.value_names)
            yield CheckResult(claim.evaluate(get_value), f"{claim.text}  ({values})")
    except InputError as error:
        yield CheckResult(False, str(error))


def _format_value(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
