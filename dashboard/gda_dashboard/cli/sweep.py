"""`gda sweep`: compare methods over one or two parameters, and write a table and a figure."""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gda_core.errors import InputError
from gda_core.io.writing import check_output_path, group_writes, write_atomic
from gda_core.parameters import LABELS_PER_CLASS, SEED
from gda_core.sweep.parameters import DRAW_PARAMETERS, DRAWS
from gda_dashboard.cli import inputs
from gda_dashboard.cli.console import EXIT_FAILURE, print_message

if TYPE_CHECKING:
    import pandas as pd

    from gda_core.data.task import Task
    from gda_core.sweep import Sweep, SweepRun

FIGURE_FORMATS = (".png", ".svg", ".pdf")
MAX_PRINTED_ROWS = 80


class _ListChoicesAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from gda_core.datasets import DATASETS, REGRESSION_DATASETS
        from gda_core.registry import get_method_class, list_method_names
        from gda_core.sweep import PRESETS

        print("presets:", *(f"{name}: {preset.title}" for name, preset in PRESETS.items()), sep="\n  ")
        for heading, entries in (
            ("data sets", DATASETS | REGRESSION_DATASETS),
            ("methods", {n: get_method_class(n) for n in list_method_names()}),
            ("regressors", {n: get_method_class(n) for n in list_method_names(is_regressor=True)}),
        ):
            print(f"{heading}, with their parameters:")
            for name, entry in entries.items():
                print(f"  {name} ({entry.title}): {', '.join(p.name for p in entry.parameters) or 'none'}")
        print("default methods:", ",".join(_list_default_methods()))
        print("parameters of any sweep:", *(f"{p.name}: {p.help}" for p in DRAW_PARAMETERS), sep="\n  ")
        parser.exit()


