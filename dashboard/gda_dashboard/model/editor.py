"""Every edit of a page's settings and document, as an atomic step that can be undone."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from gda_core.data.task import Task
from gda_core.datasets import DEFAULT_DATASET, DownloadNeeded, drawn
from gda_core.errors import InputError, ParameterError
from gda_core.parameters import Parameter
from gda_dashboard.model.catalogue import list_dataset_entries, make_user_entry
from gda_dashboard.model.document import Document
from gda_dashboard.model.history import UndoHistory
from gda_dashboard.model.label_keys import get_sample_key
from gda_dashboard.model.links import STORED_FIELD, drop_unknown_fields, parse_query, read_link
from gda_dashboard.model.observable import Observable
from gda_dashboard.model.settings import (
    LABELS,
    PIN,
    POSITION_SETTINGS,
    Settings,
    check_label,
    read_labels,
    write_labels,
)
from gda_dashboard.model.uploads import UploadRequest

# Undo leaves these settings as they are.
_WINDOW_SETTINGS = ("tab", "projector")
# A change of only these settings is no undo step. A lesson advances its own phase, and would repeat an undone step.
_NAVIGATION_SETTINGS = (*_WINDOW_SETTINGS, *POSITION_SETTINGS)
_LESSON_PREFIX = "lessons."


class ErrorMessage(NamedTuple):
    """An error message, and the name of the setting that caused it (None if no single setting did)."""

    setting: str | None
    message: str


class Revision(NamedTuple):
    """The settings and the document at one point of the undo history."""

    settings: Settings
    document: Document


class Editor(Observable):
    """The settings, the document and their undo history. The `labels` setting is derived from the document.

    An edit with an invalid value changes nothing, displays the error and returns False.
    """

    def __init__(self) -> None:
        super().__init__()
        self._built_in_entries = list_dataset_entries()
        self.settings = Settings(self._built_in_entries, DEFAULT_DATASET)
        self.document = Document()
        self.history: UndoHistory[Revision] = UndoHistory()
        self.last_error: ErrorMessage | None = None
        self._is_merging = False

    def __getitem__(self, name: str) -> Any:
        return self.settings.values[name]

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The declaration of each setting, by name."""
        return self.settings.parameters

    @property
    def hand_labels(self) -> dict[int, Any]:
        """The user's label by target node index, for the current settings. None marks a hidden label."""
        return read_labels(self[LABELS.name])

    def show_error(self, message: str, setting: str | None = None) -> None:
        """Display `message` beside the control of `setting`, or at the top of the page."""
        self.last_error = ErrorMessage(setting, message)
        self._publish({"last_error"})

    def declare(self, name: str, parameter: Parameter) -> None:
        """Register `parameter` as the tab setting `name`, and parse the value that a link gave for it."""
        if name in self.parameters:
            return
        overrides = dict(self.settings.overrides)
        if name in overrides:
            try:
                overrides[name] = parameter.parse(overrides[name])
            except ParameterError as error:
                del overrides[name]
                self.show_error(f"The link's {name} was left at its default. {error}")
        tab_parameters = {**self.settings.tab_parameters, name: parameter}
        self.settings = replace(self.settings, overrides=overrides, tab_parameters=tab_parameters)

    def apply(self, changes: Mapping[str, Any], reset: bool = False) -> bool:
        """Apply `changes` to the settings. Another data set opens with its last settings and its hand labels.

        With `reset`, the result is exactly the data set's defaults and `changes`, as a lesson requires.
        """
        try:
            if reset:
                settings = self.settings.with_changes(changes, reset=True)
                self._commit(settings, self.document.with_scene(settings, import_work=False))
            else:
                self._commit(*_apply_changes(self.settings, self.document, changes))
        except InputError as error:
            self.show_error(str(error), getattr(error, "parameter", None))
            return False
        return True

    def reset_settings(self) -> None:
        """Restore the data set's default settings. Hand labels, the drawing and the method of own data remain."""
        kept_names = (drawn.POINTS.name, *(["method"] if self.settings.entry.is_user_data else []))
        kept_values = {name: value for name, value in self.settings.overrides.items() if name in kept_names}
        self._commit_with_labels(self.settings.with_changes(kept_values, reset=True), self.document)

    def use_task(self, task: Task, upload: UploadRequest | None = None, **changes: Any) -> bool:
        """Add `task`, which was read from `upload`, to the user's data sets and open it with `changes`."""
        entry = make_user_entry(task, upload)
        try:
            document = self.document.with_entry(entry)
            document = replace(document, upload=upload or document.upload)
            settings = self._attach_entries(self.settings, document)
            self._commit(*_apply_changes(settings, document, {"dataset": entry.name, **changes}))
        except InputError as error:
            self.show_error(str(error))
            return False
        return True

    def remove_dataset(self, name: str) -> None:
        """Remove the user's data set `name`, with its files, settings and hand labels."""
        if name not in self.document.entries:
            return
        settings, document = self.settings, self.document
        if settings.dataset == name:
            settings, document = _apply_changes(settings, document, {"dataset": DEFAULT_DATASET})
        if parse_query(self[PIN.name]).get("dataset") == name:
            settings = settings.with_changes({PIN.name: ""})
        document = document.without_entry(name)
        self._commit(self._attach_entries(settings, document), document)

    def set_upload(self, upload: UploadRequest) -> None:
        """Set the files and read options of the My data tab."""
        self._commit(self.settings, replace(self.document, upload=upload))

    def set_drawing(self, drawing: str, keep_label_indices: bool = False) -> None:
        """Open `drawing` with the current method, or store it as a draft if it is not a valid data set.

        Hand labels stay at their positions, or move with their points if `keep_label_indices` is True.
        """
        try:
            drawn.make_drawn(points=drawing)
        except ParameterError:
            self._commit(self.settings, replace(self.document, draft_drawing=drawing))
            return
        changes = {"dataset": drawn.DRAWN.name, "method": self.settings.method}
        previous, document = _apply_changes(self.settings, self.document, changes)
        is_moved = keep_label_indices and document.draft_drawing is None
        labels = read_labels(previous.values[LABELS.name]) if is_moved else {}
        settings, document = _apply_changes(previous, document, {drawn.POINTS.name: drawing})
        self._commit_with_labels(settings, document.with_labels(previous, {}, labels).with_labels(settings, labels))

    def clear_labels(self) -> None:
        """Remove every hand label of the current target."""
        self._commit_with_labels(self.settings, self.document.without_labels(self.settings))

    def use_own_work(self) -> None:
        """Use the user's labels and drawing instead of those of a link, lesson or workspace."""
        settings = _attach_drawing(self.settings, self.document)
        self._commit_with_labels(settings, replace(self.document, scene_labels=None))

    def open_link(self, query: str) -> None:
        """Display exactly the settings in `query`. If they are invalid, display the default data set and the error."""
        revision, warning = _open_link(self.settings, self.document, query)
        self._commit(*revision)
        if warning:
            self.show_error(warning)

    def load_document(self, document: Document, query: str = "") -> None:
        """Replace the document, open the link `query` or else the default data set, and clear the undo history."""
        defaults = self._attach_entries(replace(self.settings, dataset=DEFAULT_DATASET, overrides={}), document)
        (settings, document), warning = _open_link(*_open_dataset(defaults, document, DEFAULT_DATASET), query)
        self.history = UndoHistory()
        self._set_revision(settings, document.with_last_settings(settings))
        if warning:
            self.show_error(warning)

    def undo(self) -> None:
        """Revert the last edit."""
        if self.history.can_undo:
            self._restore_revision(self.history.undo_change(Revision(self.settings, self.document)))

    def redo(self) -> None:
        """Repeat the last edit that was undone."""
        if self.history.can_redo:
            self._restore_revision(self.history.redo_change(Revision(self.settings, self.document)))

    @contextlib.contextmanager
    def merge_steps(self, enabled: bool = True) -> Iterator[None]:
        """Add edits to the last undo step if it changed the same settings, as during a slider drag."""
        self._is_merging = enabled
        try:
            yield
        finally:
            self._is_merging = False

    def _edit_labels(self, labels: Mapping[int, Any], removed: Collection[int] = ()) -> bool:
        """Set the hand `labels` and remove those of the nodes `removed`, both by node index for the settings."""
        try:
            checked = {int(node): check_label(label) for node, label in labels.items()}
            document = self.document.with_labels(self.settings, checked, [int(node) for node in removed])
        except InputError as error:
            self.show_error(str(error))
            return False
        self._commit_with_labels(self.settings, document)
        return True

    def _commit_with_labels(self, settings: Settings, document: Document) -> None:
        self._commit(_attach_labels(settings, document), document)

    def _commit(self, settings: Settings, document: Document) -> None:
        changed_names = frozenset(
            name
            for name in list_changed_settings(self.settings, settings)
            if name not in _NAVIGATION_SETTINGS and not name.startswith(_LESSON_PREFIX)
        )
        if changed_names or document != self.document:
            self.history.record_change(Revision(self.settings, self.document), changed_names, self._is_merging)
            document = document.with_last_settings(settings)
        self._set_revision(settings, document)

    def _restore_revision(self, revision: Revision) -> None:
        """Set `revision`, with the current window settings and the tab settings that were declared since."""
        settings, current = revision.settings, self.settings
        overrides = {**settings.overrides, **{name: current.values[name] for name in _WINDOW_SETTINGS}}
        for name in overrides.keys() & current.tab_parameters.keys() - settings.tab_parameters.keys():
            text = overrides.pop(name)
            with contextlib.suppress(ParameterError):
                overrides[name] = current.tab_parameters[name].parse(text)
        settings = replace(settings, overrides=overrides, tab_parameters=current.tab_parameters)
        self._set_revision(settings, revision.document)

    def _attach_entries(self, settings: Settings, document: Document) -> Settings:
        user_entries = sorted(document.entries.values(), key=lambda entry: entry.title)
        return replace(settings, entries={**self._built_in_entries, **{entry.name: entry for entry in user_entries}})

    def _set_revision(self, settings: Settings, document: Document) -> None:
        previous = Revision(self.settings, self.document)
        self.settings, self.document = settings, document
        self._notify_change(previous)

    def _notify_change(self, previous: Revision) -> None:
        """Publish the differences from `previous`."""
        raise NotImplementedError


