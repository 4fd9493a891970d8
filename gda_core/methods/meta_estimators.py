"""Rejection of the calls from scikit-learn's meta-estimators that would give a wrong result without an error.

A Pipeline or a search passes its estimator the same arguments as a direct call does, and scikit-learn has no public
way to identify the caller, so these checks read the call stack.
"""

import inspect
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gda_core.errors import InputError
from gda_core.methods.scored_rows import match_labels

_SEARCH_MODULE = "sklearn.model_selection._search"
_SPLITTER_ADVICE = "Use cv=TargetKFold(sample_domain=...) from gda_core.model_selection"


def check_pipeline_call() -> None:
    """Raise `InputError` if the caller is a Pipeline with transformers, which it does not apply to `source`."""
    for module_name, variables in _iter_frames("sklearn.pipeline"):
        if not isinstance(pipeline := variables.get("self"), sys.modules[module_name].Pipeline):
            continue
        step_names = [name for name, step in pipeline.steps[:-1] if step not in (None, "passthrough")]
        if step_names and "source" not in (pipeline.transform_input or ()):
            raise InputError(
                f"A Pipeline applies its steps ({', '.join(step_names)}) to X but not to source, so the domains would "
                "have different features. Stack both domains in X and y, and pass sample_domain in place of source."
            )


def check_search_call(classes: np.ndarray | None, is_stacked: bool) -> None:
    """Raise `InputError` if the caller would score the wrong rows, or refits a candidate that has no score.

    `classes` is None for a regressor.
    """
    is_fold = False
    for module_name, variables in _iter_frames("sklearn.utils.parallel", _SEARCH_MODULE):
        if module_name != _SEARCH_MODULE and {"test", "scorer"} <= variables.get("kwargs", {}).keys():
            _check_fold(variables["kwargs"], variables["args"], is_stacked, classes)
            is_fold = True
        # A search turns the error of a fold into a NaN score. If all its means are NaN, it refits the first candidate.
        elif not is_fold and np.isnan(getattr(variables.get("self"), "best_score_", 0)):
            raise InputError(
                "No candidate of the search has a score on every fold, so best_params_ is arbitrary. Each test fold "
                f"must hold labelled target rows. {_SPLITTER_ADVICE}; error_score='raise' shows a fold's error."
            )


def _iter_frames(*module_names: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Yield the module name and the local variables of each calling frame in `module_names`, innermost first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if (module_name := frame.f_globals.get("__name__", "")) in module_names:
            yield module_name, frame.f_locals


def _check_fold(
    keywords: Mapping[str, Any], arguments: tuple[Any, ...], is_stacked: bool, classes: np.ndarray | None
) -> None:
    """Check the `keywords` and `arguments` (estimator, X, y) of scikit-learn's call that fits and scores one fold."""
    scorers = getattr(keywords["scorer"], "_scorers", {"": keywords["scorer"]}).values()
    # The scorers that scikit-learn makes from a metric compare every row, whereas `score` and TargetScorer select.
    uses_metric = any(hasattr(scorer, "_score_func") for scorer in scorers)
    source_advice = "enable scikit-learn's metadata routing and use the default scorer or TargetScorer"
    folds = [("test", _SPLITTER_ADVICE)]
    # The default scorer calls `score`, which recognizes the rows of its own fit.
    if keywords.get("return_train_score") and not all(hasattr(scorer, "_estimator") for scorer in scorers):
        folds.append(("train", "Use the default scorer"))
    y = arguments[2] if len(arguments) > 2 else keywords.get("y")
    for fold_name, advice in folds:
        rows = keywords[fold_name]
        if is_stacked and (uses_metric or "sample_domain" not in (keywords.get("score_params") or {})):
            fit_parameters = keywords.get("fit_params") or {}
            stacked_domains = [value for name, value in fit_parameters.items() if name.endswith("sample_domain")]
            if any((np.asarray(value)[rows] >= 0).any() for value in stacked_domains):
                raise InputError(
                    f"The {fold_name} fold has source rows, which the scorer cannot tell from target rows. {advice}, "
                    f"or {source_advice}."
                )
        if uses_metric and y is not None and not match_labels(classes, y, len(y))[1][rows].all():
            raise InputError(
                f"The {fold_name} fold has unlabelled rows, which the scorer would count as errors. {advice}, or "
                "scoring=TargetScorer(metric)."
            )
