"""Regenerate the screenshots and the GIF. Run `python -m docs.images.remake` in the checkout."""

import io
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.browser.driver import DashboardDriver
from tests.browser.servers import CHROMIUM_FLAGS, GDA_COMMAND, find_chromium, run_server

OUTPUT_DIRECTORY = Path(__file__).parent
GIF_SIZE = (1152, 720)

# While `frozenTime` is set, the page's animations read it as the time, so that a slow screenshot misses no frame.
CLOCK_SCRIPT = """{
    const getRealTime = performance.now.bind(performance), requestFrame = requestAnimationFrame;
    performance.now = () => window.frozenTime ?? getRealTime();
    window.requestAnimationFrame = (callback) => requestFrame((time) => callback(window.frozenTime ?? time));
}"""
ROUND_TRIP_MS = 1000


def iter_transition_frames(page: Page, start: Callable[[], object], frame_count: int, interval: int) -> Iterator[int]:
    """Call `start`, and yield `interval` at each of the first `frame_count` steps of the animation that follows."""
    page.evaluate("window.frozenTime = performance.now()")
    start()
    page.wait_for_timeout(ROUND_TRIP_MS)
    for _ in range(frame_count):
        page.evaluate(f"window.frozenTime += {interval}; new Promise(requestAnimationFrame)")
        yield interval
    page.evaluate("window.frozenTime = null")


def iter_demo_frames(dashboard: DashboardDriver) -> Iterator[int]:
    """Operate `dashboard`, and yield the duration in milliseconds of each frame to capture."""

    def iter_iterations() -> Iterator[int]:
        for _ in range(6):
            yield from iter_transition_frames(dashboard.page, dashboard.find_element("next").click, 3, 80)
            dashboard.wait_until_idle()
            yield 350
        dashboard.click("last")
        yield 1500

    dashboard.click("first")
    yield 1500
    yield from iter_iterations()
    dashboard.click("first").click_button("u7")
    yield 1200
    dashboard.click("last")
    yield 1400
    layout_menu = dashboard.click_button("u7").click("first").find_element("layout").locator("select")
    yield from iter_transition_frames(dashboard.page, lambda: layout_menu.select_option(label="spectral"), 8, 70)
    dashboard.wait_until_idle()
    yield 900
    yield from iter_iterations()
    dashboard.set_control("dataset", "Turntable (generated)")
    dashboard.wait_for_shuffled_error()
    yield 2000


def write_gif(path: Path, frames: list[tuple[Image.Image, int]]) -> None:
    """Write `frames` to `path` with one shared palette, so that each frame stores only its changed pixels."""
    images = [image.convert("RGB").resize(GIF_SIZE, Image.Resampling.LANCZOS) for image, _ in frames]
    strip = Image.new("RGB", (GIF_SIZE[0], GIF_SIZE[1] * len(images)))
    for index, image in enumerate(images):
        strip.paste(image, (0, index * GIF_SIZE[1]))
    palette = strip.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=10_000)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(path, save_all=True, append_images=rest, duration=[duration for _, duration in frames], loop=0)


def capture_lesson(dashboard: DashboardDriver, url: str) -> None:
    dashboard.goto(f"{url}?tab=lessons&lessons.lesson=transfer").click_button("Nearly all").click("lesson-forward")
    dashboard.page.screenshot(path=OUTPUT_DIRECTORY / "lesson.png")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        run_server(GDA_COMMAND, directory) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
        dashboard = DashboardDriver(browser.new_page(viewport={"width": 1440, "height": 900}, device_scale_factor=1.5))
        dashboard.page.add_init_script(CLOCK_SCRIPT)
        dashboard.goto(f"{server.url}?dataset=spirals&iteration=4").wait_for_shuffled_error()
        dashboard.page.screenshot(path=OUTPUT_DIRECTORY / "explore.png")
        frames = [
            (Image.open(io.BytesIO(dashboard.page.screenshot(scale="css"))), duration)
            for duration in iter_demo_frames(dashboard)
        ]
        dashboard.page.close()
        capture_lesson(DashboardDriver(browser.new_page(viewport={"width": 1440, "height": 900})), server.url)
    write_gif(OUTPUT_DIRECTORY / "explore.gif", frames)


if __name__ == "__main__":
    main()
