"""`gda run` on public files as they are distributed. They are looked up in the directory GDA_DATA."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from gda_dashboard.cli.main import main

pytestmark = pytest.mark.slow
label_counts = pytest.mark.parametrize("labels_per_class", [0, 3])


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def find_file(name, directory=Path(os.environ.get("GDA_DATA", "no-such-directory")).absolute()):  # noqa: B008
    if not (directory / name).exists():
        pytest.skip(f"GDA_DATA doesn't hold {name}")
    return directory / name


def run_gda(*arguments, output="p.csv"):
    assert main(["run", *map(str, arguments), "--quiet", "--out", output]) == 0


def assert_near_baseline(predicted, X_source, y_source, X_target, truth):
    """Assert that the error is at most 3 points above that of logistic regression, trained on the source."""
    preprocessing = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        (
            make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    baseline = make_pipeline(preprocessing, LogisticRegression(max_iter=1000)).fit(X_source, y_source)
    error, baseline_error = (
        np.mean(np.asarray(y) != np.asarray(truth)) for y in (predicted, baseline.predict(X_target))
    )
    print(f"error {error:.1%}, baseline {baseline_error:.1%}")
    assert error <= baseline_error + 0.03


@label_counts
def test_penguins_of_different_years(labels_per_class):
    penguins = pd.read_csv(find_file("penguins.csv"))
    source, target = (penguins[penguins["year"] == year] for year in (2007, 2009))
    source.to_csv("s.csv", index=False, na_rep="NA"), target.to_csv("t.csv", index=False, na_rep="NA")
    run_gda("s.csv", "t.csv", "--labels-per-class", labels_per_class)
    predicted = pd.read_csv("p.csv")["predicted"]
    assert_near_baseline(predicted, source.iloc[:, 1:], source["species"], target.iloc[:, 1:], target["species"])


@label_counts
def test_heart_disease_from_cleveland_to_hungary(labels_per_class):
    paths = [find_file(f"processed.{name}.data") for name in ("cleveland", "hungarian")]
    run_gda(*paths, "--label", "num", "--labels-per-class", labels_per_class)
    target = pd.read_csv(paths[1], na_values="?", usecols=range(14))
    source = pd.read_csv(paths[0], na_values="?", names=target.columns)
    predicted = pd.read_csv("p.csv")["predicted"]
    assert_near_baseline(predicted, source.iloc[:, :-1], source["num"], target.iloc[:, :-1], target["num"])


def test_political_books():
    networkx = pytest.importorskip("networkx")
    run_gda(path := find_file("polbooks.gml"), path, "--label", "value")
    predictions, graph = pd.read_csv("p.csv"), networkx.read_gml(path)
    truth = [graph.nodes[node]["value"] for node in predictions.iloc[:, 0]]
    assert len(truth) == 105 and np.mean(predictions["predicted"] != truth) < 0.25


@label_counts
@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::PendingDeprecationWarning")
def test_cells_with_partly_shared_genes(labels_per_class):
    anndata = pytest.importorskip("anndata")
    cells, rng = anndata.read_h5ad(find_file("10x_pbmc68k_reduced.h5ad")), np.random.default_rng(0)
    rows, genes = rng.permutation(cells.n_obs), rng.permutation(cells.var_names)
    unshared_count = len(genes) // 10
    source, target = (
        cells[rows[::2], genes[unshared_count:]].copy(),
        cells[rows[1::2], genes[:-unshared_count][::-1]].copy(),
    )
    with anndata.settings.override(allow_write_nullable_strings=True):
        source.write_h5ad("s.h5ad"), target.write_h5ad("t.h5ad")
    run_gda("s.h5ad", "t.h5ad", "--label", "bulk_labels", "--labels-per-class", labels_per_class, output="p.h5ad")
    annotated, shared = anndata.read_h5ad("p.h5ad"), genes[unshared_count:-unshared_count]
    assert annotated.obs_names.equals(target.obs_names) and annotated.shape == target.shape
    X_source, X_target = (half[:, shared].to_df() for half in (source, target))
    assert_near_baseline(
        annotated.obs["predicted"], X_source, source.obs["bulk_labels"], X_target, target.obs["bulk_labels"]
    )
