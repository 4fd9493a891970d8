"""Conversion of a table of node attributes to the labels and features of a network."""

from dataclasses import replace

from gda_core.data import names
from gda_core.data.table import Table
from gda_core.errors import InputError
from gda_core.io.inference.columns import parse_table
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import ParsedDomain


def attach_attributes(
    network: ParsedDomain, table: Table, candidates: list[str], options: Options, source: ParsedDomain | None
) -> ParsedDomain:
    """Return `network` with features from the `candidates` that are not its labels. `table` has one row per node."""
    attributes = [name for name in candidates if name not in (network.label_name, network.truth_name)]
    network.columns = list(dict.fromkeys([*table.columns, *network.columns]))
    if not attributes:
        return network
    if options.use == "network" or network.graph is None or network.X is not None:
        network.notes.append(f"The attributes {names.format_names(attributes, 4)} are not used.")
        return network

    def resolve_names(selectors: tuple[str, ...]) -> tuple[str, ...]:
        resolved = (names.resolve_name(selector, list(table.columns)) for selector in selectors)
        return tuple(name for name in resolved if name in attributes)

    # The node identifiers come first, so that the first attribute is not mistaken for them.
    id_name = next(name for name in table.columns if name not in candidates)
    id_name = next(iter(resolve_names((options.id,) if options.id else ())), id_name)
    attribute_table = replace(
        table,
        columns={name: table.columns[name] for name in (id_name, *attributes)},
        has_header=True,
        index_columns=[],
        notes=[],
    )
    attribute_options = replace(
        options, id=id_name, truth=NO_COLUMN, keep=resolve_names(options.keep), ignore=resolve_names(options.ignore)
    )
    parsed = parse_table(attribute_table, attribute_options, source, True, require_features=False)
    if len(attribute_table.line_numbers) != network.n_rows:
        raise InputError("The node attributes contain a row of totals or a repeated header. Remove it.")
    return replace(
        parsed,
        kind="network",
        graph=network.graph,
        name=network.name,
        labels=network.labels,
        label_name=network.label_name,
        truth=network.truth,
        truth_name=network.truth_name,
        identifiers=network.identifiers | (parsed.identifiers if id_name in attributes else {}),
        columns=network.columns,
        excluded_columns=network.excluded_columns | parsed.excluded_columns,
        notes=network.notes + parsed.notes,
        n_ambiguous=network.n_ambiguous,
        applied_options=network.applied_options,
        required_columns=network.required_columns,
    )
