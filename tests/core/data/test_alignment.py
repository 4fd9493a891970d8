"""Alignment of labels, features and graphs by node name."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from gda_core import SDA, Domain, InputError, Task, read_task

FRAME = pd.DataFrame({"mass": [1.5, 2.5, 7.5, 8.5]}, index=list("abcd"))
LABELS = pd.Series(["cat", "cat", "dog", "dog"], index=list("abcd"))


@pytest.mark.parametrize("y", [LABELS[::-1], LABELS[::-1].to_dict(), LABELS.reset_index(drop=True), LABELS.to_frame()])
def test_labels_follow_the_index(y):
    assert Domain(FRAME, y).y.tolist() == LABELS.tolist()
    assert Task("pets", Domain(FRAME, y), Domain(FRAME), y).truth.tolist() == LABELS.tolist()


def test_shuffled_default_index_is_matched_by_name():
    frame, y = FRAME.reset_index(drop=True).iloc[[2, 0, 3, 1]], LABELS.reset_index(drop=True)
    model = SDA(n_neighbors=1).fit(frame, y)
    assert model.transduction_.tolist() == ["dog", "cat", "dog", "cat"] and model.score(frame, y) == 1


def test_nodes_without_a_label_are_unknown():
    assert Domain(FRAME, LABELS[["d", "a"]]).y.tolist() == ["cat", None, None, "dog"]


@pytest.mark.parametrize("y", [LABELS.rename({"a": "z"}), {"z": "cat"}])
def test_label_of_an_absent_node_is_rejected(y):
    for arguments in ({"X": FRAME}, {"graph": nx.path_graph("abcd")}):
        with pytest.raises(InputError, match="has 'z', which the data lacks"):
            Domain(y=y, **arguments)


def test_attributes_follow_the_nodes_of_the_graph():
    graph = nx.path_graph("cadb")
    adjacency = nx.to_pandas_adjacency(graph)[list("abcd")]
    for domain in (Domain(FRAME, LABELS, graph=graph), Domain(FRAME, LABELS, graph=adjacency)):
        assert domain.ids.tolist() == list("cadb") and domain.y.tolist() == ["dog", "cat", "dog", "cat"]
        assert domain.X[:, 0].tolist() == [7.5, 1.5, 8.5, 2.5]
        np.testing.assert_array_equal(domain.graph.to_matrix().toarray(), np.eye(4, k=1) + np.eye(4, k=-1))
    with pytest.raises(InputError, match="lacks the nodes 'd'"):
        Domain(FRAME[:3], graph=graph)


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.reset_index(drop=True), FRAME.reset_index(drop=True).assign(id=list("wxyz"))]
)
def test_read_task_matches_a_label_series_by_index(frame):
    y = LABELS.set_axis(frame.index)[::-1]
    assert read_task(frame, frame, source_labels=y).source.y.tolist() == LABELS.tolist()
