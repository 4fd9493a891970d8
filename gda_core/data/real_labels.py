"""Sampling, masking and scoring of real-valued labels: float arrays with NaN for unknown."""

from contextlib import suppress

import numpy as np

from gda_core.data.options import PreprocessingOptions


def sample_real_labels(truth: np.ndarray, order: np.ndarray, label_count: int) -> np.ndarray:
    """Return `truth` at the first `label_count` nodes in `order` where it is known, and NaN elsewhere."""
    nodes = order[~np.isnan(truth[order])][:label_count]
    y = np.full(len(truth), np.nan)
    y[nodes] = truth[nodes]
    return y


def mask_unknown_values(y: np.ndarray, options: PreprocessingOptions) -> np.ndarray:
    """Return `y` with NaN in place of the numeric markers in `options.unknown`, such as -999."""
    for marker in options.unknown:
        with suppress(ValueError):
            y = np.where(y == float(marker), np.nan, y)
    return y


def compute_rmse(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Compute the root-mean-square difference between `predicted` and `truth`."""
    return float(np.sqrt(np.mean((predicted - truth) ** 2)))
