"""Reader for AnnData objects and .h5ad files."""

import re
import warnings
from typing import Any

import numpy as np
from scipy import sparse

from gda_core.data import names
from gda_core.data.table import Table, make_table_from_frame
from gda_core.errors import InputError, ParameterError
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors
from gda_core.io.options import NO_COLUMN, Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.arrays import validate_sparse_matrix
from gda_core.io.readers.extras import import_extra
from gda_core.io.readers.hdf5 import open_hdf5
from gda_core.io.readers.label_columns import select_label_columns

_ANNOTATION_PATTERN = re.compile(r"labels?$|celltype|annotation")
_INDEX_NAME = "obs_names"


def load_h5ad(file: File) -> Any:
    """Load `file` as an AnnData object, which is cached and must not be modified."""
    anndata = import_extra("anndata", "anndata", "An .h5ad file")

    def parse() -> Any:
        with convert_parser_errors("an AnnData file"), open_hdf5(file) as root:
            if "X" in root:
                limits.check_shape(*root["X"].attrs.get("shape", getattr(root["X"], "shape", None)), dense=False)
            with warnings.catch_warnings(action="ignore"):  # about old versions of the format
                return anndata.read_h5ad(file.open_stream())

    return file.get_or_parse("anndata", parse)


def make_obs_table(adata: Any) -> Table:
    """Return the `obs` columns of `adata`, followed by its `obs_names`."""
    return make_table_from_frame(adata.obs.reset_index(drop=True).assign(**{_INDEX_NAME: adata.obs_names}))


def parse_anndata(adata: Any, options: Options, source: ParsedDomain | None, has_separate_labels: bool) -> ParsedDomain:
    """Take the features from `X`, a layer or an `obsm` entry of `adata`, and the labels from `obs`."""
    limits.ROWS.check(adata.n_obs)
    adata = adata.to_memory() if adata.isbacked else adata
    obs = make_obs_table(adata)
    parsed = ParsedDomain("arrays", applied_options={"embedding"})
    _select_features(parsed, adata, options.embedding or "X")
    parsed.columns = [*obs.columns, *(parsed.feature_names or ())]
    if not has_separate_labels:
        candidates = [name for name in obs.columns if name != _INDEX_NAME]
        annotations = [
            name
            for name in candidates
            if _ANNOTATION_PATTERN.search(names.make_name_key(name)) and obs.columns[name].type != "double"
        ]
        select_label_columns(
            parsed, obs, candidates, options, source, annotations[0] if len(annotations) == 1 else None
        )
    id_column = names.resolve_name(options.id, list(obs.columns)) if options.id not in (None, NO_COLUMN) else None
    if id_column is None and options.id and names.resolve_name(options.id, parsed.feature_names or []):
        raise ParameterError("id", f"id is '{options.id}', a variable. It must be a column of obs, or '{_INDEX_NAME}'.")
    parsed.identifiers = {id_column or _INDEX_NAME: obs.get_strings(id_column or _INDEX_NAME)}
    if kept := [name for name in options.keep if name in obs.columns]:
        raise ParameterError(
            "keep", f"keep includes {names.format_names(kept)}, but the features of an AnnData cannot come from obs."
        )
    ignored = {names.resolve_name(name, parsed.columns) for name in options.ignore}
    parsed.exclude_features({name: "ignored by request" for name in parsed.feature_names or () if name in ignored})
    return parsed


def _select_features(parsed: ParsedDomain, adata: Any, key: str) -> None:
    """Set the features of `parsed`, and their names, from the matrix `key` of `adata`."""
    layers = {name: layer for name, layer in adata.layers.items() if name is not None}
    matrices = {**layers, **adata.obsm} | ({} if adata.X is None else {"X": adata.X})
    key = key if key in matrices or f"X_{key}" not in matrices else f"X_{key}"
    if key not in matrices:
        raise ParameterError(
            "embedding", f"There is no matrix '{key}'. Set embedding to one of {names.format_names(matrices, 20)}."
        )
    X = matrices[key]
    is_embedding = key != "X" and key in adata.obsm
    feature_names = getattr(X, "columns", None) if is_embedding else adata.var_names
    with convert_parser_errors("an AnnData with a numeric matrix"):
        limits.check_shape(*X.shape, dense=not sparse.issparse(X))
        # check_format may modify the index arrays, which belong to the caller.
        parsed.X = sparse.csr_array(validate_sparse_matrix(X.copy())) if sparse.issparse(X) else np.array(X, float)
    if feature_names is not None:
        if feature_names.has_duplicates:
            duplicates = names.format_names(feature_names[feature_names.duplicated()].unique(), 4)
            raise InputError(f"The variables {duplicates} occur twice. Call var_names_make_unique() first.")
        parsed.feature_names = list(map(str, feature_names))
    if key != "X":
        parsed.notes.append(f"The features are {'obsm' if is_embedding else 'layers'}['{key}'].")
    if is_embedding:
        parsed.notes.append("An embedding is comparable between the domains only if it was computed on both together.")
