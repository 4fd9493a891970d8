"""NumPy and MATLAB files."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from core.io.helpers import X, Y
from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task


@pytest.mark.parametrize("name", ["d.mat", "d.npz"])
@pytest.mark.parametrize(
    "content",
    [
        {"fts": X, "labels": Y[:, None]},
        {"X": X, "Y": Y.astype(float)},
        {"X": X.T, "Y": Y[None]},
        {"fea": X, "gnd": np.eye(3)[Y - 1]},
        {"spectra": X, "y": Y},
    ],
)
def test_array_orientation_is_inferred(name, content, save_arrays):
    task = read_task(save_arrays(name, **content), save_arrays(name, **content))
    assert np.array_equal(task.source.X, X) and np.array_equal(task.source.y, Y) and np.array_equal(task.truth, Y)


@pytest.mark.parametrize("name", ["d.mat", "d.npz"])
@pytest.mark.parametrize("keys", ["X_src Y_src X_tar Y_tar", "Xs Ys Xt Yt", "X_source y_source X_target y_target"])
def test_task_file_with_samples_as_columns(name, keys, save_arrays):
    path = save_arrays(name, **dict(zip(keys.split(), (X.T, Y, X[:9].T, Y[:9]), strict=True)))
    for task in (read_task(path), read_task(path, path)):
        assert np.array_equal(task.source.X, X) and np.array_equal(task.target.X, X[:9])
        assert np.array_equal(task.truth, Y[:9]) and not task.target.known.any()


def test_unlabelled_target_follows_source_orientation(save_arrays):
    source = save_arrays("s.mat", X=X.T, Y=Y)
    assert np.array_equal(read_task(source, save_arrays("t.mat", X=X[:9].T)).target.X, X[:9])
    with pytest.raises(ParameterError, match="Set samples to 'rows' or 'columns'"):
        read_task(source, save_arrays("t.mat", X=X[:9, :4].T))


def test_square_array_requires_samples_option(save_arrays):
    path = save_arrays("d.npz", X=X[:5], y=Y[:5])
    with pytest.raises(ParameterError, match="Set samples to 'rows' or 'columns'"):
        read_task(path, path)
    assert np.array_equal(read_task(path, path, samples="columns").source.X, X[:5].T)


def test_string_labels_in_cell_array(save_arrays):
    path = save_arrays("d.mat", X=X, labels=np.array(["cat", "dog", ""] * 4, object))
    assert read_task(path, path).target.y.tolist() == ["cat", "dog", None] * 4


def test_minus_one_and_one_are_two_classes(save_arrays):
    path = save_arrays("d.npz", X=X, y=np.array([-1, 1] * 6))
    task = read_task(path, path).reveal(1)
    assert task.source.known.all() and sorted(task.target.y[task.target.known]) == ["-1", "1"]


def test_invalid_arrays_are_rejected(save_arrays):
    with pytest.raises(InputError, match=r"'y' must have one value for each of the 12 samples; got shape \(11,\)"):
        read_task(save_arrays("d.npz", X=X, y=Y[1:]), X)
    with pytest.raises(InputError, match=r"d.npz: .*NaN in row 3, column 0"):
        read_task(save_arrays("d.npz", X=np.where(X[3, 0] == X, np.nan, X), y=Y), X, scaling="standard")
    with pytest.raises(InputError, match="A target is needed"):
        read_task(save_arrays("d.npz", X=X, y=Y))


def test_network_with_features_and_multi_label_node(save_arrays):
    group = np.eye(3)[Y - 1]
    group[4] = 1
    path = save_arrays("d.mat", network=nx.to_scipy_sparse_array(nx.cycle_graph(12), dtype=float), attrb=X, group=group)
    task = read_task(path, path)
    assert np.array_equal(task.source.X, X) and task.source.graph.n_edges == 12
    assert read_task(path, path, use="network").source.X is None
    assert task.source.y[4] == task.truth[4] == -1 and not task.target.known.any()
    assert "1 of the nodes have two classes" in task.describe()
    task = read_task(path, path, use="features")
    assert task.source.graph is None and np.array_equal(task.source.X, X)


@pytest.mark.parametrize("scaling", ["none", "standard", "range"])
def test_sparse_features_stay_sparse(scaling, save_arrays):
    path = save_arrays("d.mat", X=sparse.csc_array(X * (X > 0.4)), Y=Y)
    assert sparse.issparse(read_task(path, path, scaling=scaling, metric="cosine").target.X)
