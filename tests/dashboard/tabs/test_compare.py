"""The Compare tab's logic, without a browser."""

import html
import re
import shlex
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from dashboard.tabs.helpers import apply_settings, get_notice, make_disconnected_task, open_tab
from gda_core import Domain, Task, load_dataset
from gda_core.sweep import format_table_csv
from gda_core.sweep.trials import TrialRunner
from gda_dashboard.cli.main import main
from gda_dashboard.model import limits
from gda_dashboard.model.state import State
from gda_dashboard.widgets.plot import Point


@pytest.fixture
def evaluated_trials(monkeypatch):
    trials, evaluate = [], TrialRunner.evaluate
    monkeypatch.setattr(TrialRunner, "evaluate", lambda runner, trial: trials.append(trial) or evaluate(runner, trial))
    return trials


def open_compare_tab(link="", task=None):
    state = State()
    state.open_link(f"dataset=moons&size=60&compare.draws=2&{link}")
    if task:
        state.use_task(task)
    state.wait()
    return open_tab("compare", state)


def click_point(tab, trace, index):
    tab._handle_click(Point(trace, index, 0, 0, None))
    tab.state.wait()


def get_text(tab):
    return html.unescape(re.sub("<[^>]*>", "", " ".join(getattr(child, "value", "") for child in tab.children)))


@pytest.mark.slow
def test_setting_change_refits_only_dependent_trials(evaluated_trials):
    tab = open_compare_tab("compare.methods=sda,poisson&compare.values=4,8")
    for changes, expected in [
        ({}, 8),
        ({"compare.view": "heat map", "n_neighbors": 6, "method": "sda"}, 0),
        ({"mu": 3}, 4),
        ({"compare.draws": 3}, 4),
        ({"labels_per_class": 1}, 12),
    ]:
        apply_settings(tab.state, changes)
        assert len(evaluated_trials) == expected, changes
        evaluated_trials.clear()
    tab.set_visible(False)
    apply_settings(tab.state, {"mu": 5})
    assert not evaluated_trials
    tab.set_visible(True)
    tab.state.wait()
    assert [trial.estimator.mu for trial in evaluated_trials] == [5] * 6


@pytest.mark.slow
@pytest.mark.parametrize(
    "axes",
    [
        "vary=target_fraction&compare.values=0.5,0.8&compare.second=labels_per_class&compare.second_values=1,4",
        "vary=labelled_fraction&compare.values=0.1,0.2&compare.second=update&compare.second_values=",
        "vary=n_components&compare.values=auto,5&compare.second=noise&compare.second_values=0.2,0.4",
    ],
)
def test_clicked_cell_loads_the_run_of_its_first_draw(axes, evaluated_trials):
    tab = open_compare_tab(
        f"noise=0.3&compare.methods=sda-dagl,shuffled-source,graph-adapter&compare.view=heat+map&compare.{axes}"
    )
    apply_settings(tab.state, {"compare.draws": 1})
    evaluated_trials.clear()
    for trace in range(3):
        for row, column in np.ndindex(2, 2):
            click_point(tab, trace, [row, column])
            assert 100 * tab.state.run.errors[-1] == pytest.approx(tab.plot.figure["data"][trace]["z"][row][column])
    assert not evaluated_trials


def test_clicked_baseline_point_loads_the_available_settings():
    tab = open_compare_tab("compare.methods=poisson&compare.values=4,8")
    click_point(tab, 1, 1)
    assert tab.state["n_neighbors"] == 8 and "Poisson learning has no iterations" in tab._preview_caption.text


def test_displayed_command_reproduces_the_table(tmp_path, monkeypatch):
    tab = open_compare_tab(
        "mu=2&seed=4&update=exact&d_min=auto&compare.methods=sda-dagl,graph-adapter&compare.values=6"
    )
    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(get_text(tab).partition("core: gda")[2]), "--jobs", "1"]) == 0
    assert (tmp_path / "sweep.csv").read_bytes() == format_table_csv(tab._results.table)


def test_sweep_over_the_size_or_time_limit_is_rejected(monkeypatch, evaluated_trials):
    tab = open_compare_tab("compare.methods=sda&compare.values=4")
    figure = tab.plot.figure
    monkeypatch.setenv(limits.SHARED_VARIABLE, "1")
    apply_settings(tab.state, {"compare.draws": 1001})
    assert (
        "at most 1,000 at a time" in get_notice(tab)
        and len(evaluated_trials) == 2
        and tab.plot.figure["data"][-1]["y"] == figure["data"][-1]["y"]
    )
    monkeypatch.setenv(limits.MAX_SECONDS_VARIABLE, "0")
    apply_settings(tab.state, {"compare.draws": 1000})
    assert "time limit" in get_notice(tab) and len(evaluated_trials) == 3 and not tab.plot.figure["data"]
    monkeypatch.delenv(limits.MAX_SECONDS_VARIABLE)
    apply_settings(tab.state, {"compare.draws": 3})
    assert get_notice(tab) is None and tab.plot.figure["data"]


@pytest.mark.slow
@pytest.mark.slow
def test_clicked_point_keeps_the_hand_labels_of_own_data():
    tab = open_compare_tab("compare.methods=sda&compare.values=4,8", load_dataset("moons", size=60).reveal(3))
    state, node = tab.state, int(np.argmin(tab.state.run.target.known))
    assert state.set_labels({node: 1})
    state.wait()
    click_point(tab, len(tab.plot.figure["data"]) - 1, 1)
    assert (state.run.method, state["n_neighbors"]) == ("sda", 8)
    assert state.hand_labels == {node: 1} and state.run.task.target.y[node] == 1


def test_title_names_the_held_out_estimate_without_truth():
    task = replace(load_dataset("moons", size=60).reveal(6), name="<b>mine</b>", truth=None)
    title = open_compare_tab(task=task).plot.figure["layout"]["title"]["text"]
    assert "estimated on held-out labels" in title and "&lt;b&gt;mine" in title


def test_network_is_not_swept_over_n_neighbors():
    graph, classes = nx.barbell_graph(10, 0), [0] * 10 + [1] * 10
    tab = open_compare_tab(task=Task("network", Domain(graph=graph, y=classes), Domain(graph=graph), classes))
    assert tab.plot.figure["layout"]["xaxis"]["ticktext"] == ["SDA", "SDA-DAGL", "Poisson learning"]


@pytest.mark.slow
def test_parameter_that_cannot_be_varied_is_explained():
    tab = open_compare_tab("compare.methods=sda", make_disconnected_task())
    assert "K is not varied. A network's own edges are its starting graph" in get_text(tab)
    tab = open_compare_tab("compare.methods=sda&compare.vary=w_min&compare.values=0.1,0.2")
    assert "W^min is not varied. Neither this data set nor any of these methods" in get_text(tab)
