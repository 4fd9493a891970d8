"""Workspaces: the data, labels, settings and seed of a run, saved as a zip of NumPy arrays and one JSON document."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from gda_core.data.domain import Domain
from gda_core.data.labels import compute_known_mask
from gda_core.data.task import Task
from gda_core.data.transform import FeatureTransform
from gda_core.errors import InputError, prefix_errors
from gda_core.graphs.graph import Graph
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors
from gda_core.io.formats import get_input_name
from gda_core.io.identifiers import get_identifier_columns
from gda_core.io.readers.arrays import load_arrays, validate_sparse_matrix
from gda_core.io.reading import ReadTask
from gda_core.io.writing import StrPath, check_output_path, write_atomic
from gda_core.methods.base import GraphClassifier
from gda_core.parameters import LABELS_PER_CLASS, SEED
from gda_core.registry import DEFAULT_METHOD, get_method_class, make_method, resolve_method_name, select_parameters
from gda_core.snapshot import Stage

FORMAT_VERSION = 2
_DOCUMENT_NAME = "workspace.json"
_GRAPH_FIELDS = ("i", "j", "w", "length")
_CSR_FIELDS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Workspace:
    """The data and settings that determine the result of a run.

    Parameters
    ----------
    task : Task
        The source, the target and, optionally, the true target classes.
    method : str, default=DEFAULT_METHOD
        Registered name of the method.
    settings : mapping, default={}
        Parameters of the method. Names that the method does not declare are ignored.
    labels_per_class : int, default=0
        Number of target labels to reveal per class. Used only if `task` has true classes and no target labels.
    seed : int, default=0
        Random seed for revealing target labels and shuffling source labels.
    labels : mapping of int to label, default={}
        Label overrides by target node index, applied after revealing. None removes a node's label.
    shuffle_source : bool, default=False
        Whether to permute the source labels, as a control for transfer.
    iteration : int or None, default=None
        The iteration at which fitting stops. None runs all iterations.

    See Also
    --------
    load_workspace : Load a saved workspace.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> workspace = Workspace(load_dataset("moons", size=60), "sda", {"n_neighbors": 7}, labels_per_class=3)
    >>> workspace.fit().transduction_.shape
    (60,)
    """

    task: Task
    method: str = DEFAULT_METHOD
    settings: Mapping[str, Any] = field(default_factory=dict)
    labels_per_class: int = 0
    seed: int = 0
    labels: Mapping[int, Any] = field(default_factory=dict)
    shuffle_source: bool = False
    iteration: int | None = None

    @property
    def samples_labels(self) -> bool:
        """Whether target labels are drawn from the true classes, so that `labels_per_class` applies."""
        return self.task.samples_labels

    def make_labelled_task(self) -> Task:
        """Apply `labels_per_class`, `labels` and `shuffle_source` to the task.

        Returns
        -------
        Task
            The task whose domains are passed to the estimator.
        """
        # Format 1 permits an override whose class occurs nowhere else in the task.
        return self.task.prepare_labels(
            self.labels_per_class,
            self.seed,
            overrides=self.labels,
            shuffle_source=self.shuffle_source,
            allow_new_classes=True,
        )

    def make_model(self) -> GraphClassifier:
        """Create the estimator for `method` with `settings`.

        Returns
        -------
        GraphClassifier
            An unfitted estimator.
        """
        name = resolve_method_name(self.method, self.task.is_continuous)
        return make_method(name, **select_parameters(name, self.settings))

    def fit(self) -> GraphClassifier:
        """Create the estimator and fit it up to `iteration`.

        Returns
        -------
        GraphClassifier
            The fitted estimator.
        """
        model = self.make_model()
        for _ in self.iter_stages(model):
            pass
        return model

    def iter_stages(self, model: Any) -> Iterator[Stage]:
        """Fit `model` stage by stage, up to `iteration`.

        Parameters
        ----------
        model : GraphClassifier
            The estimator to fit in place, usually from `make_model`.

        Yields
        ------
        Stage
            Each completed stage. A method without a history is fitted in one call and yields nothing.
        """
        task = self.make_labelled_task()
        if not model.has_history:
            model.fit(task.target, source=task.source)
            return
        for stage in model.iter_fit(task.target, source=task.source):
            yield stage
            if stage.snapshot is not None and stage.iteration == self.iteration:
                return

    def save(self, path: StrPath) -> None:
        """Write the workspace to a file atomically.

        Parameters
        ----------
        path : str or path-like
            Output file, by convention with the suffix ``.gda``. It must not be an input file of the task.
        """
        check_output_path(path, getattr(self.task, "paths", ()))
        write_atomic(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """Serialize the workspace.

        Returns
        -------
        bytes
            The content of a ``.gda`` file.

        Raises
        ------
        InputError
            If the result would exceed the size limits of `load_workspace`.
        """
        task = self.task
        document = {name: value for name, value in vars(self).items() if name not in ("task", "labels")} | {
            "version": FORMAT_VERSION,
            "name": task.name,
            "source": _describe_domain(task.source),
            "target": _describe_domain(task.target),
            "truth": None if task.truth is None else _encode_labels(task.truth),
            "report": task.describe() if isinstance(task, ReadTask) else "",
            "hand_labelled": {"task": sorted(task.hand_labelled), "labels": sorted(self.labels)},
            "identifiers": get_identifier_columns(task),
            # Store the revealed labels, because another NumPy version may draw different ones from the seed.
            "labelled": _get_target_labels(self.make_labelled_task()),
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_DOCUMENT_NAME, json.dumps(document, default=_convert_to_json))
            for domain_name in ("source", "target"):
                for name, array in _get_domain_arrays(getattr(task, domain_name)).items():
                    with archive.open(f"{domain_name}.{name}.npy", "w") as member:
                        np.save(member, array, allow_pickle=False)
            try:
                limits.UNPACKED.check(sum(member.file_size for member in archive.infolist()))
                limits.FILE.check(buffer.tell())
            except InputError as error:
                raise InputError(
                    f"The workspace was not saved, because it would be too large to load. {error}"
                ) from error
        return buffer.getvalue()


def load_workspace(file: StrPath | File) -> Workspace:
    """Load a saved workspace.

    Nothing in the file is unpickled or executed.

    Parameters
    ----------
    file : str, path-like or File
        A file written by `Workspace.save`.

    Returns
    -------
    Workspace
        The saved data and settings. The original input files are not needed.

    Raises
    ------
    InputError
        If the file is damaged, exceeds a size limit, has a newer format version or names an unregistered method.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from gda_core import load_dataset
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "run.gda")
    ...     Workspace(load_dataset("moons", size=60), "sda", labels_per_class=3).save(path)
    ...     workspace = load_workspace(path)
    >>> workspace.method, workspace.labels_per_class
    ('sda', 3)
    """
    with prefix_errors(name := get_input_name(file, "workspace")), convert_parser_errors("a workspace"):
        file = file if isinstance(file, File) else File.from_path(file)
        archive = file.open_archive()
        limits.DOCUMENT.check(archive.getinfo(_DOCUMENT_NAME).file_size)
        document = json.loads(archive.read(_DOCUMENT_NAME))
        if document["version"] not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"The workspace has format version {document['version']}; versions 1 to {FORMAT_VERSION} are "
                "supported. Upgrade gda to open it."
            )
        if document["version"] == 1:
            document = _migrate_version_1(document)
        arrays = load_arrays(File("arrays.npz", file.content))
        source, target = (
            _restore_domain(domain_name, arrays, document[domain_name]) for domain_name in ("source", "target")
        )
        id_columns = {str(key): list(map(str, values)) for key, values in document["identifiers"].items()}
        if any(len(values) != target.n_nodes for values in id_columns.values()):
            raise ValueError(f"each identifier column must have {target.n_nodes} values, one per target node")
        truth = None if document["truth"] is None else np.array(document["truth"], object)
        task = ReadTask(
            str(document["name"]),
            source,
            target,
            truth,
            identifiers=id_columns,
            notes=tuple(str(document["report"]).splitlines()),
            arguments={"workspace": name},
            hand_labelled=frozenset(map(int, document["hand_labelled"]["task"])),
        )
        parameters = {parameter.name: parameter for parameter in get_method_class(document["method"]).parameters}
        workspace = Workspace(
            task,
            document["method"],
            {key: parameters[key].check(value) for key, value in document["settings"].items() if key in parameters},
            LABELS_PER_CLASS.check(document["labels_per_class"]),
            SEED.check(document["seed"]),
            shuffle_source=bool(document["shuffle_source"]),
            iteration=None if document["iteration"] is None else max(int(document["iteration"]), 0),
        )
        drawn_labels = _get_target_labels(workspace.make_labelled_task())
        saved_labels = {int(node): y for node, y in document["labelled"].items()}
        overridden_nodes = set(map(int, document["hand_labelled"]["labels"]))
        if not all(0 <= node < target.n_nodes for node in {*saved_labels, *overridden_nodes, *task.hand_labelled}):
            raise ValueError(f"labelled node indices must be from 0 to {target.n_nodes - 1}")
        # Compare as text, since a text override turns integer classes into text.
        overridden_nodes |= {
            node
            for node in drawn_labels | saved_labels
            if (node in drawn_labels, str(drawn_labels.get(node)))
            != (node in saved_labels, str(saved_labels.get(node)))
        }
        return replace(workspace, labels={node: saved_labels.get(node) for node in sorted(overridden_nodes)})


def _migrate_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Convert `document` to format 2. Format 1 stores the preprocessed features, but not the preprocessing."""
    settings = document["settings"]
    if any(settings.get(name) is None for name in ("d_min", "d_max")):
        settings = settings | {"adaptive_bounds": False}  # the automatic degree bounds that the file was saved with
    preprocessing = {"feature_names": None, "transform": None, "is_preprocessed": True}
    return document | {
        "source": document["source"] | preprocessing,
        "target": document["target"] | preprocessing,
        "settings": settings,
        "report": "",
        "hand_labelled": {"task": [], "labels": []},
    }


