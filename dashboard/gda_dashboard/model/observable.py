"""Publish-subscribe by topic name."""

from collections.abc import Callable


class Observable:
    """Base class of an object that notifies callbacks of changes, by topic."""

    def __init__(self) -> None:
        self._subscriptions: list[tuple[Callable[[], object], frozenset[str]]] = []

    def watch(self, callback: Callable[[], object], *topics: str) -> None:
        """Call `callback` once after each change that affects any of `topics`."""
        self._subscriptions.append((callback, frozenset(topics)))

    def unwatch(self, callback: Callable[[], object]) -> None:
        """Remove every subscription of `callback`."""
        self._subscriptions = [subscription for subscription in self._subscriptions if subscription[0] != callback]

    def _publish(self, changed_topics: set[str]) -> None:
        for callback, topics in list(self._subscriptions):
            if not topics.isdisjoint(changed_topics):
                callback()
