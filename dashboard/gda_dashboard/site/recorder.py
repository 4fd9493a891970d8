"""Record the dashboard's widget tree at every setting that its buttons and a grid of control values can reach."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import ipywidgets

from gda_core.errors import InputError
from gda_dashboard.lessons.course import GUESS, LESSON, STEP
from gda_dashboard.lessons.lesson import Lesson
from gda_dashboard.model.links import write_link
from gda_dashboard.model.settings import PACE, Selection, Settings
from gda_dashboard.model.state import State
from gda_dashboard.shell.app import Dashboard
from gda_dashboard.shell.storage import Storage
from gda_dashboard.site.bundle import Bundle, convert_formulas, unpack_chunks
from gda_dashboard.site.grid import MAX_STAGE_POSITIONS, SELECTION_PLOT_NAMES, Grid, make_step_grid, sample_nodes
from gda_dashboard.site.patches import Node, make_page_patch
from gda_dashboard.tabs.lessons.tab import LessonsTab
from gda_dashboard.tabs.timeline import Timeline
from gda_dashboard.widgets.controls import SettingControl
from gda_dashboard.widgets.graph_plot import GraphPlot
from gda_dashboard.widgets.player.frames import FrameWidget
from gda_dashboard.widgets.player.gallery import GalleryView
from gda_dashboard.widgets.serialization import WidgetSerializer

MAX_PAGE_COUNT = 20_000

Actions = dict[tuple[int, str], Callable[[], object]]
"""The inputs of a page, by the widget's identifier and the text that it sends."""


class PageId(NamedTuple):
    """The name of a page's bundle, and the page's index in it."""

    bundle: str
    position: int


class _PreviewState(State):
    """A state that can report which settings an action would lead to, without solving them."""

    _previewed: list[Settings] | None = None

    def apply(self, changes: Mapping[str, Any], reset: bool = False) -> bool:
        if self._previewed is None:
            return super().apply(changes, reset)
        settings = self.settings
        if reset:
            # The pace outlasts a reset, which would duplicate every later page.
            settings = replace(settings, overrides={k: v for k, v in settings.overrides.items() if k != PACE.name})
        self._previewed.append(settings.with_changes(changes, reset=reset))
        return True

    def preview_action(self, action: Callable[[], object]) -> Settings | None:
        """Call `action`, and return the settings that it tried to apply, if any."""
        previewed: list[Settings] = []
        self._previewed = previewed
        try:
            action()
        finally:
            self._previewed = None
        return previewed[-1] if previewed else None

    def show_settings(self, settings: Settings) -> None:
        """Apply `settings` and wait for every panel."""
        names = settings.overrides.keys() | settings.tab_parameters.keys() | {"dataset", PACE.name}
        self.apply({name: value for name, value in settings.values.items() if name in names}, reset=True)
        self.wait()
        self.shuffled_source.wait()


