"""The exceptions raised for invalid user input. Interfaces show their messages unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Invalid data or settings. The message names the cause.

    Examples
    --------
    >>> from gda_core import Domain
    >>> Domain([[0.0], [1.0]], [0, 1, 1])
    Traceback (most recent call last):
    gda_core.errors.InputError: There are 2 nodes but 3 labels in y. Mark unknown labels with -1 or None.
    """


class ParameterError(InputError):
    """A parameter value outside its valid range.

    Parameters
    ----------
    parameter : str
        The name of the parameter, kept in the attribute `parameter`.
    message : str
        The value received and the values allowed.

    Examples
    --------
    >>> from gda_core.parameters import W_MIN
    >>> try:
    ...     W_MIN.check(2)
    ... except ParameterError as error:
    ...     print(error.parameter, "|", error)
    w_min | W^min (w_min) must be a number from 0 to 1, not 2.
    """

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message)
        self.parameter = parameter

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.parameter, str(self))


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Start the message of each `InputError` that the block raises with `prefix`, the name of the invalid input."""
    try:
        yield
    except InputError as error:
        error.args = (f"{prefix}: {error}",)
        raise
