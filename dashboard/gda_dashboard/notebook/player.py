"""The graph player as a standalone notebook widget."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets
import numpy as np
import traitlets

from gda_core.data.task import Task
from gda_dashboard.assets import read_asset
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.gallery import encode_gallery
from gda_dashboard.figures.scene_encoding import Frame, add_node_cards, encode_scene
from gda_dashboard.model.fitted import make_fitted_run
from gda_dashboard.model.position import list_positions
from gda_dashboard.model.settings import COLOUR, LAYOUT, VECTOR, Selection
from gda_dashboard.widgets.containers import make_box
from gda_dashboard.widgets.player.frames import FrameCache, FrameWidget
from gda_dashboard.widgets.player.gallery import GalleryView
from gda_dashboard.widgets.player.graph_view import GraphView
from gda_dashboard.widgets.player.play_bar import PlayBar

_PARAMETERS = {"colour": COLOUR, "vector": VECTOR, "node_layout": LAYOUT}


class _StyledPlayBar(PlayBar):
    _css = read_asset("widgets/player/player.css")


class GraphPlayer(ipywidgets.VBox):
    """A widget that plays the iterations of a fitted model on both graphs. `show` creates one.

    Its attributes are traits: assign to one to change the view, or `observe` one to react to the user.

    Parameters
    ----------
    model : estimator
        A fitted estimator.
    task : Task
        The task that `model` was fitted on.
    gallery : bool, default=False
        Whether to show the basis vectors below the graphs.
    **view : dict
        Initial values of `colour`, `vector` and `node_layout`.

    Attributes
    ----------
    iteration : int
        The displayed iteration, at first the last.
    colour, vector, node_layout : str, int, str
        The `colour`, `vector` and `layout` of `show`.
    selection : Selection or None
        The clicked node or edge, as the named tuple ``(domain_name, node, neighbor)``. A node has no `neighbor`.
    selected_nodes : list of int
        The row indices of the target nodes in the lasso, or else of the clicked target node or edge.
    selected_source_nodes : list of int
        The same for the source.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons", size=60).reveal(2)
    >>> player = GraphPlayer(SDADAGL(max_iter=3).fit(task.target, source=task.source), task)
    >>> player.selected_nodes = [4, 7]
    >>> player.iteration, task.target.X[player.selected_nodes].shape[0]
    (3, 2)
    """

    iteration = traitlets.CInt()
    colour = traitlets.Unicode(COLOUR.default)
    vector = traitlets.CInt(VECTOR.default)
    node_layout = traitlets.Unicode(LAYOUT.default)
    selection = traitlets.Any(None, read_only=True)
    selected_nodes: Any = traitlets.Any([])
    selected_source_nodes: Any = traitlets.Any([])

    def __init__(self, model: Any, task: Task, gallery: bool = False, **view: Any) -> None:
        self._run, self._playing, group = make_fitted_run(model, task), False, uuid.uuid4().hex
        super().__init__(_dom_classes=["gda-player"], iteration=len(self._run.history) - 1, **view)
        self._bar = _StyledPlayBar(group, self._seek_iteration)
        self._views = {
            name: GraphView(
                group, name, {event: partial(self._select_nodes, name, event) for event in ("click", "lasso")}
            )
            for name in ("source", "target")
        }
        self._gallery = GalleryView(group, self._toggle_vector) if gallery else None
        self._caches: dict[FrameWidget, FrameCache] = {}
        menus = []
        for name in ("colour", "node_layout"):
            parameter = _PARAMETERS[name]
            menus.append(ipywidgets.Dropdown(options=parameter.choices, description=parameter.label.capitalize()))
            menus[-1].layout.width = "auto"
            traitlets.link((self, name), (menus[-1], "value"))
        graphs = make_box("gda-player-views", *self._views.values())
        self.children = (make_box("gda-player-controls", self._bar, *menus), graphs, *filter(None, [self._gallery]))
        for name, graph_view in self._views.items():
            graph_view.node_count = len(self._run.get_nodes(name).labels)
        self.observe(self._draw, ["iteration", *_PARAMETERS])
        self.observe(self._show_selected_nodes, ["selected_nodes", "selected_source_nodes"])
        self._draw()

    @traitlets.validate("iteration", *_PARAMETERS)
    def _validate_view(self, proposal: Any) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        return self._run.check_iteration(value) if name == "iteration" else _PARAMETERS[name].check(value)

    @traitlets.validate("selected_nodes", "selected_source_nodes")
    def _validate_nodes(self, proposal: Any) -> list[int]:
        nodes = self._run.target if proposal["trait"].name == "selected_nodes" else self._run.source
        return np.unique(np.arange(len(nodes.labels))[list(proposal["value"])]).tolist()

    def _draw(self, change: Any = None) -> None:
        if change and change["name"] != "iteration":
            self._caches = {view: cache for view, cache in self._caches.items() if view is self._gallery}
            if change["name"] == "node_layout":
                self._caches.clear()
        encoders: dict[FrameWidget, Callable[[int], Frame]] = {
            view: partial(self._encode_graph, name) for name, view in self._views.items()
        }
        if self._gallery is not None:
            encoders[self._gallery] = self._encode_gallery
            self._gallery.show_selected(self.vector if self.colour == "vector" else None)
        count = len(self._run.history)
        self._bar.show(list_positions(self._run, False), self.iteration, playing=self._playing)
        for view, encode_frame in encoders.items():
            cache = self._caches.setdefault(view, FrameCache())
            if cache.needs_frames(self.iteration, count):
                list(cache.iter_fill(self.iteration, count, encode_frame))
            view.show_frames(cache.frames, count, self.iteration, cache)

    def _encode_graph(self, domain_name: str, iteration: int) -> Frame:
        scene = make_domain_figure(
            self._run, iteration, domain_name, colour=self.colour, vector=self.vector, layout=self.node_layout
        )
        return add_node_cards(encode_scene(scene, iteration), self._run, iteration, domain_name)

    def _encode_gallery(self, iteration: int) -> Frame:
        return encode_gallery(self._run, iteration, layout=self.node_layout)

    def _seek_iteration(self, iteration: int, playing: bool) -> None:
        self._playing, self.iteration = playing, iteration
        self._draw()

    def _toggle_vector(self, vector: int) -> None:
        is_enlarged = self.colour == "vector" and self.vector == vector
        with self.hold_trait_notifications():
            self.vector, self.colour = vector, COLOUR.default if is_enlarged else "vector"

    def _select_nodes(self, domain_name: str, event: str, nodes: list[int]) -> None:
        self.set_trait("selection", Selection(domain_name, *nodes) if event == "click" and nodes else None)
        self.set_trait("selected_nodes" if domain_name == "target" else "selected_source_nodes", nodes)
        self._show_selected_nodes()

    def _show_selected_nodes(self, _change: Any = None) -> None:
        for (name, view), nodes in zip(
            self._views.items(), (self.selected_source_nodes, self.selected_nodes), strict=True
        ):
            is_clicked = self.selection and self.selection[0] == name and {*self.selection[1:]} - {None} == {*nodes}
            view.show_highlights(name, nodes if is_clicked else None)
            view.lasso_nodes = [] if is_clicked else nodes


def show(
    model: Any,
    task: Task,
    *,
    colour: str = COLOUR.default,
    vector: int = VECTOR.default,
    layout: str = LAYOUT.default,
    gallery: bool = False,
) -> GraphPlayer:
    """Create the interactive graph player for a fitted model.

    Display it as the last expression of a notebook cell. Data without positions is laid out by its graph.

    Parameters
    ----------
    model : estimator
        A fitted estimator that has a `transduction_`. One without a `history_` is shown on the initial graphs.
    task : Task
        The task that `model` was fitted on, with the same labelled target nodes.
    colour : {"prediction", "class", "vector", "confidence", "novelty"}, default="prediction"
        The quantity that colours the nodes.
    vector : int, default=2
        The 1-based index of the Fourier basis vector that is shown when `colour` is "vector".
    layout : {"data", "features", "spectral"}, default="data"
        The node positions: the data's own, a layout of the features, or coordinates in each iteration's basis.
    gallery : bool, default=False
        Whether to show the basis vectors below the graphs.

    Returns
    -------
    GraphPlayer
        The widget. Its `selected_nodes` are the target nodes that the user clicked or lassoed.

    Raises
    ------
    InputError
        If `model` is not fitted, or was not fitted on `task`.

    Examples
    --------
    >>> from gda_core import SDADAGL, load_dataset
    >>> task = load_dataset("moons", size=60).reveal(2)
    >>> player = show(SDADAGL(max_iter=3).fit(task.target, source=task.source), task, layout="spectral")
    >>> player.iteration, player.selected_nodes
    (3, [])
    """
    return GraphPlayer(model, task, gallery, colour=colour, vector=vector, node_layout=layout)
