"""The canvas player: playback without Python, animation, input, the gallery, exports and large graphs."""

import io
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from PIL import Image

from browser.plots import (
    assert_graph_painted,
    click_at,
    find_plot,
    get_highlights,
    get_query,
    hover_at,
    make_state,
    read_view,
)
from gda_dashboard import theme
from gda_dashboard.figures.domain import compute_layout
from gda_dashboard.figures.scene import RINGED

# Hold the page's messages to the kernel until `resumeKernel` is called.
SUSPEND_KERNEL_SCRIPT = """() => {
    const send = WebSocket.prototype.send, queue = [];
    WebSocket.prototype.send = function (data) { queue.push([this, data]); };
    window.resumeKernel = () => {
        WebSocket.prototype.send = send;
        for (const [socket, data] of queue) socket.send(data);
    };
}"""
# Run `action`, and count the distinct node colourings and layouts that the view paints until it is at rest.
COUNT_PAINTED_STATES_SCRIPT = """async ({view}, action) => {
    const colours = new Set(), layouts = new Set(), paint = view.paint, frame = view.frameText;
    view.paint = () => {
        // Advance by a fixed interval, so that the count does not depend on the machine's load.
        const isAnimating = paint.call(view, (view.testTime += 40));
        colours.add(String(view.scene.colours));
        layouts.add(String(view.scene.positions));
        return isAnimating;
    };
    const loadFrame = view.loadFrame;
    view.loadFrame = (next, timing) => loadFrame.call(Object.assign(view, {testTime: timing.time}), next, timing);
    view.testTime = performance.now() + 1e6;
    new Function(action)();
    while (view.frameText === frame || view.isAnimating) await new Promise(requestAnimationFrame);
    delete view.paint, delete view.loadFrame;
    return [colours.size, layouts.size];
}"""
CLICK_NEXT = "document.querySelector('.gda-next').click()"
SELECT_SPECTRAL = """Object.assign(document.querySelector('.gda-layout select'), {value: 'spectral'})
    .dispatchEvent(new Event('change'))"""


@pytest.fixture(scope="module")
def run():
    return make_state("").run


def wait_for_iteration(dashboard, iteration):
    for name in ("graph-source", "graph-target", "gallery"):
        dashboard.page.wait_for_selector(f".gda-{name}[data-iteration='{iteration}']")


def drag_through(dashboard, points):
    """Drag through `points`, in pixels of the target's canvas."""
    box, mouse = find_plot(dashboard, "target").locator(".gda-view-area").bounding_box(), dashboard.page.mouse
    for index, (x, y) in enumerate(points):
        mouse.move(box["x"] + x, box["y"] + y)
        if not index:
            mouse.down()
    mouse.up()


def test_scrubbing_play_hover_and_zoom_need_no_kernel(dashboard, run):
    page = dashboard.page
    page.evaluate(SUSPEND_KERNEL_SCRIPT)
    for iteration in (0, 3, 1):
        dashboard.find_element("iteration").locator("[type=range]").fill(str(iteration))
        wait_for_iteration(dashboard, iteration)
        assert_graph_painted(dashboard, "target", run.history[iteration].target)
    hover_at(dashboard, "target", run.target.positions[17])
    card = find_plot(dashboard, "target").locator(".gda-hover").inner_text()
    assert "Target node 17" in card and f"{run.history[1].target.graph.degrees[17]:.3g}" in card

    points = read_view(dashboard, "target")["points"]
    drag_through(dashboard, [points[17] - 30, points[17] + 30])
    assert np.ptp(read_view(dashboard, "target")["points"]) > 3 * np.ptp(points)
    find_plot(dashboard, "target").locator(".gda-view-reset").click()
    np.testing.assert_allclose(read_view(dashboard, "target")["points"], points)

    page.keyboard.press(" ")
    wait_for_iteration(dashboard, len(run.history) - 1)
    page.keyboard.press("ArrowLeft")
    page.evaluate("resumeKernel()")
    assert dashboard.wait_until_idle().get_text("error") == f"{run.errors[-2]:.1%}"
    assert f"iteration={len(run.history) - 2}" in get_query(dashboard)


@pytest.mark.chromium_only
def test_steps_and_layouts_are_animated_unless_motion_is_reduced(dashboard, run):
    view = find_plot(dashboard.click("first"), "target")
    dashboard.page.wait_for_timeout(200)  # A step that follows another at once is a scrub.
    assert view.evaluate(COUNT_PAINTED_STATES_SCRIPT, CLICK_NEXT)[0] > 3
    assert view.evaluate(COUNT_PAINTED_STATES_SCRIPT, SELECT_SPECTRAL)[1] > 3
    points, expected = read_view(dashboard, "target")["points"], compute_layout(run, 1, "target", "spectral")[0]
    assert [np.corrcoef(points[:, axis], expected[:, axis])[0, 1] for axis in (0, 1)] == pytest.approx([1, -1])
    dashboard.wait_until_idle().page.emulate_media(reduced_motion="reduce")
    assert view.evaluate(COUNT_PAINTED_STATES_SCRIPT, CLICK_NEXT) == [1, 1]


