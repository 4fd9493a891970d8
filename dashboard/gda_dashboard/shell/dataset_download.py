"""The download button for a data set whose files are missing."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import ipywidgets

from gda_core.errors import InputError
from gda_dashboard.model.state import State
from gda_dashboard.model.worker import format_error
from gda_dashboard.widgets.containers import Text, make_button


class DatasetDownload(ipywidgets.Box):
    """A download button, then a progress bar. It is empty if the files of the selected data set exist."""

    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, state: State) -> None:
        super().__init__(_dom_classes=["gda-column", "gda-dataset-download"])
        self.state = state
        self._worker = state.create_worker(self._handle_error)
        state.watch(self._reset_button, "dataset")

    def _reset_button(self) -> None:
        self._worker.cancel()
        entry = self.state.settings.entry
        missing = entry.download and entry.missing and entry.missing()
        help = "Downloads the data set, verifies it and caches it."
        if missing:
            self._replace_children(
                make_button(f"Download {entry.title}", self._start_download, help, "gda-download", primary=True)
            )
        else:
            self._replace_children()

    def _start_download(self) -> None:
        download = self.state.settings.entry.download
        assert download is not None
        bar = Text(css="gda-download-progress")

        def show_progress(counts: tuple[int, int]) -> None:
            received_bytes, total_bytes = counts
            bar.value = (
                f'<progress value="{received_bytes}" max="{total_bytes}"></progress> {received_bytes / 1e6:.1f} MB'
            )

        self.state.update(last_error=None)
        self._replace_children(
            bar, make_button("Cancel", self._reset_button, "Stops the download.", "gda-download-cancel")
        )
        self._worker.submit(lambda: _iter_download_progress(download), show_progress, on_done=self._handle_completion)

    def _handle_completion(self) -> None:
        self._reset_button()
        self.state.start_run()

    def _handle_error(self, error: Exception) -> None:
        self._reset_button()
        self.state.show_error(format_error(error), "dataset")

    def _replace_children(self, *children: ipywidgets.Widget) -> None:
        previous_children, self.children = self.children, children
        for child in previous_children:
            child.close()


def _iter_download_progress(download: Callable[..., object]) -> Iterator[tuple[int, int]]:
    """Run `download` in a thread and yield (received, total) byte counts. Closing the generator cancels it."""
    counts, closed = [(0, 1)], Event()

    def report_progress(received_bytes: int, total_bytes: int) -> None:
        if closed.is_set():
            raise InputError("The download was cancelled.")
        counts[0] = received_bytes, total_bytes

    pool = ThreadPoolExecutor(1)
    try:
        future = pool.submit(download, report_progress)
        while wait([future], timeout=0.1).not_done:
            yield counts[0]
        future.result()
    finally:
        closed.set()
        pool.shutdown(wait=False)
