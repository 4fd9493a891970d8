"""Colours, the plotly template, and the escaping of user-supplied text."""

import html
from typing import Any

Figure = dict[str, Any]

# The page's style sheets, in cascade order.
STYLE_SHEETS = (
    *("shell/theme.css", "shell/page.css", "widgets/controls.css", "widgets/player/player.css"),
    *("tabs/explore/explore.css", "shell/responsive.css", "shell/projector.css"),
)

TEXT_COLOUR = "#1b2433"
MUTED = "#5d6879"
GRID = "#e6eaf0"
EDGE = "#56637a"
UNKNOWN = "#b9c0cc"
ACCENT = "#2456d6"
PRUNED = "#e3261c"
SOURCE = "#7a869a"
TARGET = ACCENT
PINNED = "#c77700"
FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'

# Okabe and Ito's colours, then Paul Tol's: safe for colour-blind viewers. Red is reserved for pruned edges.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#8c510a"),
)
CLASS_SYMBOLS = ("circle", "square", "diamond")
DIVERGING: list[list[Any]] = [[0, "#053f8c"], [0.3, "#5ea3dc"], [0.5, "#d3d6dc"], [0.7, "#f0a23c"], [1, "#8f3d00"]]
VIRIDIS: list[list[Any]] = [[0, "#fde725"], [0.25, "#5ec962"], [0.5, "#21918c"], [0.75, "#3b528b"], [1, "#440154"]]

_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": UNKNOWN,
    "zerolinecolor": UNKNOWN,
    "tickfont": {"color": MUTED},
    "ticklabelstandoff": 3,
    "title": {"standoff": 6, "font": {"color": MUTED}},
}
TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "color": TEXT_COLOUR, "size": 14},
        "title": {"x": 0, "xref": "container", "y": 1, "yanchor": "top", "pad": {"l": 14, "t": 12}},
        "margin": {"l": 56, "r": 16, "t": 42, "b": 46},
        "paper_bgcolor": "#ffffff",
        "plot_bgcolor": "#ffffff",
        "colorway": list(CLASS_COLOURS),
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#ffffff", "bordercolor": UNKNOWN, "font": {"color": TEXT_COLOUR}, "namelength": -1},
        "legend": {"bgcolor": "rgba(255,255,255,0.7)"},
        "modebar": {"bgcolor": "rgba(255,255,255,0.9)", "color": MUTED, "activecolor": ACCENT},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def escape(text: object) -> str:
    """Escape `text` so that plotly interprets no HTML tag, formula or template field in it."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def get_class_colour(class_index: int) -> str:
    """Return the colour of the class `class_index`, or grey for -1 (unknown)."""
    return UNKNOWN if class_index < 0 else CLASS_COLOURS[class_index % len(CLASS_COLOURS)]


def get_class_symbol(class_index: int) -> str:
    """Return the marker symbol of the class `class_index`. It changes each time the colour cycle repeats."""
    return CLASS_SYMBOLS[max(class_index, 0) // len(CLASS_COLOURS) % len(CLASS_SYMBOLS)]


def make_swatch(colour: str, glyph: str = "●") -> str:
    """Return HTML for `glyph` in `colour`, for use in a text legend."""
    return f'<span style="color:{colour};font-size:130%">{glyph}</span>'


def format_rgba(colour: str, alpha: float) -> str:
    """Convert `colour` (#rrggbb) and the opacity `alpha` to a CSS rgba() value."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{alpha:.3g})"


def make_chart_figure(
    traces: list[dict[str, Any]], *, title: str = "", x: str = "", y: str = "", **layout: Any
) -> Figure:
    """Return a figure of `traces` with the axis titles `x` and `y`. `title` is bold up to " · "."""
    for axis, text in (("xaxis", x), ("yaxis", y)):
        if text:
            layout[axis] = {"title": {"text": text}, **layout.get(axis, {})}
    heading, _, detail = title.partition(" · ")
    return {
        "data": traces,
        "layout": {"title": {"text": f"<b>{heading}</b>  {detail}".strip() if title else ""}, **layout},
    }


def make_message_figure(title: str, message: str) -> Figure:
    """Return an empty figure that displays `message`."""
    annotation = {"text": message, "showarrow": False, "xref": "paper", "yref": "paper", "font": {"color": MUTED}}
    return make_chart_figure(
        [], title=title, annotations=[annotation], xaxis={"visible": False}, yaxis={"visible": False}
    )


def apply_template(figure: Figure) -> Figure:
    """Return a copy of `figure` with the project's plotly template."""
    return {**figure, "layout": {"template": TEMPLATE, **figure.get("layout", {})}}
