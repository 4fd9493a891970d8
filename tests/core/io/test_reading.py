"""Separation of target labels from true classes in read_task."""

import numpy as np
import pytest

from gda_core.errors import ParameterError


def test_truth_column_provides_no_labels(source, target, truth, read_frames):
    task = read_frames(source, target.assign(label=truth), truth="label")
    assert not task.target.known.any() and task.settings["labels_per_class"] == 0
    assert task.truth.tolist() == truth.tolist()


def test_fully_labelled_target_is_hidden_for_scoring(source, target, truth, read_frames):
    task = read_frames(source, target.assign(label=truth))
    assert not task.target.known.any() and task.truth.tolist() == truth.tolist()
    assert task.reveal(task.settings["labels_per_class"], seed=0).target.known.sum() == 9
    assert "kept for scoring" in task.describe()
    assert read_frames(source, target.assign(label=truth), hide_labels="no").target.known.all()
    with pytest.raises(ParameterError, match="Every row has the label 'dog'"):
        read_frames(source, target.assign(label="dog"))


def test_zero_filled_label_column_requires_option(source, target, read_frames):
    source["label"], target["label"] = np.arange(45) % 3, [0, 1, 2] * 2 + [0] * 36
    with pytest.raises(ParameterError, match="If 0 stands for unknown"):
        read_frames(source, target)
    assert read_frames(source, target, hide_labels="yes").truth.tolist() == target["label"].tolist()


def test_swapped_files_are_reported(source, target, read_frames):
    extra_notes = set(read_frames(target, source).notes) - set(read_frames(source, source).notes)
    assert len(extra_notes) == 1 and "swapped" in extra_notes.pop()
