import numpy as np
import pandas as pd
import pytest


def make_animal_frame(row_count, seed, labelled_count=None):
    """Return three well-separated classes. Only the first `labelled_count` rows (default: all) have a label."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 3
    frame = pd.DataFrame(
        {
            "id": [f"{k:03d}" for k in rng.permutation(row_count)],
            "width": (rng.normal(size=row_count) + 8 * y - 8).round(3),
            "mass": (rng.normal(size=row_count) * 200 + 1500 * y + 1000).round(2),
            "label": np.array(["Café", "dog", "sea lion"], object)[y],
        }
    )
    if labelled_count is not None:
        frame.loc[labelled_count:, "label"] = None
    return frame


@pytest.fixture
def source():
    return make_animal_frame(45, 0)


@pytest.fixture
def target():
    return make_animal_frame(42, 1, labelled_count=6)


@pytest.fixture
def truth():
    return make_animal_frame(42, 1)["label"]


@pytest.fixture
def save_file(tmp_path):
    """Write a DataFrame, text or bytes to a file, and return its path."""

    def write(name, content, **options):
        path = tmp_path / name
        if not isinstance(content, pd.DataFrame):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".xlsx":
            content.to_excel(path, **{"index": False} | options)
        elif path.suffix == ".parquet":
            content.to_parquet(path)
        else:
            content.to_csv(path, **{"index": False} | options)
        return path

    return write


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium_path" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)
