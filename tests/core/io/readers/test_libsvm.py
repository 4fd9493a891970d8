"""The libsvm text format."""

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from core.io.helpers import X, Y
from gda_core.io import read_task


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize("label", [None, 1])
def test_domains_share_indices_when_outer_columns_are_empty(zero_based, label, tmp_path):
    target_features = X * [0, 1, 1, 1, 0]
    for name, features in (("s.dat", X), ("t", target_features)):
        dump_svmlight_file(features, Y, str(tmp_path / name), zero_based=zero_based, comment="trees")
    task = read_task(tmp_path / "s.dat", tmp_path / "t", label=label)
    np.testing.assert_allclose(task.source.X.toarray(), X)
    np.testing.assert_allclose(task.target.X.toarray(), target_features)
    assert np.array_equal(task.source.y, Y) and np.array_equal(task.truth, Y)


def test_rows_with_no_label_or_several_are_unlabelled(save_file):
    path = save_file("d.txt", "1 1:0.5\n2 2:1.5\n1,2 1:2\n1:3 2:1\n2\n")
    task = read_task(path, path)
    assert task.source.known.tolist() == [True, True, False, False, True] and "two classes" in task.describe()
