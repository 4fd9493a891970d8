"""The validated input of every method: the nodes of one domain."""

import copy
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import joblib
import numpy as np
import scipy.sparse as sp

from gda_core.data.alignment import align_to_nodes, get_node_names, select_id_index
from gda_core.data.labels import UNKNOWN, compute_known_mask, factorize_labels, validate_labels
from gda_core.data.matrices import convert_named_data, is_anndata, validate_features
from gda_core.data.table import Table
from gda_core.data.transform import FeatureTransform
from gda_core.errors import InputError
from gda_core.graphs.geometry_cache import GeometryCache
from gda_core.graphs.graph import Graph


class Domain:
    """A set of nodes with features, a graph or both, and labels for some of them.

    A domain copies its features and caches its neighbours, graphs and Fourier bases, so reuse it across fits.
    Arguments that carry node names (a pandas index, a dict, a NetworkX graph) are aligned by name.

    Parameters
    ----------
    X : {array-like, sparse matrix, DataFrame, AnnData} of shape (n_nodes, n_features), default=None
        The features. Required unless `graph` is given. An array is used as it is. A DataFrame may have text columns
        and missing values: `fit` passes it through a `Preprocessor`, as `read_task` does with a file.
    y : array-like of shape (n_nodes,), dict or str, default=None
        Integer or string labels, with -1, None, NaN or a blank string for unknown. A dict maps node names
        to labels. For an AnnData object, a string names a column of ``obs``.
    graph : {array-like, sparse matrix} of shape (n_nodes, n_nodes), NetworkX graph or PyGSP graph, default=None
        The initial graph, used instead of a k-nearest-neighbour graph. Self-loops are dropped, a pair with
        several weights keeps the largest, and if any weight exceeds 1, all are divided by the maximum.
    ids : array-like of shape (n_nodes,), default=None
        Node identifiers, for display and export. The default is the node names, if any. Without node names, `y` is
        matched to them if it is a dict, or a Series whose index holds them.
    images : array-like of shape (n_nodes, height, width), default=None
        An image of each node, for display only.
    positions : array-like of shape (n_nodes, n_dimensions), default=None
        The coordinates of each node, for display only.
    continuous : bool, default=None
        Whether `y` holds real values for regression. Then only NaN and None mark unknown labels, and -1 is a value.
        If None, it does if a label is a fractional number.

    Attributes
    ----------
    feature_names : tuple of str or None
        The column names of `X`, if it has any.
    transform : callable or None
        If a `Preprocessor` or `read_task` produced the features, applies the same preprocessing to new rows.
    geometry : GeometryCache
        The cache of neighbours, graphs and bases.

    Examples
    --------
    >>> Domain([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], ["cat", None, "dog"])
    <Domain: 3 nodes, 2 features, 2 labelled>
    >>> Domain(graph=[[0, 1], [1, 0]])
    <Domain: 2 nodes, a network, 0 labelled>
    """

    def __init__(
        self,
        X: Any = None,
        y: Any = None,
        *,
        graph: Any = None,
        ids: Any = None,
        images: Any = None,
        positions: Any = None,
        continuous: bool | None = None,
    ) -> None:
        if X is None and graph is None:
            raise InputError("A domain needs features (X) or a graph, but both are None.")
        if is_anndata(X) and isinstance(y, str):
            if y not in X.obs:
                raise InputError(f"obs has no column {y!r} for y; its columns are {list(X.obs)[:20]}.")
            y = X.obs[y]
        nodes = get_node_names(X if get_node_names(graph) is None else graph)
        if hasattr(graph, "iloc"):
            graph = align_to_nodes(graph.T, nodes, "graph's columns").T
        self.graph = None if graph is None else _convert_graph(graph)
        self._set_features(align_to_nodes(X, nodes, "X"))
        self.transform: FeatureTransform | None = None
        self.is_preprocessed = False
        self.class_values: dict[str, Any] = {}  # the original classes, if a class -1 turned the labels into text
        self._nodes = nodes
        has_named_nodes = nodes is not None and (hasattr(graph, "adj") or list(nodes) != list(range(len(nodes))))
        ids = np.fromiter(nodes, object) if ids is None and has_named_nodes else ids
        self.ids = self._validate_per_node("ids", align_to_nodes(ids, nodes, "ids"))
        self._set_labels(y, continuous)
        self.images = self._validate_per_node("images", images)
        self.positions = self._validate_per_node("positions", align_to_nodes(positions, nodes, "positions"))

    def __repr__(self) -> str:
        width = len(self.feature_names or ()) if self.X is None else self.X.shape[1]
        features = f"{width:,} features" if width else "a network"
        return f"<Domain: {self.n_nodes:,} nodes, {features}, {self.known.sum():,} labelled>"

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return self.geometry.n

    @property
    def known(self) -> np.ndarray:
        """A boolean mask of the labelled nodes."""
        return self._known.copy()

    @property
    def is_continuous(self) -> bool:
        """Whether the labels are real values, not classes."""
        return self.y.dtype.kind == "f"

    def with_labels(self, y: Any, *, continuous: bool | None = None) -> "Domain":
        """Return a copy with other labels.

        Parameters
        ----------
        y : array-like of shape (n_nodes,) or None
            The new labels. None leaves every node unlabelled.
        continuous : bool, default=None
            Whether `y` holds real values. If None, use `is_continuous`.

        Returns
        -------
        Domain
            A domain that shares this one's features and cache.
        """
        relabelled = copy.copy(self)
        relabelled._set_labels(y, self.is_continuous if continuous is None else continuous)
        return relabelled

    def with_features(self, X: Any, feature_names: tuple[str, ...] | None, transform: Any) -> "Domain":
        """Return a copy with preprocessed features.

        Parameters
        ----------
        X : {ndarray, sparse matrix} of shape (n_nodes, n_features) or None
            The new features. None leaves only the graph.
        feature_names : tuple of str or None
            Their column names.
        transform : callable or None
            The function that produced `X`.

        Returns
        -------
        Domain
            A domain that shares its cache with earlier results for an equal `X`.
        """
        X, result = None if X is None else validate_features(X), copy.copy(self)
        key = "features", joblib.hash((X.shape, X.data, X.indices, X.indptr) if sp.issparse(X) else X)
        result.geometry = self.geometry.get_or_compute(key, lambda: GeometryCache(X, self.graph))
        result.X, result.table = result.geometry.X, None
        result.feature_names, result.transform = feature_names, transform
        return result

    def get_given_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels, and which of the unknown ones were given as -1.

        Returns
        -------
        y : ndarray of shape (n_nodes,)
            The validated labels.
        is_minus_one : ndarray of bool of shape (n_nodes,)
            The nodes whose label was -1, which a `Preprocessor` may find to be a class.
        """
        return self.y, self._is_minus_one

    def take(self, rows: Any) -> "Domain":
        """Select a subset of the nodes.

        Parameters
        ----------
        rows : array-like of int, array-like of bool or slice
            The nodes to keep, in the order of the result.

        Returns
        -------
        Domain
            A new domain, with the induced subgraph if this one has a `graph`.
        """
        rows = np.arange(self.n_nodes)[rows]
        if len(rows) < 2:
            raise InputError(f"A domain needs at least two nodes, but this one has {len(rows)} sample.")
        subset = copy.copy(self)
        for name in ("y", "ids", "images", "positions", "_nodes", "_known", "_is_minus_one"):
            setattr(subset, name, None if getattr(self, name) is None else getattr(self, name)[rows])
        subset.y.flags.writeable = False
        subset.X = None if self.X is None else validate_features(self.X[rows])
        subset.graph = None if self.graph is None else self.graph.extract_subgraph(rows)
        if self.table is not None:
            columns = {name: column.take(rows) for name, column in self.table.columns.items()}
            subset.table = replace(self.table, columns=columns, line_numbers=self.table.line_numbers[rows])
        subset.geometry = GeometryCache(np.empty((len(rows), 0)) if subset._is_unparsed else subset.X, subset.graph)
        return subset

    @property
    def _is_unparsed(self) -> bool:
        return self.X is None and self.table is not None

    def _set_features(self, X: Any) -> None:
        """Set `X`. It stays None for a table that is no matrix of finite numbers, until `with_features`."""
        data, column_names = convert_named_data(X)
        self.feature_names = tuple(column_names) if column_names else None
        self.table = data if isinstance(data, Table) else None
        self.X: Any = None
        if self.table is not None:
            with suppress(InputError, TypeError):
                self.X = validate_features(X)
        elif X is not None:
            self.X = validate_features(data, column_names)
        rows = np.empty((len(data.line_numbers), 0)) if self._is_unparsed else self.X
        self.geometry = GeometryCache(rows, self.graph)
        if self.n_nodes < 2:
            raise InputError("A domain needs at least two nodes, but this one has 1 sample.")
        self._validate_per_node("rows of features", rows)

    def _set_labels(self, y: Any, continuous: bool | None) -> None:
        nodes = select_id_index(self.ids, y) if self._nodes is None else self._nodes
        y = align_to_nodes(y, nodes, "y", allow_missing=True)
        y = y.tolist() if np.ma.isMaskedArray(y) else y  # masked entries become None
        self.y = validate_labels(y, self.n_nodes, continuous)
        self._known = compute_known_mask(self.y)
        self._is_minus_one = np.zeros(self.n_nodes, bool)
        if y is not None and (is_unknown := ~self.known).any():
            given = np.asarray(y, None if hasattr(y, "dtype") else object).ravel()[is_unknown]
            if given.dtype.kind in "iuf":
                self._is_minus_one[is_unknown] = given == UNKNOWN
            else:
                indices, values = factorize_labels(given.astype(object, copy=False))
                is_minus_one = [isinstance(value, Real | str) and value in (UNKNOWN, str(UNKNOWN)) for value in values]
                self._is_minus_one[is_unknown] = np.take(is_minus_one, indices)

    def _validate_per_node(self, description: str, values: Any) -> Any:
        if values is None:
            return None
        values = values if sp.issparse(values) else np.asarray(values)
        if values.shape[:1] != (self.n_nodes,):
            raise InputError(
                f"There are {self.n_nodes:,} nodes but {values.shape[0] if values.ndim else 1:,} {description}."
            )
        return values


def convert_to_continuous(domain: Domain) -> Domain:
    """Return `domain` with real-valued labels. Raise `InputError` if they are text, or if -1 is ambiguous."""
    if domain.is_continuous:
        return domain
    y, is_minus_one = domain.get_given_labels()
    if is_minus_one.any():
        raise InputError(
            "The domain has integer labels that include -1, which could be a value or mark an unknown label. "
            "Pass Domain(X, y, continuous=True), with NaN for unknown labels."
        )
    return domain.with_labels(np.where(domain.known, y, np.nan), continuous=True)


def _convert_graph(graph: Any) -> Graph:
    if isinstance(graph, Graph):
        return graph
    if hasattr(graph, "adj"):
        # NetworkX's conversion sums parallel edges, but Graph.from_matrix must keep the largest weight.
        node_index = {node: index for index, node in enumerate(graph)}
        edges = [(node_index[u], node_index[v], w) for u, v, w in graph.edges(data="weight", default=1.0)]
        try:
            i, j, w = np.array(edges, float).reshape(-1, 3).T
        except (TypeError, ValueError) as error:
            raise InputError(f"The graph's edge weights must be numbers: {error}") from error
        graph = sp.coo_array((w, (i.astype(int), j.astype(int))), shape=(len(node_index), len(node_index)))
    return Graph.from_matrix(graph.W if hasattr(graph, "n_vertices") else graph)
