"""The import of the optional dependency in the extra `baselines`."""

from types import ModuleType

from gda_core.errors import InputError


def import_pot() -> ModuleType:
    """Import POT, or raise an `InputError` that gives the installation command."""
    try:
        import ot
    except ImportError:
        raise InputError(
            'Optimal transport needs the package POT. In the checkout, run: pip install ".[baselines]"'
        ) from None
    return ot
