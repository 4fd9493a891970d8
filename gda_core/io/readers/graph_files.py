"""Reader for graphs with node attributes: NetworkX objects, GraphML and GML."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from gda_core.data import names
from gda_core.data.table import Table, format_cell, make_table_from_frame
from gda_core.errors import InputError
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors
from gda_core.io.options import Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.extras import import_extra
from gda_core.io.readers.label_columns import select_label_columns
from gda_core.io.readers.networks import WEIGHT_NAMES
from gda_core.io.readers.node_attributes import attach_attributes

GRAPH_SUFFIXES = (".graphml", ".gml")
_NODE_COLUMN = "node"
_GEPHI_STYLE_NAMES = {"r", "g", "b", "x", "y", "z", "size"}  # colours often encode the class


def load_graph(file: File, encoding: str | None) -> Any:
    """Load the GraphML or GML `file` as a NetworkX graph, which is cached and must not be modified."""
    networkx = import_extra("networkx", "graphs", f"A {file.suffix} file")
    load = _load_graphml if file.suffix == ".graphml" else _load_gml
    with convert_parser_errors("a GraphML file" if file.suffix == ".graphml" else "a GML file"):
        return file.get_or_parse(encoding, lambda: load(networkx, file, encoding))


def _check_element_counts(content: bytes, template: bytes) -> None:
    """Check the node and edge counts, which NetworkX stores at several hundred bytes each."""
    for element, limit in ((b"node", limits.ROWS), (b"edge", limits.EDGES)):
        if content.count(element) > limit.maximum:
            limit.check(sum(1 for _ in re.finditer(template % element, content)))


def _load_graphml(networkx: Any, file: File, encoding: str | None) -> Any:
    _check_element_counts(file.content, rb"<(\w+:)?%b[\s/>]")
    graph = networkx.read_graphml(file.open_stream(), force_multigraph=True)
    if len(re.findall(rb"<graph[\s>]", file.content)) > 1:  # NetworkX would return only the first
        raise InputError("The file has several graphs or nested graphs; expected one.")
    for defaults, items in (("node_default", graph.nodes(data=True)), ("edge_default", graph.edges(data=True))):
        for *_, attributes in items if graph.graph.get(defaults) else ():
            attributes.update(graph.graph[defaults] | attributes)
    return graph


def _load_gml(networkx: Any, file: File, encoding: str | None) -> Any:
    _check_element_counts(file.content, rb"\b%b\s*\[")
    # NetworkX rejects repeated edges, which many published files have, unless the file declares a multigraph.
    text = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", file.decode_text(encoding), count=1)
    graph = networkx.parse_gml(text, label=None)
    labels = {node: format_cell(label) for node, label in graph.nodes(data="label") if label is not None}
    if len(set(labels.values())) == len(graph):  # in GML, label is the node's name
        graph = networkx.relabel_nodes(graph, labels)
        for _, attributes in graph.nodes(data=True):
            del attributes["label"]
    return graph


def make_attribute_table(graph: Any) -> Table:
    """Return the node names of `graph`, and one column for each node attribute or entry of a vector attribute."""
    import pandas as pd

    keys = dict.fromkeys(key for _, attributes in graph.nodes(data=True) for key in attributes)
    limits.check_shape(len(graph), len(keys))
    columns: dict[str, Any] = {_NODE_COLUMN: list(map(format_cell, graph))}
    for key in keys:
        values = [value for _, value in graph.nodes(data=key)]
        title = f"{key} (attribute)" if str(key) in columns else str(key)
        present = [value for value in values if value is not None]
        if present and all(isinstance(value, list | tuple | np.ndarray) and np.ndim(value) == 1 for value in present):
            limits.check_shape(len(graph), len(columns) + max(map(len, present)))
            entries = pd.DataFrame([[] if value is None else list(value) for value in values])
            columns |= {f"{title}[{index}]": column for index, column in entries.items()}
        elif not any(isinstance(value, dict) for value in present):  # such as GML's graphics
            columns[title] = pd.Series(values, dtype=object).infer_objects()
    # A mostly unique label is a display name, as in Gephi, and not a class.
    for title in [
        title for title in columns if title.lower() == "label" and columns[title].nunique() > max(2, 0.9 * len(graph))
    ]:
        columns[f"{title} name"] = columns.pop(title)
    return make_table_from_frame(pd.DataFrame(columns))


def parse_graph(graph: Any, options: Options, source: ParsedDomain | None, has_separate_labels: bool) -> ParsedDomain:
    """Convert the NetworkX `graph` to an adjacency matrix with node identifiers, labels and features."""
    limits.ROWS.check(len(graph))
    limits.EDGES.check(graph.number_of_edges())
    table = make_attribute_table(graph)
    parsed = ParsedDomain("network", identifiers={"node": table.get_strings(_NODE_COLUMN)})
    _parse_edges(parsed, graph, options)
    candidates = [name for name in table.columns if name != _NODE_COLUMN]
    if {"r", "g", "b", "size"} <= set(candidates):
        parsed.excluded_columns |= {
            name: "drawing style" for name in candidates if name in _GEPHI_STYLE_NAMES - set(options.keep)
        }
    candidates = [name for name in candidates if name not in parsed.excluded_columns]
    if not has_separate_labels:
        repeating = [name for name in candidates if 2 * len(table.columns[name].unique()) <= len(graph)]
        default_label = repeating[0] if len(repeating) == 1 else None
        select_label_columns(parsed, table, candidates, options, source, default_label)
    return attach_attributes(parsed, table, candidates, options, source)


def _parse_edges(parsed: ParsedDomain, graph: Any, options: Options) -> None:
    """Set the adjacency matrix of `parsed`. Parallel edges stay separate entries, since NetworkX would sum them."""
    keys = {str(key): key for *_, attributes in graph.edges(data=True) for key in attributes}
    weight_names = [*options.keep, "weight", *(name for name in keys if names.make_name_key(name) in WEIGHT_NAMES)]
    weight_name = next((name for name in weight_names if name in keys and name not in options.ignore), None)
    indices = {node: index for index, node in enumerate(graph)}
    edges = [
        (indices[start], indices[end], attributes.get(keys[weight_name], 1) if weight_name else 1)
        for start, end, attributes in graph.edges(data=True)
    ]
    try:
        i, j, weights = np.array(edges, float).reshape(-1, 3).T
    except (TypeError, ValueError) as error:
        raise InputError(f"The edge attribute '{weight_name}' must be a number: {error}") from error
    parsed.graph = sparse.coo_array((weights, (i.astype(int), j.astype(int))), shape=(len(graph), len(graph)))
    parsed.columns = list(keys)
    if weight_name:
        parsed.notes.append(f"The edge attribute '{weight_name}' holds the weights; larger means more similar.")
    if unused := [name for name in keys if name not in (weight_name, "id")]:
        parsed.notes.append(f"The edge attributes {names.format_names(unused, 4)} are not used.")
