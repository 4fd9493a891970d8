"""The Compare tab in a browser, compared with `Sweep`."""

import numpy as np
import pytest

from gda_core.sweep import Sweep, format_table_csv, summarize

BASE_QUERY = "?tab=compare&dataset=moons&size=100&labels_per_class=2&compare.draws=3"
TRACES_SCRIPT = "() => document.querySelector('.gda-plot-sweep .js-plotly-plot').data"


def run_sweep(methods, vary):
    return Sweep("moons", methods, vary, settings={"size": 100, "labels_per_class": 2}, draws=3).run()


def test_curves_and_csv_match_sweep(open_dashboard):
    dashboard = open_dashboard(BASE_QUERY)
    dashboard.set_control("add-method", "SVM, pooled").click("chip-poisson").set_control("values", "4,8")
    dashboard.assert_no_empty_plot()
    table = run_sweep(["sda", "sda-dagl", "pooled-svm"], {"n_neighbors": [4, 8]})
    traces, summary = dashboard.page.evaluate(TRACES_SCRIPT), summarize(table)
    lines, bands = [t for t in traces if "meta" in t], [t for t in traces if "fill" in t]
    assert [line["name"] for line in lines] == ["SDA", "SDA-DAGL", "SVM, pooled"]
    assert [y for line in lines for y in line["y"]] == pytest.approx(100 * summary["mean"])
    assert [y for band in bands for y in band["y"][:2]] == pytest.approx(100 * summary["low"])
    with dashboard.page.expect_download() as download:
        dashboard.click_button("Table (CSV)")
    assert download.value.path().read_bytes() == format_table_csv(table)

    dashboard.set_control("values", "4,-1")
    assert "must be an integer" in dashboard.get_text("problem") and dashboard.page.evaluate(TRACES_SCRIPT) == traces


def test_heat_map_cell_loads_settings_and_link_restores_map(open_dashboard):
    dashboard = open_dashboard(f"{BASE_QUERY}&compare.methods=sda-dagl,sda&compare.values=3,6,12")
    dashboard.set_control("second", "Noise").set_control("second_values", "0.1,0.3").set_control("view", "heat map")
    table = run_sweep(["sda-dagl", "sda"], {"n_neighbors": [3, 6, 12], "noise": [0.1, 0.3]})
    heat_maps = [trace["z"] for trace in dashboard.page.evaluate(TRACES_SCRIPT)]
    assert np.transpose(heat_maps, (0, 2, 1)).ravel() == pytest.approx(100 * summarize(table)["mean"])

    box = dashboard.page.locator(".gda-plot-sweep .hm image").nth(1).bounding_box()
    dashboard.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 4)
    dashboard.find_element("loaded").wait_for()
    dashboard.wait_until_idle().assert_no_empty_plot(min_count=2)
    error = table.query("method == 'sda' and n_neighbors == 6 and noise == 0.3 and draw == 0").error.item()
    assert dashboard.get_text("loaded").startswith("SDA, K = 6") and f"error {error:.1%}" in dashboard.get_text(
        "loaded"
    )
    reopened = open_dashboard("?" + dashboard.page.url.partition("?")[2])
    assert [trace["z"] for trace in reopened.page.evaluate(TRACES_SCRIPT)] == heat_maps
    assert dashboard.open_tab("explore").get_number("error") == pytest.approx(100 * error, abs=0.051)


def test_results_stream_and_sweep_can_be_cancelled(open_dashboard):
    dashboard = open_dashboard("?tab=compare&dataset=moons&compare.methods=sda-dagl&compare.draws=1&compare.values=5")
    for name, text in (("draws", "200"), ("values", "5:40")):
        field = dashboard.find_element(name).locator("input").first
        field.fill(text)
        field.press("Enter")
    dashboard.page.locator(".gda-sweep-progress", has_text="of 7,200 fits").wait_for()
    dashboard.assert_no_empty_plot()
    dashboard.click("cancel")
    completed_count = dashboard.get_number("sweep-progress")
    assert dashboard.get_text("sweep-progress").startswith("Stopped at") and 0 < completed_count < 7200
    dashboard.find_element("cancel").click()
    dashboard.page.locator(".gda-sweep-progress progress[value]").wait_for()
    dashboard.page.wait_for_function(
        f"document.querySelector('.gda-sweep-progress progress').value > {completed_count}"
    )
    dashboard.open_tab("explore")  # The page becomes idle only because a hidden sweep pauses.


def test_preset_runs_and_reports_inapplicable_methods(open_dashboard):
    dashboard = open_dashboard("?tab=compare&dataset=bands&size=100&compare.draws=2")
    dashboard.set_control("preset", "Figure 6: error against labelled fraction")
    dashboard.assert_no_empty_plot()
    assert "EasyAdapt needs the same features in both domains" in dashboard.get_text("sweep-notes")
    assert "--vary labelled_fraction=0.01," in dashboard.get_text("sweep-notes")
