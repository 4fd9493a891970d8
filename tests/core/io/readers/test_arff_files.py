"""ARFF files."""

import numpy as np

from gda_core.io import read_task
from gda_core.io.files import File
from gda_core.io.readers.arff_files import read_arff

HEADER = """% a comment
@RELATION trees
@ATTRIBUTE 'leaf size' REAL
@attribute age integer
@attribute class {ash,'red oak'}
"""


def test_dense_and_sparse_rows(save_file):
    path = save_file("d.arff", HEADER + "@DATA\n1.5,2.5,ash\n{0 3.5, 2 'red oak'}\n% skipped\n0.5,7,?\n")
    source = read_task(path, path, scaling="none").source
    np.testing.assert_array_equal(source.X, [[1.5, 2.5], [3.5, 0], [0.5, 7]])
    assert source.y.tolist() == ["ash", "red oak", None]


def test_missing_values_text_and_dates_are_preserved():
    attributes = '@attribute soil {1,2}\n@attribute note string\n@attribute planted date "yyyy-MM-dd"\n'
    content = HEADER + attributes + "@data\n?,1,ash,2,'a, b',2020-01-31\n1,1,ash,?,?,?\n"
    table = read_arff(File("d.arff", content.encode()), None)
    assert [table.get_strings(name)[0] for name in table.columns] == ["", "1", "ash", "2", "a, b", "2020-01-31"]
    assert table.categorical_columns == {"class", "soil"}
