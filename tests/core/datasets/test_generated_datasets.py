import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from gda_core.datasets import DATASETS, DEFAULT_DATASET, load_dataset, sample_manifolds
from gda_core.datasets.digits import SHIFTS
from gda_core.errors import InputError, ParameterError

OFFLINE_DATASETS = ["turntable", "gaussians", "moons", "manifolds", "bands", "digits"]


def make_domains(name, **options):
    return DATASETS[name].make(**DATASETS[name].validate_options(options))


@pytest.mark.parametrize("name", OFFLINE_DATASETS)
def test_source_is_labelled_and_target_is_unlabelled(name):
    task = load_dataset(name)
    assert task.source.known.all()
    assert not task.target.known.any()
    assert set(task.truth) == set(task.source.y)
    assert task.settings == DATASETS[name].settings
    assert load_dataset(name) is task


@pytest.mark.parametrize("name", OFFLINE_DATASETS)
def test_data_seed_determines_the_sample(name):
    first, repeated, other = (make_domains(name, data_seed=seed)[1].X for seed in (3, 3, 4))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", OFFLINE_DATASETS)
@pytest.mark.slow
def test_every_option_accepts_its_boundary_values(name):
    for parameter in DATASETS[name].parameters:
        boundary_values = parameter.choices or (parameter.low, 100 if parameter.name == "views" else parameter.high)
        for value in boundary_values:
            source, target = make_domains(name, **{parameter.name: value})
            assert len(set(source.y)) >= 2
            assert np.isfinite(target.X).all()
            if parameter.name == "size":
                assert source.n_nodes == target.n_nodes == value


def test_default_dataset_is_first_and_needs_no_download():
    assert next(iter(DATASETS)) == DEFAULT_DATASET
    assert DATASETS[DEFAULT_DATASET].missing is None


def test_invalid_name_or_option_lists_the_valid_ones():
    with pytest.raises(InputError, match="gaussians"):
        load_dataset("gauss")
    with pytest.raises(ParameterError, match="size, noise"):
        load_dataset("moons", spread=1)
    with pytest.raises(ParameterError) as error:
        load_dataset("moons", size=20_001)
    assert error.value.parameter == "size"


def test_gaussians_have_the_documented_means_spread_and_rotation():
    source, target = make_domains("gaussians", size=20_000, spread=0.5, angle=30)
    assert source.X[source.y == 0].mean(axis=0) == pytest.approx([1.2, 0, 0], abs=0.02)
    assert target.X[target.y == 1].mean(axis=0) == pytest.approx([-1.2 * np.sqrt(3) / 2, -0.6, 0], abs=0.02)
    assert target.X[target.y == 1].std(axis=0) == pytest.approx([0.5] * 3, abs=0.02)


def test_noiseless_moons_are_half_circles():
    source, _ = make_domains("moons", noise=0)
    assert np.linalg.norm(source.X[source.y == 0] - [-0.5, -0.25], axis=1) == pytest.approx(1)
    assert np.linalg.norm(source.X[source.y == 1] - [0.5, 0.25], axis=1) == pytest.approx(1)


def test_both_curves_have_seven_bands():
    arc, helix = make_domains("bands")
    for domain, position in ((arc, np.arctan2(*arc.X.T)), (helix, helix.X[:, 2])):
        assert np.count_nonzero(np.diff(domain.y[np.argsort(position)])) == 6


@settings(max_examples=25, deadline=None, derandomize=True)
@given(dimension=st.sampled_from([1, 2]), bend=st.floats(10, 330), stretch=st.floats(0.5, 2))
def test_manifold_constants_are_valid_and_tight(dimension, bend, stretch):
    pair = sample_manifolds(dimension=dimension, bend=bend, stretch=stretch, sampling="shared")
    gamma, source, target = pdist(pair.source_parameters), pdist(pair.source.X), pdist(pair.target.X)
    for measured, expected in [
        ((source / gamma).max(), pair.source_lipschitz),
        ((target / gamma).max(), pair.target_lipschitz),
        ((target / source).max(), pair.ratio_high),
        (-(target / source).min(), -pair.ratio_low),
    ]:
        assert expected - 0.05 * stretch <= measured <= expected + 1e-6


@pytest.mark.parametrize("dimension", [1, 2])
def test_matched_node_distance_decreases_with_size(dimension):
    def compute_mean_distance(size):
        pairs = [sample_manifolds(size=size, dimension=dimension, data_seed=seed) for seed in range(5)]
        return np.mean([np.linalg.norm(p.source_parameters - p.target_parameters, axis=1) for p in pairs])

    assert compute_mean_distance(6400) < compute_mean_distance(100) / 3


def test_sample_manifolds_returns_the_dataset_points():
    assert np.array_equal(load_dataset("manifolds", size=100).target.X, sample_manifolds(size=100).target.X)


def test_each_digit_shift_changes_only_the_target():
    source, unshifted_target = make_domains("digits", shift="none")
    assert np.array_equal(
        make_domains("digits", shift="turned")[1].images, np.rot90(unshifted_target.images, axes=(1, 2))
    )
    assert make_domains("digits", shift="coarse")[1].X.shape == (899, 16)
    for shift in set(SHIFTS) - {"none"}:
        shifted_source, shifted = make_domains("digits", shift=shift)
        assert np.array_equal(shifted_source.X, source.X)
        assert np.array_equal(shifted.y, unshifted_target.y)
        assert not np.array_equal(shifted.X, unshifted_target.X)


def test_turntable_views_form_a_ring_per_object():
    for domain in make_domains("turntable", objects=4, views=72):
        nearest = NearestNeighbors(n_neighbors=2).fit(domain.X).kneighbors(return_distance=False)
        steps = np.abs(nearest - np.arange(domain.n_nodes)[:, None])
        assert np.isin(steps, (1, 71)).mean() > 0.9
    assert "generated" in DATASETS["turntable"].title
