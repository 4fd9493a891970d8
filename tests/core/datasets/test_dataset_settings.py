"""Each data set's tuned settings give the documented behaviour, over many label draws."""

import numpy as np
import pytest

from gda_core.datasets import DATASETS, load_dataset
from gda_core.parameters import LABELS_PER_CLASS, SEED
from gda_core.registry import get_method_class, make_method


def fit_dataset(name, seed, method="sda-dagl", shuffle=False, **changes):
    task = load_dataset(name)
    task = task.reveal(task.settings["labels_per_class"], seed)
    task = task.with_shuffled_source(seed) if shuffle else task
    model = make_method(method, **{**task.settings, **changes}).fit(task.target, source=task.source)
    return model, np.array([task.error(model.classes_[snapshot.target.predicted]) for snapshot in model.history_])


@pytest.mark.parametrize("name", DATASETS)
def test_settings_are_valid_and_within_slider_ranges(name):
    declared = {p.name: p for p in (*get_method_class("sda-dagl").parameters, LABELS_PER_CLASS, SEED)}
    settings = dict(DATASETS[name].settings)
    assert get_method_class(settings.pop("method", "sda-dagl")).has_history
    for setting, value in settings.items():
        assert declared[setting].check(value) == value
        if declared[setting].slider:
            assert declared[setting].slider[0] <= value <= declared[setting].slider[1]
    assert not declared.keys() & {option.name for option in DATASETS[name].parameters}


@pytest.mark.slow
def test_turntable_error_decreases_on_every_draw():
    errors = np.array([fit_dataset("turntable", seed)[1] for seed in range(12)])
    assert (errors[:, -1] < errors[:, 0] / 3).all()
    assert np.sum(np.diff(errors.mean(axis=0)) < -0.02) >= 4


@pytest.mark.parametrize(
    "change",
    [
        {"n_neighbors": 8},
        {"n_neighbors": 14},
        {"mu": 0.01},
        {"mu": 1.0},
        {"d_min": 3, "d_max": 5},
        {"d_min": 5, "d_max": 7},
        {"w_min": 0.2},
    ],
    ids=str,
)
def test_each_main_parameter_changes_the_turntable_error_and_edge_count(change):
    seed = DATASETS["turntable"].settings["seed"]
    (default_model, errors), (changed_model, changed_errors) = (
        fit_dataset("turntable", seed),
        fit_dataset("turntable", seed, **change),
    )
    assert abs(changed_errors[-1] - errors[-1]) > 0.004
    assert changed_model.history_[-1].target.graph.n_edges != default_model.history_[-1].target.graph.n_edges


@pytest.mark.parametrize("method", ["sda", "sda-dagl"])
@pytest.mark.slow
def test_real_source_halves_the_shuffled_source_error_on_bands(method):
    assert DATASETS["bands"].settings["labels_per_class"] == 2
    real, shuffled = (
        np.mean([fit_dataset("bands", seed, method, shuffle)[1][-1] for seed in range(15)]) for shuffle in (False, True)
    )
    assert real <= shuffled / 2


@pytest.mark.parametrize("name", ["gaussians", "moons", "manifolds", "digits", "coil20", "drawn"])
def test_other_datasets_have_low_error_and_no_unreachable_nodes(name):
    if DATASETS[name].missing and DATASETS[name].missing():
        pytest.skip("needs COIL20.mat in GDA_DATA")
    model, errors = fit_dataset(name, DATASETS[name].settings["seed"])
    assert errors[-1] < 0.15
    assert not model.guesses_.any()
