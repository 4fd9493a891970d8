"""`show` and `plot_graphs` on built-in data, and on a user's data that has no positions."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from sklearn.datasets import make_blobs
from sklearn.semi_supervised import LabelSpreading

from dashboard.widgets.frame_helpers import read_buffer
from gda_core import SDADAGL, Domain, GraphAdapter, InputError, Task
from gda_core.baselines import PoissonLearning
from gda_dashboard import plot_graphs, show, theme

CLASS_NAMES = np.array(["$\\bad{$", "<b>x</b>", "cat"])


@pytest.fixture(scope="module")
def task():
    X, codes = make_blobs(160, n_features=7, centers=3, cluster_std=6, random_state=0)
    return Task("mine", Domain(X[:80], CLASS_NAMES[codes[:80]]), Domain(X[80:]), CLASS_NAMES[codes[80:]]).reveal(2)


@pytest.fixture(scope="module")
def model(task):
    return SDADAGL(max_iter=3).fit(task.target, source=task.source)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def list_expected_colours(labels):
    return [theme.get_class_colour(code) for code in np.searchsorted(CLASS_NAMES, labels)]


def list_drawn_colours(view):
    palette = read_buffer(view, view.description["palette"]).reshape(-1, 3)
    return [to_hex(colour / 255) for colour in palette[read_buffer(view, view.description["colours"])]]


@pytest.mark.parametrize("estimator", [SDADAGL(max_iter=2), GraphAdapter(), PoissonLearning()], ids=type)
def test_player_and_figure_show_the_predictions_of_any_model(task, estimator):
    estimator.fit(task.target, source=task.source)
    expected = list_expected_colours(estimator.transduction_)
    player = show(estimator, task, gallery=True)
    for layout in ("data", "spectral"):
        player.node_layout = layout
        assert list_drawn_colours(player._views["target"]) == expected
    assert len(player._gallery.description["vectors"]) >= 8
    nodes = plot_graphs(estimator, task).axes[1].collections[2]
    assert [to_hex(colour) for colour in nodes.get_facecolors()] == expected


def test_player_shows_a_scikit_learn_estimator(task):
    codes = np.where(task.target.known, np.searchsorted(CLASS_NAMES, task.truth), -1)
    coded = Task(
        "codes", Domain(task.source.X, np.searchsorted(CLASS_NAMES, task.source.y)), Domain(task.target.X, codes)
    )
    estimator = LabelSpreading(kernel="knn").fit(coded.target.X, codes)
    expected = list_expected_colours(CLASS_NAMES[estimator.transduction_])
    assert list_drawn_colours(show(estimator, coded)._views["target"]) == expected


def test_selection_is_readable_and_writable(task, model):
    player, observed = show(model, task), []
    view = player._views["target"]
    player.observe(lambda change: observed.append(change["new"]), "selected_nodes")
    for message in (
        {"event": "lasso", "nodes": [9, 3]},
        {"event": "lasso", "nodes": [80]},
        {"event": "click", "nodes": [5]},
    ):
        view._handle_custom_msg(message, [])
    assert observed == [[3, 9], [5]] and player.selection == ("target", 5, None)
    player.selected_nodes = task.target.known
    assert view.lasso_nodes.tolist() == np.flatnonzero(task.target.known).tolist()
    player.iteration = 0
    assert list_drawn_colours(view) == list_expected_colours(model.classes_[model.history_[0].target.predicted])


def test_figure_has_a_panel_per_iteration_with_its_edges(task, model, tmp_path):
    figure = plot_graphs(model, task, iterations=[0, -1], domains="target")
    drawn_counts = [len(axes.collections[0].get_segments()) for axes in figure.axes]
    assert drawn_counts == [model.history_[index].target.graph.n_edges for index in (0, -1)]
    figure.savefig(tmp_path / "figure.pdf")  # Fails if a class name is parsed as a formula.


@pytest.mark.parametrize("function", [show, plot_graphs])
def test_invalid_arguments_raise(task, model, function):
    for arguments, options, message in [
        ((SDADAGL(), task), {}, "must be a fitted estimator"),
        ((model, task.target), {}, "task must be a Task"),
        ((model, task.reveal(2, seed=5)), {}, "differ in which target nodes are labelled"),
        ((model, task), {"layout": "circle"}, "layout"),
    ]:
        with pytest.raises(InputError, match=message):
            function(*arguments, **options)
    with pytest.raises(InputError, match="from 0 to 3, not 4"):
        plot_graphs(model, task, iterations=4)
