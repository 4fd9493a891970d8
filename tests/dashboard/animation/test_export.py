"""Input validation and frame sampling of the HTML animation."""

from dataclasses import replace

import pytest

from gda_core import SDA, SDADAGL, InputError, load_dataset
from gda_core.baselines import PoissonLearning
from gda_dashboard.animation import export_html


def test_invalid_input_raises_and_keeps_the_existing_file(tmp_path):
    path, task = tmp_path / "run.html", load_dataset("moons", size=40).reveal(2)
    path.write_text("old")
    fitted = SDA().fit(task.target, source=task.source)
    for model, exported_task, message in [
        (SDA(), task, "fitted estimator with a history_; got a SDA"),
        (PoissonLearning().fit(task.target), task, "fitted estimator with a history_; got a PoissonLearning"),
        (fitted, task.reveal(2, seed=1), "differ in which target nodes are labelled"),
        (fitted, load_dataset("moons", size=50).reveal(2), r"\(50, 50\) .* fitted on \(40, 40\)"),
    ]:
        with pytest.raises(InputError, match=message):
            export_html(path, model, exported_task)
    assert path.read_text() == "old"


@pytest.mark.slow
def test_long_run_is_sampled_with_a_note(tmp_path):
    task = replace(load_dataset("moons", size=40).reveal(2), truth=None)
    export_html(tmp_path / "run.html", SDADAGL(max_iter=100).fit(task.target, source=task.source), task)
    assert "64 of its 101 iterations are shown" in (tmp_path / "run.html").read_text(encoding="utf-8")
