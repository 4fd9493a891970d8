"""`gda run`: predict the labels of a target file from a source file."""

import argparse
import codecs
import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gda_core.errors import InputError
from gda_core.io.files import WORKSPACE_SUFFIX
from gda_core.io.writing import check_output_path, group_writes, write_atomic
from gda_core.parameters import LABELS_PER_CLASS
from gda_dashboard.cli import inputs, method_options
from gda_dashboard.cli.console import print_message
from gda_dashboard.cli.inputs import format_flag
from gda_dashboard.cli.method_options import SAMPLING_PARAMETERS

if TYPE_CHECKING:
    from gda_core.data.task import Task
    from gda_core.io.workspace import Workspace

_OUTPUT_DESCRIPTIONS = {
    "out": "the predictions as CSV (- for standard output), or as NAME.h5ad, a copy of an AnnData target",
    "target_graph": "the target's learnt graph, as NAME.graphml or as an edge list, NAME.csv",
    "source_graph": "the source's learnt graph, as NAME.graphml or as an edge list, NAME.csv",
    "workspace": f"the data, labels, settings and seed, as NAME{WORKSPACE_SUFFIX}",
}
_MAX_LISTED_CLASSES = 12
_UNSUPPORTED_OUTPUT_SUFFIXES = (".xlsx", ".xls", ".parquet", ".npz", ".mat", ".tsv", ".json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `gda run` to `parser`."""
    parser.usage = "%(prog)s SOURCE TARGET [--label COLUMN] [--method NAME] --out predictions.csv [options]"
    parser.epilog = "Exit codes: 0 success, 2 invalid usage or input, 1 any other failure, 130 interrupted."
    parser.add_argument("--quiet", "-q", action="store_true", help="print only errors")
    outputs = parser.add_argument_group("output")
    for name, description in _OUTPUT_DESCRIPTIONS.items():
        outputs.add_argument(format_flag(name), type=Path, metavar="FILE", required=name == "out", help=description)
    inputs.add_input_arguments(parser)
    scoring = parser.add_argument_group("scoring", "Reveal a sample of the target's labels, and score on the rest.")
    for parameter in SAMPLING_PARAMETERS:
        inputs.add_parameter(scoring, parameter)
    scoring.add_argument(
        "--held-out",
        action="store_true",
        help="Estimate the error by cross-validation over the target's labels, at the cost of five more fits.",
    )
    method_options.add_method_arguments(parser)


def parse_arguments(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    """Parse `arguments`. The registry is slow to import, so its options are added only if an argument is unknown."""
    args, unknown = parser.parse_known_args(arguments)
    if not unknown:
        return args
    method_options.add_registered_arguments(parser)
    return parser.parse_intermixed_args(arguments)


def run_command(args: argparse.Namespace) -> int:
    """Fit the method, write the outputs in `args`, and return the exit code."""
    _validate_outputs(args)
    with _pause_garbage_collection(), inputs.add_option_hints():
        workspace = _make_workspace(args)
    task = workspace.make_labelled_task()
    model = _fit_model(workspace, args.quiet)
    with group_writes():
        _write_outputs(args, workspace, task, model)
    if not args.quiet:
        _print_report(args, workspace, task, model)
    return 0


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable the collector during imports, which create no garbage. Scanning them takes a fifth of a small run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _validate_outputs(args: argparse.Namespace) -> None:
    names_by_path: dict[Path, str] = {}
    for name, description in _OUTPUT_DESCRIPTIONS.items():
        path = getattr(args, name)
        if path is None or (name, str(path)) == ("out", "-"):
            continue
        check_output_path(path, inputs.list_read_paths(args))
        suffix = path.suffix.lower()
        if suffix in _UNSUPPORTED_OUTPUT_SUFFIXES or (name == "workspace" and suffix != WORKSPACE_SUFFIX):
            raise InputError(f"{format_flag(name)} writes {description}; {path.name} has the wrong extension.")
        if (other_name := names_by_path.setdefault(path.resolve(), name)) != name:
            raise InputError(f"{format_flag(other_name)} and {format_flag(name)} must differ; both are {path}.")


def _make_workspace(args: argparse.Namespace) -> "Workspace":
    from gda_core.io import Workspace, load_workspace
    from gda_core.io.export.results import ANNDATA_SUFFIX, get_anndata_target
    from gda_core.registry import resolve_method_name

    sampling = {p.name: getattr(args, p.name) for p in SAMPLING_PARAMETERS if hasattr(args, p.name)}
    if inputs.is_workspace(args) and not inputs.get_reading_options(args):
        workspace = load_workspace(args.source)
        method = resolve_method_name(args.method or workspace.method, workspace.task.is_continuous)
        settings = {**(workspace.settings if method == workspace.method else {}), **_resolve_settings(method, args)}
        labels = (
            {} if sampling and workspace.samples_labels else workspace.labels
        )  # A new sample replaces the saved one.
        workspace = replace(workspace, method=method, settings=settings, labels=labels, **sampling)
    else:
        method = resolve_method_name(args.method, getattr(args, "label_type", None) == "real")
        settings = _resolve_settings(method, args)
        task = inputs.load_task(args, hide_labels="yes" if LABELS_PER_CLASS.name in sampling else "auto")
        workspace = Workspace(
            task, method, settings, **{LABELS_PER_CLASS.name: task.settings[LABELS_PER_CLASS.name]} | sampling
        )
    if args.out.suffix.lower() == ANNDATA_SUFFIX:
        get_anndata_target(workspace.task)  # fail before the fit
    if LABELS_PER_CLASS.name in sampling and not workspace.samples_labels:
        raise InputError(
            "--labels-per-class needs a target with labels or true classes to sample from; this one has none."
        )
    return workspace


def _resolve_settings(method_name: str, args: argparse.Namespace) -> dict[str, Any]:
    """Return the parameter values in `args`, after checking that the method supports the requested outputs."""
    from gda_core.registry import get_method_class, list_method_names

    settings = method_options.parse_settings(method_name, args)
    for name in ("target_graph", "source_graph", "held_out"):
        if getattr(args, name) and not get_method_class(method_name).has_history:
            supported = ", ".join(
                list_method_names(has_history=True, is_regressor=get_method_class(method_name).is_regressor)
            )
            raise InputError(f"{format_flag(name)} needs an iterative method ({supported}); got {method_name}.")
    return settings


def _fit_model(workspace: "Workspace", quiet: bool) -> Any:
    from tqdm import tqdm

    model: Any = workspace.make_model()
    if not quiet:
        unit = "labels" if workspace.task.is_continuous else "labels per class"
        sampling_note = f", with {workspace.labels_per_class} {unit} (seed {workspace.seed})" * workspace.samples_labels
        print_message(f"Running {model.title}{sampling_note}.")
    bar_format = "{desc}{percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(total=1, desc="graphs ", bar_format=bar_format, leave=False, disable=quiet or None) as bar:
        for stage in workspace.iter_stages(model):
            last_iteration = model.settings_.get("max_iter") or stage.iteration
            bar.total = last_iteration + 1
            bar.set_description_str(f"iteration {stage.iteration} of {last_iteration}: {stage.name:<8}")
            if stage.snapshot is not None:
                bar.update()
                if bar.disable and last_iteration and not quiet:  # Without a terminal, print a line per iteration.
                    print_message(f"  iteration {stage.iteration} of {last_iteration}")
    return model


def _write_outputs(args: argparse.Namespace, workspace: "Workspace", task: "Task", model: Any) -> None:
    from gda_core.io.export.results import format_model_predictions, write_graph

    predictions = format_model_predictions(task, model, args.out.suffix)
    if str(args.out) == "-":
        sys.stdout.buffer.write(predictions.removeprefix(codecs.BOM_UTF8))  # Only Excel needs the BOM.
        sys.stdout.flush()
    else:
        write_atomic(args.out, predictions)
    for domain_name in ("source", "target"):
        if path := getattr(args, f"{domain_name}_graph"):
            write_graph(path, task, model, domain_name)
    if args.workspace:
        workspace.save(args.workspace)


def _print_report(args: argparse.Namespace, workspace: "Workspace", task: "Task", model: Any) -> None:
    for note in model.notes_:
        print_message(note)
    if explanation := getattr(model, "explanation_", None):
        print_message(explanation)
    if (proportions := getattr(model, "class_proportions_", None)) is not None:
        print_message(_format_proportions(model.classes_, proportions))
    unlabelled_mask = ~task.target.known
    error = task.error(model.transduction_)
    if task.is_continuous:
        message = "With no true labels, the RMSE is unknown."
        print_message(message if error is None else f"RMSE {error:.4g} on the unlabelled rows with a true label.")
    elif error is not None:
        print_message(f"Misclassified {error:.1%} of the unlabelled rows whose true class is known.")
    elif unlabelled_mask.any():
        confidence = model.label_distributions_[unlabelled_mask].max(axis=1).mean()
        print_message(f"Mean confidence: {confidence:.1%}. With no true classes, the error is unknown.")
    if args.held_out:
        from gda_core.model_selection import cross_validate_labels

        *_, result = None, *cross_validate_labels(model, task, workspace.seed)
        if result is None:
            print_message("--held-out gave no estimate: it needs a class with at least two target labels.")
        elif task.is_continuous:
            print_message(f"RMSE estimated from {result.n_labels:,} held-out labels: {result.errors[-1]:.4g}.")
        else:
            print_message(f"Error estimated from {result.n_labels:,} held-out labels: {result.errors[-1]:.1%}.")
    print_message(
        f"Wrote {task.target.n_nodes:,} predictions to {'standard output' if str(args.out) == '-' else args.out}."
    )


def _format_proportions(classes: Any, proportions: Any) -> str:
    """List the largest of the class `proportions`, in descending order."""
    ranked = sorted(zip(proportions.tolist(), classes.tolist(), strict=True), key=lambda pair: -pair[0])
    entries = [f"{name} {proportion:.1%}" for proportion, name in ranked[:_MAX_LISTED_CLASSES]]
    suffix = f" and {len(ranked) - len(entries):,} more" * (len(ranked) > len(entries))
    return f"Estimated class proportions in the target: {', '.join(entries)}{suffix}."
