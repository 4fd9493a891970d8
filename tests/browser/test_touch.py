"""The Explore tab on a phone, by touch."""

from browser.layout import list_overflows
from browser.plots import get_highlights, get_query, make_state, tap_node

# The centre of a slider's handle. The handle's width is 1.6 em.
HANDLE_CENTRE_SCRIPT = """slider => {
    const {left, top, width, height} = slider.getBoundingClientRect();
    const diameter = 1.6 * parseFloat(getComputedStyle(slider).fontSize);
    const fraction = (slider.value - slider.min) / (slider.max - slider.min);
    return [left + diameter / 2 + fraction * (width - diameter), top + height / 2];
}"""


def drag_first_handle(dashboard, name, distance):
    """Drag the first handle of the slider gda-NAME by `distance` pixels with one finger."""
    slider = dashboard.find_element(name).locator("[type=range]").first
    slider.scroll_into_view_if_needed()
    x, y = slider.evaluate(HANDLE_CENTRE_SCRIPT)
    session = dashboard.page.context.new_cdp_session(dashboard.page)
    for event_type, offset in (("touchStart", 0), ("touchMove", distance / 2), ("touchMove", distance)):
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x + offset, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return dashboard.wait_until_idle()


def test_explore_works_by_touch_on_a_phone(open_dashboard):
    dashboard = open_dashboard(size=(390, 844), has_touch=True)
    assert not list_overflows(dashboard) and dashboard.find_element("graph-target").bounding_box()["width"] > 340
    initial_state = make_state(get_query(dashboard.set_control("dataset", "Two moons")))
    assert initial_state["dataset"] == "moons"

    drag_first_handle(drag_first_handle(dashboard, "n_neighbors", 60), "degrees", -50)
    state = make_state(get_query(dashboard))
    assert state["n_neighbors"] > initial_state["n_neighbors"]
    assert state.run.resolved_settings["d_min"] < initial_state.run.resolved_settings["d_min"]
    assert dashboard.tap("first").tap("next").get_text("error") == f"{state.run.errors[1]:.1%}"

    node = int(state.run.target.positions[:, 0].argmax())
    assert str(node) in get_highlights(tap_node(dashboard, "target", node), "target")
    assert f"node {node}" in dashboard.get_text("panel-inspector")
    dashboard.find_element("gallery").locator("button[value='4']").tap()
    assert dashboard.wait_until_idle().get_text("graph-target").startswith("Target u4")
