import pytest

from gda_core import Task, load_dataset
from gda_core.baselines import PoissonLearning


@pytest.fixture
def spy_class():
    """An estimator class that records the target labels of each fit, and raises if n_neighbors is 7."""

    class Spy(PoissonLearning):
        target_labels = []  # noqa: RUF012

        def _solve(self, problem):
            Spy.target_labels.append(problem.target.y.copy())
            if self.n_neighbors == 7:
                raise ZeroDivisionError("seven")
            return super()._solve(problem)

    return Spy


@pytest.fixture
def moons():
    """A task of 60 nodes per domain, with empty caches and no tuned settings."""
    task = load_dataset("moons", size=60)
    return Task("custom", task.source.take(slice(None)), task.target.take(slice(None)), task.truth)