def _list_default_methods(continuous: bool = False) -> tuple[str, ...]:
    from gda_core.registry import (
        DEFAULT_METHOD,
        DEFAULT_REGRESSORS,
        FIXED_GRAPH_METHOD,
        PAPER_METHOD,
        TARGET_ONLY_METHOD,
    )

    if continuous:
        return DEFAULT_REGRESSORS
    return DEFAULT_METHOD, PAPER_METHOD, FIXED_GRAPH_METHOD, TARGET_ONLY_METHOD


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `gda sweep` to `parser`."""
    parser.usage = (
        "%(prog)s (--dataset NAME | SOURCE TARGET) [--methods A,B] [--vary NAME=VALUES] --out sweep.csv [options]"
    )
    parser.epilog = (
        "To resume an interrupted sweep, run the same command again. "
        "Exit codes: 0 success, 2 invalid usage or input, 1 some trials failed, 130 interrupted."
    )
    parser.add_argument(
        "--list", action=_ListChoicesAction, nargs=0, help="list presets, data sets, methods and parameters"
    )
    parser.add_argument("--quiet", "-q", action="store_true", help="print only errors")
    experiment = parser.add_argument_group("experiment")
    experiment.add_argument("--dataset", metavar="NAME", help="a built-in data set, such as gaussians or coil20")
    experiment.add_argument(
        "--preset", metavar="NAME", help="one of the paper's experiments: figure5, table1 or figure6"
    )
    experiment.add_argument("--methods", metavar="A,B", help="comma-separated names, or all (default: see --list)")
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    help_text = "a parameter and its values, as in mu=0.01,0.1,1 or n_neighbors=5:30:5; give it once or twice"
    experiment.add_argument("--vary", metavar="NAME=VALUES", help=help_text, **repeatable)
    experiment.add_argument(
        "--set", metavar="NAME=VALUE", help="a fixed value, as in update=exact; may be repeated", **repeatable
    )
    for parameter in (LABELS_PER_CLASS, DRAWS, SEED):
        inputs.add_parameter(experiment, parameter)
    output = parser.add_argument_group("output")
    output.add_argument(
        "--out", type=Path, metavar="FILE", required=True, help="a CSV with a row per method, setting and draw"
    )
    output.add_argument(
        "--figure", type=Path, metavar="FILE", help="a .png, .svg or .pdf (default: a .png beside the CSV)"
    )
    output.add_argument(
        "--heat-map", action="store_true", help="draw heat maps, instead of curves with confidence bands"
    )
    execution = parser.add_argument_group("execution").add_mutually_exclusive_group()
    execution.add_argument(
        "--jobs", type=int, default=-1, metavar="N", help="local worker processes (default: one per core)"
    )
    execution.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, as in tcp://127.0.0.1:8786")
    inputs.add_input_arguments(parser)


def run_command(args: argparse.Namespace) -> int:
    """Run the sweep in `args`, write its table and figure, and return the exit code."""
    _check_output_paths(args)
    journal_path = _get_journal_path(args.out)
    os.environ["PYTHONSAFEPATH"] = "1"  # Workers start with -m, and would import modules from the working directory.
    sweep = _make_sweep(args)
    run = sweep.start(n_jobs=args.jobs, scheduler=args.scheduler, journal=journal_path)
    _run_with_progress_bar(run, journal_path, args.quiet)
    table = run.table()
    figure_path = _write_outputs(sweep, table, args)
    if not args.quiet:
        print_message(f"Wrote {len(table):,} rows to {args.out}, and the figure to {figure_path}.")
    if (table["status"] == "failed").any():
        print_message("Some trials failed. Run the same command again to retry only those.")
        return EXIT_FAILURE
    journal_path.unlink(missing_ok=True)
    return 0


def _get_journal_path(table_path: Path) -> Path:
    return table_path.with_name(f"{table_path.name}.journal")


def _check_output_paths(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() != ".csv":
        raise InputError(f"--out must end in .csv; got {args.out}.")
    if args.figure and args.figure.suffix.lower() not in FIGURE_FORMATS:
        raise InputError(f"--figure must end in {', '.join(FIGURE_FORMATS)}; got {args.figure.name}.")
    for path in filter(None, (args.out, args.figure, _get_journal_path(args.out))):
        check_output_path(path, inputs.list_read_paths(args))


def _resolve_data(args: argparse.Namespace) -> "str | Task":
    if (args.dataset is None) == (args.source is None):
        raise InputError("Give either --dataset NAME, or your own SOURCE and TARGET. See --list for the data sets.")
    if args.dataset is None:
        with inputs.add_option_hints():
            return inputs.load_task(args)
    if options := inputs.get_reading_options(args):
        raise InputError(f"Input options do not apply to a built-in data set; got {', '.join(options)}.")
    return args.dataset


def _make_sweep(args: argparse.Namespace) -> "Sweep":
    from gda_core.registry import list_method_names
    from gda_core.sweep import Sweep
    from gda_core.sweep.axes import find_parameter, parse_values
    from gda_core.sweep.plan import collect_parameters, has_real_labels
    from gda_core.sweep.presets import get_preset

    if args.jobs == 0:
        raise InputError("--jobs must be at least 1, or -1 for one per core; got 0.")
    preset = args.preset and get_preset(args.preset)
    data = _resolve_data(args)
    continuous = has_real_labels(data)
    method_list = args.methods or ",".join(preset.methods if preset else _list_default_methods(continuous))
    all_methods = list_method_names(is_regressor=continuous)
    methods = all_methods if method_list == "all" else method_list.replace(",", " ").split()
    parameters = collect_parameters(data, methods)
    vary = {
        name: parse_values(find_parameter(parameters, name), text)
        for name, text in _parse_assignments(args.vary, "--vary")
    }
    fixed = {name: find_parameter(parameters, name).parse(text) for name, text in _parse_assignments(args.set, "--set")}
    if LABELS_PER_CLASS.name in args:
        fixed[LABELS_PER_CLASS.name] = args.labels_per_class
    if preset:
        vary = {name: list(values) for name, values in preset.vary.items() if name not in fixed} | vary
    draws = {name: getattr(args, name) for name in (DRAWS.name, SEED.name) if name in args}
    return Sweep(data, methods, vary, settings=fixed, **draws)


def _parse_assignments(assignments: list[str], option: str) -> list[tuple[str, str]]:
    pairs: dict[str, str] = {}
    for item in assignments:
        name, equals, text = item.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, as in mu=0.1; got {item!r}.")
        if name in pairs:
            raise InputError(f"{option} names {name} twice. Give each parameter once.")
        pairs[name] = text
    return list(pairs.items())


def _run_with_progress_bar(run: "SweepRun", journal_path: Path, quiet: bool) -> None:
    from tqdm import tqdm

    if run.n_completed and not quiet:
        print_message(f"Resuming: {run.n_completed:,} of {run.n_trials:,} fits are in {journal_path}.")
    bar = tqdm(
        total=run.n_trials,
        initial=run.n_completed,
        unit="fit",
        disable=quiet,
        mininterval=0.1 if sys.stderr.isatty() else 10,
    )
    try:
        with bar, closing(iter(run)) as progress:
            for done in progress:
                bar.update(done - bar.n)
    except KeyboardInterrupt:
        print_message(
            f"Interrupted after {run.n_completed:,} of {run.n_trials:,} fits. Run the same command again to resume."
        )
        raise


def _write_outputs(sweep: "Sweep", table: "pd.DataFrame", args: argparse.Namespace) -> Path:
    """Write the table and the figure, print the summary, and return the figure's path."""
    from gda_core.sweep import format_table_csv, problems, summarize
    from gda_dashboard.cli.sweep_figure import choose_figure_path, tag_figure
    from gda_dashboard.figures.sweep_picture import plot_sweep, render_figure

    for message in problems(table, sweep.get_method_title):
        print_message(message)
    if (table["status"] == "refused").all():
        raise InputError("Every trial was refused, so nothing was written.")
    table_csv = format_table_csv(table)
    figure_path = args.figure or choose_figure_path(args.out)
    image = render_figure(plot_sweep(sweep, table, args.heat_map), figure_path.suffix[1:].lower())
    with group_writes():
        write_atomic(args.out, table_csv)
        write_atomic(figure_path, image if args.figure else tag_figure(image, table_csv))
    if not args.quiet:
        measure, number_format = ("RMSE", "{:.4g}") if sweep.is_continuous else ("error", "{:.1%}")
        estimate_heading = f"{measure[0].upper()}{measure[1:]} estimated on held-out labels:"
        print_message(estimate_heading if sweep.held_out else f"Target {measure}, with its 95% interval:")
        formatters = dict.fromkeys(("mean", "low", "high"), number_format.format)
        print(summarize(table).to_string(index=False, formatters=formatters, na_rep="-", max_rows=MAX_PRINTED_ROWS))
    return figure_path
