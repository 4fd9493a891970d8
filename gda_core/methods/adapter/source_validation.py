"""Cross-validation on the source, which gives the graph classifier's prior error on the target."""

import numpy as np

from gda_core.methods.adapter.constants import N_ITERATIONS
from gda_core.methods.adapter.probability import compute_normalized_error
from gda_core.methods.adapter.propagation import LabelPropagator


def estimate_source_cv_error(source: LabelPropagator, label_counts: np.ndarray) -> float:
    """Estimate the chance-normalised error of graph regression on `source`, given `label_counts` labels per class."""
    y, rng, nodes = source.domain.y, np.random.default_rng(0), source.labelled_nodes
    nodes = nodes[np.argsort(source.graph.degrees[nodes], kind="stable")]  # makes the splits independent of row order
    nodes_by_class = [nodes[y[nodes] == code] for code in range(source.n_classes)]
    errors = []
    for _ in range(N_ITERATIONS):
        train_nodes = np.concatenate(
            [rng.permutation(rows)[:count] for rows, count in zip(nodes_by_class, label_counts, strict=True)]
        )
        scores = source.predict_scores(train_nodes, y[train_nodes])
        errors.append(compute_normalized_error(scores[nodes], y[nodes]))
    return float(np.mean(errors))
