"""Writers of the MATLAB files that SciPy cannot write."""

import struct

import numpy as np
import pytest
from scipy import sparse


def encode_element(data_type, data):
    return struct.pack("<II", data_type, len(data)) + data + bytes(-len(data) % 8)


def encode_matrix(matlab_class, *elements):
    return encode_element(14, encode_element(6, struct.pack("<II", matlab_class, 0)) + b"".join(elements))


def append_string_variable(path, name):
    """Append an object of the class string, which SciPy cannot write, to the version 5 file `path`."""
    shape, empty_name = encode_element(5, struct.pack("<ii", 1, 1)), encode_element(1, b"")
    reference = encode_matrix(13, shape, empty_name, encode_element(6, bytes(4)))
    header = [encode_element(1, text) for text in (name.encode(), b"MCOS", b"string")]
    object_data = encode_matrix(9, shape, empty_name, encode_element(2, b"\0"))
    path.write_bytes(path.read_bytes() + encode_matrix(17, *header, reference) + object_data)
    return path


def save_version_7_3(path, **variables):
    h5py = pytest.importorskip("h5py")
    pytest.importorskip("pymatreader")

    def write_variable(root, name, value):
        if sparse.issparse(value):
            node, matlab_class = root.create_group(name), "double"
            node.update({"data": value.data, "ir": value.indices.astype("u8"), "jc": value.indptr.astype("u8")})
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif isinstance(value, list):
            references = [write_variable(root, f"#refs#/{name}{k}", text).ref for k, text in enumerate(value)]
            node, matlab_class = root.create_dataset(name, data=[references], dtype=h5py.ref_dtype), "cell"
        elif isinstance(value, str):
            node, matlab_class = root.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2")), "char"
        else:
            node, matlab_class = root.create_dataset(name, data=np.atleast_2d(value).T.astype(float)), "double"
        node.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        return node

    with h5py.File(path, "w", userblock_size=512) as root:
        for name, value in variables.items():
            write_variable(root, name, value)
    with open(path, "r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path
