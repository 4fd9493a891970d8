"""The `DataSet` declaration, its errors, and the options that generated data sets share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gda_core.data.domain import Domain
from gda_core.errors import InputError, ParameterError
from gda_core.parameters import Parameter

MAX_NODES = 20_000

ProgressCallback = Callable[[int, int], None]

DATA_SEED = Parameter(
    name="data_seed",
    label="Sample",
    help="The seed of the random sample.",
    default=0,
    kind=int,
    low=0,
    high=2**31 - 1,
    slider=(0, 20),
)


class DownloadNeeded(InputError):
    """Raised when a data set's file is not on this computer. The message says how to obtain it.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> try:
    ...     task = load_dataset("coil20")
    ... except DownloadNeeded:
    ...     task = load_dataset("turntable")
    """


class DownloadError(InputError):
    """Raised when a download fails or has the wrong checksum. The message says how to supply the file manually.

    Examples
    --------
    >>> issubclass(DownloadError, InputError)
    True
    """


@dataclass(frozen=True)
class DataSet:
    """A pair of domains that `load_dataset`, sweeps and the dashboard open by name.

    Parameters
    ----------
    name : str
        Identifier in links and on the command line.
    title : str
        Display name.
    description : str
        One or two sentences for the dashboard.
    parameters : tuple of Parameter
        The data set's options.
    settings : mapping of str to object
        Tuned method parameters, `labels_per_class`, `seed`, and the `method` that the dashboard opens with. They become
        `Task.settings`.
    make : callable
        ``make(**options)`` returns the source and the target `Domain`, both fully labelled.
    missing : callable, default=None
        For a data set that is read from a file: ``missing()`` returns instructions for obtaining the file, or
        None if it is present.
    download : callable, default=None
        ``download(progress)`` fetches the file, calling ``progress(downloaded_bytes, total_bytes)``.
    has_common_axes : bool, default=False
        Whether the dashboard draws both domains in one coordinate range, which makes an offset between them visible.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> def make(size):
    ...     return tuple(Domain(*make_circles(size, random_state=seed)) for seed in (0, 1))
    >>> circles = DataSet("circles", "Two circles", "Concentric rings.", (size_option(300),), {}, make)
    >>> circles.validate_options({})
    {'size': 300}
    """

    name: str
    title: str
    description: str
    parameters: tuple[Parameter, ...]
    settings: Mapping[str, Any]
    make: Callable[..., tuple[Domain, Domain]]
    missing: Callable[[], str | None] | None = None
    download: Callable[[ProgressCallback | None], object] | None = None
    has_common_axes: bool = False

    def validate_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Validate option values and fill in the defaults.

        Parameters
        ----------
        options : mapping of str to object
            Values of any of `parameters`, by name.

        Returns
        -------
        dict
            The value of every option.

        Raises
        ------
        ParameterError
            If a name is unknown or a value is out of range.
        """
        names = [parameter.name for parameter in self.parameters]
        for name in options:
            if name not in names:
                hint = f"Its options are {', '.join(names)}." if names else "It has no options."
                raise ParameterError(name, f"The data set {self.name} has no option {name!r}. {hint}")
        return {p.name: p.check(options.get(p.name, p.default)) for p in self.parameters}


def size_option(default: int) -> Parameter:
    """Declare the `size` option: the number of points in each domain, from 20 to 20,000.

    Parameters
    ----------
    default : int
        The option's default value.

    Returns
    -------
    Parameter
        An entry for `DataSet.parameters`.

    Examples
    --------
    >>> size_option(300).parse("1000")
    1000
    """
    return Parameter(
        name="size",
        label="Points",
        help="The number of points in each domain.",
        default=default,
        kind=int,
        low=20,
        high=MAX_NODES,
        slider=(50, MAX_NODES),
        log=True,
    )


def make_float_option(name: str, label: str, help: str, default: float, low: float, high: float) -> Parameter:
    """Declare a float option whose slider covers its whole valid range, `low` to `high`."""
    return Parameter(
        name=name, label=label, help=help, default=default, kind=float, low=low, high=high, slider=(low, high)
    )
