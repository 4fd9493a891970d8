"""Time gda's neighbour search and its minimum-cost flow, each alone, against the best libraries.

    python -m benchmarks.libraries [exact] [flow] [approximate]

Each time includes building the index or the problem. COIL-20 is included if GDA_DATA contains it.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import faiss
import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from benchmarks.scale import compute_recall, make_clusters
from benchmarks.timing import measure_interleaved, measure_seconds
from gda_core import Domain, load_dataset
from gda_core.datasets import DATASETS
from gda_core.graphs.graph import Graph
from gda_core.graphs.neighbors import find_nearest_neighbors
from gda_core.methods.sda.weights import compute_violation_penalty, update_weights

N_NEIGHBORS = 10
D_MIN, D_MAX = 4, 6
APPROXIMATE_ROWS, RECALL_QUERIES = 100_000, 2_000


def search_with_gda(X: Any) -> np.ndarray:
    return find_nearest_neighbors(X, N_NEIGHBORS)[0]


def search_with_sklearn(X: Any) -> np.ndarray:
    return NearestNeighbors(n_neighbors=N_NEIGHBORS, n_jobs=-1).fit(X).kneighbors(return_distance=False)


def search_with_faiss(X: np.ndarray, description: str = "Flat", parameters: str = "") -> np.ndarray:
    """Search the index that `description` names. As with PyNNDescent, each row's result includes the row itself."""
    X, index = X.astype(np.float32), faiss.index_factory(X.shape[1], description)
    faiss.ParameterSpace().set_index_parameters(index, parameters)
    index.train(X)
    index.add(X)
    return index.search(X, N_NEIGHBORS + 1)[1]


def search_with_pynndescent(X: np.ndarray, n_neighbors: int) -> np.ndarray:
    from pynndescent import NNDescent  # slow to import, and compiled on first use

    return NNDescent(X, n_neighbors=n_neighbors, random_state=0, n_jobs=-1).neighbor_graph[0][:, : N_NEIGHBORS + 1]


def make_term_matrix(n_documents: int, n_terms: int = 5_000, document_length: int = 60) -> sp.csr_array:
    """Generate sparse, L2-normalised counts of terms with Zipf frequencies."""
    frequencies = 1 / np.arange(10, n_terms + 10)
    rows = np.repeat(np.arange(n_documents, dtype=np.int32), document_length)
    columns = np.random.default_rng(0).choice(n_terms, len(rows), p=frequencies / frequencies.sum()).astype(np.int32)
    return normalize(sp.csr_array((np.ones(len(rows)), (rows, columns)), shape=(n_documents, n_terms)))


def iter_feature_matrices() -> Iterator[tuple[str, Any]]:
    for name in ("moons", "digits") if DATASETS["coil20"].missing() else ("moons", "digits", "coil20"):
        yield name, load_dataset(name).target.X
    yield "clusters", make_clusters(10_000).target.X


def print_times(name: str, size: str, functions: dict[str, Callable[[], object]], repeats: int) -> None:
    """Time `functions`, of which the first is gda's, and print its speedup over the fastest other one."""
    times = measure_interleaved(*functions.values(), repeats=repeats)
    columns = "  ".join(f"{title} {1e3 * seconds:,.2f} ms" for title, seconds in zip(functions, times, strict=True))
    print(f"{name:14}{size:18}{columns}  {min(times[1:]) / times[0]:.1f}×", flush=True)


def benchmark_exact_search() -> None:
    generated = [
        ("clusters", make_clusters(2_000, 784).target.X),
        ("clusters", make_clusters(20_000, 3).target.X),
        *(("sparse terms", make_term_matrix(n_documents)) for n_documents in (2_000, 8_000)),
    ]
    for name, X in (*iter_feature_matrices(), *generated):
        functions = {"gda": partial(search_with_gda, X), "scikit-learn": partial(search_with_sklearn, X)}
        if not sp.issparse(X):
            functions["Faiss"] = partial(search_with_faiss, X)
        print_times(name, f"{X.shape[0]:,} × {X.shape[1]:,}", functions, repeats=9 if X.shape[0] < 2_000 else 3)


def benchmark_approximate_search() -> None:
    """Time each search once, after a warm-up on few rows. Recall is estimated on the first `RECALL_QUERIES` rows."""
    X = make_clusters(APPROXIMATE_ROWS).target.X
    expected = find_nearest_neighbors(X, N_NEIGHBORS + 1, X[:RECALL_QUERIES])[0][:, 1:]
    searches: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "gda": search_with_gda,
        "Faiss IVF, 16 probes": partial(search_with_faiss, description="IVF316,Flat", parameters="nprobe=16"),
        "Faiss IVF, 32 probes": partial(search_with_faiss, description="IVF316,Flat", parameters="nprobe=32"),
        "Faiss HNSW": partial(search_with_faiss, description="HNSW32", parameters="efSearch=32"),
        "PyNNDescent": partial(search_with_pynndescent, n_neighbors=30),
    }

    def print_result(title: str) -> None:
        results = []
        seconds = measure_seconds(lambda: results.append(searches[title](X)))
        print(f"{title:22}{seconds:6.2f} s  recall {compute_recall(results[0][:RECALL_QUERIES], expected):.3f}")

    print(f"clusters, {X.shape[0]:,} × {X.shape[1]}")
    search_with_gda(X[:31_000])
    for title in searches:
        if title == "PyNNDescent":
            searches[title](X[:5_000])
        print_result(title)


def solve_with_highs(graph: Graph, cost: np.ndarray, method: str) -> np.ndarray:
    """Solve the exact weight update as a linear program, with each degree a bounded variable plus two slacks."""
    identity = sp.eye_array(graph.n, format="csc")
    constraints = sp.hstack([identity[:, graph.i] + identity[:, graph.j], -identity, -identity, identity])
    objective = np.r_[cost, np.zeros(graph.n), np.full(2 * graph.n, compute_violation_penalty(cost, None))]
    bounds = np.repeat([(0, 1), (D_MIN, D_MAX), (0, np.inf)], [graph.n_edges, graph.n, 2 * graph.n], axis=0)
    return linprog(objective, A_eq=constraints, b_eq=np.zeros(graph.n), bounds=bounds, method=method).x[: graph.n_edges]


def benchmark_flow() -> None:
    for name, X in iter_feature_matrices():
        graph = Domain(X[:5_000]).geometry.get_graph(N_NEIGHBORS)
        cost = graph.length - np.random.default_rng(0).normal(1, 1, graph.n_edges)
        functions = {
            "gda": partial(update_weights, graph, cost, D_MIN, D_MAX, None),
            "HiGHS simplex": partial(solve_with_highs, graph, cost, "highs-ds"),
            "HiGHS interior point": partial(solve_with_highs, graph, cost, "highs-ipm"),
        }
        np.testing.assert_allclose(cost @ functions["gda"](), cost @ functions["HiGHS simplex"](), rtol=1e-6)
        print_times(name, f"{graph.n:,} nodes", functions, repeats=3)


SECTIONS = {"exact": benchmark_exact_search, "flow": benchmark_flow, "approximate": benchmark_approximate_search}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    sections = parser.parse_args().sections or list(SECTIONS)
    if not set(sections) <= set(SECTIONS):
        parser.error(f"SECTION must be one of {', '.join(SECTIONS)}; got {', '.join(sections)}.")
    for name in sections:
        print(f"\n## {name}", flush=True)
        SECTIONS[name]()


if __name__ == "__main__":
    main()
