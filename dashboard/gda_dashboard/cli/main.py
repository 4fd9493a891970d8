"""The `gda` command. It imports only the subcommand that it runs, so that `--help` loads no numerical library."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from gda_core import __version__
from gda_core.errors import InputError
from gda_dashboard.cli.console import (
    EXIT_FAILURE,
    EXIT_INTERRUPTED,
    EXIT_INVALID_INPUT,
    escape_unencodable_output,
    print_message,
)
from gda_dashboard.cli.plugins import enable_plugins, make_plugin_parser

SUBCOMMANDS = {
    "run": "predict the classes of a target file from a source file",
    "sweep": "compare methods over one or two parameters",
    "lessons": "validate lesson files and evaluate their checks",
    "site": "write the lessons and an Explore page as static files",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand in `argv` or, if there is none, serve the dashboard. Return the exit code.

    Each subcommand's module defines `add_arguments(parser)`, `parse_arguments(parser, arguments)` if it needs its
    own parsing, and `run_command(args)`.
    """
    escape_unencodable_output()
    plugin_args, arguments = make_plugin_parser().parse_known_args(argv)
    name = arguments.pop(0) if arguments and arguments[0] in SUBCOMMANDS else "serve"
    command, parser = import_module(f"gda_dashboard.cli.{name}"), _make_parser(name)
    command.add_arguments(parser)
    parse_arguments = getattr(command, "parse_arguments", argparse.ArgumentParser.parse_args)
    try:
        if plugin_args.plugin and {"-h", "--help"}.isdisjoint(arguments):
            enable_plugins(plugin_args.plugin)
        return command.run_command(parse_arguments(parser, arguments))
    except InputError as error:
        print_message(f"{parser.prog}: {error}")
        return EXIT_INVALID_INPUT
    except (OSError, MemoryError) as error:
        print_message(f"{parser.prog}: {error if isinstance(error, OSError) else 'There is not enough memory.'}")
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _make_parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gda", parents=[make_plugin_parser()], allow_abbrev=False)
    if name in SUBCOMMANDS:
        parser.prog, parser.description = f"gda {name}", SUBCOMMANDS[name].capitalize() + "."
        return parser
    listing = "".join(f"\n  gda {subcommand:<9}{summary}" for subcommand, summary in SUBCOMMANDS.items())
    parser.description = "See, teach and use domain adaptation on graphs. With no command, serve the dashboard."
    parser.epilog = f"commands (each has its own --help):{listing}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--version", action="version", version=f"gda {__version__}", help="print the version and exit")
    return parser


if __name__ == "__main__":
    sys.exit(main())
