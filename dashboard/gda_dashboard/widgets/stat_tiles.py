"""HTML for a row of read-outs, each a caption above a large value."""

from collections.abc import Iterable


def format_tile(caption: str, value: str, css: str, help: str, detail: str = "") -> str:
    """Return a tile whose `value` has the classes `css`, with `detail` after it. All arguments are HTML."""
    suffix = f" <small>{detail}</small>" if detail else ""
    return f'<div title="{help}"><span>{caption}</span> <b class="{css}">{value}</b>{suffix}</div>'


def format_tile_row(tiles: Iterable[str]) -> str:
    """Return the row of `tiles`. The first is emphasised."""
    return f'<div class="gda-readouts">{"".join(tiles)}</div>'
