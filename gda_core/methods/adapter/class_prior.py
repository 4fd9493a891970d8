"""The parameters by which a user states the target's classes or their proportions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gda_core.data.labels import format_truncated_list
from gda_core.data.problem import Problem
from gda_core.errors import ParameterError
from gda_core.methods.adapter.label_shift import LabelShift
from gda_core.parameters import Parameter


@dataclass(frozen=True)
class _ClassParameter(Parameter):
    """A parameter that is comma-separated text in links and on the command line, and may be a collection in Python."""

    def check(self, value: Any) -> Any:
        if value is None or isinstance(value, str):
            return (value or "").strip()
        if not isinstance(value, Iterable):
            raise self._make_validation_error(value)
        return dict(value.items()) if hasattr(value, "items") else list(value)


CLASS_PRIOR = _ClassParameter(
    "class_prior",
    "Class prior",
    "The target's class proportions, if known, as in 'ill=0.7, healthy=0.3'; by default, they are estimated.",
    "",
    str,
)
TARGET_CLASSES = _ClassParameter(
    "target_classes",
    "Target classes",
    "The classes that occur in the target, if known, as in 'cat, dog'; by default, any class may occur.",
    "",
    str,
)


class ClassPrior(NamedTuple):
    """What is known about the target's classes before the fit.

    `allowed_mask` and `proportions`, which may be None, come from the user. `new_class_mask` marks the classes that
    the source lacks; in `source_proportions`, each counts as a class of average size.
    """

    allowed_mask: np.ndarray
    proportions: np.ndarray | None
    new_class_mask: np.ndarray
    source_proportions: np.ndarray
    reference_proportions: np.ndarray | None
    """The proportions that predictions are matched to: the user's, or else the source's if it has the same classes."""

    def make_label_shift(self) -> LabelShift:
        """Return the posterior for known `proportions`. The probability of a shift grows with their divergence."""
        proportions = self.source_proportions if self.proportions is None else self.proportions
        probability = min(1.0, float(np.abs(proportions / self.source_proportions - 1).max()) * 2)
        return self.restrict(LabelShift(proportions, probability, np.ones(len(proportions))))

    def restrict(self, label_shift: LabelShift) -> LabelShift:
        """Condition `label_shift` on `allowed_mask`."""
        if self.allowed_mask.all():
            return label_shift
        proportions = (label_shift.proportions + 1e-9) * self.allowed_mask
        return LabelShift(proportions / proportions.sum(), 1.0, label_shift.presence * self.allowed_mask)


def resolve_class_prior(problem: Problem, settings: Mapping[str, Any]) -> ClassPrior:
    """Validate the class parameters in `settings` against the classes and labels of `problem`."""
    allowed_mask, proportions = np.ones(len(problem.classes), bool), None
    if names := settings[TARGET_CLASSES.name]:
        allowed_mask[:] = False
        for name in names.split(",") if isinstance(names, str) else names:
            allowed_mask[_find_class_index(TARGET_CLASSES, name, problem.classes)] = True
        _check_labels_are_allowed(TARGET_CLASSES, allowed_mask, problem)
    if prior := settings[CLASS_PRIOR.name]:
        proportions = _parse_proportions(prior, problem.classes) * allowed_mask
        if not proportions.any():
            raise ParameterError(CLASS_PRIOR.name, "class_prior must be positive for at least one allowed class.")
        allowed_mask, proportions = proportions > 0, proportions / proportions.sum()
        _check_labels_are_allowed(CLASS_PRIOR, allowed_mask, problem)
    counts = problem.source.count_labels(len(problem.classes))
    new_class_mask = counts == 0
    counts = np.where(new_class_mask, counts.mean(), counts)
    source_proportions = counts / counts.sum()
    has_same_classes = problem.has_source and allowed_mask.all() and not new_class_mask.any()
    reference = source_proportions if proportions is None and has_same_classes else proportions
    return ClassPrior(allowed_mask, proportions, new_class_mask, source_proportions, reference)


def _parse_proportions(prior: Any, classes: np.ndarray) -> np.ndarray:
    """Convert `prior` to one weight per class. A class that it omits gets 0."""
    if isinstance(prior, str):
        items = prior.split(",")
        prior = (
            [item.rpartition("=")[::2] for item in items] if "=" in prior else list(_pair_with_classes(items, classes))
        )
    else:
        prior = list(prior.items() if isinstance(prior, dict) else _pair_with_classes(prior, classes))
    proportions = np.zeros(len(classes))
    for name, value in prior:
        try:
            weight = float(value)
        except (TypeError, ValueError):
            weight = np.nan
        if not 0 <= weight < np.inf:
            raise ParameterError(CLASS_PRIOR.name, f"class_prior must hold non-negative numbers, not {value!r}.")
        proportions[_find_class_index(CLASS_PRIOR, name, classes)] = weight
    return proportions


def _pair_with_classes(values: list[Any], classes: np.ndarray) -> Iterable[tuple[Any, Any]]:
    """Pair each of `classes` with one of `values`."""
    if len(values) != len(classes):
        raise ParameterError(
            CLASS_PRIOR.name,
            f"class_prior has {len(values):,} values, but there are {len(classes):,} classes: "
            f"{format_truncated_list(classes)}. Give one value per class, or class=value pairs.",
        )
    return zip(classes, values, strict=True)


def _find_class_index(parameter: Parameter, name: Any, classes: np.ndarray) -> int:
    for index, candidate in enumerate(classes.tolist()):
        if candidate == name or str(name).strip() in (str(candidate), str(candidate).removesuffix(".0")):
            return index
    raise ParameterError(
        parameter.name,
        f"{parameter.name} names {str(name).strip()!r}, but the classes are {format_truncated_list(classes)}.",
    )


def _check_labels_are_allowed(parameter: Parameter, allowed_mask: np.ndarray, problem: Problem) -> None:
    excluded_classes = problem.classes[~allowed_mask & (problem.target.count_labels(len(allowed_mask)) > 0)]
    if len(excluded_classes):
        raise ParameterError(
            parameter.name,
            f"{parameter.name} excludes the class {format_truncated_list(excluded_classes)}, which has a target label.",
        )
