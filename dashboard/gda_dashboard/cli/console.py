"""Terminal output and exit codes, shared by all commands."""

import sys

EXIT_FAILURE = 1
EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130


def escape_unencodable_output() -> None:
    """Make standard output and error escape, rather than raise on, characters that their encoding lacks."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def print_message(text: str) -> None:
    """Print `text` to standard error, replacing control characters so that file contents cannot inject escape codes."""
    sanitized = "".join(c if (c >= " " and not "\x7f" <= c <= "\x9f") or c == "\n" else "\ufffd" for c in text)
    print(sanitized, file=sys.stderr)
