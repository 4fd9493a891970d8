"""Apply seeded random UI actions, then check that no work is lost and that the page equals a new one."""

import json
import random

import numpy as np

from browser.plots import find_plot, get_query, make_state, read_view
from browser.test_draw_tab import draw_stroke
from browser.work import read_stored_work, reload_page, restore_state, upload_pair
from gda_core.datasets import drawn
from gda_dashboard import Dashboard, theme
from gda_dashboard.figures.domain import get_stage_graph
from gda_dashboard.model.worker import UNEXPECTED_ERROR_PREFIX
from gda_dashboard.widgets.plot import Plot

ACTION_COUNT, ACTIONS_PER_CHECK = 300, 10
CHECKED_TABS = ("explore", "fourier", "edges")
KEYS = ("ArrowLeft", "ArrowRight", "Home", "End", " ", "p", "Escape")
WORK_MOVE_COUNTS = {
    "label": 7,
    "stroke": 2,
    "upload": 2,
    "undo": 3,
    "dataset": 6,
    "setting": 6,
    "reset": 2,
    "pin": 3,
    "reload": 2,
    "kill": 1,
}
# The server answers this request with SIGKILL to the page's own kernel.
KILL_KERNEL_SCRIPT = """id => void fetch(`api/kernels/${id}`, {
    method: 'DELETE', headers: {'X-XSRFToken': document.cookie.match(/\\b_xsrf=([^;]*)/)[1]},
})"""
# Large data would only make the test slow, COIL-20 may be missing, and the waves have no classes.
EXCLUDED_CONTROLS = ".gda-size, .gda-views, .gda-max_iter, .gda-pace"

# Selecting and changing the control in one script prevents it from disappearing in between.
CHANGE_CONTROL_SCRIPT = """([selector, elementFraction, valueFraction]) => {
    const found = [...document.querySelectorAll(selector)].filter(el => el.offsetParent && !el.disabled);
    const el = found[Math.floor(elementFraction * found.length)];
    if (!el) return;
    if (el.matches('button, [type=checkbox]')) return el.click();
    const options = [...el.options ?? []].map(option => option.value)
        .filter(name => !/coil20|digits|waves|:/.test(name));
    el.value = el.options
        ? options[Math.floor(valueFraction * options.length)]
        : +el.min + valueFraction * (el.max - el.min);
    el.dispatchEvent(new Event(el.options ? 'change' : 'input'));
}"""
COUNT_3D_NODES_SCRIPT = "plot => new Set(plot.data.flatMap(trace => [...trace.customdata ?? []])).size"
# Returns each plot's data, and the SVG elements that differ from a new rendering of that data.
INSPECT_PLOTS_SCRIPT = """async () => {
    const parts = '.point, .point > path, .js-line, .shapelayer path, image, .gtitle';
    const describeElement = el =>
        [el.style.fill, el.textContent, ...['d', 'transform', 'href'].map(key => el.getAttribute(key))];
    // Square axes can differ by half a pixel, so their shapes are not compared.
    const isCompared = (plot, el) => !(plot.layout.yaxis.scaleanchor && el.closest('.shapelayer'));
    const listPainted = plot =>
        new Set([...plot.querySelectorAll(parts)].filter(el => isCompared(plot, el))
            .map(describeElement).map(String));
    // Plotly updates `_size`, but doesn't redraw, if an automatic margin changes by one pixel. So the margins of a
    // rendering depend on the previous one, and only the axes have the values that were drawn.
    const getDrawnMargin = ({_fullLayout: {xaxis, yaxis, width, height}}) => {
        const [w, h] = [xaxis, yaxis].map(({_length, domain}) => Math.round(_length / (domain[1] - domain[0])));
        const l = Math.round(xaxis._offset - xaxis.domain[0] * w);
        const t = Math.round(yaxis._offset - (1 - yaxis.domain[1]) * h);
        return {l, t, r: width - l - w, b: height - t - h};
    };
    const found = {};
    for (const plot of document.querySelectorAll('.gda-plot > .js-plotly-plot')) {
        if (!plot.offsetParent || plot.layout.scene) continue;
        const fresh = document.body.appendChild(document.createElement('div'));
        await Plotly.newPlot(fresh, structuredClone(plot.data), structuredClone(plot.layout));
        const [margin, freshMargin] = [plot, fresh].map(getDrawnMargin);
        const offset = Math.max(...[...'lrtb'].map(side => Math.abs(margin[side] - freshMargin[side])));
        if (offset > 0 && offset <= 2) await Plotly.relayout(fresh, {margin: {...margin, autoexpand: false}});
        const {marker, y, z} = plot.data[0] ?? {};
        const values = [marker?.color, y, z].find(part => part && typeof part[0] !== 'string') ?? [];
        found[plot.parentElement.className.match(/gda-plot-(\\S+)/)[1]] = {
            title: plot.layout.title.text,
            values: [...values].flatMap(row => row.length ? [...row] : row),
            stale: [...listPainted(plot).symmetricDifference(listPainted(fresh))].map(text => text.slice(0, 90)),
        };
        Plotly.purge(fresh);
        fresh.remove();
    }
    return found;
}"""


