"""The experiments of Vural's section 5. The paper gives no parameter values, so the grids are this project's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gda_core.data.task import Task
from gda_core.errors import InputError
from gda_core.registry import FIXED_GRAPH_METHOD, PAPER_BASELINE_METHODS, PAPER_METHOD, SHUFFLED_SOURCE_METHOD
from gda_core.sweep.plan import Sweep


@dataclass(frozen=True)
class Preset:
    """The methods and parameter grid of an experiment. The paper runs each on the Gaussians and on COIL-20."""

    title: str
    methods: tuple[str, ...]
    vary: Mapping[str, tuple[Any, ...]]


PRESETS = {
    "figure5": Preset(
        "Figure 5: error against K",
        (FIXED_GRAPH_METHOD, PAPER_METHOD),
        {"n_neighbors": (3, 5, 10, 15, 20, 30, 40), "labels_per_class": (1, 3, 10)},
    ),
    "table1": Preset(
        "Table 1: error against target size",
        (PAPER_METHOD,),
        {"target_fraction": (0.25, 0.5, 0.75, 0.9, 1.0), "labels_per_class": (1, 3, 10)},
    ),
    "figure6": Preset(
        "Figure 6: error against labelled fraction",
        (PAPER_METHOD, FIXED_GRAPH_METHOD, SHUFFLED_SOURCE_METHOD, *PAPER_BASELINE_METHODS),
        {"labelled_fraction": (0.01, 0.03, 0.05, 0.1, 0.2)},
    ),
}


def get_preset(name: str) -> Preset:
    """Return `PRESETS[name]`, or raise an `InputError` that lists the valid names."""
    if name not in PRESETS:
        raise InputError(f"There is no preset named {name!r}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]


def preset_sweep(name: str, data: str | Task, **options: Any) -> Sweep:
    """Create the sweep of an experiment in section 5 of Vural (arXiv:1812.06944).

    Parameters
    ----------
    name : {"figure5", "table1", "figure6"}
        The experiment: error against `n_neighbors`, `target_fraction` or `labelled_fraction`, respectively.
    data : str or Task
        Name of a built-in data set, or a task.
    **options : dict
        Arguments of `Sweep`. `methods` and `vary` replace those of the preset.

    Returns
    -------
    Sweep
        The validated sweep, not yet run.

    Examples
    --------
    >>> sweep = preset_sweep("table1", "gaussians", draws=2)
    >>> list(sweep.vary), sweep.n_rows
    (['target_fraction', 'labels_per_class'], 30)
    """
    preset = get_preset(name)
    arguments: dict[str, Any] = {"methods": preset.methods, "vary": preset.vary, **options}
    return Sweep(data, **arguments)
