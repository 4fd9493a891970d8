"""A smooth real label function on the pair of manifolds of Vural's error bound."""

from dataclasses import replace
from typing import Any

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import size_option
from gda_core.datasets.manifolds import MANIFOLDS, sample_manifolds


def compute_wave(parameters: np.ndarray) -> np.ndarray:
    """Evaluate f(γ) = cos 2πγ₁ + ½ cos πγ₁ at the rows γ of `parameters`."""
    return np.cos(np.pi * parameters[:, :1] * (1, 2)) @ (0.5, 1.0)


def make_waves(**options: Any) -> tuple[Domain, Domain]:
    """Return the source and target of `sample_manifolds`, labelled by `compute_wave`."""
    pair = sample_manifolds(**options)
    return (
        pair.source.with_labels(compute_wave(pair.source_parameters), continuous=True),
        pair.target.with_labels(compute_wave(pair.target_parameters), continuous=True),
    )


WAVES = replace(
    MANIFOLDS,
    name="waves",
    title="Waves (real-valued)",
    description="A smooth real function on the two manifolds: the setting of the error bound, with no classes.",
    settings={"n_neighbors": 20, "n_components": 5, "labels_per_class": 6, "seed": 0},
    parameters=(size_option(1000), *MANIFOLDS.parameters[1:]),
    make=make_waves,
)
