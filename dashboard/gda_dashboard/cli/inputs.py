"""The input options that `gda run` and `gda sweep` share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gda_core.errors import InputError, ParameterError
from gda_core.io.files import WORKSPACE_SUFFIX, list_input_paths
from gda_core.io.options import LIST_OPTIONS, OPTIONS
from gda_core.parameters import Parameter
from gda_dashboard.cli.console import print_message

if TYPE_CHECKING:
    from gda_core.data.task import Task

_METAVARS = {
    "unknown": "LABEL",
    "encoding": "NAME",
    "sheet": "NAME",
    "target_sheet": "NAME",
    "embedding": "KEY",
    "missing_values": "VALUE",
}


def format_flag(name: str) -> str:
    """Return the command-line flag of the parameter `name`."""
    return "--" + name.replace("_", "-")


def format_default(parameter: Parameter) -> str:
    """Return the default value of `parameter`, for help text."""
    return "derived from the data" if parameter.default is None else str(parameter.default)


def add_parameter(parser: "argparse._ActionsContainer", parameter: Parameter) -> None:
    """Add an option for `parameter` to `parser`. If it is omitted, the namespace lacks the attribute."""

    def parse_value(text: str) -> Any:
        try:
            return parameter.parse(text)
        except ParameterError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    choices = "{" + ",".join(map(str, parameter.choices)) + "}" if parameter.choices else None
    parser.add_argument(
        format_flag(parameter.name),
        type=parse_value,
        default=argparse.SUPPRESS,
        metavar=choices or {int: "N", float: "X", bool: "{yes,no}"}.get(parameter.kind, "TEXT"),
        help=f"{parameter.help} (default: {format_default(parameter)})".replace("%", "%%"),
    )


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE, TARGET and the options of `read_task` to `parser`."""
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="SOURCE",
        help="the labelled data: a table, arrays, AnnData, a network or images (see docs/file-formats.md). "
        f"A task file or a workspace ({WORKSPACE_SUFFIX}) also contains the target",
    )
    parser.add_argument("target", nargs="?", type=Path, metavar="TARGET", help="the data to classify")
    group = parser.add_argument_group(
        "input options", "A column is given by its name, by its number from 1, or as 'last'."
    )
    for domain_name in ("source", "target"):
        group.add_argument(
            f"--{domain_name}-label-file",
            type=Path,
            metavar="FILE",
            help=f"The {domain_name}'s labels, as a separate file with a node and its class on each line. "
            "(default: labels-NAME.txt or NAME-labels.csv beside an edge list)",
        )
    for name, parameter in OPTIONS.items():
        if parameter.choices:
            add_parameter(group, parameter)
        else:
            group.add_argument(
                format_flag(name),
                action="append" if name in LIST_OPTIONS else "store",
                default=argparse.SUPPRESS,
                metavar=_METAVARS.get(name, "COLUMN"),
                help=parameter.help + " May be repeated." * (name in LIST_OPTIONS),
            )


def list_read_paths(args: argparse.Namespace) -> list[Path]:
    """Return every path that the command reads, and therefore must not overwrite."""
    return list(list_input_paths([args.source, args.target, args.source_label_file, args.target_label_file]))


def is_workspace(args: argparse.Namespace) -> bool:
    """Return whether the only input in `args` is a workspace file."""
    return args.target is None and args.source is not None and args.source.suffix.lower() == WORKSPACE_SUFFIX


def get_reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the input options in `args`, as keyword arguments of `read_task`."""
    options = {name: getattr(args, name) for name in OPTIONS if hasattr(args, name)}
    label_files = {"source_labels": args.source_label_file, "target_labels": args.target_label_file}
    options |= {name: path for name, path in label_files.items() if path}
    if options and is_workspace(args):
        raise InputError(f"{args.source.name} is a workspace, so input options do not apply; got {', '.join(options)}.")
    return options


def load_task(args: argparse.Namespace, **defaults: Any) -> "Task":
    """Read the files in `args` and print their description. `defaults` are overridable options of `read_task`."""
    from gda_core.io import load_workspace, read_task

    if args.source is None:
        raise InputError("The SOURCE and TARGET arguments are required.")
    options = get_reading_options(args)
    if is_workspace(args):
        return load_workspace(args.source).task
    task = read_task(args.source, args.target, **defaults | options)
    if not getattr(args, "quiet", False):
        print_message(task.describe())
    return task


@contextmanager
def add_option_hints() -> Iterator[None]:
    """Append the corresponding command-line option to each error about a reading option that the block raises."""
    try:
        yield
    except ParameterError as error:
        name = error.parameter
        if name == "source_labels":
            raise ParameterError(name, f"{error} (Option: --source-label-file FILE)") from error
        if name not in OPTIONS:
            raise
        choices = [choice for choice in OPTIONS[name].choices if choice != OPTIONS[name].default]
        metavar = "|".join(choices) or _METAVARS.get(name, "COLUMN")
        raise ParameterError(name, f"{error} (Option: {format_flag(name)} {metavar})") from error
