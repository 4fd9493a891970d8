"""The table of methods, keyed by the name that the dashboard, sweeps and the command line use."""

import difflib
import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, overload

from gda_core import baselines
from gda_core.baselines.shuffled_regressor import ShuffledSourceRegressor
from gda_core.errors import InputError, ParameterError
from gda_core.methods import kernels
from gda_core.methods.adapter import GraphAdapter
from gda_core.methods.base import GraphClassifier
from gda_core.methods.loop import AdaptationLoop
from gda_core.methods.regression import REGRESSORS
from gda_core.methods.sda.estimators import SDA, SDADAGL
from gda_core.parameters import LABELS_PER_CLASS, SEED, Parameter

DEFAULT_METHOD = "graph-adapter"
"""The method for users' own data."""
PAPER_METHOD = "sda-dagl"
"""The method that the dashboard opens with."""
FIXED_GRAPH_METHOD = "sda"
"""`PAPER_METHOD` without graph learning."""
SHUFFLED_SOURCE_METHOD = "shuffled-source"
"""`PAPER_METHOD` on a source with permuted labels."""
TARGET_ONLY_METHOD = "poisson"
"""The reference method that uses no source."""
PAPER_BASELINE_METHODS = (
    "pooled-svm",
    "nearest-neighbor",
    "label-spreading",
    TARGET_ONLY_METHOD,
    "easy-adapt",
    "subspace-alignment",
    "geodesic-flow",
)
"""The baselines of the sweep that reproduces the paper's Figure 6."""

DEFAULT_REGRESSORS = ("sda-regressor", "sda-dagl-regressor", "spectral-kernel-regressor", "shuffled-source-regressor")
"""The methods that a sweep compares on real-valued labels."""

PLUGINS_VARIABLE = "GDA_PLUGINS"
"""The environment variable that lists plugin files, separated by `os.pathsep`."""
PLUGIN_MODULE_PREFIX = "gda_plugin_"
"""The prefix of each plugin's module name."""

_REGRESSOR_SUFFIX = "-regressor"
_METHODS: dict[str, type[GraphClassifier]] = {
    FIXED_GRAPH_METHOD: SDA,
    PAPER_METHOD: SDADAGL,
    DEFAULT_METHOD: GraphAdapter,
    "eigenvector-regression": kernels.EigenvectorRegression,
    "tikhonov": kernels.Tikhonov,
    "spectral-kernel": kernels.SpectralKernel,
    "order-constrained-kernel": kernels.OrderConstrainedKernel,
    SHUFFLED_SOURCE_METHOD: baselines.ShuffledSource,
    "source-svm": baselines.SourceSVM,
    "target-svm": baselines.TargetSVM,
    "pooled-svm": baselines.PooledSVM,
    "nearest-neighbor": baselines.NearestNeighbor,
    "label-spreading": baselines.LabelSpreading,
    TARGET_ONLY_METHOD: baselines.PoissonLearning,
    "easy-adapt": baselines.EasyAdapt,
    "subspace-alignment": baselines.SubspaceAlignment,
    "geodesic-flow": baselines.GeodesicFlowKernel,
    "coral": baselines.CORAL,
    "optimal-transport": baselines.OptimalTransport,
}
_METHODS |= {
    name + _REGRESSOR_SUFFIX: regressor
    for name, classifier in _METHODS.items()
    for regressor in (*REGRESSORS, ShuffledSourceRegressor)
    if classifier in regressor.__bases__
}
_TASK_SETTINGS = frozenset({"method", LABELS_PER_CLASS.name, SEED.name})
_BUILT_IN_NAMES = frozenset(_METHODS)
_loaded_plugins: set[Path] = set()
_lock = threading.RLock()  # reentrant, because a plugin queries the registry while it loads

MethodClass = TypeVar("MethodClass", bound=type[GraphClassifier])


def list_method_names(**capabilities: bool) -> tuple[str, ...]:
    """List the registered methods, in order of registration.

    Parameters
    ----------
    **capabilities : bool
        Required values of the capability flags of `GraphClassifier`. `is_regressor` is False unless given.

    Returns
    -------
    tuple of str
        The names of the methods whose flags equal `capabilities`.

    Examples
    --------
    >>> list_method_names(has_history=True, is_negative_control=False)
    ('sda', 'sda-dagl', 'graph-adapter')
    """
    load_plugins()
    return tuple(
        name
        for name, method_class in list(_METHODS.items())
        if all(getattr(method_class, flag) == value for flag, value in ({"is_regressor": False} | capabilities).items())
    )


def get_method_class(name: str) -> type[GraphClassifier]:
    """Return the estimator class registered as `name`.

    Parameters
    ----------
    name : str
        One of `list_method_names()`.

    Returns
    -------
    type
        A subclass of `GraphClassifier`.

    Raises
    ------
    ParameterError
        If `name` is not registered.

    Examples
    --------
    >>> get_method_class("sda-dagl").title
    'SDA-DAGL'
    """
    load_plugins()
    if name not in _METHODS:
        raise ParameterError("method", f"There is no method {name!r}. Choose from {', '.join(_METHODS)}.")
    return _METHODS[name]


