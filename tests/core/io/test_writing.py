"""Atomic writes and CSV escaping."""

import errno
import os

import pytest

from core.io.helpers import parse_csv
from gda_core.errors import InputError
from gda_core.io.writing import check_output_path, format_csv, group_writes, write_atomic


def test_only_formulas_are_escaped():
    cells = ["=1", "+A1", "-2+3", "@x", "\t=1", "-1", "+1.5e3", "-", "a=b", -2, None, float("nan")]
    assert parse_csv(format_csv(["=h"], [cells])) == [
        ["'=h"],
        ["'=1", "'+A1", "'-2+3", "'@x", "'\t=1", "-1", "+1.5e3", "-", "a=b", "-2", "", ""],
    ]


def test_failed_write_preserves_existing_file(tmp_path, monkeypatch):
    (path := tmp_path / "p.csv").write_text("old")

    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match=r"No space.*p\.csv"):
        write_atomic(path, "new")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_group_replaces_all_files_or_none(tmp_path):
    (first := tmp_path / "first.csv").write_text("old")
    with pytest.raises(FileNotFoundError), group_writes():
        write_atomic(first, "new")
        write_atomic(tmp_path / "missing" / "second.csv", "new")
    assert first.read_text() == "old" and list(tmp_path.iterdir()) == [first]
    with group_writes():
        write_atomic(first, "new")
        write_atomic(tmp_path / "second.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new", "new"]


def test_write_preserves_symlink_and_permissions(tmp_path):
    (path := tmp_path / "p.csv").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_atomic(link, "new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600
    for value in (path, tmp_path):
        with pytest.raises(InputError, match="overwrite an input"):
            check_output_path(link, [value])
