"""The Compare tab: a sweep over the current data and settings, plotted as results arrive."""

import html
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import ipywidgets
import pandas as pd

from gda_core.errors import InputError
from gda_core.sweep import Sweep, SweepRun, format_table_csv, problems
from gda_core.sweep.axes import format_value
from gda_dashboard.figures.sweep import get_point_settings, make_cell_outline, make_sweep_figure
from gda_dashboard.figures.sweep_chart import Chart, make_chart
from gda_dashboard.model.worker import format_error
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.compare.form import VIEW, SweepForm
from gda_dashboard.tabs.compare.request import SweepRequest, convert_point_settings
from gda_dashboard.theme import make_message_figure
from gda_dashboard.widgets.containers import Text, make_button, make_column, make_row, set_class
from gda_dashboard.widgets.plot import Plot, Point
from gda_dashboard.widgets.transfer import Download

REDRAW_INTERVAL_SECONDS = 0.5
MAX_LISTED_FAILURES = 8
_CAPTION_EXCLUDED_SETTINGS = ("method", "shuffle_source", "labels")


class SweepResults(NamedTuple):
    """The results `table` of `sweep` after `done` of `total` fits."""

    request: SweepRequest
    sweep: Sweep
    table: pd.DataFrame
    done: int
    total: int


class CompareTab(Panel):
    """Tab that reruns its sweep when settings change, reuses unaffected trials, and pauses while hidden."""

    name = "compare"
    watches = ("run",)
    timeline = False

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._request: SweepRequest | None = None
        self._sweep_run: SweepRun | None = None
        self._results: SweepResults | None = None
        self._chart: Chart | None = None
        self._cancelled = False
        self._progress = Text(css="gda-muted gda-sweep-progress")
        self._cancel_button = make_button(
            "Cancel", self._cancel_or_resume, "Cancels or resumes the sweep.", "gda-cancel"
        )
        self._form = SweepForm(
            self, Download(self, "Table (CSV)", self._prepare_csv, "gda-sweep-csv"), self._progress, self._cancel_button
        )
        self.plot = Plot(on_click=self._handle_click, name="sweep")
        self._preview_caption, self._notes = Text(css="gda-loaded"), Text(css="gda-muted gda-sweep-notes")
        self._show_results()
        self._preview_graph = self.embed("target")
        self._preview = make_column(self._preview_graph, self._preview_caption)
        self._set_preview_visible(False)
        return [self._form, make_row(make_column(self.plot, grow=1.7), self._preview, grow=1), self._notes]

    def set_visible(self, visible: bool) -> None:
        if self.visible and not visible:
            self.worker.cancel()
            self._stale = True
        super().set_visible(visible)

    def draw(self) -> None:
        try:
            request = self._form.read_request()
            sweep = request.make_sweep()
        except InputError:
            self._request = None
            self._cancel_sweep()
            raise
        if request != self._request:
            self._request, self._cancelled = request, False
            self._set_preview_visible(False)
            self._submit_sweep(request, sweep)
        elif not (self._cancelled or self.worker.busy or self._is_finished):
            self._submit_sweep(request, sweep)
        self._show_results()
        self._update_preview_caption()

    @property
    def _current_results(self) -> SweepResults | None:
        """Results of the current request, or None. Outdated results stay displayed until new ones arrive."""
        return self._results if self._results and self._results.request == self._request else None

    @property
    def _is_finished(self) -> bool:
        return self._current_results is not None and self._current_results.done == self._current_results.total

    def _submit_sweep(self, request: SweepRequest, sweep: Sweep) -> None:
        self.show_notice("")
        self.worker.submit(
            lambda: self._iter_results(request, sweep), self._handle_results, self._handle_error, self._show_progress
        )
        self._show_progress()

    def _iter_results(self, request: SweepRequest, sweep: Sweep) -> Iterator[SweepResults | None]:
        """Run `sweep` on the worker. Between redraws, yield the previous results as a cancellation point."""
        sweep_run = sweep.start()
        if self._sweep_run:
            sweep_run.reuse_results(self._sweep_run)
        self._sweep_run, latest_results, last_redraw_time = sweep_run, None, time.monotonic()
        with closing(iter(sweep_run)) as steps:
            for done in steps:
                if time.monotonic() - last_redraw_time > REDRAW_INTERVAL_SECONDS:
                    latest_results, last_redraw_time = (
                        SweepResults(request, sweep, sweep_run.table(), done, sweep_run.n_trials),
                        time.monotonic(),
                    )
                yield latest_results
        yield SweepResults(request, sweep, sweep_run.table(), sweep_run.n_completed, sweep_run.n_trials)

    def _handle_results(self, results: SweepResults | None) -> None:
        if results is not None and results is not self._results:
            self._results = results
            self._show_results()

    def _handle_error(self, error: Exception) -> None:
        self._cancel_sweep()
        self.show_notice(format_error(error))

    def _cancel_sweep(self) -> None:
        self._cancelled = True
        self.worker.cancel()
        if self._request is not None:
            self._results = self._current_results
        self._show_results()

    def _cancel_or_resume(self) -> None:
        if self.worker.busy:
            self._cancel_sweep()
        else:
            self._cancelled = False
            self.refresh()

    def _show_progress(self) -> None:
        running, results = self.worker.busy, self._current_results
        done, total = (results.done, results.total) if results else (0, 0)
        self._cancel_button.description = "Cancel" if running else "Resume"
        set_class(self._cancel_button, "gda-idle", self._request is None or not (running or self._cancelled))
        progress_text = f"{done:,} of {total:,} fits" if done < total else ""
        if running:
            attributes = f' value="{done}" max="{total}"' if progress_text else ""
            self._progress.value = f'<progress aria-label="The sweep"{attributes}></progress> {progress_text}'
        else:
            self._progress.text = (
                f"{total:,} fits done" if self._is_finished else f"Stopped{progress_text and ' at '}{progress_text}"
            )

    def _show_results(self) -> None:
        self._show_progress()
        if self._results is None:
            self.plot.show(make_message_figure("Compare", "The results will appear here."))
            self._chart, self._notes.text = None, ""
            return
        request, sweep, table, done, total = self._results
        heat_map = self.get_value(VIEW) == "heat map"
        if not heat_map:
            self.plot.show_shapes([])
        self._chart = make_chart(sweep, table, heat_map)
        if self._chart.panels:
            self.plot.show(make_sweep_figure(self._chart, heat_map))
        else:
            reason = (
                "There is no point to draw; the reasons are below." if done == total else "Waiting for the first fit…"
            )
            self.plot.show(make_message_figure("Compare", reason))
        reasons = [*self._form.notes, *self._chart.notes, *problems(table, sweep.get_method_title)]
        lines = [f'<span class="gda-note">{html.escape(reason)}</span>' for reason in reasons[:MAX_LISTED_FAILURES]]
        lines += [f"…and {len(reasons) - MAX_LISTED_FAILURES:,} more."] * (len(reasons) > MAX_LISTED_FAILURES)
        hint = f"Click a {'cell' if heat_map else 'point'} to load its settings."
        if self.state["shuffle_source"]:
            hint += " The sweep uses the real source; a shuffled one is among its methods."
        if command := request.format_command():
            command_html = " ".join(
                f'<span style="white-space: nowrap">{html.escape(argument)}</span>' for argument in command.split()
            )
            command_html = f'<code style="user-select: all">{command_html}</code>'
            hint += f' <span class="gda-command">To use every core: {command_html}</span>'
        self._notes.value = "<br>".join([*lines, hint])

    def _handle_click(self, point: Point) -> None:
        if self._chart is None or self._results is None or point.trace is None:
            return
        trace = self.plot.figure["data"][point.trace]
        point_settings = get_point_settings(self._chart, trace, point.index)
        if point_settings is None:
            return
        changes, notes = convert_point_settings(self.state.run, point_settings)
        if self.state.apply(changes):
            self._point_changes, self._point_notes = changes, notes
            self._set_preview_visible(True)
            self.plot.show_shapes(make_cell_outline(trace, point.index))
            self._update_preview_caption()

    def _set_preview_visible(self, visible: bool) -> None:
        set_class(self._preview, "gda-idle", not visible)
        self._preview_graph.set_visible(visible)
        self.plot.show_shapes([])

    def _update_preview_caption(self) -> None:
        if self._preview_graph.visible:
            run = self.state.run
            loaded_names = [
                name for name in self._point_changes if name in run.values and name not in _CAPTION_EXCLUDED_SETTINGS
            ]
            values = [
                f"{run.settings.parameters[name].label} = {format_value(run.values[name])}" for name in loaded_names
            ]
            method = run.model.title + ", shuffled source" * run.values["shuffle_source"]
            error = ""
            if run.errors and run.done:
                error = f": {run.error_name} {run.format_error(run.errors[-1])} with seed {run.values['seed']}"
            self._preview_caption.text = " ".join([f"{', '.join([method, *values])}{error}.", *self._point_notes])

    def _prepare_csv(self) -> tuple[str, Callable[[], bytes]]:
        results = self._current_results
        if results is None:
            raise InputError("There are no results to download yet.")
        return "sweep.csv", lambda: format_table_csv(results.table)
