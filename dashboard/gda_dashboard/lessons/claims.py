"""Parse a step's claims, such as `after.error < 0.5 * before.error`, with regular expressions and without `eval`."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from gda_core.errors import InputError

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "<": operator.lt, ">": operator.gt}
_NUMBER_PATTERN = r"(\d+\.?\d*(?:e-?\d+)?)"
_CONSTANT_TERM = re.compile(_NUMBER_PATTERN + r"\s*(%?)")
_VARIABLE_TERM = re.compile(rf"(?:{_NUMBER_PATTERN}\s*\*\s*)?((?:before|after)\.[\w.]+)")


class Term(NamedTuple):
    """`factor` times the value called `name`, or the constant `factor` if `name` is None."""

    factor: float
    name: str | None = None


class Claim(NamedTuple):
    """A comparison of two terms. `comparison` is a key of `COMPARISONS`, and `text` is the unparsed claim."""

    text: str
    left: Term
    comparison: str
    right: Term

    @property
    def value_names(self) -> list[str]:
        return [term.name for term in (self.left, self.right) if term.name]

    def evaluate(self, get_value: Callable[[str], object]) -> bool:
        """Return whether the claim is true. It is false if `get_value` returns a non-number for one of its names."""
        operands = []
        for factor, name in (self.left, self.right):
            value = get_value(name) if name else 1
            if not isinstance(value, int | float):
                return False
            operands.append(factor * value)
        return COMPARISONS[self.comparison](*operands)


def parse_claim(text: str) -> Claim:
    """Parse `text` as two terms around one comparison operator, or raise an InputError."""
    tokens = re.split(f"({'|'.join(COMPARISONS)})", text)
    left, right = (_parse_term(token.strip()) for token in (tokens[0], tokens[-1]))
    if len(tokens) != 3 or left is None or right is None:
        raise InputError(
            f"The check {text!r} must compare two numbers with one of {', '.join(COMPARISONS)}, "
            "as in 'after.error < 0.5 * before.error' or 'before.error > 30%'."
        )
    return Claim(text, left, tokens[1], right)


def _parse_term(text: str) -> Term | None:
    if match := _CONSTANT_TERM.fullmatch(text):
        return Term(float(match[1]) / (100 if match[2] else 1))
    if match := _VARIABLE_TERM.fullmatch(text):
        return Term(float(match[1] or 1), match[2])
    return None
