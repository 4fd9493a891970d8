"""Image archives and directories."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from gda_core.errors import InputError
from gda_core.io import read_task


def encode_png(value, mode="L", size=(40, 30)):
    Image.new(mode, size, value).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def test_images_are_read_from_zip_or_directory(tmp_path):
    files = {
        "dark/1.png": encode_png(0),
        "dark/2.PNG": encode_png(51, size=(9, 9)),
        "light/1.png": encode_png(65535, "I;16"),
    }
    files |= {
        "loose.png": encode_png(102),
        "unlabelled/1.png": encode_png(204),
        "notes.txt": b"hi",
        "dark/.DS_Store": b"",
    }
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(f"photos/{name}", content)
        archive.writestr("__MACOSX/photos/dark/._1.png", b"junk")
        archive.extractall(tmp_path / "out")
    task = read_task(tmp_path / "d.zip", tmp_path / "out" / "photos")
    for domain in (task.source, task.target):
        assert domain.y.tolist() == ["dark", "dark", "light", None, None]
        np.testing.assert_allclose(domain.X, np.repeat([[0], [0.2], [1], [0.4], [0.8]], 1024, axis=1), atol=1e-6)
        assert domain.ids[0] == "dark/1.png" and domain.images.shape == (5, 32, 32)
    assert "notes.txt" in task.describe()

    (tmp_path / "out/photos/red.png").write_bytes(encode_png("red", "RGB"))
    task = read_task(tmp_path / "d.zip", tmp_path / "out" / "photos")
    np.testing.assert_allclose(task.source.X[:3], task.target.X[:3], atol=1e-6)
    (tmp_path / "out/photos/red.png").write_bytes(b"truncated")
    with pytest.raises(InputError, match=r"red.png: The file is damaged"):
        read_task(tmp_path / "d.zip", tmp_path / "out" / "photos")


def test_symbolic_links_are_followed(tmp_path):
    for directory, value in (("photos/dark", 0), ("elsewhere", 255)):
        (tmp_path / directory).mkdir(parents=True)
        (tmp_path / directory / "1.png").write_bytes(encode_png(value))
    (tmp_path / "photos/dark/.2.png").write_bytes(encode_png(0))
    (tmp_path / "photos/light").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    (tmp_path / "photos/dark/cycle").symlink_to(tmp_path / "photos", target_is_directory=True)
    task = read_task(tmp_path / "photos", tmp_path / "photos")
    assert task.source.y.tolist() == ["dark", "light"]
    assert "'dark/cycle'" in task.describe() and "hidden images: 'dark/.2.png'" in task.describe()


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_utf8_flag(encoding, tmp_path):
    encoded_name = "café".encode(encoding)
    placeholder = "Q" * len(encoded_name)
    with zipfile.ZipFile(path := tmp_path / "d.zip", "w") as archive:
        archive.writestr(f"{placeholder}/1.png", encode_png(0))
        archive.writestr("tea/1.png", encode_png(255))
    path.write_bytes(path.read_bytes().replace(placeholder.encode(), encoded_name))
    assert read_task(path, path).source.y.tolist() == ["café", "tea"]


def test_repeated_zip_member_is_rejected(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "d.zip", "w") as archive, pytest.warns(UserWarning, match="Duplicate"):
        for value in (0, 255):
            archive.writestr("a/1.png", encode_png(value))
    with pytest.raises(InputError, match=r"several members named 'a/1\.png'"):
        read_task(path, path)
