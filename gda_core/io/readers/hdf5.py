"""Size and link checks for HDF5, the container of .h5ad and MATLAB 7.3 files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gda_core.errors import InputError
from gda_core.io import limits
from gda_core.io.files import File


@contextmanager
def open_hdf5(file: File) -> Iterator[Any]:
    """Open `file` after checking that it is self-contained and that its uncompressed size is within the limit."""
    import h5py

    with h5py.File(file.open_stream(), "r") as root:
        links: dict[str, Any] = {}
        root.visititems_links(links.__setitem__)
        total_size = 0
        for name, link in links.items():
            node = root[name] if isinstance(link, h5py.HardLink) else None
            is_dataset = isinstance(node, h5py.Dataset)
            # A link or external storage would let an upload read other files on the server.
            if node is None or (is_dataset and (node.is_virtual or node.external)):
                raise InputError(f"'{name}' is a link to other data; only self-contained HDF5 files are supported.")
            if is_dataset:
                limits.UNPACKED.check(
                    total_size := total_size + (node.size or 0) * node.dtype.itemsize, is_lower_bound=True
                )
        yield root
