"""`gda lessons`: validate lesson files and evaluate their checks."""

import argparse
from pathlib import Path

from gda_dashboard.cli.console import EXIT_FAILURE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `gda lessons` to `parser`."""
    help_text = "lesson files, or directories of them (default: the built-in lessons)"
    parser.add_argument("lessons", nargs="*", type=Path, metavar="LESSON", help=help_text)
    parser.add_argument("--names", action="store_true", help="list the plots and numbers that a lesson can use")
    parser.epilog = "Exit codes: 0 every check holds, 1 a check fails, 2 a file is not a valid lesson."


def run_command(args: argparse.Namespace) -> int:
    """Evaluate every check of the lessons in `args`, and return the exit code."""
    from gda_dashboard.lessons.check import check_step
    from gda_dashboard.lessons.measures import MEASURES
    from gda_dashboard.lessons.reader import AVAILABLE_PLOT_NAMES, BUILT_IN_DIRECTORY, read_lessons

    if args.names:
        measure_lines = (f"  {name:<19}{measure.description}" for name, measure in MEASURES.items())
        print(
            "Plots:",
            f"  {', '.join(AVAILABLE_PLOT_NAMES)}",
            "Numbers, besides the name of any setting:",
            *measure_lines,
            sep="\n",
        )
        return 0
    lessons = read_lessons(args.lessons or [BUILT_IN_DIRECTORY])
    failure_count = 0
    for lesson in lessons:
        print(f"{lesson.title} ({lesson.name})")
        for step_number, step in enumerate(lesson.steps, 1):
            print(f"  {step_number}. {step.title}", flush=True)
            for result in check_step(step):
                failure_count += not result.holds
                print(f"     {'holds' if result.holds else 'FAILS'}  {result.text}")
    print(f"Failed checks: {failure_count}." if failure_count else "Every check holds.")
    return EXIT_FAILURE if failure_count else 0
