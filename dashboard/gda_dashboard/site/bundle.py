"""Serialization of widget trees into compressed scripts, which a page can load from a server or from disk."""

import base64
import gzip
import html
import json
import re
from functools import lru_cache
from typing import Any

from latex2mathml.converter import convert

_FORMULA = re.compile(r"\\\((?P<inline>.*?)\\\)|\$\$(?P<block>.*?)\$\$", re.DOTALL)
_MATHML_TAG = re.compile(r'</?m(?!eta|ap|ar|ain|enu)[a-z]+(?: (?!on|href|style|src)[a-z]+="[^"<>]*")* ?/?>')
_MIN_POOLED_LENGTH = 40


class Bundle:
    """The `pages` that load together. Equal values are stored once, in a pool."""

    def __init__(self) -> None:
        self.pages: list[Any] = []
        self._pool: dict[str, int] = {}

    def pool_value(self, value: Any) -> Any:
        """Return `value` in JSON types, with each long part replaced by {"@": its index in the pool}."""
        if isinstance(value, dict):
            value = {key: self.pool_value(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            value = [self.pool_value(item) for item in value]
        elif isinstance(value, bytes | memoryview):
            value = {"base64": base64.b64encode(value).decode()}
        elif not isinstance(value, str):
            return value
        text = json.dumps(value, separators=(",", ":"))
        return value if len(text) < _MIN_POOLED_LENGTH else {"@": self._pool.setdefault(text, len(self._pool))}

    def format_json(self) -> str:
        """Return the pool, in which an entry refers only to earlier ones, and the pages."""
        return f'{{"pool":[{",".join(self._pool)}],"pages":{json.dumps(self.pages, separators=(",", ":"))}}}'


def unpack_chunks(state: dict[str, Any]) -> dict[str, Any]:
    """Replace the chunks in a canvas widget's `state` with the separate buffers that its frames use.

    Equal buffers can then be pooled, and those left over from earlier scenes are not published.
    """
    descriptions = json.dumps(state["_frames"])
    buffers = {
        key: chunk["bytes"][start:end]
        for name, chunk in state.items()
        if name.startswith("_chunk_")
        for key, (start, end) in chunk.get("ranges", {}).items()
        if key in descriptions
    }
    traits = {name: value for name, value in state.items() if not name.startswith("_chunk_")}
    return traits | {"_chunk_0": {"unpackedBuffers": dict(sorted(buffers.items()))}}


def format_script(name: str, content: str) -> str:
    """Return a script that passes `content`, compressed, to the site's loader. A file: URL cannot be fetched."""
    return f'gdaReceive("{name}", "{base64.b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode()}");\n'


@lru_cache(maxsize=256)
def convert_formulas(markup: str) -> str:
    """Replace the LaTeX formulas in the HTML `markup` with MathML, which browsers typeset without a script."""

    def convert_formula(match: re.Match[str]) -> str:
        latex = html.unescape(match[match.lastgroup or 0])
        try:
            mathml = convert(latex, display=match.lastgroup or "inline")
        except Exception:  # latex2mathml has no common base class for its parse errors
            return f"<code>{html.escape(latex)}</code>"
        # The converter copies the contents of \text{...} unescaped.
        return re.sub(
            r"<[^<>]*>?", lambda tag: tag[0] if _MATHML_TAG.fullmatch(tag[0]) else html.escape(tag[0]), mathml
        )

    return _FORMULA.sub(convert_formula, markup)
