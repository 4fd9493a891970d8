"""Execution order, partial results, cancellation and failure isolation."""

import pandas as pd

import gda_core.graphs.geometry_cache
from gda_core import SDADAGL
from gda_core.sweep import Sweep, problems


def test_neighbor_search_runs_once_per_k(moons, monkeypatch):
    searches, search = [], gda_core.graphs.geometry_cache.find_nearest_neighbors
    monkeypatch.setattr(
        gda_core.graphs.geometry_cache, "find_nearest_neighbors", lambda X, k: searches.append(k) or search(X, k)
    )
    Sweep(moons, ["sda", "poisson"], {"mu": [0.1, 1], "n_neighbors": range(3, 23)}, draws=2).run()
    assert sorted(searches) == sorted([*range(3, 23)] * 2)


def test_failed_or_refused_trial_does_not_affect_the_others(moons, spy_class):
    table = Sweep(
        moons, {"spy": spy_class(), "dagl": SDADAGL(d_max=3)}, {"n_neighbors": [5, 7], "d_min": [2, 4]}, draws=1
    ).run()
    assert table.status.tolist() == ["ok", "ok", "failed", "failed", "ok", "refused", "ok", "refused"]
    assert table.error.isna().tolist() == (table.status != "ok").tolist()
    first, second = problems(table)
    assert first == "spy (2 of 4 trials failed): ZeroDivisionError: seven" and "d_min must be" in second


def test_cancelled_run_has_partial_results_and_resumes(moons, spy_class):
    sweep = Sweep(moons, {"spy": spy_class()}, {"n_neighbors": [4, 5]}, draws=3)
    run = sweep.start()
    for done in run:
        if done == 2:
            break
    assert len(spy_class.target_labels) == 2 and run.table().status.value_counts().to_dict() == {"pending": 4, "ok": 2}
    assert list(run) == [3, 4, 5, 6] and len(spy_class.target_labels) == 6
    pd.testing.assert_frame_equal(run.table(), sweep.run())


def test_fit_can_be_cancelled_between_iterations(moons):
    assert list(Sweep(moons, ["sda-dagl"], settings={"max_iter": 3}, draws=1).start()) == [0, 0, 0, 0, 1]
