"""Patches: the difference between two pages, which the site applies at any iteration of a run.

A page for each iteration and each enlarged basis vector would multiply the recording time by about ten.
"""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]


def make_page_patch(base_root: Node, root: Node) -> dict[int, Any] | None:
    """Return, by widget identifier, the patches that turn the tree `base_root` into `root`.

    Return None if a difference may depend on the iteration. A canvas widget holds the frames of all iterations, and
    a chart's shapes are its cursor. The header's link is ignored.
    """
    base_states, states = dict(_iter_states(base_root)), dict(_iter_states(root))
    if base_states.keys() != states.keys():
        return None
    patches = {}
    for widget_id, state in states.items():
        base_state = base_states[widget_id]
        if "_frames" in state:
            base_buffers, buffers = (item["_chunk_0"]["unpackedBuffers"] for item in (base_state, state))
            added_buffers = {key: content for key, content in buffers.items() if key not in base_buffers}
            patches[widget_id] = _make_patch(base_state, state | {"_chunk_0": base_state["_chunk_0"]})
            patches[widget_id]["_chunk_1"] = {"=": {"unpackedBuffers": added_buffers}}
        elif "_page" not in state and state != base_state:
            patches[widget_id] = _make_patch(base_state, state)
            shapes = state.get("_frame", {}).get("layout", {}).get("shapes")
            if patches[widget_id] != {"_frame": {"layout": {"shapes": {"=": shapes}}}}:
                return None
    return patches


def _iter_states(node: Node) -> Iterator[tuple[int, dict[str, Any]]]:
    yield node["id"], node["state"]
    for child in node.get("children", ()):
        yield from _iter_states(child)


def _make_patch(base_value: Any, value: Any) -> dict[str, Any]:
    """Return {"=": `value`} or, for two dicts with the same keys, the patches of the items that differ."""
    if isinstance(base_value, dict) and isinstance(value, dict) and base_value.keys() == value.keys():
        return {key: _make_patch(base_value[key], item) for key, item in value.items() if item != base_value[key]}
    return {"=": value}
