"""Time a GraphAdapter fit against GraphLearning's graph construction plus Poisson MBO, and the textbook SDA-DAGL.

    python -m benchmarks.adapter_speed [TASKS]

TASKS is a directory of .npz tasks, as for benchmarks.adapter; without it, the built-in data sets are used.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import graphlearning as gl
import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.adapter import read_tasks
from benchmarks.solver import SETTINGS
from benchmarks.textbook import fit_textbook
from benchmarks.timing import format_speedups, measure_interleaved
from gda_core import SDADAGL, Domain, GraphAdapter, load_dataset

N_NEIGHBORS = 10
BUILT_IN_DATASETS = ("gaussians", "moons", "digits", "turntable")


def fit_adapter(Xs: np.ndarray, ys: np.ndarray, Xt: np.ndarray, yt: np.ndarray) -> np.ndarray:
    """Fit on new Domain objects, so that no cached result is reused."""
    return GraphAdapter().fit(Xt, yt, source=Domain(Xs, ys)).transduction_


def fit_poisson_mbo(_: np.ndarray, ys: np.ndarray, Xt: np.ndarray, yt: np.ndarray) -> np.ndarray:
    cumulative_counts = np.round(
        np.bincount(ys).cumsum() / len(ys) * len(yt)
    )  # integer counts let MBO's balancing stop early
    distances, indices = NearestNeighbors(n_neighbors=N_NEIGHBORS + 1).fit(Xt).kneighbors(Xt)
    weights, known = gl.weightmatrix.knn(Xt, N_NEIGHBORS, knn_data=(indices, distances)), np.flatnonzero(yt >= 0)
    model = gl.ssl.poisson_mbo(weights, np.diff(cumulative_counts, prepend=0) / len(yt), solver="gradient_descent")
    return model.fit_predict(known, yt[known])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", type=Path, nargs="?")
    directory = parser.parse_args().tasks
    warnings.simplefilter("ignore")  # GraphLearning warns about SciPy's sparse types
    speedups = []
    for task in read_tasks(directory) if directory else map(load_dataset, BUILT_IN_DATASETS):
        ys, yt = task.source.y, task.reveal(3).target.y
        classes = np.unique(ys)
        codes = np.searchsorted(classes, ys), np.where(np.isin(yt, classes), (yt[:, None] == classes).argmax(1), -1)
        arrays = task.source.X, codes[0], task.target.X, codes[1]
        fits = fit_adapter, fit_poisson_mbo, partial(fit_textbook, SDADAGL(**SETTINGS))
        adapter_seconds, mbo_seconds, textbook_seconds = measure_interleaved(*(partial(fit, *arrays) for fit in fits))
        speedups.append((mbo_seconds / adapter_seconds, textbook_seconds / adapter_seconds))
        print(
            f"{task.name:22}{len(yt):6,} nodes {adapter_seconds * 1e3:5.0f} ms"
            f"  Poisson MBO {mbo_seconds * 1e3:5.0f} ms {mbo_seconds / adapter_seconds:4.1f}×"
            f"  textbook {textbook_seconds * 1e3:5.0f} ms {textbook_seconds / adapter_seconds:4.1f}×"
        )
    for baseline, column in zip(("Poisson MBO", "the textbook fit"), zip(*speedups, strict=True), strict=True):
        print(f"speedup over {baseline}: {format_speedups(list(column))}")


if __name__ == "__main__":
    main()
