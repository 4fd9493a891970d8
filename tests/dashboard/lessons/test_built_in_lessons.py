"""Every effect that a built-in lesson describes occurs."""

import numpy as np
import pytest

from gda_core import SDA, load_dataset
from gda_core.diagnostics.nodal_domains import compute_fiedler_order, count_nodal_domains
from gda_core.graphs.graph import Graph
from gda_dashboard.figures.lessons import make_vector_signal_figure
from gda_dashboard.lessons.check import check_step
from gda_dashboard.lessons.measures import compute_value
from gda_dashboard.lessons.reader import load_built_in_lessons
from gda_dashboard.lessons.scene import solve_step
from gda_dashboard.tabs.lessons.plots import iter_curve_figures

STEPS = {
    f"{lesson.name}-{number}": step for lesson in load_built_in_lessons() for number, step in enumerate(lesson.steps, 1)
}
QUESTION_STEPS = {name: step for name, step in STEPS.items() if step.question}


def compute_curve(name):
    *_, figure = iter_curve_figures(STEPS[name])
    return dict(zip(figure["data"][0]["x"], figure["data"][0]["y"], strict=True))


def test_lessons_last_51_minutes_and_each_has_a_question():
    assert sum(lesson.minutes for lesson in load_built_in_lessons()) == 51
    assert all(any(step.question for step in lesson.steps) for lesson in load_built_in_lessons())


@pytest.mark.parametrize("step", QUESTION_STEPS.values(), ids=QUESTION_STEPS)
def test_step_claims_hold(step):
    assert step.change and step.task and step.explanation and step.claims
    assert [result.text for result in check_step(step) if not result.holds] == []


def test_displayed_error_matches_estimator():
    task = load_dataset("bands").reveal(2, seed=0)
    model = SDA(n_components=12, mu=1, alignment="sign").fit(task.target, source=task.source)
    unlabelled = ~task.target.known
    misclassified = model.transduction_[unlabelled] != task.truth[unlabelled]
    assert compute_value("after.error", solve_step(STEPS["transfer-1"])) == pytest.approx(misclassified.mean())


def test_sign_alignment_flips_inverted_vector():
    def compute_similarity(scene):
        source, target = make_vector_signal_figure(scene.run, 0, scene.vector_number)["data"]
        return np.corrcoef(source["y"], target["y"])[0, 1]

    scenes = solve_step(STEPS["alignment-1"])
    assert compute_similarity(scenes["before"]) < -0.9 and compute_similarity(scenes["after"]) > 0.9


def test_rotation_aligns_class_means_of_vector():
    def compute_similarity(scene):
        domains = (scene.source, scene.run.source), (scene.target, scene.run.target)
        means = [
            np.bincount(nodes.classes, state.aligned_basis[:, scene.vector_number - 1]) for state, nodes in domains
        ]
        return means[0] @ means[1] / np.linalg.norm(means[0]) / np.linalg.norm(means[1])

    scenes = solve_step(STEPS["alignment-2"])
    assert compute_similarity(scenes["before"]) < 0.8 and compute_similarity(scenes["after"]) > 0.95


def test_curves_match_lesson_text():
    error_by_n_components, error_by_n_neighbors = compute_curve("smooth-labels-1"), compute_curve("sparse-and-dense-1")
    assert error_by_n_components[6] > 0.25 and error_by_n_components[7] < 0.1
    assert error_by_n_neighbors[2] > error_by_n_neighbors[10] < error_by_n_neighbors[40]


def test_fiedler_order_recovers_path_graph_order():
    path = np.random.default_rng(0).permutation(30)
    weights = np.zeros((30, 30))
    weights[path[:-1], path[1:]] = 1
    graph, path_index = Graph.from_matrix(weights + weights.T), np.argsort(path)
    assert compute_fiedler_order(graph, (path_index < 10).astype(int)).tolist() == path.tolist()
    assert compute_fiedler_order(graph, (path_index > 10).astype(int)).tolist() == path[::-1].tolist()
    assert count_nodal_domains(graph, np.cos(3 * np.pi * (path_index + 0.5) / 30)) == 4
