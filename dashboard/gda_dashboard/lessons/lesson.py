"""The validated contents of a lesson file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gda_dashboard.lessons.claims import Claim
from gda_dashboard.lessons.text import find_placeholder_names

# The name of the play bar in a step's `controls`.
TIMELINE = "timeline"

# The plots that only lessons use. `tabs/lessons/plots.py` defines one panel for each.
LESSON_PLOT_NAMES = (
    *("truth", "given", "shuffled", "wave", "source-wave", "target-wave"),
    *("layers", "layer-counts", "bound", "bound-factors", "kernel-filter", "kernel-column", "kernel-classes"),
)


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a lesson.

    `scene` holds the initial settings, and `change` holds the settings that the student is asked to apply.
    `answer_index` is an index into `choices`, or None if the step has no question. `curve` is a setting's name and
    its values: the first measure in `numbers` is plotted against them, beside the explanation.
    """

    title: str
    text: str
    scene: Mapping[str, Any]
    plots: tuple[str, ...]
    numbers: tuple[str, ...]
    controls: tuple[str, ...]
    question: str
    choices: tuple[str, ...]
    answer_index: int | None
    task: str
    change: Mapping[str, Any]
    explanation: str
    curve: tuple[str, tuple[float, ...]] | None
    claims: tuple[Claim, ...]

    @property
    def value_names(self) -> list[str]:
        """The names of the values that the step displays, in its text or its read-outs."""
        placeholder_names = find_placeholder_names(" ".join((self.text, self.question, self.task, self.explanation)))
        return list(dict.fromkeys([*placeholder_names, *self.numbers, *(f"before.{name}" for name in self.numbers)]))


@dataclass(frozen=True, eq=False)
class Lesson:
    """A sequence of steps. `name` is derived from the file name, and identifies the lesson in links."""

    name: str
    title: str
    summary: str
    minutes: int | None
    steps: tuple[Step, ...]
