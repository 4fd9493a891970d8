"""Pairs of manifolds over one parameter space: the setting of Vural's error bound (§3.2), and the bands."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DATA_SEED, DataSet, make_float_option, size_option
from gda_core.parameters import Parameter

SHEET_WIDTH = 0.4
SOURCE_BEND = 90.0
BAND_BOUNDARIES = (0.09, 0.27, 0.38, 0.58, 0.71, 0.86)

DIMENSION = Parameter(
    name="dimension",
    label="Dimension",
    help="The intrinsic dimension d: 1 for a curve, 2 for a sheet.",
    default=2,
    kind=int,
    low=1,
    high=2,
    slider=(1, 2),
)


@dataclass(frozen=True)
class ManifoldPair:
    """Samples xᵢˢ = gˢ(γᵢˢ) and xᵢᵗ = gᵗ(γᵢᵗ) of two manifolds, with the exact constants of gˢ and gᵗ.

    The notation is that of Vural (arXiv:1812.06944), section 3.2. Source row i is matched with target row i: their
    parameters γ are close.

    Parameters
    ----------
    source, target : Domain
        The fully labelled samples, with features of shape (size, 3).
    source_parameters, target_parameters : ndarray of shape (size, dimension)
        The parameters γˢ and γᵗ.
    source_lipschitz, target_lipschitz : float
        The Lipschitz constants M_s of gˢ and M_t of gᵗ.
    ratio_low, ratio_high : float
        The bounds A_l and A_u on ‖gᵗ(γ₁) − gᵗ(γ₂)‖ / ‖gˢ(γ₁) − gˢ(γ₂)‖.

    Attributes
    ----------
    dimension : int
        The intrinsic dimension d.
    distortion : float
        A = max(|1 − A_l|, |A_u − 1|).

    Examples
    --------
    >>> sample_manifolds(bend=90, stretch=1.5).distortion
    0.5
    """

    source: Domain
    target: Domain
    source_parameters: np.ndarray
    target_parameters: np.ndarray
    source_lipschitz: float
    target_lipschitz: float
    ratio_low: float
    ratio_high: float

    @property
    def dimension(self) -> int:
        """The intrinsic dimension d."""
        return self.source_parameters.shape[1]

    @property
    def distortion(self) -> float:
        """A = max(|1 − A_l|, |A_u − 1|)."""
        return max(abs(1 - self.ratio_low), abs(self.ratio_high - 1))


def sample_manifolds(**options: Any) -> ManifoldPair:
    """Sample the "manifolds" data set, fully labelled and with its geometric constants.

    The parameter space Γ is [0, 1], or the rectangle [0, 1] × [0, 0.4]. gˢ bends it isometrically through 90°.
    gᵗ bends it through `bend` degrees and scales it by `stretch`.

    Parameters
    ----------
    **options : dict
        The options of ``load_dataset("manifolds")``, which has the same points. The defaults are ``size=300``,
        ``dimension=2``, ``bend=200``, ``stretch=1``, ``sampling="independent"`` and ``data_seed=0``.

    Returns
    -------
    ManifoldPair
        The two samples, their parameters and their constants.

    Examples
    --------
    >>> pair = sample_manifolds(size=50, dimension=1)
    >>> pair.target.X.shape, pair.target_parameters.shape
    ((50, 3), (50, 1))
    """
    return _sample_manifolds(**MANIFOLDS.validate_options(options))


def _sample_manifolds(
    *, size: int, dimension: int, bend: float, stretch: float, sampling: str, data_seed: int
) -> ManifoldPair:
    rng = np.random.default_rng(data_seed)
    extent = np.array([1.0, SHEET_WIDTH])[:dimension]
    source = _sort_by_median_splits(extent * rng.random((size, dimension)))
    target = source if sampling == "shared" else _sort_by_median_splits(extent * rng.random((size, dimension)))
    # The ratio of two chords is monotone in the arc between the ends, so it is extreme for the shortest and longest.
    chord_ratio = float(np.sinc(bend / 360) / np.sinc(SOURCE_BEND / 360))
    return ManifoldPair(
        source=_embed_on_cylinder(source, SOURCE_BEND, 1.0),
        target=_embed_on_cylinder(target, bend, stretch),
        source_parameters=source,
        target_parameters=target,
        source_lipschitz=1.0,
        target_lipschitz=stretch,
        ratio_low=stretch * min(1.0, chord_ratio),
        ratio_high=stretch * max(1.0, chord_ratio),
    )


def _sort_by_median_splits(points: np.ndarray) -> np.ndarray:
    """Sort `points` by recursive median splits (k-d tree order), so that equal ranks in two samples are close."""
    n, dimension = points.shape
    cell_index = np.zeros(n, dtype=int)
    for level in range(n.bit_length()):
        points = points[np.lexsort((points[:, level % dimension], cell_index))]
        start, end = np.searchsorted(cell_index, cell_index), np.searchsorted(cell_index, cell_index, side="right")
        cell_index = 2 * cell_index + (2 * np.arange(n) >= start + end)
    return points


def _embed_on_cylinder(parameters: np.ndarray, degrees: float, scale: float) -> Domain:
    """Map `parameters` onto a cylinder segment that spans `degrees`, multiplied by `scale`."""
    longitudinal = parameters[:, 0] - 0.5
    transverse = parameters[:, 1] if parameters.shape[1] == 2 else np.zeros_like(longitudinal)
    bend = np.radians(degrees)
    points = scale * np.column_stack(
        [np.sin(bend * longitudinal) / bend, np.cos(bend * longitudinal) / bend, transverse]
    )
    classes = np.digitize(parameters[:, 0] + 0.06 * np.sin(2 * np.pi * transverse / SHEET_WIDTH), (0.3, 0.62))
    return Domain(points, classes, positions=parameters if parameters.shape[1] == 2 else points[:, :2])


def make_manifolds(**options: Any) -> tuple[Domain, Domain]:
    """Return the source and target of `sample_manifolds` for validated `options`."""
    pair = _sample_manifolds(**options)
    return pair.source, pair.target


def make_bands(*, size: int, data_seed: int) -> tuple[Domain, Domain]:
    """Sample two classes in seven uneven bands, along an arc in R² (the source) and a helix in R³ (the target)."""
    rng = np.random.default_rng(data_seed)
    # Jittered sampling, one point per interval, gives uniform coverage without tied neighbour distances.
    arc_parameter, helix_parameter = ((rng.permutation(size) + rng.uniform(0.25, 0.75, size)) / size for _ in range(2))
    arc_angle, helix_angle = 1.5 * np.pi * (0.5 - arc_parameter), 4 * np.pi * helix_parameter
    arc = np.column_stack([np.sin(arc_angle), np.cos(arc_angle)])
    helix = np.column_stack([np.cos(helix_angle), np.sin(helix_angle), 2.5 * helix_parameter])
    helix_projection = np.column_stack([helix[:, 0], 0.45 * helix[:, 1] + 0.9 * helix[:, 2]])
    return (
        Domain(arc, np.digitize(arc_parameter, BAND_BOUNDARIES) % 2, positions=arc),
        Domain(helix, np.digitize(helix_parameter, BAND_BOUNDARIES) % 2, positions=helix_projection),
    )


MANIFOLDS = DataSet(
    name="manifolds",
    title="Two manifolds",
    description="One sheet or curve with three classes, rolled up in two ways. Its geometry is known exactly, "
    "so every term of the error bound can be evaluated. A sheet is drawn unrolled.",
    parameters=(
        size_option(300),
        DIMENSION,
        make_float_option(
            "bend", "Bend", "The angle the target is rolled through; the source's is 90°.", 200.0, 10.0, 330.0
        ),
        make_float_option("stretch", "Stretch", "The target's scale relative to the source's.", 1.0, 0.5, 2.0),
        Parameter(
            name="sampling",
            label="Sampling",
            help="Whether each domain draws its own parameter values, or both use the same ones.",
            default="independent",
            kind=str,
            choices=("independent", "shared"),
        ),
        DATA_SEED,
    ),
    settings={
        "n_neighbors": 12,
        "n_components": 5,
        "alignment": "sign",
        "mu_s": 0.1,
        "mu_t": 0.1,
        "adaptive_bounds": False,
        "labels_per_class": 2,
        "seed": 0,
    },
    make=make_manifolds,
)

BANDS = DataSet(
    name="bands",
    title="Bands",
    description="Two classes alternate in seven uneven bands, along an arc and along a helix. The domains share no "
    "features and some bands hold no label, so only the source's spectrum can fill them in.",
    parameters=(size_option(400), DATA_SEED),
    settings={
        "n_components": 12,
        "mu": 1.0,
        "alignment": "sign",
        "mu_s": 1.0,
        "mu_t": 1.0,
        "adaptive_bounds": False,
        "labels_per_class": 2,
        "seed": 0,
    },
    make=make_bands,
)
