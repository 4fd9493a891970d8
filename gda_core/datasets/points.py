"""Two-class point clouds whose target is a rotated, independent sample of the source's distribution."""

from collections.abc import Callable

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DATA_SEED, DataSet, make_float_option, size_option
from gda_core.parameters import Parameter

GAUSSIAN_OFFSET = 1.2


def make_gaussians(*, size: int, spread: float, angle: float, data_seed: int) -> tuple[Domain, Domain]:
    """Sample two normal classes in R³, with means ±1.2 along the first axis and standard deviation `spread`."""
    rng = np.random.default_rng(data_seed)

    def sample_points(classes: np.ndarray) -> np.ndarray:
        points = spread * rng.standard_normal((size, 3))
        points[:, 0] += GAUSSIAN_OFFSET * (1 - 2 * classes)
        return points

    return _sample_rotated_pair(sample_points, size, angle)


def make_moons(*, size: int, noise: float, angle: float, data_seed: int) -> tuple[Domain, Domain]:
    """Sample two interleaved half circles of radius 1, with normal noise of standard deviation `noise`."""
    rng = np.random.default_rng(data_seed)

    def sample_points(classes: np.ndarray) -> np.ndarray:
        arc_angle = rng.uniform(0, np.pi, size)
        upper_moon = np.column_stack([np.cos(arc_angle) - 0.5, np.sin(arc_angle) - 0.25])
        return upper_moon * (1 - 2 * classes)[:, None] + noise * rng.standard_normal((size, 2))

    return _sample_rotated_pair(sample_points, size, angle)


def _sample_rotated_pair(
    sample_points: Callable[[np.ndarray], np.ndarray], size: int, degrees: float
) -> tuple[Domain, Domain]:
    classes = np.arange(size) % 2
    source, target = sample_points(classes), sample_points(classes)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    target[:, :2] = target[:, :2] @ np.array([[cos, sin], [-sin, cos]])
    return Domain(source, classes, positions=source[:, :2]), Domain(target, classes, positions=target[:, :2])


def _make_angle_option(default: float) -> Parameter:
    return make_float_option("angle", "Rotation", "The rotation of the target, in degrees.", default, 0.0, 180.0)


GAUSSIANS = DataSet(
    name="gaussians",
    title="Two Gaussians",
    description="Two overlapping normal classes in three dimensions, after Vural's synthetic set. "
    "The target is an independent sample, rotated.",
    parameters=(
        size_option(200),
        make_float_option(
            "spread", "Spread", "Each class's standard deviation; the means are 2.4 apart.", 1.0, 0.1, 3.0
        ),
        _make_angle_option(90.0),
        DATA_SEED,
    ),
    settings={"n_neighbors": 30, "mu_s": 0.1, "mu_t": 0.1, "adaptive_bounds": False, "labels_per_class": 3, "seed": 0},
    make=make_gaussians,
)

MOONS = DataSet(
    name="moons",
    title="Two moons",
    description="Two interleaved half circles, between which noise creates edges. "
    "The target is an independent sample, rotated.",
    parameters=(
        size_option(300),
        make_float_option("noise", "Noise", "The standard deviation of the noise on each point.", 0.12, 0.0, 0.5),
        _make_angle_option(60.0),
        DATA_SEED,
    ),
    settings={
        "mu": 0.01,
        "mu_s": 0.3,
        "mu_t": 0.3,
        "step": 1.0,
        "adaptive_bounds": False,
        "labels_per_class": 3,
        "seed": 0,
    },
    make=make_moons,
)
