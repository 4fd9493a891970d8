"""Access to the package's JavaScript, CSS and HTML files."""

import posixpath
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)
_NAMED_EXPORT = re.compile(r"^export (?!default )", re.MULTILINE)
_DEFAULT_EXPORT = re.compile(r"^export default .*;\n", re.MULTILINE)


def read_asset(path: str) -> str:
    """Return the text of the file at `path`, relative to the `gda_dashboard` package."""
    return (files("gda_dashboard") / path).read_text(encoding="utf-8")


def get_plotly_script_path() -> Path:
    """Return the path of the plotly.js bundled with the plotly package, without importing the package."""
    spec = find_spec("plotly")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def bundle_script(path: str) -> str:
    """Return the JavaScript module at `path`, preceded by the modules that it imports, as one module.

    anywidget loads a module from a string, where relative imports cannot be resolved. The modules share one scope.
    """
    sources: dict[str, str] = {}

    def add_module(module_path: str) -> None:
        source = read_asset(module_path)
        for relative_path in _IMPORT.findall(source):
            if (dependency := posixpath.normpath(f"{module_path}/../{relative_path}")) not in sources:
                add_module(dependency)
        sources[module_path] = _IMPORT.sub("", source)

    add_module(path)
    *dependencies, entry_point = sources.values()
    # V8 does not treat an exported binding as a constant, which slows the drawing loops.
    return _NAMED_EXPORT.sub("", "".join([*(_DEFAULT_EXPORT.sub("", source) for source in dependencies), entry_point]))
