"""The widgets of the Review tab. They display JSON content, and pass the browser's messages to a handler."""

from collections.abc import Callable
from typing import Any

import anywidget
import numpy as np
import traitlets

from gda_core.data.domain import Domain
from gda_dashboard.assets import bundle_script, read_asset
from gda_dashboard.tabs.review.rows import TargetRows, get_identifier
from gda_dashboard.theme import get_class_colour
from gda_dashboard.widgets.node_card import encode_png_data_url

EXAMPLE_COUNT = 4
MAX_PREVIEW_COUNT = 12


class _ContentView(anywidget.AnyWidget):
    content = traitlets.Dict(read_only=True).tag(sync=True)

    def __init__(self, css: str, on_message: Callable[[object], object]) -> None:
        super().__init__(_dom_classes=["gda-card", css])
        self.on_msg(lambda _widget, message, _buffers: on_message(message))


class ReviewTable(_ContentView):
    """A virtually scrolled table. Only the rows around the viewport are sent to the browser."""

    _esm = bundle_script("tabs/review/table.js")
    _css = read_asset("tabs/review/review.css")

    def show(self, rows: TargetRows, nodes: np.ndarray, selected_mask: np.ndarray, **options: Any) -> None:
        """Display the rows of `nodes`. `options` holds the offset, row count, sort order and filters."""
        records = [
            _describe_node(rows.domain, node, rows.labels)
            | {
                "prediction": int(rows.predicted[node]),
                "confidence": float(rows.confidence[node]),
                "novelty": None if rows.novelty is None else float(rows.novelty[node]),
                "isHandLabelled": bool(rows.hand_mask[node]),
                "isSelected": bool(selected_mask[node]),
            }
            for node in nodes.tolist()
        ]
        columns = {"hasImages": rows.domain.images is not None, "hasNovelty": rows.novelty is not None}
        self.set_trait("content", {"rows": records, "classes": _describe_classes(rows), **columns, **options})


class LabelCard(_ContentView):
    """The nodes to label, the nearest labelled examples of a single node, and one button per class."""

    _esm = bundle_script("tabs/review/card.js")

    def show(self, rows: TargetRows, nodes: np.ndarray, **options: Any) -> None:
        """Display `nodes`. `options` holds the title and the state of the queue."""
        run, examples = rows.run, {}
        if len(nodes) == 1:
            examples = {
                name: [_describe_node(domain, node, labels) for node in find(nodes[0], EXAMPLE_COUNT).tolist()]
                for name, domain, labels, find in (
                    ("target", rows.domain, rows.labels, rows.find_target_examples),
                    ("source", run.source.domain, run.source.labels, rows.find_source_examples),
                )
            }
        # The source's classes come first, so that a new class does not change their shortcut keys.
        is_new = ~np.isin(np.arange(len(rows.classes)), run.source.labels)
        content = {
            "nodes": [
                _describe_node(rows.domain, node, rows.labels) | {"prediction": int(rows.predicted[node])}
                for node in nodes[:MAX_PREVIEW_COUNT].tolist()
            ],
            "nodeCount": len(nodes),
            "examples": examples,
            "classes": _describe_classes(rows),
            "classOrder": np.argsort(is_new, kind="stable").tolist(),
            "probabilities": rows.snapshot.target.probabilities[nodes].mean(axis=0).tolist() if len(nodes) else [],
            "hasLabel": bool(rows.known[nodes].any()),
            "handLabelCount": int(rows.hand_mask.sum()),
        }
        self.set_trait("content", content | options)


def _describe_classes(rows: TargetRows) -> list[dict[str, str]]:
    return [{"name": name, "colour": get_class_colour(index)} for index, name in enumerate(rows.class_names)]


def _describe_node(domain: Domain, node: int, labels: np.ndarray) -> dict[str, Any]:
    image = None if domain.images is None else encode_png_data_url(domain.images[node])
    return {"node": node, "identifier": get_identifier(domain, node), "image": image, "label": int(labels[node])}
