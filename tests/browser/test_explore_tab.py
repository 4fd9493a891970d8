"""The Explore tab: controls, stepping through a run, and hovering over and clicking the graphs."""

import numpy as np
import pytest

from browser.plots import (
    MISCLASSIFIED_COUNT_SCRIPT,
    assert_graph_painted,
    click_at,
    find_plot,
    get_highlights,
    get_query,
    hover_at,
    make_state,
    read_view,
)
from gda_core import GraphAdapter
from gda_core.datasets import DATASETS, DEFAULT_DATASET, load_dataset
from gda_core.diagnostics.edges import get_pruned_edges
from gda_core.registry import make_method
from gda_dashboard.figures.scene import DIMMED
from gda_dashboard.model.panel_names import TABS

RINGS_SCRIPT = "plot => plot.layout.shapes.filter(shape => shape.type === 'circle').map(s => [s.xanchor, s.yanchor])"


def load_revealed_task(name=DEFAULT_DATASET):
    task = load_dataset(name)
    return task.reveal(task.settings["labels_per_class"], task.settings["seed"])


def fit_model(task, **settings):
    return make_method("sda-dagl", **{**task.settings, **settings}).fit(task.target, source=task.source)


def assert_displays(dashboard, task, model, iteration=-1):
    state = model.history_[iteration].target
    assert dashboard.get_text("error") == f"{task.error(model.classes_[state.predicted]):.1%}"
    assert dashboard.get_number("edges") == state.weights.nnz / 2
    assert_graph_painted(dashboard, "target", state)


@pytest.mark.parametrize("dataset", [DEFAULT_DATASET, "coil20"])
def test_controls_and_steps_match_core_results(dashboard, dataset):
    if dataset == "coil20" and DATASETS[dataset].missing():
        pytest.skip("GDA_DATA doesn't hold COIL20.mat")
    dashboard, task, settings = (
        dashboard.set_control("dataset", DATASETS[dataset].title),
        load_revealed_task(dataset),
        {},
    )
    assert_displays(dashboard, task, fit_model(task))
    for name, value in {"n_neighbors": 8, "mu": 0.0001, "degrees": (2, 7), "w_min": 0.2}.items():
        before = dashboard.wait_for_shuffled_error().get_text("readouts")
        settings |= dict(zip(("d_min", "d_max"), value, strict=True)) if name == "degrees" else {name: value}
        assert_displays(dashboard.set_control(name, value), task, model := fit_model(task, **settings))
        assert dashboard.wait_for_shuffled_error().get_text("readouts") != before
    assert_displays(dashboard.click("first"), task, model, 0)
    for iteration in range(1, len(model.history_)):
        assert_displays(dashboard.click("next"), task, model, iteration)
    assert_displays(dashboard.set_control("iteration", 4).click("previous"), task, model, 3)
    assert_displays(
        dashboard.set_control("shuffle_source", True),
        task,
        fit_model(task.with_shuffled_source(task.settings["seed"]), **settings),
        3,
    )
    for tab in TABS:
        dashboard.open_tab(tab).assert_no_empty_plot(min_count={"explore": 4, "fourier": 6, "edges": 7}.get(tab, 0))
        assert not "".join(dashboard.page.locator(".gda-problem:visible").all_inner_texts()), tab


def test_slider_drag_applies_final_value(dashboard):
    track, mouse = dashboard.find_element("n_neighbors").locator(".gda-track").bounding_box(), dashboard.page.mouse
    mouse.move(track["x"] + 0.25 * track["width"], track["y"] + track["height"] / 2)
    mouse.down()
    mouse.move(track["x"] + 0.6 * track["width"], track["y"] + track["height"] / 2, steps=12)
    mouse.up()
    k = int(dashboard.wait_until_idle().find_element("n_neighbors").locator(".gda-typed").input_value())
    assert k != load_revealed_task().settings["n_neighbors"]
    assert_displays(dashboard, load_revealed_task(), fit_model(load_revealed_task(), n_neighbors=k))


def test_invalid_value_shows_error_beside_control(dashboard):
    def submit_value(name, value):
        """Set the control `name`, and return the error message beside it."""
        return dashboard.set_control(name, value).find_element(name).locator(".gda-problem").text_content()

    before = dashboard.wait_for_shuffled_error().get_text("readouts")
    assert "must be" in submit_value("degrees", (9, 2))
    assert "must be" in submit_value("mu", "lots")
    assert dashboard.wait_for_shuffled_error().get_text("readouts") == before
    dashboard.assert_no_empty_plot(min_count=4)
    assert submit_value("degrees", (2, 9)) == ""


