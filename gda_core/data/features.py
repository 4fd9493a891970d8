"""The numeric features of one domain, before they are matched, imputed, encoded and scaled."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gda_core.data import names


@dataclass(kw_only=True)
class Features:
    """A feature matrix with its column names. NaN is a missing value; a categorical column holds integer codes."""

    X: Any = None
    graph: Any = None  # with a graph, a domain needs no features
    name: str = ""  # of the file or the domain, for messages
    is_table: bool = False  # whether the columns are separate variables, which may differ in type and unit
    has_names: bool = True  # False if `feature_names` only number the columns of a table with no header
    columns: list[str] = field(default_factory=list)  # every column or array of the input
    input_names: list[str] | None = None  # the columns of a table, without its index and labels
    feature_names: list[str] | None = None  # the column names of X
    categories: dict[str, list[str]] = field(default_factory=dict)  # column name -> the value of each code
    excluded_columns: dict[str, str] = field(default_factory=dict)  # column name -> reason for exclusion
    notes: list[str] = field(default_factory=list)

    def exclude_features(self, reasons: dict[str, str]) -> None:
        """Drop the features that are keys of `reasons`, and record the reasons."""
        self.excluded_columns |= reasons
        self.select_features([name for name in self.feature_names or () if name not in reasons])

    def select_features(self, feature_names: list[str]) -> None:
        """Keep only the columns `feature_names`, in that order."""
        if self.feature_names is not None and feature_names != self.feature_names:
            indices = {name: index for index, name in enumerate(self.feature_names)}
            self.X, self.feature_names = self.X[:, [indices[name] for name in feature_names]], feature_names
            self.categories = {name: self.categories[name] for name in feature_names if name in self.categories}
            if not feature_names and self.graph is not None:
                self.X = self.feature_names = None

    def rename_columns(self, new_names: dict[str, str]) -> None:
        """Rename the columns that are keys of `new_names`."""

        def rename(column_names: list[str]) -> list[str]:
            return [new_names.get(name, name) for name in column_names]

        self.columns = rename(self.columns)
        self.input_names = self.input_names and rename(self.input_names)
        self.feature_names = self.feature_names and rename(self.feature_names)
        self.categories = {new_names.get(name, name): values for name, values in self.categories.items()}
        self.excluded_columns = {new_names.get(name, name): reason for name, reason in self.excluded_columns.items()}
        self.has_names = True

    def get_columns(self) -> dict[str, np.ndarray]:
        """Return the columns of a table by name. Other data has no columns with a role of their own."""
        return (
            dict(zip(self.feature_names or (), self.X.T, strict=True)) if self.is_table and self.feature_names else {}
        )

    def describe_columns(self) -> dict[str, str]:
        """Return the columns that are excluded, imputed and encoded, under those headings."""
        columns_by_reason: dict[str, list[str]] = {}
        for name, reason in self.excluded_columns.items():
            columns_by_reason.setdefault(reason, []).append(name)
        missing_counts = self.count_missing_values()
        descriptions = {
            "excluded": "; ".join(
                f"{names.format_names(columns, 5)} ({reason})" for reason, columns in columns_by_reason.items()
            ),
            "imputed": f"{sum(missing_counts.values()):,} missing values, in {_format_counts(missing_counts)}"
            * bool(missing_counts),
            "encoded": _format_counts({name: len(values) for name, values in self.categories.items()}, " categories"),
        }
        return {heading: text for heading, text in descriptions.items() if text}

    def count_missing_values(self) -> dict[str, int]:
        """Return the number of missing values in each named column that has any."""
        if not self.feature_names or not isinstance(self.X, np.ndarray):
            return {}
        counts = count_missing_by_column(self.X).tolist()
        return {name: count for name, count in zip(self.feature_names, counts, strict=True) if count}


def count_missing_by_column(X: np.ndarray) -> np.ndarray:
    """Return the number of NaN values in each column of `X`."""
    # Without an axis, count_nonzero is ten times faster than a sum of Booleans.
    return np.array([np.count_nonzero(column) for column in np.isnan(X).T], int)


def _format_counts(counts: dict[str, int], unit: str = "", max_count: int = 12) -> str:
    entries = [f"{names.format_names([name])} ({count:,}{unit})" for name, count in list(counts.items())[:max_count]]
    return ", ".join(entries) + f" and {len(counts) - max_count:,} more" * (len(counts) > max_count)
