"""The Review tab, without a browser."""

import io
import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dashboard.tabs.helpers import apply_settings, get_notice, make_csv_file, make_state, open_tab
from gda_core import Domain, Task, load_dataset
from gda_core.methods.adapter import suggest_nodes
from gda_dashboard.model.nodes import NodeLabels
from gda_dashboard.model.state import State
from gda_dashboard.tabs.review.rows import TargetRows
from gda_dashboard.tabs.review.tab import WINDOW_ROW_COUNT


@pytest.fixture
def tab():
    task = load_dataset("moons", size=200).reveal(3)
    target = Domain(task.target.X, task.target.y, ids=[f"Cell-{index:03d}" for index in range(200)])
    state = make_state(Task("cells", task.source, target))
    apply_settings(state, {"method": "graph-adapter"})
    return open_tab("review", state)


def send_event(widget, event, **fields):
    widget._handle_custom_msg({"event": event, **fields}, [])


def get_column(tab, name):
    return [row[name] for row in tab.table.content["rows"]]


def get_card_node(tab):
    (record,) = tab.card.content["nodes"]
    return record["node"]


def test_every_scenario_is_drawn_as_valid_json(state):
    tab = open_tab("review", state)
    assert get_notice(tab) is None
    assert tab.table.content["rowCount"] == state.run.task.target.n_nodes
    assert tab.card.content["isFinished"] == state.run.target.known.all()
    json.dumps([tab.table.content, tab.card.content], allow_nan=False)


def test_rows_are_sorted_and_filtered(tab):
    state = tab.state
    confidence = state.snapshot.target.probabilities.max(axis=1)
    assert get_column(tab, "confidence") == sorted(confidence)[:WINDOW_ROW_COUNT]
    send_event(tab.table, "sort", column="novelty")
    assert get_column(tab, "novelty") == sorted(state.snapshot.extras["novelty"], reverse=True)[:WINDOW_ROW_COUNT]
    send_event(tab.table, "sort", column="identifier")
    send_event(tab.table, "sort", column="identifier")
    assert get_column(tab, "identifier")[:2] == ["Cell-199", "Cell-198"]
    send_event(tab.table, "filter", name="class", value=1)
    assert tab.order.tolist() == np.flatnonzero(state.snapshot.target.predicted == 1)[::-1].tolist()
    send_event(tab.table, "filter", name="subset", value="labelled")
    assert set(tab.order) == set(np.flatnonzero(state.run.target.known & (state.snapshot.target.predicted == 1)))
    apply_settings(state, {"review.class": 50, "review.subset": "all"})
    send_event(tab.table, "search", text="cell-01")
    assert get_column(tab, "node") == list(range(19, 9, -1))


def test_100_000_rows_send_one_window(tab):
    run, repeat_count = tab.state.run, 500
    snapshot = run.history[-1]
    probabilities = np.tile(snapshot.target.probabilities, (repeat_count, 1))
    target_state = replace(snapshot.target, probabilities=probabilities, scores=probabilities)
    domain = Domain(np.tile(run.target.domain.X, (repeat_count, 1)), ids=np.arange(100_000).astype(str))
    large_run = replace(
        run,
        target=NodeLabels(domain, domain.X, np.tile(run.target.labels, repeat_count), None),
        history=(replace(snapshot, target=target_state, extras={}),),
    )
    tab.rows = TargetRows(large_run, 0, {})
    tab.order = tab.rows.sort_nodes(tab.rows.filter_nodes(), "identifier")
    send_event(tab.table, "scroll", index=99_990)
    assert tab.table.content["rowCount"] == 100_000
    assert get_column(tab, "node") == list(range(100_000 - WINDOW_ROW_COUNT, 100_000))


def test_picked_rows_are_labelled_in_one_undo_step(tab):
    nodes, state = get_column(tab, "node"), tab.state
    send_event(tab.table, "row", node=nodes[1], mode="replace")
    assert state.selection.node == get_card_node(tab) == nodes[1]
    send_event(tab.table, "row", node=nodes[4], mode="range")
    send_event(tab.table, "row", node=nodes[2], mode="toggle")
    expected = sorted([nodes[1], nodes[3], nodes[4]])
    assert tab.plot.lasso_nodes.tolist() == expected
    send_event(tab.card, "label", name=state.run.class_names[1], node=None)
    state.wait()
    assert state.hand_labels == dict.fromkeys(expected, state.run.classes[1])
    assert tab.card.content["isQueue"] and tab.card.content["handLabelCount"] == 3
    state.undo()
    assert state.hand_labels == {}


def test_lasso_filters_the_table_and_takes_a_new_class(tab):
    state = tab.state
    class_names = state.run.class_names
    send_event(tab.plot.view, "lasso", nodes=[5, 6, 7])
    assert sorted(get_column(tab, "node")) == [5, 6, 7] and all(get_column(tab, "isSelected"))
    send_event(tab.card, "label", name=" (debris) ", node=None)
    assert tab.rows.class_names[tab.rows.labels[5]] == "(debris)"  # before the run finishes
    state.wait()
    assert state.last_error is None and tab.table.content["rowCount"] == 200
    assert [state.run.class_names[code] for code in state.run.target.labels[5:8]] == ["(debris)"] * 3
    content = tab.card.content
    assert [content["classes"][index]["name"] for index in content["classOrder"]] == [*class_names, "(debris)"]


