"""The My data tab: upload a source and a target, review and correct how they are parsed, and run a method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import ipywidgets

from gda_core.errors import InputError, ParameterError
from gda_core.io.files import WORKSPACE_SUFFIX
from gda_core.io.options import OPTIONS
from gda_core.parameters import LABELS_PER_CLASS, SEED
from gda_core.registry import DEFAULT_METHOD, get_method_class
from gda_dashboard.model.catalogue import DatasetEntry, make_user_entry
from gda_dashboard.model.settings import make_method_parameter
from gda_dashboard.model.uploads import (
    DOMAIN_NAMES,
    WORKSPACE_ROLE,
    ParseResult,
    UploadRequest,
    is_readable_alone,
    parse_uploads,
)
from gda_dashboard.model.worker import format_error
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.my_data.cards import DomainCard, ReadOptionsForm, format_heading, format_notes
from gda_dashboard.tabs.my_data.dataset_list import UserDatasetList
from gda_dashboard.tabs.workspaces import make_workspace_upload, open_workspace
from gda_dashboard.widgets.containers import Text, make_box, make_button, make_row, set_class
from gda_dashboard.widgets.controls import Control


class MyDataTab(Panel):
    name = "my-data"
    watches = ("document",)
    sidebar = False
    timeline = False

    def build(self) -> Sequence[ipywidgets.Widget]:
        self.request, self.parse_result = UploadRequest(), ParseResult()
        self._last_valid_result, self._stored_request = self.parse_result, self.request
        self._entry: DatasetEntry | None = None
        self._choices: dict[str, Any] = {}
        self._dataset_list = UserDatasetList(self.state)
        self._cards = [DomainCard(domain_name, self.handle_files, self.show_notice) for domain_name in DOMAIN_NAMES]
        self._options_form = ReadOptionsForm(self.set_option)
        self._notes, self._status = Text(), Text(css="gda-muted gda-reading")
        method_parameter = replace(make_method_parameter(), name="own-method")
        titles = {name: get_method_class(name).title for name in method_parameter.choices}
        self._run_controls = {"method": Control(method_parameter, partial(self._set_choice, "method"), titles=titles)}
        for parameter in (LABELS_PER_CLASS, SEED):
            renamed = replace(parameter, name=f"own-{parameter.name}")
            self._run_controls[parameter.name] = Control(renamed, partial(self._set_choice, parameter.name))
        self._run_button = make_button(
            "Run", self.run_task, "Classify the target, and show it.", "gda-run-own", primary=True
        )
        self._back_button = make_button(
            "Go back", self._restore_last_valid, "Return to the last files and choices that could be read."
        )
        workspace_button = make_workspace_upload(self, "gda-push")
        title = Text()
        title.value = format_heading("How to read them", "correct anything above that is wrong")
        option_widgets = (
            make_row(title, self._options_form.toggle_button),
            self._options_form.basic_options,
            self._options_form.advanced_options,
            self._notes,
        )
        actions = (
            self._run_button,
            self._back_button,
            *self._run_controls.values(),
            self._status,
            workspace_button,
        )
        action_bar = make_box("gda-card gda-toolbar gda-own-actions", *actions)
        self._options_card = make_box("gda-card gda-sheet", *option_widgets)
        self._update_widgets(self.parse_result)
        return [self._dataset_list, make_box("gda-pair", *self._cards), self._options_card, action_bar]

    def draw(self) -> None:
        self._dataset_list.update_rows()
        self._show_run_settings()
        # Undo, a workspace or the browser's storage has changed the document's files.
        if (upload := self.state.document.upload) != self._stored_request:
            self._stored_request, self._last_valid_result = upload, ParseResult()
            self._submit_request(upload)

    def handle_files(self, domain_name: str, files: Any, labels_only: bool = False) -> None:
        """Parse `files`, which are uploads or paths in GDA_DATA, for `domain_name`. A workspace file is opened."""
        if files[0].name.lower().endswith(WORKSPACE_SUFFIX):
            self._update_widgets(self.parse_result)
            open_workspace(self, files[0])
        else:
            self._submit_request(
                self.request.with_files(domain_name, files, labels_only), None if labels_only else domain_name
            )

    def set_option(self, option: str, value: Any) -> None:
        self._submit_request(self.request.with_option(option, value))

    def run_task(self) -> None:
        if (task := self.parse_result.task) is not None and not self.worker.busy:
            changes, self._choices = self._get_run_settings(), {}
            self.show_notice("")
            self.state.use_task(task, self.request, **changes, tab="explore")

    def _set_choice(self, name: str, value: Any) -> None:
        self._choices[name] = value

    def _get_run_settings(self) -> dict[str, Any]:
        """Return the values of the run controls: the user's choices, else the last settings for this target."""
        values = {"method": DEFAULT_METHOD, LABELS_PER_CLASS.name: LABELS_PER_CLASS.default, SEED.name: SEED.default}
        if self._entry is not None:
            defaults = {**self._entry.settings, **self.state.document.get_initial_settings(self._entry)}
            values |= {name: defaults[name] for name in values.keys() & defaults.keys()}
        return values | self._choices

    def _show_run_settings(self) -> None:
        for name, value in self._get_run_settings().items():
            self._run_controls[name].show(value)

    def _submit_request(self, request: UploadRequest, updated_domain: str | None = None) -> None:
        previous = self.parse_result
        # Between the two uploads that replace a valid pair, the new file need not match the remaining old one.
        is_replacing_pair = updated_domain and previous.task is not None and set(DOMAIN_NAMES) <= request.files.keys()

        def parse_request() -> tuple[ParseResult, bool]:
            result = parse_uploads(request, updated_domain)
            is_mismatch = is_replacing_pair and result.error and is_readable_alone(result, updated_domain or "")
            return result, bool(is_mismatch)

        def handle_result(outcome: tuple[ParseResult, bool]) -> None:
            result, is_mismatch = outcome
            if is_mismatch:
                self._show_mismatch(result, "target" if updated_domain == "source" else "source")
            else:
                self._handle_result(result)

        self.request = request
        self._run_button.disabled, self._status.text = True, "Reading…"
        self.worker.submit(parse_request, handle_result, self._handle_error)

    def _show_mismatch(self, result: ParseResult, old_domain: str) -> None:
        self._show_result(replace(result, error=None))
        self.show_notice("")
        self._status.text = f"Now replace the {old_domain} too."
        self._notes.value = format_notes([f"The new file does not match the previous {old_domain}. {result.error}"])
        set_class(self._notes, "gda-gone", False)
        set_class(self._back_button, "gda-gone", False)

    def _handle_result(self, result: ParseResult) -> None:
        error = result.error
        # A ParameterError can be fixed with an option. Any other error needs another file, so keep the previous files.
        replaced_files = self.parse_result.request.files.items() - result.request.files.items()
        is_fixable = error is None or isinstance(error, ParameterError) or result.request == self._stored_request
        if is_fixable or not (replaced_files and self.parse_result.summaries):
            self._show_result(result)
            invalid_option = OPTIONS.get(result.invalid_argument or "")
            self.show_notice(f"{error} See “{invalid_option.label}” below." if invalid_option else str(error or ""))
        else:
            self._handle_error(cast(InputError, error))

    def _handle_error(self, error: Exception) -> None:
        self._update_widgets(self.parse_result)
        self.show_notice(f"{format_error(error)} The previous files are unchanged.")

    def _restore_last_valid(self) -> None:
        self.worker.cancel()
        self._show_result(self._last_valid_result)
        self.show_notice("")

    def _show_result(self, result: ParseResult) -> None:
        self._update_widgets(result)
        # While this tab is hidden, the document may have changed during the parse.
        if self._stored_request == self.state.document.upload != result.request:
            self._stored_request = result.request
            self.state.set_upload(result.request)

    def _update_widgets(self, result: ParseResult) -> None:
        task = result.task
        self.request, self.parse_result = result.request, result
        self._entry = None if task is None else make_user_entry(task, result.request)
        if task is not None:
            self._last_valid_result = result
        for card in self._cards:
            card.show(result)
        self._options_form.show(result)
        self._notes.value = format_notes(task.notes if task else ())
        set_class(self._notes, "gda-gone", not self._notes.value)
        set_class(self._back_button, "gda-gone", result.error is None or self._last_valid_result.task is None)
        set_class(self._options_card, "gda-gone", WORKSPACE_ROLE in result.request.files)
        for name in (LABELS_PER_CLASS.name, SEED.name):
            set_class(self._run_controls[name], "gda-gone", task is None or not task.samples_labels)
        set_class(self._run_controls["method"], "gda-gone", task is not None and task.is_continuous)
        self._show_run_settings()
        self._run_button.disabled = task is None
        missing_domains = [domain_name for domain_name in DOMAIN_NAMES if domain_name not in result.request.files]
        hint = (
            f"Give a {' and a '.join(missing_domains)}."
            if missing_domains and not result.error
            else "See the message above."
        )
        self._status.text = "" if task else hint
