"""A table gives the same data in any dialect, or an error that names the cause."""

import io
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.io.helpers import format_thousands
from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task
from gda_core.io.export.results import format_predictions_csv
from gda_core.io.files import File


def format_as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


CSV_DIALECTS = {
    "plain": format_as_csv,
    "semicolons and decimal commas": lambda frame: format_as_csv(frame, sep=";", decimal=","),
    "quoted decimal commas": lambda frame: format_as_csv(frame, decimal=","),
    "tabs": lambda frame: format_as_csv(frame, sep="\t"),
    "bars": lambda frame: format_as_csv(frame, sep="|"),
    "spaces": lambda frame: format_as_csv(frame, sep=" "),
    "byte-order mark": lambda frame: format_as_csv(frame).encode("utf-8-sig"),
    "UTF-16": lambda frame: format_as_csv(frame, sep="\t").encode("utf-16"),
    "Windows-1252": lambda frame: format_as_csv(frame).encode("cp1252"),
    "CRLF": lambda frame: format_as_csv(frame).replace("\n", "\r\n"),
    "CR": lambda frame: format_as_csv(frame).replace("\n", "\r"),
    "blank rows": lambda frame: format_as_csv(frame).replace("\n", "\n\n", 3) + ",,,\n  \n",
    "title": lambda frame: "Animals, 2024\n\n" + format_as_csv(frame),
    "padded title": lambda frame: "Animals,,,\nExported,Monday,,\n,,,\n" + format_as_csv(frame),
    "group names": lambda frame: "sample,size,size,answer\n" + format_as_csv(frame),
    "comment": lambda frame: "# made by a script\n" + format_as_csv(frame),
    "Excel's hint": lambda frame: "sep=;\n" + format_as_csv(frame, sep=";"),
    "all quoted": lambda frame: format_as_csv(frame, quoting=1),
    "spaces after commas": lambda frame: format_as_csv(frame).replace(",", ", "),
    "trailing separator": lambda frame: format_as_csv(frame).replace("\n", ",\n"),
    "no separator before a blank label": lambda frame: format_as_csv(frame).replace(",\n", "\n"),
    "thousands commas": lambda frame: format_as_csv(format_thousands(frame, {})),
    "thousands points": lambda frame: format_as_csv(format_thousands(frame, {",": ".", ".": ","}), sep=";"),
    "thousands spaces": lambda frame: format_as_csv(
        format_thousands(frame, {",": "\u00a0", ".": ",", "-": "−"}), sep=";"
    ),
    "totals": lambda frame: format_as_csv(frame) + f"Total,{frame['width'].sum()},{frame['mass'].sum()},\n",
    "capital names": lambda frame: format_as_csv(frame.rename(columns=lambda name: name.upper() + " ")),
    "R's row names": lambda frame: format_as_csv(frame, sep="\t").removeprefix("id\t"),
    "R's NA": lambda frame: format_as_csv(frame, na_rep="NA"),
    "separate accents": lambda frame: unicodedata.normalize("NFD", format_as_csv(frame)),
}


@pytest.mark.parametrize("dialect", CSV_DIALECTS)
def test_csv_dialect_gives_same_table(dialect, source, target, save_file, assert_matches_frames):
    write = CSV_DIALECTS[dialect]
    assert_matches_frames(read_task(save_file("s.csv", write(source)), save_file("t.csv", target), scaling="none"))
    assert_matches_frames(read_task(save_file("s.csv", source), save_file("t.csv", write(target)), scaling="none"))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_binary_format_gives_same_table(suffix, source, target, save_file, assert_matches_frames):
    assert_matches_frames(read_task(save_file(f"s.{suffix}", source), save_file(f"t.{suffix}", target), scaling="none"))


def test_data_frames_give_same_table_and_are_not_modified(source, target, assert_matches_frames):
    original = target.copy()
    assert_matches_frames(read_task(source, target, scaling="none"))
    assert_matches_frames(
        read_task(source.convert_dtypes(), target.set_index("id").astype({"label": "category"}), scaling="none")
    )
    pd.testing.assert_frame_equal(target, original)


def test_parquet_list_column_is_expanded(source, target, save_file, assert_matches_frames):
    def pack_features(frame):
        return frame[["id", "label"]].assign(embedding=frame[["width", "mass"]].to_numpy().tolist())

    assert_matches_frames(
        read_task(
            save_file("s.parquet", pack_features(source)), save_file("t.parquet", pack_features(target)), scaling="none"
        )
    )


def test_headerless_table_keeps_all_rows(source, target, save_file, assert_matches_frames):
    paths = save_file("s.csv", source, header=False), save_file("t.csv", target, header=False)
    with pytest.raises(ParameterError, match=r"No label column was found.*number"):
        read_task(*paths)
    assert_matches_frames(read_task(*paths, label=4, scaling="none"))
    assert_matches_frames(read_task(save_file("s.csv", source), paths[1], scaling="none"))


def test_class_named_y_is_not_a_header(source, save_file):
    path = save_file("s.csv", source.assign(label=["y", "n", "n"] * 15).drop(columns="id"), header=False)
    assert read_task(path, path, label=3).source.n_nodes == 45


@pytest.mark.parametrize("names", [[0, 1, 2], [400.5, 402.5, 404.5]])
def test_numeric_column_names_are_a_header(names, source, read_frames):
    frame = pd.DataFrame(np.random.default_rng(0).random((45, 3)), columns=names)
    task = read_frames(frame.assign(variety=source["label"]), frame, label="variety")
    assert task.source.X.shape == task.target.X.shape == (45, 3)


