"""Typed values, slider drags, the side bar's layout and download buttons."""

import pytest

from browser.plots import get_query

IS_UNCOVERED_SCRIPT = """el => {
    const {left, right, top, bottom} = el.getBoundingClientRect();
    return [top + 2, bottom - 2].every(y => el.contains(document.elementFromPoint((left + right) / 2, y)));
}"""


def test_side_bar_fits_a_small_screen_and_controls_keep_what_is_typed(open_dashboard):
    dashboard = open_dashboard('?dataset=manifolds&labels={"3":null}', size=(1280, 720))
    page, button_boxes = dashboard.page, set()
    for name in ("w_min", "more", "reset", "tab-export"):
        assert dashboard.find_element(name).evaluate(IS_UNCOVERED_SCRIPT), name
    for name in ("dataset", "bend", "degrees", "w_min", "more", "reset"):
        dashboard.find_element(name).hover()
        button_boxes.add(str([dashboard.find_element(button).bounding_box() for button in ("more", "reset")]))
    assert len(button_boxes) == 1

    control = dashboard.find_element("n_neighbors")
    field, refusal = control.locator("input").first, control.locator(".gda-problem")
    initial_text = field.input_value()
    dashboard.set_control("n_neighbors", -1)
    assert refusal.is_visible() and field.input_value() == initial_text
    dashboard.set_control("n_neighbors", initial_text)
    assert not refusal.is_visible()

    dashboard.set_control("degrees", "3 - auto")
    assert dashboard.find_element("degrees").locator("input").first.input_value() == "3 – auto"
    assert "d_min=3" in get_query(dashboard)

    box = control.locator(".gda-track").bounding_box()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2, steps=6)
    page.mouse.up()
    dashboard.wait_until_idle()
    assert field.input_value() != initial_text
    dashboard.click("undo")
    assert field.input_value() == initial_text and "d_min=3" in get_query(dashboard)


@pytest.mark.chromium_only
def test_download_arrives_while_a_notice_is_cleared(open_dashboard):
    dashboard = open_dashboard("?dataset=moons&tab=export")
    for name, filename in (("predictions", "predictions.csv"), ("workspace", "workspace.gda")):
        field = dashboard.find_element("open-workspace").locator("input")
        field.set_input_files({"name": "w.gda", "mimeType": "application/zip", "buffer": b"broken"})
        assert "damaged" in dashboard.wait_until_idle().get_text("panel-export")
        with dashboard.page.expect_download() as download:
            dashboard.find_element(f"download-{name}").locator("button").click()
        assert download.value.suggested_filename == filename
        assert "damaged" not in dashboard.wait_until_idle().get_text("panel-export")
