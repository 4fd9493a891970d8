"""The browser's storage: reloads, a lost connection, a stopped kernel or server, Forget, and a failing database."""

from browser.driver import DashboardDriver
from browser.plots import get_query
from browser.servers import GDA_COMMAND, run_server
from browser.work import read_stored_work, reload_page, upload_pair

LABELLED_LINK = '?dataset=moons&size=60&labels={"3":1,"4":0}'
FAIL_WRITES_SCRIPT = """() => {
    window.originalPut = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = () => { throw new DOMException('The disk is full', 'QuotaExceededError'); };
}"""
IS_LEAVING_BLOCKED_SCRIPT = "() => !dispatchEvent(new Event('beforeunload', {cancelable: true}))"


def get_typed_value(dashboard, name):
    return dashboard.find_element(name).locator("input").first.input_value()


def test_work_survives_reloads_and_is_shared_between_tabs_until_forgotten(open_dashboard, server):
    dashboard = open_dashboard(LABELLED_LINK)
    upload_pair(dashboard).set_control("method", "SDA").set_control("mu", 0.7)
    error_text, query = dashboard.get_text("error"), get_query(dashboard)
    assert "csv" not in query and dashboard.get_text("save-status") == "Saved"
    assert reload_page(dashboard).get_text("error") == error_text and get_query(dashboard) == query
    assert "s.csv" in dashboard.open_tab("my-data").get_text("panel-my-data")

    dashboard.open_tab("explore").set_control("dataset", "Two moons")
    assert dashboard.get_text("hand-label-count") == "2 hand labels"
    assert not dashboard.click("clear-labels").find_element("hand-label-count").count()
    for keys, expected_count in (("Control+z", 1), ("Control+Shift+z", 0), ("Meta+z", 1), ("Control+y", 0)):
        dashboard.page.keyboard.press(keys)
        assert dashboard.wait_until_idle().find_element("hand-label-count").count() == expected_count

    # A second tab with no link continues the last visit, and neither tab overwrites the other's labels.
    second = DashboardDriver(dashboard.page.context.new_page()).goto(server.url)
    assert "dataset=" in get_query(second)
    second.goto(server.url + '?dataset=moons&size=60&labels={"9":1}')
    dashboard.click("undo")
    assert [sorted(labels) for key, labels in read_stored_work(dashboard).items() if "labels/" in key] == [list("349")]

    dashboard.page.once("dialog", lambda dialog: dialog.accept())
    dashboard.find_element("forget").click()
    for driver in (second, dashboard):
        driver.page.wait_for_url(server.url)
    for driver in (second, dashboard):
        assert "yours" not in driver.wait_until_idle().get_text("dataset")
        assert driver.find_element("undo").is_disabled()
    assert read_stored_work(dashboard) == {}
    second.leave_page()
    assert not second.errors


def test_failing_storage_is_reported_and_asks_before_leaving(dashboard):
    dashboard.page.evaluate(FAIL_WRITES_SCRIPT)
    upload_pair(dashboard)
    assert "The disk is full" in dashboard.get_text("storage-error")
    assert dashboard.get_text("save-status") == "Not saved" and dashboard.page.evaluate(IS_LEAVING_BLOCKED_SCRIPT)
    dashboard.page.evaluate("() => { IDBObjectStore.prototype.put = originalPut; }")
    dashboard.set_control("seed", 3)
    dashboard.find_element("storage-error").wait_for(state="hidden")
    assert not dashboard.page.evaluate(IS_LEAVING_BLOCKED_SCRIPT)
    assert get_typed_value(reload_page(dashboard), "seed") == "3" and "own" in get_query(dashboard)


def test_page_recovers_from_a_lost_connection_and_a_restarted_server(open_blank_page, tmp_path):
    with run_server(GDA_COMMAND, tmp_path) as server:
        dashboard = upload_pair(open_blank_page().goto(server.url))
        page, banner = dashboard.page, dashboard.page.locator(".gda-connection")
        page.context.set_offline(True)
        banner.get_by_text("Reconnecting").wait_for()
        assert "Reload" not in banner.inner_text()
        page.context.set_offline(False)
        banner.get_by_text("Reconnected").wait_for()
        assert dashboard.find_element("undo").is_enabled()
        error_text = dashboard.set_control("seed", 7).get_text("error")
    banner.get_by_text("Reconnecting").wait_for()
    with run_server(GDA_COMMAND, tmp_path, port=server.port):
        page.wait_for_function("() => document.querySelector('.gda-connection')?.hidden")
        assert dashboard.wait_until_idle().get_text("error") == error_text
        assert get_typed_value(dashboard, "seed") == "7"
        dashboard.leave_page()
    dashboard.errors.clear()  # The browser logs each request that found no server.
