"""Every public class, function and method has a valid numpydoc docstring."""

import importlib
import inspect

import pytest
from numpydoc.validate import validate

PUBLIC_MODULES = [
    "gda_core",
    "gda_core.baselines",
    "gda_core.datasets",
    "gda_core.io",
    "gda_core.methods.kernels",
    "gda_core.model_selection",
    "gda_core.sweep",
    "gda_core.theory",
    "gda_dashboard",
    "gda_dashboard.animation",
]
PUBLIC_OBJECTS = [
    "gda_core.datasets.dataset.size_option",
    "gda_core.sweep.draws.thin_target",
    "gda_dashboard.figures.charts.iteration_chart",
    "gda_dashboard.figures.charts.line",
    "gda_dashboard.figures.sweep_picture.plot_sweep",
    "gda_dashboard.panel.FigurePanel",
    "gda_dashboard.panel.Panel",
]
# As in scikit-learn: the summary starts on the first line, See Also and an extended summary are optional,
# and a return value may have a name.
IGNORED_CHECKS = {"GL01", "ES01", "SA01", "RT02"}


def list_public_names():
    exported = [
        getattr(module, name) for module in map(importlib.import_module, PUBLIC_MODULES) for name in module.__all__
    ]
    exported += [
        getattr(importlib.import_module(path.rpartition(".")[0]), path.rpartition(".")[2]) for path in PUBLIC_OBJECTS
    ]
    objects = {item for item in exported if inspect.isclass(item) or inspect.isroutine(item)}
    names = {f"{item.__module__}.{item.__qualname__}": True for item in objects}
    for cls in filter(inspect.isclass, objects):
        for name, method in inspect.getmembers(cls, inspect.isroutine):
            function = inspect.unwrap(getattr(method, "__func__", method))
            if not name.startswith("_") and inspect.isfunction(function) and function.__module__.startswith("gda_"):
                names[f"{method.__module__}.{method.__qualname__}"] = False
    return sorted(names.items())


@pytest.mark.parametrize(("name", "needs_example"), list_public_names())
def test_docstring_is_valid(name, needs_example):
    ignored = IGNORED_CHECKS if needs_example else IGNORED_CHECKS | {"EX01"}
    assert [error for error in validate(name)["errors"] if error[0] not in ignored] == []
