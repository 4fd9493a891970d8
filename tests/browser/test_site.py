"""The static site, from a plain file server under a URL prefix and from disk."""

import math
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from browser.layout import list_overflows
from browser.lessons import finish_every_lesson
from browser.plots import get_query, make_state, read_view, tap_node
from gda_core import load_dataset, make_method
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.lessons.measures import format_value_html
from gda_dashboard.lessons.reader import load_built_in_lessons
from gda_dashboard.lessons.scene import solve_step
from gda_dashboard.site.export import export_site
from gda_dashboard.site.grid import sample_nodes


@pytest.fixture(scope="module")
def site_directory(chromium_path, tmp_path_factory):
    directory = tmp_path_factory.mktemp("host") / "course" / "week-3"
    export_site(directory, load_built_in_lessons(), {"n_neighbors": ("16", "28")})
    return directory


@pytest.fixture(scope="module")
def site_url(site_directory):
    handler = partial(SimpleHTTPRequestHandler, directory=site_directory.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as file_server:
        threading.Thread(target=file_server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{file_server.server_port}/course/week-3/"
        file_server.shutdown()


def test_every_lesson_shows_the_numbers_of_the_live_page(open_blank_page, site_url):
    finish_every_lesson(open_blank_page().goto(site_url))


def test_first_lesson_needs_at_most_3_mb(open_blank_page, site_url):
    site, responses = open_blank_page(), []
    site.page.on("response", lambda response: responses.append(response))
    site.goto(site_url)
    for _ in range(sum(3 if step.question else 1 for step in load_built_in_lessons()[0].steps)):
        site.page.keyboard.press("n")
        site.wait_until_idle()
    assert "lessons.step=4" in site.page.url and "phase=explain" in site.page.url
    # The page also loads blob: and data: URLs, which transfer nothing.
    sizes = [int(response.headers["content-length"]) for response in responses if response.url.startswith(site_url)]
    assert 1e6 < sum(sizes) <= 3e6


def test_explore_snaps_to_the_grid_from_disk_and_survives_a_reload(open_blank_page, site_directory):
    dataset = load_dataset("spirals")
    task = dataset.reveal(dataset.settings["labels_per_class"], dataset.settings["seed"])
    model = make_method("sda-dagl", **dataset.settings | {"n_neighbors": 28}).fit(task.target, source=task.source)
    site = open_blank_page().goto((site_directory / "index.html").as_uri()).open_tab("explore")
    site.set_control("n_neighbors", 25)
    site.page.reload()
    site.wait_until_idle()
    assert site.get_number("error") == pytest.approx(100 * task.error(model.transduction_), abs=0.06)
    assert site.get_number("edges") == model.history_[-1].target.graph.n_edges


def open_on_phone(open_blank_page, site_directory, query):
    return open_blank_page(size=(390, 844), has_touch=True).goto((site_directory / "index.html").as_uri() + query)


def test_tap_enlarges_a_basis_vector_at_any_iteration_and_setting(open_blank_page, site_directory):
    site = open_on_phone(open_blank_page, site_directory, "").tap("tab-explore")
    button = site.find_element("gallery").locator("button[value='5']")
    button.tap()
    site.wait_until_idle().set_control("n_neighbors", 28).tap("first").tap("next")
    run = make_state("n_neighbors=28").run
    for colour in ("vector", "prediction"):
        scene = make_domain_figure(run, 1, "target", colour=colour, vector=5)
        expected_colours = [f"#{bytes(rgb).hex()}" for rgb in scene.palette[scene.colour_indices].tolist()]
        assert read_view(site, "target")["colours"].tolist() == expected_colours
        assert button.get_attribute("aria-pressed") == str(colour == "vector").lower()
        button.tap()
        site.wait_until_idle()
    assert site.find_element("plot-spectrum").evaluate("plot => plot.firstChild.layout.shapes[0].x0") == 4.7


def test_tap_on_a_basis_vector_answers_a_lesson_task(open_blank_page, site_directory):
    site = open_on_phone(open_blank_page, site_directory, "?lessons.lesson=frequency&lessons.step=2")
    site.tap("lesson-choice").find_element("gallery").locator("button[value='8']").tap()
    assert site.wait_until_idle().get_number("now-stretches") == 8 and site.find_element("lesson-explanation").count()
    wave, gallery = (site.find_element(name).bounding_box() for name in ("plot-wave", "gallery"))
    assert wave["y"] + wave["height"] <= gallery["y"]
    assert site.tap("lesson-forward").find_element("lesson-text").bounding_box()["y"] > 0


def test_tap_on_a_node_moves_the_kernel_column_to_the_nearest_recorded_node(open_blank_page, site_directory):
    step = next(lesson for lesson in load_built_in_lessons() if lesson.name == "kernels").steps[0]
    scene = solve_step(step)["after"]
    site = open_on_phone(open_blank_page, site_directory, "?lessons.lesson=kernels")
    site.tap("lesson-choice").tap("lesson-forward")
    points, candidates = read_view(site, "kernel-column")["points"], sample_nodes(scene.run.target.positions)
    node = next(node for node in range(len(points)) if node not in candidates)
    expected_node = min(candidates, key=lambda candidate: math.dist(points[candidate], points[node]))
    assert f"selection=target:{expected_node}&" in get_query(tap_node(site, "kernel-column", node)) + "&"
    expected_scene = scene.with_changes({"selection": f"target:{expected_node}"})
    assert site.get_text("now-kernel_reach") == format_value_html("kernel_reach", {"now": expected_scene})
    assert not list_overflows(site)
