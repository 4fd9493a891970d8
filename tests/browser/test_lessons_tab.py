"""Step through every lesson in Chromium."""

from browser.lessons import finish_every_lesson
from browser.servers import GDA_COMMAND, run_server
from gda_dashboard.lessons.reader import BUILT_IN_DIRECTORY, load_built_in_lessons


def test_keyboard_steps_through_every_lesson_on_small_projector(open_dashboard):
    finish_every_lesson(open_dashboard("?tab=lessons&projector=true", size=(1280, 720)))


def test_custom_lesson_is_served_and_restored_on_reload(open_blank_page, tmp_path):
    text = (BUILT_IN_DIRECTORY / "3-transfer.toml").read_text(encoding="utf-8")
    (tmp_path / "week-3.toml").write_text(text.replace("Carrying a spectrum across", "Week <i>3</i>"), encoding="utf-8")
    with run_server([*GDA_COMMAND, "week-3.toml"], tmp_path) as server:
        student = open_blank_page().goto(server.url).open_tab("lessons").click_button("Week <i>3</i>")
        controls, before = student.page.locator(".gda-control:visible"), student.get_number("now-error")
        assert controls.count() == 0
        student.click_button("They stay wrong")
        assert controls.count() == 1
        student.set_control("shuffle_source", False)
        assert student.get_number("now-error") < before / 4
        explanation = student.get_text("lesson-explanation")
        assert "not what you predicted" in explanation.lower() and student.get_text("now-error") in explanation
        student.page.reload()
        assert student.wait_until_idle().get_text("lesson-explanation") == explanation
        student.leave_page()


def test_lesson_can_be_finished_by_touch_on_a_phone(open_dashboard):
    dashboard = open_dashboard("?tab=lessons&lessons.lesson=transfer", size=(390, 844), has_touch=True)
    page = dashboard.page
    assert dashboard.find_element("lesson-text").bounding_box()["width"] > 300
    term = page.locator("dfn:visible").first
    term.tap()
    assert term.evaluate("term => getComputedStyle(term, '::after').content").strip('"') not in ("", "none")
    for step in next(lesson for lesson in load_built_in_lessons() if lesson.name == "transfer").steps:
        page.locator(".gda-lesson-choice:visible").nth(step.answer_index).tap()
        for is_explained in (False, True):
            dashboard.wait_until_idle()
            assert page.locator(".gda-lesson-explanation:visible").count() == is_explained
            box = dashboard.find_element("lesson-forward").bounding_box()
            assert box["x"] + box["width"] <= 390 and box["y"] + box["height"] <= 844
            page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        dashboard.wait_until_idle()
    assert "lessons.lesson=alignment" in page.url


def test_space_does_not_play_during_a_prediction(open_dashboard):
    dashboard = open_dashboard("?tab=lessons&lessons.lesson=learning-the-graph&lessons.step=4")
    for key in ("Space", "ArrowRight"):
        dashboard.page.keyboard.press(key)
    assert dashboard.wait_until_idle().find_element("graph-target").get_attribute("data-iteration") == "1"
