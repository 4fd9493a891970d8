"""The page shell: links, keyboard shortcuts, accessible labels, and the layout at each viewport size."""

import pytest

from browser.plots import get_query, make_state, read_view

OVERFLOWING_SCRIPT = """() => [...document.querySelectorAll(
    '.gda-header nav, .gda-main, .gda-pages > .gda-panel, .gda-run-bar, .gda-toolbar, html'
)].filter(el => el.scrollWidth > el.clientWidth + 2 || el.scrollHeight > el.clientHeight + 2)
.map(el => el.className)"""
UNLABELLED_SCRIPT = """() => [...document.querySelectorAll('.gda-app :is(input, select, button)')]
    .filter(el => el.offsetParent && !el.closest('.modebar') && !(el.ariaLabel || el.textContent).trim())
    .map(el => el.outerHTML)"""


def press_keys(dashboard, *keys):
    for key in keys:
        dashboard.page.keyboard.press(key)
    return dashboard.wait_until_idle()


def test_reload_restores_page(dashboard):
    dashboard.set_control("dataset", "Two moons").set_control("seed", 4).set_control("noise", 0.2).click(
        "pin"
    ).set_control("mu", 3)
    dashboard.set_control("iteration", 3).set_control("colour", "confidence").click("suggest").click("reveal")

    def capture_page():
        dashboard.wait_for_shuffled_error()
        return dashboard.get_text("main"), read_view(dashboard, "target")["colours"].tolist()

    before = capture_page()
    dashboard.page.reload()
    dashboard.wait_until_idle()
    assert capture_page() == before


def test_concurrent_settled_calls_resolve(dashboard):
    dashboard.page.evaluate("() => { for (let k = 0; k < 8; k++) document.querySelector('.gda-app').settled(); }")
    assert "gda-busy" not in dashboard.wait_until_idle().page.locator(".gda-app").get_attribute("class")


def test_link_hides_controls(open_dashboard):
    dashboard = open_dashboard("?hide=mu,degrees,pin,tab-theory")
    for name in ("mu", "degrees", "pin", "tab-theory", "w_min", "tab-edges"):
        assert dashboard.find_element(name).count() == (name in ("w_min", "tab-edges")), name


def test_invalid_link_opens_defaults_and_shows_escaped_error(open_dashboard):
    dashboard = open_dashboard("?dataset=moons&mu=<img src=x>")
    assert "This link can't be opened" in dashboard.get_text("banner") and "<img src=x>" in dashboard.get_text("banner")
    assert dashboard.get_text("error") == f"{make_state('').run.errors[-1]:.1%}"


def test_shortcuts_step_play_and_toggle_projector_mode(dashboard):
    errors = [f"{error:.1%}" for error in make_state("").run.errors]
    assert press_keys(dashboard, "Home", "ArrowRight", "ArrowRight", "ArrowLeft").get_text("error") == errors[1]
    press_keys(dashboard, " ").page.wait_for_function("!document.querySelector('.gda-playing')")
    assert dashboard.wait_until_idle().get_text("error") == errors[-1]

    dashboard.set_control("by_stage", True)
    assert press_keys(dashboard, "Home", *["ArrowRight"] * 3).get_text("current") == "prune"
    assert dashboard.get_text("error") == errors[0]

    height = dashboard.find_element("error").bounding_box()["height"]
    assert press_keys(dashboard, "p").find_element("error").bounding_box()["height"] > 1.2 * height


def test_controls_are_labelled_and_keyboard_accessible(dashboard):
    assert not dashboard.click("more").page.evaluate(UNLABELLED_SCRIPT)
    dashboard.find_element("n_neighbors").locator(".gda-typed").focus()
    assert f"n_neighbors={make_state('')['n_neighbors'] + 1}" in get_query(press_keys(dashboard, "Tab", "ArrowRight"))
    assert "iteration" not in get_query(dashboard)
    assert "nearest neighbours" in dashboard.get_text("hint")


def test_default_sidebar_fits_without_scrolling(dashboard):
    assert dashboard.find_element("groups").evaluate("el => el.scrollHeight <= el.clientHeight")


@pytest.mark.parametrize("size", [(1280, 720), (1440, 900), (1920, 1080)], ids=str)
def test_layout_has_no_overflow(open_dashboard, size):
    dashboard = open_dashboard(size=size)
    for is_projector in (False, True):
        for tab in ("explore", "fourier", "edges"):
            # On a projector, Explore omits the spectrum.
            dashboard.open_tab(tab).assert_no_empty_plot(min_count=3 if is_projector and tab == "explore" else 4)
            assert not dashboard.page.evaluate(OVERFLOWING_SCRIPT), tab
        dashboard.click("projector").set_control("by_stage", True)
