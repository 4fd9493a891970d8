"""The sampling density experiment, which tests whether the error and the eigenvalue gap decay as N^(−1/d)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gda_core.data.task import Task
from gda_core.datasets.manifolds import MANIFOLDS, sample_manifolds
from gda_core.registry import FIXED_GRAPH_METHOD, make_method
from gda_core.theory.eigenvalues import lemma2, shared_kernel_graphs
from gda_core.theory.layers import find_layers

DEFAULT_SIZES = (100, 200, 400, 800, 1600, 3200)
DEFAULT_DRAW_COUNT = 5


class DensitySample(NamedTuple):
    """The measurements on one random sample, as yielded by `sampling_density`.

    The fields after `error` describe the initial graphs.

    Parameters
    ----------
    size : int
        N, the number of points per domain.
    error : float
        The method's error rate on the unlabelled target nodes.
    eigenvalue_gap : float
        The measured eigenvalue gap δ of Lemma 2.
    rho_max : float
        The bound ρ_max of Lemma 2.
    weight_gap : float
        Δ_W, the bound on the difference between corresponding edge weights.
    overlap : float
        The mean of βᵢˢ, the fraction of a node's edges that are in both graphs.
    log10_kappa : float
        The base-10 logarithm of the error growth factor κ.

    Examples
    --------
    >>> sample = next(sampling_density(sizes=[100]))
    >>> sample.size, sample.eigenvalue_gap <= sample.rho_max
    (100, True)
    """

    size: int
    error: float
    eigenvalue_gap: float
    rho_max: float
    weight_gap: float
    overlap: float
    log10_kappa: float


def sampling_density(
    sizes: Iterable[int] = DEFAULT_SIZES,
    draws: int = DEFAULT_DRAW_COUNT,
    method: str = FIXED_GRAPH_METHOD,
    settings: Mapping[str, Any] = MANIFOLDS.settings,
    **options: Any,
) -> Iterator[DensitySample]:
    """Measure the error and the terms of the bound on generated manifolds of increasing size.

    K, R, the kernel φ and the number of labels stay fixed while N increases.

    Parameters
    ----------
    sizes : iterable of int, default=(100, 200, 400, 800, 1600, 3200)
        The values of N, the number of points per domain.
    draws : int, default=5
        The number of random samples per size.
    method : str, default=FIXED_GRAPH_METHOD
        The registered name of the method whose error is measured. The default is SDA.
    settings : mapping of str to object, default=MANIFOLDS.settings
        Overrides of the "manifolds" data set's settings.
    **options : dict
        Keyword arguments for `gda_core.datasets.sample_manifolds`, such as `dimension` and `sampling`.

    Yields
    ------
    sample : DensitySample
        One result per size and draw.

    Examples
    --------
    >>> [sample.size for sample in sampling_density(sizes=[100, 200], draws=1)]
    [100, 200]
    """
    settings = {**MANIFOLDS.settings, **settings}
    for size in sizes:
        for draw in range(draws):
            pair = sample_manifolds(**{**options, "size": size, "data_seed": draw})
            task = Task(MANIFOLDS.name, pair.source, pair.target, truth=pair.target.y)
            task = task.reveal(settings["labels_per_class"], draw)
            model = make_method(method, **settings).fit(task.target, source=task.source)
            graphs = shared_kernel_graphs(pair, settings["n_neighbors"])
            bound = lemma2(graphs, settings["n_components"] or len(model.classes_))
            error = task.error(model.transduction_)
            yield DensitySample(
                size=size,
                error=np.nan if error is None else error,
                eigenvalue_gap=float(bound.gaps.max()),
                rho_max=float(bound.node_bounds.max()),
                weight_gap=bound.weight_gap,
                overlap=float(bound.source_overlap.mean()),
                log10_kappa=find_layers(graphs.target, task.target.known).log10_kappa,
            )


def density_summary(samples: Sequence[DensitySample]) -> dict[str, np.ndarray]:
    """Average the samples of each size.

    Parameters
    ----------
    samples : sequence of DensitySample
        The results of `sampling_density`.

    Returns
    -------
    means : dict of str to ndarray of shape (n_sizes,)
        The mean of each field of `DensitySample`, in ascending order of size.

    Examples
    --------
    >>> density_summary(list(sampling_density(sizes=[100], draws=2)))["size"]
    array([100.])
    """
    table = np.array(samples, dtype=float)
    means = np.array([table[table[:, 0] == size].mean(axis=0) for size in np.unique(table[:, 0])])
    return dict(zip(DensitySample._fields, means.T, strict=True))


def decay_exponent(sizes: np.ndarray, values: np.ndarray) -> float | None:
    """Fit the exponent s of a power law N^s, by least squares on logarithmic axes. The paper predicts −1/d.

    Parameters
    ----------
    sizes : ndarray of shape (n_sizes,)
        The values of N.
    values : ndarray of shape (n_sizes,)
        The measurement at each size. Values that are not positive are ignored.

    Returns
    -------
    exponent : float or None
        The exponent s, or None if fewer than two values are positive.

    Examples
    --------
    >>> round(decay_exponent(np.array([100, 400]), np.array([3.0, 1.5])), 6)
    -0.5
    """
    positive = values > 0
    return float(np.polyfit(np.log(sizes[positive]), np.log(values[positive]), 1)[0]) if positive.sum() > 1 else None


def predicted_decay(sizes: np.ndarray, first_value: float, dimension: int) -> np.ndarray:
    """Compute the predicted power law N^(−1/d).

    Parameters
    ----------
    sizes : ndarray of shape (n_sizes,)
        The values of N.
    first_value : float
        The value at ``sizes[0]``.
    dimension : int
        The intrinsic dimension d of the manifolds.

    Returns
    -------
    values : ndarray of shape (n_sizes,)
        The predicted value at each size.

    Examples
    --------
    >>> predicted_decay(np.array([100, 400]), 3.0, dimension=2)
    array([3. , 1.5])
    """
    return first_value * (sizes / sizes[0]) ** (-1 / dimension)