def test_keyboard_lasso_and_typed_iteration(dashboard, run):
    page, view = dashboard.page, find_plot(dashboard, "target")
    width = dashboard.find_element("iteration").locator("[type=range]").bounding_box()["width"]
    assert "from 0 to 10, not “-1”" in dashboard.set_control("iteration", -1).get_text("iteration")
    assert dashboard.find_element("iteration").locator("[type=range]").bounding_box()["width"] == width

    # Space plays after a button was clicked, and does not press that button again.
    dashboard.click("first").page.keyboard.press(" ")
    wait_for_iteration(dashboard, len(run.history) - 1)
    dashboard.click("first").click("pin").page.keyboard.press(" ")
    wait_for_iteration(dashboard, len(run.history) - 1)
    assert dashboard.wait_until_idle().get_text("pin") == "Unpin"
    dashboard.click("pin")

    area = find_plot(dashboard, "source").locator(".gda-view-area")
    assert "300 nodes" in area.get_attribute("aria-label")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        area.press(key)
    assert "Source node 1, class" in find_plot(dashboard, "source").locator("[aria-live]").text_content()
    assert "source%3A1" in get_query(dashboard.wait_until_idle()).replace(":", "%3A")

    points = read_view(dashboard, "target")["points"]
    (left, top), (right, bottom) = points.min(axis=0).round() - 4, points.mean(axis=0).round()
    page.keyboard.down("Shift")
    drag_through(dashboard, [(left, top), (right, top), (right, bottom), (left, bottom)])
    page.keyboard.up("Shift")
    dashboard.wait_until_idle()
    expected = np.flatnonzero((points[:, 0] < right) & (points[:, 1] < bottom))
    assert len(expected) and view.evaluate("({view}) => view.model.get('_lasso')") == expected.tolist()


def test_gallery_marks_unused_vectors_and_enlarges_one(open_dashboard):
    dashboard = open_dashboard("?dataset=moons&size=100&n_components=3")
    buttons = dashboard.find_element("gallery").locator("button")
    assert ["unused" in text for text in buttons.all_inner_texts()] == [False] * 2 + [True] * 6
    buttons.nth(4).click()
    assert all("u<sub>6</sub>, not used" in plot["title"] for plot in dashboard.wait_until_idle().list_plots()[:2])
    buttons.nth(4).click()
    assert "prediction" in dashboard.wait_until_idle().list_plots()[1]["title"]


@pytest.mark.chromium_only
def test_exports_show_the_graph_without_the_selection(dashboard, run):
    def download_view(extension):
        with dashboard.page.expect_download() as download:
            find_plot(dashboard, "source").locator(f".gda-view-{extension}").click()
        return download.value.path().read_bytes()

    svg, png = download_view("svg"), download_view("png")
    assert get_highlights(click_at(dashboard, "source", run.source.positions[5]), "source")[0] == "5"
    assert (download_view("svg"), download_view("png")) == (svg, png)

    root, state = ElementTree.fromstring(svg), run.history[-1].source
    fills = ["rgb({},{},{})".format(*bytes.fromhex(theme.get_class_colour(code)[1:])) for code in run.source.labels]
    assert [circle.get("fill") for circle in root.findall(".//{*}circle")] == fills
    assert len(root.findall(".//{*}line")) == state.update.before.n_edges and "Source" in "".join(root.itertext())
    colours = {colour[:3] for _, colour in Image.open(io.BytesIO(png)).getcolors(2**24)}
    assert {tuple(bytes.fromhex(theme.get_class_colour(code)[1:])) for code in (0, 1)} <= colours


def test_thumbnails_show_their_nodes_images(open_dashboard):
    query = "dataset=turntable&objects=4&views=12"
    dashboard, images = open_dashboard(f"?{query}"), make_state(query).run.source.domain.images
    drawn = read_view(dashboard, "source")
    assert len(drawn["thumbnails"]) >= 4 and "true class" in find_plot(dashboard, "source").inner_text()
    for node in drawn["thumbnails"]:
        middle = images.shape[1] // 2
        greys = {
            f"#{bytes([grey] * 3).hex()}"
            for grey in images[node, middle - 2 : middle + 3, middle - 2 : middle + 3].flat
        }
        assert drawn["pixels"][node] in greys


def test_thumbnails_cover_no_labelled_node(open_dashboard):
    drawn = read_view(open_dashboard("?dataset=turntable", size=(1920, 1080)), "target")
    ringed, thumbnails = np.flatnonzero(drawn["flags"] & RINGED), drawn["thumbnails"]
    distances = np.abs(drawn["points"][ringed, None] - drawn["points"][thumbnails]).max(axis=2)
    assert len(ringed) == 10 and len(thumbnails) >= 10
    assert distances[ringed[:, None] != thumbnails].min() > drawn["thumbnailSize"] / 2 + drawn["radius"]


def test_large_graph_draws_every_node_and_states_the_edge_sample(open_dashboard):
    query = "dataset=moons&size=20000&max_iter=1"
    dashboard, history = open_dashboard(f"?{query}"), make_state(query).run.history
    view = find_plot(dashboard.click("first"), "target")
    assert view.get_attribute("data-nodes") == "20000" and "a sample of" in view.inner_text()
    assert dashboard.get_number("edges") == history[0].target.graph.n_edges > int(view.get_attribute("data-edges"))
    expected = [theme.get_class_colour(code) for code in history[0].target.predicted]
    assert read_view(dashboard, "target")["colours"].tolist() == expected
