"""The queue of suggested nodes."""

from collections.abc import Iterable

import numpy as np


class SuggestionQueue:
    """The `current` node, the `visited` nodes before it, and the `pending` suggestions after it.

    New suggestions replace only `pending`, so a run that finishes never changes the node under review.
    """

    def __init__(self) -> None:
        self.current: int | None = None
        self.visited: list[int] = []
        self.pending: list[int] = []
        self._known = np.zeros(0, bool)

    def get_excluded_mask(self) -> np.ndarray:
        """Return the mask of the nodes that must not be suggested: labelled, visited or current."""
        mask = self._known.copy()
        mask[self.visited if self.current is None else [*self.visited, self.current]] = True
        return mask

    def set_known(self, known: np.ndarray) -> None:
        """Advance if the mask `known` adds `current`, and go back if it removes the last visited node (an undo)."""
        previous, self._known = self._known, known
        if len(previous) != len(known):
            return
        if self.current is not None and known[self.current] and not previous[self.current]:
            self.advance()
        elif self.visited and previous[self.visited[-1]] and not known[self.visited[-1]]:
            self.go_back()

    def set_suggestions(self, nodes: Iterable[int]) -> None:
        """Replace `pending` with `nodes`, and take the first as `current` if there is none."""
        self.pending = [int(node) for node in nodes]
        if self.current is None:
            self.advance()

    def advance(self) -> None:
        """Move to the next pending node that is not excluded, or to None."""
        excluded_mask = self.get_excluded_mask()
        if self.current is not None:
            self.visited.append(self.current)
        self.pending = [node for node in self.pending if not excluded_mask[node]]
        self.current = self.pending.pop(0) if self.pending else None

    def go_back(self) -> None:
        """Move to the last visited node, if there is one."""
        if self.visited:
            if self.current is not None:
                self.pending.insert(0, self.current)
            self.current = self.visited.pop()
