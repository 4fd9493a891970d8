import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gda_core.methods.adapter.sampling import sample_balanced_rows


@settings(derandomize=True, max_examples=40, deadline=None)
@given(sizes=st.lists(st.integers(0, 200), min_size=1, max_size=6).filter(any), max_rows=st.integers(1, 500))
def test_only_the_largest_classes_are_thinned(sizes, max_rows):
    classes = np.repeat(np.arange(len(sizes)), sizes)
    rows = sample_balanced_rows(np.random.default_rng(0).random((len(classes), 2)), classes, max_rows)
    counts = np.bincount(classes[rows], minlength=len(sizes))
    assert len(set(rows)) == len(rows)
    assert min(max_rows, len(classes)) <= len(rows) < max_rows + len(sizes)
    np.testing.assert_array_equal(counts, np.minimum(sizes, counts.max()))
