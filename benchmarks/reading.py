"""Wall-clock time of `read_task` on two 100,000-row CSV files, relative to `pandas.read_csv` on both.

`summarize_source`, which reads a single uploaded file, is compared with `pandas.read_csv` on that file.
"""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import measure_interleaved
from gda_core.io.reading import read_task, summarize_source

ROW_COUNT = 100_000


@dataclass(frozen=True)
class Case:
    """The content and the CSV dialect of a pair of tables. Each also has an identifier and a label column."""

    feature_count: int = 20
    decimals: int = 4  # 0 gives integer columns
    scale_ratio: float = 1  # of the last feature to the first; a large ratio makes read_task standardize them
    missing_fraction: float = 0
    text_values: tuple[str, ...] = ()  # of an additional categorical column
    unlabelled_fraction: float = 0  # of the target
    dialect: dict = field(default_factory=dict)


CASES = {
    "5 features": Case(feature_count=5),
    "20 features": Case(),
    "60 features": Case(feature_count=60),
    "15 decimals": Case(decimals=15),
    "integers": Case(decimals=0),
    "decimal commas": Case(dialect={"sep": ";", "decimal": ","}),
    "missing cells": Case(missing_fraction=0.001),
    "missing cells as NA": Case(missing_fraction=0.001, dialect={"na_rep": "NA"}),
    "a categorical column": Case(text_values=("north", "south", "east", "west")),
    "quoted text": Case(text_values=("Lyon, France", 'the "old" town', "Graz, Austria")),
    "mostly blank target labels": Case(unlabelled_fraction=0.99),
    "uneven scales": Case(scale_ratio=100),
}


def write_table(path: Path, case: Case, is_target: bool) -> None:
    rng = np.random.default_rng(int(is_target))
    values = rng.normal(size=(ROW_COUNT, case.feature_count)) * np.geomspace(1, case.scale_ratio, case.feature_count)
    frame = pd.DataFrame(values.round(case.decimals) if case.decimals else (100 * values).astype(int)).add_prefix("v")
    frame = frame.mask(rng.random(frame.shape) < case.missing_fraction)
    frame.insert(0, "id", [f"s{row}" for row in range(ROW_COUNT)])
    if case.text_values:
        frame["site"] = rng.choice(case.text_values, ROW_COUNT)
    frame["label"] = rng.choice(["cat", "dog", "hen"], ROW_COUNT)
    frame.loc[rng.random(ROW_COUNT) < case.unlabelled_fraction * is_target, "label"] = ""
    frame.to_csv(path, index=False, **case.dialect)


def measure_case(source: Path, target: Path, case: Case) -> list[float]:
    """Return the seconds of `read_task`, of `summarize_source`, and of pandas on `source` and on `target`."""
    dialect = {name: value for name, value in case.dialect.items() if name != "na_rep"}
    return measure_interleaved(
        lambda: read_task(source, target),
        lambda: summarize_source(source),
        lambda: pd.read_csv(source, **dialect),
        lambda: pd.read_csv(target, **dialect),
        repeats=3,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "source.csv"), Path(directory, "target.csv")
        for name, case in CASES.items():
            write_table(source, case, is_target=False)
            write_table(target, case, is_target=True)
            task_seconds, source_seconds, *pandas_seconds = measure_case(source, target, case)
            print(
                f"{name}: read_task {task_seconds:.2f} s, pandas {sum(pandas_seconds):.2f} s, "
                f"{task_seconds / sum(pandas_seconds):.1f}×; one file {source_seconds / pandas_seconds[0]:.1f}×"
            )


if __name__ == "__main__":
    main()
