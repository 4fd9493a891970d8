"""Degenerate arrays, graphs, labels and parameters give the same outcome through every interface."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from dashboard.cli.input_cases import (
    ADJACENCY,
    EDGES,
    NODE_LABELS,
    X,
    Y,
    check_case,
    encode_mat,
    encode_npz,
    every_interface,
    make_case,
    make_network_case,
)

ORDER = np.random.default_rng(0).permutation(40)
SOURCE = encode_npz(X=X, y=Y)
ANY_CLASS = [None] * 40


def make_array_case(features=X, y=Y, source=None, **keywords):
    keywords = {"expected": y, "method": "sda-dagl"} | keywords
    return make_case(encode_npz(X=features, y=y), ".npz", source, **keywords)


def make_partial_case(known, **keywords):
    """Label only the target rows in the mask `known`, and keep every class as the truth."""
    return make_case(encode_npz(X=X, y=np.where(known, Y, -1), truth=Y), ".npz", SOURCE, expected=Y, **keywords)


def make_graph_case(graph, y, **keywords):
    """Label nodes 0 and 20, and score on the classes `y`."""
    network, labels = nx.to_numpy_array(graph), np.where(np.isin(np.arange(len(y)), (0, 20)), y, -1)
    return make_case(
        encode_npz(network=network, y=labels, truth=y), ".npz", encode_npz(network=network, y=y), **keywords
    )


def replace_feature(value):
    return np.where(np.arange(160).reshape(40, 4) == 4 * 17 + 2, value, X)


HALVES = np.arange(40) // 20
CASES = {
    "duplicate-rows": make_array_case(X[Y], settings={"n_neighbors": 5}),
    "identical-rows": make_array_case(np.ones((40, 4)), source=SOURCE, expected=ANY_CLASS),
    "large-scale": make_array_case(X * 1e6),
    "small-scale": make_array_case(X * 1e-6),
    "shifted": make_array_case(X + 1e6),
    "uint8": make_array_case((15 * X + 60).astype(np.uint8)),
    "float32": make_array_case(X.astype(np.float32)),
    "sparse": make_case(encode_mat(X=sparse.csc_array(X), y=Y), ".mat", expected=Y),
    "reordered-rows": make_array_case(X[ORDER], Y[ORDER], SOURCE),
    "outlier": make_array_case(
        replace_feature(1e9), source=SOURCE, expected=[*Y[:17], None, *Y[18:]], method="graph-adapter"
    ),
    "nan": make_array_case(replace_feature(np.nan), expected="NaN in row 17, column 2"),
    "infinity": make_array_case(replace_feature(np.inf), expected="infinity in row 17, column 2"),
    "different-shapes": make_array_case(X[:30, :2], Y[:30], SOURCE),
    "sparse-class-numbers": make_array_case(y=5 * Y + 2),
    "class-without-target-label": make_partial_case(
        (Y == 0) & (np.arange(40) < 6), method="graph-adapter", fit_report="target has no label of class 1"
    ),
    "no-target-labels": make_partial_case(False, method="graph-adapter", report="The target has no labels"),
    "new-target-class": make_array_case(y=np.arange(40) % 3, source=SOURCE, expected="The target has '2'"),
    "one-class": make_array_case(y=0 * Y, expected="only one class"),
    "unlabelled-components": make_graph_case(
        nx.disjoint_union_all([*[nx.complete_graph(20)] * 2, nx.empty_graph(1), *[nx.cycle_graph(3)] * 3]),
        np.r_[HALVES, [0] * 10],
        expected=[*HALVES, *[None] * 10],
        settings={"n_components": 3},
        guesses=tuple(range(40, 50)),
        fit_report="10 of 50 target nodes",
    ),
    "ring": make_graph_case(
        nx.cycle_graph(40),
        (np.arange(40) + 10) // 20 % 2,
        expected=[0] * 5 + [None] * 10 + [1] * 10 + [None] * 10 + [0] * 5,
    ),
    "complete-graph": make_graph_case(nx.complete_graph(40), HALVES, expected=ANY_CLASS),
    "directed-matrix": make_case(encode_npz(network=np.triu(ADJACENCY), y=Y), ".npz", expected=Y, report="edges: +380"),
    "self-loops": make_network_case(EDGES + b"n000 n000\n", report="self-loops of 1 of the nodes are dropped"),
    "repeated-edges": make_network_case(EDGES + b"n014 n000\nn000 n014\n", report="2 of the edges repeat a pair"),
    "zero-weight": make_network_case(EDGES.replace(b"\n", b" 1\n") + b"n000 n007 0\n", report="1 of .* the weight 0"),
    "isolated-node": make_network_case(
        labels=NODE_LABELS + b"n999 ?\n",
        hide_labels="yes",
        expected=[*np.array(["cat", "dog"])[Y], None],
        guesses=(40,),
        report="1 of the labelled nodes have no edge",
    ),
    "negative-weights": make_network_case(EDGES.replace(b"\n", b" -1\n"), expected="negative"),
    "too-many-neighbours": make_array_case(
        settings={"n_neighbors": 500}, expected=ANY_CLASS, report="reduced from 500 to 39"
    ),
    "neighbours-of-a-network": make_network_case(settings={"n_neighbors": 3}, report="n_neighbors does not affect"),
    "too-many-vectors": make_array_case(
        settings={"n_components": 500}, expected=ANY_CLASS, report="reduced from 500 to 40"
    ),
    "infeasible-degrees": make_network_case(
        method="sda-dagl", settings={"d_min": 30, "d_max": 31}, fit_report="40 of 40 target nodes cannot reach a degree"
    ),
    "crossed-degree-bounds": make_array_case(settings={"d_min": 7, "d_max": 6}, expected=r"d_min\)? must be a number"),
    "zero-mu": make_array_case(settings={"mu": 0}, expected=r"mu\)? must be a number"),
    "large-w-min": make_array_case(settings={"w_min": 1.5}, expected=r"w_min\) must be a number from 0 to 1"),
    "zero-neighbours": make_array_case(settings={"n_neighbors": 0}, expected=r"n_neighbors\) must be an integer"),
    "class-prior": make_array_case(method="graph-adapter", settings={"class_prior": "0=0.5, 1=0.5"}),
    "invalid-class-prior": make_array_case(method="graph-adapter", settings={"class_prior": "yak=1"}, expected="yak"),
}


@every_interface
@pytest.mark.parametrize("case_name", CASES)
def test_arrays(case_name, check_interface, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_case(CASES[case_name], check_interface)