def _describe_domain(domain: Domain) -> dict[str, Any]:
    """Return the section of the JSON document for `domain`."""
    section = {name: getattr(domain, name) for name in ("ids", "feature_names", "is_preprocessed", "is_continuous")}
    return section | {"y": _encode_labels(domain.y), "transform": domain.transform and asdict(domain.transform)}


def _encode_labels(labels: np.ndarray) -> np.ndarray:
    """Return `labels` with None in place of NaN, which JSON cannot represent."""
    return np.where(np.isnan(labels), np.array(None), labels) if labels.dtype.kind == "f" else labels


def _get_target_labels(task: Task) -> dict[int, Any]:
    """Return the label of each labelled target node of `task`, by node index."""
    nodes = np.flatnonzero(compute_known_mask(task.target.y))
    return dict(zip(nodes.tolist(), task.target.y[nodes].tolist(), strict=True))


def _convert_to_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else str(value)


def _get_domain_arrays(domain: Domain) -> dict[str, Any]:
    arrays = {"X": domain.X, "images": domain.images, "positions": domain.positions}
    if sparse.issparse(domain.X):
        arrays |= {"X": None} | {f"X.{part}": getattr(domain.X, part) for part in _CSR_FIELDS}
    if domain.graph is not None:
        arrays |= {f"graph.{part}": getattr(domain.graph, part) for part in _GRAPH_FIELDS}
    return {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def _restore_domain(domain_name: str, arrays: Mapping[str, np.ndarray], document: Mapping[str, Any]) -> Domain:
    """Rebuild the domain `domain_name` from the saved `arrays` and its section of the JSON `document`."""
    domain_arrays = {
        name.removeprefix(f"{domain_name}."): array
        for name, array in arrays.items()
        if name.startswith(f"{domain_name}.")
    }
    X, y, graph = domain_arrays.get("X"), np.array(document["y"], object), None
    limits.ROWS.check(len(y))
    if "X.data" in domain_arrays:
        *parts, shape = (domain_arrays[f"X.{part}"] for part in _CSR_FIELDS)
        X = validate_sparse_matrix(sparse.csr_array(tuple(parts), shape=tuple(shape)))
    if "graph.i" in domain_arrays:
        graph = Graph(len(y), *(domain_arrays[f"graph.{part}"] for part in _GRAPH_FIELDS))
        values = np.stack([graph.w, graph.length, graph.i, graph.j - graph.i - 1.0, graph.n - 1.0 - graph.j])
        if values.ndim != 2 or not (np.isfinite(values) & (values >= 0)).all():  # compiled code does not check bounds
            raise ValueError(f"an edge of the {domain_name} graph has an index, weight or length out of range")
    ids = None if document["ids"] is None else np.fromiter(document["ids"], object)
    domain = Domain(
        X,
        y,
        graph=graph,
        ids=ids,
        images=domain_arrays.get("images"),
        positions=domain_arrays.get("positions"),
        continuous=bool(document.get("is_continuous")),
    )
    domain.is_preprocessed = bool(document["is_preprocessed"])
    domain.feature_names = document["feature_names"] and tuple(map(str, document["feature_names"]))
    domain.transform = document["transform"] and FeatureTransform(**document["transform"])
    return domain
