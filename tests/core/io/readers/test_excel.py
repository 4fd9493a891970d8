"""Excel workbooks."""

import re
import zipfile

import pandas as pd
import pytest

from core.io.helpers import format_thousands
from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task
from gda_core.io.files import File


def test_worksheet_with_title_and_numbers_as_text(source, target, tmp_path, assert_matches_frames):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"Notes": ["Weighed in May"]}).to_excel(writer, sheet_name="notes", index=False)
        format_thousands(target, {",": ".", ".": ","}).to_excel(
            writer, sheet_name="data", index=False, startrow=3, startcol=1
        )
        writer.sheets["data"]["A1"] = "Animals"
    assert_matches_frames(read_task(source, path, scaling="none"))


def test_multiple_worksheets_require_option(source, target, tmp_path, assert_matches_frames):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        source.to_excel(writer, sheet_name="May", index=False)
        target.to_excel(writer, sheet_name="June", index=False)
    with pytest.raises(ParameterError, match="May, June"):
        read_task(path, path)
    assert_matches_frames(read_task(path, path, sheet="May", target_sheet="June", scaling="none"))


def test_merged_label_applies_to_all_rows(source, tmp_path):
    source = source.sort_values("label")
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        source.to_excel(writer, sheet_name="data", index=False)
        for top in (2, 17, 32):
            writer.sheets["data"].merge_cells(f"D{top}:D{top + 14}")
    assert read_task(path, path).source.y.tolist() == source["label"].tolist()


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_unevaluated_formulas_are_preserved(name, source, target, save_file):
    source, target = (frame.replace("dog", "=1+1") for frame in (source, target))
    assert read_task(source, save_file(name, target)).target.y[1] == "=1+1"
    with pytest.raises(InputError, match=r"'=B2\*2'.*a formula with no saved value"):
        read_task(save_file(name, source.assign(double=[f"=B{row + 2}*2" for row in range(45)])), target)


def test_spreadsheet_error_in_labels_is_rejected(source, target, save_file):
    with pytest.raises(InputError, match="spreadsheet error #REF!"):
        read_task(source, save_file("t.xlsx", target.replace("dog", "#REF!")))


def test_workbook_with_csv_suffix_is_read(source, target, save_file, assert_matches_frames):
    assert_matches_frames(read_task(source, File("t.csv", save_file("t.xlsx", target).read_bytes()), scaling="none"))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_worksheet_is_read_only_by_name(state, source, target, tmp_path, assert_matches_frames):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        source.to_excel(writer, sheet_name="old", index=False)
        target.to_excel(writer, sheet_name="new", index=False)
        writer.sheets["old"].sheet_state, writer.book.active = state, 1
    assert_matches_frames(read_task(source, path, scaling="none"))
    assert_matches_frames(read_task(path, path, sheet="old", target_sheet="new", scaling="none"))


def test_reordered_tabs_keep_their_error_cells(source, target, tmp_path, assert_matches_frames):
    with pd.ExcelWriter(original_path := tmp_path / "original.xlsx") as writer:
        target.to_excel(writer, sheet_name="valid", index=False)
        target.fillna("#REF!").to_excel(writer, sheet_name="invalid", index=False)
    with zipfile.ZipFile(original_path) as original, zipfile.ZipFile(path := tmp_path / "book.xlsx", "w") as archive:
        for member in original.namelist():
            archive.writestr(member, re.sub(rb"(<sheet [^>]*>)(<sheet [^>]*>)", rb"\2\1", original.read(member)))
    assert pd.ExcelFile(path, engine="openpyxl").sheet_names == ["invalid", "valid"]
    assert_matches_frames(read_task(source, path, sheet="valid", scaling="none"))
    with pytest.raises(InputError, match="spreadsheet error #REF!"):
        read_task(source, path, sheet="invalid")
