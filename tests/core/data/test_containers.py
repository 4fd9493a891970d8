"""Names, masks and markers of Python containers are honoured by `fit`, `score` and `read_task`."""

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gda_core import Domain, InputError, ParameterError, Preprocessor, make_method, read_task

Y = np.arange(60) // 20
NAMES = np.array(["ash", "elm", "oak"], object)[Y]
FRAME = pd.DataFrame(9 * np.eye(3)[Y] + np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
IS_LABELLED = np.arange(60) % 5 == 0


def fit_model(X=FRAME, y=None, y_source=NAMES):
    return make_method("source-svm").fit(X, y, source=Domain(FRAME, y_source))


def test_label_frame_weights_and_ids_are_matched_by_index():
    model = fit_model(y=pd.DataFrame({"label": NAMES}).where(pd.Series(IS_LABELLED), axis=0)[::-1])
    assert model.transduction_.tolist() == NAMES.tolist()
    assert model.score(FRAME, ["ash"] * 60, sample_weight=pd.Series(1.0 * (Y == 0))[::-1]) == 1
    assert Domain(FRAME, ids=pd.Series(NAMES)[::-1]).ids.tolist() == NAMES.tolist()


def test_labels_are_matched_to_the_ids_of_an_array():
    ids = [f"tree {row}" for row in range(60)]
    labels = pd.Series(NAMES, ids)[::-1]
    assert Domain(FRAME.to_numpy(), labels, ids=ids).y.tolist() == NAMES.tolist()
    target = read_task(FRAME.assign(label=NAMES), FRAME.assign(id=ids)).target
    assert target.with_labels(labels.to_dict()).y.tolist() == NAMES.tolist()


def test_masked_entries_are_missing():
    np.testing.assert_array_equal(Domain(FRAME, np.ma.masked_array(Y, ~IS_LABELLED)).known, IS_LABELLED)
    with pytest.raises(InputError, match="NaN in row 1, column 1"):
        Domain(np.ma.masked_equal([[0, 1], [2, 3]], 3))


@pytest.mark.parametrize("classes", [[-1, 0, 2], ["-1", "0", "2"], ["-1", "elm", "oak"]])
@pytest.mark.parametrize("container", [np.array, list])
def test_source_class_minus_one_is_reported_and_can_be_kept(classes, container):
    y_source = container([classes[code] for code in Y])
    assert "If -1, in 20 of the source's rows, is a class" in fit_model(y_source=y_source).notes_[0]
    target, source = Preprocessor(unknown="blank").fit_transform(Domain(FRAME), Domain(FRAME, y_source))
    assert make_method("source-svm").fit(target, source=source).transduction_.tolist() == list(y_source)


@pytest.mark.parametrize(("y_source", "marker"), [(NAMES, "TBD"), (Y, -999)])
def test_unrecognized_target_marker_is_not_a_class(y_source, marker):
    with pytest.raises(ParameterError, match=f"'{marker}' is in 48 of the target's 60 rows"):
        fit_model(y=np.where(IS_LABELLED, y_source, marker), y_source=y_source)


@pytest.mark.parametrize("convert", [pa.table, lambda frame: frame.to_records(index=False)])
def test_read_task_matches_other_tables_by_name(convert):
    task = read_task(convert(FRAME.assign(label=NAMES)), convert(FRAME[["c", "a", "b"]]))
    np.testing.assert_array_equal(task.target.X, FRAME)


@pytest.mark.parametrize("columns", ["label", ["label"], ["label", "a"]])
@pytest.mark.parametrize("kind", ["graph", "anndata", "frame"])
def test_read_task_matches_labels_by_index(kind, columns):
    table = FRAME.assign(label=NAMES).set_axis(FRAME.index if kind == "graph" else FRAME.index.astype(str))
    features = table[["b", "c"]][::-1]
    data = {"graph": nx.path_graph(features.index), "anndata": anndata.AnnData(features.rename(index=str))}
    data = data.get(kind, features)
    task = read_task(data, data, source_labels=table["label"], target_labels=table[columns])
    assert task.source.y.tolist() == task.truth.tolist() == NAMES[::-1].tolist()
