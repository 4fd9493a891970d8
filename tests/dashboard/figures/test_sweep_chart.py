"""Chart points equal the means of the result table."""

import numpy as np
import pytest

from gda_core.sweep import Sweep
from gda_dashboard.figures.sweep_chart import make_chart
from gda_dashboard.figures.sweep_picture import plot_sweep, render_figure

SMALL_DATASET = {"size": 60}


@pytest.mark.parametrize("heat_map", [False, True])
@pytest.mark.parametrize(
    "vary",
    [{}, {"mu": [1, 0.01]}, {"n_components": [4, None]}, {"alignment": ["sign", "none"], "n_neighbors": [9, 3, 5]}],
)
def test_each_chart_point_is_the_mean_of_its_rows(vary, heat_map):
    sweep = Sweep("bands", ["coral", "sda", "poisson"], vary, settings=SMALL_DATASET, draws=2)
    table, row_count = sweep.run(), 0
    for curves in make_chart(sweep, table, heat_map).panels.values():
        for curve in curves:
            for mean, cell in zip(curve.mean, curve.point_settings, strict=True):
                rows = np.all([table[name] == ("auto" if value is None else value) for name, value in cell.items()], 0)
                assert rows.sum() == 2 and mean == pytest.approx(100 * table.error[rows].mean())
                row_count += 2
    assert row_count == (table.status == "ok").sum() == len(table) * 2 / 3


@pytest.mark.slow
@pytest.mark.parametrize("heat_map", [False, True])
@pytest.mark.parametrize("vary", [{}, {"mu": [0.1, 1]}, {"alignment": ["sign", "none"], "mu": [0.1, 1, 2, 3, 4]}])
def test_method_label_is_not_parsed_as_mathtext(vary, heat_map):
    name = r"_$\nosuchsymbol$"
    sweep = Sweep("moons", {name: "sda", "poisson": "poisson"}, vary, settings={"size": 40}, draws=2)
    assert name.encode() in render_figure(plot_sweep(sweep, sweep.run(), heat_map), "svg")
