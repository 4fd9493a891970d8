"""`gda site`: write the lessons and an Explore page as static files."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `gda site` to `parser`."""
    parser.add_argument("output_directory", type=Path, metavar="OUTPUT_DIRECTORY", help="where to write the site")
    help_text = "lesson files, or directories of them (default: the built-in lessons)"
    parser.add_argument("lessons", nargs="*", type=Path, metavar="LESSON", help=help_text)
    parser.epilog = (
        "The files disclose the node positions, classes, edges, images and identifiers of the lessons' data."
    )


def run_command(args: argparse.Namespace) -> int:
    """Write the site that `args` describe, and return the exit code."""
    from gda_dashboard.lessons.reader import BUILT_IN_DIRECTORY, read_lessons
    from gda_dashboard.site.export import export_site

    byte_count = export_site(args.output_directory, read_lessons(args.lessons or [BUILT_IN_DIRECTORY]))
    print(f"Wrote {byte_count / 1e6:.1f} MB. Open {args.output_directory / 'index.html'}, or upload the directory.")
    return 0
