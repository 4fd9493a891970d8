"""The GDA_DATA directory."""

import pytest

from core.io.helpers import X, Y
from gda_core.errors import InputError
from gda_core.io.data_directory import list_task_files, open_task_file


def test_only_listed_task_files_are_opened(save_arrays, tmp_path, monkeypatch, save_file):
    save_arrays("task.npz", X_source=X, y_source=Y, X_target=X, y_target=Y)
    save_arrays("task.mat", Xs=X, Ys=Y, Xt=X, Yt=Y)
    save_arrays("one.mat", X=X, Y=Y)
    save_file("broken.npz", b"no")
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    assert list_task_files() == ["task.mat", "task.npz"]
    assert open_task_file("task.npz") is open_task_file("task.npz")
    with pytest.raises(InputError, match="has no file"):
        open_task_file(str(tmp_path / "task.npz"))
    monkeypatch.delenv("GDA_DATA")
    assert list_task_files() == []
