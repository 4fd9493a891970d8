"""Generated images of objects on a turntable: each object's views form a ring, as COIL-20's do."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DATA_SEED, MAX_NODES, DataSet, make_float_option
from gda_core.datasets.images import make_turntable_domain
from gda_core.parameters import Parameter

IMAGE_SIZE = 24
MAX_OBJECTS = 10
N_AXIAL_SPHERES = 4
N_OUTER_SPHERES = 4
CAMERA_TILT = np.radians(20)


@dataclass(frozen=True)
class SphereModel:
    """An object made of spheres: their centres (x, height, depth), radii and grey levels."""

    centres: np.ndarray
    radii: np.ndarray
    intensities: np.ndarray


def make_turntable(*, objects: int, views: int, likeness: float, data_seed: int) -> tuple[Domain, Domain]:
    """Render `objects` pairs of similar objects from `views` angles. Each domain has one object of each pair."""
    rng = np.random.default_rng(data_seed)
    base_model = _sample_model(rng)
    angles = 2 * np.pi * np.arange(views) / views
    source, target = [], []
    for _ in range(objects):
        model = _interpolate_models(base_model, _sample_model(rng), 1 - likeness)
        perturbed_model = _interpolate_models(model, _sample_model(rng), 0.15)
        source.append(_render_views(model, angles))
        target.append(_render_views(perturbed_model, angles + rng.uniform(0, 2 * np.pi)))
    return make_turntable_domain(np.array(source)), make_turntable_domain(np.array(target))


def _sample_model(rng: np.random.Generator) -> SphereModel:
    """Sample a column of large spheres on the rotation axis, with smaller spheres around it."""
    axis_distance = np.r_[rng.uniform(0, 0.08, N_AXIAL_SPHERES), rng.uniform(0.35, 0.7, N_OUTER_SPHERES)]
    azimuth = rng.uniform(0, 2 * np.pi, N_AXIAL_SPHERES + N_OUTER_SPHERES)
    height = np.r_[np.linspace(-0.5, 0.55, N_AXIAL_SPHERES), rng.uniform(-0.55, 0.55, N_OUTER_SPHERES)]
    return SphereModel(
        centres=np.column_stack([axis_distance * np.cos(azimuth), height, axis_distance * np.sin(azimuth)]),
        radii=np.r_[rng.uniform(0.2, 0.45, N_AXIAL_SPHERES), rng.uniform(0.18, 0.32, N_OUTER_SPHERES)],
        intensities=rng.uniform(0.45, 1, N_AXIAL_SPHERES + N_OUTER_SPHERES),
    )


def _interpolate_models(first: SphereModel, second: SphereModel, weight: float) -> SphereModel:
    return SphereModel(
        *(a + weight * (b - a) for a, b in zip(vars(first).values(), vars(second).values(), strict=True))
    )


def _render_views(model: SphereModel, angles: np.ndarray) -> np.ndarray:
    """Render `model` at `angles` as images of shape (n_views, IMAGE_SIZE, IMAGE_SIZE), by the painter's algorithm."""
    x, height, z = model.centres.T
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    right, forward = cos * x + sin * z, cos * z - sin * x
    up = np.cos(CAMERA_TILT) * height - np.sin(CAMERA_TILT) * forward
    depth = np.sin(CAMERA_TILT) * height + np.cos(CAMERA_TILT) * forward
    grid, views = np.linspace(-1, 1, IMAGE_SIZE), np.arange(len(angles))
    images = np.zeros((len(angles), IMAGE_SIZE, IMAGE_SIZE), dtype=np.float32)
    for sphere in np.argsort(depth, axis=1).T:
        radius = model.radii[sphere][:, None, None]
        dx = (grid - right[views, sphere][:, None, None]) / radius
        dy = (-grid[:, None] - up[views, sphere][:, None, None]) / radius
        alpha = (0.5 + (1 - np.hypot(dx, dy)) * radius * IMAGE_SIZE / 2).clip(0, 1)
        shading = (1 - 0.3 * ((dx + 0.35) ** 2 + (dy - 0.35) ** 2)).clip(0.3, 1)
        images += alpha * (model.intensities[sphere][:, None, None] * shading - images)
    return images


TURNTABLE = DataSet(
    name="turntable",
    title="Turntable (generated)",
    description="Computer-generated images of objects turning full circle, drawn as one ring of views per object. "
    "Each target object is a perturbed copy of the source object of its class.",
    parameters=(
        Parameter(
            name="objects",
            label="Objects",
            help="The number of classes: each is one object in each domain.",
            default=5,
            kind=int,
            low=2,
            high=MAX_OBJECTS,
            slider=(2, MAX_OBJECTS),
        ),
        Parameter(
            name="views",
            label="Views",
            help="The number of images of each object.",
            default=48,
            kind=int,
            low=12,
            high=MAX_NODES // MAX_OBJECTS,
            slider=(12, MAX_NODES // MAX_OBJECTS),
            log=True,
        ),
        make_float_option(
            "likeness",
            "Likeness",
            "The similarity of the objects; a higher value gives more edges between classes.",
            0.65,
            0.0,
            0.9,
        ),
        DATA_SEED,
    ),
    settings={"mu_s": 1.0, "mu_t": 1.0, "step": 0.3, "adaptive_bounds": False, "labels_per_class": 2, "seed": 0},
    make=make_turntable,
)
