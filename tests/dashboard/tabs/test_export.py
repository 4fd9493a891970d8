"""The Export tab: downloads and figures."""

import io

import numpy as np
import pandas as pd
import pytest

from dashboard.tabs.helpers import DashboardDriver, iter_widgets, make_csv_file
from gda_core import load_dataset
from gda_core.io.files import File
from gda_core.io.workspace import load_workspace
from gda_dashboard.tabs.export.tab import FIGURES


@pytest.mark.parametrize("data_origin", ["built in", "uploaded"])
@pytest.mark.parametrize(
    "settings",
    [
        {"method": "graph-adapter"},
        {"method": "sda-dagl", "mu": 0.7, "seed": 3, "iteration": 1, "shuffle_source": True, "target_fraction": 0.6},
    ],
)
def test_snippet_and_workspace_reproduce_the_displayed_run(driver, data_origin, settings, tmp_path):
    if data_origin == "uploaded":
        for domain_name in ("source", "target"):
            driver.upload_files(f"upload-{domain_name}", file := make_csv_file(f"{domain_name}.csv", domain_name))
            (tmp_path / file.name).write_bytes(file.content)
        driver.run_uploaded_task()
    else:
        driver.state.apply({"dataset": "moons", "size": 90})
    assert driver.state.apply(settings)
    driver.state.wait()
    driver.state.set_label(7, driver.state.run.classes[0])
    driver.state.wait()
    predictions, expected = driver.download_file("predictions"), driver.state.snapshot.target
    written = pd.read_csv(io.BytesIO(predictions), dtype=str)
    if data_origin == "uploaded":
        assert written["id"].tolist() == driver.state.run.task.target.ids.tolist()

    exec(driver.download_file("code"), namespace := {})
    assert np.array_equal(namespace["state"].probabilities, expected.probabilities)

    other_driver = DashboardDriver()
    other_driver.upload_files("open-workspace", File("w.gda", driver.download_file("workspace")), tab_name="export")
    assert other_driver.download_file("predictions") == predictions
    (tmp_path / "w.gda").write_bytes(driver.download_file("workspace"))
    exec(other_driver.download_file("code"), namespace := {})
    assert np.array_equal(namespace["state"].probabilities, expected.probabilities)


def test_every_listed_figure_is_drawn(driver):
    for name in FIGURES:
        driver.find_widget("export", "figure").enter_text(name)
        (panel,) = driver.show_tab("export")._figure_row.children
        (plot,) = (
            widget for widget in iter_widgets(panel) if {"gda-plot", "gda-canvas-view"} & set(widget._dom_classes)
        )
        assert plot.description if "gda-canvas-view" in plot._dom_classes else plot.figure["data"], name


def test_save_during_a_run_delivers_its_result_afterwards(driver, monkeypatch):
    button, sent_buffers = driver.find_widget("export", "download-workspace"), []
    monkeypatch.setattr(button, "send", lambda message, buffers=(): sent_buffers.extend(buffers))
    driver.state.apply({"mu": 0.7})
    button._handle_custom_msg({"event": "download", "id": 1}, [])
    driver.state.wait()
    (content,) = sent_buffers
    assert load_workspace(File("w.gda", content)).settings["mu"] == 0.7


@pytest.mark.slow
def test_anndata_target_is_exported_with_its_predictions(driver, tmp_path):
    anndata = pytest.importorskip("anndata")
    task = load_dataset("moons", size=60)
    for name, X, y in (("source", task.source.X, task.source.y), ("target", task.target.X, task.truth)):
        observations = pd.DataFrame({"label": [f"c{label}" for label in y]}, index=list(map(str, range(60))))
        with anndata.settings.override(allow_write_nullable_strings=True):
            anndata.AnnData(np.array(X), observations).write_h5ad(path := tmp_path / f"{name}.h5ad")
        driver.upload_files(f"upload-{name}", File.from_path(path))
    driver.run_uploaded_task()
    driver.state.set_label(7, "c1")
    (tmp_path / "out.h5ad").write_bytes(driver.download_file("anndata"))
    written = anndata.read_h5ad(tmp_path / "out.h5ad").obs
    assert written["predicted"].tolist() == driver.state.run.model.transduction_.tolist()
    assert np.flatnonzero(written["hand_labelled"]).tolist() == [7]
