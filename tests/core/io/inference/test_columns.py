"""Inference of column roles."""

import numpy as np
import pandas as pd
import pytest

from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task


def make_serial_numbers(row_count):
    return np.random.default_rng(row_count).permutation(row_count)


NON_FEATURE_COLUMNS = {
    "Unnamed: 0": np.arange,
    "n": lambda row_count: np.arange(row_count) + 1,
    "ticket": make_serial_numbers,
    "visit": lambda row_count: 7 * np.arange(row_count) + make_serial_numbers(row_count) % 5,
    "patient_id": lambda row_count: make_serial_numbers(row_count) % 4,
    "specimenId": lambda row_count: make_serial_numbers(row_count) * 1009,
    "code": lambda row_count: [f"{k * 41:05d}" for k in make_serial_numbers(row_count)],
    "site": lambda row_count: ["north", "south", "east"] * (row_count // 3),
    "day": lambda row_count: pd.date_range("2024-01-01", periods=row_count),
    "dotted": lambda row_count: pd.date_range("2024-01-01", periods=row_count).strftime("%d.%m.%Y"),
    "Visit date": lambda row_count: 45292 + make_serial_numbers(row_count) % 9,
    "timestamp": lambda row_count: 1.7e9 + 61.5 * make_serial_numbers(row_count),
    "specimen": lambda row_count: make_serial_numbers(row_count) * 1009,
    "Sample code number": lambda row_count: make_serial_numbers(row_count) % 40 * 1009,
    "domain": lambda row_count: [row_count] * row_count,
    "is_dog": lambda row_count: (np.arange(row_count) % 3 == 1) * 1,
    "fold": lambda row_count: make_serial_numbers(row_count) % 5,
    "kind_code": lambda row_count: 10 - np.arange(row_count) % 3,
}


@pytest.mark.parametrize("name", NON_FEATURE_COLUMNS)
def test_non_feature_column_is_excluded_and_reported(name, source, target, read_frames):
    task = read_frames(*(frame.assign(**{name: NON_FEATURE_COLUMNS[name](len(frame))}) for frame in (source, target)))
    assert task.source.X.shape[1] == task.target.X.shape[1] == 2
    assert all(f"'{name}'" in str(summary) for summary in task.summaries)


@pytest.mark.parametrize("name", ["age", "NO", "key", "acid", "gold"])
def test_integer_measurements_are_features(name, source, target, read_frames):
    frames = [
        frame.assign(**{name: np.random.default_rng(0).integers(18, 60, len(frame))}) for frame in (source, target)
    ]
    assert read_frames(*frames).target.X.shape[1] == 3


def test_unique_integer_feature_is_reported(source, target, read_frames):
    frames = [frame.drop(columns="id").assign(price=np.arange(len(frame)) ** 3) for frame in (source, target)]
    task = read_frames(*frames)
    assert task.target.X.shape[1] == 3 and "'price' has a unique integer" in task.describe()
    assert read_frames(*frames, id="price").target.X.shape[1] == 2


@pytest.mark.parametrize("name", ["index", "sample_id"])
def test_first_column_is_identifier_by_name(name, source, target, read_frames):
    frames = [
        frame.rename(columns={"id": name}).assign(**{name: np.arange(len(frame)) % 7 / 2}) for frame in (source, target)
    ]
    assert list(read_frames(*frames).identifiers) == [name]


def test_pandas_index_is_identifier(source, target, save_file):
    shuffled = target.drop(columns="id").sample(30, random_state=0)
    for data in (save_file("t.csv", shuffled, index=True), shuffled):
        task = read_task(source, data)
        assert task.target.X.shape[1] == 2
        assert list(task.identifiers.values()) == [list(map(str, shuffled.index))]


def test_options_override_inferred_roles(source, target, read_frames):
    source, target = (frame.assign(step=np.arange(len(frame)), site="north") for frame in (source, target))
    task = read_frames(source, target, keep="step", ignore=["width"], id="site", scaling="none")
    assert np.array_equal(task.target.X, target[["mass", "step"]])
    assert list(task.identifiers) == ["site"]
    with pytest.raises(ParameterError, match="Neither domain has a column 'widht'"):
        read_frames(source, target, ignore="widht")
    with pytest.raises(ParameterError, match="contains labels"):
        read_frames(source, target, keep="label")


def test_unconventional_label_column_requires_option(source, target, read_frames, assert_matches_frames):
    with pytest.raises(ParameterError, match=r"No label column was found.*'Tier'"):
        read_frames(source.rename(columns={"label": "Tier"}), target)
    with pytest.raises(ParameterError, match="'Tier' may contain the labels"):
        read_frames(source, target.rename(columns={"label": "Tier"}))
    assert_matches_frames(
        read_frames(source, target.rename(columns={"label": "Tier"}), target_label="tier", scaling="none")
    )
    assert_matches_frames(read_frames(source, target.rename(columns={"label": "class"}), scaling="none"))
    assert not read_frames(source, target.drop(columns="label")).target.known.any()
    with pytest.raises(ParameterError, match="measurements or identifiers"):
        read_frames(source, target, label="width")


@pytest.mark.parametrize("labelled_count", [6, 42])
def test_renamed_integer_label_column_requires_option(labelled_count, source, target, read_frames):
    source["label"] = np.arange(45) % 3
    target = target.drop(columns="label").assign(Tier=pd.Series(np.arange(labelled_count) % 3))
    with pytest.raises(ParameterError, match="'Tier' may contain the labels"):
        read_frames(source, target)


def test_y_coordinate_is_a_feature(source, target, read_frames, assert_matches_frames):
    assert_matches_frames(
        read_frames(*(frame.rename(columns={"width": "x", "mass": "y"}) for frame in (source, target)), scaling="none")
    )


def test_units_row_of_placeholders_is_not_imputed(source, target, read_frames):
    header, body = source.to_csv(index=False).split("\n", 1)
    with pytest.raises(InputError, match="If this row contains units"):
        read_frames(f"{header}\n,-,-,\n{body}", target)


@pytest.mark.parametrize("label", ["last", "-1", "3", "kind"])
def test_headerless_source_takes_the_header_of_the_target(label, source, target, read_frames):
    headerless = source.drop(columns="id").to_csv(index=False, header=False)
    target = target.drop(columns="id").rename(columns={"label": "kind"})
    with pytest.raises(ParameterError, match="probably 'last', which has 'Café', 'dog', 'sea lion'"):
        read_frames(headerless, target)
    task = read_frames(headerless, target, label=label, scaling="none")
    assert task.source.feature_names == task.target.feature_names == ("width", "mass")
    assert np.array_equal(task.source.X, source[["width", "mass"]]) and task.target.known.sum() == 6
