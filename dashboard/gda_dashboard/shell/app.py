"""The page layout: the tab bar, the side bar, the play bar and the open tab."""

import ipywidgets

from gda_dashboard.compilation import compile_all
from gda_dashboard.model.state import State
from gda_dashboard.model.worker import format_error
from gda_dashboard.panel import Panel
from gda_dashboard.shell.header import Header
from gda_dashboard.shell.readouts import Readouts
from gda_dashboard.shell.sidebar import Sidebar
from gda_dashboard.shell.status import StatusLine
from gda_dashboard.shell.storage import Storage
from gda_dashboard.tabs import make_panel
from gda_dashboard.widgets.containers import Text, make_box, set_class


class Dashboard(ipywidgets.Box):
    """The dashboard as a Jupyter widget.

    Display it as the last expression of a notebook cell. The ``gda`` command serves the same widget as a web page.

    Parameters
    ----------
    state : State, default=None
        The settings and run to display. None creates a new state and solves the default data set.

    Attributes
    ----------
    state : State
        ``state.apply(changes)`` changes settings, ``state.wait()`` blocks until the run is solved, and ``state.run``
        is the result: ``run.errors`` is the target error rate by iteration, and ``run.model`` the fitted estimator.
    tabs : dict of str to Panel
        The tabs opened so far, by name.

    Examples
    --------
    >>> from gda_dashboard import Dashboard
    >>> dashboard = Dashboard()
    >>> dashboard.state.apply({"dataset": "moons", "max_iter": 2})
    True
    >>> dashboard.state.wait()
    >>> len(dashboard.state.run.errors)
    3
    """

    def __init__(self, state: State | None = None) -> None:
        super().__init__(_dom_classes=["gda-app"])
        compile_all()  # Avoids JIT latency on the first interaction. A server has already done it.
        self.state = state or State()
        self.tabs: dict[str, Panel] = {}
        self._sidebar = Sidebar(self.state)
        self._run_bar = [make_panel("timeline", self.state), Readouts(self.state)]
        self._banner = Text(css="gda-problem gda-banner")
        self._tab_container = make_box("gda-pages")
        storage = Storage(self.state)
        main = make_box(
            "gda-main",
            storage.banner,
            self._banner,
            make_box("gda-run-bar", *self._run_bar),
            self._tab_container,
            StatusLine(self.state),
        )
        self.children = (
            make_box("gda-top-bar", Header(self.state), storage),
            make_box("gda-body", self._sidebar, main),
        )
        self.state.watch(self._open_tab, "tab", "projector", "hide")
        self.state.watch(self._update_error_banner, "last_error", "tab", "hide")
        self._open_tab()

    def _open_tab(self) -> None:
        name = self.state["tab"]
        try:
            if name not in self.tabs:
                self.tabs[name] = make_panel(name, self.state)
                self._tab_container.children += (self.tabs[name],)
            for tab_name, tab in self.tabs.items():
                set_class(tab, "gda-gone", tab_name != name)
                tab.set_visible(tab_name == name)
        except Exception as error:
            self.state.show_error(format_error(error))
            return
        tab, hidden = self.tabs[name], self.state.hidden
        for panel in self._run_bar:
            is_visible = tab.timeline and panel.name not in hidden
            set_class(panel, "gda-gone", not is_visible)
            panel.set_visible(is_visible)
        set_class(self._sidebar, "gda-gone", not tab.sidebar or "sidebar" in hidden)
        set_class(self, "gda-without-run", not tab.timeline)
        set_class(self, "gda-large", self.state["projector"])
        self.state.update(hover=None)

    def _update_error_banner(self) -> None:
        error = self.state.last_error
        self._banner.text = error.message if error and not self._sidebar.has_visible_control(error.setting) else ""
