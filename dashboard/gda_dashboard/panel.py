"""The base classes of tabs and plots. A panel is built when it is first shown, and is not drawn while hidden."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import ipywidgets

from gda_core.parameters import Parameter
from gda_dashboard.model.state import State
from gda_dashboard.model.worker import Worker, format_error
from gda_dashboard.theme import Figure
from gda_dashboard.widgets.containers import Text, set_class
from gda_dashboard.widgets.controls import SettingControl
from gda_dashboard.widgets.plot import Plot, Point


class Panel(ipywidgets.VBox):
    """A part of the page that is redrawn when the state changes.

    A subclass implements `build` and `draw`, and lists in `watches` the topics that `draw` depends on.

    Parameters
    ----------
    state : State
        The page's settings and current run.
    panel_factory : callable, default=None
        ``panel_factory(name, state)`` creates the panels that `embed` returns. `gda_dashboard.tabs.make_panel`
        passes itself. With None, the panel cannot embed others.

    Attributes
    ----------
    name : str
        The suffix of the CSS class ``gda-panel-NAME``, and the prefix of the panel's own settings in a link.
    watches : tuple of str, default=("run", "position")
        The topics that trigger `draw`: names of settings, or topics listed in the docstring of `State`.
    sidebar, timeline : bool, default=True
        For a tab, whether the side bar and the play bar are displayed with it.
    visible : bool
        Whether the panel and all panels that embed it are shown.
    worker : Worker
        Runs the panel's slow jobs in a background thread, and displays their errors in the panel.

    Examples
    --------
    >>> from ipywidgets import Label
    >>> from gda_dashboard.model.state import State
    >>> class IterationLabel(Panel):
    ...     def build(self):
    ...         self.label = Label()
    ...         return [self.label]
    ...
    ...     def draw(self):
    ...         self.label.value = f"Iteration {self.state.iteration}"
    >>> panel = IterationLabel(State())
    >>> panel.set_visible(True)
    >>> panel.state.apply({"iteration": 3})
    True
    >>> panel.label.value
    'Iteration 3'
    """

    name: ClassVar[str] = "panel"
    watches: ClassVar[tuple[str, ...]] = ("run", "position")
    sidebar: ClassVar[bool] = True
    timeline: ClassVar[bool] = True

    def __init__(self, state: State, panel_factory: "Callable[[str, State], Panel] | None" = None) -> None:
        super().__init__(_dom_classes=["gda-panel", f"gda-panel-{self.name}"])
        self.state = state
        self.visible = False
        self._panel_factory = panel_factory
        self._requested_visibility = False
        self._built = False
        self._stale = True
        self._draw_failed = False
        self._parent: Panel | None = None
        self._embedded: dict[str, Panel] = {}
        self._notice: Text | None = None
        self._topics: set[str] = set()
        self._watch_topics(*self.watches)

    def build(self) -> Sequence[ipywidgets.Widget]:
        """Create the child widgets. This is called once, when the panel is first shown.

        Returns
        -------
        sequence of ipywidgets.Widget
            The children, from top to bottom.
        """
        raise NotImplementedError

    def draw(self) -> None:
        """Update the child widgets from the state."""

    def set_visible(self, visible: bool) -> None:
        """Record whether the panel is shown, and draw it if the state changed while it was hidden.

        Parameters
        ----------
        visible : bool
            Whether the panel is on screen. The value propagates to embedded panels.
        """
        self._requested_visibility = visible
        self.visible = visible and (self._parent is None or self._parent.visible)
        if self.visible and not self._built:
            self.children = tuple(self.build())
            self._built = True
        if self._stale:
            self.refresh()
        for panel in list(self._embedded.values()):
            panel.set_visible(panel._requested_visibility)

    def refresh(self) -> None:
        """Call `draw` now if the panel is visible, or else when it becomes visible."""
        self._stale = not (self.visible and self._built)
        if self._stale:
            return
        if self._draw_failed:
            self.show_notice("")
        try:
            self.draw()
        except Exception as error:
            self.show_notice(format_error(error))
            self._draw_failed = True

    def show_notice(self, text: str) -> None:
        """Display an error message at the top of the panel.

        Parameters
        ----------
        text : str
            The message, as plain text. An empty string removes the message.
        """
        self._draw_failed = False
        if self._notice is None:
            # The notice is the last child and is displayed first, so that adding it does not re-create the other views.
            self._notice = Text(css="gda-problem")
            self._notice.layout.order = "-1"
        self._notice.text = text
        content = tuple(child for child in self.children if child is not self._notice)
        self.children = (*content, self._notice) if text else content

    def embed(self, name: str) -> "Panel":
        """Return a registered panel for use as a child of this one.

        Parameters
        ----------
        name : str
            A key of `gda_dashboard.tabs.PANELS`.

        Returns
        -------
        Panel
            The embedded panel, which is created on the first call. It is visible whenever this panel is.
        """
        if name not in self._embedded:
            if self._panel_factory is None:
                raise RuntimeError(
                    f"{type(self).__name__} cannot embed {name!r} because its panel_factory is None. "
                    "Create it with gda_dashboard.tabs.make_panel, or pass panel_factory=make_panel."
                )
            self._embedded[name] = self._panel_factory(name, self.state)
            self._embedded[name]._parent = self
        self._embedded[name].set_visible(True)
        return self._embedded[name]

    def toggle_embedded(self, container: ipywidgets.Box, name: str, visible: bool) -> None:
        """Show or hide a registered panel, creating it when it is first shown.

        Parameters
        ----------
        container : ipywidgets.Box
            The row or column to which the panel is appended.
        name : str
            A key of `gda_dashboard.tabs.PANELS`.
        visible : bool
            Whether to show the panel.
        """
        if visible or name in self._embedded:
            panel = self._embedded.get(name) or self.embed(name)
            if panel not in container.children:
                container.children += (panel,)
            set_class(panel, "gda-gone", not visible)
            panel.set_visible(visible)

    def control(self, parameter: Parameter) -> SettingControl:
        """Create a control for a setting of this panel.

        Parameters
        ----------
        parameter : Parameter
            The declaration of the setting. Links store its value as ``PANEL.PARAMETER``, and a change calls `draw`.

        Returns
        -------
        SettingControl
            A widget bound to the setting.
        """
        return SettingControl(self.state, self._declare(parameter))

    def get_value(self, parameter: Parameter) -> Any:
        """Return the current value of a setting of this panel.

        Parameters
        ----------
        parameter : Parameter
            The declaration of the setting, as passed to `control`.

        Returns
        -------
        object
            The value that the user or a link set, or else the default.
        """
        return self.state[self._declare(parameter)]

    @cached_property
    def worker(self) -> Worker:
        """The panel's background worker."""
        return self.state.create_worker(lambda error: self.show_notice(format_error(error)))

    def _declare(self, parameter: Parameter) -> str:
        name = f"{self.name}.{parameter.name}"
        if name not in self._topics:
            self.state.declare(name, parameter)
            self._watch_topics(name)
        return name

    def _watch_topics(self, *topics: str) -> None:
        self._topics.update(topics)
        self.state.unwatch(self.refresh)
        self.state.watch(self.refresh, *self._topics)


