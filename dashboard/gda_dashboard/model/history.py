"""A bounded undo and redo history of immutable values."""

from collections import deque
from collections.abc import Hashable
from typing import Generic, TypeVar

MAX_UNDO_STEPS = 200

Value = TypeVar("Value")


class UndoHistory(Generic[Value]):
    """The values before and after the current one, which the caller holds."""

    def __init__(self) -> None:
        self._undo_stack: deque[Value] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo_stack: list[Value] = []
        self._last_change_key: Hashable = None

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo_stack)

    def record_change(self, previous: Value, change_key: Hashable, merge: bool = False) -> None:
        """Add a step that returns to `previous`. With `merge`, extend the last step if it has the same `change_key`."""
        if not (merge and change_key == self._last_change_key):
            self._undo_stack.append(previous)
        self._redo_stack.clear()
        self._last_change_key = change_key

    def undo_change(self, current: Value) -> Value:
        """Return the value before `current`."""
        self._redo_stack.append(current)
        self._last_change_key = None
        return self._undo_stack.pop()

    def redo_change(self, current: Value) -> Value:
        """Return the value that the last undo replaced with `current`."""
        self._undo_stack.append(current)
        self._last_change_key = None
        return self._redo_stack.pop()
