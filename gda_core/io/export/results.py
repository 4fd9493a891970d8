"""Export of predictions as CSV, and of learned graphs as GraphML or edge lists."""

import re
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gda_core.data.task import Task
from gda_core.errors import InputError, ParameterError
from gda_core.io.export.anndata_copy import format_annotated_h5ad
from gda_core.io.identifiers import get_identifier_columns
from gda_core.io.writing import StrPath, check_output_path, format_csv, write_atomic
from gda_core.registry import list_method_names
from gda_core.snapshot import Snapshot

ANNDATA_SUFFIX = ".h5ad"
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def format_predictions_csv(
    task: Task,
    classes: np.ndarray,
    probabilities: np.ndarray,
    novelty: np.ndarray | None = None,
    unreachable: np.ndarray | None = None,
) -> bytes:
    """Return CSV with one row per target node, as `write_predictions` describes. A column that is None is blank.

    For real-valued labels, `probabilities` holds the predicted values, and `classes` is ignored.
    """
    nodes = range(task.target.n_nodes)
    blank_cells = [""] * len(nodes)
    if task.is_continuous:
        predicted, confidences = probabilities.tolist(), blank_cells
    else:
        predicted = classes[probabilities.argmax(axis=1)].tolist()
        confidences = [f"{value:.4f}" for value in probabilities.max(axis=1)]
    columns = {
        "predicted": predicted,
        "confidence": confidences,
        "novelty": blank_cells if novelty is None else [f"{value:.4f}" for value in novelty],
        "unreachable": blank_cells if unreachable is None else unreachable.astype(int).tolist(),
        "hand_labelled": [int(node in task.hand_labelled) for node in nodes],
    }
    id_columns = get_identifier_columns(task)
    header = [f"{name} (input)" if name in columns else name for name in id_columns]
    if len(header) == 1 and re.fullmatch(r"column \d+", header[0]):  # the column was unnamed in the input
        header = ["id"]
    return format_csv([*header, *columns], zip(*id_columns.values(), *columns.values(), strict=True))


def format_model_predictions(task: Task, model: Any, suffix: str = ".csv") -> bytes:
    """Return the predictions of the fitted `model` as CSV, or as AnnData if `suffix` is .h5ad."""
    novelty, unreachable = (getattr(model, name, None) for name in ("novelty_", "guesses_"))
    classes, outputs = (
        (np.empty(0), model.transduction_) if task.is_continuous else (model.classes_, model.label_distributions_)
    )
    if suffix.lower() != ANNDATA_SUFFIX:
        return format_predictions_csv(task, classes, outputs, novelty, unreachable)
    hand_labelled = np.isin(np.arange(task.target.n_nodes), list(task.hand_labelled))
    columns = {"novelty": novelty, "unreachable": unreachable, "hand_labelled": hand_labelled}
    return format_annotated_h5ad(
        get_anndata_target(task),
        classes,
        outputs,
        {name: values for name, values in columns.items() if values is not None},
    )


def get_anndata_target(task: Task) -> Any:
    """Return the AnnData object or file that the target of `task` was read from."""
    if (target := getattr(task, "target_input", None)) is None:
        raise InputError(f"Predictions can be written as {ANNDATA_SUFFIX} only if the target was read from AnnData.")
    return target


def write_predictions(path: StrPath, task: Task, model: Any) -> None:
    """Write the predictions of a fitted model as a CSV file.

    The file has one row per target node, in input order, and the write is atomic. The columns are:

    - the target's identifiers, or ``row``, counted from 1;
    - ``predicted``, and ``confidence``, the largest class probability, or blank for a regressor;
    - ``novelty``: `novelty_`, or blank if the method has none;
    - ``unreachable``: 1 if no label information reached the node (`guesses_`), and otherwise 0;
    - ``hand_labelled``: 1 if the node is in ``task.hand_labelled``, and otherwise 0.

    Parameters
    ----------
    path : str or path-like
        Output file. With the suffix ``.h5ad``, it is a copy of the target's AnnData with these columns in ``obs``.
    task : Task
        The task that `model` was fitted on.
    model : estimator
        Fitted estimator with ``classes_`` and ``label_distributions_``.

    Raises
    ------
    InputError
        If `path` is not writable or is an input file of `task`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from gda_core import SDA, load_dataset
    >>> task = load_dataset("moons", size=60).reveal(3)
    >>> model = SDA().fit(task.target, source=task.source)
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "predictions.csv")
    ...     write_predictions(path, task, model)
    ...     print(path.read_text().splitlines()[0])
    row,predicted,confidence,novelty,unreachable,hand_labelled
    """
    check_output_path(path, getattr(task, "paths", ()))
    write_atomic(path, format_model_predictions(task, model, Path(path).suffix))


