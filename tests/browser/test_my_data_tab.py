"""Upload files, fit them, and download the results."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from browser.work import reload_page
from gda_core.io import limits


def write_table(path, row_count, feature_count, seed, labelled_count=None):
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 3
    frame = pd.DataFrame(
        rng.normal(size=(row_count, feature_count)) + 2.5 * np.eye(3, feature_count)[y] + seed
    ).add_prefix("f")
    frame.insert(0, "id", [f"{k:05d}" for k in rng.permutation(row_count)])
    frame["label"] = np.array(["<b>x</b>", "$x$", "=1+1"], object)[y]
    frame.loc[row_count if labelled_count is None else labelled_count :, "label"] = None
    frame.to_csv(path, index=False)
    return path


def upload_file(dashboard, name, path):
    dashboard.find_element(name).locator("input").set_input_files(path)
    return dashboard.wait_until_idle()


def download_file(dashboard, name, output_directory):
    with dashboard.page.expect_download() as download:
        dashboard.find_element(f"download-{name}").locator("button").click()
    download.value.save_as(path := output_directory / download.value.suggested_filename)
    return path


@pytest.fixture
def fitted_dashboard(dashboard, tmp_path):
    """A page that has fitted two uploaded tables."""
    dashboard.open_tab("my-data")
    upload_file(dashboard, "upload-source", write_table(tmp_path / "s.csv", 150, 4, 0))
    upload_file(dashboard, "upload-target", write_table(tmp_path / "t.csv", 120, 4, 1, labelled_count=9))
    assert "9 known, 111 unknown" in dashboard.get_text("summary-target")
    assert "<b>x</b>" in dashboard.get_text("summary-target")
    return dashboard.click("run-own")


@pytest.mark.chromium_only
def test_downloads_match_command_line_output(fitted_dashboard, tmp_path):
    fitted_dashboard.assert_no_empty_plot(min_count=2)
    assert "<b>x</b>" in fitted_dashboard.find_element("graph-target").text_content()
    fitted_dashboard.open_tab("export")
    command = [sys.executable, "-m", "gda_dashboard.cli.main", "run", "s.csv", "t.csv", "--out", "expected.csv", "-q"]
    subprocess.run(command, cwd=tmp_path, check=True)
    expected = (tmp_path / "expected.csv").read_bytes()
    assert download_file(fitted_dashboard, "predictions", tmp_path).read_bytes() == expected

    assert nx.read_graphml(download_file(fitted_dashboard, "graphml", tmp_path)).number_of_edges() == len(
        pd.read_csv(download_file(fitted_dashboard, "edges", tmp_path))
    )
    fitted_dashboard.set_control("figure", "source graph")
    assert "Source" in download_file(fitted_dashboard, "svg", tmp_path).read_text()
    assert np.asarray(Image.open(download_file(fitted_dashboard, "png", tmp_path))).std() > 5
    assert download_file(fitted_dashboard, "html", tmp_path).read_text().lower().startswith("<!doctype html")

    workspace = download_file(fitted_dashboard, "workspace", tmp_path)
    fitted_dashboard.goto(fitted_dashboard.page.url.partition("?")[0]).open_tab("export")
    upload_file(fitted_dashboard, "open-workspace", workspace).open_tab("export")
    assert download_file(fitted_dashboard, "predictions", tmp_path).read_bytes() == expected


def test_upload_of_30_mb_succeeds_and_oversized_upload_shows_error(dashboard, tmp_path):
    large = write_table(tmp_path / "large.csv", 8000, 200, 0)
    assert large.stat().st_size > 30 * limits.MB
    upload_file(dashboard.open_tab("my-data"), "upload-source", large)
    assert "8,000 known" in dashboard.get_text("summary-source")

    with open(tmp_path / "huge.csv", "wb") as huge:
        huge.truncate(limits.UPLOAD.maximum + 1)
    upload_file(dashboard, "upload-source", huge.name)
    message = dashboard.get_text("problem")
    assert "huge.csv" in message and "maximum" in message and str(limits.UPLOAD) in message
    assert "8,000 known" in dashboard.get_text("summary-source")
    assert "8,000 known" in reload_page(dashboard).get_text("summary-source")


def test_corrupt_file_shows_error_and_keeps_previous_run(fitted_dashboard, tmp_path):
    before = fitted_dashboard.get_text("edges")
    (tmp_path / "broken.xlsx").write_bytes(b"PK\3\4 cut short")
    upload_file(fitted_dashboard.open_tab("my-data"), "upload-target", tmp_path / "broken.xlsx")
    assert "broken.xlsx: The file is damaged" in fitted_dashboard.get_text("problem")
    assert (
        "9 known, 111 unknown" in fitted_dashboard.get_text("summary-target")
        and fitted_dashboard.find_element("run-own").is_enabled()
    )
    assert fitted_dashboard.open_tab("explore").get_text("edges") == before
    fitted_dashboard.assert_no_empty_plot(min_count=2)


def test_network_with_label_file_is_scored_on_revealed_labels(dashboard, tmp_path):
    nx.write_edgelist(nx.barbell_graph(12, 0), tmp_path / "net.edgelist", data=False)
    (tmp_path / "classes.txt").write_text("".join(f"{node} {'ab'[node // 12]}\n" for node in range(24)))
    dashboard.open_tab("my-data")
    for domain_name in ("source", "target"):
        assert not dashboard.find_element(f"upload-{domain_name}-labels").is_visible()
        upload_file(dashboard, f"upload-{domain_name}", tmp_path / "net.edgelist")
        upload_file(dashboard, f"upload-{domain_name}-labels", tmp_path / "classes.txt")
    assert dashboard.set_control("own-labels_per_class", 2).click("run-own").get_number("error") == 0
    assert "task.reveal(2, seed=0)" in dashboard.open_tab("export").get_text("code")
