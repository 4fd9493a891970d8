"""The Explore tab's cards: the confusion matrix, the inspector and the pinned run."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from dashboard.tabs.helpers import apply_settings, get_html, get_notice, make_state, make_task_without_truth, open_tab
from gda_core import Task, load_dataset
from gda_core.diagnostics.edges import get_unpruned_graph
from gda_dashboard.figures.confusion import MAX_CLASS_COUNT, find_cell_nodes, format_confusion_matrix
from gda_dashboard.model.state import State
from gda_dashboard.tabs.explore.differences import format_differences
from gda_dashboard.tabs.explore.edge_card import format_edge_card


def parse_buttons(markup):
    return dict(re.findall(r'<button[^>]*data-value="([^"]*)"[^>]*>(.*?)</button>', markup))


def test_tab_draws_every_scenario(state):
    tab = open_tab("explore", state)
    assert all(get_notice(panel) is None for panel in (tab, *tab._embedded.values()))
    assert parse_buttons(tab.embed("confusion").matrix.value)


@pytest.mark.parametrize("iteration", [0, 3, 10])
def test_confusion_matrix_matches_scikit_learn_and_cells_select_their_nodes(iteration):
    apply_settings(state := State(), {"dataset": "turntable"})
    run, unlabelled = state.run, ~state.run.task.target.known
    predicted = run.classes[run.history[iteration].target.predicted]
    expected = confusion_matrix(run.task.truth[unlabelled], predicted[unlabelled])
    buttons = parse_buttons(format_confusion_matrix(run, iteration))
    for (row, column), count in np.ndenumerate(expected):
        assert int(buttons.get(f"{row}:{column}", 0)) == count
        expected_mask = unlabelled & (run.task.truth == run.classes[row]) & (predicted == run.classes[column])
        assert np.array_equal(find_cell_nodes(run, iteration, f"{row}:{column}"), expected_mask)
    for row, counts in enumerate(expected):
        assert buttons[f"{row}:"] == f"{1 - counts[row] / counts.sum():.0%}"
        assert find_cell_nodes(run, iteration, f"{row}:").sum() == counts.sum() - counts[row]


@pytest.mark.parametrize("cell", ["", ":", "2:0", "0:2", "-1:0", "a:b", "0", "9" * 50 + ":0"])
def test_invalid_cell_marks_nothing(cell):
    assert find_cell_nodes(State().run, 0, cell) is None


def test_second_click_on_a_cell_clears_it():
    panel = open_tab("confusion")
    for expected in ("0:0", ""):
        panel.matrix._handle_custom_msg({"event": "click", "value": "0:0"}, [])
        assert panel.state["cell"] == expected
        assert ('aria-pressed="true"' in panel.matrix.value) == bool(expected)


def test_predicted_counts_replace_the_matrix_without_truth():
    run = make_state(make_task_without_truth()).run
    counts = re.findall(r'gda-class-error">(\d+)', format_confusion_matrix(run, 10))
    assert list(map(int, counts)) == np.unique(run.model.transduction_, return_counts=True)[1].tolist()
    assert find_cell_nodes(run, 10, ":1").sum() == int(counts[1])


def test_many_classes_are_truncated_and_their_names_stay_text():
    task, names = load_dataset("moons", size=240), np.array([f'"><b>{index % 30}' for index in range(240)])
    markup = format_confusion_matrix(
        make_state(Task("many", task.source.with_labels(names), task.target, names)).run, 0
    )
    assert f"worst {MAX_CLASS_COUNT} of 30" in markup and markup.count("<b>") == 1


@pytest.mark.slow
def test_edge_card_reason_fits_the_verdict():
    apply_settings(state := State(), {"dataset": "moons", "size": 100, "d_min": 4, "d_max": 6, "w_min": 0.3})
    update, outcomes = state.run.history[1].target.update, set()
    for i, j, is_pruned in zip(update.before.i, update.before.j, update.pruned, strict=True):
        card = format_edge_card(state.run, 1, "labels", "target", (i, j))
        assert ("pruned in iteration 1" in card) == ("below W<sup>min</sup>" in card) == is_pruned
        assert not (is_pruned and "needs it" in card)
        outcomes.add((bool(is_pruned), "needs it" in card))
    assert len(outcomes) == 3


def test_edge_card_has_no_verdict_before_pruning():
    run = State().run
    state = run.history[1].target
    edge = np.flatnonzero(state.update.pruned)[0]
    endpoints = state.update.before.i[edge], state.update.before.j[edge]
    card = format_edge_card(run, 1, "weights", "target", endpoints)
    assert "reweighted in iteration 1" in card and "pruned" not in card
    assert f"→ {get_unpruned_graph(state).degrees[endpoints[0]]:.1f}," in card
    assert "pruned in iteration 1" in format_edge_card(run, 2, "weights", "target", endpoints)


def test_pinned_caption_lists_every_difference():
    pinned = (state := State()).run
    apply_settings(state, {"method": "sda", "n_neighbors": 8, "labels_per_class": 2, "shuffle_source": True})
    expected = "Pinned: SDA-DAGL, K = 16, Labels per class = 3, shuffle the source off"
    assert format_differences(pinned, state.run) == expected
    apply_settings(state, {"dataset": "moons"})
    assert format_differences(pinned, state.run).startswith("Pinned: Spirals, K = 16")
    assert format_differences(pinned, replace(pinned)) == "Pinned. Now change a setting."


def test_inspector_describes_an_edge_of_the_pinned_run():
    inspector = open_tab("inspector")
    state, pinned = inspector.state, inspector.state.run
    state.pin(pinned)
    graph = pinned.history[-1].target.graph
    endpoints = graph.i[-1], graph.j[-1]
    apply_settings(state, {"dataset": "moons", "size": 60})
    apply_settings(state, {"selection": f"pinned:{endpoints[0]}:{endpoints[1]}"})
    assert format_edge_card(pinned, 10, "labels", "target", endpoints) in get_html(inspector)


@pytest.mark.slow
def test_inspector_shows_the_explanation_and_class_proportions_of_graph_adapter():
    inspector = open_tab("inspector")
    apply_settings(inspector.state, {"dataset": "moons", "size": 100, "method": "graph-adapter"})
    model, markup = inspector.state.run.model, get_html(inspector)
    assert html.escape(model.explanation_) in markup
    target_bar = markup.partition("estimated in the target")[2]
    assert re.findall(r": ([\d.]+%)", target_bar) == [f"{value:.1%}" for value in model.class_proportions_]
