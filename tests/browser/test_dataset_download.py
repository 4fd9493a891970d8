"""COIL-20 when its file is missing and the download fails."""

from browser.servers import GDA_COMMAND, run_server


def test_failed_download_shows_instructions_and_page_stays_usable(open_blank_page, tmp_path):
    with run_server(GDA_COMMAND, tmp_path, env={"GDA_DATA": ""}) as server:
        dashboard = open_blank_page().goto(server.url)
        edges = dashboard.get_text("edges")
        dashboard.set_control("dataset", "COIL-20").click_button("Download COIL-20")
        error_message = dashboard.page.locator(".gda-problem:visible", has_text="could not be downloaded")
        assert "GDA_DATA" in error_message.inner_text()
        assert dashboard.get_text("edges") == edges

        dashboard.set_control("dataset", "Two moons").assert_no_empty_plot(min_count=4)
        assert dashboard.get_text("edges") != edges and not error_message.count()
        dashboard.page.goto("about:blank")
