"""The Kernels tab, on typical and degenerate runs."""

import re

import numpy as np

from dashboard.tabs.helpers import (
    apply_settings,
    assert_figures_drawn,
    get_html,
    get_notice,
    make_state,
    make_task_without_truth,
    open_tab,
)
from gda_core import Domain
from gda_core.methods.kernels import SpectralKernel
from gda_dashboard.model.kernel_menu import KERNEL_MENU, relabel_parameters
from gda_dashboard.model.settings import Selection


def test_every_kernel_is_shown(state):
    tab = open_tab("kernels", state)
    for name in KERNEL_MENU:
        apply_settings(state, {"kernels.kernel": name})
        assert_figures_drawn(tab)
        assert KERNEL_MENU[name].heading in get_html(tab)
        assert ("gda-stability" in get_html(tab)) == name.startswith("tikhonov")


def test_error_rate_is_shown_only_with_true_labels():
    assert "gda-kernel-error" in get_html(open_tab("kernels"))
    tab = open_tab("kernels", make_state(make_task_without_truth()))
    assert_figures_drawn(tab)
    assert "gda-kernel-error" not in get_html(tab) and "%" not in get_html(tab)


def test_missing_target_labels_are_reported(unlabelled_state):
    assert "no labels" in get_notice(open_tab("kernels", unlabelled_state))


def test_column_plot_shows_the_selected_node():
    tab = open_tab("kernels")
    tab.state.select(Selection("target", 77))
    apply_settings(tab.state, {"kernels.graph": "starting"})
    L = tab.state.run.history[0].target.graph.compute_laplacian().toarray()
    expected = np.linalg.inv(np.eye(len(L)) + 100 * L)[77]
    colour_values, unclipped = tab._column_plot.scene.values, expected < np.quantile(expected, 0.95)
    assert np.corrcoef(colour_values[unclipped], expected[unclipped])[0, 1] > 0.999


def test_the_only_leading_error_is_the_kernel_error(driver):
    driver.show_tab("kernels")
    run = driver.state.run
    model = SpectralKernel().fit(Domain(y=run.task.target.y, graph=run.history[-1].target.graph))
    errors = re.findall(r'class="gda-error[^>]*>([^<]*)', get_html(driver.app))
    assert errors == [f"{run.task.error(model.transduction_):.1%}"] != [f"{run.errors[-1]:.1%}"]


def test_advice_names_the_controls_of_the_tab():
    advice = "Decrease sigma2, or set n_eigenvectors."
    assert relabel_parameters(advice, KERNEL_MENU["diffusion"]) == "Decrease σ², or set Eigenvectors."
