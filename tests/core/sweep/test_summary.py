"""Confidence intervals and CSV export."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from gda_core.sweep import Sweep, format_table_csv, summarize


def test_interval_equals_students_t_interval():
    errors = [0.3, 0.35, 0.42, 0.31, np.nan]
    table = pd.DataFrame({"method": ["a"] * 5 + ["b"], "draw": 0, "error": [*errors, 0.5]})
    a, b = summarize(table).itertuples()
    assert (a.low, a.high) == pytest.approx(scipy.stats.ttest_1samp(errors[:4], 0).confidence_interval())
    assert (a.mean, a.draws, b.mean) == (pytest.approx(0.345), 4, 0.5) and np.isnan(b.low)


def test_csv_escapes_a_formula_in_a_method_label(moons):
    assert format_table_csv(Sweep(moons, {"=1+1": "sda"}, draws=1).run()).splitlines()[1].startswith(b"'=1+1,0,0,6,")