def list_changed_settings(previous: Settings, settings: Settings) -> set[str]:
    """Return the names of the settings whose values in `settings` differ from those in `previous`."""
    return {name for name, value in settings.values.items() if previous.values.get(name, ...) != value}


def _apply_changes(settings: Settings, document: Document, changes: Mapping[str, Any]) -> Revision:
    if changes.get("dataset", settings.dataset) != settings.dataset:
        settings, document = _open_dataset(settings, document, changes["dataset"])
    updated = settings.with_changes(changes)
    if drawn.POINTS.name in changes:
        drawn.decode_drawing(updated.values[drawn.POINTS.name])
        document = replace(document, drawing=updated.values[drawn.POINTS.name], draft_drawing=None)
    if LABELS.name in changes:
        document = document.with_scene(updated, import_work=True)
    elif get_sample_key(updated) != get_sample_key(settings):
        updated = _attach_labels(updated, document)
    return Revision(updated, document)


def _open_dataset(settings: Settings, document: Document, name: str) -> Revision:
    """Return the data set `name` with its last settings, and the user's labels and drawing."""
    settings = settings.with_changes({"dataset": name}, reset=True)
    settings = replace(settings, overrides={**settings.overrides, **document.dataset_settings.get(name, {})})
    document = replace(document, scene_labels=None)
    return Revision(_attach_labels(_attach_drawing(settings, document), document), document)