def format_edge_list(task: Task, snapshot: Snapshot, domain_name: str = "target") -> bytes:
    """Return the graph of `domain_name` as CSV with one row per undirected edge: source, target, weight."""
    graph, nodes = getattr(snapshot, domain_name).graph, _get_node_names(task, domain_name)
    rows = zip(nodes[graph.i], nodes[graph.j], graph.w.tolist(), strict=True)
    return format_csv(["source", "target", "weight"], rows)


def format_graphml(task: Task, classes: np.ndarray, snapshot: Snapshot, domain_name: str = "target") -> bytes:
    """Return the graph of `domain_name` as GraphML, with the node attributes predicted, confidence and labelled."""
    state, known = getattr(snapshot, domain_name), getattr(task, domain_name).known
    nodes = np.array([quoteattr(name) for name in _get_node_names(task, domain_name)], object)
    class_names = np.array([escape(_INVALID_XML_CHARACTERS.sub(" ", str(name))) for name in classes], object)
    keys = [("predicted", "node", "double" if task.is_continuous else "string"), ("labelled", "node", "boolean")]
    if task.is_continuous:
        predictions = [f'<data key="predicted">{value}</data>' for value in state.values.tolist()]
    else:
        keys.insert(1, ("confidence", "node", "double"))
        predictions = [
            f'<data key="predicted">{name}</data><data key="confidence">{confidence:.4f}</data>'
            for name, confidence in zip(class_names[state.predicted], state.probabilities.max(axis=1), strict=True)
        ]
    # NetworkX's writer builds the whole XML tree first, which takes gigabytes at 100,000 nodes.
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(
            f'<key id="{key}" for="{element}" attr.name="{key}" attr.type="{value_type}"/>'
            for key, element, value_type in keys
        ),
        '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n<graph edgedefault="undirected">',
    ]
    lines += [
        f'<node id={node}>{prediction}<data key="labelled">{str(is_labelled).lower()}</data></node>'
        for node, prediction, is_labelled in zip(nodes, predictions, known, strict=True)
    ]
    lines += [
        f'<edge source={start} target={end}><data key="weight">{weight}</data></edge>'
        for start, end, weight in zip(nodes[state.graph.i], nodes[state.graph.j], state.graph.w.tolist(), strict=True)
    ]
    return "\n".join([*lines, "</graph>\n</graphml>\n"]).encode()


def write_graph(path: StrPath, task: Task, model: Any, side: str = "target", iteration: int = -1) -> None:
    """Write a learned graph as GraphML or as a CSV edge list.

    GraphML has the node attributes ``predicted``, ``confidence`` and ``labelled``, and the edge attribute
    ``weight``. The edge list has the columns ``source``, ``target`` and ``weight``. The write is atomic.

    Parameters
    ----------
    path : str or path-like
        Output file. The suffix ``.graphml`` selects GraphML; any other suffix selects CSV.
    task : Task
        The task that `model` was fitted on.
    model : estimator
        Fitted estimator with a ``history_``.
    side : {"source", "target"}, default="target"
        The domain whose graph is written.
    iteration : int, default=-1
        Index into ``model.history_``. The default is the last iteration.

    Raises
    ------
    InputError
        If `model` has no history, `side` or `iteration` is out of range, or `path` is not writable or is an input
        file of `task`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from gda_core import SDA, load_dataset
    >>> task = load_dataset("moons", size=60).reveal(3)
    >>> model = SDA().fit(task.target, source=task.source)
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "edges.csv")
    ...     write_graph(path, task, model, side="source")
    ...     print(path.read_text().splitlines()[0])
    source,target,weight
    """
    if side not in ("source", "target"):
        raise ParameterError("side", f"side must be 'source' or 'target'; got {side!r}.")
    if not model.has_history:
        allowed = ", ".join(list_method_names(has_history=True))
        raise InputError(f"model is {model.title}, which learns no graph. Use one of: {allowed}.")
    check_is_fitted(model)
    if not -(count := len(model.history_)) <= iteration < count:
        raise ParameterError("iteration", f"iteration must be from {-count} to {count - 1}; got {iteration}.")
    check_output_path(path, getattr(task, "paths", ()))
    snapshot = model.history_[iteration]
    classes = np.empty(0) if task.is_continuous else model.classes_
    as_graphml = Path(path).suffix.lower() == ".graphml"
    write_atomic(
        path,
        format_graphml(task, classes, snapshot, side) if as_graphml else format_edge_list(task, snapshot, side),
    )


def _get_node_names(task: Task, domain_name: str) -> np.ndarray:
    """Return the node identifiers of `domain_name` if they are unique, and otherwise 1-based row numbers."""
    domain = getattr(task, domain_name)
    identifiers = [] if domain.ids is None else [_INVALID_XML_CHARACTERS.sub(" ", str(name)) for name in domain.ids]
    are_unique = len(set(identifiers) - {""}) == domain.n_nodes
    return np.array(identifiers if are_unique else [str(row + 1) for row in range(domain.n_nodes)], object)
