"""Conversion between a document and the JSON records that the browser stores.

Each part of a document is one record, and a page writes only its own changes, so that several pages can share a store.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gda_core.data.task import Task
from gda_core.datasets import drawn
from gda_core.errors import InputError
from gda_core.io.data_directory import get_data_file
from gda_core.io.files import File
from gda_core.io.options import LIST_OPTIONS, OPTIONS
from gda_dashboard.model.catalogue import (
    USER_DESCRIPTION,
    USER_PREFIX,
    DatasetEntry,
    list_dataset_entries,
    make_user_entry,
)
from gda_dashboard.model.document import Document
from gda_dashboard.model.settings import Settings, check_label
from gda_dashboard.model.uploads import FILE_ROLES, UploadRequest

SESSION_KEY = "session"
_LABELS_PREFIX = "labels/"
_SETTINGS_PREFIX = "settings/"
_DATA_PREFIX = "data/"

Records = Mapping[str, Mapping[Any, Any]]


def write_records(document: Document, link: str) -> Records:
    """Return the records of `document`, and of the `link` that a page without one opens, by key."""
    records: dict[str, Mapping[Any, Any]] = {SESSION_KEY: {"link": link}}
    records |= {_LABELS_PREFIX + key: labels for key, labels in document.labels.items()}
    records |= {_SETTINGS_PREFIX + name: values for name, values in document.dataset_settings.items()}
    for name, entry in document.entries.items():
        if entry.upload is not None:
            description = {"title": entry.title, "target_key": entry.target_key, "settings": dict(entry.settings)}
            records[_DATA_PREFIX + name] = _write_upload(entry.upload) | description
    if document.upload.files:
        records["upload"] = _write_upload(document.upload)
    if document.drawing or document.draft_drawing:
        records["drawing"] = {"drawing": document.drawing, "draft_drawing": document.draft_drawing}
    if document.pin:
        records["pin"] = {"link": document.pin}
    return records


def list_record_changes(saved: Records, current: Records) -> list[dict[str, Any]]:
    """Return the operations that turn `saved` into `current`. Labels change by node, other records as a whole."""
    changes: list[dict[str, Any]] = []
    for key in list_changed_keys(saved, current):
        if key.startswith(_LABELS_PREFIX):
            previous, labels = saved.get(key, {}), current.get(key, {})
            updated = {str(node): label for node, label in labels.items() - previous.items()}
            changes.append(
                {"key": key, "set": updated, "unset": [str(node) for node in previous if node not in labels]}
            )
        else:
            changes.append({"key": key, "value": current.get(key)})
    return changes


def list_changed_keys(saved: Records, current: Records) -> list[str]:
    """Return the keys of the records that differ between `saved` and `current`."""
    keys = sorted(saved.keys() | current.keys())
    return [key for key in keys if saved.get(key) is not current.get(key) and saved.get(key) != current.get(key)]


def is_in_link(key: str) -> bool:
    """Return whether the page's URL also holds the record `key`, so that a reload does not depend on it."""
    return key == SESSION_KEY or (key.startswith(_SETTINGS_PREFIX) and USER_PREFIX not in key)


def get_record_files(document: Document, keys: list[str]) -> dict[str, bytes]:
    """Return the content of each uploaded file that the records `keys` refer to, by digest."""
    uploads = {_DATA_PREFIX + name: entry.upload for name, entry in document.entries.items()}
    uploads["upload"] = document.upload
    return {
        upload.digests[role]: file.content
        for upload in filter(None, map(uploads.get, keys))
        for role, file in upload.files.items()
        if isinstance(file, File)
    }


def read_records(records: Mapping[str, Any], contents: Mapping[str, bytes]) -> tuple[Document, list[str]]:
    """Validate `records`, whose files are in `contents` by digest. Return the document and the invalid keys."""
    document, invalid_keys, built_in_entries = Document(), [], list_dataset_entries()
    # Data records sort before the settings that refer to them.
    for key in sorted(records):
        try:
            document = _read_record(document, key, records[key], contents, built_in_entries)
        except (ValueError, TypeError, LookupError, AttributeError):
            invalid_keys.append(key)
    return document, invalid_keys


def _read_record(
    document: Document, key: str, record: Any, contents: Mapping[str, bytes], entries: Mapping[str, DatasetEntry]
) -> Document:
    name = key.partition("/")[2]
    if key.startswith(_DATA_PREFIX + USER_PREFIX):
        return replace(document, entries={**document.entries, name: _read_entry(name, record, contents)})
    if key.startswith(_LABELS_PREFIX):
        labels = {int(node): check_label(label) for node, label in record.items()}
        return replace(document, labels={**document.labels, name: labels})
    if key.startswith(_SETTINGS_PREFIX) and name in (entries := {**entries, **document.entries}):
        settings = Settings(entries, name)
        settings = settings.with_changes({"method": record["method"]}) if "method" in record else settings
        settings = settings.with_changes({name: record[name] for name in record.keys() & settings.parameters.keys()})
        return replace(document, dataset_settings={**document.dataset_settings, name: settings.overrides})
    if key == "upload":
        return replace(document, upload=_read_upload(record, contents))
    if key == "drawing":
        for drawing in filter(None, (record["drawing"], record["draft_drawing"])):
            drawn.decode_drawing(drawing)
        return replace(document, drawing=record["drawing"] or None, draft_drawing=record["draft_drawing"] or None)
    return replace(document, pin=str(record["link"])) if key == "pin" else document


def _write_upload(upload: UploadRequest) -> dict[str, Any]:
    files = {
        role: {"name": file.name, "digest": upload.digests[role] if isinstance(file, File) else None}
        for role, file in upload.files.items()
    }
    return {"files": files, "options": dict(upload.options)}


def _read_upload(record: Any, contents: Mapping[str, bytes]) -> UploadRequest:
    files: dict[str, File | Path] = {
        role: File(str(file["name"]), contents[file["digest"]]) if file["digest"] else get_data_file(file["name"])
        for role, file in record["files"].items()
        if role in FILE_ROLES
    }
    options = {
        name: tuple(map(str, value)) if name in LIST_OPTIONS else value and str(value)
        for name, value in record["options"].items()
        if name in OPTIONS
    }
    return UploadRequest(files, options)


def _read_entry(name: str, record: Any, contents: Mapping[str, bytes]) -> DatasetEntry:
    """Return the data set of `record`. Its files are parsed when it is first opened."""
    upload, target_key = _read_upload(record, contents), str(record["target_key"])

    @cache
    def load_task() -> Task:
        task = upload.read_task()
        has_server_file = any(isinstance(file, Path) for file in upload.files.values())
        if has_server_file and make_user_entry(task, upload).target_key != target_key:
            raise InputError(
                "The target file in GDA_DATA has changed, so the stored hand labels may refer to other rows. "
                "Run it from My data as a new data set."
            )
        return task

    entry = DatasetEntry(name, str(record["title"]), USER_DESCRIPTION, load_task, upload=upload, target_key=target_key)
    defaults = Settings({name: entry}, name)
    settings = {name: value for name, value in record["settings"].items() if name in defaults.run_parameters}
    return replace(entry, settings=defaults.with_changes(settings).overrides)
