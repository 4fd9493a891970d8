"""The identifier columns that exports and workspaces attach to the target's rows."""

from typing import Any

from gda_core.data.task import Task


def get_identifier_columns(task: Task) -> dict[str, Any]:
    """Return the identifier columns of the target of `task`, by name. The default is a 1-based row number."""
    columns, target = getattr(task, "identifiers", {}), task.target
    if columns and all(len(column) == target.n_nodes for column in columns.values()):
        return dict(columns)
    if target.ids is None:
        return {"row": list(range(1, target.n_nodes + 1))}
    # A subsampled target no longer matches `columns`, but its `ids` hold the first of them.
    return {next(iter(columns), "row" if hasattr(task, "identifiers") else "id"): target.ids.tolist()}
