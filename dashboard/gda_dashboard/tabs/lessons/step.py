"""The view of one lesson step: its text, question, controls, plots and explanation."""

import html
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import ipywidgets

from gda_dashboard.lessons.course import STEP, Course
from gda_dashboard.lessons.lesson import TIMELINE, Step
from gda_dashboard.lessons.measures import (
    DRAW_DEPENDENT_MEASURES,
    MEASURES,
    compute_value,
    format_value_html,
    iter_spread_text,
)
from gda_dashboard.lessons.reader import MAX_CHOICES
from gda_dashboard.lessons.scene import Scene, solve_step
from gda_dashboard.lessons.text import render_html
from gda_dashboard.model.worker import format_error
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.lessons.plot_grid import PlotGrid
from gda_dashboard.tabs.lessons.plots import iter_curve_figures
from gda_dashboard.theme import Figure, make_message_figure
from gda_dashboard.widgets.containers import Text, make_box, make_button, set_class
from gda_dashboard.widgets.controls import make_setting_control
from gda_dashboard.widgets.plot import Plot

PENDING_VALUE = "…"
EXTERNAL_CHANGES_MESSAGE = (
    "The settings were changed outside this lesson, so the plots may not match the text. Press Restart step."
)
NO_EFFECT_MESSAGE = (
    "With your current settings, the effect that this step describes does not occur. Press See after to return to it."
)


class StepValues(NamedTuple):
    """The `formatted` values of `step`, and whether its claims hold in the displayed scene."""

    step: Step | None
    formatted: dict[str, str]
    claims_hold: bool = True


def _make_text_block(name: str) -> ipywidgets.HTMLMath:
    return ipywidgets.HTMLMath(_dom_classes=["gda-text", "gda-prose", f"gda-lesson-{name}"])


