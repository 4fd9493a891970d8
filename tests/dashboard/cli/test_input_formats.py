"""Each file format gives the expected classes and notes, or a named error, through every interface."""

import gzip
import io
import pickle
import zipfile
from codecs import BOM_UTF8
from pathlib import Path

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite
from sklearn.datasets import dump_svmlight_file

from core.io.matlab_files import append_string_variable, save_version_7_3
from dashboard.cli.input_cases import (
    ADJACENCY,
    EDGES,
    FRAME,
    NAMES,
    NODE_LABELS,
    NODES,
    Case,
    X,
    Y,
    call_command,
    capture_bytes,
    check_case,
    encode_csv,
    encode_lines,
    encode_mat,
    encode_npz,
    every_interface,
    make_case,
    make_network_case,
)
from gda_core import InputError
from gda_core.io import Workspace, limits, read_task
from gda_core.io.files import File
from gda_dashboard.model.uploads import WORKSPACE_ROLE, UploadRequest, parse_uploads

IMAGE_CLASSES = np.array(["café", "thé"])
IMAGE_LABELS = IMAGE_CLASSES[np.sort(Y)]
IMAGES = {
    f"{IMAGE_CLASSES[Y[row]]}/{row:02}.png": capture_bytes(
        lambda stream, pixels=pixels: Image.fromarray(pixels.reshape(2, 2)).save(stream, "PNG")
    )
    for row, pixels in enumerate((15 * X + 60).astype(np.uint8))
}
LIBSVM = capture_bytes(lambda stream: dump_svmlight_file(X, Y, stream))
ARFF = b"@relation r\n" + b"".join(b"@attribute %b real\n" % name.encode() for name in FRAME.columns[:4])
ARFF += b"@attribute class {cat,dog}\n@data\n" + encode_csv(header=False)
NPY = capture_bytes(lambda stream: np.save(stream, X))
MATRIX_MARKET = capture_bytes(lambda stream: mmwrite(stream, sparse.coo_array(ADJACENCY)))
NETWORK_MAT = encode_mat(network=ADJACENCY, attrb=X, group=np.eye(2)[Y])
NODE_TABLE = FRAME.rename(columns={"label": "kind"}).set_axis(NODES)[::-1]


def encode_zip(members, declared_size=None):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.filelist[0].file_size = declared_size or archive.filelist[0].file_size
    return stream.getvalue()


def encode_graph(write):
    graph = nx.from_numpy_array(ADJACENCY)
    nx.set_node_attributes(graph, FRAME.rename(columns={"label": "class"}).to_dict("index"))
    return capture_bytes(lambda stream: write(graph, stream))


def encode_anndata(frame, label_column):
    obs = pd.DataFrame({label_column: NAMES}, NODES)
    anndata.AnnData(frame.set_axis(NODES), obs, obsm={"X_pca": X[:, :2]}).write_h5ad("cells.h5ad")
    return Path("cells.h5ad").read_bytes()


def make_anndata_case(**keywords):
    target, source = encode_anndata(FRAME.iloc[:, 3:0:-1], "truth"), encode_anndata(FRAME.iloc[:, :4], "cell_type")
    return make_case(target, ".h5ad", source, method="source-svm", **keywords)


def make_matlab_string_case():
    (path := Path("data.mat")).write_bytes(encode_mat(X=X, Y=Y))
    return make_case(append_string_variable(path, "comment").read_bytes(), ".mat", expected=Y, report="Skipped 1 of")


def make_image_case(content=None, expected=IMAGE_LABELS, **keywords):
    return make_case(content or encode_zip(IMAGES), ".zip", expected=expected, **keywords)


def make_unflagged_image_case():
    """`zipfile` sets the UTF-8 flag for a non-ASCII name, so replace an ASCII placeholder of the same length."""
    content = encode_zip({name.replace("é", "~~"): image for name, image in IMAGES.items()})
    return make_image_case(content.replace(b"~~/", "é/".encode()))


def make_label_list_case(labels, **keywords):
    return make_case(NPY, ".npy", labels=encode_lines(labels), **keywords)


