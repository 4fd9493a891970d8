"""The Lessons tab's state and widgets, without a browser."""

import re

import pytest

from gda_core import SDA, load_dataset
from gda_dashboard.lessons import LESSON_PATHS_VARIABLE
from gda_dashboard.lessons.lesson import LESSON_PLOT_NAMES
from gda_dashboard.lessons.reader import AVAILABLE_PLOT_NAMES
from gda_dashboard.model.links import write_link
from gda_dashboard.shell.app import Dashboard
from gda_dashboard.tabs.lessons.plots import LESSON_PLOT_PANELS
from gda_dashboard.tabs.lessons.step import EXTERNAL_CHANGES_MESSAGE, PENDING_VALUE


def open_dashboard(query="tab=lessons"):
    dashboard = Dashboard()
    dashboard.state.open_link(query)
    dashboard.state.wait()
    return dashboard, dashboard.tabs["lessons"].course


def find_visible(widget, css):
    """Return the visible widgets of CSS class gda-`css` in the tree under `widget`."""
    if "gda-gone" in widget._dom_classes:
        return []
    descendants = [match for child in getattr(widget, "children", ()) for match in find_visible(child, css)]
    return [widget, *descendants] if f"gda-{css}" in widget._dom_classes else descendants


def get_error_text(dashboard):
    dashboard.state.wait()
    return " ".join(text.text for text in find_visible(dashboard, "problem")).strip()


def test_lesson_list_keeps_current_settings():
    dashboard, course = open_dashboard("tab=lessons&dataset=moons&mu=2")
    assert not course.is_open and (dashboard.state["dataset"], dashboard.state["mu"]) == ("moons", 2)


@pytest.mark.slow
def test_applying_each_step_change_shows_explanation():
    dashboard, course = open_dashboard()
    course.go_forward()
    while course.is_open:
        step = course.step
        if step.question:
            assert (
                not get_error_text(dashboard)
                and course.phase == "predict"
                and not find_visible(dashboard, "lesson-outcome")
            )
            course.submit_prediction(step.answer_index)
            assert not get_error_text(dashboard) and course.phase == "try", step.title
            dashboard.state.apply(step.change)
            assert not get_error_text(dashboard) and course.phase == "explain", step.title
            explanation = find_visible(dashboard, "lesson-explanation")[0].value
            assert "As you predicted" in explanation and PENDING_VALUE not in explanation and "{{" not in explanation
        course.go_forward()


def test_link_restores_step_state():
    dashboard, course = open_dashboard("tab=lessons&lessons.lesson=transfer&lessons.step=2")
    assert (dashboard.state["dataset"], dashboard.state["mu"], course.phase) == ("bands", 0.0001, "predict")
    course.submit_prediction(0)
    dashboard.state.apply({"mu": 0.01})
    reopened, course = open_dashboard(write_link(dashboard.state.settings))
    assert (reopened.state["mu"], course.phase, course.choice_index) == (0.01, "try", 0)
    reopened.state.apply({"mu": 5})  # A value past the goal also completes the task.
    assert (
        not get_error_text(reopened)
        and "Not what you predicted" in find_visible(reopened, "lesson-explanation")[0].value
    )
    course.show_explanation(apply_change=False)
    assert (reopened.state["mu"], course.phase) == (0.0001, "explain")


@pytest.mark.parametrize("query_suffix", ["lesson=nothing", "lesson=transfer&lessons.step=9"])
def test_link_to_missing_step_shows_list_and_error(query_suffix):
    dashboard, _ = open_dashboard(f"tab=lessons&lessons.{query_suffix}")
    assert "There is no step" in get_error_text(dashboard) and find_visible(dashboard, "lesson-tile")


@pytest.mark.parametrize("change", [{"dataset": "moons"}, {"n_neighbors": 4}, {"method": "graph-adapter"}])
def test_external_change_shows_notice_until_restart(change):
    dashboard, course = open_dashboard("tab=lessons&lessons.lesson=transfer&lessons.step=2")
    for changes in ({"tab": "explore"}, change, {"tab": "lessons"}):
        dashboard.state.apply(changes)
    assert get_error_text(dashboard) == EXTERNAL_CHANGES_MESSAGE
    course.restart_step()
    assert not get_error_text(dashboard)


@pytest.mark.parametrize("start_index", range(0, len(AVAILABLE_PLOT_NAMES), 6))
def test_custom_lesson_is_listed_first_and_shows_any_plot(write_lesson, monkeypatch, start_index):
    plots = list(AVAILABLE_PLOT_NAMES[start_index : start_index + 6])
    monkeypatch.setenv(LESSON_PATHS_VARIABLE, str(write_lesson("numbers =", f"plots = {plots}\nnumbers =")))
    dashboard, course = open_dashboard()
    course.go_forward()
    assert not get_error_text(dashboard) and course.lesson.name == "noise"
    assert "&lt;b&gt;" in find_visible(dashboard, "lesson-heading")[0].value
    grid = find_visible(dashboard, "panel-plot-grid")[0]
    contents = [plot.figure["layout"] for plot in find_visible(grid, "plot")]
    contents += [view.description for name in ("canvas-view", "gallery") for view in find_visible(grid, name)]
    assert len(contents) == len(set(plots) - {"inspector", "confusion"}) and all(contents)


def test_invalid_custom_lesson_keeps_built_in_lessons(write_lesson, monkeypatch):
    monkeypatch.setenv(LESSON_PATHS_VARIABLE, str(write_lesson("question", "qestion")))
    dashboard, course = open_dashboard()
    assert "qestion" in get_error_text(dashboard) and "transfer" in course.lessons


def test_every_lesson_plot_name_has_a_panel():
    assert tuple(LESSON_PLOT_PANELS) == LESSON_PLOT_NAMES


def get_explanation(dashboard):
    dashboard.state.wait()
    return find_visible(dashboard, "lesson-explanation")[0].value


def test_explanation_follows_the_interaction_that_a_step_asks_for():
    dashboard, course = open_dashboard("tab=lessons&lessons.lesson=kernels&lessons.step=1")
    course.show_explanation(apply_change=True)
    initial_explanation = get_explanation(dashboard)
    dashboard.state.apply({"selection": "target:7"})
    explanation = get_explanation(dashboard)
    readout = re.search(r'gda-now-kernel_reach">(.*?)<', find_visible(dashboard, "lesson-numbers")[0].value)[1]
    assert explanation != initial_explanation
    assert f'to <b class="gda-number">{readout}</b>' in explanation


def test_explanation_is_withheld_while_its_claims_fail():
    dashboard, course = open_dashboard("tab=lessons&lessons.lesson=frequency&lessons.step=3")
    course.show_explanation(apply_change=True)
    dashboard.state.apply({"vector": 9})
    assert "gda-no-effect" in get_explanation(dashboard)
    find_visible(dashboard, "lesson-toggle")[0].click()
    assert "four times as large" in get_explanation(dashboard)


def test_explanation_gives_the_spread_over_draws():
    dashboard, course = open_dashboard("tab=lessons&lessons.lesson=transfer&lessons.step=1")
    course.show_explanation(apply_change=True)
    tasks = [load_dataset("bands").reveal(2, seed) for seed in range(10)]
    model = SDA(n_components=12, mu=1, alignment="sign")
    errors = [task.error(model.fit(task.target, source=task.source).transduction_) for task in tasks]
    assert f"({min(errors):.0%}–{max(errors):.0%}) after" in get_explanation(dashboard)
