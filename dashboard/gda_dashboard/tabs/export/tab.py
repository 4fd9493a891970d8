"""The Export tab: downloads of the predictions, graphs, figures, code and workspace of the displayed run."""

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import ipywidgets

from gda_core.datasets import DATASETS, REGRESSION_DATASETS
from gda_core.io.export.results import ANNDATA_SUFFIX, format_edge_list, format_graphml, format_model_predictions
from gda_core.io.export.snippet import format_python_snippet
from gda_core.io.files import WORKSPACE_SUFFIX
from gda_core.parameters import Parameter
from gda_dashboard.animation.export import render_animation
from gda_dashboard.panel import Panel
from gda_dashboard.tabs.my_data.cards import format_heading
from gda_dashboard.tabs.workspaces import make_workspace, make_workspace_upload
from gda_dashboard.widgets.containers import Text, make_box, make_column, make_row, set_class
from gda_dashboard.widgets.transfer import CardButton, Download

DownloadJob = tuple[str, Callable[[], bytes]]

SNIPPET_LINE_WIDTH = 56  # characters that fit in the code card
FIGURES = {
    "target graph": "target",
    "source graph": "source",
    "error by iteration": "error",
    "spectra": "spectrum",
    "Fourier vector, source": "fourier-source",
    "Fourier vector, target": "fourier-target",
    "Fourier vector, aligned": "fourier-aligned",
    "coefficients": "coefficients",
    "rebuilt labels": "rebuilt",
    "weight matrix, before": "matrix-before",
    "weight matrix, after": "matrix-after",
    "weight by class": "class-weights",
    "histogram of weights": "weight-histogram",
    "histogram of degrees": "degree-histogram",
    "components": "components",
}
FIGURE = Parameter("figure", "", "The figure to save.", "target graph", str, choices=tuple(FIGURES))
DOMAIN = Parameter("side", "", "The domain whose graph is saved.", "target", str, choices=("target", "source"))


def _make_card(
    title: str, subtitle: str, actions: Sequence[ipywidgets.Widget], *body: ipywidgets.Widget
) -> ipywidgets.Box:
    header = Text()
    header.value = format_heading(title, subtitle)
    return make_box(
        f"gda-card gda-sheet {'gda-fills' if body else ''}", header, make_box("gda-toolbar", *actions), *body
    )


class ExportTab(Panel):
    name = "export"

    def build(self) -> Sequence[ipywidgets.Widget]:
        def make_download(text: str, prepare: Callable[[], DownloadJob], name: str) -> Download:
            return Download(self, text, prepare, f"gda-download-{name}")

        self._code, self._figure_row = Text(css="gda-code"), make_row(grow=1)
        predictions_button = make_download(
            "Predictions (CSV)", self._prepare_predictions, "predictions gda-first-choice"
        )
        # A box, because an anywidget's CSS classes are fixed.
        self._anndata_box = make_box(
            "gda-transfer", make_download("AnnData", partial(self._prepare_predictions, ANNDATA_SUFFIX), "anndata")
        )
        graph_buttons = [
            make_download("GraphML", self._prepare_graphml, "graphml"),
            make_download("Edge list", self._prepare_edge_list, "edges"),
        ]
        code_buttons = [
            CardButton("Copy", "copy", "gda-copy-code"),
            make_download("Download", self._prepare_script, "code"),
        ]
        image_buttons = [
            CardButton(image_format.upper(), image_format, f"gda-download-{image_format}")
            for image_format in ("svg", "png")
        ]
        workspace_buttons = [
            make_download("Save the workspace", self._prepare_workspace, "workspace"),
            make_workspace_upload(self),
        ]
        left = make_column(
            _make_card(
                "Predictions",
                "each target row's class and confidence, at this iteration",
                [predictions_button, self._anndata_box],
            ),
            _make_card("Learnt graph", "for Gephi, Cytoscape or NetworkX", [self.control(DOMAIN), *graph_buttons]),
            _make_card("Python", "code that gives the same result", code_buttons, self._code),
        )
        right = make_column(
            _make_card("Workspace", "the data, labels, settings and seed in one file", workspace_buttons),
            _make_card(
                "Animation",
                "the whole run as a page that plays offline",
                [make_download("HTML", self._prepare_animation, "html gda-export-html")],
            ),
            _make_card(
                "Figures",
                "every plot on the other tabs has these buttons too",
                [self.control(FIGURE), *image_buttons],
                self._figure_row,
            ),
        )
        return [make_box("gda-pair", left, right)]

    def draw(self) -> None:
        self._code.value = f'<pre tabindex="0">{html.escape(self.format_snippet())}</pre>'
        set_class(self._anndata_box, "gda-gone", getattr(self.state.run.task, "target_input", None) is None)
        for panel in self._figure_row.children:
            if panel is not self._embedded.get(FIGURES[self.get_value(FIGURE)]):
                panel.set_visible(False)
        self._figure_row.children = (self.embed(FIGURES[self.get_value(FIGURE)]),)

    def format_snippet(self) -> str:
        run = self.state.run
        defaults = {parameter.name: parameter.default for parameter in run.settings.entry.parameters}
        options = {name: value for name, value in run.options.items() if value != defaults[name]}
        dataset = run.dataset if run.dataset in DATASETS | REGRESSION_DATASETS else None
        return format_python_snippet(
            make_workspace(self.state), dataset, options, run.values["target_fraction"], line_width=SNIPPET_LINE_WIDTH
        )

    def _prepare_predictions(self, suffix: str = ".csv") -> DownloadJob:
        run, snapshot = self.state.run, self.state.snapshot
        # The fitted attributes at the displayed iteration.
        model = SimpleNamespace(
            classes_=getattr(run.model, "classes_", None),
            transduction_=snapshot.target.values,
            label_distributions_=snapshot.target.probabilities,
            novelty_=snapshot.extras.get("novelty"),
            guesses_=snapshot.target.guesses,
        )
        return f"predictions{suffix}", partial(format_model_predictions, run.task, model, suffix)

    def _prepare_graphml(self) -> DownloadJob:
        run, domain_name = self.state.run, self.get_value(DOMAIN)
        return f"{domain_name}-graph.graphml", partial(
            format_graphml, run.task, run.classes, self.state.snapshot, domain_name
        )

    def _prepare_edge_list(self) -> DownloadJob:
        domain_name = self.get_value(DOMAIN)
        return f"{domain_name}-edges.csv", partial(
            format_edge_list, self.state.run.task, self.state.snapshot, domain_name
        )

    def _prepare_script(self) -> DownloadJob:
        return "repeat_run.py", self.format_snippet().encode

    def _prepare_workspace(self) -> DownloadJob:
        workspace = make_workspace(self.state)
        # If the current settings can't be solved, the displayed run lacks the latest hand labels.
        if self.state.has_current_nodes:
            workspace = replace(workspace, labels=self.state.hand_labels)
        return f"workspace{WORKSPACE_SUFFIX}", workspace.to_bytes

    def _prepare_animation(self) -> DownloadJob:
        run, view_options = (
            self.state.run,
            {name: self.state[name] for name in ("colour", "vector", "by_stage", "three_d", "layout")},
        )
        return "animation.html", lambda: render_animation(run, **view_options).encode()
