"""A sweep's result table equals direct fits, and invalid sweeps are rejected."""

from dataclasses import replace

import numpy as np
import pytest

from gda_core import SDA, InputError, load_dataset, make_method
from gda_core.sweep import Sweep
from gda_dashboard.figures.sweep_chart import make_chart

SMALL_DATASET = {"size": 60}


def test_each_row_equals_a_direct_fit():
    vary = {"n_neighbors": [8, 4], "noise": [0.1, 0.3]}
    table = Sweep("moons", ["sda-dagl", "pooled-svm"], vary, settings={**SMALL_DATASET, "mu": 2}, draws=2, seed=5).run()
    assert list(table.columns) == ["method", *vary, "draw", "seed", "n_labels", "error", "status", "message"]
    assert len(table) == 16 and (table.seed == table.draw + 5).all()
    for row in table.itertuples():
        task = load_dataset("moons", noise=row.noise, **SMALL_DATASET)
        task = task.reveal(task.settings["labels_per_class"], row.seed)
        model = make_method(row.method, **{**task.settings, "n_neighbors": row.n_neighbors, "mu": 2})
        assert row.error == task.error(model.fit(task.target, source=task.source).transduction_)
        assert row.n_labels == task.target.known.sum()


def test_methods_share_draws_and_never_receive_the_truth(moons, spy_class):
    Sweep(
        moons, {"one": spy_class(), "other": spy_class(n_neighbors=5)}, settings={"labels_per_class": 2}, draws=3
    ).run()
    expected = [moons.reveal(2, seed).target.y for seed in range(3)]
    assert np.array_equal(spy_class.target_labels, expected * 2)


def test_method_is_fitted_once_for_ignored_parameter_values(moons, spy_class):
    table = Sweep(moons, {"sda": "sda", "spy": spy_class()}, {"mu": [0.1, 1, 10]}, draws=2).run()
    assert len(spy_class.target_labels) == 2 and len(table) == 12 and (table.status == "ok").all()


def test_estimator_keeps_its_parameters_and_is_not_mutated():
    custom = SDA(alignment="none", n_components=3)
    sweep = Sweep("bands", {"custom": custom}, {"mu": [5]}, draws=1)
    assert sweep.rows[0].trial.estimator.get_params() == {**custom.get_params(), "mu": 5}
    sweep.run()
    assert not hasattr(custom, "classes_")


def test_labelled_target_keeps_its_labels_unless_a_count_is_given(moons, spy_class):
    custom = moons.reveal(4, 3)
    assert len(Sweep(custom, {"spy": spy_class()}, draws=5).run()) == 1 and np.array_equal(
        spy_class.target_labels, [custom.target.y]
    )
    assert Sweep(custom, ["sda"], settings={"labels_per_class": 1}, draws=2).run().n_labels.tolist() == [2, 2]


def test_task_without_truth_is_scored_on_held_out_labels(moons):
    custom = replace(moons.reveal(6, 0), truth=None)
    with pytest.raises(InputError, match="set labels_per_class"):
        Sweep(custom, ["sda"])
    sweep = Sweep(custom, ["sda"], {"labels_per_class": [2, 6]}, draws=1)
    table = sweep.run()
    assert (table.error[0] * 8).is_integer() and "none can be scored" in table.message[1]
    assert "held-out" in make_chart(sweep, table).measure


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": "mooons"}, "no data set named"),
        ({"methods": []}, "at least one method"),
        ({"methods": ["sad"]}, "no method 'sad'"),
        ({"methods": [SDA]}, "a name or an estimator"),
        ({"vary": {"w_min": [0.1]}}, "no parameter 'w_min'"),
        ({"settings": {"mew": 1}}, "no parameter 'mew'"),
        ({"vary": {"mu": [1, -1]}}, "mu.* must be"),
        ({"vary": {"mu": 1}}, "must be a list"),
        ({"vary": {"mu": []}}, "one or more values"),
        ({"vary": {"mu": [1], "size": [50], "noise": [0]}}, "at most two parameters"),
        ({"vary": {"mu": [1]}, "settings": {"mu": 1}}, "both varied and fixed"),
        ({"vary": {"labelled_fraction": [0.1]}, "settings": {"labels_per_class": 1}}, "not both"),
        ({"vary": {"n_neighbors": range(1, 100)}, "draws": 10_000}, "the maximum is"),
        ({"draws": 0}, "draws must be"),
    ],
)
def test_invalid_arguments_raise_in_the_constructor(arguments, message):
    with pytest.raises(InputError, match=message):
        Sweep(**{"data": "moons", "methods": ["sda"], **arguments})


def test_dataset_settings_apply_only_to_methods_that_use_them():
    sweep = Sweep("gaussians", ["sda", "graph-adapter"], draws=1)
    tuned, untuned = (row.trial.estimator for row in sweep.rows)
    assert tuned.n_neighbors == load_dataset("gaussians").settings["n_neighbors"] != SDA().n_neighbors
    assert untuned.get_params() == make_method("graph-adapter").get_params()
