"""Resumption from a journal, and the hashes that key it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from gda_core import Domain, InputError
from gda_core.sweep import Sweep
from gda_core.sweep.hashing import hash_task


def test_journal_resumes_after_a_truncated_line(moons, spy_class, tmp_path):
    journal, sweep = tmp_path / "j", Sweep(moons, {"spy": spy_class()}, draws=4)
    expected = sweep.run(journal=journal)
    journal.write_bytes(journal.read_bytes()[:-9])
    spy_class.target_labels.clear()
    pd.testing.assert_frame_equal(sweep.run(journal=journal), expected, check_exact=True)
    assert len(spy_class.target_labels) == 1 and sweep.start(journal=journal).n_completed == 4
    assert Sweep(moons, {"renamed": spy_class()}, draws=9, seed=1).start(journal=journal).n_completed == 3


def test_journal_does_not_match_other_data_or_settings(moons, tmp_path):
    def count_resumed(task=moons, method="sda", **options):
        return Sweep(task, [method], draws=1, **options).start(journal=tmp_path / "j").n_completed

    Sweep(moons, ["sda"], draws=1).run(journal=tmp_path / "j")
    perturbed = moons.target.X.copy()
    perturbed[17, 1] += 1e-9
    others = [
        replace(moons, target=Domain(perturbed)),
        replace(moons, target=Domain(moons.target.X, graph=moons.target.geometry.get_graph(3))),
        replace(moons, truth=np.roll(moons.truth, 1)),
        replace(moons, settings={"mu": 7}),
        replace(moons, settings={"labels_per_class": 1}),
        moons.with_shuffled_source(),
        moons.reveal(3, 9),
    ]
    changes = [{"mu": 0.2}, {"labels_per_class": 2}, {"labelled_fraction": 0.2}, {"target_fraction": 0.9}]
    assert count_resumed() == count_resumed(replace(moons, name="renamed")) == 1
    assert not any([*map(count_resumed, others), *(count_resumed(settings=change) for change in changes)])
    assert not count_resumed(seed=1) and not count_resumed(method="sda-dagl")


def test_task_hash_distinguishes_sparse_features(moons):
    def hash_features(X):
        return hash_task(replace(moons, target=Domain(sp.csr_array(X))))

    assert hash_features(np.eye(60)) == hash_features(np.eye(60)) != hash_features(np.eye(60)[::-1])


def test_failures_are_retried_and_other_files_are_not_overwritten(moons, spy_class, tmp_path):
    sweep = Sweep(moons, {"spy": spy_class()}, {"n_neighbors": [5, 7]}, draws=1)
    sweep.run(journal=tmp_path / "j")
    assert sweep.start(journal=tmp_path / "j").n_completed == 1
    (tmp_path / "notes").write_text("my notes")
    with pytest.raises(InputError, match="not a sweep journal"):
        sweep.run(journal=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "my notes"
