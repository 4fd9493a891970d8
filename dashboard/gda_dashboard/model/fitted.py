"""Conversion of a model that the user fitted into a `Run`."""

from dataclasses import replace
from typing import Any

import numpy as np

from gda_core.data.labels import encode_labels, find_classes
from gda_core.data.task import Task
from gda_core.datasets import DATASETS
from gda_core.errors import InputError
from gda_core.snapshot import DomainState, Snapshot
from gda_dashboard.model.catalogue import DatasetEntry
from gda_dashboard.model.nodes import NodeLabels
from gda_dashboard.model.run import Run, encode_run_labels
from gda_dashboard.model.settings import Settings

_DEFAULT_NEIGHBOR_COUNT = 10


def make_fitted_run(model: Any, task: Task) -> Run:
    """Return the run of `model`, fitted on `task`. Without a `history_`, it shows the initial graphs."""
    if not isinstance(task, Task):
        raise InputError(f"task must be a Task, such as Task('name', source, target); got a {type(task).__name__}.")
    if not hasattr(model, "transduction_"):
        raise InputError(
            f"model must be a fitted estimator with a transduction_; got a {type(model).__name__} without one."
        )
    history = tuple(getattr(model, "history_", ()))
    _check_fitted_on_task(model, history, task)
    resolved_settings = getattr(model, "settings_", {})
    classes, source, target = encode_run_labels(task, model)
    neighbor_count = resolved_settings.get("n_neighbors") or _DEFAULT_NEIGHBOR_COUNT
    if not history and task.is_continuous:
        source_state, target_state = (
            replace(
                _make_state(nodes, neighbor_count, 1, np.zeros(len(values), int), 1, np.isnan(values)), values=values
            )
            for nodes, values in ((source, task.source.y), (target, model.transduction_))
        )
        history = (Snapshot(0, source_state, target_state),)
    elif not history:
        sorted_classes = find_classes(classes)
        predicted = np.argsort(encode_labels(classes, sorted_classes))[
            encode_labels(model.transduction_, sorted_classes)
        ]
        # A probability of 1 for the predicted class stands in for a model that reports none.
        confidences = np.nan_to_num(getattr(model, "label_distributions_", np.ones((1, 1))).max(axis=1), nan=1)
        guesses = getattr(model, "guesses_", np.zeros(len(predicted), bool))
        states = (
            _make_state(source, neighbor_count, len(classes), source.labels, 1, ~source.known),
            _make_state(target, neighbor_count, len(classes), predicted, confidences, guesses),
        )
        history = (Snapshot(0, *states),)
    title = DATASETS[task.name].title if task.name in DATASETS else task.name
    settings = Settings({task.name: DatasetEntry(task.name, title, "", lambda: task)}, task.name)
    return Run(settings, task, task, model, classes, source, target, history, True, resolved_settings)


def _check_fitted_on_task(model: Any, history: tuple[Snapshot, ...], task: Task) -> None:
    task_sizes = task.source.n_nodes, task.target.n_nodes
    fitted_sizes = history[0].source.graph.n if history else task_sizes[0], len(model.transduction_)
    if task_sizes != fitted_sizes:
        raise InputError(
            f"task has {task_sizes} source and target nodes, but model was fitted on {fitted_sizes}. "
            "Pass the task that model was fitted on."
        )
    if n_different := np.count_nonzero(getattr(model, "labelled_mask_", task.target.known) != task.target.known):
        raise InputError(
            f"task and model differ in which target nodes are labelled, at {n_different:,} nodes. "
            "Pass the task that model was fitted on."
        )


def _make_state(
    nodes: NodeLabels,
    neighbor_count: int,
    class_count: int,
    predicted: np.ndarray,
    confidences: Any,
    guesses: np.ndarray,
) -> DomainState:
    """Return a state with the initial graph of `nodes`, no basis, and only the predicted class's probability."""
    node_count = len(predicted)
    probabilities = np.zeros((node_count, class_count), np.float32)
    probabilities[np.arange(node_count), predicted] = np.maximum(confidences, 1e-6)
    return DomainState(
        np.empty((0, class_count)),
        probabilities,
        probabilities,
        guesses,
        graph=nodes.domain.geometry.get_graph(min(neighbor_count, node_count - 1)),
        eigenvalues=np.empty(0),
        basis=np.empty((node_count, 0)),
        update=None,
    )
