"""Render lesson text: Markdown with $formulas$ and {{placeholders}} for measured values. Raw HTML is escaped."""

import re
from collections.abc import Callable
from functools import lru_cache

import mistune

from gda_core.errors import InputError
from gda_dashboard.lessons.glossary import mark_terms

PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z][\w.]*)\s*\}\}")
# Without a wrapper, a browser may break the line between a formula and the punctuation after it.
_MATH_WITH_PUNCTUATION = re.compile(r'<span class="math">[^<]*</span>[.,:;?]')
_FORMULA = re.compile(r'<(span|div) class="math">.*?</\1>', re.DOTALL)
_CODE = re.compile(r"<code\b.*?</code>", re.DOTALL)
_MALFORMED_PLACEHOLDER = re.compile(r"\{\{[^{}\n]{0,40}\}*|\{\s*[A-Za-z][\w.]*\s*\}+|[\w.]*\}\}")
_markdown_parser = mistune.create_markdown(escape=True, plugins=["math"])


def find_placeholder_names(text: str) -> list[str]:
    """Return the name in each {{placeholder}} of `text`."""
    return PLACEHOLDER.findall(text)


def validate_markdown(text: str) -> None:
    """Raise an InputError if a placeholder or a formula in `text` would be displayed as its source text."""
    markup = _CODE.sub("", _render_markdown(text))
    for formula in _FORMULA.finditer(markup):
        if placeholder := PLACEHOLDER.search(formula[0]):
            raise InputError(f"{placeholder[0]} is inside a formula. Put it outside, as in $K$ = {{{{n_neighbors}}}}.")
    prose = PLACEHOLDER.sub("", _FORMULA.sub("", markup))
    if command := re.search(r"\\[A-Za-z]{2,}", prose):
        raise InputError(
            f"{command[0]} is outside a formula. Enclose the formula in $ signs, with no space inside them."
        )
    if malformed := _MALFORMED_PLACEHOLDER.search(prose):
        raise InputError(
            f"{malformed[0]} is not a placeholder. Write a name in double braces, as in {{{{after.error}}}}."
        )


def validate_plain_text(text: str) -> None:
    """Raise an InputError if `text`, which is displayed as it is, contains a placeholder or a formula."""
    if markup := _MALFORMED_PLACEHOLDER.search(text) or re.search(r"\$[^\s$](?:[^$]*[^\s$])?\$(?!\d)", text):
        raise InputError(f"{markup[0]} would be displayed as it is, because {text!r} is plain text. Remove the markup.")


def render_html(text: str, format_value: Callable[[str], str]) -> str:
    """Render `text` as HTML, and replace each placeholder with `format_value(name)`."""
    return PLACEHOLDER.sub(lambda match: f'<b class="gda-number">{format_value(match[1])}</b>', _render_markdown(text))


@lru_cache(maxsize=64)
def _render_markdown(text: str) -> str:
    markup = mark_terms(str(_markdown_parser(text)))
    return _MATH_WITH_PUNCTUATION.sub(r'<span class="gda-nowrap">\g<0></span>', markup)
