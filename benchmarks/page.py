"""Time the page in Chromium: a step through a run against standard FigureWidgets, scrubbing, and the sliders.

Each time runs from the input event to the start of the frame after the one that shows the result in the graphs. An
animated step counts from its first frame, and the dashboard's charts follow later.
The step is timed on COIL-20 if GDA_DATA holds it, and else on generated images of the same number.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

import nbformat
import websocket

from gda_core.datasets import DATASETS
from tests.browser.driver import IS_LIVE_SCRIPT
from tests.browser.servers import (
    CHROMIUM_FLAGS,
    GDA_COMMAND,
    REPOSITORY_ROOT,
    SCRIPTS_DIRECTORY,
    find_chromium,
    run_server,
    wait_until,
)

N_ROUNDS = 3
# A browser that is still starting can lose a navigation, and would slow the first steps.
STARTUP_SECONDS = 8
# Each slider's positions. μ's are indices into its list of values.
SLIDER_POSITIONS = {"n_neighbors": range(5, 20), "mu": range(15, 45, 2), "degrees": [k / 2 for k in range(8)] * 2}
SLIDER_POSITIONS |= {"w_min": [k / 50 for k in range(15)]}

TIMING_SCRIPT = """
window.waitForFrame = () => new Promise(requestAnimationFrame);
// Resolves once a frame's own work is over, so that a plot drawn within it counts for that frame.
window.waitForFrameEnd = () =>
  waitForFrame().then(() => scheduler.postTask(() => {}, { priority: "user-blocking" }));
window.measureLatency = async (move, isDone) => {
  await new Promise((resolve) => setTimeout(resolve, 150));
  const start = performance.now();
  move();
  do await waitForFrameEnd(); while (!isDone() && performance.now() - start < 15000);
  if (!isDone()) throw new Error("the page did not repaint within 15 s");
  await waitForFrame();
  return performance.now() - start;
};
window.getSlider = (name) => document.querySelector(`.gda-${name} [type=range]`);
window.setSlider = (name, value) => Object.assign(getSlider(name), { value }).dispatchEvent(new Event("input"));
window.showsIteration = (iteration) =>
  [...document.querySelectorAll(".gda-graph-source, .gda-graph-target, .gda-gallery")]
    .every((view) => view.dataset.iteration === String(iteration));
