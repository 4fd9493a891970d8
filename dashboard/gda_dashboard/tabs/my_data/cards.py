"""Widgets of the My data tab: a card for each domain, and the controls of the read options."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets

from gda_core.io import limits
from gda_core.io.data_directory import get_data_file, list_data_files
from gda_core.io.files import File
from gda_core.io.options import LIST_OPTIONS, NO_COLUMN, OPTIONS
from gda_core.io.parsed_domain import Column
from gda_core.io.summary import Summary
from gda_core.parameters import Parameter
from gda_dashboard.model.uploads import DOMAIN_NAMES, ParseResult
from gda_dashboard.widgets.containers import Text, make_box, make_button, make_row, set_class
from gda_dashboard.widgets.controls import Control
from gda_dashboard.widgets.transfer import Upload

AUTO = "\tauto"  # no column's name starts with a tab
MAX_LISTED_COLUMNS = 300  # of a wider table, a menu lists the first and last columns
_BASIC_OPTIONS = ("label", "target_label", "truth", "id", "ignore", "scaling", "metric")
_COLUMN_OPTION_DOMAINS = {"label": "source", "target_label": "target", "truth": "target", "id": "target"}
_SUBTITLES = {
    "source": "the data whose classes you know",
    "target": "the data to classify",
}
_FORMAT_HELP = {
    "source": f"""
        <p><b>A table</b> (CSV, TSV, xlsx, Parquet or ARFF): a row per sample, and a label column.</p>
        <p><b>Arrays</b> (.npz or .mat): <i>X</i> and <i>y</i>, or a whole task with <i>X_source</i>,
        <i>y_source</i>, <i>X_target</i> and <i>y_target</i>. Also libsvm, .mtx and AnnData.</p>
        <p><b>Images</b>: a zip with a folder for each class.</p>
        <p><b>A network</b>: GraphML, GML, or an edge list and its label file, chosen together.</p>
        <p>A file may be up to {limits.UPLOAD}. This browser stores it until you press Forget;
        the server keeps no copy.</p>""",
    "target": """
        <p>Any of the same kinds. Its size and its features may differ from the source's.</p>
        <p><b>To predict</b>, label a few rows of each class, and leave the other labels blank.</p>
        <p><b>To evaluate</b>, label every row: a few labels are revealed, and the rest give the error. Or keep
        your own few labels, and add a column called <i>truth</i>.</p>""",
}
_EXAMPLE_COLUMNS = {
    "source": ("s1 s2 s3", "cat dog cat", "4.1 7.9 3.8", "0.6 1.4 0.5"),
    "target": ("t1 t2 t3", "cat  dog", "5.0 8.2 9.1", "0.9 1.7 1.9"),
}


def format_heading(title: str, subtitle: str = "") -> str:
    return f"<h3>{html.escape(title)}</h3><span class='gda-muted'>{html.escape(subtitle)}</span>"


def format_notes(notes: Iterable[str]) -> str:
    return "".join(f"<p class='gda-note'>{html.escape(note)}</p>" for note in notes)


def format_preview_table(columns: Sequence[Column]) -> str:
    """Format `columns` as an HTML table, with each column's role under its name."""
    head = "".join(
        f"<th class='gda-role-{column.role}'>{html.escape(column.name)}<small>{column.role}</small></th>"
        for column in columns
    )
    cells = [
        [f"<td class='gda-role-{column.role}'>{html.escape(cell[:80])}</td>" for cell in column.cells]
        for column in columns
    ]
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    return f"<div class='gda-rows'><table class='gda-table'><tr>{head}</tr>{body}</table></div>"


def _format_summary(summary: Summary) -> str:
    facts = "".join(f"<dt>{name}</dt><dd>{html.escape(fact)}</dd>" for name, fact in summary.fields.items())
    return f"<dl class='gda-facts'>{facts}</dl>{format_notes(summary.notes)}{format_preview_table(summary.preview)}"


def _format_help(domain_name: str) -> str:
    headers = (("id", "identifier"), ("label", "label"), ("length", "feature"), ("mass", "feature"))
    example = [
        Column(*header, cells.split(" ")) for header, cells in zip(headers, _EXAMPLE_COLUMNS[domain_name], strict=True)
    ]
    return f"<div class='gda-muted'>{_FORMAT_HELP[domain_name]}<p>For example:</p>{format_preview_table(example)}</div>"