def test_hover_describes_and_highlights_node(open_dashboard):
    dashboard, run = open_dashboard("?dataset=turntable"), make_state("dataset=turntable").run
    position, state = run.target.positions[17], run.history[-1].target
    hover_at(dashboard.open_tab("fourier"), "fourier-target", position)
    card = dashboard.wait_until_idle().get_text("hover")
    assert "Target node 17" in card and f"{state.graph.degrees[17]:.3g}" in card
    assert dashboard.find_element("hover").locator("img").evaluate("image => image.naturalWidth")
    for name in ("fourier-aligned", "rebuilt"):
        assert get_highlights(dashboard, name) == ["17"]
    assert not get_highlights(dashboard, "fourier-source")


def test_node_click_toggles_label(dashboard):
    task, run = load_revealed_task(), make_state("").run
    node = int(np.flatnonzero(run.target.find_misclassified(run.history[0].target))[0])
    extended_task = task.with_label(node, task.truth[node])
    assert_displays(click_at(dashboard, "target", run.target.positions[node]), extended_task, fit_model(extended_task))
    assert "(known)" in dashboard.get_text("panel-inspector")
    assert_displays(click_at(dashboard, "target", run.target.positions[node]), task, fit_model(task))


def test_edge_click_shows_update_record_and_highlights_matrices(open_dashboard):
    dashboard, run = open_dashboard("?iteration=2"), make_state("").run
    pruned, positions = get_pruned_edges(run.history[2].target), run.target.positions
    midpoints = (positions[pruned.i] + positions[pruned.j]) / 2
    edge = np.linalg.norm(midpoints[:, None] - positions, axis=2).min(axis=1).argmax()
    inspector_text = click_at(dashboard, "target", midpoints[edge]).get_text("panel-inspector")
    assert all(phrase in inspector_text for phrase in ("Target edge", "in iteration", "length", "agreement", "degrees"))
    dashboard = open_dashboard(f"?iteration=5&tab=edges&selection=target:{pruned.i[edge]}:{pruned.j[edge]}")
    assert "pruned in iteration 2" in dashboard.get_text("panel-inspector")
    assert len(find_plot(dashboard, "matrix-start").evaluate(RINGS_SCRIPT)) == 2

    dashboard.page.keyboard.press("Escape")
    assert not find_plot(dashboard.wait_until_idle(), "matrix-after").evaluate(RINGS_SCRIPT)
    hover_at(dashboard, "matrix-start", (20, 21))
    assert len(find_plot(dashboard.wait_until_idle(), "matrix-after").evaluate(RINGS_SCRIPT)) == 2


def test_chart_clicks_select_vector_and_iteration(dashboard):
    run = make_state("").run
    click_at(dashboard, "spectrum", (4, run.history[-1].target.eigenvalues[3]))
    assert "u<sub>4</sub>" in dashboard.list_plots()[1]["title"]
    assert click_at(dashboard, "error", (2, run.errors[2])).get_text("error") == f"{run.errors[2]:.1%}"


def test_confusion_cell_marks_its_nodes_and_shuffled_error_follows(open_dashboard):
    dashboard, task = open_dashboard("?iteration=3"), load_revealed_task()
    predicted = fit_model(task).history_[3].target.predicted
    expected_mask = (task.truth == 0) & (predicted == 1) & ~task.target.known
    cell = dashboard.find_element("confusion").locator("[data-value='0:1']")
    assert cell.inner_text() == str(expected_mask.sum())
    cell.click()
    flags = read_view(dashboard.wait_until_idle(), "target")["flags"]
    assert np.array_equal(flags & DIMMED == 0, expected_mask)
    cell.click()
    assert not (read_view(dashboard.wait_until_idle(), "target")["flags"] & DIMMED).any()

    shuffled_model = fit_model(task.with_shuffled_source(task.settings["seed"]))
    expected_error = task.error(shuffled_model.history_[3].target.predicted)
    dashboard.page.locator(".gda-app .gda-shuffled-error", has_text=f"{expected_error:.1%}").wait_for()