def make_bomb_case(suffix):
    return make_case(encode_zip({"X.npy": NPY}, 4 * 10**9), suffix, expected="uncompressed size is 4,000 MB")


# A case that needs a working directory is a function.
CASES = {
    "arff": make_case(ARFF, ".arff"),
    "parquet": make_case(capture_bytes(FRAME.to_parquet), ".parquet"),
    "libsvm": make_case(LIBSVM, ".dat", expected=Y, label="1"),
    "libsvm-bom-gzip": make_case(gzip.compress(BOM_UTF8 + LIBSVM), ".txt.gz", expected=Y),
    "anndata": lambda: make_anndata_case(report=r"'width' \(not in the target"),
    "anndata-embedding": lambda: make_anndata_case(embedding="X_pca", report=r"obsm\['X_pca'\]"),
    "mat-fts": make_case(encode_mat(fts=X, labels=Y + 1), ".mat", expected=Y + 1),
    "mat-transposed": make_case(encode_mat(X=X.T, Y=Y + 1), ".mat", expected=Y + 1, report="samples are the columns"),
    "mat-task": Case({"source": File("s.mat", encode_mat(X_src=X.T, Y_src=Y, X_tar=X.T, Y_tar=Y))}, {}, Y),
    "mat-7.3": lambda: make_case(save_version_7_3(Path("data.mat"), X=X, Y=Y).read_bytes(), ".mat", expected=Y),
    "mat-string": make_matlab_string_case,
    "mat-struct": make_case(encode_mat(data={"X": X, "Y": Y}), ".mat", expected="struct is not read"),
    "mat-both": make_case(NETWORK_MAT, ".mat", expected=Y + 1, report=r"edges: +380\n +features: +4"),
    "mat-network": make_case(NETWORK_MAT, ".mat", expected=Y + 1, use="network", report="'attrb' are ignored"),
    "mat-features": make_case(NETWORK_MAT, ".mat", expected=Y + 1, use="features", report=r"rows: +40\n +features"),
    "mat-two-classes": make_case(
        encode_mat(network=ADJACENCY, group=np.vstack([[1, 1], np.eye(2)[Y[1:]]])),
        ".mat",
        expected=Y + 1,
        report="1 of the nodes have two classes",
    ),
    "edge-list": make_network_case(),
    "edge-list-two-classes": make_network_case(labels=NODE_LABELS + b"n000 dog\n", report="1 of the nodes have two"),
    "edge-list-dictionaries": make_network_case(EDGES.replace(b"\n", b" {'value': -1}\n"), expected="negative"),
    "edge-list-node-table": make_network_case(
        labels=encode_csv(NODE_TABLE, index=True), label="kind", report=r"features: +4"
    ),
    "edge-list-table-without-nodes": make_network_case(
        labels=encode_csv(FRAME[["label", "mass"]]), expected="Identifiers must be identical"
    ),
    "cites-and-content": make_case(
        EDGES, ".cites", labels=File("net.content", encode_lines(NODES, *X.T, NAMES)), label="6", report="features: +4"
    ),
    "adjacency-table": make_case(
        encode_csv(pd.DataFrame(ADJACENCY, columns=NODES).assign(label=NAMES)), use="network", report="edges: +380"
    ),
    "graphml": make_case(encode_graph(nx.write_graphml), ".graphml", report=r"edges: +380\n +features: +4"),
    "gml": make_case(encode_graph(nx.write_gml), ".gml", report=r"edges: +380\n +features: +4"),
    "gml-repeated-name": make_case(encode_graph(nx.write_gml).replace(b'label "3"', b'label "2"'), ".gml"),
    "unused-edge-attribute": make_case(
        encode_graph(nx.write_gml).replace(b"weight", b"distance"), ".gml", report="'distance' are not used"
    ),
    "matrix-market": make_case(MATRIX_MARKET, ".mtx", labels=encode_lines(NAMES), report="edges: +380"),
    "matrix-market-node-table": make_case(
        MATRIX_MARKET, ".mtx", labels=encode_csv(NODE_TABLE.set_axis(range(40, 0, -1)), index=True), label="kind"
    ),
    "matrix-market-transposed": make_case(
        capture_bytes(lambda stream: mmwrite(stream, X.T)), ".mtx", labels=encode_lines(NAMES), expected="set samples"
    ),
    "label-list-header": make_label_list_case(["kind", *NAMES], label="kind", report="'kind', is a header"),
    "label-list-spaces": make_label_list_case(expected=(labels := np.array(["sea lion", "seal"])[Y]), labels=labels),
    "label-list-blank-lines": make_label_list_case(["", "", *NAMES[2:]], hide_labels="yes", report="38 known, 2 unk"),
    "label-list-too-long": make_label_list_case([*NAMES, "cat"], expected=r"40 samples; got shape \(41,"),
    "label-list-too-short": make_label_list_case(["label", *NAMES[1:]], expected=r"40 samples; got shape \(39,"),
    "image-archive": make_image_case(),
    "image-archive-without-utf-8-flag": make_unflagged_image_case(),
    "pickled-objects": make_case(encode_npz(X=X.astype(object), y=Y), ".npz", expected="pickle"),
    "expanding-zip": make_bomb_case(".zip"),
    "expanding-npz": make_bomb_case(".npz"),
    "expanding-xlsx": make_bomb_case(".xlsx"),
    "expanding-gzip": make_case(
        gzip.compress(b"1," * 3 * limits.COLUMNS.maximum), ".csv.gz", expected="column count .* the maximum is"
    ),
    "option-label-for-images": make_image_case(label="kind", expected="label='kind' selects no label column"),
    "option-label-for-label-list": make_label_list_case(NAMES, label="kind", expected="selects no label column"),
    "option-target-label-for-images": make_image_case(target_label="none", expected="no labels|true target classes"),
    "option-samples-against-labels": make_case(encode_npz(X=X, y=Y), ".npz", samples="columns", expected="label count"),
    "option-ignore-for-arrays": make_case(encode_npz(X=X, y=Y), ".npz", ignore="1", expected="selects an array"),
    "option-use-for-a-table": make_case(encode_csv(), use="network", expected="use='network' needs"),
}


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@every_interface
@pytest.mark.parametrize("case_name", CASES)
def test_format(case_name, check_interface):
    case = CASES[case_name]
    check_case(case() if callable(case) else case, check_interface)


