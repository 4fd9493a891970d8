"""COIL-20 (Nene, Nayar and Murase, Columbia University), read from GDA_DATA or downloaded on request."""

import os
import zipfile
from pathlib import Path

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DataSet, DownloadError, DownloadNeeded, ProgressCallback
from gda_core.datasets.images import make_turntable_domain
from gda_core.errors import InputError

URL = "https://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/coil-20/coil-20-proc.zip"
SHA256 = "517c5594820eb40066ba0ff6842e7f09392bf7fde849bf9cb9c28445b0f29e88"
ARCHIVE_BYTES = 12_684_276
ARCHIVE_NAME = "coil-20-proc.zip"
MATLAB_NAME = "COIL20.mat"
N_OBJECTS, N_VIEWS, IMAGE_SIZE = 20, 72, 32

_MANUAL_INSTRUCTIONS = f"put {MATLAB_NAME} or {ARCHIVE_NAME} in a directory and set GDA_DATA to that directory"
_MISSING_FILE_MESSAGE = (
    "COIL-20 is not on this computer. Download it (13 MB) with the dashboard's button or with "
    f"download_coil20() from gda_core.datasets, or {_MANUAL_INSTRUCTIONS}."
)


def download_coil20(progress: ProgressCallback | None = None) -> Path:
    """Download the COIL-20 archive (13 MB) into the cache, unless a valid copy is there.

    The archive enters the cache only if its SHA-256 matches. The environment variable GDA_COIL20_URL overrides the
    URL, and GDA_CACHE the cache directory.

    Parameters
    ----------
    progress : callable, default=None
        Called as ``progress(downloaded_bytes, total_bytes)``. It may raise an exception to cancel the download.

    Returns
    -------
    Path
        The cached archive.

    Raises
    ------
    DownloadError
        If the transfer fails or the checksum differs.

    Examples
    --------
    >>> download_coil20().name  # doctest: +SKIP
    'coil-20-proc.zip'
    """
    import pooch

    url = os.environ.get("GDA_COIL20_URL") or URL
    downloader = pooch.HTTPDownloader(progressbar=_ProgressBar(progress), chunk_size=2**16, timeout=30)
    try:
        return Path(
            pooch.retrieve(url, f"sha256:{SHA256}", ARCHIVE_NAME, _get_cache_directory(), downloader=downloader)
        )
    except InputError:  # Raised by `progress`; it must not be handled as pooch's ValueError below.
        raise
    except OSError as error:
        cause = f"{type(error).__name__}: check the connection, and that the cache directory is writable"
        raise DownloadError(
            f"COIL-20 could not be downloaded ({cause}). Try again, or {_MANUAL_INSTRUCTIONS}."
        ) from error
    except ValueError as error:
        raise DownloadError(
            f"The COIL-20 download has the wrong checksum and was discarded. Try again, or {_MANUAL_INSTRUCTIONS}."
        ) from error


def pair_objects(images: np.ndarray) -> list[tuple[int, int]]:
    """Pair objects greedily, most similar first. `images` has shape (n_objects, n_views, height, width).

    The distance between two objects is the mean distance between their images. Each pair is (lower, higher) index.
    """
    from sklearn.metrics import euclidean_distances

    n_objects, n_views = images.shape[:2]
    image_distances = euclidean_distances(images.reshape(n_objects * n_views, -1))
    distances = image_distances.reshape(n_objects, n_views, n_objects, n_views).mean(axis=(1, 3))
    distances[np.tril_indices(n_objects)] = np.inf
    pairs = []
    for _ in range(n_objects // 2):
        pair = divmod(int(distances.argmin()), n_objects)
        distances[pair, :] = distances[:, pair] = np.inf
        pairs.append(pair)
    return pairs


def read_coil20(path: Path) -> np.ndarray:
    """Read COIL20.mat or the original archive at `path` as images of shape (20, 72, 32, 32) in [0, 1]."""
    try:
        return _read_matlab(path) if path.suffix == ".mat" else _read_archive(path)
    except Exception as error:  # SciPy's, zlib's and Pillow's errors on corrupt files share no narrower base class.
        raise InputError(
            f"{path.name} is damaged or is not COIL-20. Replace it, or delete it and download the data set."
        ) from error


def make_coil20() -> tuple[Domain, Domain]:
    """Return ten objects as the source, and the objects paired with them as the target."""
    path = _find_local_file()
    if path is None:
        raise DownloadNeeded(_MISSING_FILE_MESSAGE)
    images = read_coil20(path)
    source, target = np.transpose(pair_objects(images))
    return make_turntable_domain(images[source]), make_turntable_domain(images[target])


def _read_matlab(path: Path) -> np.ndarray:
    from scipy.io import loadmat

    contents = loadmat(path)
    object_order = np.argsort(contents["Y"].ravel(), kind="stable")
    transposed_images = contents["X"][object_order].reshape(N_OBJECTS, N_VIEWS, IMAGE_SIZE, IMAGE_SIZE)
    return transposed_images.swapaxes(2, 3) / transposed_images.max()


def _read_archive(path: Path) -> np.ndarray:
    from PIL import Image

    images = np.empty((N_OBJECTS, N_VIEWS, IMAGE_SIZE, IMAGE_SIZE))
    with zipfile.ZipFile(path) as archive:
        members = {Path(name).name: name for name in archive.namelist()}
        for object_index, view_index in np.ndindex(N_OBJECTS, N_VIEWS):
            with archive.open(members[f"obj{object_index + 1}__{view_index}.png"]) as file:
                resized = Image.open(file).convert("L").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BOX)
                images[object_index, view_index] = np.asarray(resized)
    return images / 255


def _get_cache_directory() -> Path:
    import pooch

    return Path(os.environ.get("GDA_CACHE") or pooch.os_cache("gda")).expanduser()


def _find_local_file() -> Path | None:
    if directory := os.environ.get("GDA_DATA"):
        for name in (MATLAB_NAME, ARCHIVE_NAME):
            if (path := Path(directory, name).expanduser()).is_file():
                return path
    cached_path = _get_cache_directory() / ARCHIVE_NAME
    return cached_path if cached_path.is_file() else None


class _ProgressBar:
    """An adapter from pooch's progress bar interface to a callback."""

    def __init__(self, progress: ProgressCallback | None) -> None:
        self.progress = progress
        self.total = 0
        self.downloaded_bytes = 0

    def update(self, count: int) -> None:
        total = self.total or ARCHIVE_BYTES
        self.downloaded_bytes = min(self.downloaded_bytes + count, total)
        if self.progress is not None:
            self.progress(self.downloaded_bytes, total)

    def reset(self) -> None:
        """Do nothing: pooch resets the bar only to fill it at the end."""

    def close(self) -> None:
        """Do nothing: the callback holds no resource."""


COIL20 = DataSet(
    name="coil20",
    title="COIL-20",
    description="Photographs of 20 objects from 72 angles (Nene, Nayar and Murase), drawn as one ring of views per "
    "object. Similar objects are paired: one of each pair is in the source, and the other in the target.",
    parameters=(),
    settings={"labels_per_class": 1, "seed": 0},
    make=make_coil20,
    missing=lambda: None if _find_local_file() else _MISSING_FILE_MESSAGE,
    download=download_coil20,
)