class DomainCard(ipywidgets.Box):
    """Upload controls and parse summary of one domain. It calls `on_files(domain_name, files, labels_only)`."""

    def __init__(
        self, domain_name: str, on_files: Callable[[str, Any, bool], object], on_error: Callable[[str], object]
    ):
        super().__init__(_dom_classes=["gda-card", "gda-sheet"])
        self.domain_name, self._on_files = domain_name, on_files
        upload = Upload("Choose a file…", "or drop it here", self._handle_upload, on_error, f"gda-upload-{domain_name}")
        label_upload = Upload(
            "Label file…",
            "",
            lambda files: on_files(domain_name, files, True),
            on_error,
            f"gda-upload-{domain_name}-labels",
        )
        self._label_upload_box = make_box(
            "gda-transfer", label_upload
        )  # hideable wrapper: an anywidget's CSS classes are fixed
        self._heading, self._body = Text(), Text(css=f"gda-summary-{domain_name}")
        self._data_file_control = None
        if names := tuple(list_data_files()):
            data_file_parameter = Parameter(
                f"folder-{domain_name}", "", "A file in the GDA_DATA directory.", AUTO, str, choices=(AUTO, *names)
            )
            self._data_file_control = Control(
                data_file_parameter, self._handle_data_file, titles={AUTO: "from GDA_DATA…"}
            )
        self.children = (
            self._heading,
            make_row(upload, self._label_upload_box, *filter(None, [self._data_file_control])),
            self._body,
        )

    def show(self, result: ParseResult) -> None:
        files = [file for role, file in result.request.files.items() if role.startswith(self.domain_name)]
        summary = result.summaries.get(self.domain_name)
        subtitle = " and ".join(file.name for file in files) or (
            f"from {next(iter(result.request.files.values())).name}" if summary else _SUBTITLES[self.domain_name]
        )
        self._heading.value = format_heading(self.domain_name.capitalize(), subtitle)
        if summary is not None:
            self._body.value = _format_summary(summary)
        elif files:
            status = "It is read once there is a source." if result.error is None else "Not parsed yet."
            raw_columns = result.raw_previews.get(self.domain_name, [])
            preview_columns = raw_columns if len(raw_columns) <= 12 else raw_columns[:8] + raw_columns[-4:]
            self._body.value = f"<p class='gda-muted'>{status}</p>{format_preview_table(preview_columns)}"
        else:
            self._body.value = _format_help(self.domain_name)
        has_own_labels = summary is not None and "edges" not in summary.fields and summary.fields["labels"] != "none"
        set_class(self._label_upload_box, "gda-gone", not files or has_own_labels)
        set_class(self._label_upload_box, "gda-asked", result.invalid_argument == f"{self.domain_name}_labels")
        if self._data_file_control is not None:
            is_data_file = (
                files and isinstance(files[0], Path) and files[0].name in self._data_file_control.parameter.choices
            )
            self._data_file_control.show(files[0].name if is_data_file else AUTO)

    def _handle_upload(self, files: list[File]) -> None:
        self._on_files(self.domain_name, files, False)

    def _handle_data_file(self, name: str) -> None:
        if name != AUTO and name in list_data_files():
            self._on_files(self.domain_name, [get_data_file(name)], False)


class ReadOptionsForm:
    """A control for each read option, grouped into `basic_options` and `advanced_options`."""

    def __init__(self, on_change: Callable[[str, Any], object]) -> None:
        self._on_change = on_change
        self._columns: set[str] = set()
        self._controls = {name: self._make_control(name) for name in OPTIONS}
        self.basic_options = make_box("gda-options", *(self._controls[name] for name in _BASIC_OPTIONS))
        self.advanced_options = make_box(
            "gda-options gda-gone", *(control for name, control in self._controls.items() if name not in _BASIC_OPTIONS)
        )
        self.toggle_button = make_button(
            "More options", self.set_advanced_visible, "Sheets, decimal marks, unknown labels and more."
        )
        self.toggle_button.add_class("gda-push")

    def show(self, result: ParseResult) -> None:
        invalid_option, options = result.invalid_argument, result.request.options
        self._columns = {name for domain_name in DOMAIN_NAMES for name in result.get_column_names(domain_name)}
        for name, control in self._controls.items():
            value = options.get(name)
            if name in _COLUMN_OPTION_DOMAINS:
                self._set_column_choices(name, result.get_column_names(_COLUMN_OPTION_DOMAINS[name]), value)
                control.show(value or AUTO)
            else:
                control.show(", ".join(value or ()) if name in LIST_OPTIONS else value or OPTIONS[name].default or "")
            set_class(control, "gda-asked", name == invalid_option)
        if invalid_option in self._controls and invalid_option not in _BASIC_OPTIONS:
            self.set_advanced_visible(True)

    def set_advanced_visible(self, visible: bool | None = None) -> None:
        """Show or hide the advanced options. `visible=None` toggles them."""
        visible = "gda-gone" in self.advanced_options._dom_classes if visible is None else visible
        set_class(self.advanced_options, "gda-gone", not visible)
        self.toggle_button.description = "Fewer options" if visible else "More options"

    def _make_control(self, name: str) -> Control:
        parameter = replace(OPTIONS[name], name=f"read-{name}")
        if name in LIST_OPTIONS:
            parameter = replace(parameter, help=f"{parameter.help} Separate them with commas.")
        return Control(parameter, lambda value: self._handle_change(name, value))

    def _set_column_choices(self, name: str, columns: list[str], value: str | None) -> None:
        listed_columns = [*columns[: MAX_LISTED_COLUMNS // 2], *columns[-MAX_LISTED_COLUMNS // 2 :]]
        choices = tuple(dict.fromkeys([AUTO, *[NO_COLUMN] * (name != "label"), *listed_columns, value or AUTO]))
        control = self._controls[name]
        if choices != control.parameter.choices:
            control.configure(replace(control.parameter, choices=choices), {AUTO: "auto"})

    def _handle_change(self, name: str, value: str | None) -> None:
        value = value or ""
        if name in LIST_OPTIONS:
            parts = [value] if value in self._columns else value.split(",")
            self._on_change(name, tuple(part.strip() for part in parts if part.strip()))
        else:
            self._on_change(name, None if value == AUTO else value.strip() or None)