def test_graph_adapter_shows_its_explanation_and_ensemble_weights_and_suggests_node(open_dashboard):
    dashboard, task = open_dashboard("?dataset=turntable"), load_revealed_task("turntable")
    model = GraphAdapter().fit(task.target, source=task.source)
    bars = find_plot(dashboard.set_control("method", "GraphAdapter"), "trust").evaluate("plot => plot.data[0]")
    assert dict(zip(bars["y"], bars["text"], strict=True)) == {name: f"{t:.0%}" for name, t in model.trust_.items()}
    assert all(bars["hovertext"])
    assert model.explanation_ in dashboard.get_text("explanation")
    assert "novelty" in dashboard.set_control("colour", "novelty").list_plots()[1]["title"]
    node = model.suggest()[0]
    assert f"Target node {node}\n" in dashboard.click("suggest").get_text("panel-inspector")
    assert make_state(get_query(dashboard.click("reveal"))).run.target.known[node]


def test_pinned_run_stays_beside_current_run(dashboard):
    task, error = load_revealed_task(), dashboard.get_text("error")
    assert_displays(dashboard.click("pin").set_control("n_neighbors", 6), task, fit_model(task, n_neighbors=6))
    assert_graph_painted(dashboard, "pinned", fit_model(task).history_[-1].target)
    assert (dashboard.get_text("pinned-value"), dashboard.get_text("differences")) == (error, "Pinned: K = 16")
    assert "Pinned run" in click_at(dashboard, "pinned", task.target.positions[17]).get_text("panel-inspector")
    assert len(dashboard.click("pin").list_plots()) == 4


def test_three_d_view_uses_webgl(open_dashboard):
    dashboard = open_dashboard("?dataset=gaussians").set_control("three_d", True).click("first")
    assert find_plot(dashboard, "target").locator(".gl-container canvas").count()
    dashboard.set_control("three_d", False).assert_no_empty_plot(min_count=4)


def upload_and_run(dashboard, source, target):
    dashboard.open_tab("my-data")
    for domain_name, files in (("source", source), ("target", target)):
        dashboard.find_element(f"upload-{domain_name}").locator("input").set_input_files(
            [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
        )
        dashboard.wait_until_idle()
    return dashboard.click("run-own")


def test_task_without_truth_shows_estimated_error_and_accepts_labels(dashboard):
    points = [(k % 2 * 20 + k // 2 % 5, k // 10, ("ant", "bee")[k % 2]) for k in range(50)]

    def make_csv(labelled_count):
        return "a,b,label\n" + "".join(
            f"{x},{y},{name * (k < labelled_count)}\n" for k, (x, y, name) in enumerate(points)
        )

    dashboard = upload_and_run(dashboard, {"s.csv": make_csv(50)}, {"t.csv": make_csv(8)})
    assert not dashboard.page.locator(".gda-error:visible").count()
    assert "estimated error 0% (8 held out)" in dashboard.get_text("readouts").replace("\n", " ")
    assert "Confidence" in dashboard.get_text("plot-error")
    assert find_plot(dashboard, "target").evaluate(MISCLASSIFIED_COUNT_SCRIPT) == 0
    area = find_plot(dashboard, "target").locator(".gda-view-area")
    area.click(position=dict(zip("xy", read_view(dashboard, "target")["points"][30].tolist(), strict=True)))
    assert "ant (known)" in dashboard.wait_until_idle().set_control("assign", "ant").get_text("panel-inspector")
    assert "(9 held out)" in dashboard.get_text("readouts")


def test_network_disables_n_neighbors_and_uses_input_edges(dashboard):
    pairs = [(a, b) for a in range(40) for b in range(a) if (a - b) in (2, 4, 6)] + [(0, 1)]
    edges, labels = "".join(f"{a} {b}\n" for a, b in pairs), "".join(f"{k} {k % 2}\n" for k in range(40))
    files = [{f"{stem}.edgelist": edges, f"labels-{stem}.txt": "node label\n" + labels} for stem in "st"]
    dashboard = upload_and_run(dashboard, *files).click("first")
    assert dashboard.find_element("n_neighbors").locator("[type=range]").is_disabled()
    assert "K is not used" in dashboard.find_element("n_neighbors").get_attribute("title")
    assert dashboard.get_number("edges") == len(pairs)
    dashboard.assert_no_empty_plot(min_count=4)
