"""The layout on small and large screens, in projector mode and in dark mode, and its accessibility."""

import io

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from PIL import Image

from browser.layout import list_overflows, list_small_text
from gda_dashboard.model.panel_names import TABS

SMALL_RUN_QUERY = "?dataset=moons&size=60&compare.draws=1&compare.values=8"
# These tabs are lists or forms, which scroll at any size.
SCROLLING_TABS = ("lessons", "my-data", "export")


def list_serious_violations(dashboard):
    violations = Axe().run(dashboard.page).response["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]


def resize(dashboard, width, height):
    dashboard.page.set_viewport_size({"width": width, "height": height})
    return dashboard.wait_until_idle()


def wait_for_formulas(dashboard):
    dashboard.page.locator(".gda-formula:visible", has_text="\\(").wait_for(state="hidden")
    return dashboard


def test_explore_fits_the_window(dashboard):
    for method in ("GraphAdapter", "SDA-DAGL"):
        dashboard.set_control("method", method)
        for size in ((1440, 900), (1280, 720)):
            assert not list_overflows(resize(dashboard, *size), checks_height=True), (method, size)


def test_every_tab_fits_a_projector_with_text_of_at_least_22_px(open_dashboard):
    dashboard = open_dashboard("?projector=true&compare.draws=1&compare.values=8", size=(1280, 720))
    problems = {}
    for tab in TABS:
        wait_for_formulas(dashboard.open_tab(tab))
        problems[tab] = list_small_text(dashboard) + list_overflows(dashboard, tab not in SCROLLING_TABS)
    # The longest formulas.
    wait_for_formulas(dashboard.open_tab("kernels").set_control("kernel", "Tikhonov, Laplacian"))
    problems["tikhonov"] = list_small_text(dashboard) + list_overflows(dashboard)
    assert not any(problems.values()), problems

    dashboard.open_tab("explore").set_control("method", "SDA").set_control("dataset", "Handwritten digits")
    assert not list_small_text(dashboard) + list_overflows(dashboard, checks_height=True)
    assert dashboard.find_element("cell-right").evaluate("cell => parseFloat(getComputedStyle(cell).fontSize)") >= 22


def test_every_tab_has_no_serious_accessibility_violation_in_light_mode(open_dashboard):
    dashboard = open_dashboard(SMALL_RUN_QUERY)
    problems = {tab: list_serious_violations(dashboard.open_tab(tab)) + list_overflows(dashboard) for tab in TABS}
    assert not any(problems.values()), problems


def test_every_tab_opens_by_touch_on_a_tablet_in_dark_mode(open_dashboard):
    dashboard = open_dashboard(SMALL_RUN_QUERY, size=(820, 1100), has_touch=True)
    dashboard.page.emulate_media(color_scheme="dark")
    problems = {}
    for tab in TABS:
        assert dashboard.tap(f"tab-{tab}").find_element(f"panel-{tab}").count()
        problems[tab] = list_serious_violations(dashboard) + list_overflows(dashboard)
    assert not any(problems.values()), problems
    matrix = dashboard.tap("tab-edges").find_element("plot-matrix-start").locator(".hm image").screenshot()
    assert np.median(Image.open(io.BytesIO(matrix)).convert("L")) < 64
