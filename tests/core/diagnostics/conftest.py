import pytest

from gda_core import SDADAGL
from gda_core.datasets import load_dataset


@pytest.fixture(scope="session")
def fitted_model():
    task = load_dataset("moons", size=120).reveal(3, seed=0)
    return SDADAGL(n_components=5, max_iter=4).fit(task.target, source=task.source)
