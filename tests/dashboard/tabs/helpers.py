"""Helpers that drive the dashboard's tabs without a browser."""

import networkx as nx
import numpy as np
import pandas as pd

from gda_core import Domain, Task, load_dataset
from gda_core.io.files import File
from gda_dashboard import Dashboard
from gda_dashboard.model.state import State
from gda_dashboard.tabs import make_panel
from gda_dashboard.widgets.transfer import Download, Upload


def open_tab(name, state=None):
    tab = make_panel(name, state or State())
    tab.set_visible(True)
    tab.state.wait()
    return tab


def apply_settings(state, changes):
    assert state.apply(changes)
    state.wait()


def make_state(task):
    state = State()
    assert state.use_task(task)
    state.wait()
    return state


def iter_widgets(widget, include_hidden=False):
    if include_hidden or "gda-gone" not in widget._dom_classes:
        yield widget
        for child in getattr(widget, "children", ()):
            yield from iter_widgets(child, include_hidden)


def get_html(tab, include_hidden=False):
    return " ".join(widget.value for widget in iter_widgets(tab, include_hidden) if "gda-text" in widget._dom_classes)


def get_figures(tab):
    return [widget.figure for widget in iter_widgets(tab) if hasattr(widget, "figure")]


def get_notice(tab):
    """Return the HTML of the error notice of `tab`, or None if it shows none."""
    return next((widget.value for widget in iter_widgets(tab) if widget is tab._notice), None)


def assert_figures_drawn(tab):
    assert get_notice(tab) is None
    assert len(get_figures(tab)) >= 2
    assert all(figure["data"] for figure in get_figures(tab))


def make_disconnected_task():
    graph = nx.disjoint_union_all([nx.karate_club_graph(), nx.path_graph(3), nx.empty_graph(2)])
    clubs = [graph.nodes[node].get("club") for node in graph]
    return Task("network", Domain(graph=graph, y=clubs), Domain(graph=graph), clubs)


def make_task_without_truth():
    task = load_dataset("moons", size=100).reveal(2)
    return Task("no truth", task.source, task.target)


def make_fully_labelled_task():
    task = load_dataset("moons", size=60)
    return Task("all known", task.source, task.target.with_labels(task.truth), task.truth)


def make_csv_file(filename, domain_name, label_column="label", labels_per_class=None):
    """Create a table whose column and class names contain markup and a spreadsheet formula."""
    moons = load_dataset("moons", size=80)
    codes = np.unique(moons.source.y if domain_name == "source" else moons.truth, return_inverse=True)[1]
    frame = pd.DataFrame(getattr(moons, domain_name).X[:, :2], columns=["a", "<i>b</i>"])
    frame[label_column] = np.array(["<b>x</b>", "=1+1"], object)[codes]
    if labels_per_class:
        frame.loc[frame.groupby(label_column).cumcount() >= labels_per_class, label_column] = None
    frame.insert(0, "id", [f"{index:04d}" for index in range(len(frame))])
    return File(filename, frame.to_csv(index=False).encode())


class DashboardDriver:
    """A whole dashboard, whose widgets are found by their CSS class without the "gda-" prefix."""

    def __init__(self):
        self.app = Dashboard()
        self.state = self.app.state

    def show_tab(self, name):
        apply_settings(self.state, {"tab": name})
        return self.app.tabs[name]

    def find_widget(self, tab_name, css_class):
        widgets = iter_widgets(self.show_tab(tab_name), include_hidden=True)
        return next(widget for widget in widgets if f"gda-{css_class}" in widget._dom_classes)

    def get_html(self, tab_name):
        return get_html(self.show_tab(tab_name), include_hidden=True)

    def upload_files(self, css_class, *files, tab_name="my-data"):
        widget = self.find_widget(tab_name, css_class)
        assert isinstance(widget, Upload)
        message = {"event": "files", "names": [file.name for file in files]}
        widget._handle_custom_msg(message, [memoryview(file.content) for file in files])
        self.state.wait()

    def download_file(self, name):
        widget = self.find_widget("export", f"download-{name}")
        assert isinstance(widget, Download)
        return widget._prepare()[1]()

    def run_uploaded_task(self):
        self.find_widget("my-data", "run-own").click()
        self.state.wait()
        assert self.state.last_error is None and self.state["tab"] == "explore"
