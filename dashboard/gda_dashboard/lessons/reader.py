"""Read and validate lesson files. Each error names the file and the step."""

import difflib
import os
import re
import reprlib
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from gda_core.errors import InputError
from gda_dashboard.lessons import LESSON_PATHS_VARIABLE
from gda_dashboard.lessons.claims import parse_claim
from gda_dashboard.lessons.lesson import LESSON_PLOT_NAMES, TIMELINE, Lesson, Step
from gda_dashboard.lessons.measures import MEASURES, split_value_name
from gda_dashboard.lessons.scene import make_scene_settings
from gda_dashboard.lessons.text import validate_markdown, validate_plain_text
from gda_dashboard.model.panel_names import PLOT_NAMES
from gda_dashboard.model.settings import Settings
from gda_dashboard.widgets.controls import DEGREE_BOUNDS, DEGREES, has_control
from gda_dashboard.widgets.plot import is_number

BUILT_IN_DIRECTORY = Path(__file__).parent / "files"
MAX_FILE_BYTES = 1_000_000
MAX_PLOTS = 6
MAX_CHOICES = 5
MAX_CURVE_POINTS = 20
AVAILABLE_PLOT_NAMES = (*PLOT_NAMES, *LESSON_PLOT_NAMES)

_BACKSLASH_HINT = (
    "TOML treats a backslash in \"double quotes\" as an escape: put text with formulas in 'single quotes'."
)
# The control characters that \beta, \frac, \rho, \theta and \nu become in a double-quoted TOML string.
_ACCIDENTAL_ESCAPE = re.compile(r"[\b\f\r]|\t[a-z]|\n(?:u|e|eq|ot|abla)(?![a-z_])")
_TYPE_DESCRIPTIONS = {str: "a quoted string", int: "an integer", dict: "a table, such as { mu = 1 }", list: "a list"}
_LESSON_SCHEMA = {"title": str, "summary": str, "minutes": int, "scene": dict, "step": list}
_MARKDOWN_KEYS = ("text", "question", "task", "explanation")
_LIST_KEYS = ("plots", "numbers", "controls", "choices", "check")
_STEP_SCHEMA = {"title": str, "scene": dict, "try": dict, "curve": dict, "answer": str}
_STEP_SCHEMA |= dict.fromkeys(_MARKDOWN_KEYS, str) | dict.fromkeys(_LIST_KEYS, list)


def load_custom_lessons() -> tuple[list[Lesson], list[InputError]]:
    """Read the lesson files and directories that were passed to `gda`, as `read_valid_lessons` does."""
    paths = os.environ.get(LESSON_PATHS_VARIABLE, "").split(os.pathsep)
    return read_valid_lessons(Path(path) for path in paths if path)


@cache
def load_built_in_lessons() -> list[Lesson]:
    """Read the lessons that ship with the package."""
    return read_lessons([BUILT_IN_DIRECTORY])


def read_lessons(paths: Iterable[Path]) -> list[Lesson]:
    """Read the lessons at `paths`, or raise an InputError that lists every invalid file."""
    lessons, errors = read_valid_lessons(paths)
    if errors:
        raise InputError("\n".join(map(str, errors)))
    return lessons


def read_valid_lessons(paths: Iterable[Path]) -> tuple[list[Lesson], list[InputError]]:
    """Read each file in `paths`, and the .toml files of each directory, sorted by numeric prefix and then by name.

    Return the valid lessons, and an error for each file that is not one.
    """
    lessons: dict[str, Lesson] = {}
    errors = []
    for path in paths:
        files = sorted(path.glob("[!.]*.toml"), key=_parse_filename) if path.is_dir() else [path]
        if not files:
            errors.append(
                InputError(f"The directory {path} contains no lesson file. Expected at least one .toml file.")
            )
        for file in files:
            try:
                lesson = read_lesson(file)
                if lessons.setdefault(lesson.name, lesson) is not lesson:
                    raise InputError(
                        f"{file}: Another lesson is already named {lesson.name!r}. Rename one of the files."
                    )
            except InputError as error:
                errors.append(error)
    return list(lessons.values()), errors


