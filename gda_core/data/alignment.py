"""Alignment of per-node data that carries names, such as a pandas index or the nodes of a graph."""

from collections.abc import Mapping
from typing import Any

from scipy.sparse import issparse

from gda_core.data.labels import format_truncated_list
from gda_core.data.matrices import is_anndata
from gda_core.errors import InputError


def get_node_names(data: Any) -> Any:
    """Return the node names of a pandas object, an AnnData object or a NetworkX graph as an Index; otherwise None."""
    if is_anndata(data):
        return data.obs_names
    if hasattr(data, "iloc"):
        return data.index
    if hasattr(data, "adj"):
        import pandas as pd

        return pd.Index(list(data), tupleize_cols=False)
    return None


def select_id_index(ids: Any, values: Any) -> Any:
    """Return `ids` as an Index if `values` is a dict or has an index that refers to them; otherwise None."""
    index = get_node_names(values)
    if ids is None or ids.ndim != 1 or (index is None and not isinstance(values, Mapping)):
        return None
    import pandas as pd

    nodes = pd.Index(ids, tupleize_cols=False)
    if index is None:
        return nodes
    is_named = index.nlevels == 1 and not _has_default_index(index)
    return nodes if is_named and index.astype(str).isin(nodes.astype(str)).all() else None


def align_to_nodes(values: Any, nodes: Any, argument: str, *, allow_missing: bool = False) -> Any:
    """Return `values` in the order of the Index `nodes`, if both carry names. `argument` names `values` in errors.

    With `allow_missing`, a node that `values` lacks gets None. A default index is not a name, unless the other
    index has the same elements.
    """
    if isinstance(values, Mapping) and not issparse(values):  # a DOK matrix is a dict
        import pandas as pd

        if nodes is None:
            raise InputError(f"{argument} is a dict, but the data has no node names. Pass one value for each row.")
        values = pd.Series(list(values.values()), pd.Index(list(values), tupleize_cols=False), dtype=object)
        allow_positional = False
    else:
        allow_positional = True
    index = get_node_names(values)
    if index is None or nodes is None or index.equals(nodes):
        return values
    is_known = index.isin(nodes)
    if not is_known.all() and index.nlevels == nodes.nlevels == 1 and index.astype(str).isin(nodes.astype(str)).all():
        index, nodes, is_known = index.astype(str), nodes.astype(str), is_known | True  # AnnData turns 7 into "7"
    if allow_positional and not is_known.all() and len(index) == len(nodes) and _has_default_index(index, nodes):
        return values
    if not is_known.all():
        raise InputError(
            f"The index of {argument} has {format_truncated_list(index[~is_known].tolist())}, which the data lacks; "
            f"its nodes are {format_truncated_list(nodes.tolist(), 3)}. To match by position, pass an array."
        )
    if not (index.is_unique and nodes.is_unique):
        raise InputError(f"The index of {argument} differs from the data's, and duplicates prevent matching by name.")
    rows = index.get_indexer(nodes)
    if (rows >= 0).all():
        return values[rows] if is_anndata(values) else values.iloc[rows]
    if not allow_missing:
        raise InputError(f"The index of {argument} lacks the nodes {format_truncated_list(nodes[rows < 0].tolist())}.")
    return values.set_axis(index).astype(object).reindex(nodes)


def _has_default_index(*indices: Any) -> bool:
    import pandas as pd

    return any(isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index))) for index in indices)
