"""A checkpoint file of completed trials, from which an interrupted sweep resumes."""

import json
from pathlib import Path

from gda_core.errors import InputError
from gda_core.sweep.trials import TrialResult

HEADER = '{"gda sweep journal": 1}'


class Journal:
    """An append-only file with one JSON line per successful trial.

    Lines are keyed by `Trial.key`, a hash of everything that determines the result. Results of other data or
    settings therefore never match, and a sweep with more values or draws reuses the trials that it shares.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        if lines and lines[0] != HEADER.encode():
            raise InputError(f"{self.path} exists and is not a sweep journal. Move it, or choose another path.")
        self.results: dict[str, TrialResult] = {}
        for line in lines[1:]:
            try:
                key, error, n_labels, *message = json.loads(line)
            except (TypeError, ValueError):  # A crash truncated the line, so its trial runs again.
                continue
            self.results[key] = TrialResult("ok", error, n_labels, *message[:1])

    def append_result(self, key: str, result: TrialResult) -> None:
        """Append `result` under `key` if its status is "ok". Other trials are retried on resumption."""
        if result.status == "ok":
            # The leading newline terminates a truncated previous line.
            with self.path.open("a", encoding="ascii") as file:
                line = json.dumps([key, result.error, result.n_labels, result.message])
                file.write(("" if file.tell() else HEADER) + "\n" + line)