def find_counterpart(name: str, continuous: bool) -> str | None:
    """Return the name of the regressor (if `continuous`) or the classifier of the method `name`, or None.

    Parameters
    ----------
    name : str
        The name of a classifier or a regressor.
    continuous : bool
        Whether the labels are real values.

    Returns
    -------
    str or None
        None if `name` is unknown, or has no version for that type of label.

    Examples
    --------
    >>> find_counterpart("sda", continuous=True), find_counterpart("poisson", continuous=True)
    ('sda-regressor', None)
    """
    candidates = name, name + _REGRESSOR_SUFFIX, name.removesuffix(_REGRESSOR_SUFFIX)
    return next((other for other in candidates if other in list_method_names(is_regressor=continuous)), None)


def resolve_method_name(name: str | None, continuous: bool) -> str:
    """Return the method `name`, or the default if None. With `continuous` labels, return its regressor."""
    if name is None:
        name = FIXED_GRAPH_METHOD if continuous else DEFAULT_METHOD
    if get_method_class(name).is_regressor == continuous:
        return name
    if not continuous:
        raise ParameterError("method", f"{name} is a regressor, but the labels are classes. Set label_type to 'real'.")
    if (regressor_name := find_counterpart(name, continuous)) is None:
        regressors = ", ".join(list_method_names(is_regressor=True))
        raise ParameterError(
            "method", f"{name} is a classifier, but the labels are real values. Choose from {regressors}."
        )
    return regressor_name


def make_method(name: str, /, **settings: Any) -> GraphClassifier:
    """Instantiate the method registered as `name`.

    Parameters
    ----------
    name : str
        One of `list_method_names()`.
    **settings : dict
        Parameter values. Those of another registered method, and a task's ``method``, ``labels_per_class`` and
        ``seed``, are ignored, so one mapping can configure several methods.

    Returns
    -------
    GraphClassifier
        An unfitted estimator.

    Raises
    ------
    ParameterError
        If no registered method has a parameter of a name in `settings`.

    Examples
    --------
    >>> make_method("poisson", n_neighbors=5, mu=1.0)
    PoissonLearning(n_neighbors=5)
    """
    method_class = get_method_class(name)
    known_names = _TASK_SETTINGS.union(*((p.name for p in other.parameters) for other in list(_METHODS.values())))
    if unknown_names := [key for key in settings if key not in known_names and key != "n_jobs"]:
        own_names = [parameter.name for parameter in method_class.parameters]
        close_names = difflib.get_close_matches(unknown_names[0], own_names, n=1)
        hint = f"Did you mean {close_names[0]!r}?" if close_names else f"{name} takes {', '.join(own_names) or 'none'}."
        raise ParameterError(unknown_names[0], f"No method has the parameter {unknown_names[0]!r}. {hint}")
    model = method_class(**select_parameters(name, settings))
    if "n_jobs" in settings:
        model.n_jobs = settings["n_jobs"]
    return model


