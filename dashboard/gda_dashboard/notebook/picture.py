"""A static matplotlib figure of a fitted model's graphs."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from gda_core.data.task import Task
from gda_core.errors import InputError
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.static import draw_scene
from gda_dashboard.model.fitted import make_fitted_run
from gda_dashboard.model.settings import COLOUR, DOMAIN, LAYOUT, VECTOR

_PANEL_INCHES = 3.4, 3.6


def plot_graphs(
    model: Any,
    task: Task,
    *,
    iterations: int | Sequence[int] = -1,
    domains: str | Sequence[str] = ("source", "target"),
    colour: str = COLOUR.default,
    vector: int = VECTOR.default,
    layout: str = LAYOUT.default,
    ax: Any = None,
) -> Figure:
    """Draw the graphs of a fitted model with matplotlib, as the player shows them.

    One iteration gives the domains side by side. Several give a row for each domain and a column for each iteration.

    Parameters
    ----------
    model : estimator
        A fitted estimator that has a `transduction_`. One without a `history_` is drawn on the initial graphs.
    task : Task
        The task that `model` was fitted on, with the same labelled target nodes.
    iterations : int or sequence of int, default=-1
        The iterations to draw. A negative value counts from the end.
    domains : str or sequence of str, default=("source", "target")
        The domains to draw.
    colour : {"prediction", "class", "vector", "confidence", "novelty"}, default="prediction"
        The quantity that colours the nodes.
    vector : int, default=2
        The 1-based index of the Fourier basis vector that is drawn when `colour` is "vector".
    layout : {"data", "features", "spectral"}, default="data"
        The node positions: the data's own, a layout of the features, or coordinates in each iteration's basis.
    ax : matplotlib Axes or array of Axes, default=None
        One Axes for each panel, in row-major order. None creates a figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. Its ``savefig`` writes PDF, SVG or PNG.

    Raises
    ------
    InputError
        If `model` was not fitted on `task`, or if an argument is invalid.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons", size=60).reveal(2)
    >>> model = SDADAGL(max_iter=3).fit(task.target, source=task.source)
    >>> [axes.get_title(loc="left") for axes in plot_graphs(model, task).axes]
    ['Source: labels', 'Target: prediction']
    """
    run = make_fitted_run(model, task)
    style = {"colour": COLOUR.check(colour), "vector": VECTOR.check(vector), "layout": LAYOUT.check(layout)}
    names = [DOMAIN.check(name) for name in np.ravel(domains).tolist()]
    indices = [run.check_iteration(index) for index in np.ravel(iterations).tolist()]
    panels = [(name, index) for name in names for index in indices]
    if not panels:
        raise InputError(f"iterations and domains must not be empty; got {iterations!r} and {domains!r}.")
    if ax is None:
        row_count, column_count = (1, len(names)) if len(indices) == 1 else (len(names), len(indices))
        size = _PANEL_INCHES[0] * column_count, _PANEL_INCHES[1] * row_count
        _, ax = plt.subplots(row_count, column_count, figsize=size, layout="constrained")
    all_axes = np.ravel(ax)
    if len(all_axes) != len(panels):
        raise InputError(f"ax must have one Axes for each of the {len(panels)} panels; got {len(all_axes)}.")
    for axes, (name, index) in zip(all_axes, panels, strict=True):
        title = f"{name.capitalize()}, iteration {index}" if len(indices) > 1 else None
        draw_scene(axes, make_domain_figure(run, index, name, title=title, **style))
    return all_axes[0].figure
