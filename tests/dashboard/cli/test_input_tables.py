"""Irregular tables give the expected classes and notes, or a named error, through every interface."""

import gzip
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from dashboard.cli.input_cases import (
    FRAME,
    NAMES,
    NODES,
    X,
    Y,
    capture_bytes,
    check_case,
    encode_csv,
    every_interface,
    make_case,
)
from gda_core.io import limits

# With no target label, only correctly paired columns give the classes.
UNLABELLED = FRAME.rename(columns={"label": "truth"})
UNRELATED_NAMES = {"width": "tin", "height": "zinc", "depth": "lead", "mass": "iron"}


def make_target_case(frame=FRAME, csv_options=None, **keywords):
    return make_case(encode_csv(frame, **csv_options or {}), source=encode_csv(), **keywords)


def make_matching_case(frame, **keywords):
    return make_target_case(frame, method="source-svm", **keywords)


def make_class_case(*classes, **keywords):
    return make_case(encode_csv(FRAME.assign(label=np.array(classes)[Y])), expected=np.array(classes)[Y], **keywords)


def replace_masses(value):
    return FRAME.assign(mass=[value] * 3 + X[3:, 3].tolist())


def write_reordered_workbook(stream):
    """Write a very hidden worksheet as sheet1.xml and the data as sheet2.xml, and then swap the tabs."""
    with pd.ExcelWriter(stream, engine="openpyxl") as writer:
        FRAME.assign(label="#REF!").to_excel(writer, sheet_name="old", index=False)
        FRAME.to_excel(writer, sheet_name="new", index=False)
        writer.sheets["old"].sheet_state, writer.book.active = "veryHidden", 1
    with zipfile.ZipFile(stream) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    stream.seek(0), stream.truncate()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, re.sub(rb"(<sheet [^>]*>)(<sheet [^>]*>)", rb"\2\1", content))


MINUS_ONE_SOURCE = encode_csv(FRAME.assign(label=np.where(np.arange(40) < 6, -1, 2 * Y + 1)))
CASES = {
    "decimal-commas": make_target_case(csv_options={"sep": ";", "decimal": ","}),
    "tabs-bom-crlf": make_target_case(csv_options={"sep": "\t", "encoding": "utf-8-sig", "lineterminator": "\r\n"}),
    "windows-1252": make_case(
        encode_csv(FRAME.replace("cat", "é"), "cp1252"), expected=np.array(["é", "dog"])[Y], report="Windows-1252"
    ),
    "title-blank-rows": make_case(b"Survey\n\n" + encode_csv(lineterminator="\n\n"), report="Skipped 1 line"),
    "xlsx": make_case(capture_bytes(lambda stream: FRAME.to_excel(stream, index=False, startrow=2)), ".xlsx"),
    "reordered-sheets": make_case(capture_bytes(write_reordered_workbook), ".xlsx", report="Read the sheet 'new'"),
    "gzip": make_case(gzip.compress(encode_csv()), ".csv.gz"),
    "identifiers": make_case(
        encode_csv(FRAME.assign(id=1000 * np.arange(40), note=NODES), index=True),
        report=r"features: +4 .*(?s:.*)'note'",
    ),
    "categories": make_case(encode_csv(FRAME.assign(coat=["long", "long", "short", "short"] * 10)), report="encoded"),
    "reordered-columns": make_matching_case(UNLABELLED.iloc[:, ::-1]),
    "respelled-columns": make_matching_case(UNLABELLED.iloc[:, ::-1].rename(columns=str.upper)),
    "one-renamed-column": make_matching_case(
        UNLABELLED.iloc[:, ::-1].rename(columns={"mass": "load"}), report=r"'load' \(not in the source"
    ),
    "partly-shared-columns": make_matching_case(UNLABELLED.drop(columns="width"), report=r"'width' \(not in the targ"),
    "repeated-column-name": make_case(encode_csv().replace(b"depth", b"width"), report="paired in order"),
    "unrelated-columns": make_target_case(FRAME.rename(columns=UNRELATED_NAMES), report="each keeps its own"),
    "unrelated-columns-unlabelled": make_matching_case(
        UNLABELLED.rename(columns=UNRELATED_NAMES), expected="with different names"
    ),
    "hidden-labels": make_target_case(report="kept for scoring"),
    "respelled-labels": make_target_case(FRAME.replace("cat", "Cat "), report="merged into the class 'cat'"),
    "unknown-marker": make_target_case(
        UNLABELLED.assign(label=[*NAMES[:8], *["Unknown"] * 32]), report="'Unknown' is treated as unlabelled"
    ),
    "float-labels": make_case(
        encode_csv(FRAME.assign(label=Y + 0.0)), source=encode_csv(FRAME.assign(label=Y)), expected=Y
    ),
    "signed-labels": make_class_case(-1, 1),
    "minus-one-in-source": make_case(
        encode_csv(FRAME.assign(label=2 * Y + 1)), source=MINUS_ONE_SOURCE, expected=2 * Y + 1, report="If -1, in 6 of"
    ),
    "markup-labels": make_class_case("<b>x</b>", "$x$", report=r"'\$x\$' × 20, '<b>x</b>' × 20"),
    "formula-labels": make_class_case("=1+1", "@dog"),
    "missing-values": make_target_case(replace_masses(None), report=r"imputed: +3 missing values, in 'mass'"),
    "refused-missing-values": make_target_case(
        replace_masses(None), missing="refuse", expected="line 2, column 'mass'"
    ),
    "infinity": make_target_case(replace_masses(np.inf), expected="line 2, column 'mass'"),
    "sentinel": make_target_case(replace_masses(-999), expected="'mass' has the value -999"),
    "declared-sentinel": make_target_case(replace_masses(-999), missing_values="-999", report="3 missing values"),
    "units-row": make_case(encode_csv().replace(b"label\n", b"label\n-,-,-,-,\n"), expected="units"),
    "named-units-row": make_case(encode_csv().replace(b"label\n", b"label\ncm,cm,-,kg,\n"), expected="units"),
    "empty-column": make_case(encode_csv(FRAME.assign(gap="").iloc[:, [0, 5, 4, 1]], header=False), label="3"),
    "headerless-question": make_case(encode_csv(header=False), expected="probably 'last'"),
    "headerless-last": make_case(encode_csv(header=False), label="last"),
    "features-in-rows": make_case(encode_csv(FRAME.T, index=True, header=False), samples="columns"),
    "column-limit": make_case(b"1," * 3 * limits.COLUMNS.maximum, expected="column count .* the maximum is"),
}


@every_interface
@pytest.mark.parametrize("case_name", CASES)
def test_table(case_name, check_interface, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_case(CASES[case_name], check_interface)
