"""The declarations of the page's settings, and an immutable, validated set of their values."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gda_core.errors import ParameterError
from gda_core.parameters import LABELS_PER_CLASS, SEED, Parameter
from gda_core.registry import (
    DEFAULT_METHOD,
    PAPER_METHOD,
    get_method_class,
    list_method_names,
    merge_dataset_settings,
    resolve_method_name,
)
from gda_core.sweep.parameters import TARGET_FRACTION
from gda_dashboard.model.catalogue import USER_PREFIX, DatasetEntry
from gda_dashboard.model.panel_names import TABS

# The stages of an iteration, in execution order. Iteration 0 has only the last two.
STAGES = ("weights", "prune", "basis", "labels")
_CLASS_ONLY_TABS = ("kernels", "review")


def _make_choice_parameter(
    name: str, label: str, help: str, choices: tuple[str, ...], default: str | None = None
) -> Parameter:
    return Parameter(name=name, label=label, help=help, default=default or choices[0], kind=str, choices=choices)


def _make_boolean_parameter(name: str, label: str, help: str) -> Parameter:
    return Parameter(name=name, label=label, help=help, default=False, kind=bool)


def make_method_parameter(continuous: bool = False) -> Parameter:
    """Return the `method` parameter. Its choices are the currently registered methods that record a history."""
    help = "The adaptation method. The controls below are its parameters."
    names = list_method_names(has_history=True, is_negative_control=False, is_regressor=continuous)
    return _make_choice_parameter("method", "method", help, names, resolve_method_name(PAPER_METHOD, continuous))


SHUFFLE_SOURCE = _make_boolean_parameter(
    "shuffle_source",
    "shuffle the source",
    "Permutes the source's features against its labels. The remaining accuracy is not due to transfer.",
)
LABELS = Parameter(
    name="labels", label="label overrides", help="Target labels that the user set or hid.", default="{}", kind=str
)
ITERATION = Parameter(
    name="iteration",
    label="iteration",
    help="The displayed iteration. Iteration 0 is the starting graph.",
    default=None,
    kind=int,
    low=0,
    high=10**6,
)
STAGE = _make_choice_parameter("stage", "stage", "The stage of the iteration that is shown.", STAGES, "labels")
BY_STAGE = _make_boolean_parameter("by_stage", "by stage", "Steps through the four stages of each iteration.")
PACE = _make_choice_parameter("pace", "pace", "How many steps Play shows each second.", ("15/s", "4/s", "1/s"), "4/s")
COLOUR = _make_choice_parameter(
    "colour",
    "colour",
    "Colours nodes by predicted class, by true class, by Fourier vector, by confidence, or by novelty.",
    ("prediction", "class", "vector", "confidence", "novelty"),
)
REAL_COLOUR = replace(
    COLOUR,
    help="Colours nodes by predicted value, by true value (class), by Fourier vector, or by residual.",
    choices=("prediction", "class", "vector", "residual"),
)
REAL_LABEL_COUNT = replace(LABELS_PER_CLASS, label="Labels", help="The number of labelled target nodes.")
LAYOUT = _make_choice_parameter(
    "layout",
    "layout",
    "Places nodes at the data's coordinates, by their features alone, or at their coordinates in the current basis.",
    ("data", "features", "spectral"),
)
CELL = Parameter(
    name="cell",
    label="confusion cell",
    help="The marked cell of the confusion matrix, as TRUE:PREDICTED.",
    default="",
    kind=str,
)
VECTOR = Parameter(
    name="vector",
    label="Fourier vector k",
    help="The Fourier vector to draw. The first is the smoothest.",
    default=2,
    kind=int,
    low=1,
    high=10**6,
    slider=(1, 10),
)
SHOWN_CLASS = Parameter("shown_class", "class", "The class whose label function is drawn.", 0, int, 0, 10**6)
DOMAIN = _make_choice_parameter("side", "graph", "The domain whose edges are shown.", ("target", "source"))
THREE_D = _make_boolean_parameter("three_d", "3-D", "Draws three-dimensional data in a view that you can rotate.")
TAB = _make_choice_parameter("tab", "tab", "The open tab.", tuple(TABS))
PROJECTOR = _make_boolean_parameter("projector", "projector", "Uses a large font.")
HIDE = Parameter(name="hide", label="hidden controls", help="Comma-separated names.", default="", kind=str)
SELECTION = Parameter(
    name="selection", label="selection", help="A node or an edge, as target:4 or target:4:9.", default="", kind=str
)
PIN = Parameter(name="pin", label="pinned run", help="The link of the run to compare with.", default="", kind=str)

LABEL_PARAMETERS = (LABELS_PER_CLASS, SEED, TARGET_FRACTION, SHUFFLE_SOURCE, LABELS)
VIEW_PARAMETERS = (
    ITERATION,
    STAGE,
    BY_STAGE,
    PACE,
    COLOUR,
    LAYOUT,
    CELL,
    VECTOR,
    SHOWN_CLASS,
    DOMAIN,
    THREE_D,
    TAB,
    PROJECTOR,
    HIDE,
    SELECTION,
    PIN,
)
# Settings that locate the view within one run. They are in links, but are not stored and are no undo steps.
POSITION_SETTINGS = (ITERATION.name, STAGE.name, SELECTION.name, CELL.name)


class Selection(NamedTuple):
    """A node of the source, the target or the pinned target, or the edge from `node` to `neighbor`."""

    domain_name: str
    node: int
    neighbor: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)

    @classmethod
    def parse(cls, text: str) -> "Selection | None":
        """Parse `text`, such as "target:4" or "target:4:9". Return None if it is empty."""
        if not text:
            return None
        if not re.fullmatch(r"(source|target|pinned)(:[0-9]{1,9}){1,2}", text):
            raise ParameterError(
                SELECTION.name,
                f"selection must be a node such as target:4 or an edge such as target:4:9, not {text[:60]!r}.",
            )
        domain_name, *nodes = text.split(":")
        return cls(domain_name, *map(int, nodes))


@dataclass(frozen=True, eq=False)
class Settings:
    """The value of each setting: the user's (`overrides`), else the data set's, else the parameter's default."""

    entries: Mapping[str, DatasetEntry]
    dataset: str
    overrides: Mapping[str, Any] = field(default_factory=dict)
    tab_parameters: Mapping[str, Parameter] = field(default_factory=dict)

    @property
    def entry(self) -> DatasetEntry:
        return self.entries[self.dataset]

    @property
    def method(self) -> str:
        name = self.overrides.get("method", self.entry.settings.get("method", PAPER_METHOD))
        return resolve_method_name(name, self.entry.is_continuous)

    @property
    def method_parameters(self) -> tuple[Parameter, ...]:
        return get_method_class(self.method).parameters

    @property
    def persistent_values(self) -> dict[str, Any]:
        """The user's values that are independent of the data, and persist when the data set changes."""
        names = (TAB.name, PROJECTOR.name, HIDE.name, PACE.name, PIN.name)
        return {name: value for name, value in self.overrides.items() if name in names or "." in name}

    @cached_property
    def run_parameters(self) -> dict[str, Parameter]:
        """The settings that a run depends on."""
        dataset = _make_choice_parameter("dataset", "data set", self.entry.description, tuple(self.entries))
        method_parameters = (make_method_parameter(self.entry.is_continuous), *self.method_parameters)
        label_parameters = (*LABEL_PARAMETERS, REAL_LABEL_COUNT) if self.entry.is_continuous else LABEL_PARAMETERS
        return {p.name: p for p in (dataset, *self.entry.parameters, *method_parameters, *label_parameters)}

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        view_parameters = (*VIEW_PARAMETERS, REAL_COLOUR) if self.entry.is_continuous else VIEW_PARAMETERS
        return {**self.run_parameters, **{p.name: p for p in view_parameters}, **self.tab_parameters}

    @cached_property
    def values(self) -> dict[str, Any]:
        merged = merge_dataset_settings(
            self.method, self.entry.settings, {**self.overrides, "dataset": self.dataset, "method": self.method}
        )
        return {name: merged.get(name, parameter.default) for name, parameter in self.parameters.items()}

    @property
    def run_values(self) -> dict[str, Any]:
        return self.get_values(tuple(self.run_parameters.values()))

    def get_values(self, parameters: tuple[Parameter, ...]) -> dict[str, Any]:
        """Return the values of `parameters`, by name."""
        return {parameter.name: self.values[parameter.name] for parameter in parameters}

    def with_changes(self, changes: Mapping[str, Any], reset: bool = False, from_text: bool = False) -> "Settings":
        """Return a copy with `changes` applied, or raise a ParameterError.

        `reset`, or a change of data set, first restores the data set's settings. `from_text` parses string values.
        """
        settings, changes = self, dict(changes)
        dataset = self._check_dataset(changes.pop("dataset", self.dataset))
        if reset or dataset != self.dataset:
            settings = replace(self, dataset=dataset, overrides=self.persistent_values)
        if "method" in changes:
            continuous, method = settings.entry.is_continuous, changes.pop("method")
            if continuous and method in make_method_parameter().choices:
                method = resolve_method_name(None if method == DEFAULT_METHOD else method, continuous)
            method = make_method_parameter(continuous).check(method)
            settings = replace(settings, overrides={**settings.overrides, "method": method})
        checked = {name: settings._check_value(name, value, from_text) for name, value in changes.items()}
        settings = replace(settings, overrides={**settings.overrides, **checked})
        if settings.entry.is_continuous and (tab := settings.overrides.get(TAB.name)) in _CLASS_ONLY_TABS:
            if dataset == self.dataset:
                raise ParameterError(TAB.name, f"The {TABS[tab]} tab needs classes, but these labels are real values.")
            return replace(settings, overrides={**settings.overrides, TAB.name: TAB.default})
        return settings

    def _check_dataset(self, name: object) -> str:
        if isinstance(name, str) and name not in self.entries and name.startswith(USER_PREFIX):
            raise ParameterError(
                "dataset",
                f"dataset {name[:60]!r} is a user's own data, which links do not contain and this browser does not "
                "store. Load it in My data.",
            )
        return self.parameters["dataset"].check(name)

    def _check_value(self, name: str, value: Any, from_text: bool) -> Any:
        if name not in self.parameters:
            if from_text and is_tab_setting(name):
                return value  # State.declare validates it when its tab is built.
            raise ParameterError(name, f"There is no setting named {name!r} for this data set and method.")
        parameter = self.parameters[name]
        value = parameter.parse(value) if from_text else parameter.check(value)
        if name == LABELS.name:
            read_labels(value)
        if name == SELECTION.name:
            Selection.parse(value)
        return value


def is_tab_setting(name: str) -> bool:
    """Return whether `name` has the form TAB.PARAMETER."""
    return "." in name and name.partition(".")[0] in TABS


def read_labels(text: str) -> dict[int, Any]:
    """Parse the JSON label overrides in `text` into a label by node index. None hides a label."""
    try:
        return {int(node): check_label(label) for node, label in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError):
        message = f'labels must be a JSON object such as {{"12": "cat", "40": null}}, not {text[:60]!r}.'
        raise ParameterError(LABELS.name, message) from None


def check_label(label: Any) -> Any:
    """Return `label` as a Python scalar, or raise a ParameterError if it is not a string, a number or None."""
    label = label.item() if isinstance(label, np.generic) else label
    if label is None or isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)):
        return label
    raise ParameterError(LABELS.name, f"A label must be a string or a finite number, not {str(label)[:60]}.")


def write_labels(labels: Mapping[int, Any]) -> str:
    """Serialize `labels` as the JSON text that `read_labels` parses."""
    return json.dumps(dict(sorted(labels.items())), separators=(",", ":"), default=lambda label: label.item())