class Recorder:
    """Record `lessons`, and the Explore tab on `explore_grid`.

    The transitions between pages come from the widgets' own callbacks, so the site has no logic of its own.
    """

    def __init__(self, lessons: Sequence[Lesson], explore_grid: Grid) -> None:
        self.bundles: dict[str, Bundle] = {}
        self.page_ids: dict[str, PageId] = {}
        self.serializer = WidgetSerializer()
        self._explore_grid, self._get_step_grid = explore_grid, cache(make_step_grid)
        self._pending: dict[PageId, Settings] = {}
        self._bundle_names: dict[object, str] = {}
        self._page_ids_by_overrides: dict[object, PageId] = {}
        self._patches_by_link: dict[str, Any] = {}
        self._state = _PreviewState()
        self._dashboard = Dashboard(self._state)
        self._state.apply({"tab": "lessons"})
        lessons_tab = self._dashboard.tabs["lessons"]
        assert isinstance(lessons_tab, LessonsTab)
        lessons_tab.show_lessons(lessons)
        self._course, self._list_settings = lessons_tab.course, self._state.settings
        self.entry_pages = {
            "lessons": self._add_page(self._list_settings),
            "explore": self._add_page(self._list_settings.with_changes({"tab": "explore"})),
        }

    def iter_record(self) -> Iterator[PageId]:
        """Record every reachable page, and yield each one's identifier."""
        page_id = next(iter(self._pending))
        while self._pending:
            # Prefer the pages that need no other step or run.
            run_values = self._state.settings.run_values
            same_bundle = [other for other in self._pending if other.bundle == page_id.bundle]
            same_run = (other for other in same_bundle if self._pending[other].run_values == run_values)
            page_id = next(same_run, None) or next(iter(same_bundle or self._pending))
            self._state.show_settings(self._pending.pop(page_id))
            bundle = self.bundles[page_id.bundle]
            bundle.pages[page_id.position] = self._record_page(bundle)
            yield page_id

    def _record_page(self, bundle: Bundle) -> dict[str, Any]:
        """Return the displayed page, with its values pooled in `bundle`, and queue the pages that it leads to."""
        actions: Actions = {}
        vector_actions: Actions = {}
        root = self._serialize_subtree(self._dashboard, actions, vector_actions)
        next_settings = {key: self._state.preview_action(action) for key, action in actions.items()}
        vector_settings = {key: self._state.preview_action(action) for key, action in vector_actions.items()}
        patches = self._record_patches(bundle, root, vector_settings) if vector_settings else None
        transitions: dict[int, dict[str, PageId]] = {}
        for (widget_id, text), settings in (next_settings if patches else next_settings | vector_settings).items():
            if settings:
                transitions.setdefault(widget_id, {})[text] = self._get_page_id(settings)
        return {"root": bundle.pool_value(root), "transitions": bundle.pool_value(transitions), "patches": patches}

    def _record_patches(self, bundle: Bundle, root: Node, vector_settings: Mapping[tuple[int, str], Any]) -> Any:
        """Return the pooled patches of the displayed page `root` by vector, or None if each vector needs a page."""
        settings = self._state.settings
        link = write_link(settings.with_changes({"iteration": None, "stage": "labels", GUESS: 0}))
        if link not in self._patches_by_link:
            self._patches_by_link[link], patches = None, {}
            # A page that already has an enlarged vector must lead to one that has none.
            if settings.values["colour"] == "vector":
                return None
            for (_, vector), enlarged_settings in vector_settings.items():
                self._state.show_settings(enlarged_settings)
                patches[vector] = make_page_patch(root, self._serialize_subtree(self._dashboard, {}, {}))
                if patches[vector] is None:
                    return None
            self._patches_by_link[link] = bundle.pool_value(patches)
        return self._patches_by_link[link]

    def _get_page_id(self, settings: Settings) -> PageId:
        # Many transitions lead to each page, and writing its link is slow.
        key = settings.dataset, frozenset(settings.overrides.items())
        if key not in self._page_ids_by_overrides:
            self._page_ids_by_overrides[key] = self._add_page(settings)
        return self._page_ids_by_overrides[key]

    def _add_page(self, settings: Settings) -> PageId:
        values = settings.values
        if values["tab"] == "explore":
            bundle_key: object = (*settings.run_values.items(), values["layout"])
        elif values[LESSON]:
            bundle_key = values[LESSON], values[STEP]
        else:
            bundle_key, settings = None, self._list_settings
        if (link := write_link(settings)) not in self.page_ids:
            if len(self.page_ids) == MAX_PAGE_COUNT:
                raise InputError(
                    f"The site would have more than {MAX_PAGE_COUNT:,} pages. Use fewer controls per step."
                )
            name = self._bundle_names.setdefault(bundle_key, str(len(self._bundle_names)))
            pages = self.bundles.setdefault(name, Bundle()).pages
            self.page_ids[link] = PageId(name, len(pages))
            pages.append(None)
            self._pending[self.page_ids[link]] = settings
        return self.page_ids[link]

    def _serialize_subtree(self, widget: Any, actions: Actions, vector_actions: Actions) -> Any:
        """Return the visible tree under `widget`, without the inputs that have no page.

        Add the clicks on basis vectors to `vector_actions`, and the other inputs to `actions`.
        """
        is_lesson = self._state["tab"] == "lessons"
        # A lesson's only tool bar is the inspector's. It labels nodes, and each set of labels would need a run.
        is_omitted = "gda-toolbar" in widget._dom_classes if is_lesson else isinstance(widget, ipywidgets.Button)
        if is_omitted or isinstance(widget, Storage) or "gda-gone" in widget._dom_classes:
            self.serializer.add_style(widget)
            return None
        node = self.serializer.serialize_widget(widget)
        widget_id, state = node["id"], node["state"]
        if isinstance(widget, ipywidgets.Box):
            actions |= self._list_player_actions(widget)
            children = (self._serialize_subtree(child, actions, vector_actions) for child in widget.children)
            node["children"] = [child for child in children if child]
            if not node["children"] and "gda-group" in widget._dom_classes:
                return None
        elif isinstance(widget, ipywidgets.Button) and not widget.disabled:
            actions[widget_id, ""] = widget.click
        elif isinstance(widget, ipywidgets.HTMLMath):
            state["value"] = convert_formulas(widget.value)
        elif isinstance(widget, FrameWidget):
            node["state"] = unpack_chunks(state)
            if isinstance(widget, GalleryView) and widget.description:
                for vector in widget.description["vectors"]:
                    vector_actions[widget_id, str(vector)] = partial(widget.on_click, vector)
        elif isinstance(widget, SettingControl):
            grid = self._get_step_grid(self._course.step) if is_lesson else self._explore_grid
            if widget.name not in grid:
                return None
            texts = grid[widget.name]
            actions |= {(widget_id, text): partial(widget.enter_text, text) for text in texts}
            if options := state["_view"]["input"].get("options"):
                view = state["_view"]
                state["_view"] = view | {"input": view["input"] | {"options": [o for o in options if o[0] in texts]}}
        return node

    def _list_player_actions(self, box: ipywidgets.Box) -> Actions:
        """Return the inputs of `box` if it is the play bar, or a target graph in a step that shows the selection."""
        state = self._state
        if isinstance(box, Timeline):
            count, bar_id = len(box.bar._bar["positions"]), self.serializer.get_widget_id(box.bar)
            indices = range(min(count, MAX_STAGE_POSITIONS) if state["by_stage"] else count)
            return {(bar_id, str(index)): partial(box.seek_position, index) for index in indices}
        is_lesson_graph = isinstance(box, GraphPlot) and box.domain_name == "target" and state["tab"] == "lessons"
        if is_lesson_graph and SELECTION_PLOT_NAMES.intersection(self._course.step.plots):
            selections = {str(node): Selection("target", node) for node in sample_nodes(state.run.target.positions)}
            view_id = self.serializer.get_widget_id(box.view)
            return {(view_id, text): partial(state.select, item) for text, item in (selections | {"": None}).items()}
        return {}
