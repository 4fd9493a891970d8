"""The files and read options of the My data tab, and the result of parsing them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

from scipy import sparse

from gda_core.data.domain import Domain
from gda_core.data.task import Task
from gda_core.errors import InputError
from gda_core.io.files import File
from gda_core.io.formats import list_selectable_names
from gda_core.io.parsed_domain import Column
from gda_core.io.reading import ReadTask, is_task_file, read_task, summarize_source
from gda_core.io.summary import Summary
from gda_core.io.workspace import load_workspace

DOMAIN_NAMES = ("source", "target")
WORKSPACE_ROLE = "workspace"
FILE_ROLES = (*DOMAIN_NAMES, "source_labels", "target_labels", WORKSPACE_ROLE)
# Options that are kept when a domain's file is replaced. The others are specific to one file.
_PERSISTENT_OPTIONS = {
    "source": ("scaling", "metric"),
    "target": ("scaling", "metric", "label", "id", "truth", "ignore", "keep", "unknown", "letter_case", "sheet"),
}

_PREVIEW_ROWS, _PREVIEW_FEATURES = 5, 8
_file_digests: WeakKeyDictionary[File, str] = WeakKeyDictionary()


@dataclass(frozen=True)
class UploadRequest:
    """Arguments of `read_task`. `files` maps an argument name to an upload or to a path in GDA_DATA.

    A workspace is the only file of its request, under the key `WORKSPACE_ROLE`.
    """

    files: Mapping[str, File | Path] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def digests(self) -> dict[str, str]:
        """The SHA-256 of each file's content, by role."""
        return {role: _compute_file_digest(file) for role, file in self.files.items()}

    def read_task(self) -> Task:
        """Parse the files, or raise an InputError."""
        if WORKSPACE_ROLE in self.files:
            return load_workspace(self.files[WORKSPACE_ROLE]).task
        return read_task(**self.files, **self.options)

    def with_files(
        self, domain_name: str, new_files: Sequence[File | Path], labels_only: bool = False
    ) -> "UploadRequest":
        """Return a copy with `new_files`. Of two, the label file has "label" in its name, or else is the smaller."""
        if labels_only:
            return replace(self, files={**self.files, f"{domain_name}_labels": new_files[0]})
        ranked = sorted(new_files, key=lambda file: ("label" in file.name.lower(), -len(getattr(file, "content", ""))))
        files = {role: file for role, file in self.files.items() if not role.startswith((domain_name, WORKSPACE_ROLE))}
        files |= dict(zip((domain_name, f"{domain_name}_labels"), ranked, strict=False))
        persistent_options = {
            name: value for name, value in self.options.items() if name in _PERSISTENT_OPTIONS[domain_name]
        }
        return UploadRequest(files, persistent_options if domain_name in self.files else self.options)

    def with_option(self, name: str, value: Any) -> "UploadRequest":
        return replace(self, options={**self.options, name: value})


@dataclass(frozen=True)
class ParseResult:
    """The `task` parsed from `request`, or else the `error`, if any, and the partial results.

    `raw_previews` holds the first rows of each domain that has a file but no summary.
    """

    request: UploadRequest = field(default_factory=UploadRequest)
    task: ReadTask | None = None
    summaries: Mapping[str, Summary] = field(default_factory=dict)
    raw_previews: Mapping[str, list[Column]] = field(default_factory=dict)
    error: InputError | None = None

    @property
    def invalid_argument(self) -> str | None:
        """The read option or the file role that the user must change to resolve `error`."""
        option = getattr(self.error, "parameter", None)
        return "source_labels" if option == "label" and "its label file" in str(self.error) else option

    def get_column_names(self, domain_name: str) -> list[str]:
        if domain_name in self.summaries:
            return list(self.summaries[domain_name].columns)
        return [column.name for column in self.raw_previews.get(domain_name, ())]


def parse_uploads(request: UploadRequest, updated_domain: str | None = None) -> ParseResult:
    """Parse the files of `request`. A task file uploaded for `updated_domain` replaces the files of both domains."""
    if updated_domain and is_task_file(request.files[updated_domain]):
        request = replace(request, files={"source": request.files[updated_domain]})
    files, task, error = request.files, None, None
    if WORKSPACE_ROLE in files:
        task = cast(ReadTask, request.read_task())
        return ParseResult(request, task, {name: _summarize_saved_domain(task, name) for name in DOMAIN_NAMES})
    summaries: dict[str, Summary] = {}
    try:
        if "source" in files and ("target" in files or is_task_file(files["source"])):
            task = read_task(**files, **request.options)
            summaries = dict(zip(DOMAIN_NAMES, task.summaries, strict=True))
    except InputError as read_error:
        error = read_error
    try:
        if "source" in files and task is None:
            summaries["source"] = summarize_source(files["source"], files.get("source_labels"), **request.options)
    except InputError as read_error:
        error = error or read_error
    unparsed_domains = [
        domain_name for domain_name in DOMAIN_NAMES if domain_name in files and domain_name not in summaries
    ]
    raw_previews = {
        domain_name: list_selectable_names(files[domain_name], domain_name == "target", **request.options)
        for domain_name in unparsed_domains
    }
    return ParseResult(request, task, summaries, raw_previews, error)


def is_readable_alone(result: ParseResult, domain_name: str) -> bool:
    """Return whether the file of `domain_name` is valid, so that `result.error` arises from the pair of files."""
    files = result.request.files
    try:
        if domain_name not in result.summaries:
            summarize_source(files[domain_name], files.get(f"{domain_name}_labels"))
    except InputError:
        return False
    return True


def _summarize_saved_domain(task: ReadTask, domain_name: str) -> Summary:
    """Summarize a domain of a workspace, which holds the preprocessed features instead of the original files."""
    domain: Domain = getattr(task, domain_name)
    fields, rows = {"rows": f"{domain.n_nodes:,}"}, slice(_PREVIEW_ROWS)
    columns = [] if domain.ids is None else [Column("id", "identifier", list(map(str, domain.ids[rows])))]
    labels = [str(label) if is_known else "" for label, is_known in zip(domain.y[rows], domain.known, strict=False)]
    columns.append(Column("label", "label", labels))
    if domain.graph is not None:
        fields["edges"] = f"{domain.graph.n_edges:,}"
    if domain.X is not None:
        fields["features"] = f"{domain.X.shape[1]:,}, after preprocessing"
        values = sparse.csr_array(domain.X[rows, :_PREVIEW_FEATURES]).toarray()
        columns += [Column(str(i + 1), "feature", [f"{x:.4g}" for x in cells]) for i, cells in enumerate(values.T)]
    fields["labels"] = f"{domain.known.sum():,} known, {(~domain.known).sum():,} unknown"
    if domain_name == "target" and task.truth is not None:
        fields["truth"] = "saved, for scoring only"
    return Summary(domain_name.capitalize(), task.name, fields, (), tuple(columns), ())


def _compute_file_digest(file: File | Path) -> str:
    if isinstance(file, File):
        if file not in _file_digests:
            _file_digests[file] = hashlib.sha256(file.content).hexdigest()
        return _file_digests[file]
    if not file.is_file():
        return hashlib.sha256(repr(sorted(path.relative_to(file) for path in file.rglob("*"))).encode()).hexdigest()
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
