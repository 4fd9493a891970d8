"""The panels that play a run in the browser: the graphs, and the gallery of basis vectors."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import ipywidgets

from gda_dashboard.figures.confusion import find_cell_nodes
from gda_dashboard.figures.domain import make_domain_figure
from gda_dashboard.figures.gallery import encode_gallery
from gda_dashboard.figures.scene import GraphScene
from gda_dashboard.figures.scene_encoding import Frame
from gda_dashboard.model.layout import get_positions_3d
from gda_dashboard.model.position import get_label_iteration, list_positions
from gda_dashboard.model.run import UPDATE_INTERVAL_SECONDS, Run
from gda_dashboard.model.state import State
from gda_dashboard.model.vectors import MIN_VECTOR_COUNT
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.graph_plot import GraphPlot, get_player_group
from gda_dashboard.widgets.player.frames import FrameCache, FrameWidget
from gda_dashboard.widgets.player.gallery import GalleryView

# The other frames wait this long, so that they do not compete with the displayed one, or with a slider drag.
PREFETCH_DELAY_SECONDS = 0.08
# Above this size, a displayed frame that needs more than the run holds is encoded in the background.
MAX_SYNCHRONOUS_NODES = 5000


class FramePanel(Panel):
    """A panel that sends one frame for each position of a run: first the displayed one, and then the others.

    The frames are cached until the fit changes, or a topic in `watches` other than "run" and "position".
    """

    view: FrameWidget
    _fit: tuple[object, bool] | None

    def __init__(self, state: State, panel_factory: Callable[[str, State], Panel] | None = None) -> None:
        # This subscription precedes that of `refresh`.
        state.watch(self._clear_cache, "by_stage", *set(self.watches) - {"run", "position"})
        super().__init__(state, panel_factory)
        self._clear_cache()

    def get_run(self) -> Run:
        """Return the run to display."""
        return self.state.run

    def encode_frame(self, run: Run, iteration: int, stage: str | None) -> Frame:
        """Encode one position of `run`. `stage` is None unless stepping by stage. This may run on a worker thread."""
        raise NotImplementedError

    def is_slow(self, run: Run) -> bool:
        """Return whether encoding one frame of `run` may block the page."""
        return False

    def get_position(self, run: Run) -> tuple[int, str]:
        """Return the displayed iteration and stage of `run`."""
        positions = list_positions(run, self.state["by_stage"])
        position = self.state.get_displayed_iteration(run), self.state.stage
        return position if position in positions else (position[0], "labels")

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        if not self.visible and self.worker.busy:
            # Frames that are encoded from now on could depend on the settings of another tab.
            self.worker.cancel()
            self._clear_cache()
            self.refresh()

    def draw(self) -> None:
        run, by_stage = self.get_run(), self.state["by_stage"]
        # The signs of the displayed basis vectors are final only in a complete run.
        if self._fit != (run.model, run.done):
            self._clear_cache()
            self._fit = run.model, run.done
        cache, positions = self._cache, list_positions(run, by_stage)
        index, count = positions.index(self.get_position(run)), len(positions)

        def encode_index(index: int) -> Frame:
            iteration, stage = positions[index]
            return self.encode_frame(run, iteration, stage if by_stage else None)

        def send_frames(is_ready: bool = True) -> None:
            if is_ready and cache is self._cache and index in cache.frames:
                self.view.show_frames(cache.frames, count, index, cache)

        def iter_prefetch() -> Iterator[bool]:
            cache.get_frame(index, encode_index)
            yield True
            time.sleep(PREFETCH_DELAY_SECONDS)
            send_time = time.monotonic()
            for _ in cache.iter_fill(index, count, encode_index):
                if is_due := time.monotonic() - send_time > UPDATE_INTERVAL_SECONDS:
                    send_time = time.monotonic()
                yield is_due
            yield True

        if not self.is_slow(run):
            cache.get_frame(index, encode_index)
        send_frames()
        if cache.needs_frames(index, count):
            self.worker.submit(iter_prefetch, send_frames)
        else:
            self.worker.cancel()

    def _clear_cache(self) -> None:
        self._cache, self._fit = FrameCache(), None


class GraphPanel(FramePanel):
    """A graph of the domain `domain_name`. A subclass implements `make_frame`."""

    domain_name: ClassVar[str] = "target"

    def make_frame(self, run: Run, iteration: int, stage: str | None) -> GraphScene:
        """Describe one position of `run`. `stage` is None unless stepping by stage."""
        raise NotImplementedError

    def handle_node_click(self, node: int) -> None:
        """Handle a click on `node`, which is already selected."""

    def is_3d(self, run: Run) -> bool:
        """Return whether `make_frame` returns 3-D scenes, which are sent one at a time."""
        return False

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.add_class("gda-figure")
        self.plot = GraphPlot(self.state, self.domain_name, self.handle_node_click, name=self.name)
        self.view = self.plot.view
        return [self.plot]

    def encode_frame(self, run: Run, iteration: int, stage: str | None) -> Frame:
        return self.plot.encode(self.make_frame(run, iteration, stage), run, iteration, stage)

    def draw(self) -> None:
        run = self.get_run()
        if self.is_3d(run):
            iteration, stage = self.get_position(run)
            self.worker.cancel()
            self.plot.show(self.make_frame(run, iteration, stage if self.state["by_stage"] else None), run)
        else:
            with self.view.hold_sync():
                self.plot.set_run(run)
                super().draw()


class SourceGraph(GraphPanel):
    name = domain_name = "source"
    watches: ClassVar[tuple[str, ...]] = ("run", "position", "colour", "vector", "three_d", "layout")

    def is_slow(self, run: Run) -> bool:
        # These views may need further eigenvectors, or a graph layout.
        return _is_large(run) and (self.state["layout"] != "data" or self.state["colour"] == "vector")

    def is_3d(self, run: Run) -> bool:
        is_requested = self.state["three_d"] and self.state["layout"] == "data"
        return is_requested and get_positions_3d(run.get_nodes(self.domain_name).domain) is not None

    def make_frame(self, run: Run, iteration: int, stage: str | None, **style: Any) -> GraphScene:
        style |= {name: self.state[name] for name in ("colour", "vector", "three_d", "layout")}
        return make_domain_figure(run, iteration, self.domain_name, stage=stage, **style)


class TargetGraph(SourceGraph):
    name = domain_name = "target"
    watches = (*SourceGraph.watches, "cell")

    def make_frame(self, run: Run, iteration: int, stage: str | None, **style: Any) -> GraphScene:
        marked = find_cell_nodes(run, get_label_iteration(iteration, stage or "labels"), self.state["cell"])
        return super().make_frame(run, iteration, stage, marked=marked, **style)

    def handle_node_click(self, node: int) -> None:
        self.state.toggle_label(node)


class PinnedGraph(SourceGraph):
    name, domain_name = "pinned", "target"
    watches = (*SourceGraph.watches, "pinned")

    def get_run(self) -> Run:
        return self.state.pinned or self.state.run

    def make_frame(self, run: Run, iteration: int, stage: str | None, **style: Any) -> GraphScene:
        return super().make_frame(run, iteration, stage, title=f"Pinned, iteration {iteration}", **style)


class BasisGallery(FramePanel):
    """Small pictures of the basis vectors. A click colours the large graphs by one, and a second click reverts."""

    name = "gallery"
    watches = ("run", "position", "layout")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.view = gallery = GalleryView(get_player_group(self.state), self._toggle_vector)
        self.state.watch(lambda: gallery.show_selected(self._get_enlarged_vector()), "colour", "vector")
        gallery.show_selected(self._get_enlarged_vector())
        return [gallery]

    def is_slow(self, run: Run) -> bool:
        return run.n_vectors < MIN_VECTOR_COUNT or _is_large(run)

    def encode_frame(self, run: Run, iteration: int, stage: str | None) -> Frame:
        return encode_gallery(run, iteration, stage, self.state["layout"])

    def _get_enlarged_vector(self) -> int | None:
        return self.state["vector"] if self.state["colour"] == "vector" else None

    def _toggle_vector(self, vector: int) -> None:
        is_enlarged = vector == self._get_enlarged_vector()
        self.state.apply({"colour": "prediction"} if is_enlarged else {"colour": "vector", "vector": vector})


def _is_large(run: Run) -> bool:
    return len(run.source.labels) + len(run.target.labels) > MAX_SYNCHRONOUS_NODES
