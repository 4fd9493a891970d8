"""The user's work, as one immutable value that is separate from the settings of the current run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gda_core.datasets import drawn
from gda_core.errors import InputError
from gda_core.io.files import File
from gda_dashboard.model.catalogue import DatasetEntry
from gda_dashboard.model.label_keys import convert_indices_to_keys, convert_keys_to_indices, get_target_key
from gda_dashboard.model.settings import LABELS, POSITION_SETTINGS, Settings, read_labels
from gda_dashboard.model.uploads import UploadRequest

MAX_USER_DATASETS = 50
MAX_USER_BYTES = 10**9
# A label by node key, by target key. None hides the label that the data or the sample gives a node.
LabelSets = Mapping[str, Mapping[int, Any]]


@dataclass(frozen=True)
class Document:
    """Everything that the user made. No change of settings removes any of it.

    Attributes
    ----------
    entries : mapping of str to DatasetEntry
        The user's data sets, by name.
    upload : UploadRequest
        The files and read options in the My data tab, which may be incomplete.
    labels : LabelSets
        The hand labels.
    scene_labels : LabelSets or None
        The labels that runs use instead of `labels` while a link, lesson or workspace specifies other ones.
    drawing, draft_drawing : str or None
        The user's last valid drawing, and a later one that is not yet a valid data set.
    dataset_settings : mapping of str to mapping
        The last non-default settings of each data set.
    pin : str
        The link of the pinned run, including its private fields.
    """

    entries: Mapping[str, DatasetEntry] = field(default_factory=dict)
    upload: UploadRequest = field(default_factory=UploadRequest)
    labels: LabelSets = field(default_factory=dict)
    scene_labels: LabelSets | None = None
    drawing: str | None = None
    draft_drawing: str | None = None
    dataset_settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    pin: str = ""

    def get_active_labels(self, settings: Settings) -> dict[int, Any]:
        """Return the hand labels that the run of `settings` uses, by node index."""
        label_sets = self.labels if self.scene_labels is None else self.scene_labels
        return convert_keys_to_indices(settings, label_sets.get(get_target_key(settings), {}))

    def get_initial_settings(self, entry: DatasetEntry) -> Mapping[str, Any]:
        """Return the last settings of `entry`, or if it is new, those of the newest data set with the same target."""
        names = [name for name, other in self.entries.items() if other.target_key == entry.target_key]
        return self.dataset_settings.get(entry.name if entry.name in names or not names else names[-1], {})

    def has_unused_work(self, settings: Settings) -> bool:
        """Return whether a link, lesson or workspace replaces the user's labels or drawing in `settings`."""
        key = get_target_key(settings)
        if self.scene_labels is not None and self.labels.get(key, {}).items() - self.scene_labels.get(key, {}).items():
            return True
        return settings.dataset == drawn.DRAWN.name and self.drawing not in (None, settings.values[drawn.POINTS.name])

    def with_labels(self, settings: Settings, labels: Mapping[int, Any], removed: Collection[int] = ()) -> "Document":
        """Return a copy with `labels` set and the nodes `removed` unset, both by index in the run of `settings`."""
        key, added = get_target_key(settings), convert_indices_to_keys(settings, labels)
        removed_keys = convert_indices_to_keys(settings, dict.fromkeys(removed))

        def update_label_sets(label_sets: LabelSets) -> LabelSets:
            kept = {node: label for node, label in label_sets.get(key, {}).items() if node not in removed_keys}
            return _replace_item(label_sets, key, kept | added)

        scene_labels = None if self.scene_labels is None else update_label_sets(self.scene_labels)
        return replace(self, labels=update_label_sets(self.labels), scene_labels=scene_labels)

    def without_labels(self, settings: Settings) -> "Document":
        """Return a copy with no hand labels on the target of `settings`."""
        return replace(self, labels=_replace_item(self.labels, get_target_key(settings), {}), scene_labels=None)

    def with_scene(self, settings: Settings, import_work: bool) -> "Document":
        """Return a copy whose active labels are exactly those of the `labels` setting in `settings`.

        If `import_work` is True, these labels and the drawing also become the user's, wherever the user has none.
        """
        key, labels = get_target_key(settings), read_labels(settings.values[LABELS.name])
        keyed_labels, document = convert_indices_to_keys(settings, labels), replace(self, scene_labels=None)
        if import_work:
            merged_labels = {**keyed_labels, **self.labels.get(key, {})}
            document = replace(document, labels=_replace_item(self.labels, key, merged_labels))
            if self.drawing is None and settings.dataset == drawn.DRAWN.name:
                document = replace(document, drawing=settings.overrides.get(drawn.POINTS.name))
        if document.get_active_labels(settings) == labels:
            return document
        return replace(document, scene_labels={key: keyed_labels})

    def with_entry(self, entry: DatasetEntry) -> "Document":
        """Return a copy with the data set `entry`, or raise an InputError if there is no capacity for it."""
        if entry.name in self.entries:
            return self
        uploads = [other.upload for other in (*self.entries.values(), entry) if other.upload]
        contents = {file.content for upload in uploads for file in upload.files.values() if isinstance(file, File)}
        if len(self.entries) >= MAX_USER_DATASETS or sum(map(len, contents)) > MAX_USER_BYTES:
            raise InputError(
                f"A page keeps at most {MAX_USER_DATASETS} of your data sets, with {MAX_USER_BYTES / 1e9:g} GB of "
                "files. Remove one in My data first."
            )
        titles, title, copy_number = {other.title for other in self.entries.values()}, entry.title, 1
        while title in titles:
            copy_number += 1
            title = f"{entry.title} {copy_number}"
        return replace(
            self,
            entries={**self.entries, entry.name: replace(entry, title=title)},
            dataset_settings=_replace_item(self.dataset_settings, entry.name, self.get_initial_settings(entry)),
        )

    def without_entry(self, name: str) -> "Document":
        """Return a copy without the data set `name`, its settings, and any hand labels that no other one shares."""
        entry, entries = self.entries[name], _replace_item(self.entries, name, None)
        is_target_shared = any(other.target_key == entry.target_key for other in entries.values())
        return replace(
            self,
            entries=entries,
            upload=UploadRequest() if self.upload == entry.upload else self.upload,
            labels=self.labels if is_target_shared else _replace_item(self.labels, entry.target_key or name, {}),
            dataset_settings=_replace_item(self.dataset_settings, name, {}),
        )

    def with_last_settings(self, settings: Settings) -> "Document":
        """Return a copy that records `settings` as the last settings of its data set, unless they are a lesson's."""
        excluded_names = {LABELS.name, drawn.POINTS.name, *POSITION_SETTINGS, *settings.persistent_values}
        values = {name: value for name, value in settings.overrides.items() if name not in excluded_names}
        dataset_settings = self.dataset_settings
        if settings.values["tab"] != "lessons":
            dataset_settings = _replace_item(dataset_settings, settings.dataset, values)
        return replace(self, dataset_settings=dataset_settings, pin=settings.values["pin"])


def _replace_item(mapping: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """Return a copy of `mapping` with `value` at `key`, or without `key` if `value` is empty."""
    return {**mapping, key: value} if value else {name: other for name, other in mapping.items() if name != key}
