"""Time the dashboard's first paint against a plain Voila page of eight standard FigureWidgets.

Each page load uses a new browser with an empty cache. The dashboard paints a prerendered run first, and becomes
interactive later; both times are reported.
"""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import nbformat

from benchmarks.page import launch_browser
from benchmarks.timing import measure_seconds
from tests.browser.driver import IS_LIVE_SCRIPT
from tests.browser.servers import GDA_COMMAND, SCRIPTS_DIRECTORY, run_server

N_PAGE_LOADS = 3
# Long enough for a browser to finish starting, and for the server to have a spare Jupyter kernel again.
IDLE_SECONDS = 8
TIMEOUT_SECONDS = 120
PLAIN_PAGE = """
from ipywidgets import VBox
from plotly.graph_objects import FigureWidget, Scatter
from sklearn.datasets import make_moons

X, _ = make_moons(200, noise=0.1, random_state=0)
VBox([FigureWidget(Scatter(x=X[:, 0], y=X[:, 1], mode="markers")) for _ in range(8)])
"""


def make_plot_count_condition(count: int) -> str:
    selector = ".js-plotly-plot:has(.trace .point), .gda-canvas-view[data-paints]"
    return f"document.querySelectorAll('{selector}').length >= {count}"


def measure_page_load(url: str, *conditions: str) -> list[float]:
    """Measure the seconds from the request for `url` until each JavaScript expression in `conditions` is true."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory, launch_browser(directory) as tab:
        tab.call("Emulation.setDeviceMetricsOverride", width=1440, height=900, deviceScaleFactor=1, mobile=False)
        time.sleep(IDLE_SECONDS)
        start, times = time.perf_counter(), []
        tab.call("Page.navigate", url=url)
        for condition in conditions:
            while not tab.evaluate_script(f"Boolean({condition})"):
                if time.perf_counter() - start > TIMEOUT_SECONDS:
                    raise TimeoutError(f"{condition} was still false at {url} after {TIMEOUT_SECONDS} s.")
                time.sleep(0.02)
            times.append(time.perf_counter() - start)
        tab.call("Page.navigate", url="about:blank")
        return times


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(PLAIN_PAGE)])
        nbformat.write(notebook, Path(directory) / "plain.ipynb")
        voila = [SCRIPTS_DIRECTORY / "voila", "plain.ipynb", "--Voila.ip=127.0.0.1", *GDA_COMMAND[1:]]
        with run_server(voila, directory) as plain_server, run_server(GDA_COMMAND, directory) as dashboard_server:
            load_times = [
                measure_page_load(plain_server.url, make_plot_count_condition(8))
                + measure_page_load(dashboard_server.url, make_plot_count_condition(4), IS_LIVE_SCRIPT)
                for _ in range(N_PAGE_LOADS)
            ]
    plain_seconds, paint_seconds, interactive_seconds = map(median, zip(*load_times, strict=True))
    print(f"a plain page paints in {plain_seconds:.1f} s")
    print(f"the dashboard paints its four plots in {paint_seconds:.2f} s, {plain_seconds / paint_seconds:.1f}×")
    print(f"its controls are interactive after {interactive_seconds:.2f} s, {plain_seconds / interactive_seconds:.1f}×")
    help_times = [
        measure_seconds(lambda: subprocess.run([GDA_COMMAND[0], "--help"], capture_output=True, check=True))
        for _ in range(5)
    ]
    print(f"gda --help: {1000 * median(help_times):.0f} ms")


if __name__ == "__main__":
    main()
