"""The side bar's summary of the hand labels."""

import ipywidgets

from gda_dashboard.model.state import State
from gda_dashboard.widgets.containers import Text, make_button, set_class


class HandLabelSummary(ipywidgets.Box):
    """The number of hand labels with a button that clears them, or one that restores work that a link replaced."""

    def __init__(self, state: State) -> None:
        super().__init__(_dom_classes=["gda-hand-labels"])
        self.state = state
        self._count = Text(css="gda-muted gda-hand-label-count")
        self._clear_button = make_button(
            "Clear", state.clear_labels, "Removes your hand labels from this data set.", "gda-clear-labels"
        )
        help = "The link or lesson has other labels or another drawing. This switches to yours."
        self._restore_button = make_button("Use mine", state.use_own_work, help, "gda-use-own-work")
        self.children = (self._count, self._clear_button, self._restore_button)
        state.watch(self._update_summary, "labels", "document")
        self._update_summary()

    def _update_summary(self) -> None:
        count, has_unused_work = len(self.state.hand_labels), self.state.document.has_unused_work(self.state.settings)
        self._count.text = "Your work is not in use" if has_unused_work else f"{count:,} hand label{'s' * (count != 1)}"
        set_class(self._clear_button, "gda-gone", has_unused_work)
        set_class(self._restore_button, "gda-gone", not has_unused_work)
        set_class(self, "gda-gone", not (count or has_unused_work))
