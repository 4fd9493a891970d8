"""Generation of a Python script that reproduces a run."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import gda_core
from gda_core.io.workspace import Workspace
from gda_core.registry import PLUGIN_MODULE_PREFIX, get_method_class, resolve_method_name


class _Script:
    """The imports and statements of a script. User text enters it only through `_format_literal`."""

    def __init__(self, line_width: int) -> None:
        self.line_width = line_width
        self.imports: dict[str, list[str]] = defaultdict(list)
        self.lines: list[str] = []

    def add_call(self, prefix: str, /, *arguments: Any, **keywords: Any) -> None:
        """Append `prefix(arguments, keywords)`, with one argument per line if it exceeds `line_width`."""
        parts = [*map(_format_literal, arguments), *(f"{k}={_format_literal(v)}" for k, v in keywords.items())]
        line = f"{prefix}({', '.join(parts)})"
        if len(line) > self.line_width:
            line = f"{prefix}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
        self.lines.append(line)

    def __str__(self) -> str:
        header = [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(self.imports.items())]
        return "\n".join([*header, "", *self.lines, ""])


def format_python_snippet(
    workspace: Workspace,
    dataset: str | None = None,
    options: Mapping[str, Any] | None = None,
    fraction: float = 1,
    *,
    line_width: int = 88,
) -> str:
    """Return a script that reproduces the result of `workspace`.

    Parameters
    ----------
    workspace : Workspace
        The run to reproduce.
    dataset : str, default=None
        Name of the built-in data set that the task came from, if any.
    options : mapping, default=None
        Options of `dataset`.
    fraction : float, default=1
        Fraction of the original target's nodes that the workspace's task contains.
    line_width : int, default=88
        Calls longer than this are written with one argument per line.

    Returns
    -------
    str
        Python code that defines ``task``, ``model``, ``predicted`` and ``confidence``.
    """
    script = _Script(line_width)
    _add_registration(script, workspace.method)  # first, because load_workspace looks the method up
    _add_loading(script, workspace, dataset, options or {})
    if fraction < 1 and (dataset or getattr(workspace.task, "arguments", None)) and workspace.samples_labels:
        script.imports["gda_core.sweep.draws"].append("thin_target")
        script.lines.append(f"task = thin_target(task, {fraction!r}, seed={workspace.seed})")
    _add_labelling(script, workspace)
    _add_fitting(script, workspace)
    labelled_task = workspace.make_labelled_task()
    if labelled_task.error(labelled_task.target.y) is not None:
        measure, number_format = ("RMSE", ".3g") if labelled_task.is_continuous else ("error", ".1%")
        script.lines.append(f'print(f"{measure} {{task.error(predicted):{number_format}}}")')
    return str(script)


def _add_registration(script: _Script, method_name: str) -> None:
    """Add the statements that register a user-defined method in a new process."""
    method_class = get_method_class(method_name)
    module_name, class_name = method_class.__module__, method_class.__name__
    if module_name.partition(".")[0] == gda_core.__name__:
        return
    module, name_literal = sys.modules.get(module_name), _format_literal(method_name)
    if module_name.startswith(PLUGIN_MODULE_PREFIX):
        # Only the file name: a snippet must not disclose the server's directories.
        filename = Path(getattr(module, "__file__", "")).name
        function_name, arguments = "load_plugin", _format_literal(filename)
        script.lines.append("# Put the plugin file in the working directory.")
    elif module_name != "__main__" and getattr(module, class_name, None) is method_class:
        function_name, arguments = "register_method", f"{name_literal}, {class_name}"
        script.imports[module_name].append(class_name)
    else:
        script.lines += [f"# Define and register the method {name_literal} first.", ""]
        return
    script.imports["gda_core"] += ["list_method_names", function_name]
    script.lines += [f"if {name_literal} not in list_method_names():", f"    {function_name}({arguments})", ""]


def _add_loading(script: _Script, workspace: Workspace, dataset: str | None, options: Mapping[str, Any]) -> None:
    """Add the statement that loads `task` from a built-in data set, the input files or the saved workspace."""
    arguments = dict(getattr(workspace.task, "arguments", None) or {})
    if dataset is not None:
        script.imports["gda_core"].append("load_dataset")
        script.add_call("task = load_dataset", dataset, **options)
    elif "source" in arguments:
        filenames = [arguments.pop(name) for name in ("source", "target") if name in arguments]
        script.imports["gda_core.io"].append("read_task")
        script.lines.append("# Run this in the directory of the input files.")
        script.add_call("task = read_task", *filenames, **arguments)
    else:
        script.imports["gda_core.io"].append("load_workspace")
        script.lines.append("# Run this in the directory of the saved workspace.")
        script.add_call("task = load_workspace", arguments.get("workspace", "workspace.gda"))
        script.lines[-1] += ".task"


def _add_labelling(script: _Script, workspace: Workspace) -> None:
    if workspace.samples_labels:
        script.add_call("task = task.reveal", workspace.labels_per_class, seed=workspace.seed)
    for node, label in workspace.labels.items():
        script.add_call("task = task.with_label", node, label)
    if workspace.shuffle_source:
        script.add_call("task = task.with_shuffled_source", seed=workspace.seed)


def _add_fitting(script: _Script, workspace: Workspace) -> None:
    """Add the statements that fit `model` and define `predicted` and `confidence`."""
    model = workspace.make_model()
    class_name = type(model).__name__
    settings = {name: value for name, value in model.get_params().items() if value is not None}
    script.lines.append("")
    if model.has_history and getattr(gda_core, class_name, None) is type(model):
        script.imports["gda_core"].append(class_name)
        script.add_call(f"model = {class_name}", **settings)
    else:
        script.imports["gda_core"].append("make_method")
        script.add_call("model = make_method", resolve_method_name(workspace.method, model.is_regressor), **settings)
    script.lines += ["model.fit(task.target, source=task.source)", ""]
    if model.has_history:
        class_lines = ["predicted = model.classes_[state.predicted]", "confidence = state.probabilities.max(axis=1)"]
        script.lines += [
            f"state = model.history_[{-1 if workspace.iteration is None else workspace.iteration}].target",
            *(["predicted = state.values"] if model.is_regressor else class_lines),
            'print(f"edges {state.graph.n_edges:,}")',
        ]
    elif model.is_regressor:
        script.lines.append("predicted = model.transduction_")
    else:
        script.lines += ["predicted = model.transduction_", "confidence = model.label_distributions_.max(axis=1)"]


def _format_literal(value: Any) -> str:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in text else text
