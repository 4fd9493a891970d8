"""The list of the user's data sets in the My data tab."""

from functools import partial

import ipywidgets

from gda_dashboard.model.state import State
from gda_dashboard.widgets.containers import Text, make_box, make_button, set_class


class UserDatasetList(ipywidgets.Box):
    """One item per data set, with buttons that open it, load its files into the tab, and remove it."""

    def __init__(self, state: State) -> None:
        super().__init__(_dom_classes=["gda-card", "gda-toolbar", "gda-user-datasets"])
        self.state = state
        self._heading = Text("Your data sets", "gda-muted")
        self._rows: dict[tuple[str, str], ipywidgets.Box] = {}

    def update_rows(self) -> None:
        """Display the data sets of the document."""
        keys = [(name, entry.title) for name, entry in self.state.document.entries.items()]
        self._rows = {key: self._rows.get(key) or self._make_row(*key) for key in keys}
        self.children = (self._heading, *self._rows.values())
        set_class(self, "gda-gone", not keys)

    def _make_row(self, name: str, title: str) -> ipywidgets.Box:
        open_dataset = partial(self.state.apply, {"dataset": name, "tab": "explore"})
        remove_help = "Removes this data set and its hand labels. Undo restores them."
        return make_box(
            "gda-user-dataset",
            make_button(title, open_dataset, "Opens this data set.", "gda-open-dataset"),
            make_button("Files", partial(self._show_files, name), "Shows its files below.", "gda-show-files"),
            make_button("Remove", partial(self.state.remove_dataset, name), remove_help, "gda-remove-dataset"),
        )

    def _show_files(self, name: str) -> None:
        if (entry := self.state.document.entries.get(name)) and entry.upload:
            self.state.set_upload(entry.upload)