def select_parameters(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of `settings` that are parameters of the method `name`."""
    return {p.name: settings[p.name] for p in get_method_class(name).parameters if p.name in settings}


def merge_dataset_settings(
    name: str, dataset_settings: Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return `dataset_settings` as they apply to the method `name`, updated with `overrides`.

    A method whose `uses_dataset_settings` is False keeps the defaults of its own parameters. Other entries,
    such as `labels_per_class`, apply to every method.
    """
    method_class = get_method_class(name)
    ignored = set() if method_class.uses_dataset_settings else {p.name for p in method_class.parameters}
    return {key: value for key, value in dataset_settings.items() if key not in ignored} | dict(overrides or {})


@overload
def register_method(name: str, method_class: MethodClass) -> MethodClass: ...
@overload
def register_method(name: str) -> Callable[[MethodClass], MethodClass]: ...
def register_method(name: str, method_class: Any = None) -> Any:
    """Add a method to the registry, which the dashboard, sweeps and the command line read.

    Parameters
    ----------
    name : str
        Lowercase letters, digits, hyphens and underscores. A name can be registered again only by a new
        definition of the same class, as when a notebook cell is run twice.
    method_class : type, default=None
        A subclass of `GraphClassifier` with a unique `title`, whose constructor takes each of its `parameters`
        as an optional keyword. If None, return a class decorator.

    Returns
    -------
    type or callable
        `method_class`, or the decorator.

    Raises
    ------
    InputError
        If `name` is invalid or in use, or `method_class` does not meet the requirements above.

    See Also
    --------
    load_plugin : Run a file that registers methods.

    Examples
    --------
    >>> import numpy as np
    >>> class Uniform(GraphClassifier):
    ...     title = "Uniform"
    ...
    ...     def _solve(self, problem):
    ...         n_classes = len(problem.classes)
    ...         return np.full((len(problem.target.y), n_classes), 1 / n_classes)
    >>> _ = register_method("uniform", Uniform)
    >>> make_method("uniform")
    Uniform()
    >>> unregister_method("uniform")
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or name == "all":
        raise InputError(
            f"name must consist of lowercase letters, digits, hyphens and underscores, and differ from 'all'; "
            f"got {name!r}. Call register_method('my-method', MyMethod) or use @register_method('my-method')."
        )
    if method_class is None:
        return lambda decorated_class: register_method(name, decorated_class)
    _validate_method_class(method_class)
    with _lock:
        if name in _METHODS and _get_origin(_METHODS[name]) != _get_origin(method_class):
            raise InputError(f"The name {name!r} is already registered for {_METHODS[name].__name__}. Choose another.")
        for other_name, other_class in _METHODS.items():
            if other_name != name and other_class.title == method_class.title:
                raise InputError(
                    f"{method_class.__name__}.title is {method_class.title!r}, which is the title of {other_name!r}. "
                    "Set a unique title."
                )
        _METHODS[name] = method_class
    return method_class


def unregister_method(name: str) -> None:
    """Remove a method that `register_method` added.

    Parameters
    ----------
    name : str
        The name of a registered method that is not built in.

    Examples
    --------
    >>> class Variant(SDA):
    ...     title = "Variant"
    >>> _ = register_method("variant", Variant)
    >>> unregister_method("variant")
    >>> "variant" in list_method_names()
    False
    """
    get_method_class(name)
    if name in _BUILT_IN_NAMES:
        raise InputError(f"name must be a method that register_method added, but {name!r} is built in.")
    del _METHODS[name]


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file that calls `register_method`, at most once per process.

    The files listed in the environment variable ``GDA_PLUGINS`` are loaded automatically.

    Parameters
    ----------
    path : str or path-like
        The file. It runs with the user's permissions, like any imported module.

    Raises
    ------
    InputError
        If the file cannot be read or raises an exception. The registry is then unchanged.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "variant.py")
    ...     _ = path.write_text('''
    ... from gda_core import SDA, register_method
    ... @register_method("variant")
    ... class Variant(SDA):
    ...     title = "Variant"
    ... ''')
    ...     load_plugin(path)
    >>> make_method("variant")
    Variant()
    >>> unregister_method("variant")
    """
    plugin_path = Path(path).expanduser().resolve()
    with _lock:
        if plugin_path in _loaded_plugins:
            return
        previous_methods = dict(_METHODS)
        _loaded_plugins.add(plugin_path)
        try:
            _import_file(plugin_path)
        except Exception as error:
            _loaded_plugins.remove(plugin_path)
            _METHODS.clear()
            _METHODS.update(previous_methods)
            raise InputError(f"The plugin {path} failed to load: {type(error).__name__}: {error}") from error


def load_plugins() -> None:
    """Load each file listed in the environment variable ``GDA_PLUGINS`` that is not loaded yet."""
    for path in filter(None, os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep)):
        load_plugin(path)


def _import_file(path: Path) -> None:
    """Import `path` under a name derived from its contents, so a sweep journal does not resume an edited plugin."""
    source = path.read_bytes()
    module_name = PLUGIN_MODULE_PREFIX + hashlib.sha256(source).hexdigest()[:16]
    # Dataclasses and pickle find a class through sys.modules.
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))


def _get_origin(method_class: type) -> tuple[str, str]:
    """Return the file (or, in a notebook, the module) that defines `method_class`, and its qualified name."""
    file_name = getattr(sys.modules.get(method_class.__module__), "__file__", None)
    return os.path.realpath(file_name) if file_name else method_class.__module__, method_class.__qualname__


def _validate_method_class(method_class: Any) -> None:
    if not (isinstance(method_class, type) and issubclass(method_class, GraphClassifier)):
        raise InputError(f"method_class must be a subclass of GraphClassifier, not {method_class!r}.")
    class_name, parameters = method_class.__name__, method_class.parameters
    if not isinstance(title := getattr(method_class, "title", None), str):
        raise InputError(f"{class_name}.title must be the method's display name, not {title!r}.")
    base, hook = (AdaptationLoop, "_steps") if issubclass(method_class, AdaptationLoop) else (GraphClassifier, "_solve")
    if getattr(method_class, hook) is getattr(base, hook):
        raise InputError(f"{class_name} must implement {hook}, as every subclass of {base.__name__} does.")
    if not isinstance(parameters, tuple) or not all(isinstance(p, Parameter) for p in parameters):
        raise InputError(f"{class_name}.parameters must be a tuple of Parameter objects, not {parameters!r}.")
    defaults = {p.name: p.check(p.default) for p in parameters}
    try:
        method_class(**defaults).get_params()
        method_class()
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"{class_name}.__init__ must take each of its parameters ({', '.join(defaults) or 'none'}) as an optional "
            f"keyword and store it in the attribute of the same name: {error}"
        ) from error
