"""Built-in data sets: pairs of a source and a target domain, with tuned method settings."""

from functools import lru_cache
from typing import Any

from gda_core.data.task import Task
from gda_core.datasets.coil20 import COIL20, download_coil20
from gda_core.datasets.dataset import DataSet, DownloadError, DownloadNeeded
from gda_core.datasets.digits import DIGITS
from gda_core.datasets.drawn import DRAWN
from gda_core.datasets.manifolds import BANDS, MANIFOLDS, ManifoldPair, sample_manifolds
from gda_core.datasets.points import GAUSSIANS, MOONS
from gda_core.datasets.regression import WAVES
from gda_core.datasets.shifts import SHIFTS
from gda_core.datasets.spirals import SPIRALS
from gda_core.datasets.turntable import TURNTABLE
from gda_core.errors import InputError

__all__ = [
    "DATASETS",
    "DEFAULT_DATASET",
    "DataSet",
    "DownloadError",
    "DownloadNeeded",
    "ManifoldPair",
    "download_coil20",
    "load_dataset",
    "sample_manifolds",
]

DATASETS = {
    dataset.name: dataset
    for dataset in (SPIRALS, TURNTABLE, GAUSSIANS, MOONS, MANIFOLDS, BANDS, DIGITS, SHIFTS, COIL20, DRAWN)
}
REGRESSION_DATASETS = {WAVES.name: WAVES}
"""The data sets with real-valued labels."""
DEFAULT_DATASET = SPIRALS.name


def get_dataset(name: str) -> DataSet:
    """Return the data set `name`, or raise an `InputError` that lists the valid names."""
    if name not in (datasets := DATASETS | REGRESSION_DATASETS):
        raise InputError(f"There is no data set named {name!r}. Choose from {', '.join(datasets)}.")
    return datasets[name]


def load_dataset(name: str, **options: Any) -> Task:
    """Load a built-in data set as a task.

    The four most recent tasks are cached, with their graphs and Fourier bases. Nothing is downloaded.

    Parameters
    ----------
    name : {"spirals", "turntable", "gaussians", "moons", "manifolds", "bands", "digits", "shifts", "coil20", "drawn"}
        The data set, or "waves", which has real-valued labels.
    **options : dict
        Values of the options in ``DATASETS[name].parameters``, such as `size` and `data_seed`.

    Returns
    -------
    Task
        A fully labelled source, an unlabelled target, the target's true classes and the tuned `settings`.

    Raises
    ------
    DownloadNeeded
        If the data set's file is not on this computer.
    InputError
        If `name` or an option is invalid.

    Examples
    --------
    >>> task = load_dataset("moons", size=100).reveal(3, seed=0)
    >>> int(task.target.known.sum())
    6
    """
    dataset = get_dataset(name)
    validated_options = dataset.validate_options(options)
    if dataset.missing is not None and (message := dataset.missing()):
        raise DownloadNeeded(message)
    return _build_task(name, tuple(validated_options.items()))


@lru_cache(maxsize=4)
def _build_task(name: str, options: tuple[tuple[str, Any], ...]) -> Task:
    dataset = get_dataset(name)
    source, target = dataset.make(**dict(options))
    return Task(name, source, target.with_labels(None), truth=target.y, settings=dict(dataset.settings))
