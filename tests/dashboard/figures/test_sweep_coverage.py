"""A sweep's chart states how many nodes are scored, and omits the points that carry no information."""

import numpy as np
import pytest

from gda_core import Task, load_dataset
from gda_core.sweep import Sweep
from gda_dashboard.figures.sweep import make_sweep_figure
from gda_dashboard.figures.sweep_chart import make_chart


def make_task_without_truth(labels_per_class):
    task = load_dataset("moons", size=60).reveal(labels_per_class)
    return Task("own", task.source, task.target)


def compute_chart(data, vary, heat_map=False, methods=("sda",), **settings):
    sweep = Sweep(data, list(methods), vary, settings=settings, draws=2)
    return make_chart(sweep, sweep.run(), heat_map)


def list_drawn_values(chart):
    (curve,) = chart.panels[""]
    return [value for value, mean in zip(chart.x.positions, curve.mean, strict=True) if not np.isnan(mean)]


@pytest.mark.parametrize(
    ("vary", "expected"),
    [({}, "54 nodes"), ({"target_fraction": [0.5, 1]}, "24 to 54 nodes"), ({"size": [40, 80]}, "34 to 74 nodes")],
)
def test_measure_states_the_scored_node_count(vary, expected):
    settings = {} if "size" in vary else {"size": 60}
    chart = compute_chart("moons", vary, labels_per_class=3, **settings)
    assert f", {expected} scored" in chart.measure and not chart.notes


def test_points_scored_on_too_few_nodes_are_omitted():
    chart = compute_chart(make_task_without_truth(6), {"labels_per_class": [1, 3, 5]})
    assert list_drawn_values(chart) == [1, 3]
    assert "6 to 10 nodes scored" in chart.measure
    assert "1 of 3 points are not drawn: they are scored on at most 2 nodes" in chart.notes[0]


def test_fractions_that_select_the_same_labels_are_drawn_once():
    chart = compute_chart(make_task_without_truth(6), {"labelled_fraction": [0.01, 0.03, 0.05, 0.1, 0.2, 0.5]})
    assert list_drawn_values(chart) == [0.2, 0.5]  # Up to 0.2, each fraction selects 1 of the 6 labels of a class.
    assert "select the same labels" in chart.notes[0]


def test_heat_map_has_x_tick_labels_only_in_the_bottom_row():
    methods = ("sda", "poisson", "tikhonov", "spectral-kernel")
    chart = compute_chart("moons", {"n_neighbors": [8, 9], "labels_per_class": [2, 3]}, True, methods, size=40)
    layout = make_sweep_figure(chart, True)["layout"]
    assert [layout[f"xaxis{suffix}"].get("showticklabels", True) for suffix in ("", 2, 3, 4)] == [0, 0, 1, 1]
