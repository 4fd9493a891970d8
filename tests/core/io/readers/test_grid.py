"""Delimited text is split as the standard library's csv module splits it."""

import csv
import io
import random

import pytest

from gda_core.io.readers.grid import parse_delimited_text

CELLS = ["1", "2.5", "", "", "a b", " padded ", 'say "x"', "p,q", "p;q", "é", "two\nlines"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_cells_and_line_numbers_match_csv_module(separator, line_end):
    generator = random.Random(0)
    for _ in range(25):
        cells = generator.sample(CELLS, 4)
        rows = [["w", "x", "y", "z"]] * 30
        rows += [generator.choices(cells, k=generator.choice([0, 1, 3, 4, 4, 4, 6])) for _ in range(8)]
        generator.shuffle(rows)
        csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(rows)
        text = buffer.getvalue().replace("\r\n", line_end).removesuffix(generator.choice(["", line_end]))
        expected, line_number = [], 1
        for row in rows:
            expected += [(line_number, [cell.strip() for cell in row])] if any(row) else []
            line_number += 1 + "".join(row).count("\n")
        grid = parse_delimited_text(text)
        actual = zip(grid.line_numbers, grid.row_lengths, grid.get_head(), strict=True)
        assert [(number, list(row[:length])) for number, length, row in actual] == expected


@pytest.mark.parametrize("text", ["a b\n1 2\n", " a b\n 1 2", "a b \n1 2 \n", "a   b\n1   2\n", 'a "b"\n1 2\n'])
def test_spaces_separate_cells(text):
    assert parse_delimited_text(text).get_head() == [("a", "b"), ("1", "2")]
