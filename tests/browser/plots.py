"""Hover over and click plot coordinates, and inspect what a graph's canvas has painted."""

from urllib.parse import urlsplit

import numpy as np
from scipy.spatial.distance import cdist

from gda_dashboard import theme
from gda_dashboard.figures.scene import CROSSED, RINGED
from gda_dashboard.model.state import State

TO_PIXELS_SCRIPT = """(plot, [x, y]) => {
    if (plot.view) {
        const {centre, radius} = plot.view.frame, box = plot.view.area.getBoundingClientRect();
        const {camera, unit} = plot.view;
        return [
            box.left + box.width / 2 + ((x - centre[0]) / radius - camera.x) * unit,
            box.top + box.height / 2 - ((y - centre[1]) / radius - camera.y) * unit,
        ];
    }
    const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
    return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
}"""
READ_VIEW_SCRIPT = """({view}) => {
    const {points, radius, thumbnails, thumbnailSize, scene, canvas, painter} = view;
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Int32Array(data.buffer);
    const formatColour = (colour) => '#' + [0, 8, 16].map(
        (shift) => ((colour >> shift) & 255).toString(16).padStart(2, '0')).join('');
    const readPixel = (node) => {
        const [x, y] = view.getPoint(node).map((value) => Math.floor(value * painter.scale));
        return formatColour(pixels[y * canvas.width + x]);
    };
    return {
        points: [...points], flags: [...scene.flags], radius, thumbnails, thumbnailSize,
        colours: [...scene.colours].map(formatColour), pixels: [...scene.flags.keys()].map(readPixel),
    };
}"""
MISCLASSIFIED_COUNT_SCRIPT = f"({{view}}) => view.scene.flags.filter((flags) => flags & {CROSSED}).length"


def find_plot(dashboard, name):
    """Return the visible canvas view or plotly plot `name`."""
    return dashboard.page.locator(f".gda-graph-{name}:visible, .gda-plot-{name}:visible .js-plotly-plot").first


def hover_at(dashboard, name, position):
    dashboard.page.mouse.move(
        *find_plot(dashboard, name).evaluate(TO_PIXELS_SCRIPT, [float(coordinate) for coordinate in position])
    )


def click_at(dashboard, name, position):
    """Click `position` in data coordinates. The delay prevents plotly from detecting a double click."""
    hover_at(dashboard, name, position)
    dashboard.page.wait_for_timeout(350)
    dashboard.page.mouse.down()
    dashboard.page.mouse.up()
    return dashboard.wait_until_idle()


def tap_node(dashboard, name, node):
    """Tap the node at index `node` in the canvas view `name`."""
    view = find_plot(dashboard, name)
    x, y = read_view(dashboard, name)["points"][node].tolist()
    view.locator(".gda-view-area").tap(position={"x": x, "y": y})
    return dashboard.wait_until_idle()


def get_highlights(dashboard, name):
    """Return the selected and the hovered node or edge of the view `name`, such as ["17"] or ["4:9"]."""
    return find_plot(dashboard, name).get_attribute("data-highlights").split()


def get_query(dashboard):
    return urlsplit(dashboard.page.evaluate("location.href")).query


def make_state(query):
    state = State()
    state.open_link(query)
    state.wait()
    return state


def read_view(dashboard, name):
    """Return what the view `name` has drawn, once its colours and positions have stopped changing."""
    view = find_plot(dashboard, name)
    dashboard.page.wait_for_function(
        "({view}) => !view.scene.isMorphing && !('pending' in view.el.dataset)", arg=view.element_handle()
    )
    drawn = {key: np.array(value) for key, value in view.evaluate(READ_VIEW_SCRIPT).items()}
    return drawn | {"points": drawn["points"].reshape(-1, 2)}


def assert_graph_painted(dashboard, name, state):
    """Assert that the canvas matches `state`: the node colours, and the number of nodes, kept and pruned edges."""
    drawn, expected = read_view(dashboard, name), np.array([theme.get_class_colour(code) for code in state.predicted])
    assert drawn["colours"].tolist() == expected.tolist()

    # Compare the pixel at each node's centre, unless another colour, a cross, a ring or a thumbnail may cover it.
    distances, radius = cdist(drawn["points"], drawn["points"]), drawn["radius"]
    is_covered = (distances < 1.25 * radius + 2) & ((expected[:, None] != expected) | (drawn["flags"] & CROSSED > 0))
    is_covered |= (distances < radius + 7) & (drawn["flags"] & RINGED > 0)
    is_covered |= (distances < drawn["thumbnailSize"] + 4) & np.isin(np.arange(len(expected)), drawn["thumbnails"])
    visible = ~is_covered.any(axis=1)
    assert visible.any() and drawn["pixels"][visible].tolist() == expected[visible].tolist()

    counts = [
        int(find_plot(dashboard, name).get_attribute(f"data-{key}")) for key in ("nodes", "edges", "pruned-edges")
    ]
    assert counts == [state.graph.n, state.graph.n_edges, np.sum(state.update.pruned) if state.update else 0]
