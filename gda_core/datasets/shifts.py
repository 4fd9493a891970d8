"""Gaussian classes in the plane whose target differs from the source by one chosen kind of shift."""

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DATA_SEED, DataSet, size_option
from gda_core.parameters import Parameter

SHIFT_KINDS = ("none", "covariate", "label", "feature", "new-class", "swapped")
CLASS_MEANS = np.array([[-1.5, 0.0], [1.5, 0.0], [0.0, 6.5]])
CLASS_SCALES = np.array([[0.8, 1.2], [0.8, 1.2], [0.6, 0.6]])
COVARIATE_OFFSET = np.array([0.0, 1.5])  # along the class boundary, so the rule stays the same
FEATURE_OFFSET = np.array([6.0, 0.0])
_TARGET_PROPORTIONS = {"label": (0.9, 0.1, 0), "new-class": (0.4, 0.4, 0.2)}
_SOURCE_PROPORTIONS = (0.5, 0.5, 0)


def make_shifts(*, size: int, kind: str, data_seed: int) -> tuple[Domain, Domain]:
    """Sample `size` points per domain, with the shift `kind` between them."""
    rng = np.random.default_rng(data_seed)

    def sample_points(proportions: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
        y = np.searchsorted(np.cumsum(proportions), (rng.permutation(size) + 0.5) / size)
        return CLASS_MEANS[y] + CLASS_SCALES[y] * rng.standard_normal((size, 2)), y

    X_source, y_source = sample_points(_SOURCE_PROPORTIONS)
    X, y = sample_points(_TARGET_PROPORTIONS.get(kind, _SOURCE_PROPORTIONS))
    X = X + {"covariate": COVARIATE_OFFSET, "feature": FEATURE_OFFSET}.get(kind, 0)
    return Domain(X_source, y_source, positions=X_source), Domain(X, 1 - y if kind == "swapped" else y, positions=X)


SHIFTS = DataSet(
    name="shifts",
    title="Kinds of shift",
    description="Two normal classes. The target moves along their boundary (covariate), has other class proportions "
    "(label), has an offset in one feature (feature), gains a class, or has its classes swapped.",
    parameters=(
        size_option(300),
        Parameter("kind", "Shift", "How the target differs from the source.", "label", str, choices=SHIFT_KINDS),
        DATA_SEED,
    ),
    settings={"method": "graph-adapter", "n_neighbors": 15, "labels_per_class": 3, "seed": 0},
    make=make_shifts,
    has_common_axes=True,
)
