"""The document: what survives which change, undo, links, and the records that the browser stores."""

import json
from dataclasses import replace

import numpy as np
import pytest

from dashboard.tabs.helpers import make_csv_file
from gda_core.datasets import DEFAULT_DATASET, drawn
from gda_core.sweep.draws import sample_target_rows
from gda_dashboard.model import document as document_module
from gda_dashboard.model.links import read_link, write_link
from gda_dashboard.model.records import get_record_files, list_record_changes, read_records, write_records
from gda_dashboard.model.state import State
from gda_dashboard.model.uploads import UploadRequest

CLASS_NAME = "<b>x</b>"
MOONS = {"dataset": "moons", "size": 60, "method": "sda"}


def run_upload(state, labels_per_class=3, **options):
    source, target = (
        make_csv_file("secret-s.csv", "source"),
        make_csv_file("t.csv", "target", "label", labels_per_class),
    )
    upload = UploadRequest({"source": source, "target": target}, options)
    is_valid = state.use_task(upload.read_task(), upload, method="sda")
    state.wait()
    return is_valid


def apply_and_wait(state, changes, **options):
    assert state.apply(changes, **options)
    state.wait()


def reload_page(state, query=None):
    """Return a new state that restores the JSON records of `state`, and opens its link."""
    records = write_records(state.document, "")
    document, invalid_keys = read_records(json.loads(json.dumps(records)), get_record_files(state.document, records))
    assert not invalid_keys
    restored = State()
    restored.load_document(document, write_link(state.settings) if query is None else query)
    restored.wait()
    return restored


@pytest.fixture
def state():
    apply_and_wait(state := State(), MOONS)
    return state


@pytest.fixture
def own_state(state):
    assert run_upload(state)
    assert state.set_labels({70: CLASS_NAME, 71: "=1+1"})
    apply_and_wait(state, {"mu": 0.7})
    return state


def visit_other_dataset(state):
    name = state["dataset"]
    apply_and_wait(state, {"dataset": "moons"})
    assert not state.hand_labels
    state.apply({"dataset": name})


@pytest.mark.parametrize(
    "action",
    [
        visit_other_dataset,
        run_upload,
        pytest.param(lambda state: run_upload(state, scaling="range"), id="other read option"),
        pytest.param(lambda state: state.apply({"seed": 9}), id="seed"),
        pytest.param(lambda state: state.apply({"mu": -1}), id="invalid value"),
        pytest.param(lambda state: state.apply({"n_components": 10**4}), id="large basis"),
    ],
)
def test_labels_and_settings_of_own_data_survive(own_state, action):
    action(own_state)
    own_state.wait()
    assert own_state.run.task.target.y[70:72].tolist() == [CLASS_NAME, "=1+1"]
    assert (own_state.run.method, own_state.run.values["mu"]) == ("sda", 0.7)


def test_reset_keeps_labels_and_method_and_can_be_undone(own_state):
    own_state.reset_settings()
    assert (len(own_state.hand_labels), own_state["method"]) == (2, "sda") and own_state["mu"] != 0.7
    own_state.undo()
    own_state.wait()
    assert own_state.run.values["mu"] == 0.7


def test_labels_stay_on_their_rows_when_the_target_is_resampled(state):
    state.set_labels(dict.fromkeys(range(0, 60, 2), 1))
    for seed in (1, 2):
        apply_and_wait(state, {"target_fraction": 0.5, "seed": seed})
        rows = sample_target_rows(60, 0.5, seed)
        assert list(state.hand_labels) == np.flatnonzero(rows % 2 == 0).tolist()
    node = int(np.argmax(rows % 2))
    position = state.run.task.target.X[node]
    state.set_label(node, 0)
    apply_and_wait(state, {"target_fraction": 1.0})
    assert len(state.hand_labels) == 31
    (row,) = (row for row, label in state.hand_labels.items() if label == 0)
    np.testing.assert_array_equal(state.run.task.target.X[row], position)


