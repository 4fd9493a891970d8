"""The Review tab: the target's rows linked with its graph, and a card that labels the selection or a suggestion."""

from collections.abc import Callable, Iterator, Sequence

import ipywidgets
import numpy as np

from gda_core.data.task import Task
from gda_core.methods.adapter import suggest_nodes
from gda_core.parameters import Parameter
from gda_dashboard.model.run import Run
from gda_dashboard.model.settings import Selection
from gda_dashboard.model.state import State
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.review.graph import ReviewGraph
from gda_dashboard.tabs.review.queue import SuggestionQueue
from gda_dashboard.tabs.review.rows import ALL_CLASSES, SORT_COLUMNS, SUBSETS, TargetRows
from gda_dashboard.tabs.review.views import LabelCard, ReviewTable
from gda_dashboard.widgets.containers import make_box

SORT = Parameter("sort", "sort", "The column that orders the rows.", "confidence", str, choices=SORT_COLUMNS)
DESCENDING = Parameter("descending", "descending", "Lists the largest values first.", False, bool)
CLASS_FILTER = Parameter("class", "class", "The index of the predicted class to list.", ALL_CLASSES, int, ALL_CLASSES)
SUBSET = Parameter("subset", "rows", "Which rows to list.", "all", str, choices=SUBSETS)

WINDOW_ROW_COUNT = 80
WINDOW_MARGIN = 20  # the number of rows that are sent above the first visible row
SUGGESTION_COUNT = 10
MAX_CLASS_NAME_LENGTH = 100


