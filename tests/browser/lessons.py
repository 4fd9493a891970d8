"""Step through the built-in lessons, on the live page or on the static site."""

from browser.layout import list_small_text
from browser.plots import MISCLASSIFIED_COUNT_SCRIPT, find_plot
from gda_dashboard.lessons.measures import format_value_html
from gda_dashboard.lessons.reader import load_built_in_lessons
from gda_dashboard.lessons.scene import solve_step

OVERFLOW_SCRIPT = """() => Math.max(...[...document.querySelectorAll(
    '.gda-panel-lessons, .gda-lesson-content, .gda-lesson-explanation',
)].map(box => box.scrollHeight - box.clientHeight))"""


def assert_displays(dashboard, step, scene):
    assert dashboard.get_text("lesson-text").startswith(step.title)
    assert not dashboard.page.locator(".gda-problem:visible").count()
    assert dashboard.page.evaluate(OVERFLOW_SCRIPT) <= 1, f"{step.title} needs scrolling"
    if dashboard.page.locator(".gda-large").count():
        assert not list_small_text(dashboard), step.title
    for name in step.numbers:
        assert dashboard.find_element(f"now-{name}").inner_html() == format_value_html(name, {"now": scene}), step.title
    if "target" in step.plots:
        assert (
            find_plot(dashboard, "target").evaluate(MISCLASSIFIED_COUNT_SCRIPT)
            == scene.run.target.find_misclassified(scene.target).sum()
        ), step.title


def finish_every_lesson(dashboard):
    """Go from the list of lessons through every step, and compare each scene with a fit in this process."""

    def press_key(key):
        dashboard.page.keyboard.press(key)
        dashboard.wait_until_idle()

    for step in (step for lesson in load_built_in_lessons() for step in lesson.steps):
        press_key("PageDown")
        scenes = solve_step(step)
        assert_displays(dashboard, step, scenes["before"])
        if step.question:
            press_key(str(step.answer_index + 1))
            press_key("PageDown")
            assert_displays(dashboard, step, scenes["after"])
            assert dashboard.get_text("lesson-explanation").lower().startswith("as you predicted")
        dashboard.assert_no_empty_plot(min_count=len(set(step.plots) - {"gallery"}))
        assert "\\(" not in dashboard.get_text("panel-step") and not dashboard.page.locator("mjx-merror").count()
    press_key("PageDown")
    assert dashboard.page.locator(".gda-lesson-tile:visible").count() == len(load_built_in_lessons())
