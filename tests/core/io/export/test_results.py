"""Export of predictions and graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from core.io.helpers import SPECIAL_CLASS_NAMES, parse_csv
from gda_core import make_method
from gda_core.errors import InputError
from gda_core.io import Workspace, read_task, write_graph, write_predictions


@pytest.fixture
def special_character_task(source, target, read_frames):
    target.loc[:4, "id"] = ["0007", "NA", "1e5", "=A1", 'a,"b"']
    return read_frames(*(frame.replace({"label": SPECIAL_CLASS_NAMES}) for frame in (source, target)))


def test_predictions_preserve_identifiers_and_escape_formulas(special_character_task, target, truth, tmp_path):
    write_predictions(tmp_path / "p.csv", special_character_task, Workspace(special_character_task).fit())
    header, *body = parse_csv((tmp_path / "p.csv").read_bytes())
    assert header == ["id", "predicted", "confidence", "novelty", "unreachable", "hand_labelled"]
    assert [row[0] for row in body] == ["0007", "NA", "1e5", "'=A1", 'a,"b"', *target["id"][5:]]
    assert [row[1] for row in body] == truth.replace(SPECIAL_CLASS_NAMES | {"dog": "'=1+1"}).tolist()
    assert all(1 / 3 <= float(row[2]) <= 1 for row in body)


def test_graphs_round_trip(special_character_task, tmp_path):
    model = Workspace(special_character_task, "sda-dagl").fit()
    weights = model.history_[-1].target.weights.toarray()
    write_graph(tmp_path / "g.graphml", special_character_task, model)
    graph = nx.read_graphml(tmp_path / "g.graphml")
    assert list(graph) == special_character_task.target.ids.tolist()
    assert np.array_equal(nx.to_numpy_array(graph), weights)
    assert [name for _, name in graph.nodes(data="predicted")] == model.transduction_.tolist()
    assert [value for _, value in graph.nodes(data="labelled")] == special_character_task.target.known.tolist()

    write_graph(tmp_path / "g.csv", special_character_task, model, "source", iteration=1)
    labels = dict(zip(special_character_task.source.ids, special_character_task.source.y, strict=True))
    reloaded = read_task(tmp_path / "g.csv", tmp_path / "g.csv", source_labels=labels).source
    order = np.argsort(special_character_task.source.ids)
    assert np.array_equal(
        reloaded.graph.to_matrix().toarray(), model.history_[1].source.weights.toarray()[order][:, order]
    )


def test_writers_do_not_overwrite_inputs(special_character_task, tmp_path):
    model = Workspace(special_character_task).fit()
    for write in (write_predictions, write_graph, lambda path, task, _: Workspace(task).save(path)):
        with pytest.raises(InputError, match="overwrite an input"):
            write(tmp_path / "t.csv", special_character_task, model)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("sda", {"side": "both"}, "side must be 'source' or 'target'; got 'both'"),
        ("sda", {"iteration": 99}, "iteration must be from .*; got 99"),
        ("poisson", {}, "learns no graph. Use one of: sda"),
    ],
)
def test_write_graph_rejects_invalid_arguments(method, arguments, message, special_character_task, tmp_path):
    model = Workspace(special_character_task, method).fit()
    with pytest.raises(InputError, match=message):
        write_graph(tmp_path / "g.csv", special_character_task, model, **arguments)
    assert not (tmp_path / "g.csv").exists()


def test_predictions_have_novelty_unreachable_and_hand_labelled_columns(source, target, tmp_path):
    target.loc[36:, ["width", "mass"]] += [900, 9e5]  # a distant component with no label
    task = read_task(source, target, scaling="none").with_label(7, "dog")
    for method in ("graph-adapter", "poisson"):
        model = make_method(method, n_neighbors=4).fit(task.target, source=task.source)
        write_predictions(tmp_path / "p.csv", task, model)
        table = pd.read_csv(tmp_path / "p.csv")
        np.testing.assert_allclose(table["novelty"], getattr(model, "novelty_", np.nan), atol=5e-5)
        assert np.flatnonzero(table["hand_labelled"]).tolist() == [7]
        assert table["unreachable"].tolist() == model.guesses_.tolist()
    assert table["unreachable"][36:].all()