def _open_link(settings: Settings, document: Document, query: str) -> tuple[Revision, str]:
    """Return the revision that the link `query` specifies, and a warning on the parts that can't be applied."""
    try:
        fields = read_link(query)
        stored_names = fields.pop(STORED_FIELD, "").split(",")
        fields, warnings = drop_unknown_fields(settings, fields)
        if fields:
            settings, document = _apply_link(settings, document, fields, stored_names)
    except InputError as error:
        revision = _open_dataset(replace(settings, overrides={}), document, DEFAULT_DATASET)
        return revision, f"This link can't be opened, so the page shows its default data set. {error}"
    for name, parameter in settings.parameters.items():
        if name in stored_names and settings.values[name] == parameter.default:
            warnings.append(f"The link omits {name}, which only the browser that made it stores.")
    return Revision(settings, document), " ".join(warnings)


def _apply_link(settings: Settings, document: Document, fields: Mapping[str, str], stored_names: list[str]) -> Revision:
    """Return the settings in `fields`, with the values of `stored_names` from `document`."""
    settings = settings.with_changes(fields, reset=True, from_text=True)
    stored_values = {**document.dataset_settings.get(settings.dataset, {}), PIN.name: document.pin}
    settings = settings.with_changes(
        {name: stored_values[name] for name in stored_values.keys() & settings.parameters.keys() & set(stored_names)}
    )
    if drawn.POINTS.name in fields:
        drawn.decode_drawing(fields[drawn.POINTS.name])
    if LABELS.name not in fields and (LABELS.name in stored_names or settings.entry.is_user_data):
        document = replace(document, scene_labels=None)
        return Revision(_attach_labels(settings, document), document)
    # The labels remain in the settings, and apply once the data set is downloaded.
    with contextlib.suppress(DownloadNeeded):
        document = document.with_scene(settings, import_work=True)
    return Revision(settings, document)


def _attach_drawing(settings: Settings, document: Document) -> Settings:
    if settings.dataset != drawn.DRAWN.name or document.drawing is None:
        return settings
    return settings.with_changes({drawn.POINTS.name: document.drawing})


def _attach_labels(settings: Settings, document: Document) -> Settings:
    """Return `settings` with the active labels of `document` as its `labels` setting."""
    try:
        labels = document.get_active_labels(settings)
    except InputError:
        labels = {}  # The data set can't be loaded, which its run reports.
    return replace(settings, overrides={**settings.overrides, LABELS.name: write_labels(labels)})
