"""The My data tab: uploads, read options and errors."""

import pytest

from dashboard.tabs.helpers import DashboardDriver, get_notice, iter_widgets, make_csv_file
from gda_core.io import limits
from gda_core.io.files import File


def test_ambiguous_label_column_is_set_with_its_control_and_user_text_is_escaped(driver):
    driver.upload_files("upload-source", make_csv_file("s.csv", "source", "kind"))
    assert (
        "No label column was found" in driver.get_html("my-data") and driver.find_widget("my-data", "run-own").disabled
    )
    control = driver.find_widget("my-data", "asked")
    control.enter_text("kind")
    driver.upload_files("upload-target", make_csv_file("<u>t.csv", "target", "kind", labels_per_class=2))
    tab_html = driver.get_html("my-data")
    assert "4 known, 76 unknown" in tab_html and "&lt;b&gt;x&lt;/b&gt;" in tab_html
    assert not any(tag in tab_html for tag in ("<b>x", "<i>b<", "<u>"))
    driver.run_uploaded_task()
    assert driver.state.run.method == "graph-adapter" and driver.state.run.errors is None
    assert "<u>" not in driver.get_html("export")


def test_invalid_upload_keeps_the_previous_task(driver):
    driver.upload_files("upload-source", make_csv_file("s.csv", "source"))
    driver.upload_files("upload-target", make_csv_file("t.csv", "target"))
    task = driver.show_tab("my-data").parse_result.task
    for file, message in [
        (File("t.xlsx", b"broken"), "t.xlsx: The file is damaged"),
        (File("w.gda", b"broken"), "w.gda: The file is damaged"),
        (File("big.csv", bytes(limits.UPLOAD.maximum + 1)), str(limits.UPLOAD)),
    ]:
        driver.upload_files("upload-target", file)
        assert message in driver.get_html("my-data") and driver.show_tab("my-data").parse_result.task is task
    driver.upload_files("upload-target", File("t.csv", b"a,label\n1.5,p\ninf,q\n"))
    assert "is not a finite number" in driver.get_html("my-data")
    driver.show_tab("my-data")._back_button.click()
    driver.run_uploaded_task()
    assert driver.state.run.base_task is task


def test_network_is_read_with_its_label_file(driver):
    edges = File(
        "ring.txt", "".join(f"n{node} n{(node + offset) % 30}\n" for node in range(30) for offset in (1, 2)).encode()
    )
    labels = File("teams.txt", "".join(f"n{node} {'ab'[node // 15]}\n" for node in range(30)).encode())
    driver.upload_files("upload-source", labels, edges)
    driver.upload_files("upload-target", edges)
    driver.upload_files("upload-target-labels", labels)
    driver.find_widget("my-data", "own-labels_per_class").enter_text("2")
    driver.run_uploaded_task()
    assert driver.state.run.task.target.graph.n_edges == 60 and driver.state.run.task.target.known.sum() == 4


def test_only_listed_files_of_the_data_directory_are_opened(tmp_path, monkeypatch):
    (data_directory := tmp_path / "data").mkdir()
    for path in (data_directory / "s.csv", tmp_path / "private.csv"):
        path.write_bytes(make_csv_file("", "source").content)
    monkeypatch.setenv("GDA_DATA", str(data_directory))
    driver = DashboardDriver()
    for path in ("../private.csv", str(tmp_path / "private.csv")):
        driver.find_widget("my-data", "folder-source").enter_text(path)
        assert not driver.show_tab("my-data").request.files
    for domain_name in ("source", "target"):
        driver.find_widget("my-data", f"folder-{domain_name}").enter_text("s.csv")
    driver.run_uploaded_task()
    assert str(tmp_path) not in driver.get_html("export") + driver.get_html("my-data")


def upload_pair(driver, labels_per_class=2):
    driver.upload_files("upload-source", make_csv_file("s.csv", "source"))
    driver.upload_files("upload-target", make_csv_file("t.csv", "target", labels_per_class=labels_per_class))


def test_running_again_keeps_labels_method_and_settings(driver):
    upload_pair(driver)
    driver.run_uploaded_task()
    driver.state.set_label(70, "=1+1")
    driver.state.apply({"method": "sda", "mu": 0.7})
    assert driver.find_widget("my-data", "own-method").value == "sda"
    driver.run_uploaded_task()
    run = driver.state.run
    assert (run.method, run.values["mu"], run.task.target.y[70]) == ("sda", 0.7, "=1+1")


def test_every_pair_of_files_is_kept_until_removed_and_undo_restores_it(driver):
    for labels_per_class in range(2, 6):
        upload_pair(driver, labels_per_class)
        driver.find_widget("my-data", "own-method").enter_text("sda")
        driver.run_uploaded_task()
    entries = driver.state.document.entries
    assert len({entry.title for entry in entries.values()}) == 4
    driver.find_widget("my-data", "remove-dataset").click()
    assert list(driver.state.document.entries) == list(entries)[1:]
    driver.state.undo()
    driver.find_widget("my-data", "show-files").click()
    assert "4 known, 76 unknown" in driver.get_html("my-data") and driver.state.document.entries == entries


@pytest.mark.parametrize("order", [("source", "target"), ("target", "source")])
def test_replacing_a_pair_shows_no_error_between_the_uploads(driver, order):
    upload_pair(driver)
    table = "u,v,w,label\n" + "".join(f"{row}.5,{row % 3}.1,{row % 7}.2,{'pq'[row % 2]}\n" for row in range(30))
    tab = driver.show_tab("my-data")
    driver.upload_files(f"upload-{order[0]}", File("new-1.csv", table.encode()))
    assert get_notice(tab) is None and f"Now replace the {order[1]}" in driver.get_html("my-data")
    assert not any("gda-asked" in widget._dom_classes for widget in iter_widgets(tab))
    driver.upload_files(f"upload-{order[1]}", File("new-2.csv", table.encode()))
    assert get_notice(tab) is None and tab.parse_result.task.source.n_nodes == 30


@pytest.mark.parametrize("filename", ["ring.edges", "ring.txt"])
def test_missing_label_file_outlines_its_button(driver, filename):
    driver.upload_files("upload-source", File(filename, b"".join(b"%d %d\n" % (i, (i + 1) % 30) for i in range(30))))
    outlined = [widget for widget in iter_widgets(driver.show_tab("my-data")) if "gda-asked" in widget._dom_classes]
    assert [widget.children for widget in outlined] == [(driver.find_widget("my-data", "upload-source-labels"),)]


def test_opened_workspace_has_a_preview(driver):
    upload_pair(driver)
    driver.run_uploaded_task()
    other_driver = DashboardDriver()
    other_driver.upload_files("open-workspace", File("w.gda", driver.download_file("workspace")), tab_name="export")
    tab_html = other_driver.get_html("my-data")
    assert "from w.gda" in tab_html and "4 known, 76 unknown" in tab_html and "0003" in tab_html
    assert "<b>x" not in tab_html
    other_driver.run_uploaded_task()
    assert len(other_driver.state.document.entries) == 1
