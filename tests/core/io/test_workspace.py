"""Saving and loading of workspaces."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from gda_core import Domain, Task, load_dataset
from gda_core.errors import InputError
from gda_core.io import Workspace, load_workspace
from gda_core.io.files import File


def make_tasks():
    moons = load_dataset("moons", size=60)
    X = sparse.csr_array(np.maximum(moons.target.X + 1, 0))
    graph, names = (
        moons.target.geometry.get_graph(6),
        np.array(["-1", "1"], object)[np.unique(moons.truth, return_inverse=True)[1]],
    )
    return {
        "images": load_dataset("turntable"),
        "sparse": Task("sparse", moons.source, Domain(X), moons.truth),
        "network": Task("network", Domain(graph=graph, y=names), Domain(graph=graph.to_matrix() * 7), names),
    }


@pytest.mark.parametrize("kind", ["images", "sparse", "network"])
@pytest.mark.parametrize("method", ["graph-adapter", "sda-dagl"])
def test_workspace_round_trips(kind, method, tmp_path):
    task = make_tasks()[kind]
    revealed_index = np.flatnonzero(task.reveal(3, 5).target.known)[0]
    labels = {int(revealed_index): None, 59: task.source.y[:1].tolist()[0]}
    saved = Workspace(task, method, {"n_neighbors": 7}, 3, 5, labels, shuffle_source=True, iteration=1)
    saved.save(tmp_path / "w.gda")
    loaded = load_workspace(tmp_path / "w.gda")
    assert np.array_equal(loaded.fit().label_distributions_, saved.fit().label_distributions_)
    assert (loaded.seed, loaded.labels_per_class, loaded.iteration) == (5, 3, 1)
    assert np.array_equal(loaded.task.truth, task.truth) and np.array_equal(
        loaded.task.target.images, task.target.images
    )


def test_format_1_workspace_loads(truth, target):
    workspace = load_workspace(Path(__file__).with_name("version1.gda"))
    assert (workspace.method, workspace.settings["n_neighbors"], workspace.seed) == ("sda-dagl", 6, 4)
    task = workspace.make_labelled_task()
    assert task.identifiers == {"id": target["id"].tolist()} and task.target.known.sum() == 7
    assert workspace.fit().transduction_.tolist() == truth.tolist()


def test_format_2_file_loads_with_its_preprocessing(target, truth):
    workspace = load_workspace(Path(__file__).with_name("version2.gda"))
    assert (workspace.method, workspace.labels) == ("sda", {7: "dog"}) and "imputed" in workspace.task.describe()
    model = workspace.fit()
    assert model.transduction_.tolist() == truth.tolist()
    new_rows = target[["mass", "width"]].assign(Coat=["short", "long", None] * 14)
    assert model.predict(new_rows).tolist() == truth.tolist()


@pytest.mark.parametrize(("bounds", "expected"), [({"d_min": 2}, False), ({"d_min": 2, "d_max": 5}, None)])
def test_format_1_keeps_its_automatic_degree_bounds(bounds, expected):
    workspace = Workspace(load_dataset("moons", size=60), "sda-dagl", bounds, labels_per_class=2)
    file = modify_archive_member(workspace, "workspace.json", lambda old: json.dumps(json.loads(old) | {"version": 1}))
    assert load_workspace(file).settings.get("adaptive_bounds") is expected


def test_hand_labels_survive_with_a_new_text_class():
    task = load_dataset("moons", size=60)
    drawn_node = int(task.reveal(2).target.known.argmax())
    labels = {drawn_node: int(task.truth[drawn_node]), 59: "other"}
    saved = Workspace(task, "poisson", labels_per_class=2, labels=labels)
    loaded = load_workspace(File("w.gda", saved.to_bytes()))
    assert loaded.make_labelled_task().hand_labelled == set(labels)
    assert loaded.fit().classes_.tolist() == ["0", "1", "other"]
    assert loaded.fit().transduction_.tolist() == saved.fit().transduction_.tolist()


def modify_archive_member(workspace, name, change):
    with zipfile.ZipFile(io.BytesIO(workspace.to_bytes())) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return File("w.gda", buffer.getvalue())


def encode_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        (
            "workspace.json",
            lambda old: json.dumps(json.loads(old) | {"version": 3}),
            "version 3; versions 1 to 2 are supported",
        ),
        ("workspace.json", lambda old: json.dumps(json.loads(old) | {"seed": -1}), "seed must be"),
        ("workspace.json", lambda old: old[:50], "damaged"),
        ("target.graph.w.npy", lambda old: encode_npy(np.array([{}], object)), "pickled"),
        ("target.graph.j.npy", lambda old: encode_npy(np.load(io.BytesIO(old)) + 1000), "out of range"),
    ],
)
def test_invalid_workspace_is_rejected(member, change, message):
    with pytest.raises(InputError, match=f"w.gda: .*{message}"):
        load_workspace(modify_archive_member(Workspace(make_tasks()["network"]), member, change))
