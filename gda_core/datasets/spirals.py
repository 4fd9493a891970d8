"""Two spirals with the same class bands: a task that needs both the source and a learnt graph."""

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DATA_SEED, DataSet, make_float_option, size_option

INNER_RADIUS = 0.35
SOURCE_TURNS = 1.25
BAND_BOUNDARIES = (0.12, 0.3, 0.42, 0.62, 0.73, 0.88)  # as fractions of the arc length
_ARC_LENGTH_GRID_SIZE = 2001


def make_spirals(*, size: int, turns: float, data_seed: int) -> tuple[Domain, Domain]:
    """Sample `size` points on a spiral of `SOURCE_TURNS` turns (the source), and on one of `turns` (the target)."""
    rng = np.random.default_rng(data_seed)
    return _sample_spiral(rng, size, SOURCE_TURNS), _sample_spiral(rng, size, turns)


def _sample_spiral(rng: np.random.Generator, size: int, turns: float) -> Domain:
    """Sample an Archimedean spiral with one point in each of `size` equal intervals of its arc length."""

    def compute_points(t: np.ndarray) -> np.ndarray:
        return (INNER_RADIUS + (1 - INNER_RADIUS) * t) * np.exp(2j * np.pi * turns * t)

    grid = np.linspace(0, 1, _ARC_LENGTH_GRID_SIZE)
    arc_lengths = np.append(0, np.abs(np.diff(compute_points(grid))).cumsum())
    # The permutation keeps the row index from revealing which source node matches which target node.
    fractions = (rng.permutation(size) + rng.uniform(0.25, 0.75, size)) / size
    points = compute_points(np.interp(fractions * arc_lengths[-1], arc_lengths, grid))
    X = np.column_stack([points.real, points.imag])
    return Domain(X, np.digitize(fractions, BAND_BOUNDARIES) % 2, positions=X)


SPIRALS = DataSet(
    name="spirals",
    title="Spirals",
    description="Two classes alternate in seven bands along a loose spiral and a tight one. The target's edges join "
    "its turns, so its Fourier basis matches the source's only after they are pruned.",
    parameters=(
        size_option(300),
        make_float_option("turns", "Turns", "The number of turns of the target; the source has 1.25.", 3.0, 1.0, 5.0),
        DATA_SEED,
    ),
    settings={
        "n_neighbors": 16,
        "n_components": 12,
        "mu": 1.0,
        "alignment": "sign",
        "d_min": 3.0,
        "d_max": 6.0,
        "w_min": 0.1,
        "update": "gradual",
        "step": 0.005,
        "mu_s": 3.0,
        "mu_t": 3.0,
        "labels_per_class": 3,
        "seed": 1,
    },
    make=make_spirals,
)
