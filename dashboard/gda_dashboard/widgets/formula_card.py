"""A card with a typeset formula above the values of its terms."""

import html
from collections.abc import Sequence

import ipywidgets

from gda_core.theory import Inequality
from gda_dashboard.figures.bound import format_number, format_power_of_ten
from gda_dashboard.widgets.containers import Text


class FormulaCard(ipywidgets.VBox):
    """A formula and its values. They are separate widgets, so that new values do not re-typeset the formula."""

    def __init__(self, *extra_widgets: ipywidgets.Widget) -> None:
        self._formula = ipywidgets.HTMLMath(_dom_classes=["gda-text", "gda-formula"], layout={"flex": "none"})
        self._numbers = Text(css="gda-numbers")
        self._numbers.layout.flex = "none"
        super().__init__(
            [self._formula, self._numbers, *extra_widgets],
            _dom_classes=["gda-card", "gda-scroll", "gda-formula-card"],
            layout={"flex": "1 1 0"},
        )

    def set_statement(self, heading: str, formulas: Sequence[str], explanation: str = "") -> None:
        """Display `heading` (HTML), `formulas` (one LaTeX string per line) and `explanation` (HTML)."""
        lines = "".join(rf"<p>\(\displaystyle {html.escape(formula)}\)</p>" for formula in formulas)
        self._formula.value = f'<b>{heading}</b>{lines}<p class="gda-muted">{explanation}</p>'

    def show_numbers(self, *parts: str) -> None:
        """Display the HTML fragments `parts` below the formula."""
        self._numbers.value = "".join(parts)


def format_verdict(result: Inequality, quantity: str) -> str:
    """Return HTML that compares the measured `quantity` with its bound, and lists the unmet conditions."""
    if result.holds is None:
        return format_notes(result.unmet)
    sign, outcome = ("≤", "holds") if result.holds else ("&gt;", "fails")
    return (
        f'<p class="gda-verdict">{quantity} = <b class="gda-measured">{format_number(result.value)}</b> {sign} '
        f'<b class="gda-bound">{format_power_of_ten(result.log10_bound)}</b>: the bound {outcome}.</p>'
    ) + format_notes(result.unmet)


def format_notes(sentences: Sequence[str]) -> str:
    """Return the plain-text `sentences` as HTML warnings."""
    return "".join(f'<p class="gda-note gda-unmet">{html.escape(sentence)}</p>' for sentence in sentences)


def format_table(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> str:
    """Return an HTML table of `rows`, whose cells are HTML. More than four columns use a smaller font."""
    font_size = 0.88 if len(header) > 4 else 1
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>" for cells in rows)
    return f'<table class="gda-table" style="width: 100%; font-size: {font_size}em"><tr>{head}</tr>{body}</table>'


def format_terms(*rows: tuple[str, str, str]) -> str:
    """Return an HTML table of `rows`, each a symbol, its meaning and its value."""
    return format_table(
        [
            (
                _prevent_wrapping(symbol),
                f'<span class="gda-muted">{meaning}</span>',
                _prevent_wrapping(f"<b>{value}</b>"),
            )
            for symbol, meaning, value in rows
        ]
    )


def _prevent_wrapping(text: str) -> str:
    return f'<span style="white-space: nowrap">{text}</span>'