def test_labels_do_not_apply_to_other_generated_points(state):
    state.set_label(5, 1)
    apply_and_wait(state, {"size": 70})
    assert not state.hand_labels
    apply_and_wait(state, {"size": 60})
    assert state.hand_labels == {5: 1}


def test_nodes_of_a_superseded_sample_are_not_labelled(state):
    state.apply({"target_fraction": 0.5})
    assert not state.set_labels({3: 1}) and not state.document.labels
    state.wait()


@pytest.mark.parametrize("labels", [{60: 1}, {-1: 1}, {0: [1]}, {0: float("nan")}])
def test_invalid_labels_change_nothing(state, labels):
    assert not state.set_labels({1: 1} | labels)
    assert state.last_error and not state.document.labels


def test_many_labels_with_a_new_class_are_one_undo_step(own_state):
    own_state.apply({"method": "graph-adapter"})
    own_state.set_labels(dict.fromkeys(np.arange(10, 30), "new"))
    own_state.wait()
    assert "new" in own_state.run.class_names and own_state.last_error is None
    own_state.undo()
    assert len(own_state.hand_labels) == 2
    own_state.redo()
    own_state.wait()
    assert len(own_state.hand_labels) == 22


def test_hiding_the_last_label_is_reverted_by_a_second_click(state):
    apply_and_wait(state, {"labels_per_class": 1})
    nodes = np.flatnonzero(state.run.target.known)
    for node in nodes:
        state.toggle_label(node)
        state.wait()
    assert state.last_error
    state.toggle_label(nodes[-1])
    state.wait()
    assert state.last_error is None and state.hand_labels == {nodes[0]: None}


def test_undo_reverts_every_kind_of_edit_and_redo_repeats_it(state):
    edits = [
        lambda: state.apply({"mu": 3}),
        lambda: state.set_label(4, 1),
        lambda: state.pin(state.run),
        state.clear_labels,
        lambda: run_upload(state),
        lambda: state.remove_dataset(state["dataset"]),
        lambda: state.set_drawing(drawn.POINTS.default),
        lambda: state.set_drawing("."),
        lambda: state.apply({"colour": "class"}),
    ]
    revisions = [(state.settings.values, state.document)]
    for edit in edits:
        edit()
        state.wait()
        revisions.append((state.settings.values, state.document))
    for step, expected_revisions in ((state.undo, revisions[-2::-1]), (state.redo, revisions[1:])):
        for expected in expected_revisions:
            step()
            assert (state.settings.values, state.document) == expected
    state.wait()


def test_a_drag_is_one_undo_step_and_navigation_is_none(state):
    initial_mu = state["mu"]
    for index, mu in enumerate((1, 2, 3)):
        with state.merge_steps(index > 0):
            state.apply({"mu": mu})
    state.apply({"tab": "edges", "iteration": 0, "selection": "target:3"})
    state.undo()
    state.wait()
    assert (state["mu"], state["tab"]) == (initial_mu, "edges")


@pytest.mark.parametrize("is_link", [True, False], ids=["link", "lesson"])
def test_link_or_lesson_is_shown_exactly_and_keeps_the_users_labels(state, is_link):
    link = write_link(state.settings)
    state.set_label(4, 1)
    state.open_link(link) if is_link else state.apply(MOONS, reset=True)
    apply_and_wait(state, {"seed": 4, "target_fraction": 0.99})
    assert not state.hand_labels and state.document.has_unused_work(state.settings)
    apply_and_wait(state, {"target_fraction": 1.0})
    state.use_own_work()
    state.wait()
    assert state.hand_labels == {4: 1} and not state.document.has_unused_work(state.settings)


def test_lesson_does_not_replace_the_last_settings(state):
    state.apply({"mu": 7})
    state.apply({"tab": "lessons"})
    state.apply(MOONS | {"mu": 1}, reset=True)
    for dataset in ("bands", "moons"):
        apply_and_wait(state, {"tab": "explore", "dataset": dataset})
    assert state["mu"] == 7


