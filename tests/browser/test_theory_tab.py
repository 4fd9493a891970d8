"""The Theory tab, compared with `gda_core.theory`."""

import pytest

from gda_core import theory
from gda_core.datasets import DEFAULT_DATASET, load_dataset, sample_manifolds
from gda_core.registry import make_method
from gda_dashboard.figures.bound import format_number, format_power_of_ten


def load_revealed_task(name):
    task = load_dataset(name)
    return task.reveal(task.settings["labels_per_class"], task.settings["seed"])


def assert_displays(dashboard, result):
    assert dashboard.find_element("measured").inner_html() == format_number(result.value)
    assert dashboard.find_element("bound").inner_html() == format_power_of_ten(result.log10_bound)
    assert "holds" in dashboard.get_text("verdict")
    dashboard.find_element("formula").locator("mjx-container").first.wait_for()
    assert "\\" not in dashboard.get_text("formula")
    assert not dashboard.find_element("formula").locator("mjx-merror").count()
    dashboard.assert_no_empty_plot(min_count=3)


def test_lemmas_match_core_at_each_iteration(open_dashboard):
    task = load_revealed_task(DEFAULT_DATASET)
    history = make_method("sda-dagl", **task.settings).fit(task.target, source=task.source).history_
    dashboard = open_dashboard("?tab=theory")
    assert_displays(dashboard, theory.snapshot_error_bound(history[-1], task))
    dashboard.set_control("iteration", 2)
    bound = theory.snapshot_error_bound(history[2], task)
    assert_displays(dashboard, bound)

    dashboard.click("theory-layers")
    sizes = dashboard.find_element("numbers").locator("tr td:nth-child(2)").all_inner_texts()
    assert sizes == [str(size) for size in bound.layers.sizes]
    dashboard.assert_no_empty_plot(min_count=3)
    assert_displays(dashboard.click("theory-variation"), theory.snapshot_variation_bound(history[2]))


def test_theorem_reports_unmet_condition_and_opens_manifolds(open_dashboard):
    dashboard = open_dashboard("?tab=theory&theory.result=theorem")
    assert "A condition fails" in dashboard.get_text("unmet")
    assert not dashboard.list_plots()

    dashboard.click("open-manifolds")
    task = load_revealed_task("manifolds")
    graphs = theory.shared_kernel_graphs(sample_manifolds(), task.settings["n_neighbors"])
    theorem = theory.theorem2(graphs, task.target.y, task.settings["n_components"])
    assert_displays(dashboard, theorem)
    assert_displays(dashboard.click("theory-eigenvalues"), theorem.eigenvalues)

    dashboard.click("theory-error").set_control("w_min", 1)
    assert "Every component needs a label" in dashboard.get_text("unmet")


def test_density_experiment_completes(open_dashboard):
    dashboard = open_dashboard("?tab=theory&theory.result=density")
    assert "30 of 30 runs" in dashboard.get_text("verdict")
    dashboard.assert_no_empty_plot(min_count=3)
    summary = theory.density_summary(list(theory.sampling_density()))
    displayed_exponent = (
        dashboard.find_element("numbers").locator("tr", has_text="eigenvalue gap").locator("sup").inner_text()
    )
    expected = theory.decay_exponent(summary["size"], summary["eigenvalue_gap"])
    assert float(displayed_exponent.replace("−", "-")) == pytest.approx(expected, abs=0.006)
