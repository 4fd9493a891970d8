"""Fixtures for the input and output tests."""

import numpy as np
import pytest
from scipy.io import savemat

from gda_core.io import read_task


@pytest.fixture
def save_arrays(tmp_path):
    def write(name, **content):
        savemat(tmp_path / name, content) if name.endswith(".mat") else np.savez(tmp_path / name, **content)
        return tmp_path / name

    return write


@pytest.fixture
def read_frames(save_file):
    """Read two DataFrames through CSV files."""
    return lambda source, target, **options: read_task(
        save_file("s.csv", source), save_file("t.csv", target), **options
    )


@pytest.fixture
def assert_matches_frames(source, target):
    """Assert that a task, read with no scaling, contains exactly the `source` and `target` frames."""

    def assert_matches(task):
        for domain, frame in ((task.source, source), (task.target, target)):
            np.testing.assert_allclose(domain.X, frame[["width", "mass"]], rtol=1e-12)
            assert domain.y.tolist() == [label if isinstance(label, str) else None for label in frame["label"]]
        assert list(task.identifiers.values()) == [target["id"].tolist()]

    return assert_matches
