"""Import of the optional packages that some formats need."""

from importlib import import_module
from typing import Any

from gda_core.errors import InputError


def import_extra(package: str, extra: str, format_name: str) -> Any:
    """Import `package`. If it is missing, raise an `InputError` with the command that installs `extra`."""
    try:
        return import_module(package)
    except ImportError as error:
        raise InputError(
            f'{format_name} needs the package {package}. In the checkout, run: pip install ".[{extra}]", '
            f"or anywhere: pip install {package}"
        ) from error