def test_drawing_in_a_link_does_not_replace_the_users(state):
    source, target = drawn.decode_drawing(drawn.POINTS.default)
    state.set_drawing(own_drawing := drawn.encode_drawing(source[1:], target))
    state.open_link(f"dataset=drawn&points={(other_drawing := drawn.encode_drawing(source[2:], target))}")
    assert state["points"] == other_drawing
    state.use_own_work()
    state.wait()
    assert state["points"] == own_drawing


def test_link_to_own_data_has_no_file_or_class_name_and_reload_restores_all(own_state):
    own_state.pin(own_state.run)
    apply_and_wait(own_state, {"method": "graph-adapter", "target_classes": f"{CLASS_NAME}, =1+1"})
    fields = read_link(write_link(own_state.settings))
    assert fields["dataset"] == own_state["dataset"] and fields["stored"] == "labels,target_classes,pin"
    assert not any(text in str(fields) for text in ("secret", "<b>", "%3Cb", "1+1"))
    restored = reload_page(own_state)
    assert restored.last_error is None and restored.settings.values == own_state.settings.values
    assert restored.document.upload == own_state.document.upload
    np.testing.assert_array_equal(restored.run.model.transduction_, own_state.run.model.transduction_)
    assert restored.pinned.values == own_state.pinned.values


def test_many_labels_are_stored_instead_of_linked(state):
    apply_and_wait(state, {"size": 600})
    state.set_labels({node: int(label) for node, label in enumerate(state.run.task.truth[:500])})
    link = write_link(state.settings)
    assert len(link) < 200
    assert reload_page(state).hand_labels == state.hand_labels
    (other_browser := State()).open_link(link)
    assert "omits labels" in other_browser.last_error.message
    other_browser.wait()


def test_reload_keeps_settings_that_cannot_be_solved(state):
    state.set_drawing(drawn.encode_drawing(*(points[3:] for points in drawn.decode_drawing(drawn.POINTS.default))))
    apply_and_wait(state, {"labels_per_class": 0, "mu": 4})
    restored = reload_page(state)
    assert restored.settings.values == state.settings.values
    assert restored.last_error.message == state.last_error.message


def test_unknown_link_fields_are_ignored_and_misspellings_are_named(state):
    state.open_link("dataset=moons&mu=2&utm_source=mail&fbclid=x")
    assert state["mu"] == 2 and state.last_error is None
    state.open_link("dataset=moons&mu=3&colur=class")
    state.wait()
    assert state["mu"] == 3 and "Did you mean colour?" in state.last_error.message


def test_data_set_beyond_the_limit_is_refused_and_none_is_dropped(own_state, monkeypatch):
    monkeypatch.setattr(document_module, "MAX_USER_DATASETS", 1)
    entries = own_state.document.entries
    assert not run_upload(own_state, labels_per_class=4)
    assert "Remove one" in own_state.last_error.message and own_state.document.entries == entries


def test_a_label_change_writes_only_that_node(own_state):
    saved = write_records(own_state.document, "")
    own_state.set_labels({5: CLASS_NAME}, removed=[70])
    own_state.wait()
    (change,) = list_record_changes(saved, write_records(own_state.document, ""))
    assert (change["set"], change["unset"]) == ({"5": CLASS_NAME}, ["70"])


@pytest.mark.parametrize(
    ("key", "record"),
    [
        ("labels/moons", {"x": 1}),
        ("labels/moons", {"1": {}}),
        ("settings/moons", {"mu": "large"}),
        ("settings/moons", 3),
        ("drawing", {"drawing": "?", "draft_drawing": None}),
        ("upload", {"files": {"source": {"name": "../private.csv", "digest": None}}, "options": {}}),
        ("data/own:1", {"files": {"source": {"name": "s.csv", "digest": "missing"}}, "options": {}}),
    ],
)
def test_damaged_record_is_reported_and_the_others_are_restored(key, record):
    document, invalid_keys = read_records({key: record, f"settings/{DEFAULT_DATASET}": {"mu": 2}}, {})
    assert invalid_keys == [key]
    assert replace(document, dataset_settings={}) == document_module.Document()
    assert document.dataset_settings == {DEFAULT_DATASET: {"mu": 2}}
