"""The data set menu: built-in data sets, the task files in GDA_DATA, and the user's tasks."""

import hashlib
import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gda_core.data.task import Task
from gda_core.datasets import DATASETS, REGRESSION_DATASETS, load_dataset
from gda_core.io.data_directory import get_data_file, list_task_files, open_task_file
from gda_core.parameters import Parameter
from gda_dashboard.model.uploads import WORKSPACE_ROLE, UploadRequest

FILE_PREFIX = "file:"
USER_PREFIX = "own:"
USER_DESCRIPTION = "Your own data. This browser stores it, and links do not contain it."
_DIGEST_LENGTH = 12


@dataclass(frozen=True, eq=False)
class DatasetEntry:
    """One item of the data set menu. `load(**options)` returns its task.

    For a user's data, `upload` holds its files, and `target_key` identifies the target's rows: entries that differ
    only in their source or preprocessing share it, and therefore share their hand labels.
    """

    name: str
    title: str
    description: str
    load: Callable[..., Task]
    parameters: tuple[Parameter, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    missing: Callable[[], str | None] | None = None
    download: Callable[..., object] | None = None
    upload: UploadRequest | None = None
    target_key: str | None = None
    is_continuous: bool = False

    @property
    def is_user_data(self) -> bool:
        return self.name.startswith(USER_PREFIX)


def list_dataset_entries() -> dict[str, DatasetEntry]:
    """Return the built-in data sets and the task files in GDA_DATA, by name."""
    entries = [
        DatasetEntry(
            dataset.name,
            dataset.title,
            dataset.description,
            partial(load_dataset, dataset.name),
            dataset.parameters,
            dataset.settings,
            dataset.missing,
            dataset.download,
            is_continuous=dataset.name in REGRESSION_DATASETS,
        )
        for dataset in (DATASETS | REGRESSION_DATASETS).values()
    ]
    entries += [
        DatasetEntry(
            FILE_PREFIX + name,
            name,
            "A task file from the GDA_DATA directory.",
            partial(open_task_file, name),
            # Stored hand labels must not apply to another file that later has this name.
            target_key=f"{FILE_PREFIX}{name} {get_data_file(name).stat().st_size}",
        )
        for name in list_task_files()
    ]
    return {entry.name: entry for entry in entries}


def make_user_entry(task: Task, upload: UploadRequest | None = None) -> DatasetEntry:
    """Return the menu item for `task`, which was read from `upload`, or created in Python if that is None.

    Its name is a digest, so that a link contains no file name, and equally named files do not replace each other.
    """
    if upload is None:
        name = target_key = uuid.uuid4().hex[:_DIGEST_LENGTH]
    else:
        digests = upload.digests
        target_digest = digests.get("target") or digests.get("source") or digests[WORKSPACE_ROLE]
        truth = None if task.truth is None else task.truth.tolist()
        target_key = _compute_digest([target_digest, task.target.y.tolist(), truth])
        name = _compute_digest([target_key, digests, {name: value for name, value in upload.options.items() if value}])
    return DatasetEntry(
        USER_PREFIX + name,
        f"{task.name} (yours)",
        USER_DESCRIPTION,
        lambda: task,
        settings=task.settings,
        upload=upload,
        target_key=USER_PREFIX + target_key,
        is_continuous=task.is_continuous,
    )


def _compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]
