"""Measure time and memory at 10,000 and 100,000 nodes per domain, and the accuracy of the approximate search."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import scipy.sparse as sp
from sklearn.datasets import make_blobs

from benchmarks.timing import measure_interleaved, measure_seconds
from gda_core import SDADAGL, Domain, Task, make_method
from gda_core.graphs import neighbors

SMALL_NODES, LARGE_NODES, N_FEATURES = 10_000, 100_000, 50
METHODS = {
    "SDADAGL": ("sda-dagl", {}),
    "SDADAGL, exact": ("sda-dagl", {"update": "exact"}),
    "GraphAdapter": ("graph-adapter", {}),
    "SpectralKernel": ("spectral-kernel", {}),
    "Tikhonov": ("tikhonov", {}),
    "OrderConstrained": ("order-constrained-kernel", {}),
}


def make_clusters(n: int, n_features: int = N_FEATURES, cluster_std: float = 8) -> Task:
    """Generate ten overlapping isotropic Gaussian classes, with three target labels per class."""
    X, y = make_blobs(2 * n, n_features, centers=10, cluster_std=cluster_std, random_state=0)
    return Task("clusters", Domain(X[:n], y[:n]), Domain(X[n:]), y[n:]).reveal(3)


def make_power_law_network(n: int) -> Task:
    """Generate two communities with power-law degrees, 5 edges per node, and a tenth of the edges between them."""
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    popularity = np.arange(1.0, n // 2 + 1) ** -0.8

    def draw_graph() -> sp.coo_array:
        endpoints = 2 * rng.choice(n // 2, (2, 5 * n), p=popularity / popularity.sum())
        communities = rng.integers(2, size=5 * n)
        endpoints += [communities, communities ^ (rng.random(5 * n) < 0.1)]
        return sp.coo_array((np.ones(5 * n), tuple(endpoints)), shape=(n, n))

    return Task("power law", Domain(y=y, graph=draw_graph()), Domain(graph=draw_graph()), y).reveal(3)


def make_duplicate_rows(n: int) -> Task:
    """Generate rows of 8 random binary features, of which only 256 are distinct."""
    X = np.random.default_rng(0).integers(2, size=(2 * n, 8))
    return Task("duplicates", Domain(X[:n], X[:n, 0]), Domain(X[n:]), X[n:, 0]).reveal(3)


def measure_scaling(name: str, settings: dict[str, str], make_task: Callable[[int], Task] = make_clusters) -> str:
    def measure_fit(task: Task) -> float:
        return measure_seconds(lambda: model.fit(task.target, source=task.source))

    model = make_method(name, **settings)
    small_seconds = np.median([measure_fit(make_task(SMALL_NODES)) for _ in range(4)][1:])
    large_times = []
    for _ in range(3):
        task = make_task(LARGE_NODES)
        large_times.append(measure_fit(task))
    large_seconds = np.median(large_times)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    error = task.error(model.transduction_)
    return (
        f"{small_seconds:5.2f} s → {large_seconds:5.1f} s  {large_seconds / small_seconds:4.1f}×  "
        f"peak {peak_bytes / 1e9:.2f} GB  error {error:.2%}"
    )


def make_manifold(n: int) -> Task:
    """Generate a 10-dimensional Gaussian, embedded nonlinearly in `N_FEATURES` features. It has no clusters."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(2 * n, 10)) * np.r_[2, np.ones(9)]
    X, y = np.tanh(latent @ rng.normal(size=(10, N_FEATURES)) / 3), (latent[:, 0] > 0).astype(int)
    return Task("manifold", Domain(X[:n], y[:n]), Domain(X[n:]), y[n:]).reveal(10)


def compute_recall(actual: np.ndarray, expected: np.ndarray) -> float:
    """Compute the fraction of the `expected` neighbour indices that occur in the same row of `actual`."""
    return float((expected[:, :, None] == actual[:, None, :]).any(axis=2).mean())


def compare_searches(task: Task) -> None:
    results = {}

    def search(exact: bool) -> None:
        results[exact] = neighbors.find_nearest_neighbors(task.target.X, 10, exact=exact)

    approximate, exact = measure_interleaved(lambda: search(False), lambda: search(True), repeats=1)
    recall = compute_recall(results[False][0], results[True][0])
    errors = []
    for result in results.values():
        target = Domain(task.target.X, task.target.y)
        target.geometry.get_or_compute(("neighbors", 10), lambda result=result: result)
        errors.append(task.error(SDADAGL().fit(target, source=task.source).transduction_))
    print(
        f"approximate neighbours on the {task.name}: {exact / approximate:.1f}× as fast as exact, recall {recall:.3f}, "
        f"error {errors[0]:.2%} against {errors[1]:.2%}"
    )


def main() -> None:
    print(f"{SMALL_NODES:,} → {LARGE_NODES:,} nodes per domain, {N_FEATURES} features; peak memory is per process")
    cases = {
        **METHODS,
        "SDADAGL, power law": ("sda-dagl", {}, make_power_law_network),
        "SDADAGL, duplicates": ("sda-dagl", {}, make_duplicate_rows),
    }
    for title, arguments in cases.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(f"{title:20}{pool.submit(measure_scaling, *arguments).result()}", flush=True)
    for make_task in (make_clusters, make_manifold):
        compare_searches(make_task(LARGE_NODES))


if __name__ == "__main__":
    main()
