"""Track a student's position in the lessons. The position is stored in the settings, so a link restores it."""

from collections.abc import Mapping, Sequence
from typing import Any

from gda_core.errors import ParameterError
from gda_core.parameters import Parameter
from gda_dashboard.lessons.lesson import Lesson, Step
from gda_dashboard.lessons.scene import KERNEL_PARAMETERS, make_scene_settings
from gda_dashboard.model.settings import STAGES
from gda_dashboard.model.state import State
from gda_dashboard.widgets.controls import DEGREE_BOUNDS, DEGREES
from gda_dashboard.widgets.plot import is_number

LESSON, STEP, PHASE, GUESS = (f"lessons.{name}" for name in ("lesson", "step", "phase", "guess"))
# A link with only a lesson and a step is in phase "new": its scene has not been loaded yet.
PHASES = ("new", "predict", "try", "explain")
COURSE_PARAMETERS = {
    LESSON: Parameter("lesson", "lesson", "The open lesson. If empty, the tab lists all lessons.", "", str),
    STEP: Parameter("step", "step", "The number of the open step, from 1.", 1, int, 1, 10**6),
    PHASE: Parameter("phase", "phase", "The phase of the open step.", PHASES[0], str, choices=PHASES),
    GUESS: Parameter("guess", "guess", "The number of the predicted choice, or 0 for none.", 0, int, 0, 10**6),
}


class Course:
    """A state machine over the steps of `lessons` and their phases, which reads and writes the settings of `state`."""

    def __init__(self, state: State, lessons: Sequence[Lesson]) -> None:
        self.state = state
        self.lessons = {lesson.name: lesson for lesson in lessons}
        self._step_keys = [(lesson.name, number) for lesson in lessons for number in range(1, len(lesson.steps) + 1)]
        for name, parameter in (COURSE_PARAMETERS | KERNEL_PARAMETERS).items():
            state.declare(name, parameter)

    @property
    def is_open(self) -> bool:
        """Whether the settings name an existing step. The properties below require one."""
        return self._step_key in self._step_keys

    @property
    def lesson(self) -> Lesson:
        return self.lessons[self.state[LESSON]]

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.state[STEP] - 1]

    @property
    def phase(self) -> str:
        return self.state[PHASE]

    @property
    def choice_index(self) -> int | None:
        """The index of the predicted choice in `step.choices`, or None if there is no prediction."""
        return self.state[GUESS] - 1 if 0 < self.state[GUESS] <= len(self.step.choices) else None

    @property
    def is_last_step(self) -> bool:
        """Whether the open step is the last step of the last lesson."""
        return self._step_key == self._step_keys[-1]

    @property
    def has_external_changes(self) -> bool:
        """Whether another tab has changed a run setting that the step has no control for."""
        scene_settings, current_values = make_scene_settings(self.step.scene), self.state.settings.run_values
        editable = {"labels", *self.step.controls, *(DEGREE_BOUNDS if DEGREES in self.step.controls else ())}
        edits = {name: current_values[name] for name in (*editable, *self.step.change) if name in current_values}
        try:
            return scene_settings.with_changes(edits).run_values != current_values
        except ParameterError:
            return True

    @property
    def is_change_applied(self) -> bool:
        """Whether every setting in `step.change` has reached or passed its goal value."""
        state, change, initial_values = self.state, dict(self.step.change), make_scene_settings(self.step.scene).values
        if change.keys() & {"iteration", "stage"}:
            last_iteration = len(state.run.history) - 1
            current_values = {"iteration": state.iteration, "stage": state.stage}
            start, goal, current = (
                _count_stages(values, last_iteration)
                for values in (initial_values, initial_values | change, current_values)
            )
            if not _has_reached_goal(start, goal, current):
                return False
        return all(
            _has_reached_goal(initial_values.get(name), value, state.settings.values.get(name))
            for name, value in change.items()
            if name not in ("iteration", "stage")
        )

    def open_step(self, lesson_name: str, step_number: int = 1) -> None:
        """Load the scene of step `step_number` (from 1) of `lesson_name`, and enter its first phase."""
        step = self.lessons[lesson_name].steps[step_number - 1]
        phase = "predict" if step.question else _get_phase_after_prediction(step)
        self._load_scene(step, {}, {LESSON: lesson_name, STEP: step_number, PHASE: phase, GUESS: 0})

    def restart_step(self) -> None:
        self.open_step(*self._step_key)

    def close_lesson(self) -> None:
        """Return to the list of lessons. The scene's settings remain for the other tabs."""
        self.state.apply({name: parameter.default for name, parameter in COURSE_PARAMETERS.items()})

    def submit_prediction(self, choice_index: int | None) -> None:
        """Record `choice_index`, or skip the question if it is None, and enter the next phase."""
        if self.is_open and self.phase == "predict":
            choice_number = 0 if choice_index is None else choice_index + 1
            self.state.apply({GUESS: choice_number, PHASE: _get_phase_after_prediction(self.step)})

    def go_forward(self) -> None:
        """Enter the next phase, or open the next step after the last phase."""
        if not self.is_open:
            self.open_step(*self._step_keys[0])
        elif self.phase == "predict":
            self.submit_prediction(None)
        elif self.phase == "try":
            self.show_explanation(apply_change=True)
        else:
            self._open_relative_step(1)

    def go_back(self) -> None:
        """Open the previous step."""
        if self.is_open:
            self._open_relative_step(-1)

    def update_phase(self) -> None:
        """Load the scene that a link names, or enter phase "explain" once the student has applied the change."""
        if self.is_open and self.phase == "new":
            self.restart_step()
        elif self.is_open and self.phase == "try" and not self.state.solving and self.is_change_applied:
            self.state.apply({PHASE: "explain"})

    @property
    def _step_key(self) -> tuple[str, int]:
        return self.state[LESSON], self.state[STEP]

    def _open_relative_step(self, offset: int) -> None:
        index = self._step_keys.index(self._step_key) + offset
        if 0 <= index < len(self._step_keys):
            self.open_step(*self._step_keys[index])
        else:
            self.close_lesson()

    def show_explanation(self, apply_change: bool) -> None:
        """Load the step's scene, with or without its change, and enter phase "explain"."""
        if self.is_open:
            self._load_scene(self.step, self.step.change if apply_change else {}, {PHASE: "explain"})

    def _load_scene(self, step: Step, change: Mapping[str, Any], course_values: Mapping[str, Any]) -> None:
        # Validate the scene before `change`: if `change` switches method, some scene settings no longer exist.
        settings = make_scene_settings(step.scene).with_changes(change)
        scene_values = {name: value for name, value in settings.overrides.items() if name in settings.parameters}
        self.state.update(playing=False)
        self.state.apply({"dataset": settings.dataset, **scene_values, **course_values}, reset=True)


def _get_phase_after_prediction(step: Step) -> str:
    return "try" if step.change else "explain"


def _count_stages(values: dict[str, Any], last_iteration: int) -> int:
    """Count the stages from the start of the run to the iteration and stage in `values`."""
    iteration = last_iteration if values["iteration"] is None else min(values["iteration"], last_iteration)
    return iteration * len(STAGES) + STAGES.index(values["stage"])


def _has_reached_goal(start: Any, goal: Any, current: Any) -> bool:
    """Return whether `current` equals `goal` or, for numbers, has passed it in the direction from `start`."""
    if all(map(is_number, (start, goal, current))) and start != goal:
        return current >= goal if goal > start else current <= goal
    return current == goal
