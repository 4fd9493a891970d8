"""Edge lists, graph objects and separate label files."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from core.io.helpers import X
from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task


def get_edges(domain):
    graph = domain.graph
    return {(*sorted(domain.ids[[i, j]]), w) for i, j, w in zip(graph.i, graph.j, graph.w, strict=True)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.edgelist", "{a} {b} 1\n{b} {c} 0.5\n{c} {d} 1\n"),
        ("n.txt", "# a comment\n{c}\t{d}\t1\n{b}\t{a}\t1\n{a}\t{b}\t0.25\n{c}\t{b}\t0.5\n{c}\t{c}\t1\n"),
        ("n.csv", "Source;Target;Type;Weight\n{a};{b};u;1\n{b};{c};u;0,5\n{c};{d};u;1\n"),
        ("n.edges", "{a} {b} {{}}\n{b} {c} {{'weight': 0.5}}\n{c} {d} {{'weight': 1}}\n"),
    ],
)
@pytest.mark.parametrize("nodes", [("Oslo", "NA", "007", "7"), ("5", "100", "20", "3000000000")])
@pytest.mark.parametrize("header", ["", "who,team\n"])
def test_edge_list_is_matched_with_labels_by_name(name, text, nodes, header, save_file):
    a, b, c, d = nodes
    path = save_file(name, text.format(a=a, b=b, c=c, d=d))
    labels = save_file("teams.csv", f"{header}{d},red\n{a},blue\n{c},red\n")
    task = read_task(path, path, source_labels=labels, target_labels=labels)
    assert get_edges(task.target) == {(*sorted(pair), w) for pair, w in (((a, b), 1), ((b, c), 0.5), ((c, d), 1))}
    assert dict(zip(task.target.ids, task.target.y, strict=True)) == {a: "blue", b: None, c: "red", d: "red"}


def test_sibling_label_file_is_found(save_file):
    path = save_file("n.edgelist", "1 2\n2 3\n3 4\n")
    with pytest.raises(InputError, match="label file"):
        read_task(path, path)
    save_file("labels-n.txt", "node label\n1 0\n2 0\n2 1\n4 1\n9 1\n")
    task = read_task(path, path)
    assert dict(zip(task.target.ids, task.target.y, strict=True)) == {"1": 0, "2": -1, "3": -1, "4": 1, "9": 1}
    assert "have no edge: '9'" in task.describe() and "two classes" in task.describe()


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        ("a b 1\nb c -2\n", "a 0\nb 1\n", "line 2, '-2', is negative"),
        ("a b\nb\nb c\n", "a 0\nb 1\n", "line 2 lacks a node"),
        ("a b\nb c\n", "a 0\nb 1\nC 1\n", "must be identical"),
        ("0 1\n1 2\n2 3\n", "1 a\n2 a\n3 b\n4 b\n", "must be identical"),
    ],
)
def test_invalid_network_is_rejected(text, labels, message, save_file):
    with pytest.raises(InputError, match=message):
        read_task(save_file("n.edgelist", text), X, source_labels=save_file("l.txt", labels))


def test_graph_objects_and_sparse_files(tmp_path, save_file):
    import pygsp

    graph = nx.karate_club_graph()
    W, y = nx.to_scipy_sparse_array(graph, dtype=float), [graph.nodes[k]["club"] for k in graph]
    sparse.save_npz(tmp_path / "w.npz", W)
    one_based_labels = save_file("y.txt", "".join(f"{k + 1},{club}\n" for k, club in reversed(list(enumerate(y)))))
    for task in (
        read_task(graph, graph, label="club"),
        read_task(graph, graph, source_labels=dict(enumerate(y)), target_labels=y),
        read_task(W, pygsp.graphs.Graph(W), source_labels=y, target_labels=y),
        read_task(tmp_path / "w.npz", W, source_labels=one_based_labels, target_labels=y),
    ):
        assert task.source.y.tolist() == task.truth.tolist() == y
        for domain in (task.source, task.target):
            np.testing.assert_allclose(domain.graph.to_matrix().toarray(), W.toarray() / W.max())


LABEL_FRAME = pd.DataFrame({"node": ["di", "cy", "bob", "ann"], "label": list("qqpp")})


def assert_reads_network(edges, labels, save_file, **options):
    edges, labels = save_file("e.csv", edges), save_file("l.csv", labels)
    task = read_task(edges, edges, source_labels=labels, target_labels=labels, **options)
    assert dict(zip(task.source.ids, task.source.y, strict=True)) == dict(LABEL_FRAME.to_numpy())
    assert task.source.graph.n_edges == 4


EDGE_FRAME = pd.DataFrame({"source": ["ann", "bob", "cy", "ann"], "target": ["bob", "cy", "di", "cy"]})


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("order", [["node", "label"], ["label", "node"]])
def test_network_saved_by_pandas(index, order, save_file):
    assert_reads_network(EDGE_FRAME.to_csv(index=index), LABEL_FRAME[order].to_csv(index=index), save_file)
    assert_reads_network(EDGE_FRAME, LABEL_FRAME[order].to_csv(index=False, header=False), save_file)


def test_unconventional_edge_header_requires_option(save_file):
    edges = EDGE_FRAME.set_axis(["person", "friend"], axis=1)
    with pytest.raises(ParameterError, match="'person', 'friend', could be a header or an edge"):
        assert_reads_network(edges, LABEL_FRAME, save_file)
    assert_reads_network(edges, LABEL_FRAME, save_file, header="yes")


def test_labels_in_separate_array_file(tmp_path):
    X, y = np.random.default_rng(0).random((12, 3)), np.arange(12) % 3
    np.save(tmp_path / "X.npy", X), np.save(tmp_path / "y.npy", y)
    assert read_task(tmp_path / "X.npy", X, source_labels=tmp_path / "y.npy").source.y.tolist() == y.tolist()


def test_data_frame_labels_are_matched_by_name():
    task = read_task(EDGE_FRAME, EDGE_FRAME, source_labels=LABEL_FRAME)
    assert task.source.y.tolist() == list("ppqq")
