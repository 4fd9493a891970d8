"""MATLAB 7.3 files, and files that contain objects."""

import numpy as np
import pytest
from scipy import sparse

from core.io.helpers import X, Y
from core.io.matlab_files import append_string_variable, save_version_7_3
from gda_core.errors import InputError
from gda_core.io import read_task
from gda_core.io.data_directory import list_task_files


def test_arrays_are_read_next_to_string_variable(save_arrays, tmp_path, monkeypatch):
    path = append_string_variable(save_arrays("d.mat", Xs=X, Ys=Y, Xt=X, Yt=Y), "comment")
    task = read_task(path, path)
    assert np.array_equal(task.source.X, X) and "Skipped 1 of the variables" in task.describe()
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    assert list_task_files() == ["d.mat"]


def test_string_labels_error_names_conversion(save_arrays):
    path = append_string_variable(save_arrays("d.mat", X=X), "labels")
    with pytest.raises(InputError, match=r"no labels.*cellstr"):
        read_task(path, path)


@pytest.mark.parametrize("features", [X, X.T, sparse.csc_array(X)], ids=["rows", "columns", "sparse"])
@pytest.mark.parametrize(
    "labels", [Y, ["cat", "dog", "sea lion"] * 4, list("abc") * 4], ids=["numbers", "text", "letters"]
)
def test_version_7_3(features, labels, tmp_path):
    path = save_version_7_3(tmp_path / "d.mat", X=features, labels=labels)
    source = read_task(path, path).source
    assert np.array_equal(sparse.csr_array(source.X).toarray(), X) and source.y.tolist() == list(labels)


def test_link_to_another_file_is_rejected(tmp_path):
    h5py = pytest.importorskip("h5py")
    other_path, path = save_version_7_3(tmp_path / "other.mat", X=X), save_version_7_3(tmp_path / "d.mat", y=Y)
    with h5py.File(path, "r+") as root:
        root["X"] = h5py.ExternalLink(str(other_path), "X")
    with pytest.raises(InputError, match="'X' is a link"):
        read_task(path, path)
