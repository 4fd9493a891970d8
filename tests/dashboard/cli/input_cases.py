"""Generated input files, and their outcome through `gda run` with its workspace, uploads and `gda sweep`."""

import io
import re
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from gda_core import InputError, make_method
from gda_core.io.files import File
from gda_dashboard.cli.inputs import format_flag
from gda_dashboard.cli.main import main
from gda_dashboard.model.uploads import UploadRequest, parse_uploads

Y = np.arange(40) % 2
X = (np.random.default_rng(0).normal(size=(40, 4)) + 8 * np.array([[1, 0, 1, 0], [0, 1, 0, 1]])[Y]).round(2)
NAMES = np.array(["cat", "dog"])[Y]
FRAME = pd.DataFrame(X, columns=["width", "height", "depth", "mass"]).assign(label=NAMES)
ADJACENCY = (Y[:, None] == Y) * (1 - np.eye(40, dtype=int))
NODES = [f"n{7 * index:03}" for index in range(40)]


@dataclass(frozen=True)
class Case:
    """The `files` and `options` of `read_task`, a `method` with its `settings`, and the outcome.

    `expected` is the class of each target row, with None for any class, or a pattern for the error. `report` is a
    pattern for the messages of every interface, and `fit_report` one for the notes that a sweep omits.
    The rows `guesses` must be flagged as unreachable.
    """

    files: dict[str, File]
    options: dict[str, Any]
    expected: Any
    report: str = ""
    fit_report: str = ""
    method: str = "sda"
    settings: dict[str, Any] = field(default_factory=dict)
    guesses: tuple[int, ...] = ()


def make_case(content, suffix=".csv", source=None, expected=NAMES, labels=None, target_labels=None, **keywords):
    """`source` defaults to `content`, and `target_labels` to `labels`, which is a `File` or the content of one."""
    files = {"source": File("s" + suffix, source or content), "target": File("t" + suffix, content)}
    for role, file in (("source_labels", labels), ("target_labels", target_labels or labels)):
        files |= {role: file if isinstance(file, File) else File(f"{role}.txt", file)} if file else {}
    fields = {name: keywords.pop(name) for name in list(keywords) if name in Case.__annotations__}
    return Case(files, keywords, expected, **fields)


def encode_csv(frame=FRAME, encoding="utf-8", **keywords):
    return frame.to_csv(**{"index": False, **keywords}).encode(encoding)


def encode_lines(*columns):
    return "".join(" ".join(map(str, cells)) + "\n" for cells in zip(*columns, strict=True)).encode()


def capture_bytes(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def encode_mat(**arrays):
    return capture_bytes(lambda stream: savemat(stream, arrays))


def encode_npz(**arrays):
    return capture_bytes(lambda stream: np.savez(stream, **arrays))


EDGES = encode_lines(*np.array(NODES)[np.argwhere(np.triu(ADJACENCY)).T])
NODE_LABELS = encode_lines(NODES[::-1], NAMES[::-1])


def make_network_case(edges=EDGES, labels=NODE_LABELS, **keywords):
    return make_case(edges, ".edges", labels=labels, **keywords)


def call_command(*arguments):
    """Run `gda` and return its messages. Raise `InputError` if it rejects the input."""
    with redirect_stderr(messages := io.StringIO()):
        exit_code = main(list(map(str, arguments)))
    if exit_code == 2:
        raise InputError(messages.getvalue())
    assert exit_code == 0, messages.getvalue()
    return messages.getvalue()


def write_inputs(case):
    """Write the files of `case`, and return the command-line arguments that read them."""
    arguments = []
    for role, file in case.files.items():
        Path(file.name).write_bytes(file.content)
        arguments.append(f"{format_flag(role[:-1])}-file={file.name}" if "labels" in role else file.name)
    return arguments + [f"{format_flag(name)}={value}" for name, value in case.options.items()]


def assert_outcome(case, predicted, confidence, guesses, report):
    assert [None if name is None else str(value) for value, name in zip(predicted, case.expected, strict=True)] == [
        None if name is None else str(name) for name in case.expected
    ]
    assert ((confidence > 0) & (confidence <= 1 + 1e-9)).all()
    assert tuple(np.flatnonzero(guesses)) == case.guesses
    assert re.search(case.report, report) and re.search(case.fit_report, report), report


def check_command(case):
    settings = [f"{format_flag(name)}={value}" for name, value in case.settings.items()]
    outputs = ["--out=predictions.csv", "--workspace=run.gda"]
    report = call_command("run", *write_inputs(case), f"--method={case.method}", *settings, *outputs)
    table = pd.read_csv("predictions.csv", dtype={"predicted": str})
    assert not table["predicted"].str.startswith("=").any()  # a formula must be escaped
    predicted = table["predicted"].str.removeprefix("'")
    assert_outcome(case, predicted, table["confidence"], table["unreachable"], report)
    call_command("run", "run.gda", "--out=again.csv")
    assert Path("again.csv").read_bytes() == Path("predictions.csv").read_bytes()


def check_upload(case):
    result = parse_uploads(UploadRequest(case.files, case.options))
    if result.error:
        raise result.error
    task = result.task.reveal(result.task.settings["labels_per_class"]) if result.task.samples_labels else result.task
    model = make_method(case.method, **case.settings).fit(task.target, source=task.source)
    report = "\n".join([result.task.describe(), *model.notes_])
    assert_outcome(case, model.transduction_, model.label_distributions_.max(axis=1), model.guesses_, report)


def check_sweep(case):
    """A sweep reports only the error, which may come from the rows that can have any class."""
    settings = [f"--set={name}={value}" for name, value in case.settings.items()]
    options = [f"--methods={case.method}", "--draws=1", "--jobs=1", "--out=sweep.csv", "--figure=sweep.svg"]
    # Drawing the figure would take most of the time.
    with patch.multiple("gda_dashboard.figures.sweep_picture", plot_sweep=lambda *_: 0, render_figure=lambda *_: b""):
        report = call_command("sweep", *write_inputs(case), *settings, *options)
    (row,) = pd.read_csv("sweep.csv").itertuples()
    assert row.status == "ok"
    assert row.error * (len(case.expected) - row.n_labels) <= list(case.expected).count(None) + 1e-6
    assert re.search(case.report, report), report


every_interface = pytest.mark.parametrize("check_interface", [check_command, check_upload, check_sweep])


def check_case(case, check_interface):
    if not isinstance(case.expected, str):
        return check_interface(case)
    with pytest.raises(InputError, match=case.expected):
        check_interface(case)
