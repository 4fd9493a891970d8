"""Networks with node attributes: GraphML, GML, NetworkX objects, and edge lists with a node table."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task

NODES = pd.DataFrame(
    {"mass": np.linspace(0.5, 6, 12), "width": np.linspace(9.1, 1, 12), "class": ["ash", "elm"] * 6},
    index=pd.Index([f"n{index:02}" for index in range(12)], name="node"),
)
GRAPH = nx.cycle_graph(NODES.index)
nx.set_node_attributes(GRAPH, NODES.to_dict("index"))


def assert_attributed_network(domain):
    assert domain.ids.tolist() == NODES.index.tolist() and domain.y.tolist() == NODES["class"].tolist()
    np.testing.assert_allclose(domain.X, NODES[["mass", "width"]])
    np.testing.assert_array_equal(domain.graph.to_matrix().toarray(), nx.to_numpy_array(GRAPH))


@pytest.mark.parametrize("name", ["g.graphml", "g.gml", "g.graphml.gz", None])
def test_graph_has_edges_labels_and_features(name, tmp_path):
    data = tmp_path / name if name else GRAPH
    if name:
        (nx.write_gml if name == "g.gml" else nx.write_graphml)(GRAPH, data)
    assert_attributed_network(read_task(data, data, scaling="none").source)
    assert read_task(data, data, use="network").source.X is None
    assert read_task(data, data, use="features").source.graph is None
    assert read_task(data, data, ignore="mass").source.X.shape == (12, 1)


def test_gml_with_titles_repeated_edges_and_values(save_file):
    nodes = "".join(f'node [ id {k} label "Book {k}" value "{"lc"[k % 2]}" graphics [ x 1 ] ]\n' for k in range(4))
    edges = "".join(
        f"edge [ source {i} target {j} value {weight} ]\n"
        for i, j, weight in [(0, 1, 2), (0, 1, 4), (2, 3, 1), (3, 3, 1)]
    )
    path = save_file("g.gml", f'Creator "a script"\ngraph\n[\n{nodes}{edges}]\n')
    task = read_task(path, path)
    assert task.source.ids.tolist() == [f"Book {k}" for k in range(4)] and task.source.y.tolist() == list("lclc")
    assert task.source.X is None and task.source.graph.w.tolist() == [1, 0.25]
    assert "self-loops of 1 of the nodes" in task.describe()


def test_graphml_defaults_display_names_and_styles(tmp_path):
    graph = nx.path_graph(6)
    graph.graph["node_default"] = {"team": "red"}
    for node, attributes in graph.nodes(data=True):
        attributes.update({"label": f"Person {node}", "r": node % 2, "g": 0, "b": 0, "size": 1.5, "x": node / 3})
        attributes.update({"team": "blue"} if node % 2 else {})
    nx.write_graphml(graph, path := tmp_path / "g.graphml")
    source = read_task(path, path).source
    assert source.y.tolist() == ["red", "blue"] * 3 and source.X is None


def test_vector_attribute_is_expanded():
    graph = nx.path_graph(6)
    features = np.random.default_rng(0).random((6, 3))
    nx.set_node_attributes(graph, {node: {"x": features[node], "y": node % 2} for node in graph})
    source = read_task(graph, graph, scaling="none").source
    assert np.array_equal(source.X, features) and source.y.tolist() == [0, 1] * 3


def test_target_without_label_attribute_is_unlabelled():
    target = GRAPH.copy()
    for _, attributes in target.nodes(data=True):
        del attributes["class"]
    task = read_task(GRAPH, target)
    assert task.truth is None and not task.target.known.any() and task.target.X.shape == (12, 2)
    nx.set_node_attributes(target, {"n00": "ash", "n01": "elm"}, "guess")
    with pytest.raises(ParameterError, match="'guess' may contain the labels"):
        read_task(GRAPH, target)


def test_node_table_is_matched_with_edge_list_by_name(save_file):
    edges = save_file("trees_edges.csv", nx.to_pandas_edgelist(GRAPH))
    save_file("trees_nodes.csv", NODES[::-1].reset_index())
    assert_attributed_network(read_task(edges, edges, scaling="none").source)


@pytest.mark.parametrize("label", [None, 4, "last"])
def test_cites_and_content(label, save_file):
    edges = save_file("net.cites", "".join(f"{start}\t{end}\n" for start, end in GRAPH.edges))
    save_file("net.content", NODES[::-1].to_csv(sep="\t", header=False))
    assert_attributed_network(read_task(edges, edges, label=label, scaling="none").source)


def test_hashtag_nodes_are_not_comments(save_file):
    edges = save_file("n.edgelist", "# crawled in May\n#art #film\n#film #jazz\n#jazz #art\n")
    task = read_task(edges, edges, source_labels={"#art": "p", "#jazz": "q"})
    assert task.source.graph.n_edges == 3 and "Skipped the comment lines '# crawled in May'" in task.describe()


def test_graphml_with_several_graphs_is_rejected(save_file):
    graph = '<graph edgedefault="undirected"><node id="a"/></graph>'
    path = save_file("g.graphml", f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{graph * 2}</graphml>')
    with pytest.raises(InputError, match="several graphs"):
        read_task(path, path)
