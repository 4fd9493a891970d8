"""The Review tab in Chromium."""

import pytest

from browser.plots import find_plot, get_highlights

pytestmark = pytest.mark.browser


def test_review_and_label(open_dashboard, tmp_path):
    dashboard = open_dashboard("?dataset=digits&method=graph-adapter&tab=review")
    page, card = dashboard.page, dashboard.find_element("review-card")
    rows = page.locator(".gda-review-row")

    def press_key(key):
        page.keyboard.press(key)
        dashboard.wait_until_idle()

    first_node = card.get_attribute("data-node")
    assert get_highlights(dashboard, "review") == [first_node]
    assert card.locator(".gda-review-examples-target img").count() == 4
    page.screenshot(path=tmp_path / "queue.png")
    press_key("3")
    dashboard.find_element("review-subset").select_option("labelled by hand")
    dashboard.wait_until_idle()
    assert rows.get_attribute("data-node") == first_node
    assert rows.locator(".gda-review-class").last.inner_text() == "3"
    dashboard.find_element("review-subset").select_option("all")
    card.focus()
    second_node = card.get_attribute("data-node")
    press_key("Enter")
    press_key("s")
    assert dashboard.get_number("review-total") == 2
    assert card.get_attribute("data-node") not in (first_node, second_node)

    rows.nth(1).click()
    rows.nth(3).click(modifiers=["Shift"])
    dashboard.wait_until_idle()
    assert dashboard.get_text("review-title").startswith("3 selected")
    press_key("Escape")

    box = find_plot(dashboard, "review").bounding_box()
    page.keyboard.down("Shift")
    for index, (x, y) in enumerate([(0.1, 0.25), (0.4, 0.25), (0.4, 0.6), (0.1, 0.6)]):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if index == 0:
            page.mouse.down()
    page.mouse.up()
    page.keyboard.up("Shift")
    dashboard.wait_until_idle()
    lasso_count = dashboard.get_number("review-title")
    assert 1 < lasso_count == dashboard.get_number("review-count")
    page.screenshot(path=tmp_path / "lasso.png")
    press_key("n")
    page.keyboard.type("<b>smudge</b>")
    press_key("Enter")
    assert "<b>smudge</b>" in dashboard.get_text("review-classes")
    assert lasso_count <= dashboard.get_number("review-total") <= lasso_count + 2
    press_key("Control+z")
    assert dashboard.get_number("review-total") == 2

    dashboard.click("review-sort-identifier")
    dashboard.find_element("review-viewport").evaluate("element => { element.scrollTop = element.scrollHeight; }")
    last_row = page.locator(f".gda-review-row[data-node='{int(dashboard.get_number('review-count')) - 1}']")
    last_row.click()
    dashboard.wait_until_idle()
    assert get_highlights(dashboard, "review") == [last_row.get_attribute("data-node")]
    assert rows.count() <= 80