def apply_random_action(dashboard, rng):
    def change_control(selector):
        dashboard.page.evaluate(CHANGE_CONTROL_SCRIPT, [selector, rng.random(), rng.random()])

    match rng.choices(["control", "button", "tab", "key", "click", "resize"], [12, 3, 2, 3, 3, 1])[0]:
        case "control":
            controls = f":is(.gda-sidebar, .gda-run-bar, .gda-toolbar) .gda-control:not({EXCLUDED_CONTROLS})"
            change_control(f"{controls} :is(select, input):not([type=text])")
        case "button":
            change_control(".gda-icon, .gda-pin, .gda-suggest, .gda-reveal, .gda-more, .gda-reset")
        case "tab":
            change_control(".gda-header nav button")
        case "key":
            dashboard.page.keyboard.press(rng.choice(KEYS))
        case "click":
            if plots := dashboard.page.locator(":is(.gda-plot, .gda-canvas-view):visible").evaluate_all(
                "plots => plots.map(plot => plot.getBoundingClientRect().toJSON())"
            ):
                box = plots[int(rng.random() * len(plots))]
                dashboard.page.mouse.click(
                    box["x"] + rng.uniform(0.2, 0.8) * box["width"], box["y"] + rng.uniform(0.3, 0.8) * box["height"]
                )
        case "resize":
            dashboard.page.set_viewport_size({"width": rng.randint(1280, 1920), "height": rng.randint(720, 1080)})


def iter_figures(widget):
    if isinstance(widget, Plot):
        yield widget._options["name"], widget.figure
    for child in getattr(widget, "children", ()):
        yield from iter_figures(child)


def get_first_trace_values(figure):
    trace = figure["data"][0]
    parts = trace.get("marker", {}).get("color"), trace.get("y"), trace.get("z")
    return next((np.ravel(part) for part in parts if part is not None and np.asarray(part).dtype.kind != "U"), [])


def assert_graphs_match_state(dashboard, state):
    for name in ("source", "target"):
        if (view := find_plot(dashboard, name)).count():
            graph = get_stage_graph(state.run, state.iteration, name, state.stage)
            if not view.evaluate("plot => !!plot.view"):  # Plotly draws the 3-D view.
                assert state["three_d"] and view.evaluate(COUNT_3D_NODES_SCRIPT) == graph.n, get_query(dashboard)
                continue
            counts = [int(view.get_attribute(f"data-{key}")) for key in ("iteration", "nodes", "edges")]
            assert counts == [state.iteration, graph.n, graph.n_edges], get_query(dashboard)
            if name == "target" and state["colour"] == "prediction" and not state["by_stage"]:
                expected = list(map(theme.get_class_colour, state.snapshot.target.predicted))
                assert read_view(dashboard, name)["colours"].tolist() == expected, get_query(dashboard)


def assert_plots_match_link(dashboard, tab):
    query = get_query(dashboard.wait_for_shuffled_error())
    app = Dashboard(make_state(query))
    expected, actual = dict(iter_figures(app.tabs[tab])), dashboard.page.evaluate(INSPECT_PLOTS_SCRIPT)
    assert actual, query
    assert_graphs_match_state(dashboard, app.state)
    for name, plot in actual.items():
        assert not plot["stale"], (name, query)
        assert plot["title"] == expected[name]["layout"]["title"]["text"], (name, query)
        np.testing.assert_allclose(
            plot["values"], get_first_trace_values(expected[name]), atol=1e-4, err_msg=f"{name} {query}"
        )
    app.state.wait()


