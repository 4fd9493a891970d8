from types import SimpleNamespace

import pytest

from gda_core.datasets import DEFAULT_DATASET
from gda_dashboard.model import position
from gda_dashboard.model.catalogue import list_dataset_entries
from gda_dashboard.model.settings import Settings


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, (3, "labels", 3, 3)),
        ({"iteration": 99}, (3, "labels", 3, 3)),
        ({"iteration": 2, "stage": "prune"}, (2, "labels", 2, 2)),
        ({"iteration": 2, "stage": "prune", "by_stage": True}, (2, "prune", 1, 1)),
        ({"iteration": 2, "stage": "basis", "by_stage": True}, (2, "basis", 2, 1)),
        ({"iteration": 0, "stage": "basis", "by_stage": True}, (0, "basis", 0, 0)),
        ({"iteration": 0, "stage": "weights", "by_stage": True}, (0, "labels", 0, 0)),
    ],
)
def test_displayed_iteration_stage_basis_and_labels(changes, expected):
    run = SimpleNamespace(history=[None] * 4)
    settings = Settings(list_dataset_entries(), DEFAULT_DATASET).with_changes(changes)
    displayed = position.get_displayed_iteration(run, settings), position.get_displayed_stage(run, settings)
    assert (*displayed, position.get_basis_iteration(*displayed), position.get_label_iteration(*displayed)) == expected