def read_lesson(file: Path) -> Lesson:
    """Read the lesson in `file`, or raise an InputError."""
    with _prefix_errors(str(file)):
        table = _read_toml(file)
        _validate_table(table, _LESSON_SCHEMA, required_keys=("title", "step"))
        validate_plain_text(table["title"])
        validate_plain_text(table.get("summary", ""))
        scene, steps = _flatten_settings(table.get("scene", {})), []
        for step_number, step_table in enumerate(table["step"], 1):
            with _prefix_errors(f"step {step_number}"):
                steps.append(_parse_step(step_table, scene))
        _, name = _parse_filename(file)
        return Lesson(name, table["title"], table.get("summary", ""), table.get("minutes"), tuple(steps))


def _parse_filename(file: Path) -> tuple[int, str]:
    """Split the stem of `file` into its numeric sort prefix (0 if absent) and the lesson name."""
    match = re.fullmatch(r"(\d+)[-_ ]+(.+)", file.stem)
    return (int(match[1]), match[2]) if match else (0, file.stem)


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            size = max(file.stat().st_size, len(content))
            raise InputError(f"The file is {size:,} bytes; the maximum lesson file size is {MAX_FILE_BYTES:,} bytes.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"The lesson file cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise InputError("The file is not valid UTF-8. Save the lesson with UTF-8 encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = f" {_BACKSLASH_HINT}" if "\\" in str(error) else ""
        raise InputError(f"The lesson file is not valid TOML: {error}.{hint}") from None


def _parse_step(table: Any, lesson_scene: Mapping[str, Any]) -> Step:
    if not isinstance(table, dict):
        raise InputError(f"A step must be a table that starts with the line [[step]]; got {reprlib.repr(table)}.")
    _validate_table(table, _STEP_SCHEMA, required_keys=("title", "text"))
    markdown = {key: _get_markdown(table, key) for key in _MARKDOWN_KEYS}
    plots, numbers, controls, choices, checks = (_get_strings(table, key) for key in _LIST_KEYS)
    for plain_text in (table["title"], *choices):
        validate_plain_text(plain_text)
    scene = {**lesson_scene, **_flatten_settings(table.get("scene", {}))}
    change = _flatten_settings(table.get("try", {}))
    settings = _validate_settings(scene, change)
    available_controls = _list_controls(settings) | _list_controls(settings.with_changes(change))
    controls = controls or tuple(dict.fromkeys(map(_get_control_name, change)))
    _validate_names(controls, available_controls, "control for this data set and method")
    _validate_names(plots, AVAILABLE_PLOT_NAMES, "plot")
    if len(plots) > MAX_PLOTS:
        raise InputError(f"'plots' has {len(plots)} items; the maximum is {MAX_PLOTS}.")
    _validate_names(numbers, MEASURES, "measured number")
    step = Step(
        title=table["title"],
        scene=scene,
        plots=tuple(dict.fromkeys(plots or ("source", "target"))),
        controls=tuple(dict.fromkeys(controls)),
        choices=choices,
        answer_index=_find_answer_index(markdown["question"], choices, table.get("answer")),
        change=change,
        numbers=numbers,
        curve=_parse_curve(_flatten_settings(table["curve"]), settings, numbers) if "curve" in table else None,
        claims=tuple(map(parse_claim, checks)),
        **markdown,
    )
    value_names = [*step.value_names, *(name for claim in step.claims for name in claim.value_names)]
    quantities = [split_value_name(name)[1] for name in value_names]
    _reject_control_labels(quantities, settings)
    _validate_names(quantities, [*MEASURES, *settings.parameters], "measured number or setting")
    return step


def _parse_curve(
    table: Mapping[str, Any], settings: Settings, numbers: tuple[str, ...]
) -> tuple[str, tuple[float, ...]]:
    if not numbers:
        raise InputError("'curve' plots the first item of 'numbers', but 'numbers' is missing or empty.")
    match list(table.items()):
        case [(name, list(values))] if 2 <= len(values) <= MAX_CURVE_POINTS and all(map(is_number, values)):
            with _prefix_errors("curve"):
                for value in values:
                    settings.with_changes({name: value})
            return name, tuple(sorted(values))
    raise InputError(
        f"'curve' must be one setting with 2 to {MAX_CURVE_POINTS} numbers, as in curve = {{ mu = [0.1, 1, 10] }}; "
        f"got {reprlib.repr(table)}."
    )


def _validate_settings(scene: Mapping[str, Any], change: Mapping[str, Any]) -> Settings:
    """Validate `scene` and `change`, and return the settings of `scene`."""
    if "tab" in scene or "tab" in change:
        raise InputError("'scene' and 'try' cannot set 'tab'. List the plots to show in 'plots' instead.")
    if "dataset" in change:
        raise InputError("'try' cannot set 'dataset'. Set it in the 'scene' of a new step instead.")
    with _prefix_errors("scene"):
        _reject_control_labels(
            scene, make_scene_settings({key: scene[key] for key in scene.keys() & {"dataset", "method"}})
        )
        settings = make_scene_settings(scene)
    with _prefix_errors("try"):
        _reject_control_labels(change, settings)
        settings.with_changes(change)
    return settings


def _reject_control_labels(names: Iterable[str], settings: Settings) -> None:
    """Raise an InputError that suggests the setting's name if one of `names` is the label of its control, such as K."""
    name_by_label = {parameter.label.casefold(): name for name, parameter in settings.parameters.items()}
    for name in names:
        if name not in settings.parameters and name not in MEASURES and name.casefold() in name_by_label:
            raise InputError(f"{name!r} is the label of a control. Did you mean {name_by_label[name.casefold()]!r}?")


def _list_controls(settings: Settings) -> set[str]:
    names = {name for name, parameter in settings.parameters.items() if has_control(parameter)}
    return set(map(_get_control_name, names)) - {"tab"}


def _get_control_name(setting: str) -> str:
    return DEGREES if setting in DEGREE_BOUNDS else TIMELINE if setting in ("iteration", "stage") else setting


def _find_answer_index(question: str, choices: tuple[str, ...], answer: str | None) -> int | None:
    if not (question or choices or answer):
        return None
    if not question or answer is None:
        missing_key = "answer" if question else "question"
        raise InputError(f"{missing_key!r} is missing. A prediction needs 'question', 'choices' and 'answer'.")
    if not 2 <= len(choices) <= MAX_CHOICES or len(set(choices)) < len(choices):
        raise InputError(f"'choices' must be 2 to {MAX_CHOICES} distinct strings; got {reprlib.repr(list(choices))}.")
    if answer not in choices:
        raise InputError(f"'answer' must exactly match one of {list(choices)}; got {answer!r}.")
    return choices.index(answer)


def _validate_table(table: Mapping[str, Any], schema: Mapping[str, type], required_keys: tuple[str, ...]) -> None:
    """Check that `table` has `required_keys`, and only keys and value types that `schema` lists."""
    _validate_names(table, schema, "key")
    for key, value in table.items():
        if type(value) is not schema[key]:
            expected = "started by the line [[step]]" if key == "step" else _TYPE_DESCRIPTIONS[schema[key]]
            raise InputError(f"{key!r} must be {expected}; got {reprlib.repr(value)}.")
    for key in required_keys:
        if not table.get(key):
            raise InputError(f"{key!r} is missing or empty.")


def _get_markdown(table: Mapping[str, Any], key: str) -> str:
    text = table.get(key, "").strip()
    for formula in re.findall(r"\$[^$]+\$", text):
        if _ACCIDENTAL_ESCAPE.search(formula):
            raise InputError(
                f"The formula {reprlib.repr(formula)} in {key!r} has a control character. {_BACKSLASH_HINT}"
            )
    with _prefix_errors(repr(key)):
        validate_markdown(text)
    return text


def _get_strings(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    items = tuple(table.get(key, ()))
    for item in items:
        if not isinstance(item, str):
            raise InputError(f"Each item of {key!r} must be a quoted string; got {reprlib.repr(item)}.")
    return items


def _flatten_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Restore dotted names, which TOML parses as nested tables, and map "auto" to None, which TOML lacks."""
    flattened: dict[str, Any] = {}
    for name, value in settings.items():
        items = {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
        flattened |= {key: None if item == "auto" else item for key, item in items.items()}
    return flattened


def _validate_names(names: Iterable[str], valid_names: Collection[str], description: str) -> None:
    for name in names:
        if name not in valid_names:
            matches = difflib.get_close_matches(name, valid_names, n=1)
            hint = f"Did you mean {matches[0]!r}?" if matches else f"Choose from {', '.join(sorted(valid_names))}."
            raise InputError(f"{name!r} is not a {description}. {hint}")


@contextmanager
def _prefix_errors(location: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