def test_numpy_savetxt_header(tmp_path):
    rows = np.c_[np.random.default_rng(0).random((20, 2)), np.arange(20) % 2]
    np.savetxt(path := tmp_path / "s.txt", rows, header="a b label")
    task = read_task(path, path, scaling="none")
    assert np.array_equal(task.source.X, rows[:, :2]) and task.source.y.tolist() == [0, 1] * 10


CORRUPTIONS = {
    "The file is empty": lambda content: "",
    "no rows of data": lambda content: content.splitlines()[0],
    "line 2.*contains units": lambda content: content.replace("\n", "\n,mm,g,\n", 1),
    "5 cells in line 4": lambda content: content.replace("sea lion", "lion, sea", 1),
    "Line 3 opens a quote": lambda content: content.replace("dog", '"dog', 1),
    "cells in line 2": lambda content: content.replace(".", ","),
    "Two columns are named 'label'": lambda content: content.replace("id", "label", 1),
    "line 47.*totals": lambda content: content + "Total,1,2,\n",
}


@pytest.mark.parametrize("message", CORRUPTIONS)
def test_malformed_table_error_names_cause(message, source, target, save_file):
    with pytest.raises(InputError, match=f"s.csv: .*{message}"):
        read_task(save_file("s.csv", CORRUPTIONS[message](format_as_csv(source))), target)


IDENTIFIERS = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=8).map(
    lambda s: f"n{s}x"
)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(IDENTIFIERS, min_size=6, max_size=6, unique=True), st.sampled_from(",;\t"))
def test_identifiers_round_trip(ids, separator):
    frame = pd.DataFrame({"id": ids, "a": np.linspace(0.5, 3, 6), "label": ["p", "q"] * 3})
    file = File("t.csv", frame.to_csv(index=False, sep=separator).encode())
    written = format_predictions_csv(read_task(file, file), np.array(["p"]), np.ones((6, 1)))
    assert pd.read_csv(io.BytesIO(written), dtype=str)["id"].tolist() == ids


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.sampled_from([*',,;\t \n\n"#', "1", "2.5", "1,5", "-1", "label", "id", "y", "x", "NA"]), max_size=40)
)
def test_arbitrary_text_raises_only_input_error(tokens):
    for name in ("t.csv", "t.edgelist"):
        file = File(name, "".join(tokens).encode())
        try:
            task = read_task(file, file, **({"source_labels": file} if "edge" in name else {}))
        except InputError as error:
            assert re.search(r"\w", str(error))
        else:
            assert task.source.known.any()


@pytest.mark.parametrize(("endpoint_names", "decimals"), [(("u", "v"), 3), (("start", "end"), 0)])
def test_columns_with_endpoint_names_are_features(endpoint_names, decimals, source, read_frames):
    frame = source.drop(columns="id").round(decimals).set_axis([*endpoint_names, "label"], axis=1)
    assert read_frames(frame, frame).source.X.shape == (45, 2)


@pytest.mark.parametrize("footnote", ["Source: our lab", "# exported on Monday", "(42 rows)", "* estimated"])
def test_footnotes_and_repeated_headers_are_skipped(footnote, source, target, read_frames, assert_matches_frames):
    task = read_frames(
        source, target[:20].to_csv(index=False) + target[20:].to_csv(index=False) + footnote, scaling="none"
    )
    assert_matches_frames(task)
    assert "Skipped line 22 ('id') and 1 more" in task.describe()


def test_last_row_with_only_identifier_is_not_a_footnote(source, target, read_frames):
    with pytest.raises(InputError, match="line 44, column 'width', a value is missing"):
        read_frames(source, target.to_csv(index=False) + "#43,,,\n", missing="refuse")


@pytest.mark.parametrize("template", [r'="\1"', r'"=""\1"""'])
def test_excel_text_formula_preserves_leading_zeros(template, source, target, read_frames, assert_matches_frames):
    assert_matches_frames(
        read_frames(source, re.sub(r"(?m)^(\d+)", template, target.to_csv(index=False)), scaling="none")
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("empty_index", [0, 1])
def test_empty_column_keeps_column_numbers(suffix, empty_index, source, tmp_path):
    frame = source[["width", "mass", "label"]].assign(batch=[7, 8, 8, 9, 7] * 9)
    frame.insert(empty_index, "empty", None)
    path = tmp_path / f"s.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, header=False, index=False)
    task = read_task(path, path, label=4)
    assert task.source.y.tolist() == source["label"].tolist() and task.source.X.shape == (45, 3)


TRANSPOSED_LAYOUTS = {
    "csv": lambda frame: File("t.csv", frame.to_csv().encode()),
    "title": lambda frame: File("t.csv", ("Animals\n\n" + frame.to_csv(sep=";")).encode()),
    "no corner cell": lambda frame: File("t.tsv", frame.to_csv(sep="\t", index_label=False).encode()),
    "frame": lambda frame: frame,
}


@pytest.mark.parametrize("layout", TRANSPOSED_LAYOUTS)
def test_samples_as_columns_are_transposed(layout, source, target, assert_matches_frames):
    inputs = (TRANSPOSED_LAYOUTS[layout](frame.set_index("id").T) for frame in (source, target))
    assert_matches_frames(read_task(*inputs, samples="columns", scaling="none"))


@pytest.mark.parametrize("content", ["label,a,b\np,1.5,2\nq,2.5\nq,3.5,1\n", "a,b,label\n1.5,2,1\n2.5,2\n3.5,1,2\n"])
def test_row_with_lost_cell_is_rejected(content):
    file = File("t.csv", content.encode())
    with pytest.raises(InputError, match="2 cells in line 3; expected 3"):
        read_task(file, file)