class FigurePanel(Panel):
    """A panel that consists of one plot.

    A subclass implements `figure`, and optionally `handle_click`.

    Parameters
    ----------
    state : State
        The page's settings and current run.
    panel_factory : callable, default=None
        Creates embedded panels, as in `Panel`.

    Attributes
    ----------
    plot : Plot
        The plot widget. It exists once the panel has been shown.

    Examples
    --------
    >>> from gda_dashboard.model.state import State
    >>> class ErrorCurve(FigurePanel):
    ...     name = "error-curve"
    ...
    ...     def figure(self):
    ...         return {"data": [{"type": "scatter", "y": self.state.run.errors}], "layout": {}}
    >>> panel = ErrorCurve(State())
    >>> panel.set_visible(True)
    >>> len(panel.plot.figure["data"][0]["y"])
    11
    """

    def figure(self) -> Figure:
        """Compute the figure for the current state.

        Returns
        -------
        dict
            A plotly figure with the keys "data" and "layout". Values may be NumPy arrays.
        """
        raise NotImplementedError

    def handle_click(self, point: Point) -> None:
        """Handle a click on the plot. The default does nothing.

        Parameters
        ----------
        point : Point
            The clicked position. Its `trace` is None if no data point was hit.
        """

    def make_plot(self) -> Any:
        """Create the plot widget.

        Returns
        -------
        Plot
            A widget that passes clicks to `handle_click`.
        """
        return Plot(on_click=self.handle_click, name=self.name)

    def build(self) -> Sequence[ipywidgets.Widget]:
        """Create `plot`.

        Returns
        -------
        list of ipywidgets.Widget
            The plot, as the only child.
        """
        self.add_class("gda-figure")
        self.plot = self.make_plot()
        return [self.plot]

    def draw(self) -> None:
        """Display the result of `figure`."""
        self.plot.show(self.figure())
