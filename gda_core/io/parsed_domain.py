"""The parsed data of one domain, before it is matched with the other domain."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gda_core.data.features import Features

PREVIEW_ROW_COUNT, PREVIEW_FEATURE_COUNT = 5, 6


class Column(NamedTuple):
    """The name, role and first cells of a column, for display."""

    name: str
    role: str  # identifier, label, truth or feature
    cells: list[str]


@dataclass
class ParsedDomain(Features):
    """A reader's output. `labels` and `truth` are the file's strings, empty where unknown, or None if absent."""

    kind: str  # table, arrays, images or network
    labels: list[str] | None = None
    truth: list[str] | None = None
    identifiers: dict[str, list[str]] = field(default_factory=dict)
    images: np.ndarray | None = None
    label_name: str | None = None
    truth_name: str | None = None
    transposed: bool = False  # whether the file stores samples as columns
    n_ambiguous: int = 0  # samples treated as unlabelled because they have several classes
    applied_options: set[str] = field(default_factory=set)  # the format-specific options that the reader used
    required_columns: set[str] = field(default_factory=set)  # entries of `columns` that `ignore` cannot remove

    @property
    def n_rows(self) -> int:
        return (self.X if self.graph is None else self.graph).shape[0]

    def make_preview(self) -> tuple[Column, ...]:
        """Return the first rows of the identifier, label, truth and leading feature columns."""
        text_columns = [(name, "identifier", cells) for name, cells in self.identifiers.items()]
        label_columns = ((self.label_name, "label", self.labels), (self.truth_name, "truth", self.truth))
        text_columns += [(name, role, cells) for name, role, cells in label_columns if name and cells]
        columns = [Column(name, role, cells[:PREVIEW_ROW_COUNT]) for name, role, cells in text_columns]
        if self.X is not None and self.images is None:
            block = self.X[:PREVIEW_ROW_COUNT, :PREVIEW_FEATURE_COUNT]
            for index, values in enumerate((block.toarray() if sparse.issparse(block) else block).T.tolist()):
                name = self.feature_names[index] if self.feature_names else str(index + 1)
                categories = self.categories.get(name)
                cells = [
                    "" if np.isnan(value) else categories[int(value)] if categories else f"{value:.6g}"
                    for value in values
                ]
                columns.append(Column(name, "feature", cells))
        return tuple(columns)

    def rename_columns(self, new_names: dict[str, str]) -> None:
        super().rename_columns(new_names)
        self.label_name = self.label_name and new_names.get(self.label_name, self.label_name)
        self.identifiers = {new_names.get(name, name): cells for name, cells in self.identifiers.items()}
