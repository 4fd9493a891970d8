"""Parsing of localized numbers."""

import pytest

from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task


def test_ambiguous_decimal_mark_requires_option(save_file):
    path = save_file("t.csv", "a;b;label\n1,234;5;x\n2,500;7;x\n9,100;5;z\n8,750;3;z\n")
    with pytest.raises(ParameterError, match=r"line 2, column 'a'.*1,234"):
        read_task(path, path)
    assert read_task(path, path, decimal="comma", scaling="none").source.X[0, 0] == 1.234
    assert read_task(path, path, decimal="point", scaling="none").source.X[0, 0] == 1234


def test_decimal_mark_is_inferred_from_other_columns(save_file):
    path = save_file("t.csv", "a;b;label\n1.234;0,5;x\n250;7,25;x\n9.100;5;z\n8.750;3;z\n")
    assert read_task(path, path, scaling="none").source.X[:2].tolist() == [[1234, 0.5], [250, 7.25]]


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "n/a", "#DIV/0!", "about 3", "(3.5)"])
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_invalid_number_error_names_row_and_column(cell, name, source, target, save_file):
    target = target.astype({"mass": object})
    target.loc[8, "mass"] = cell
    with pytest.raises(InputError, match=rf"{name}: In (line|row) 10, column 'mass'"):
        read_task(source, save_file(name, target), missing="refuse")


@pytest.mark.parametrize("unit", ["{} kg", "<{}", "${}-", "{}g"])
def test_quantity_column_is_not_excluded_as_text(unit, source, read_frames):
    source["mass"] = source["mass"].map(unit.format)
    with pytest.raises(InputError, match="line 2, column 'mass'"):
        read_frames(source, source)


@pytest.mark.parametrize(
    ("template", "factor"), [("{:.3f}%", 100), ("{:.3f} %", 100), ("${:,.3f}", 1), ("{:.3f} €", 1)]
)
def test_percentages_and_currencies_are_parsed(template, factor, source, target, read_frames, assert_matches_frames):
    formatted = target.assign(**{name: (factor * target[name]).map(template.format) for name in ("width", "mass")})
    assert_matches_frames(read_frames(source, formatted, scaling="none"))