class ReviewTab(Panel):
    """The selected nodes are the graph's lasso, or else the page's selection. Without any, the queue is displayed."""

    name = "review"
    watches = ("run", "position", "selection", "labels")

    def __init__(self, state: State, panel_factory: Callable[[str, State], Panel] | None = None) -> None:
        # The graph is not a registered panel, since it needs this tab's handlers.
        super().__init__(state, lambda _name, state: ReviewGraph(state, self._handle_node_click, self._handle_lasso))
        self._base_task: Task | None = None

    def build(self) -> Sequence[ipywidgets.Widget]:
        graph = self.embed(ReviewGraph.name)
        assert isinstance(graph, ReviewGraph)
        self.plot = graph.plot
        self.table = ReviewTable("gda-review-table", self._handle_table_message)
        self.card = LabelCard("gda-review-card", self._handle_card_message)
        return [make_box("gda-review", self.table, make_box("gda-review-side", graph, self.card))]

    @property
    def selected_nodes(self) -> np.ndarray:
        """The indices of the selected target nodes."""
        selection, lasso_nodes = self.state.selection, self.plot.lasso_nodes
        if not len(lasso_nodes) and selection and selection.domain_name == "target" and selection.neighbor is None:
            return np.array([selection.node])
        return lasso_nodes

    def draw(self) -> None:
        state, run = self.state, self.state.run
        if run.base_task is not self._base_task:
            self._reset_nodes(run)
        self.rows = TargetRows(run, state.label_iteration, state.hand_labels if state.has_current_nodes else {})
        self.queue.set_known(self.rows.known)
        self._update_order()
        self._show_all()

    def _reset_nodes(self, run: Run) -> None:
        """Discard everything that refers to node indices of the previous target."""
        self._base_task, self.queue = run.base_task, SuggestionQueue()
        self._suggestion_run: Run | None = None
        self._lasso_filter = self.plot.lasso_nodes = np.array([], int)
        self._anchor_node: int | None = None
        self._search, self._first_row = "", 0
        self.worker.cancel()

    def _update_order(self) -> None:
        class_index = self.get_value(CLASS_FILTER)
        self._class_index = class_index if class_index < len(self.rows.classes) else ALL_CLASSES
        nodes = self.rows.filter_nodes(self._class_index, self.get_value(SUBSET), self._search)
        if len(self._lasso_filter):
            nodes = np.intersect1d(nodes, self._lasso_filter, assume_unique=True)
        self.order = self.rows.sort_nodes(nodes, self.get_value(SORT), self.get_value(DESCENDING))

    def _show_all(self) -> None:
        self._request_suggestions()
        self._show_table()
        self._show_card()

    def _show_table(self) -> None:
        offset = max(min(self._first_row - WINDOW_MARGIN, len(self.order) - WINDOW_ROW_COUNT), 0)
        selected_mask = np.zeros_like(self.rows.known)
        selected_mask[self.selected_nodes] = True
        self.table.show(
            self.rows,
            self.order[offset : offset + WINDOW_ROW_COUNT],
            selected_mask,
            offset=offset,
            rowCount=len(self.order),
            totalCount=len(selected_mask),
            areAllSelected=bool(len(self.order) and selected_mask[self.order].all()),
            sort=self.get_value(SORT),
            descending=self.get_value(DESCENDING),
            classIndex=self._class_index,
            subset=self.get_value(SUBSET),
            subsets=SUBSETS,
            search=self._search,
            hasLassoFilter=bool(len(self._lasso_filter)),
        )

    def _show_card(self) -> None:
        nodes, queue = self.selected_nodes, self.queue
        is_queue = not len(nodes)
        self.plot.show_queue_node(queue.current if is_queue else None)
        self.card.show(
            self.rows,
            np.array([queue.current]) if is_queue and queue.current is not None else nodes,
            isQueue=is_queue,
            visitedCount=len(queue.visited),
            isFinished=bool(queue.current is None and queue.get_excluded_mask().all()),
        )

    def _request_suggestions(self) -> None:
        """Compute suggestions in the background, if a run has finished or the queue is empty."""
        run, queue = self.state.run, self.queue
        excluded_mask = queue.get_excluded_mask()
        is_outdated = run.done and run is not self._suggestion_run
        if excluded_mask.all() or not (is_outdated or not (queue.pending or self.worker.busy)):
            return

        def compute_suggestions() -> Iterator[np.ndarray]:
            yield suggest_nodes(run.history[-1], excluded_mask, SUGGESTION_COUNT)

        def store_suggestions(nodes: np.ndarray) -> None:
            queue.set_suggestions(nodes)
            if queue.current is None:
                self._suggestion_run = None
            self.refresh()

        self._suggestion_run = run
        self.worker.submit(compute_suggestions, store_suggestions)

    def _select_nodes(self, nodes: Sequence[int] | np.ndarray) -> None:
        self.plot.lasso_nodes = np.asarray(nodes if len(nodes) > 1 else [], int)
        previous_selection = self.state.selection
        self.state.select(Selection("target", int(nodes[0])) if len(nodes) == 1 else None)
        if self.state.selection == previous_selection:
            self.refresh()

    def _clear_selection(self) -> None:
        self._lasso_filter = np.array([], int)
        self._select_nodes([])

    def _scroll_to_row(self, index: int) -> None:
        self._first_row = index
        self._show_table()
        self.table.send({"scrollTo": index})

    def _handle_node_click(self, node: int) -> None:
        self._anchor_node, self._lasso_filter = node, np.array([], int)
        self._select_nodes([node])
        if len(indices := np.flatnonzero(self.order == node)):
            self._scroll_to_row(int(indices[0]))

    def _handle_lasso(self, nodes: np.ndarray) -> None:
        self._lasso_filter = nodes
        self._update_order()
        # Nodes that a filter hides are not selected, so that no row is labelled unseen.
        self._select_nodes(self.order if len(nodes) else [])
        self._scroll_to_row(0)

    def _handle_row_click(self, node: int, mode: object) -> None:
        indices = np.flatnonzero(np.isin(self.order, [node, node if self._anchor_node is None else self._anchor_node]))
        if mode == "range" and len(indices) == 2:
            self._select_nodes(self.order[indices[0] : indices[1] + 1])
        else:
            self._anchor_node = node
            self._select_nodes(np.setxor1d(self.selected_nodes, [node]) if mode == "toggle" else [node])

    def _move_selection(self, step: int) -> None:
        indices = np.flatnonzero(self.order == self._anchor_node)
        index = int(np.clip(indices[0] + step if len(indices) else self._first_row, 0, len(self.order) - 1))
        self._handle_row_click(int(self.order[index]), "replace")
        self._scroll_to_row(index)

    def _apply_table_settings(self, changes: dict[str, object]) -> None:
        self.state.apply({f"{self.name}.{name}": value for name, value in changes.items()})
        self._scroll_to_row(0)

    def _handle_table_message(self, message: object) -> None:
        match message:
            case {"event": "scroll", "index": int(index)}:
                self._first_row = index
                self._show_table()
            case {"event": "sort", "column": str(column)}:
                is_current = column == self.get_value(SORT)
                descending = not self.get_value(DESCENDING) if is_current else column == "novelty"
                self._apply_table_settings({SORT.name: column, DESCENDING.name: descending})
            case {"event": "filter", "name": "class" | "subset" as name, "value": int(value) | str(value)}:
                self._apply_table_settings({name: value})
            case {"event": "search", "text": str(text)}:
                self._search = text
                self._update_order()
                self._scroll_to_row(0)
            case {"event": "row", "node": int(node), "mode": mode} if 0 <= node < len(self.rows.known):
                self._handle_row_click(node, mode)
            case {"event": "move", "step": int(step)} if abs(step) == 1 and len(self.order):
                self._move_selection(step)
            case {"event": "select-all", "selected": bool(selected)}:
                self._select_nodes(self.order if selected else [])
            case {"event": "deselect"}:
                self._clear_selection()

    def _handle_card_message(self, message: object) -> None:
        match message:
            case {"event": "deselect"}:
                self._clear_selection()
            case {"event": "skip"}:
                self.queue.advance()
                self._show_all()
            case {"event": "back"}:
                self.queue.go_back()
                self._show_all()
            case {"event": "label", "name": str(name), "node": node} if name.strip():
                name = name if name in self.rows.class_names else name.strip()
                if name in self.rows.class_names or len(name) <= MAX_CLASS_NAME_LENGTH:
                    label = self.rows.parse_class(name)
                    self._label_nodes(node, lambda _: label)
                else:
                    self.state.show_error(
                        f"A class name has at most {MAX_CLASS_NAME_LENGTH} characters, not {len(name):,}."
                    )
            case {"event": "accept", "node": node, "name": name}:
                # A single node gets the displayed prediction, even if a newer run predicts another class.
                if name in self.rows.class_names and len(self.selected_nodes) == 0:
                    self._label_nodes(node, lambda _: self.rows.parse_class(name))
                else:
                    self._label_nodes(node, lambda node: self.rows.classes[self.rows.predicted[node]])
            case {"event": "clear", "node": node}:
                self._clear_labels(self._get_active_nodes(node))

    def _get_active_nodes(self, displayed_node: object) -> list[int]:
        """Return the selection, or the queue's node if it is `displayed_node`: a repeated key labels no unseen node."""
        if len(nodes := self.selected_nodes):
            return nodes.tolist()
        current = self.queue.current
        return [current] if current is not None and current == displayed_node else []

    def _label_nodes(self, displayed_node: object, get_label: Callable[[int], object]) -> None:
        nodes, is_queue = self._get_active_nodes(displayed_node), not len(self.selected_nodes)
        if nodes and self.state.set_labels({node: get_label(node) for node in nodes}):
            if is_queue and self.queue.current == nodes[0]:
                self.queue.advance()
            self._clear_selection()

    def _clear_labels(self, nodes: list[int]) -> None:
        """Remove the hand labels of `nodes`, and hide the labels that the data or the sample gives them."""
        state = self.state
        base_known = state.run.base_task.prepare_labels(state["labels_per_class"], state["seed"]).target.known
        hidden = {node: None for node in nodes if base_known[node]}
        if nodes:
            state.set_labels(hidden, removed=[node for node in nodes if node not in hidden])
