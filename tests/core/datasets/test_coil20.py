import hashlib
import io
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from gda_core.datasets import DATASETS, DownloadError, DownloadNeeded, coil20, download_coil20, load_dataset
from gda_core.errors import InputError
from gda_dashboard.model.state import State
from gda_dashboard.shell.dataset_download import DatasetDownload

PUBLIC_FILE = Path(os.environ.get("GDA_DATA", "no-such-directory"), "COIL20.mat")


def get_grey_level(object_index):
    """Objects 2k and 2k + 1 have similar grey levels, whose difference grows with k."""
    return 24 * (object_index // 2) + (object_index % 2) * (1 + object_index // 2)


@pytest.fixture(scope="module")
def archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zip_file:
        for object_index in range(20):
            pixels = np.full((128, 128), get_grey_level(object_index), dtype=np.uint8)
            pixels[:64, :] = 255
            png = io.BytesIO()
            Image.fromarray(pixels).save(png, "PNG")
            for view in range(72):
                zip_file.writestr(f"coil-20-proc/obj{object_index + 1}__{view}.png", png.getvalue())
    return content.getvalue()


@pytest.fixture
def mirror(archive, tmp_path, monkeypatch):
    """A loopback server of a synthetic archive, with an empty cache and no GDA_DATA."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.request_count += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.request_count, server.status, server.body, server.cache = 0, 200, archive, tmp_path / "cache"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("GDA_COIL20_URL", f"http://127.0.0.1:{server.server_port}/coil-20-proc.zip")
    monkeypatch.setenv("GDA_CACHE", str(server.cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GDA_DATA", raising=False)
    monkeypatch.setattr(coil20, "SHA256", hashlib.sha256(archive).hexdigest())
    yield server
    server.shutdown()
    server.server_close()


def test_loading_never_downloads(mirror):
    with pytest.raises(DownloadNeeded, match="GDA_DATA"):
        load_dataset("coil20")
    assert mirror.request_count == 0


@pytest.mark.slow
def test_download_reports_progress_and_is_cached(mirror, archive):
    reports = []
    path = DATASETS["coil20"].download(lambda done, total: reports.append((done, total)))
    assert path.read_bytes() == archive
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert reports[-1] == (len(archive), len(archive))
    assert download_coil20() == path
    assert mirror.request_count == 1
    assert DATASETS["coil20"].missing() is None

    source, target = DATASETS["coil20"].make()
    assert source.images.shape == target.images.shape == (720, 32, 32)
    assert source.images[::72, -1, 0].tolist() == [get_grey_level(object_index) for object_index in range(0, 20, 2)]
    assert target.images[::72, -1, 0].tolist() == [get_grey_level(object_index) for object_index in range(1, 20, 2)]


@pytest.mark.parametrize(
    ("status", "corrupt", "cause"),
    [
        (200, lambda body: body[::-1], "checksum"),
        (200, lambda body: body[:1000], "could not be downloaded"),
        (404, lambda body: body, "could not be downloaded"),
    ],
    ids=["corrupt", "truncated", "not found"],
)
def test_failed_download_names_the_cause_and_can_be_retried(mirror, archive, status, corrupt, cause):
    mirror.status, mirror.body = status, corrupt(archive)
    with pytest.raises(DownloadError, match=f"{cause}.*GDA_DATA"):
        download_coil20()
    assert not any(mirror.cache.iterdir())
    mirror.status, mirror.body = 200, archive
    assert download_coil20().read_bytes() == archive


@pytest.mark.parametrize("error_type", [KeyboardInterrupt, InputError])
def test_cancelled_download_leaves_no_file(mirror, error_type):
    def cancel(done, total):
        raise error_type("stopped by the caller")

    with pytest.raises(error_type, match="stopped by the caller"):
        download_coil20(cancel)
    assert not any(mirror.cache.iterdir())


def test_matlab_images_are_read_in_column_major_order(tmp_path, monkeypatch):
    images = np.random.default_rng(0).random((1440, 32, 32))
    images[:, 0, 1] = 1
    columns = np.array([image.ravel(order="F") for image in images])
    savemat(tmp_path / "COIL20.mat", {"X": columns, "Y": np.repeat(np.arange(1, 21), 72)[:, None]})
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    assert (DATASETS["coil20"].make()[0].images[:, 0, 1] == 255).all()


@pytest.mark.parametrize("name", ["COIL20.mat", "coil-20-proc.zip"])
def test_corrupt_file_error_names_the_file(tmp_path, monkeypatch, name):
    (tmp_path / name).write_text("<html>Not found</html>")
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    with pytest.raises(InputError, match=f"{name} is damaged"):
        DATASETS["coil20"].make()


@pytest.mark.skipif(not PUBLIC_FILE.is_file(), reason="needs COIL20.mat in GDA_DATA")
def test_real_objects_give_the_expected_pairs():
    pairs = [(first + 1, second + 1) for first, second in coil20.pair_objects(coil20.read_coil20(PUBLIC_FILE))]
    assert pairs == [(8, 16), (15, 17), (18, 20), (11, 12), (3, 19), (7, 10), (1, 14), (5, 9), (4, 13), (2, 6)]


@pytest.mark.slow
def test_dashboard_downloads_on_request_and_retries_after_a_failure(mirror):
    state = State()
    download_panel, initial_run = DatasetDownload(state), state.run
    state.apply({"dataset": "coil20", "max_iter": 1})
    state.wait()
    assert "is not on this computer" in state.last_error.message and mirror.request_count == 0

    mirror.status = 503
    download_panel.children[0].click()
    state.wait()
    assert "could not be downloaded" in state.last_error.message and state.run is initial_run

    mirror.status = 200
    download_panel.children[0].click()
    state.wait()
    assert state.run.dataset == "coil20" and state.last_error is None and not download_panel.children
