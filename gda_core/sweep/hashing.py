"""Content hashes that identify a trial's data and estimator across runs."""

from typing import Any

import joblib
import scipy.sparse as sp

from gda_core import __version__
from gda_core.data.task import Task
from gda_core.methods.base import GraphClassifier


def hash_task(task: Task) -> str:
    """Hash every part of `task` that a fit or its score depends on."""
    parts: list[Any] = [task.truth.tolist()]
    for domain in (task.source, task.target):
        X, graph = domain.X, domain.graph
        features = (X.shape, X.data, X.indices, X.indptr) if isinstance(X, sp.csr_array) else X
        edges = graph and (graph.n, graph.i, graph.j, graph.w, graph.length)
        parts += [features, edges, domain.y.tolist(), domain.feature_names]
    return joblib.hash(parts)


def hash_estimator(estimator: GraphClassifier) -> str:
    """Hash the class and parameters of `estimator`. A plugin's module name includes a hash of its source."""
    return joblib.hash((__version__, repr(type(estimator)), estimator.get_params()))
