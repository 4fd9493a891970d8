"""Oversized input is rejected before allocation. The subprocess has too little memory to load any of it."""

import gzip
import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from scipy import sparse

from gda_core.io import limits

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="requires RLIMIT_DATA")]

MEMORY_LIMITED_SCRIPT = """
import json, resource, sys
import anndata, networkx, pandas, psutil, pymatreader, pyarrow.parquet, scipy.io
from gda_core.errors import InputError
from gda_core.io import load_workspace, read_task
from gda_core.io.files import File

small = File("small.csv", b"a,label\\n0.5,p\\n1.5,q\\n")
read_task(small, small)
pyarrow.set_memory_pool(pyarrow.system_memory_pool())
memory_limit = psutil.Process().memory_info().data + 400_000_000
resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))
messages = {}
for path in sys.argv[1:]:
    try:
        load_workspace(path) if path.endswith(".gda") else read_task(path, path)
    except InputError as error:
        messages[str(error).partition(":")[0]] = str(error)
print(json.dumps(messages))
"""


def make_oversized_file(path):
    with open(path, "wb") as file:
        file.truncate(limits.FILE.maximum + 1)


def make_zip_bomb(path):
    """Write an archive whose header declares an uncompressed size of 4 GB."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/X.npy", bytes(1000))
        archive.filelist[0].file_size = 4_000_000_000


def make_oversized_array(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"shape": (100_000, 10_000), "descr": "<f8", "fortran_order": False})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("X.npy", header.getvalue())


def make_mat_bomb(path):
    compressed = zlib.compress(struct.pack("<II", 14, 3_000_000_000) + bytes(1000))
    path.write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(compressed)) + compressed)


def make_distant_cell_workbook(path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "label", 1
    workbook.save(path)


def make_dictionary_bomb(path):
    column = pa.DictionaryArray.from_arrays(np.zeros(100_000, "i4"), ["x" * 50_000])
    pq.write_table(pa.table({"label": column}), path, store_schema=False)


def make_oversized_image(path):
    Image.new("1", (9000, 9000)).save(image := io.BytesIO(), "PNG")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a/1.png", image.getvalue())


def make_oversized_image_archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        for k in range(33_000):
            archive.writestr(f"a/{k}.png", b"")


def make_hdf5_bomb(path):
    with h5py.File(path, "w", userblock_size=512) as root:
        root.create_dataset("X", (100_000, 10_000), "f8", compression="gzip")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3")


def write_gzip(path, block, block_count):
    path.write_bytes(gzip.compress(block) * block_count)


CASES = {
    "bomb.csv.gz": (lambda path: write_gzip(path, bytes(10_000_000), 300), limits.DECOMPRESSED_FILE),
    "long.csv.gz": (lambda path: write_gzip(path, b"1,p\n" * 100_000, 30), limits.ROWS),
    "bomb.h5ad": (make_hdf5_bomb, limits.UNPACKED),
    "hdf5.mat": (make_hdf5_bomb, limits.UNPACKED),
    "long.graphml.gz": (lambda path: write_gzip(path, b"<node/>" * 100_000, 11), limits.ROWS),
    "long.gml.gz": (lambda path: write_gzip(path, b"node [ ]" * 100_000, 11), limits.ROWS),
    "wide.svm": (lambda path: path.write_text("1 1:1\n2 2000000000:1\n"), limits.COLUMNS),
    "sparse.arff": (
        lambda path: path.write_text("@attribute a real\n" * 20_000 + "@data\n" + "{}\n" * 20_000),
        limits.CELLS,
    ),
    "dense.mtx": (
        lambda path: path.write_text("%%MatrixMarket matrix array real general\n90000 90000\n"),
        limits.CELLS,
    ),
    "huge.csv": (make_oversized_file, limits.FILE),
    "long.csv": (lambda path: path.write_text("a,label\n" + "1,p\n" * 3_000_000), limits.ROWS),
    "wide.csv": (lambda path: path.write_text("1," * 20_000_000), limits.COLUMNS),
    "ragged.csv": (lambda path: path.write_text("1,2\n" * 5000 + "1," * 90_000), limits.CELLS),
    "cells.csv": (lambda path: path.write_bytes((b"1," * 999 + b"1\n") * 101_000), limits.CELLS),
    "long.edgelist": (lambda path: path.write_text("1 2\n" * 6_000_000), limits.EDGES),
    "bomb.zip": (make_zip_bomb, limits.UNPACKED),
    "bomb.npz": (make_zip_bomb, limits.UNPACKED),
    "bomb.xlsx": (make_zip_bomb, limits.UNPACKED),
    "bomb.gda": (make_zip_bomb, limits.UNPACKED),
    "bomb.mat": (make_mat_bomb, limits.UNPACKED),
    "array.npz": (make_oversized_array, limits.CELLS),
    "sparse.npz": (lambda path: sparse.save_npz(path, sparse.coo_array((10**9, 10**9))), limits.ROWS),
    "distant.xlsx": (make_distant_cell_workbook, limits.SHEET_CELLS),
    "long.parquet": (lambda path: pq.write_table(pa.table({"a": np.zeros(2_000_000)}), path), limits.ROWS),
    "text.parquet": (make_dictionary_bomb, limits.UNPACKED),
    "image.zip": (make_oversized_image, limits.PIXELS),
    "images.zip": (make_oversized_image_archive, limits.CELLS),
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("limits")
    for name, (write, _) in CASES.items():
        write(directory / name)
    process = subprocess.run(
        [sys.executable, "-c", MEMORY_LIMITED_SCRIPT, *CASES], cwd=directory, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


@pytest.mark.parametrize("name", CASES)
def test_oversized_input_is_rejected_under_memory_limit(name, messages):
    limit = CASES[name][1]
    assert f"The {limit.quantity} is " in messages[name] and messages[name].endswith(f"the maximum is {limit}.")
