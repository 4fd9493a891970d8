"""The paper's experiments run."""

import pytest

from gda_core.sweep import PRESETS, preset_sweep, problems


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_preset_runs_with_low_error(name):
    table = preset_sweep(name, "gaussians", draws=1).run()
    assert (table.status == "ok").all(), problems(table)
    assert table.error.median() < 0.3
