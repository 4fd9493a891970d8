"""A summary of how one domain was parsed, for the user to verify."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gda_core.data import names
from gda_core.data.domain import Domain
from gda_core.data.labels import count_labels
from gda_core.io.parsed_domain import Column, ParsedDomain


@dataclass(frozen=True)
class Summary:
    """`fields` maps headings to short descriptions; `preview` holds the first rows of the first columns."""

    role: str
    name: str
    fields: Mapping[str, str]
    notes: tuple[str, ...]
    preview: tuple[Column, ...]
    columns: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"{heading + ':':<13}{fact}" for heading, fact in self.fields.items()]
        return "\n  ".join(
            [self.role if self.name == self.role.lower() else f"{self.role}: {self.name}", *lines, *self.notes]
        )


def summarize_domain(title: str, parsed: ParsedDomain, domain: Domain) -> Summary:
    """Summarize the `parsed` file and the `domain` that was built from it, under the heading `title`."""
    class_counts = count_labels(domain.y[domain.known])
    fields = {"rows": f"{domain.n_nodes:,}"}
    if domain.graph is not None:
        fields = {"nodes": f"{domain.n_nodes:,}", "edges": f"{domain.graph.n_edges:,}"}
    if parsed.X is not None:
        feature_list = f" ({names.format_names(parsed.feature_names, 6)})" if parsed.feature_names else ""
        fields["features"] = f"{parsed.X.shape[1]:,}{feature_list}"
    labelled_count = class_counts.total()
    fields["labels"] = f"'{parsed.label_name}': {labelled_count:,} known, {domain.n_nodes - labelled_count:,} unknown"
    if parsed.labels is None:
        fields["labels"] = "none"
    if class_counts and domain.is_continuous:
        fields["values"] = f"real, from {min(class_counts):g} to {max(class_counts):g}"
    elif class_counts:
        class_entries = [
            f"{names.format_names([name])} × {count:,}" for name, count in sorted(class_counts.items())[:10]
        ]
        fields["classes"] = f"{len(class_counts):,} ({', '.join(class_entries)}{', …' * (len(class_counts) > 10)})"
    if parsed.truth_name:
        fields["truth"] = f"'{parsed.truth_name}', for scoring only"
    if parsed.identifiers:
        fields["identifiers"] = names.format_names(parsed.identifiers)
    excluded_columns = {
        name: reason for name, reason in parsed.excluded_columns.items() if name not in parsed.identifiers
    }
    fields |= replace(parsed, excluded_columns=excluded_columns).describe_columns()
    return Summary(title, parsed.name, fields, tuple(parsed.notes), parsed.make_preview(), tuple(parsed.columns))