def test_random_actions_cause_no_error_and_no_stale_plot(dashboard):
    rng = random.Random(0)
    for _ in range(ACTION_COUNT // ACTIONS_PER_CHECK):
        for _ in range(ACTIONS_PER_CHECK):
            apply_random_action(dashboard, rng)
        dashboard.page.mouse.move(0, 0)
        if dashboard.wait_until_idle().page.locator(".gda-playing").count():
            dashboard.open_tab("explore").click("next")
        assert UNEXPECTED_ERROR_PREFIX not in dashboard.page.inner_text(".gda-app")
        if dashboard.find_element("tab-explore").evaluate("tab => !tab.ariaCurrent") or rng.random() < 0.5:
            dashboard.open_tab(rng.choice(CHECKED_TABS))
        if dashboard.find_element("stale-run").count():
            dashboard.click("reset")
        assert_plots_match_link(dashboard, dashboard.page.locator(".gda-header [aria-current]").get_attribute("name"))


def read_work(dashboard):
    """Return the stored labels, uploads and drawing, without the settings."""
    records = read_stored_work(dashboard).items()
    return {key: record for key, record in records if key not in ("session", "pin") and "settings/" not in key}


def list_labels(work):
    return {(key, *item) for key, labels in work.items() if key.startswith("labels/") for item in labels.items()}


def list_points(work):
    record = work.get("drawing", {})
    domain_points = drawn.decode_drawing(record.get("draft_drawing") or record.get("drawing") or drawn.POINTS.default)
    return {(index, *point) for index, points in enumerate(domain_points) for point in points.tolist()}


def assert_page_matches_new_page(dashboard):
    assert UNEXPECTED_ERROR_PREFIX not in dashboard.page.inner_text(".gda-app")
    state = restore_state(read_stored_work(dashboard), get_query(dashboard))
    assert dashboard.page.locator(".gda-dataset option").all_text_contents() == [
        entry.title for entry in state.settings.entries.values()
    ]
    assert dashboard.find_element("hand-label-count").all_inner_texts()[:1] == (
        [f"{count} hand label{'s' * (count > 1)}"] if (count := len(state.hand_labels)) else []
    )
    if dashboard.find_element("stale-run").count():
        assert state.last_error
        return
    assert state.last_error is None
    assert_graphs_match_state(dashboard, state)
    assert bool(state.pinned) == bool(find_plot(dashboard, "pinned").count()) or state["tab"] != "explore"


def apply_work_move(dashboard, move, rng, past_work):
    """Apply `move`, and assert that the stored work changes by no more than the move adds."""
    page, before = dashboard.page, read_work(dashboard)
    match move:
        case "label":
            view = find_plot(dashboard.open_tab("explore"), "target")
            x, y = rng.choice(read_view(dashboard, "target")["points"].tolist())
            box = view.evaluate("({view}) => view.area.getBoundingClientRect().toJSON()")
            page.mouse.click(box["x"] + x, box["y"] + y)
            # Without a truth, a click only selects the node.
            if read_work(dashboard.wait_until_idle()) == before and dashboard.find_element("assign").count():
                menu = dashboard.find_element("assign").locator("select")
                menu.select_option("1" if menu.input_value() == "0" else "0")
            after = read_work(dashboard.wait_until_idle())
            changed_nodes = {label[:2] for label in list_labels(before) ^ list_labels(after)}
            assert len(changed_nodes) == 1 or dashboard.find_element("stale-run").count()
            assert list_points(after) == list_points(before)
            return
        case "stroke":
            start = rng.uniform(0.2, 0.7), rng.uniform(0.2, 0.8)
            draw_stroke(dashboard.open_tab("draw"), rng.choice(drawn.DOMAIN_NAMES), start, (start[0] + 0.05, start[1]))
            after = read_work(dashboard)
            assert list_points(after) > list_points(before) and list_labels(after) == list_labels(before)
            return
        case "upload":
            upload_pair(dashboard, rng.choice([None, None, 3]))
            after = read_work(dashboard)
            assert all(after[key] == before[key] for key in before.keys() - {"upload"})
            return
        case "undo":
            step_count = 0
            while step_count < 3 and dashboard.find_element("undo").is_enabled():
                work, step_count = read_work(dashboard.click("undo")), step_count + 1
                assert (list_labels(work), list_points(work)) in [(list_labels(w), list_points(w)) for w in past_work]
            assert_page_matches_new_page(dashboard.open_tab("explore"))
            for _ in range(step_count):
                page.keyboard.press("Control+y")
        case "dataset":
            names = page.locator(".gda-dataset option").evaluate_all("options => options.map(({value}) => value)")
            names = [name for name in names if name in ("moons", "drawn") or name.startswith("own:")]
            dashboard.open_tab("explore").find_element("dataset").locator("select").select_option(rng.choice(names))
        case "setting":
            name, values = rng.choice([("seed", range(9)), ("labels_per_class", range(4)), ("n_neighbors", (6, 9))])
            if dashboard.open_tab("explore").find_element(name).locator("input").first.is_enabled():
                dashboard.set_control(name, rng.choice(values))
        case "reset" | "pin":
            dashboard.open_tab("explore").click(move)
        case "reload":
            query = get_query(dashboard)
            assert get_query(reload_page(dashboard)) == query
        case "kill":
            query, config = get_query(dashboard), json.loads(page.locator("#jupyter-config-data").text_content())
            page.keyboard.press("Shift")  # The page reloads itself at most once per user input.
            with page.expect_navigation():
                page.evaluate(KILL_KERNEL_SCRIPT, config["kernelId"])
            assert get_query(dashboard.wait_until_idle()) == query
            dashboard.errors[:] = [error for error in dashboard.errors if config["kernelId"] not in error]
    assert read_work(dashboard.wait_until_idle()) == before


def test_random_actions_lose_no_work(open_dashboard):
    dashboard, rng = open_dashboard("?dataset=moons"), random.Random(0)
    moves = [move for move, count in WORK_MOVE_COUNTS.items() for _ in range(count)]
    past_work = []
    for move in ["label", "upload", "label", "stroke", "label", *rng.sample(moves, len(moves))]:
        past_work.append(read_work(dashboard))
        apply_work_move(dashboard, move, rng, past_work)
        assert_page_matches_new_page(dashboard)
    labelled_targets = {key for key, *_ in list_labels(read_work(dashboard))}
    assert len(labelled_targets) >= 3
