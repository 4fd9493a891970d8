"""The settings that the static site solves in advance."""

from collections.abc import Mapping, Sequence

import numpy as np

from gda_dashboard.lessons.lesson import TIMELINE, Step
from gda_dashboard.lessons.scene import solve_step
from gda_dashboard.widgets.controls import DEGREE_BOUNDS, DEGREES

Grid = Mapping[str, Sequence[str]]
"""The texts that each control can take, by the control's name. Every combination is solved."""

EXPLORE_GRID: Grid = {
    "n_neighbors": ("6", "16", "28"),
    "mu": ("0.0001", "1"),
    DEGREES: ("0 – 1", "3 – 6", "12 – 16"),
    "w_min": ("0", "0.1", "0.6"),
    "layout": ("data", "spectral"),
}
MAX_CHOICE_COUNT = 6
MAX_INTEGER_SPAN = 8
# When stepping by stage, the play bar covers the first two iterations.
MAX_STAGE_POSITIONS = 10
# In a step with one of these plots, a click selects the nearest of `MAX_SELECTABLE_NODES` target nodes.
SELECTION_PLOT_NAMES = frozenset({"kernel-column", "inspector"})
MAX_SELECTABLE_NODES = 12


def make_step_grid(step: Step) -> Grid:
    """Return the values of each control of `step`: before and after its change, on its curve, and a few others."""
    scenes, grid = solve_step(step).values(), {}
    for name in step.controls:
        if name == DEGREES:
            runs = [scene.run for scene in scenes if DEGREE_BOUNDS[0] in scene.run.resolved_settings]
            texts = [" – ".join(f"{run.resolved_settings[bound]:g}" for bound in DEGREE_BOUNDS) for run in runs]
            grid[name] = list(dict.fromkeys(texts))
        elif name != TIMELINE:
            declared = [scene.settings for scene in scenes if name in scene.settings.parameters]
            parameter = declared[0].parameters[name]
            values = [settings.values[name] for settings in declared]
            if step.curve and step.curve[0] == name:
                values += step.curve[1]
            elif parameter.kind is bool:
                values = [False, True]
            elif 0 < len(parameter.choices) <= MAX_CHOICE_COUNT and name != "dataset":
                values = list(parameter.choices)
            elif parameter.kind is int and None not in values and max(values) - min(values) <= MAX_INTEGER_SPAN:
                values = list(range(min(values), max(values) + 1 + 2 * (name not in step.change)))
            grid[name] = list(dict.fromkeys("auto" if value is None else str(value) for value in values))
    return grid


def sample_nodes(positions: np.ndarray) -> list[int]:
    """Return the indices of up to `MAX_SELECTABLE_NODES` evenly spread `positions`, by farthest-point sampling."""
    nodes: list[int] = []
    distances = np.full(len(positions), np.inf)
    while len(nodes) < MAX_SELECTABLE_NODES and distances.any():
        nodes.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(positions - positions[nodes[-1]], axis=1))
    return nodes
