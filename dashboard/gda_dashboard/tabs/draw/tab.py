"""The Draw tab: a drawing pad for each domain, and the run on the drawing."""

from collections.abc import Sequence
from functools import partial

import ipywidgets
import numpy as np

from gda_core.datasets import drawn
from gda_core.errors import ParameterError
from gda_dashboard.panel import Panel
from gda_dashboard.theme import get_class_colour
from gda_dashboard.widgets.containers import Text, make_box, make_button, make_column, make_row, set_class
from gda_dashboard.widgets.pad import ERASER, DrawingPad

ROTATION_DEGREES = 30
_NO_POINTS = np.zeros((0, 3), int)


class DrawTab(Panel):
    """Tab that applies each valid drawing as the data set "drawn". The pads may also hold an incomplete drawing."""

    name = "draw"
    watches = ("dataset", drawn.POINTS.name, "document")

    def build(self) -> Sequence[ipywidgets.Widget]:
        self._pads = [
            DrawingPad(domain_name, partial(self._set_points, domain_index))
            for domain_index, domain_name in enumerate(drawn.DOMAIN_NAMES)
        ]
        self._brushes = {
            code: make_button(
                f"● {name}", partial(self._select_brush, code), f"Draws points of class {name}.", f"gda-brush-{name}"
            )
            for code, name in enumerate(drawn.CLASS_NAMES)
        }
        self._brushes[ERASER] = make_button(
            "Eraser", partial(self._select_brush, ERASER), "Erases points.", "gda-eraser"
        )
        self._use_button = make_button(
            "Use this drawing", self._apply_drawing, "Runs on the drawing.", "gda-use-drawing", primary=True
        )
        self._hint = Text(css="gda-muted gda-draw-advice")
        self._count_labels = [Text(css=f"gda-count-{domain_name}") for domain_name in drawn.DOMAIN_NAMES]
        copy_button = make_button(
            "Copy source", self._copy_source, "Makes the target a copy of the source.", "gda-copy-source"
        )
        rotate_button = make_button(f"Turn {ROTATION_DEGREES}°", self._rotate_target, "Rotates the target.", "gda-turn")
        cards = []
        for domain_index, tools in enumerate(((), (copy_button, rotate_button))):
            clear_button = make_button(
                "Clear",
                partial(self._set_points, domain_index, _NO_POINTS),
                "Empties this pad.",
                f"gda-clear-{drawn.DOMAIN_NAMES[domain_index]}",
            )
            heading = make_row(self._count_labels[domain_index], *tools, clear_button).add_class("gda-pad-heading")
            cards.append(make_column(heading, self._pads[domain_index]).add_class("gda-card"))
        self._graphs = [self.embed(domain_name) for domain_name in drawn.DOMAIN_NAMES]
        self._placeholder = Text("The run on your drawing will appear here.", "gda-card gda-muted gda-no-drawing")
        self._select_brush(0)
        return [
            make_box("gda-toolbar", make_row(*self._brushes.values()), self._use_button),
            self._hint,
            make_row(*cards, grow=1.15),
            make_row(*self._graphs, self._placeholder, grow=1),
        ]

    @property
    def _drawing(self) -> str:
        """The encoded drawing on the pads."""
        document, points = self.state.document, self.state.settings.values.get(drawn.POINTS.name)
        return document.draft_drawing or points or document.drawing or drawn.POINTS.default

    def draw(self) -> None:
        colours = _list_class_colours(self._decode_points())
        for code, colour in enumerate(colours):
            self._brushes[code].style.text_color = colour
        for pad, count_label, domain_name, points in zip(
            self._pads, self._count_labels, drawn.DOMAIN_NAMES, self._decode_points(), strict=True
        ):
            pad.show(points, colours)
            limit_note = ", the maximum" if len(points) == drawn.MAX_POINTS else ""
            count_label.value = f"<b>{domain_name.capitalize()}</b> · {len(points)} points{limit_note}"
        validation_error, in_use = self._get_validation_error(), self.state["dataset"] == drawn.DRAWN.name
        set_class(self._placeholder, "gda-gone", in_use)
        for graph in self._graphs:
            set_class(graph, "gda-gone", not in_use)
            graph.set_visible(in_use)
        set_class(self._use_button, "gda-idle", in_use or bool(validation_error))
        set_class(self._hint, "gda-note", bool(validation_error))
        if validation_error:
            self._hint.text = f"{validation_error} Until then, the last run stays."
        elif in_use:
            self._hint.text = "Pick a class, and drag on a pad. The run follows each stroke."
        else:
            title = self.state.settings.entry.title
            self._hint.text = f"Drag on a pad, or use the drawing as it is. Until then, the page stays on {title}."

    def _decode_points(self) -> list[np.ndarray]:
        return drawn.decode_drawing(self._drawing)

    def _get_validation_error(self) -> str:
        """Return the reason why the drawing is not a valid data set, or an empty string."""
        try:
            drawn.make_drawn(points=self._drawing)
        except ParameterError as error:
            return str(error)
        return ""

    def _select_brush(self, brush: int) -> None:
        for code, widget in self._brushes.items():
            set_class(widget, "gda-brush-picked", code == brush)
        for pad in self._pads:
            pad.brush = brush

    def _set_points(self, domain_index: int, points: np.ndarray, keep_label_indices: bool = False) -> None:
        domain_points = self._decode_points()
        domain_points[domain_index] = points
        self.state.set_drawing(drawn.encode_drawing(*domain_points), keep_label_indices)

    def _copy_source(self) -> None:
        self._set_points(1, self._decode_points()[0])

    def _rotate_target(self) -> None:
        self._set_points(1, drawn.rotate_drawing(self._decode_points()[1], ROTATION_DEGREES), keep_label_indices=True)

    def _apply_drawing(self) -> None:
        self.state.set_drawing(self._drawing)


def _list_class_colours(domain_points: list[np.ndarray]) -> list[str]:
    """Return the colour of each class. As in the plots, the classes that have points take the first colours."""
    is_unused = ~np.isin(np.arange(len(drawn.CLASS_NAMES)), np.vstack(domain_points)[:, 2])
    return [get_class_colour(rank) for rank in np.argsort(np.argsort(is_unused, kind="stable"))]
