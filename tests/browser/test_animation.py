"""The exported HTML file, opened from disk while offline."""

import numpy as np

from browser.plots import assert_graph_painted
from gda_core import SDADAGL, Domain, Task, load_dataset
from gda_dashboard.animation import export_html

CLASS_NAMES = np.array(["<b>x</b>", "</script>$x$"])


def open_offline(open_blank_page, path, fragment=""):
    driver = open_blank_page()
    driver.page.context.set_offline(True)
    driver.page.on("request", lambda request: request.url.startswith("file:") or driver.errors.append(request.url))
    driver.page.goto(path.as_uri() + fragment)
    driver.page.wait_for_selector("body[data-shown]")
    return driver


def get_readout(driver, name):
    return driver.page.inner_text(f"#{name} b")


def test_exported_html_plays_run_and_escapes_text(open_blank_page, tmp_path):
    moons = load_dataset("moons", size=120)
    source = Domain(moons.source.X, CLASS_NAMES[moons.source.y])
    task = Task("<i>mine</i> & $y$ 数", source, moons.target, CLASS_NAMES[moons.truth]).reveal(2)
    model = SDADAGL(max_iter=3).fit(task.target, source=task.source)
    export_html(tmp_path / "run.html", model, task)

    driver = open_offline(open_blank_page, tmp_path / "run.html")
    page, screenshots = driver.page, set()
    driver.assert_no_empty_plot(min_count=3)
    assert page.inner_text("h1") == page.title() == f"SDA-DAGL on {task.name}"
    assert all(name in page.locator(".plot").nth(1).text_content() for name in CLASS_NAMES)
    for iteration, snapshot in enumerate(model.history_):
        page.wait_for_selector(f"body[data-shown='{iteration}']")
        assert get_readout(driver, "error") == f"{task.error(model.classes_[snapshot.target.predicted]):.1%}"
        assert get_readout(driver, "edges") == f"{snapshot.target.graph.n_edges:,}"
        assert_graph_painted(driver, "target", snapshot.target)
        screenshots.add(page.locator(".plot").nth(1).screenshot())
        page.keyboard.press("ArrowRight")
    assert len(screenshots) == 4
    page.keyboard.press("Home")
    page.wait_for_selector("body[data-shown='0']")
    page.click(".gda-play")
    page.wait_for_selector("body[data-shown='3']")
    assert page.get_attribute(".gda-play", "aria-label") == "Play"


def test_export_button_exports_displayed_run(open_dashboard, open_blank_page, tmp_path):
    dashboard = open_dashboard("?dataset=gaussians&size=80&max_iter=2&three_d=true&by_stage=true")
    expected = [dashboard.get_text("error"), dashboard.get_text("edges")]
    dashboard.open_tab("export")
    with dashboard.page.expect_download() as download:
        dashboard.find_element("export-html").click()
    download.value.save_as(tmp_path / "run.html")

    driver = open_offline(open_blank_page, tmp_path / "run.html", "#play")
    assert driver.page.get_attribute(".gda-play", "aria-label") == "Pause"
    driver.page.keyboard.press("End")
    driver.page.wait_for_selector("body[data-shown='9']")
    assert [get_readout(driver, "error"), get_readout(driver, "edges")] == expected
    assert get_readout(driver, "iteration") == "2 of 2" and driver.page.inner_text(".gda-current") == "labels"
    assert driver.page.locator(".plot canvas").count() >= 2