def test_graph_click_selects_without_labelling(tab):
    node = int(tab.order[-1])
    send_event(tab.plot.view, "click", nodes=[node])
    assert tab.state.hand_labels == {} and get_card_node(tab) == node
    assert get_column(tab, "node")[-1] == node and get_column(tab, "isSelected")[-1]


def test_queue_advances_while_the_run_updates(tab):
    state, first = tab.state, get_card_node(tab)
    assert first == suggest_nodes(state.snapshot, state.run.target.known)[0]
    name = state.run.class_names[0]
    send_event(tab.card, "label", name=name, node=first)
    second = get_card_node(tab)
    assert state.solving and second != first
    send_event(tab.card, "label", name=name, node=first)  # a repeated key press
    state.wait()
    assert list(state.hand_labels) == [first] and get_card_node(tab) == second
    state.undo()
    state.wait()
    assert get_card_node(tab) == first
    send_event(tab.card, "skip")
    send_event(tab.card, "back")
    assert get_card_node(tab) == first and state.hand_labels == {}


def test_skipped_nodes_are_not_suggested_again(tab):
    nodes = []
    for _ in range(25):
        nodes.append(get_card_node(tab))
        send_event(tab.card, "skip")
        tab.state.wait()
    assert len(set(nodes)) == 25 and not tab.rows.known[nodes].any()


def test_accept_and_clear(tab):
    state = tab.state
    nodes = [int(np.flatnonzero(tab.rows.known)[0]), int(np.flatnonzero(~tab.rows.known)[0])]
    expected = {node: state.run.classes[tab.rows.predicted[node]] for node in nodes}
    send_event(tab.plot.view, "lasso", nodes=nodes)
    send_event(tab.card, "accept", node=None, name=state.run.class_names[0])
    assert state.hand_labels == expected
    send_event(tab.plot.view, "lasso", nodes=nodes)
    send_event(tab.card, "clear", node=None)
    state.wait()
    assert state.hand_labels == {nodes[0]: None} and not state.run.target.known[nodes].any()


def test_examples_are_the_nearest_labelled_nodes(tab):
    apply_settings(tab.state, {"method": "sda"})
    run, node = tab.state.run, get_card_node(tab)
    for name, records in tab.card.content["examples"].items():
        nodes = run.get_nodes(name)
        distances = np.linalg.norm(nodes.domain.X - run.target.domain.X[node], axis=1)
        expected = sorted(np.flatnonzero(nodes.known), key=distances.__getitem__)[:4]
        assert [record["node"] for record in records] == expected
    assert list(tab.card.content["examples"]) == ["target", "source"]


def test_network_examples_are_ordered_by_hop_count():
    graph, labels = nx.path_graph(20), ["a"] * 10 + ["b"] * 10
    target_labels = [label if node in (0, 9, 19) else None for node, label in enumerate(labels)]
    state = make_state(Task("path", Domain(graph=graph, y=labels), Domain(graph=graph, y=target_labels)))
    rows = TargetRows(state.run, 0, {})
    assert rows.find_target_examples(15, 4).tolist() == [19, 9, 0]
    assert rows.find_source_examples(15, 4).size == 0


@pytest.mark.parametrize(("dataset", "example_count"), [("spirals", 0), ("shifts", 4)])
def test_source_examples_are_omitted_if_the_domains_match_in_shape_only(dataset, example_count):
    state = State()
    state.open_link(f"dataset={dataset}&method=graph-adapter")
    state.wait()
    assert TargetRows(state.run, 1, {}).find_source_examples(0, 4).size == example_count


def test_another_data_set_clears_the_selection(tab):
    send_event(tab.plot.view, "lasso", nodes=[150, 199])
    apply_settings(tab.state, {"dataset": "moons", "size": 60})
    assert get_notice(tab) is None and tab.card.content["isQueue"] and tab.table.content["rowCount"] == 60


def test_invalid_messages_change_no_label(tab):
    for node in (-1, 200, "3", None):
        send_event(tab.table, "row", node=node, mode="replace")
    for name in ("", "  ", 3, "x" * 101):
        send_event(tab.card, "label", name=name, node=get_card_node(tab))
    assert tab.state.hand_labels == {} and tab.card.content["isQueue"]


@pytest.mark.slow
def test_predictions_file_marks_the_hand_labels(driver):
    driver.upload_files("upload-source", make_csv_file("source.csv", "source"))
    driver.upload_files("upload-target", make_csv_file("target.csv", "target", labels_per_class=2))
    driver.run_uploaded_task()
    tab = driver.show_tab("review")
    send_event(tab.plot.view, "lasso", nodes=[40, 41])
    send_event(tab.card, "label", name="debris", node=None)
    driver.state.wait()
    frame = pd.read_csv(io.BytesIO(driver.download_file("predictions")), dtype={"id": str})
    assert frame[frame.hand_labelled == 1][["id", "predicted"]].values.tolist() == [
        ["0040", "debris"],
        ["0041", "debris"],
    ]
