"""Feature matching, scaling and metrics."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from gda_core.errors import InputError, ParameterError
from gda_core.io import read_task


def test_columns_are_matched_by_name(source, target, read_frames, assert_matches_frames):
    assert_matches_frames(
        read_frames(source, target[["label", "mass", "id", "width"]].rename(columns=str.title), scaling="none")
    )


def test_extra_column_is_excluded_and_reported(source, target, read_frames, assert_matches_frames):
    task = read_frames(source, target.assign(price=np.linspace(0.1, 9, 42)), scaling="none")
    assert_matches_frames(task)
    assert "'price' (not in the source)" in task.describe()


@pytest.mark.parametrize("prefix", ["f", "g"])
def test_domains_may_have_different_features(prefix, source, target, read_frames):
    rng = np.random.default_rng(0)
    source_frame = pd.DataFrame(rng.random((45, 6))).add_prefix("f").assign(label=source["label"])
    target_frame = pd.DataFrame(rng.random((42, 4))).add_prefix(prefix).assign(label=target["label"])
    task = read_frames(source_frame, target_frame)
    assert (task.source.X.shape[1], task.target.X.shape[1]) == (6, 4)


@pytest.mark.parametrize("name", ["truth", "True_Label", "actual", "answer"])
@pytest.mark.parametrize("same_features", [True, False])
def test_true_classes_are_never_a_feature(name, same_features, source, target, read_frames):
    source["label"], target["label"] = np.arange(45) % 3, [0, 1, 2] * 2 + [None] * 36
    target[name] = np.arange(42) % 3
    target = target if same_features else target.rename(columns={"width": "a", "mass": "b"})
    assert read_frames(source, target).target.X.shape[1] == 2
    task = read_frames(source, target, truth=name)
    assert task.target.X.shape[1] == 2 and task.truth.tolist() == [0, 1, 2] * 14 and task.target.known.sum() == 6


def test_mixed_units_are_scaled_by_default(source, target, read_frames):
    grams = read_frames(source, target)
    tonnes = read_frames(*(frame.assign(mass=frame["mass"] / 1e6) for frame in (source, target)))
    np.testing.assert_allclose(grams.target.X, tonnes.target.X, atol=1e-9)
    np.testing.assert_allclose(np.vstack([grams.source.X, grams.target.X]).std(axis=0), 1)
    assert "scaled" in grams.describe()


def test_pixel_columns_are_not_scaled():
    from sklearn.datasets import load_digits

    frame = load_digits(as_frame=True).frame
    assert np.array_equal(read_task(frame, frame).source.X, frame.drop(columns="target"))


def test_per_domain_and_range_scaling(source, target):
    per_domain_task = read_task(source, target.assign(mass=5 * target["mass"]), scaling="per-domain")
    np.testing.assert_allclose([per_domain_task.source.X.std(axis=0), per_domain_task.target.X.std(axis=0)], 1)
    task = read_task(source, target, scaling="range")
    np.testing.assert_allclose(np.ptp(np.vstack([task.source.X, task.target.X]), axis=0), 1)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "hellinger"])
def test_euclidean_distance_matches_metric(metric):
    X = np.random.default_rng(0).random((12, 5))
    task = read_task(X, X, source_labels=np.arange(12) % 2, metric=metric)
    proportions = X / X.sum(axis=1, keepdims=True)
    expected = pdist(proportions, lambda p, q: 1 - np.sqrt(p * q).sum()) if metric == "hellinger" else pdist(X, metric)
    np.testing.assert_allclose(pdist(task.target.X, "sqeuclidean") / 2, expected, atol=1e-12)


def test_invalid_scaling_and_metric_are_rejected(source, target):
    with pytest.raises(ParameterError, match="scaling must be one of"):
        read_task(source, target, scaling="z")
    with pytest.raises(InputError, match="requires non-negative features; the minimum is -"):
        read_task(source, target, metric="hellinger")


@pytest.mark.parametrize("options", [{}, {"scaling": "per-domain", "metric": "cosine"}])
def test_transform_matches_target_preprocessing(options, source, target):
    task = read_task(source, target, **options)
    np.testing.assert_allclose(task.transform(target.iloc[:5, ::-1]), task.target.X[:5])
    with pytest.raises(InputError, match="lack the features 'mass'"):
        task.transform(target.drop(columns="mass"))
