"""Python, the command line, uploads and a saved workspace give the same result on random untidy tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core import Domain, load_workspace, make_method, read_task
from gda_core.io.files import File
from gda_dashboard.cli.main import main
from gda_dashboard.model.uploads import UploadRequest

CLASSES = np.array(["ash", "red oak", "yew"], object)
NUMERIC_COLUMNS = ["leaf width", "bark", "root", "seed mass", "sap"]
RESPELLINGS = (str, str.upper, str.title, lambda text: text.replace(" ", "_"))


def make_frame(draw, rng, row_count, scales):
    y = rng.permutation(row_count) % 3
    frame = pd.DataFrame((4 * np.eye(3, 5)[y] + rng.normal(size=(row_count, 5))) * scales, columns=NUMERIC_COLUMNS)
    frame = frame.round(4).assign(soil=rng.choice(["clay", "Clay ", "sand", "peat"], row_count))
    frame = frame.mask(rng.random(frame.shape) < draw(st.sampled_from([0, 0.03, 0.15])))
    frame["bark"] = frame["bark"].astype(object).where(frame["bark"].notna(), draw(st.sampled_from([None, "?", "NA"])))
    extra_columns = {
        "tree_id": [f"t{number}" for number in rng.permutation(row_count)],
        "genus": np.array(["Fraxinus", "Quercus", "Taxus"])[y],
        "surveyed": rng.choice(["2021-05-01", "2021-06-11"], row_count),
        "evergreen": rng.random(row_count) < 0.5,
        "blank": np.nan,
    }
    frame = frame.assign(**{name: values for name, values in extra_columns.items() if draw(st.booleans())})
    frame = frame.drop(columns=draw(st.lists(st.sampled_from(NUMERIC_COLUMNS), max_size=1)))
    return frame[rng.permutation(frame.columns)].rename(columns=draw(st.sampled_from(RESPELLINGS))), CLASSES[y]


@st.composite
def make_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    scales = draw(st.sampled_from([1, np.array([1, 1000, 0.1, 50, 1])]))
    source, y_source = make_frame(draw, rng, draw(st.integers(36, 60)), scales)
    target, truth = make_frame(draw, rng, draw(st.integers(24, 45)), scales)
    respell, marker = draw(st.sampled_from(RESPELLINGS)), draw(st.sampled_from([None, "Unknown", "?", "-1"]))
    y_target = [respell(name) if row < 9 else marker for row, name in enumerate(truth)]
    return source.assign(label=y_source), target.assign(label=y_target)


@pytest.mark.slow
@settings(max_examples=40, deadline=None, derandomize=True)
@given(make_tables(), st.sampled_from(["graph-adapter", "sda", "pooled-svm"]), st.sampled_from([",", ";", "\t"]))
def test_interfaces_agree(tmp_path_factory, tables, method, separator):
    directory = tmp_path_factory.mktemp("agreement")
    source_path, target_path, output_path, workspace_path = (
        directory / name for name in ("s.csv", "t.csv", "p.csv", "w.gda")
    )
    source, target = tables
    source.to_csv(source_path, index=False), target.to_csv(target_path, index=False, sep=separator)
    arguments = [source_path, target_path, "--method", method, "--out", output_path, "--workspace", workspace_path]
    assert main(["run", "--quiet", *map(str, arguments)]) == 0

    X_source, X_target = source.drop(columns="label"), target.drop(columns="label")
    model = make_method(method).fit(X_target, target["label"], source=Domain(X_source, source["label"]))
    predictions = pd.read_csv(output_path)
    assert predictions["predicted"].tolist() == model.transduction_.tolist()
    np.testing.assert_allclose(predictions["confidence"], model.label_distributions_.max(axis=1), atol=6e-5)

    uploads = UploadRequest({"source": File.from_path(source_path), "target": File.from_path(target_path)})
    tasks, new_rows = (read_task(source, target), uploads.read_task()), X_target.iloc[::-2, ::-1]
    other_models = [make_method(method).fit(task.target, source=task.source) for task in tasks]
    for other in (load_workspace(workspace_path).fit(), *other_models):
        np.testing.assert_allclose(other.label_distributions_, model.label_distributions_, atol=1e-9)
        np.testing.assert_allclose(other.predict_proba(new_rows), model.predict_proba(new_rows), atol=1e-9)