class StepView(Panel):
    name = "step"
    watches = ("settings", "run")

    def __init__(self, course: Course) -> None:
        super().__init__(course.state)
        self.course = course
        self._plot_grid = PlotGrid(course.state)
        self._step: Step | None = None
        self._curve_step: Step | None = None
        self._values = StepValues(None, {})
        self._spread_step: Step | None = None
        self._spread_text = ""

    def build(self) -> Sequence[ipywidgets.Widget]:
        course = self.course
        self._get_control = cache(partial(make_setting_control, self.state))
        self._curve_worker = self.state.create_worker(lambda error: self.show_notice(format_error(error)))
        self._spread_worker = self.state.create_worker(lambda error: self.show_notice(format_error(error)))
        self._heading, self._external_changes_notice = Text(css="gda-lesson-heading"), Text(css="gda-problem")
        self._text, self._question, self._task, self._explanation = map(
            _make_text_block, ("text", "question", "task", "explanation")
        )
        # In projector mode and on narrow screens, the style sheet shows this copy instead.
        self._card_explanation = _make_text_block("explanation")
        self._choice_buttons = [
            make_button(
                "", partial(course.submit_prediction, index), f"Predict this ({index + 1})", "gda-lesson-choice"
            )
            for index in range(MAX_CHOICES)
        ]
        self._controls, self._readouts = make_box("gda-lesson-controls"), Text(css="gda-lesson-numbers")
        self._curve = Plot(name="curve")
        self._curve_box = make_box("gda-lesson-curve", self._curve)
        self._outcome = make_box("gda-lesson-outcome", self._explanation, self._curve_box)
        self._toggle_button = make_button(
            "", self._toggle_change, "Switches between the scene before the change and after it.", "gda-lesson-toggle"
        )
        self._forward_button = make_button("", course.go_forward, "Continues (N, or Page Down)", "gda-lesson-forward")
        toolbar = make_box(
            "gda-lesson-bar",
            make_button("All lessons", course.close_lesson, "Goes to the list of lessons.", "gda-lesson-close"),
            self._heading,
            make_button(
                "Restart step", course.restart_step, "Restores this step's initial settings.", "gda-lesson-restart"
            ),
        )
        content = make_box(
            "gda-lesson-content",
            self._text,
            self._question,
            *self._choice_buttons,
            self._task,
            self._controls,
            self._card_explanation,
        )
        back_button = make_button(
            "Back", course.go_back, "Goes to the previous step (B, or Page Up)", "gda-lesson-back"
        )
        card = make_box(
            "gda-card gda-lesson-card",
            content,
            make_box("gda-lesson-buttons", back_button, self._toggle_button, self._forward_button),
        )
        scene = make_box(
            "gda-lesson-scene", self._external_changes_notice, self._readouts, self._plot_grid, self._outcome
        )
        return [toolbar, make_box("gda-lesson-body", card, scene)]

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self._plot_grid.set_visible(self.visible)

    def draw(self) -> None:
        course = self.course
        if not course.is_open:
            return
        step = course.step
        if step is not self._step:
            self._step, self._values = step, StepValues(step, {})
            self._plot_grid.set_visible(True)
            self._plot_grid.show_step(step)
        self._external_changes_notice.text = EXTERNAL_CHANGES_MESSAGE if course.has_external_changes else ""
        self._draw_heading()
        self._draw_choices()
        self._draw_buttons()
        self._draw_curve()
        self._request_spread()
        self._draw_text()
        control_names = () if course.phase == "predict" else step.controls
        self._controls.children = tuple(self._get_control(name) for name in control_names if name != TIMELINE)
        set_class(self._plot_grid, "gda-predicting", course.phase == "predict")
        if not self.state.solving or self.state.run.values == self.state.settings.run_values:
            scene = Scene(self.state.run, self.state.settings)
            is_after = course.phase == "explain" and course.is_change_applied
            self.worker.submit(partial(_compute_values, step, scene, is_after), self._show_values)

    @property
    def _shows_after(self) -> bool:
        return self.course.is_change_applied and self._values.claims_hold

    def _toggle_change(self) -> None:
        self.course.show_explanation(apply_change=not self._shows_after)

    def _request_spread(self) -> None:
        step = self.course.step
        if step is self._spread_step:
            return
        self._spread_text = ""
        self._spread_worker.cancel()
        self._spread_step = step if self.course.phase == "explain" else None
        name = next((name for name in step.numbers if name in DRAW_DEPENDENT_MEASURES), None)
        if self._spread_step and name and step.change and "seed" not in step.change and self.state["labels_per_class"]:
            self._spread_worker.submit(lambda: iter_spread_text(name, solve_step(step)), self._show_spread)

    def _show_spread(self, text: str | None) -> None:
        if text and self.course.is_open:
            self._spread_text = text
            self._draw_text()

    def _show_values(self, values: StepValues) -> None:
        if self.course.is_open and values.step is self.course.step:
            self._values = values
            self._draw_buttons()
            self.show_notice("")
            self._draw_text()

    def _draw_text(self) -> None:
        step, phase = self.course.step, self.course.phase
        render_text = partial(render_html, format_value=self._get_formatted_value)
        self._text.value = f"<h2>{html.escape(step.title)}</h2>{render_text(step.text)}"
        self._question.value = f"<h3>Predict</h3>{render_text(step.question)}" if step.question else ""
        self._task.value = f"<h3>Try it</h3>{render_text(step.task)}" if step.task and phase != "predict" else ""
        show_explanation = phase == "explain" and bool(step.explanation or step.question)
        explanation = f"<h3>{self._get_explanation_heading()}</h3>{render_text(step.explanation)}"
        explanation += f'<p class="gda-spread">{self._spread_text}</p>' if self._spread_text else ""
        explanation = explanation if self._values.claims_hold else f'<p class="gda-no-effect">{NO_EFFECT_MESSAGE}</p>'
        self._explanation.value = self._card_explanation.value = explanation if show_explanation else ""
        for widget in (self._outcome, self._card_explanation):
            set_class(widget, "gda-gone", not show_explanation)
        self._readouts.value = f'<div class="gda-readouts">{"".join(map(self._format_readout, step.numbers))}</div>'

    def _get_formatted_value(self, name: str) -> str:
        return self._values.formatted.get(name, PENDING_VALUE)

    def _format_readout(self, name: str) -> str:
        initial, current = self._get_formatted_value(f"before.{name}"), self._get_formatted_value(name)
        prefix = "" if initial == current else f'<span class="gda-initial-value">{initial} →</span> '
        return f'<div>{MEASURES[name].label} {prefix}<b class="gda-now-{name}">{current}</b></div>'

    def _get_explanation_heading(self) -> str:
        choice_index = self.course.choice_index
        if choice_index is None:
            return "What happens"
        return "As you predicted" if choice_index == self.course.step.answer_index else "Not what you predicted"

    def _draw_heading(self) -> None:
        lesson, step_number = self.course.lesson, self.state[STEP]
        progress_marks = "".join(
            f'<i title="{html.escape(step.title)}" class="{"gda-done" if index < step_number else ""}"></i>'
            for index, step in enumerate(lesson.steps)
        )
        self._heading.value = (
            f"<b>{html.escape(lesson.title)}</b>{progress_marks}<span>step {step_number} of {len(lesson.steps)}</span>"
        )

    def _draw_choices(self) -> None:
        step, phase, choice_index = self.course.step, self.course.phase, self.course.choice_index
        for index, button in enumerate(self._choice_buttons):
            is_correct = phase == "explain" and index == step.answer_index
            # After the prediction, hide the other choices to make space for the controls.
            is_visible = index < len(step.choices) and (phase == "predict" or index == choice_index or is_correct)
            button.description = step.choices[index] if is_visible else ""
            button.disabled = phase != "predict"
            set_class(button, "gda-gone", not is_visible)
            set_class(button, "gda-correct", is_correct)
            set_class(button, "gda-incorrect", phase == "explain" and not is_correct)

    def _draw_buttons(self) -> None:
        course = self.course
        is_last_in_lesson = course.step is course.lesson.steps[-1]
        next_label = "Finish" if course.is_last_step else "Next lesson" if is_last_in_lesson else "Next"
        self._forward_button.description = {"predict": "Skip the question", "try": "Show me"}.get(
            course.phase, next_label
        )
        set_class(self._forward_button, "gda-primary", course.phase != "predict")
        self._toggle_button.description = "See before" if self._shows_after else "See after"
        set_class(self._toggle_button, "gda-gone", course.phase != "explain" or not course.step.change)

    def _draw_curve(self) -> None:
        step = self.course.step
        is_visible = step.curve is not None and self.course.phase == "explain"
        set_class(self._curve_box, "gda-gone", not is_visible)
        if is_visible and step is not self._curve_step:
            self._curve_step = step
            self._curve.show(make_message_figure("", "Solving…"))
            self._curve_worker.submit(partial(iter_curve_figures, step), self._show_curve)

    def _show_curve(self, figure: Figure | None) -> None:
        if figure:
            self._curve.show(figure)


def _compute_values(step: Step, scene: Scene, is_after: bool) -> StepValues:
    """Measure `step`. Once its change is applied, "after" is the displayed `scene`, so text and read-outs agree."""
    scenes = solve_step(step) | {"now": scene} | ({"after": scene} if is_after else {})
    get_value = partial(compute_value, scenes=scenes)
    # A claim that fails in the step's own scenes is the author's to fix; `gda lessons` reports it.
    claims_hold = not is_after or all(
        claim.evaluate(get_value) or not claim.evaluate(partial(compute_value, scenes=solve_step(step)))
        for claim in step.claims
    )
    return StepValues(step, {name: format_value_html(name, scenes) for name in step.value_names}, claims_hold)
