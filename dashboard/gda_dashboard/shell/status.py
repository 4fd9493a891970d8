"""The status line below the tab."""

import html

from gda_dashboard.model.state import State
from gda_dashboard.widgets.containers import Text


class StatusLine(Text):
    """The progress of a run, or the solver's notes on the displayed iteration."""

    def __init__(self, state: State) -> None:
        super().__init__(css="gda-status")
        self.state = state
        state.watch(self._update_text, "progress", "run", "position", "last_error")
        self._update_text()

    def _update_text(self) -> None:
        state = self.state
        if progress := state.progress:
            self.value = f'<progress value="{progress.fraction:.2f}"></progress> {html.escape(progress.text)}'
        elif state.run.values != state.settings.run_values and not state.solving:
            self.value = (
                '<span class="gda-note gda-stale-run">This is the last good run, not the current settings.</span>'
            )
        else:
            notes = html.escape(" ".join(state.snapshot.notes))
            self.value = f'<span class="gda-note" title="{notes}">{notes}</span>' if notes else ""
