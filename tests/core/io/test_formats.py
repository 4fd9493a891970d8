"""Dispatch by file format, including unsafe and damaged files."""

import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from core.io.helpers import X, Y
from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task


class UnpicklingSentinel:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(save_arrays, save_file, tmp_path):
    sentinel = UnpicklingSentinel(tmp_path / "unpickled")
    paths = [save_arrays("d.npz", X=X, y=np.array([sentinel] * 12, object))]
    paths += [save_file(name, pickle.dumps(sentinel)) for name in ("p.pkl", "p.npz", "p.npy")]
    for path in paths:
        with pytest.raises(InputError, match="ickle" if path.name in ("d.npz", "p.pkl") else "damaged"):
            read_task(path, path)
    assert not sentinel.path.exists()


@pytest.mark.parametrize(
    "suffix",
    ["xlsx", "parquet", "npz", "mat", "zip", "csv", "xls", "csv.gz", "arff", "svm", "mtx", "gml", "graphml", "h5ad"],
)
def test_error_names_damaged_file(suffix, save_file):
    with pytest.raises(InputError, match=f"^d.{suffix}: "):
        read_task(save_file(f"d.{suffix}", np.random.default_rng(0).bytes(3000)), X)


DATA_DIRECTORY = Path(os.environ.get("GDA_DATA", "no-such-directory"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "nodes", "classes"),
    [
        ("COIL20.mat", 1440, 20),
        ("amazon_SURF_L10.mat", 958, 10),
        ("webcam_SURF_L10.mat", 295, 10),
        ("polbooks.gml", 105, 3),
        ("10x_pbmc68k_reduced.h5ad", 724, 10),
        ("acmv9.mat", 9360, 5),
        ("dblpv7.mat", 5484, 5),
        ("brazil-airports.edgelist", 131, 4),
        ("europe-airports.edgelist", 399, 4),
    ],
)
def test_public_files_need_no_options(name, nodes, classes):
    if not (DATA_DIRECTORY / name).is_file():
        pytest.skip(f"needs {name} in GDA_DATA")
    task = read_task(DATA_DIRECTORY / name, DATA_DIRECTORY / name)
    assert task.target.n_nodes == nodes and task.reveal(1).target.known.sum() == classes


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_table_gives_same_table(suffix, source, target, tmp_path, assert_matches_frames):
    target.to_csv(path := tmp_path / f"t.csv.{suffix}", index=False)
    assert_matches_frames(read_task(source, path, scaling="none"))


@pytest.mark.parametrize(
    ("name", "package", "extra"),
    [("d.h5ad", "anndata", "anndata"), ("d.mat", "pymatreader", "matlab"), ("d.gml", "networkx", "graphs")],
)
def test_missing_extra_error_names_install_command(name, package, extra, save_file, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=rf'^{name}: .*pip install "\.\[{extra}\]".*pip install {package}$'):
        read_task(save_file(name, b"MATLAB 7.3"), X)


@pytest.mark.parametrize(
    ("option", "value"),
    [("sheet", "a"), ("target_sheet", "a"), ("embedding", "a"), ("header", "no"), ("use", "network"), ("use", "both")],
)
def test_inapplicable_option_is_rejected(option, value):
    with pytest.raises(ParameterError, match=option):
        read_task({"X": X, "y": Y}, X, **{option: value})
