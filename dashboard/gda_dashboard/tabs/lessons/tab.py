"""The Lessons tab: the list of lessons, or the open step of one."""

import html
from collections.abc import Sequence
from functools import partial

import anywidget
import ipywidgets

from gda_dashboard.assets import read_asset
from gda_dashboard.lessons.course import LESSON, STEP, Course
from gda_dashboard.lessons.lesson import Lesson
from gda_dashboard.lessons.reader import load_built_in_lessons, load_custom_lessons
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.lessons.step import StepView
from gda_dashboard.widgets.containers import Text, make_box, make_button, set_class

INTRODUCTION = (
    "<h2>Learn by predicting</h2>"
    "<p>Each step sets a scene, asks what you expect, and gives you the controls to find out. "
    "Every plot and every number is computed from the scene. "
    "Point at an underlined term, or tap it, for its definition.</p>"
    '<p class="gda-muted"><kbd>N</kbd> or <kbd>Page Down</kbd> continues, '
    "<kbd>B</kbd> or <kbd>Page Up</kbd> goes back, "
    "<kbd>1</kbd> to <kbd>5</kbd> answer, and <kbd>P</kbd> enlarges the text.</p>"
)


class _KeyboardShortcuts(anywidget.AnyWidget):
    """A hidden widget that loads the tab's style sheet and binds its buttons to keys."""

    _esm = read_asset("tabs/lessons/lessons.js")
    _css = read_asset("tabs/lessons/lessons.css")


class LessonsTab(Panel):
    name = "lessons"
    watches = ("settings", "busy")
    sidebar = timeline = False

    def build(self) -> Sequence[ipywidgets.Widget]:
        custom_lessons, errors = load_custom_lessons()
        load_error = Text(" ".join(f"A lesson cannot be loaded. {error}" for error in errors), css="gda-problem")
        # A custom lesson replaces the built-in lesson of the same name.
        custom_names = {lesson.name for lesson in custom_lessons}
        lessons = [*custom_lessons, *(lesson for lesson in load_built_in_lessons() if lesson.name not in custom_names)]
        return self._make_children(lessons, load_error)

    def show_lessons(self, lessons: Sequence[Lesson]) -> None:
        """Replace the lessons of a built tab, in which no step is open, with `lessons`."""
        self.children = tuple(self._make_children(lessons, Text(css="gda-problem")))
        self.refresh()

    def _make_children(self, lessons: Sequence[Lesson], load_error: Text) -> Sequence[ipywidgets.Widget]:
        self.course = Course(self.state, lessons)
        self._step_view, self._missing_step_notice = StepView(self.course), Text(css="gda-problem")
        introduction = Text(css="gda-prose")
        introduction.value = INTRODUCTION
        start_button = make_button(
            "Start", self.course.go_forward, "Opens the first lesson (N)", "gda-lesson-forward", primary=True
        )
        cards = make_box(
            "gda-lesson-grid", *(self._make_card(number, lesson) for number, lesson in enumerate(lessons, 1))
        )
        self._lesson_list = make_box(
            "gda-lesson-list",
            load_error,
            self._missing_step_notice,
            make_box("gda-lesson-introduction", introduction, start_button),
            cards,
        )
        return [_KeyboardShortcuts(), self._lesson_list, self._step_view]

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        if self.children:
            self._step_view.set_visible(self.visible and self.course.is_open)

    def draw(self) -> None:
        self.course.update_phase()
        is_open, name = self.course.is_open, self.state[LESSON]
        self._missing_step_notice.text = (
            f"There is no step {self.state[STEP]} of a lesson named “{name[:60]}”." if name else ""
        )
        set_class(self._lesson_list, "gda-gone", is_open)
        set_class(self._step_view, "gda-gone", not is_open)
        if self._step_view.visible != is_open:
            self._step_view.set_visible(is_open)

    def _make_card(self, number: int, lesson: Lesson) -> ipywidgets.Widget:
        details = Text()
        steps = f"{len(lesson.steps)} step{'s' if len(lesson.steps) > 1 else ''}"
        length = f"{steps} · {lesson.minutes} min" if lesson.minutes else steps
        details.value = f"<i>{number}</i><p>{html.escape(lesson.summary)}</p><small>{length}</small>"
        return make_box(
            "gda-card gda-lesson-tile", make_button(lesson.title, partial(self.course.open_step, lesson.name)), details
        )
