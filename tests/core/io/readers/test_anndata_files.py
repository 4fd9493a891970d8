"""AnnData objects and .h5ad files, and predictions written to a copy."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from core.io.helpers import X
from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task
from gda_core.io.export.anndata_copy import annotate_anndata, format_annotated_h5ad

anndata = pytest.importorskip("anndata")
CELL_TYPES = ["B", "T", "NK"] * 4


@pytest.fixture
def adata():
    obs = pd.DataFrame(
        {"cell_type": pd.Categorical(CELL_TYPES), "batch": ["p", "q"] * 6, "depth": np.arange(12.0)},
        index=[f"cell{index}" for index in range(12)],
    )
    var = pd.DataFrame(index=[f"gene {letter}" for letter in "abcde"])
    return anndata.AnnData(X.copy(), obs, var, obsm={"X_pca": X[:, :2] * 2}, layers={"counts": X * 3})


@pytest.fixture
def path(adata, tmp_path):
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(tmp_path / "d.h5ad")
    return tmp_path / "d.h5ad"


def test_file_and_object_give_same_domain(adata, path):
    task = read_task(path, adata)
    assert np.array_equal(task.source.X, X) and np.array_equal(task.target.X, X)
    assert task.source.y.tolist() == task.truth.tolist() == CELL_TYPES
    assert task.identifiers == {"obs_names": adata.obs_names.tolist()}
    assert read_task(path, path, label="batch").source.y.tolist() == ["p", "q"] * 6


@pytest.mark.parametrize(("embedding", "expected"), [("X_pca", X[:, :2] * 2), ("pca", X[:, :2] * 2), ("counts", X * 3)])
def test_embedding_selects_matrix(embedding, expected, adata):
    assert np.array_equal(read_task(adata, adata, embedding=embedding).target.X, expected)


def test_id_that_names_a_variable_is_an_error(adata):
    with pytest.raises(ParameterError, match="'gene a', a variable"):
        read_task(adata, adata, id="gene a")


def test_unknown_embedding_error_lists_matrices(adata):
    with pytest.raises(ParameterError, match="one of 'counts', 'X_pca', 'X'"):
        read_task(adata, adata, embedding="umap")


def test_genes_are_matched_by_name(adata):
    target = adata[:, ::-1].copy()
    del target.obs["cell_type"]
    task = read_task(adata, target, ignore="gene a")
    assert np.array_equal(task.target.X, X[:, 1:]) and task.truth is None


def test_duplicate_genes_are_rejected(adata):
    adata.var_names = list("aabcd")
    with pytest.raises(InputError, match="var_names_make_unique"):
        read_task(adata, adata)


def test_predictions_are_written_to_copy(adata, path):
    adata.X = sparse.csr_matrix(X)
    classes, probabilities = np.array(["B", "T"], object), np.tile([[0.9, 0.1], [0.25, 0.75]], (6, 1))
    content = path.read_bytes()
    for target in (adata, path):
        written = anndata.read_h5ad(io.BytesIO(format_annotated_h5ad(target, classes, probabilities)))
        assert written.obs["predicted"].tolist() == ["B", "T"] * 6
        assert written.obs["confidence"].tolist() == [0.9, 0.75] * 6
        assert written.obs_names.tolist() == adata.obs_names.tolist() and np.array_equal(
            written.layers["counts"], X * 3
        )
    assert "predicted" not in adata.obs and path.read_bytes() == content
    assert annotate_anndata(written, classes[::-1], probabilities).obs["predicted (input)"].tolist() == ["B", "T"] * 6
    with pytest.raises(InputError, match="only if the target is an AnnData"):
        annotate_anndata(X, classes, probabilities)
