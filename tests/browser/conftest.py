"""Fixtures for tests in a real browser: `dashboard` is an open page, and `open_dashboard` opens more.

The browser is Chromium, unless GDA_BROWSER is the path of Firefox.
"""

import os

import pytest

from browser.driver import DashboardDriver
from browser.servers import GDA_COMMAND, find_chromium, launch_browser, run_server


@pytest.fixture(scope="session")
def chromium_path():
    path = find_chromium()
    if path is None:
        fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
        fail_or_skip("no Chromium on PATH: install it, or set GDA_BROWSER to its path")
    return path


# Playwright's event loop blocks asyncio.run() while it runs, so its scope is one module.
@pytest.fixture(scope="module")
def chromium(chromium_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = launch_browser(playwright, chromium_path)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def server(chromium_path, tmp_path_factory):
    """One `gda` server, shared by all tests that need no custom options."""
    with run_server([*GDA_COMMAND, "--max-pages", "200"], tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def open_blank_page(chromium):
    """Return a function that opens a blank page with its own cookies. Any console error fails the test."""
    drivers = []

    def open_page(size=(1440, 900), has_touch=False):
        touch_options = {"has_touch": True, "is_mobile": True} if has_touch else {}
        context = chromium.new_context(viewport={"width": size[0], "height": size[1]}, **touch_options)
        drivers.append(DashboardDriver(context.new_page()))
        return drivers[-1]

    yield open_page
    errors = [error for driver in drivers for error in driver.errors]
    for driver in drivers:
        if not driver.page.is_closed():
            driver.leave_page()
        driver.page.context.close()
    assert not errors


@pytest.fixture
def open_dashboard(server, open_blank_page):
    """Return a function that opens the shared server at a query, such as "?mu=1". Any traceback fails the test."""
    log_offset = len(server.read_log())
    yield lambda query="", **options: open_blank_page(**options).goto(server.url + query)
    assert "Traceback" not in server.read_log()[log_offset:], server.read_log()[log_offset:]


@pytest.fixture
def dashboard(open_dashboard):
    return open_dashboard()
