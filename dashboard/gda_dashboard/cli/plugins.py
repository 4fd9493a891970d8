"""The `--plugin FILE` option, which every command accepts."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from gda_core.errors import InputError


def make_plugin_parser() -> argparse.ArgumentParser:
    """Create a parser of `--plugin` alone. It runs first, because plugins add methods and their options."""
    parser = argparse.ArgumentParser(prog="gda", add_help=False, allow_abbrev=False)
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="run a Python file that adds methods with gda_core.register_method; may be repeated",
    )
    return parser


def enable_plugins(paths: Sequence[Path]) -> None:
    """Load the files at `paths`, and append them to GDA_PLUGINS so that the dashboard's kernels load them too."""
    from gda_core.registry import PLUGINS_VARIABLE, load_plugin, load_plugins

    load_plugins()
    for path in paths:
        absolute_path = str(path.expanduser().resolve())
        if os.pathsep in absolute_path:
            raise InputError(f"The path of --plugin must not contain {os.pathsep!r}; got {absolute_path}.")
        load_plugin(path)
        os.environ[PLUGINS_VARIABLE] = os.pathsep.join(filter(None, [os.environ.get(PLUGINS_VARIABLE), absolute_path]))
