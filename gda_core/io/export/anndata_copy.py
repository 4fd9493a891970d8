"""Export of predictions as columns of `obs`, in a copy of the target's AnnData."""

import io
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from gda_core.data.matrices import is_anndata
from gda_core.errors import InputError
from gda_core.io.files import File
from gda_core.io.readers.anndata_files import load_h5ad


def annotate_anndata(
    target: Any, classes: np.ndarray, probabilities: np.ndarray, extra_columns: Mapping[str, Any] | None = None
) -> Any:
    """Return a copy of `target` with `predicted`, `confidence` and `extra_columns` in its `obs`.

    `target` is an AnnData, or the path or `File` of an .h5ad file. An existing column with one of these names is
    renamed to 'NAME (input)'. One-dimensional `probabilities` are a regressor's values, which have no confidence.
    """
    import pandas as pd

    adata: Any = File.from_path(target) if isinstance(target, str | os.PathLike) else target
    if isinstance(adata, File) and (file := adata.decompress()).suffix == ".h5ad":
        adata = load_h5ad(file)
    if not is_anndata(adata):
        raise InputError("Predictions can be written as AnnData only if the target is an AnnData or an .h5ad file.")
    if adata.n_obs != len(probabilities):
        raise InputError(
            f"The target has {adata.n_obs:,} observations, but there are {len(probabilities):,} predictions."
        )
    columns: dict[str, Any] = {"predicted": probabilities}
    if probabilities.ndim == 2:
        columns = {
            "predicted": pd.Categorical.from_codes(probabilities.argmax(axis=1), pd.Index(classes.tolist())),
            "confidence": probabilities.max(axis=1),
        }
    columns |= extra_columns or {}
    annotated = adata.to_memory(copy=True)
    for name, values in columns.items():
        backup_name = name
        while backup_name in annotated.obs:
            backup_name += " (input)"
        annotated.obs = annotated.obs.rename(columns={name: backup_name}).assign(**{name: values})
    return annotated


def format_annotated_h5ad(
    target: Any, classes: np.ndarray, probabilities: np.ndarray, extra_columns: Mapping[str, Any] | None = None
) -> bytes:
    """Return the result of `annotate_anndata` as the content of an .h5ad file."""
    annotated = annotate_anndata(target, classes, probabilities, extra_columns)
    import anndata
    import h5py

    buffer = io.BytesIO()
    # The default string type of pandas 3 is nullable.
    with anndata.settings.override(allow_write_nullable_strings=True), h5py.File(buffer, "w") as root:
        anndata.io.write_elem(root, "/", annotated)
    return buffer.getvalue()
