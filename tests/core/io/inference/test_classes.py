"""Class spellings and unknown markers."""

import numpy as np
import pandas as pd
import pytest

from gda_core.errors import ParameterError
from gda_core.io import read_task


def read_labels(source_labels, target_labels, **options):
    def make_frame(labels):
        return pd.DataFrame({"a": np.linspace(0.1, 1, len(labels)), "label": np.array(labels, object)})

    task = read_task(make_frame(source_labels), make_frame(target_labels), hide_labels="no", **options)
    return task.source.y.tolist(), task.target.y.tolist()


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (["Cat", "Cat", "cat ", "dog"], ["CAT", "Dog.", ""], (["Cat", "Cat", "Cat", "dog"], ["Cat", "dog", None])),
        (["sea lion", "T 1"], ["Sea_Lion", "sea-lion", "t1"], (["sea lion", "T 1"], ["sea lion", "sea lion", "T 1"])),
        (["1 2", "12", "A-", "A"], ["12", "A-"], (["1 2", "12", "A-", "A"], ["12", "A-"])),
        (["1", "1.0", "2"], ["2,0", "1.000e+00", ""], ([1, 1, 2], [2, 1, -1])),
        (["007", "010"], ["7", ""], (["007", "010"], ["007", None])),
        (["1.1", "1.10"], ["1.10", ""], (["1.1", "1.10"], ["1.10", None])),
        (["-1", "1"], ["-1", "+1", ""], (["-1", "1"], ["-1", "1", None])),
        (["-1", "1"], ["-1", "-1", "1"], (["-1", "1"], ["-1", "-1", "1"])),
        (["0", "1"], ["-1", "0", "1"], ([0, 1], [-1, 0, 1])),
        (["0", "1", "2", "-1"], ["-1", "2"], ([0, 1, 2, -1], [-1, 2])),
        (["-2", "-1", "0"], ["-1", ""], (["-2", "-1", "0"], ["-1", None])),
        (["cat", "dog"], ["-1", "NA", "?", "unknown", "cat"], (["cat", "dog"], [None] * 4 + ["cat"])),
        (["None", "Mild"], ["none", ""], (["None", "Mild"], ["None", None])),
        (["+", "-"], ["-", ""], (["+", "-"], ["-", None])),
        ([True, False], ["TRUE", None], (["True", "False"], ["True", None])),
    ],
)
def test_class_spellings_are_unified(source, target, expected):
    assert read_labels(source, target) == expected


@pytest.mark.parametrize(
    ("source", "target", "option", "value", "expected"),
    [
        (["0", "1"], ["-1", "1", "-1"], "unknown", "-1", [-1, 1, -1]),
        (["-1", "0", "1"], ["-1", ""], "unknown", "blank", ["-1", None]),
        (["NA", "EU"], ["NA", ""], "unknown", "blank", ["NA", None]),
        (["null", "alt"], ["null", ""], "unknown", "blank", ["null", None]),
        (["A", "a", "B"], ["a", "A", ""], "letter_case", "distinct", ["a", "A", None]),
        (["cat", "dog"], ["cats", ""], "new_classes", "allow", ["cats", None]),
    ],
)
def test_ambiguous_label_requires_option(source, target, option, value, expected):
    with pytest.raises(ParameterError) as error_info:
        read_labels(source, target)
    assert error_info.value.parameter == option
    assert read_labels(source, target, **{option: value})[1] == expected


def test_zero_as_unknown_marker_requires_option():
    with pytest.raises(ParameterError, match="The target has '0'"):
        read_labels(["1", "2"], ["0", "0", "1"])
    assert read_labels(["1", "2"], ["0", "0", "1"], unknown=0)[1] == [-1, -1, 1]
