"""The Kernels tab, compared with the kernel classifiers."""

import pytest

from browser.plots import click_at
from gda_core.data.domain import Domain
from gda_core.datasets import DEFAULT_DATASET, load_dataset
from gda_core.methods.kernels import SpectralKernel, Tikhonov
from gda_core.registry import make_method
from gda_dashboard.figures.bound import format_number, format_power_of_ten
from gda_dashboard.model.kernel_menu import KERNEL_MENU


@pytest.fixture(scope="module")
def task():
    task = load_dataset(DEFAULT_DATASET)
    return task.reveal(task.settings["labels_per_class"], task.settings["seed"])


def assert_displays(dashboard, task, model):
    assert dashboard.get_number("kernel-error") == pytest.approx(100 * task.error(model.transduction_), abs=0.051)
    assert f"{model.kernel_alignment_:.3f}" in dashboard.get_text("plot-kernel-alignment")


def test_readouts_match_core_on_both_graphs(open_dashboard, task):
    history = make_method("sda-dagl", **task.settings).fit(task.target, source=task.source).history_
    learned_domain = Domain(y=task.target.y, graph=history[-1].target.graph)
    dashboard = open_dashboard("?tab=kernels")
    assert_displays(dashboard, task, SpectralKernel().fit(learned_domain))
    dashboard.set_control("kernel", "Diffusion").set_control("sigma2", 30).set_control("loss", "svm")
    assert_displays(dashboard, task, SpectralKernel(kernel="diffusion", sigma2=30, loss="svm").fit(learned_domain))

    dashboard.set_control("graph", "starting").set_control("kernel", "Tikhonov, Laplacian")
    assert_displays(dashboard, task, Tikhonov(n_neighbors=task.settings["n_neighbors"]).fit(task.target))
    assert "increase γ (gamma) above" in dashboard.get_text("unmet")
    dashboard.set_control("gamma", 50)
    bound = Tikhonov(n_neighbors=task.settings["n_neighbors"], gamma=50).fit(task.target).stability_bound(task.truth)
    assert dashboard.find_element("bound").inner_html() == format_power_of_ten(bound.log10_bound)
    assert format_number(bound.fiedler_value) in dashboard.get_text("stability")


def test_every_kernel_renders_plots_and_formula(open_dashboard):
    dashboard = open_dashboard("?tab=kernels&dataset=moons")
    for entry in KERNEL_MENU.values():
        dashboard.set_control("kernel", entry.heading)
        assert entry.heading in dashboard.get_text("formula")
        dashboard.find_element("formula").locator("mjx-container").first.wait_for()
        assert not dashboard.find_element("formula").locator("mjx-merror").count()
        dashboard.assert_no_empty_plot(min_count=4)


def test_node_click_shows_kernel_column(open_dashboard):
    dashboard = open_dashboard("?tab=kernels")
    click_at(dashboard, "kernel-column", load_dataset(DEFAULT_DATASET).target.positions[100])
    assert "node 100" in dashboard.get_text("graph-kernel-column")
