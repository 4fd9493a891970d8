"""Sampling of target labels and nodes."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core import Domain, Task
from gda_core.sweep.draws import reveal_fraction, thin_target


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "b", "c", None]), min_size=4, max_size=60), st.floats(0.01, 0.5), st.integers(0, 99)
)
def test_fractions_are_stratified_and_nested(truth, fraction, seed):
    domain = Domain(np.arange(len(truth) + 1.0)[:, None])
    task = Task("t", domain, domain, ["a", *truth])
    few, many = (reveal_fraction(task, sample_fraction, seed).target for sample_fraction in (fraction, 0.9))
    assert (few.known <= many.known).all() and (few.y == task.truth)[few.known].all()
    for name in set(task.truth) - {None}:
        assert (few.y == name).sum() == max(1, round(fraction * (task.truth == name).sum()))
    small, large = (thin_target(task, sample_fraction, seed) for sample_fraction in (fraction, 0.9))
    rows = small.target.X[:, 0].astype(int)
    assert len(rows) == max(2, round(fraction * domain.n_nodes)) and set(rows) <= set(large.target.X[:, 0])
    assert [value if isinstance(value, str) else None for value in small.truth] == task.truth[rows].tolist()
