"""Time a k-NN graph and its Fourier basis against scikit-learn's SpectralEmbedding and PyGSP."""

import logging
import warnings
from functools import partial

import numpy as np
import pygsp
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.manifold import SpectralEmbedding

from benchmarks.timing import format_speedups, measure_interleaved
from gda_core import Domain

N_NEIGHBORS, N_EIGENVECTORS = 10, 20
SIZES = (200, 2_000, 20_000)
GENERATORS = {
    "swiss roll, 3 features": lambda n: make_swiss_roll(n, noise=0.3, random_state=0)[0],
    "clusters, 10 features": lambda n: make_blobs(n, 10, centers=10, cluster_std=4, random_state=0)[0],
}
MAX_DIRECT_SOLVER_NODES = 2_000  # above this, scikit-learn's default solver takes minutes on the clusters


def embed_with_gda(X: np.ndarray) -> None:
    Domain(X).geometry.get_basis(N_NEIGHBORS, N_EIGENVECTORS)


def embed_with_sklearn(X: np.ndarray) -> None:
    solver = "lobpcg" if len(X) > MAX_DIRECT_SOLVER_NODES and X.shape[1] > 3 else None
    SpectralEmbedding(
        N_EIGENVECTORS - 1, n_neighbors=N_NEIGHBORS + 1, eigen_solver=solver, random_state=0, n_jobs=-1
    ).fit(X)


def embed_with_pygsp(X: np.ndarray) -> None:
    pygsp.graphs.NNGraph(X, k=N_NEIGHBORS, lap_type="normalized").compute_fourier_basis(N_EIGENVECTORS)


def main() -> None:
    logging.disable(logging.WARNING)
    speedups = []
    for name, make_features in GENERATORS.items():
        for n in SIZES:
            X = make_features(n)
            with warnings.catch_warnings(action="ignore"):
                gda_seconds, *library_seconds = measure_interleaved(
                    *(partial(embed, X) for embed in (embed_with_gda, embed_with_sklearn, embed_with_pygsp)), repeats=3
                )
            speedups.append(min(library_seconds) / gda_seconds)
            print(
                f"{name:24}{n:7,} nodes  gda {gda_seconds * 1e3:7.1f} ms  "
                f"scikit-learn {library_seconds[0] * 1e3:8.1f} ms  "
                f"PyGSP {library_seconds[1] * 1e3:8.1f} ms  {speedups[-1]:.1f}×",
                flush=True,
            )
    print(f"speedup over the faster library: {format_speedups(speedups)}")


if __name__ == "__main__":
    main()
