"""Drawing points with the mouse."""

from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from gda_core import load_dataset, make_method
from gda_core.datasets.drawn import HEIGHT, WIDTH, decode_drawing


def draw_stroke(dashboard, domain_name, *positions):
    """Drag through `positions`, given as fractions of the pad's size from its lower left corner."""
    box, mouse = dashboard.page.locator(f".gda-pad-{domain_name} rect").bounding_box(), dashboard.page.mouse
    before = dashboard.get_text(f"count-{domain_name}")
    for index, (x, y) in enumerate(positions):
        mouse.move(box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"], steps=4)
        if not index:
            mouse.down()
    mouse.up()
    dashboard.page.locator(f".gda-count-{domain_name}", has_not_text=before).wait_for()
    dashboard.wait_until_idle()


def get_drawing(dashboard):
    return parse_qs(urlsplit(dashboard.page.url).query)["points"][0]


def count_points(dashboard):
    return [dashboard.page.locator(f".gda-pad-{domain_name} circle").count() for domain_name in ("source", "target")]


def test_drawing_is_fitted_and_restored_by_link(open_dashboard):
    dashboard = open_dashboard("?tab=draw").click("clear-source").click("clear-target")
    assert count_points(dashboard) == [0, 0] and "Draw at least 10 points in the source" in dashboard.get_text(
        "draw-advice"
    )
    draw_stroke(dashboard, "source", (0.1, 0.8), (0.9, 0.8))
    draw_stroke(dashboard, "target", (0.45, 0.1), (0.5, 0.9))
    assert "second class" in dashboard.get_text("draw-advice") and "drawn" not in dashboard.page.url
    dashboard.click("brush-B")
    draw_stroke(dashboard, "source", (0.1, 0.2), (0.9, 0.2))
    draw_stroke(dashboard, "target", (0.55, 0.1), (0.5, 0.9))

    source, target = decode_drawing(get_drawing(dashboard))
    assert count_points(dashboard) == [len(source), len(target)] and min(count_points(dashboard)) > 60
    assert source[:, 1] / HEIGHT == pytest.approx(np.where(source[:, 2], 0.2, 0.8), abs=0.05)
    assert target[:, 0] / WIDTH == pytest.approx(0.5, abs=0.08)
    task = load_dataset("drawn", points=get_drawing(dashboard))
    task = task.reveal(task.settings["labels_per_class"], 0)
    model = make_method("sda-dagl", **task.settings).fit(task.target, source=task.source)
    assert dashboard.get_number("error") == pytest.approx(100 * task.error(model.transduction_), abs=0.051)
    assert dashboard.get_number("edges") == model.history_[-1].target.graph.n_edges
    dashboard.assert_no_empty_plot(min_count=2)

    reopened = open_dashboard("?" + urlsplit(dashboard.page.url).query)
    assert count_points(reopened) == count_points(dashboard) and reopened.get_text("edges") == dashboard.get_text(
        "edges"
    )


def test_eraser_removes_points_and_undo_restores_them(open_dashboard):
    dashboard = open_dashboard("?tab=draw").click("use-drawing").click("copy-source").click("eraser")
    before = get_drawing(dashboard)
    draw_stroke(dashboard, "target", (0.5, 0.02), (0.5, 0.98))
    source, target = decode_drawing(get_drawing(dashboard))
    assert len(target) < len(source) and np.abs(target[:, 0] - WIDTH / 2).min() > 35
    assert get_drawing(dashboard.click("undo")) == before and count_points(dashboard) == [len(source)] * 2


def test_truncated_drawing_link_shows_error(open_dashboard):
    assert "drawing is damaged" in open_dashboard("?dataset=drawn&points=AAAAB").get_text("problem")
