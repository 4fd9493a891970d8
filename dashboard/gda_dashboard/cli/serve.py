"""`gda` with no command: serve the dashboard."""

import argparse
import math
import os
import re
import sys
from pathlib import Path

from gda_core.errors import InputError
from gda_dashboard.lessons import LESSON_PATHS_VARIABLE
from gda_dashboard.model import limits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the server's arguments to `parser`."""
    parser.add_argument("lessons", nargs="*", type=Path, metavar="LESSON", help="lesson files, or directories of them")
    parser.add_argument("--port", type=_parse_port, metavar="N", help="the port (default: 8866, or the next free one)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    classroom = parser.add_argument_group("serving a class")
    classroom.add_argument(
        "--host",
        nargs="?",
        const="0.0.0.0",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="listen on this address, or with no ADDRESS on all (default: this computer only). "
        "Any address but loopback requires a token",
    )
    classroom.add_argument(
        "--token", type=_parse_token, metavar="TEXT", help="require this token instead of a random one"
    )
    classroom.add_argument(
        "--base-url",
        type=_parse_base_url,
        metavar="URL",
        help="the URL at which a reverse proxy publishes the dashboard, as in https://example.edu/gda/, "
        "or only its path. It requires a token",
    )
    classroom.add_argument(
        "--max-pages",
        type=_parse_positive_integer,
        default=limits.DEFAULT_MAX_PAGES,
        metavar="N",
        help="the maximum number of open pages (default: %(default)s)",
    )
    classroom.add_argument(
        "--max-seconds",
        type=_parse_seconds,
        metavar="S",
        help=f"the time limit per request (default: {limits.SHARED_TIMEOUT_SECONDS:g} with a token, else no limit)",
    )


def run_command(args: argparse.Namespace) -> int:
    """Serve the dashboard until it is stopped, and return the exit code."""
    from gda_dashboard.server.launch import serve

    if args.max_seconds is not None:
        os.environ[limits.MAX_SECONDS_VARIABLE] = str(args.max_seconds)
    if args.lessons:
        _register_lessons(args.lessons)
    serve(
        args.host,
        args.port,
        token=args.token,
        base_url=args.base_url,
        max_pages=args.max_pages,
        open_browser=not args.no_browser,
    )
    return 0


def _register_lessons(paths: list[Path]) -> None:
    """Validate the lessons at `paths` and pass them to the kernels. Each page rereads them, so a reload shows edits."""
    from gda_dashboard.lessons.reader import read_valid_lessons

    if not paths[0].exists():
        raise InputError(f"There is no command, lesson file or directory named {paths[0]}. See gda --help.")
    lessons, errors = read_valid_lessons(paths)
    if not lessons:
        raise InputError("\n".join(map(str, errors)))
    for error in errors:
        print(f"Skipped: {error}", file=sys.stderr)
    os.environ[LESSON_PATHS_VARIABLE] = os.pathsep.join(str(path.resolve()) for path in paths)


def _parse_port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"must be an integer from 1 to 65535; got {text!r}")
    return int(text)


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer of at least 1; got {text!r}")
    return int(text)


def _parse_seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"must be a finite number of seconds above 0; got {text!r}")
    return seconds


def _parse_base_url(text: str) -> str:
    if not text or not re.fullmatch(r"(https?://[\w.:\[\]-]+)?(/[\w~@-][\w.~@-]*)*/?", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"must be like https://example.edu/gda/ or /gda/; got {text!r}")
    return text


def _parse_token(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{8,}", text):
        raise argparse.ArgumentTypeError("must have 8 or more characters, each a letter, a digit, - or _")
    return text
