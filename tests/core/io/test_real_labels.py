"""Real-valued labels follow the same number rules as features."""

import pytest

from gda_core import InputError, read_task


@pytest.fixture
def table_path(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x;z;label\n" + "".join(f"{k * k % 7};{k * 5 % 11};{k + 1},234\n" for k in range(12)))
    return path


@pytest.mark.parametrize(("decimal", "expected"), [("comma", 1.234), ("point", 1234)])
def test_decimal_option_applies_to_labels(table_path, decimal, expected):
    assert read_task(table_path, table_path, label_type="real", decimal=decimal).source.y[0] == expected


def test_ambiguous_decimal_mark_in_labels_is_an_error(table_path):
    with pytest.raises(InputError, match="decimal"):
        read_task(table_path, table_path, label_type="real")
