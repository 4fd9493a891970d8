import numpy as np
import pytest

from gda_core import Domain, InputError, ParameterError, Task


@pytest.fixture
def task():
    X, truth = np.arange(24.0).reshape(12, 2), ["a", "b", "c"] * 3 + ["a", None, None]
    return Task("letters", Domain(X, truth), Domain(X), truth)


def test_reveal_draws_nested_true_labels_of_each_class(task):
    small_sample, large_sample = task.reveal(1, seed=3).target, task.reveal(2, seed=3).target
    assert sorted(large_sample.y[large_sample.known]) == list("aabbcc")
    assert (large_sample.y[large_sample.known] == task.truth[large_sample.known]).all()
    assert large_sample.known[small_sample.known].all()
    assert large_sample.geometry is task.target.geometry
    assert not task.reveal(0).target.known.any()


def test_error_counts_only_unlabelled_nodes_with_a_truth(task):
    assert task.with_label(0, "a").error(np.array(["a"] * 12, object)) == pytest.approx(6 / 9)
    assert task.reveal(9).error(task.truth) is None
    assert not task.with_label(0, "a").with_label(0, None).target.known.any()


def test_without_truth_error_is_none_and_reveal_raises(task):
    unscored_task = Task("unscored_task", task.source, task.target)
    assert unscored_task.error(task.truth) is None
    with pytest.raises(InputError, match="true classes"):
        unscored_task.reveal(1)


def test_shuffling_keeps_the_class_counts(task):
    y = task.with_shuffled_source(1).source.y
    assert sorted(y, key=str) == sorted(task.source.y, key=str)
    assert list(y) != list(task.source.y)


def test_prepare_labels_samples_then_overrides_then_shuffles(task):
    revealed = task.reveal(1, seed=3)
    labelled_node = int(np.flatnonzero(revealed.target.known)[0])
    expected = revealed.with_label(labelled_node, None).with_label(11, "b").with_shuffled_source(3)
    prepared = task.prepare_labels(1, 3, overrides={labelled_node: None, 11: "b"}, shuffle_source=True)
    assert list(prepared.target.y) == list(expected.target.y)
    assert list(prepared.source.y) == list(expected.source.y)


def test_prepare_labels_keeps_existing_target_labels(task):
    assert list(task.with_label(4, "b").prepare_labels(2).target.y) == [None] * 4 + ["b"] + [None] * 7


@pytest.mark.parametrize(
    ("overrides", "message"), [({12: "a"}, "node 12"), ({-1: "a"}, "node -1"), ({0: "z"}, "class z")]
)
def test_prepare_labels_rejects_invalid_overrides(task, overrides, message):
    with pytest.raises(ParameterError, match=message):
        task.prepare_labels(1, overrides=overrides)


def test_prepare_labels_can_allow_new_classes(task):
    assert task.prepare_labels(0, overrides={0: "z"}, allow_new_classes=True).target.y[0] == "z"
