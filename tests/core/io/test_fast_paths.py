"""On random untidy tables, the fast paths of the CSV reader agree with the general ones."""

import csv
import io
import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from gda_core.data import numbers, strings, transform
from gda_core.errors import InputError
from gda_core.io import formats, limits, read_task
from gda_core.io.files import File
from gda_core.io.readers import grid

ROW_COUNT = 130  # more than the leading rows from which the header and the number format are inferred
MISSING_CELLS = ["", "NA", "n/a", "?", "-", ".", "nan", "NaN"]
IRREGULAR_CELLS = [
    *("abc", "x1", "007", "0x1F", "inf", "-Infinity", "1e999", "1,234", "1,234.5", "1.234,5", "1 234", "1,5", "5,"),
    *("1.", ".5", "+1", "+-1", "−3", "1e", "1E-3", "1_000", "true", "FALSE", "3+", "2024-01-03", "é", ' "x"', 'a "b"'),
]


def make_column(generator, decimal_mark):
    """Return the cells of a numeric column. A few of the last 30 may be missing or irregular."""
    template = generator.choice(["{:.0f}", "{:.2f}", "{:.15g}", "{:.2e}"])
    cells = [template.format(generator.gauss(0, 50)).replace(".", decimal_mark) for _ in range(ROW_COUNT)]
    for choices, probability in ((MISSING_CELLS, 0.4), (IRREGULAR_CELLS, 0.2)):
        while generator.random() < probability:
            cells[-generator.randint(1, 30)] = generator.choice(choices)
    return cells


def make_file(generator, name):
    separator, decimal_mark = generator.choice([",.", ",.", ";,", ";.", "\t."])
    columns = {
        "id": [f"{row:03}" for row in range(ROW_COUNT)],
        **{title: make_column(generator, decimal_mark) for title in "abc"},
        "site": generator.choices(["north", "Lyon, France", 'the "old" town', "two\nlines", ""], k=ROW_COUNT),
        "label": generator.choices(["cat", "dog"], k=ROW_COUNT),
    }
    writer = csv.writer(buffer := io.StringIO(), delimiter=separator)
    writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    head, delimiter, tail = buffer.getvalue().rpartition(f'{separator}"')
    return File(name, (head + generator.choice([delimiter] * 3 + [f'{separator} "']) + tail).encode())


def read_random_task(seed):
    """Return the content of the task of `seed`, or its error message."""
    generator = random.Random(seed)
    try:
        task = read_task(make_file(generator, "s.csv"), make_file(generator, "t.csv"))
    except InputError as error:
        return str(error)
    domains = [(domain.X.tolist(), domain.y.tolist()) for domain in (task.source, task.target)]
    return domains, task.identifiers, task.describe()


@pytest.mark.parametrize(("style", "decimal_mark"), [("point", "."), ("comma", ",")])
def test_cast_equals_pattern_parse(style, decimal_mark):
    generator = random.Random(0)
    for irregular_cell in MISSING_CELLS + IRREGULAR_CELLS:
        cells = [*make_column(generator, decimal_mark), irregular_cell]
        column = pa.array(["header, v1.0", *cells], pa.large_string())[1:]
        actual = numbers._parse_column(column, style, numbers._cast_to_float(column))
        expected = numbers._parse_with_patterns(column, style)
        # Only the cast recognizes "inf". Callers take every non-finite value for an invalid cell.
        actual, expected = (np.where(np.isfinite(values), values, np.nan) for values in (actual, expected))
        np.testing.assert_array_equal(actual, expected, err_msg=irregular_cell)


@pytest.mark.slow
def test_task_does_not_depend_on_tokenizer_or_threads(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(grid, "_parse_with_arrow", lambda *arguments: None)
        patch.setattr(numbers, "_find_number_candidates", lambda column: np.ones(len(column), bool))
        expected = list(map(read_random_task, range(40)))
    assert 10 <= sum(isinstance(result, str) for result in expected) <= 30
    monkeypatch.setattr(formats, "_PRELOADED_SIZES", range(1, limits.MB))
    monkeypatch.setattr(strings, "_MIN_THREADED_ROW_COUNT", 1)
    monkeypatch.setattr(strings, "_PROBED_ROW_COUNT", 20)
    monkeypatch.setattr(transform, "_BLOCK_CELL_COUNT", 2 * ROW_COUNT)
    assert list(map(read_random_task, range(40))) == expected


@pytest.mark.parametrize("block_size", [64, 1 << 20])
def test_arrow_equals_csv_module_on_random_quotes(block_size, monkeypatch):
    monkeypatch.setattr(limits, "FILE", replace(limits.FILE, maximum=block_size))  # bounds Arrow's block size
    generator, parsed_count = random.Random(0), 0
    tokens = ['"a\nb"', '"a\r\n\r\nb"', '"a\n1,2,3"', '"a, b"', '"a ""b"""', ' "a"', '"a', 'a"', "", "1,2"]
    for _ in range(150):
        cells = generator.choices(["1", *generator.sample(tokens, 2)], [20, 2, 1], k=20)
        lines = ["x,y,z\n", *(",".join(generator.sample([cell, "2", "3"], 3)) + "\n" for cell in cells)]
        content = "".join(lines).encode()
        if actual := grid._parse_with_arrow(content, ",", lines[:1]):
            actual, expected = grid._drop_empty_rows(actual), grid.make_grid_from_rows(grid._iter_rows(content, ","))
            assert actual.get_head() == expected.get_head()
            assert actual.line_numbers.tolist() == expected.line_numbers.tolist()
            parsed_count += actual.line_numbers[-1] > len(actual.line_numbers)
    assert parsed_count >= 10  # tables with multi-line cells


def test_space_before_quote_inside_cell_is_parsed_by_arrow(monkeypatch):
    monkeypatch.delattr(grid, "_iter_rows")
    assert grid.parse_delimited_text('a,b\n1,"the ""old"" town"\n').get_head()[1] == ("1", 'the "old" town')


@pytest.mark.parametrize("content", [b"", b"\n\n", b'a,b,label\n1,"2,x\n3,4,y\n5,6,x\n'])
def test_error_in_preloaded_target_names_file(content, source, monkeypatch):
    monkeypatch.setattr(formats, "_PRELOADED_SIZES", range(1, limits.MB))
    with pytest.raises(InputError, match=r"^t\.csv: "):
        read_task(source, File("t.csv", content))