window.moveSlider = async (name, value) => {
  const isDone = () => (name === "iteration" ? showsIteration(value) : !document.querySelector(".gda-busy"));
  const latency = await measureLatency(() => setSlider(name, value), isDone);
  await document.querySelector(".gda-app").settled();
  return latency;
};
window.getStockPlots = () => [...document.querySelectorAll(".js-plotly-plot")].filter((p) => p.querySelector("svg"));
window.moveStockSlider = (value) => measureLatency(
  () => document.querySelector(".noUi-target").noUiSlider.set(value),
  () => getStockPlots().every((plot) => plot.layout.meta?.iteration === value),
);
window.measureScrubRate = async () => {
  const count = Number(getSlider("iteration").max) + 1, start = performance.now();
  let drawnCount = 0;
  for (let frame = 0; frame < 180; frame++) {
    setSlider("iteration", frame % count);
    await waitForFrameEnd();
    drawnCount += showsIteration(frame % count);
  }
  return (1000 * drawnCount) / (performance.now() - start);
};
"""


class BrowserTab:
    """A browser tab driven by the DevTools protocol. Playwright slows large messages, which would bias the ratio."""

    def __init__(self, port: int) -> None:
        with urlopen(f"http://127.0.0.1:{port}/json") as response:
            page = next(target for target in json.load(response) if target["type"] == "page")
        self.connection = websocket.create_connection(page["webSocketDebuggerUrl"], suppress_origin=True, timeout=120)

    def call(self, method: str, **params: Any) -> Any:
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while "id" not in (response := json.loads(self.connection.recv())):
            pass
        return response.get("result", {})

    def evaluate_script(self, script: str) -> Any:
        response = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in response:
            raise RuntimeError(response["exceptionDetails"])
        return response.get("result", {}).get("value")

    def open_url(self, url: str, ready_condition: str) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=1440, height=900, deviceScaleFactor=1, mobile=False)
        if self.evaluate_script("location.href") != "about:blank":
            self.call("Page.navigate", url="about:blank")
            wait_until(lambda: self.evaluate_script("location.href") == "about:blank", "the last page to close")
        self.call("Page.navigate", url=url)
        wait_until(
            lambda: self.evaluate_script(f"{TIMING_SCRIPT}; Boolean({ready_condition})"), f"{url} to paint", timeout=120
        )

    def open_dashboard(self, url: str) -> None:
        self.open_url(url, IS_LIVE_SCRIPT)
        self.evaluate_script("document.querySelector('.gda-app').settled()")

    def open_stock_page(self, url: str) -> None:
        self.open_url(url, "document.querySelector('.jupyter-button')")
        for count in range(1, 5):
            self.evaluate_script("document.querySelector('.jupyter-button').click()")
            wait_until(partial(self.evaluate_script, f"getStockPlots().length === {count}"), "a stock plot")
        self.evaluate_script("moveStockSlider(1)")


@contextmanager
def launch_browser(directory: str) -> Iterator[BrowserTab]:
    executable = find_chromium() or sys.exit("No Chromium is on PATH: install it, or name it in GDA_BROWSER.")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--remote-debugging-port={port}"]
    options += ["--password-store=basic", "--disable-component-update", "--disable-sync", "--disable-extensions"]
    with run_server(
        [executable, *CHROMIUM_FLAGS, *options, f"--user-data-dir={directory}/{{port}}", "about:blank"], directory
    ) as process:
        time.sleep(STARTUP_SECONDS)
        yield BrowserTab(process.port)


def make_stock_command(directory: str, settings: dict[str, Any]) -> list[Any]:
    cell = nbformat.v4.new_code_cell(
        f"from benchmarks.page_stock import make_stock_page\nmake_stock_page({settings!r})"
    )
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), Path(directory) / "stock.ipynb")
    return [SCRIPTS_DIRECTORY / "voila", "stock.ipynb", "--no-browser", "--Voila.ip=127.0.0.1", "--port={port}"]


def measure_step_times(dashboard: BrowserTab, stock: BrowserTab) -> tuple[float, float]:
    """Measure both pages' median milliseconds per step. Interleaving spreads system noise evenly."""
    last_iteration = int(dashboard.evaluate_script("document.querySelector('.gda-iteration [type=range]').max"))
    times = []
    for iteration in [*range(last_iteration + 1)] * N_ROUNDS:
        times.append(
            (
                dashboard.evaluate_script(f"moveSlider('iteration', {iteration})"),
                stock.evaluate_script(f"moveStockSlider({iteration})"),
            )
        )
        edges = [tab.evaluate_script("document.querySelector('.gda-edges').innerText") for tab in (dashboard, stock)]
        assert edges[0] == edges[1], f"the pages differ at iteration {iteration}: {edges} edges"
    return median(pair[0] for pair in times), median(pair[1] for pair in times)


def main() -> None:
    fallback_settings = {"dataset": "turntable", "objects": 10, "views": 72}
    settings = fallback_settings if DATASETS["coil20"].missing() else {"dataset": "coil20"}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        run_server(GDA_COMMAND, directory) as server,
        launch_browser(directory) as dashboard,
    ):
        dashboard.open_dashboard(f"{server.url}?{urlencode(settings)}")
        with (
            run_server(
                make_stock_command(directory, settings), directory, env={"PYTHONPATH": REPOSITORY_ROOT}
            ) as stock_server,
            launch_browser(directory) as stock,
        ):
            stock.open_stock_page(stock_server.url)
            step_milliseconds, stock_milliseconds = measure_step_times(dashboard, stock)
        print(f"a step on {settings['dataset']}: {step_milliseconds:.0f} ms", end=", ")
        print(
            f"stock FigureWidgets {stock_milliseconds:.0f} ms, {stock_milliseconds / step_milliseconds:.1f}×",
            flush=True,
        )
        print(f"scrubbing: {dashboard.evaluate_script('measureScrubRate()'):.1f} frames a second")

        for name, values in SLIDER_POSITIONS.items():
            dashboard.open_dashboard(server.url)
            times = [dashboard.evaluate_script(f"moveSlider('{name}', {value})") for value in values]
            print(f"the {name} slider on the opening data set: {median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
