"""Adjacency matrices in tables, dense arrays and Matrix Market files."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from core.io.helpers import X, Y
from gda_core.errors import ParameterError
from gda_core.io import read_task

W = nx.to_numpy_array(nx.gnm_random_graph(12, 20, seed=0))
NAMES = [f"n{index}" for index in range(12)]
NAMED = pd.DataFrame(W.astype(int), NAMES, NAMES)
NUMBERED = pd.DataFrame(W.astype(int), range(100, 220, 10), range(100, 220, 10))
TABLES = {
    "no header": NAMED.to_csv(index=False, header=False),
    "header": NAMED.to_csv(index=False),
    "row names": NAMED.to_csv(),
    "reordered columns": NAMED[NAMES[::-1]].to_csv(),
    "numeric names": NUMBERED.to_csv(),
    "default names": pd.DataFrame(W).to_csv(),
    "blank zeros": NAMED.replace(0, np.nan).to_csv(sep=";"),
}


def read_source(data, **options):
    return read_task(data, data, source_labels=Y, **options).source


@pytest.mark.parametrize("use", ["auto", "network"])
@pytest.mark.parametrize("layout", TABLES)
def test_adjacency_table_is_a_network(layout, use, save_file):
    source = read_source(save_file("w.csv", TABLES[layout]), use=use)
    assert source.X is None and np.array_equal(source.graph.to_matrix().toarray(), W)


def test_adjacency_frame_with_label_column():
    source = read_task(NAMED.assign(label=Y), NAMED).source
    assert source.ids.tolist() == NAMES and np.array_equal(source.y, Y) and source.graph.n_edges == 20


def test_dense_square_table_requires_use_option():
    similarities = pd.DataFrame(X @ X.T, NAMES, NAMES)
    with pytest.raises(ParameterError, match="Set use to 'network'"):
        read_source(similarities)
    assert read_source(similarities, use="network").graph.n_edges == 66
    assert read_source(similarities, use="features").X.shape == (12, 12)


def test_use_option_decides_role_of_square_array():
    assert read_source(W, use="network").graph.n_edges == 20
    assert read_source(sparse.csr_array(W), use="features", samples="rows").X.shape == (12, 12)


def test_matrix_market_holds_network_or_features(tmp_path):
    mmwrite(tmp_path / "w.mtx", sparse.coo_array(W), symmetry="symmetric")
    assert np.array_equal(read_source(tmp_path / "w.mtx").graph.to_matrix().toarray(), W)
    mmwrite(tmp_path / "x.mtx", sparse.coo_array(X.T))
    np.testing.assert_allclose(read_source(tmp_path / "x.mtx", samples="columns").X.toarray(), X)
