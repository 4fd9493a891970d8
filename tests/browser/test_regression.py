"""The page on real-valued labels."""

import pytest

from gda_core import load_dataset, make_method


def test_waves_show_the_rmse_on_each_supported_tab(dashboard):
    task = load_dataset("waves").reveal(6)
    model = make_method("sda-regressor", **task.settings).fit(task.target, source=task.source)
    dashboard.set_control("dataset", "Waves (real-valued)")
    assert dashboard.get_number("error") == pytest.approx(task.error(model.transduction_), abs=1e-3)
    dashboard.set_control("colour", "residual")
    for tab in ("fourier", "edges", "theory"):
        dashboard.open_tab(tab)
        dashboard.assert_no_empty_plot()
