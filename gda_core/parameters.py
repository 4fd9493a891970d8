"""Parameter specifications, shared by validation, dashboard controls, links and the command line."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from gda_core.errors import ParameterError

_BOOLEAN_STRINGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Parameter:
    """The specification of one parameter: its name, type, range, default and help text.

    Parameters
    ----------
    name : str
        The keyword in Python, and the field name in links.
    label : str
        The caption of the parameter's control.
    help : str
        A one-sentence description.
    default : object
        The default value. None means that the value is derived from the data, and makes None a valid value.
    kind : {float, int, bool, str}, default=float
        The type of the value.
    low, high : float, default=None
        The inclusive bounds of the valid range. None means unbounded.
    slider : tuple of (float, float), default=None
        The part of the valid range that a slider covers.
    log : bool, default=False
        Whether the slider has a logarithmic scale.
    choices : tuple, default=()
        If not empty, the only valid values.

    Examples
    --------
    >>> decay = Parameter("decay", "Decay", "The factor applied to each weight.", 0.5, float, 0, 1, (0, 1))
    >>> decay.parse("0.25"), decay.allowed
    (0.25, 'a number from 0 to 1')
    """

    name: str
    label: str
    help: str
    default: Any
    kind: type = float
    low: float | None = None
    high: float | None = None
    slider: tuple[float, float] | None = None
    log: bool = False
    choices: tuple[Any, ...] = ()

    def check(self, value: Any) -> Any:
        """Validate `value` and convert it to `kind`.

        Parameters
        ----------
        value : object
            The value to validate.

        Returns
        -------
        object
            The converted value.

        Raises
        ------
        ParameterError
            If `value` has the wrong type or is out of range.
        """
        if value is None and self.default is None:
            return None
        if not self._is_valid(value):
            raise self._make_validation_error(value)
        return self.kind(value)

    def parse(self, text: str) -> Any:
        """Parse and validate a value from a link or the command line.

        Parameters
        ----------
        text : str
            The value as text. If `default` is None, "auto" means None.

        Returns
        -------
        object
            The value, as `kind`.

        Raises
        ------
        ParameterError
            If `text` is not a valid value.
        """
        token = text.strip().lower()
        if token == "auto" and self.default is None:
            return None
        if self.kind is str:
            return self.check(token if token in self.choices else text.strip())
        try:
            value = _BOOLEAN_STRINGS[token] if self.kind is bool else float(token)
        except (KeyError, ValueError):
            raise self._make_validation_error(text) from None
        return self.check(value)

    @property
    def allowed(self) -> str:
        """A description of the valid values, for messages."""
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        if self.kind in (bool, str):
            return "true or false" if self.kind is bool else "text"
        noun = "an integer" if self.kind is int else "a number"
        low, high = (f"{bound:,.10g}" if bound is not None else "" for bound in (self.low, self.high))
        if low and high:
            return f"{noun} from {low} to {high}"
        return f"{noun} of at least {low}" if low else f"{noun} of at most {high}" if high else noun

    def _is_valid(self, value: Any) -> bool:
        if self.kind is str:
            return isinstance(value, str) and (not self.choices or value in self.choices)
        if self.kind is bool:
            return getattr(value, "ndim", 0) == 0 and value in (True, False)
        if isinstance(value, bool) or not isinstance(value, Real):
            return False
        number: Any = value
        low, high = -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high
        return (
            low <= number <= high
            and abs(number) < 1e300
            and (self.kind is not int or number == int(number))
            and (not self.choices or number in self.choices)
        )

    def _make_validation_error(self, value: Any) -> ParameterError:
        title = self.name if self.label.lower() == self.name.replace("_", " ") else f"{self.label} ({self.name})"
        value_text = f"{value:g}" if isinstance(value, float) else repr(value) if isinstance(value, str) else str(value)
        return ParameterError(self.name, f"{title} must be {self.allowed}, not {value_text[:60]}.")


# fmt: off
N_NEIGHBORS = Parameter(
    "n_neighbors", "K", "The number of nearest neighbours of each node in the initial graph.",
    10, int, 1, 100_000, (1, 40),
)
N_COMPONENTS = Parameter(
    "n_components", "R", "The number of Fourier basis vectors in the label function; by default, one per class.",
    None, int, 1, 100_000, (1, 40),
)
MU = Parameter(
    "mu", "μ", "The penalty on the difference between the source's and the target's Fourier coefficients.",
    0.1, float, 1e-9, 1e9, (1e-4, 10), log=True,
)
D_MIN = Parameter(
    "d_min", "d_min", "The minimum degree (total edge weight) of a node; by default, derived from the initial graph.",
    None, float, 0, 1e6, (0, 20),
)
D_MAX = Parameter(
    "d_max", "d_max", "The maximum degree (total edge weight) of a node; by default, derived from the initial graph.",
    None, float, 1e-6, 1e6, (0, 20),
)
W_MIN = Parameter(
    "w_min", "W^min", "Edges whose weight is below this threshold are pruned after each weight update.",
    0.05, float, 0, 1, (0, 1),
)
MAX_ITER = Parameter(
    "max_iter", "Iterations", "The number of times that the weights are updated and pruned.",
    10, int, 0, 1000, (0, 30),
)
UPDATE = Parameter(
    "update", "Update", "Exact solves the linear program for the weights; gradual takes one step towards its solution.",
    "gradual", str, choices=("gradual", "exact"),
)
ALIGNMENT = Parameter(
    "alignment", "Alignment", "How the target's Fourier basis is aligned with the source's before the transfer.",
    "rotation", str, choices=("rotation", "sign", "none"),
)
MU_S = Parameter(
    "mu_s", "μ_s", "The cost of edge length in the source graph, relative to the label agreement of the endpoints.",
    3.0, float, 0, 1e4, (0.01, 100), log=True,
)
MU_T = Parameter(
    "mu_t", "μ_t", "The cost of edge length in the target graph, relative to the label agreement of the endpoints.",
    3.0, float, 0, 1e4, (0.01, 100), log=True,
)
STEP = Parameter(
    "step", "Step", "The step size of a gradual weight update.",
    0.3, float, 1e-4, 100, (0.001, 10), log=True,
)
SKIP_OUTLIERS = Parameter(
    "skip_outliers", "Skip outliers", "With R automatic, leave tiny components and outliers out of the Fourier basis.",
    True, bool,
)
SCALE_COSTS = Parameter(
    "scale_costs", "Scale costs", "Divide edge lengths and label agreements by their means, which removes their units.",
    True, bool,
)
SYMMETRIC = Parameter(
    "symmetric", "Symmetric W", "Give each edge one weight; otherwise, one per direction, with bounds on the row sums.",
    True, bool,
)
SOFT_BOUNDS = Parameter(
    "soft_bounds", "Soft bounds", "If the degree bounds cannot be met, minimise the violation instead of stopping.",
    True, bool,
)
ADAPTIVE_BOUNDS = Parameter(
    "adaptive_bounds", "Adaptive bounds", "Adapt the automatic degree bounds to each node's initial degree.",
    True, bool,
)
FALLBACK = Parameter(
    "fallback", "Fallback", "Keep SDA's prediction unless the learnt graph improves it; auto needs adaptive bounds.",
    "auto", str, choices=("auto", "always", "never"),
)
VARIANT = Parameter(
    "variant", "Preset", "Paper runs the algorithm as printed: it overrides every setting that departs from the paper.",
    "default", str, choices=("default", "paper"),
)
LABELS_PER_CLASS = Parameter(
    "labels_per_class", "Labels per class", "The number of labelled target nodes in each class.",
    3, int, 0, 1_000_000, (0, 20),
)
SEED = Parameter(
    "seed", "Seed", "The random seed; the same seed gives the same result.",
    0, int, 0, 2**32 - 1, (0, 99),
)
# fmt: on

VARIANT_SETTINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "alignment": "none",
        "skip_outliers": False,
        "update": "exact",
        "scale_costs": False,
        "symmetric": False,
        "soft_bounds": False,
        "adaptive_bounds": False,
        "fallback": "never",
    },
}
"""The parameter values that each choice of `VARIANT` overrides."""
