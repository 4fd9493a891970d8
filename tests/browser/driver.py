"""Drive the dashboard in Chromium through Playwright."""

import re
from urllib.parse import urlsplit

TIMEOUT_MS = 120_000

# True once the live widgets have replaced the prerendered page.
IS_LIVE_SCRIPT = "document.querySelector('.gda-app')?.settled && !document.querySelector('#gda-prerender')"
WAIT_UNTIL_SETTLED_SCRIPT = """timeout => Promise.race([
    document.querySelector('.gda-app').settled(),
    new Promise((_, reject) => setTimeout(() => reject(new Error(`still busy after ${timeout} ms`)), timeout)),
])"""
LIST_PLOTS_SCRIPT = """() => [...document.querySelectorAll('.js-plotly-plot, .gda-canvas-view')]
.filter(plot => plot.offsetParent).map(plot => plot.view ? {
    title: plot.view.frame?.title ?? '',
    width: plot.offsetWidth,
    height: plot.offsetHeight,
    points: Number(plot.dataset.nodes ?? 0),
    drawn: 'paints' in plot.dataset,
} : ({
    title: plot.layout?.title?.text ?? '',
    width: plot.offsetWidth,
    height: plot.offsetHeight,
    points: (plot.data ?? []).reduce((sum, trace) => sum + (trace.z ?? trace.x ?? trace.y ?? []).length, 0),
    drawn: Boolean(plot.querySelector('.trace, .hm, canvas')),
}))"""


class DashboardDriver:
    """One open page. `page` is Playwright's; `errors` lists console errors and requests to other hosts."""

    def __init__(self, page):
        self.page = page
        self.errors = []
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: self.errors.append(f"uncaught: {error}"))
        page.on("console", self._record_console)
        page.on("request", self._record_request)

    def _record_console(self, message):
        if message.type == "error":
            self.errors.append(f"console: {message.text} ({message.location.get('url')})")

    def _record_request(self, request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname not in ("127.0.0.1", "localhost"):
            self.errors.append(f"non-loopback request: {request.url}")

    def goto(self, url):
        self.page.goto(url)
        return self.wait_until_idle()

    def leave_page(self):
        """Navigate away, which shuts down the page's kernel immediately."""
        self.page.goto("about:blank")

    def wait_until_idle(self):
        """Wait until the page is live and has no pending computation or paint."""
        self.page.wait_for_function(f"() => Boolean({IS_LIVE_SCRIPT})", polling=50)
        self.page.evaluate(WAIT_UNTIL_SETTLED_SCRIPT, TIMEOUT_MS)
        return self

    def wait_for_shuffled_error(self):
        """Wait for the shuffled-source fit, which starts after the page is idle, and for the chart that shows it."""
        self.page.locator(".gda-app .gda-shuffled-error:visible", has_text="…").wait_for(state="hidden")
        return self.wait_until_idle()

    def find_element(self, name):
        """Return the visible element of class gda-NAME."""
        return self.page.locator(f".gda-app .gda-{name}:visible").first

    def get_text(self, name):
        return self.find_element(name).inner_text()

    def get_number(self, name, index=0):
        """Return the number at `index` in the text of the element gda-NAME."""
        return float(re.findall(r"\d[\d,]*\.?\d*", self.get_text(name))[index].replace(",", ""))

    def open_tab(self, name):
        return self.click(f"tab-{name}")

    def click(self, name):
        self.find_element(name).click()
        return self.wait_until_idle()

    def tap(self, name):
        self.find_element(name).tap()
        return self.wait_until_idle()

    def click_button(self, text):
        """Click the visible button that contains `text`."""
        self.page.locator(".gda-app button:visible", has_text=text).first.click()
        return self.wait_until_idle()

    def set_control(self, name, value):
        """Set the control gda-NAME to `value`: an option's label, a bool, a number, a (low, high) tuple or text."""
        control = self.find_element(name)
        control.wait_for()
        if control.locator("select").count():
            control.locator("select").select_option(label=str(value))
        elif isinstance(value, bool):
            control.locator("input[type=checkbox]").set_checked(value)
        else:
            field = control.locator(".widget-readout, input, textarea").first
            field.fill(" - ".join(map(str, value)) if isinstance(value, tuple) else str(value))
            field.press("Enter")
        return self.wait_until_idle()

    def list_plots(self):
        """Return the title, size, point count and drawn flag of each visible plot."""
        return self.page.evaluate(LIST_PLOTS_SCRIPT)

    def assert_no_empty_plot(self, min_count=1):
        plots = self.list_plots()
        assert len(plots) >= min_count, plots
        for plot in plots:
            assert plot["drawn"] and plot["points"] and min(plot["width"], plot["height"]) > 60, plot
