"""The options of `gda run` that select a method and set its parameters."""

import argparse
from contextlib import suppress
from typing import Any

from gda_core import parameters
from gda_core.errors import InputError
from gda_core.parameters import LABELS_PER_CLASS, SEED, Parameter
from gda_dashboard.cli.inputs import format_default, format_flag

SAMPLING_PARAMETERS = (LABELS_PER_CLASS, SEED)
# These are declared outside the methods, so `--help` can list them without importing the registry.
_COMMON_PARAMETERS = [p for p in vars(parameters).values() if isinstance(p, Parameter) and p not in SAMPLING_PARAMETERS]


class _ListMethodsAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from gda_core.registry import DEFAULT_METHOD, get_method_class, list_method_names

        for name in (*list_method_names(), *list_method_names(is_regressor=True)):
            method_class = get_method_class(name)
            print(f"{name}: {method_class.title}{' (default)' * (name == DEFAULT_METHOD)}")
            for p in method_class.parameters:
                print(f"    {format_flag(p.name)}: {p.help} Allowed: {p.allowed} (default: {format_default(p)}).")
        parser.exit()


class _StoreSettingAction(argparse.Action):
    """Store a value as text under its parameter name, `const`. The selected method's declaration validates it."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        namespace.settings = (namespace.settings or {}) | {self.const: value}


def add_method_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--method`, `--methods` and the options of the common method parameters to `parser`."""
    group = parser.add_argument_group("method", "Each method accepts only its own parameters; see --methods.")
    group.add_argument("--method", metavar="NAME", help="the method (--methods shows the names and the default)")
    group.add_argument("--methods", action=_ListMethodsAction, nargs=0, help="list methods and parameters, and exit")
    for parameter in _COMMON_PARAMETERS:
        _add_setting(group, parameter.name, parameter.help.replace("%", "%%"))


def add_registered_arguments(parser: argparse.ArgumentParser) -> None:
    """Add an option to `parser` for each parameter of a registered method that has none yet."""
    from gda_core.registry import get_method_class, list_method_names

    for name in {p.name for method in list_method_names() for p in get_method_class(method).parameters}:
        with suppress(argparse.ArgumentError):  # The option exists already.
            _add_setting(parser, name, argparse.SUPPRESS)


def parse_settings(method_name: str, args: argparse.Namespace) -> dict[str, Any]:
    """Return the parameter values in `args`, validated against the declarations of the method `method_name`."""
    from gda_core.registry import get_method_class

    declared = {p.name: p for p in get_method_class(method_name).parameters}
    raw_values = args.settings or {}
    if undeclared := raw_values.keys() - declared.keys():
        raise InputError(
            f"The method {method_name} has no parameter {format_flag(min(undeclared))}. "
            f"Its parameters are: {', '.join(map(format_flag, declared)) or 'none'}."
        )
    seed = {SEED.name: args.seed} if SEED.name in declared and hasattr(args, SEED.name) else {}
    return {name: declared[name].parse(text) for name, text in raw_values.items()} | seed


def _add_setting(parser: "argparse._ActionsContainer", name: str, help_text: str) -> None:
    parser.add_argument(
        format_flag(name), action=_StoreSettingAction, dest="settings", const=name, metavar="VALUE", help=help_text
    )