def read_by_command(command, *paths):
    options = ["--method=sda"] if command == "run" else ["--methods=sda", "--draws=1", "--jobs=1"]
    return call_command(command, *paths, *options, "--out=out.csv")


@pytest.mark.parametrize("interface", ["run", pytest.param("sweep", marks=pytest.mark.slow), "page"])
def test_symlinked_class_directory_is_read(interface):
    for name, content in IMAGES.items():
        (path := Path("images" if name.startswith("café") else "linked", name)).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(content)
    directory = Path("images")
    (directory / "thé").symlink_to(Path("linked/thé").absolute())
    if interface == "page":
        report = parse_uploads(UploadRequest({"source": directory, "target": directory})).task.describe()
    else:
        report = read_by_command(interface, directory, directory)
    assert "'café' × 20, 'thé' × 20" in report


@pytest.mark.parametrize("interface", ["run", "sweep", "page"])
def test_workspace_with_a_pickled_array_is_rejected(interface, monkeypatch):
    Workspace(read_task(FRAME, FRAME), "sda", {}).save("run.gda")
    pickled = capture_bytes(lambda stream: np.save(stream, X.astype(object)))
    with zipfile.ZipFile("run.gda") as archive:
        members = {name: pickled if name.endswith(".npy") else archive.read(name) for name in archive.namelist()}
    Path("run.gda").write_bytes(encode_zip(members))
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("An array was unpickled."))
    with pytest.raises(InputError, match="pickle"):
        if interface == "page":
            parse_uploads(UploadRequest({WORKSPACE_ROLE: File.from_path("run.gda")}))
        else:
            read_by_command(interface, "run.gda")
