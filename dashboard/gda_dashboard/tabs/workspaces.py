"""Conversion between the dashboard's state and a workspace file."""

from pathlib import Path

from gda_core.errors import InputError
from gda_core.io.files import File
from gda_core.io.workspace import Workspace, load_workspace
from gda_core.registry import list_method_names
from gda_dashboard.model.settings import read_labels, write_labels
from gda_dashboard.model.state import State
from gda_dashboard.model.uploads import WORKSPACE_ROLE, UploadRequest
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.transfer import Upload


def make_workspace(state: State) -> Workspace:
    """Create the workspace that reproduces the run and the iteration displayed by `state`."""
    run, values = state.run, state.run.values
    return Workspace(
        run.base_task,
        run.method,
        run.method_settings,
        values["labels_per_class"],
        values["seed"],
        read_labels(values["labels"]),
        values["shuffle_source"],
        None if run.done and state.iteration == len(run.history) - 1 else state.iteration,
    )


def make_workspace_upload(panel: Panel, css: str = "") -> Upload:
    """Create the upload button that opens a workspace. Errors are shown in `panel`."""
    return Upload(
        "Open a workspace…",
        "",
        lambda files: open_workspace(panel, files[0]),
        panel.show_notice,
        f"gda-open-workspace {css}",
    )


def open_workspace(panel: Panel, file: File | Path) -> None:
    """Load the workspace `file`, run it and switch to the Explore tab. Errors are shown in `panel`."""

    def load_supported_workspace() -> Workspace:
        workspace = load_workspace(file)
        supported_methods = list_method_names(
            has_history=True, is_negative_control=False, is_regressor=workspace.task.is_continuous
        )
        if workspace.method not in supported_methods:
            raise InputError(
                f"{file.name} uses the method {workspace.method}; the dashboard runs {', '.join(supported_methods)}. "
                "Open it with gda run or in Python."
            )
        return workspace

    upload = UploadRequest({WORKSPACE_ROLE: file})
    panel.show_notice("")
    panel.worker.submit(load_supported_workspace, lambda workspace: _apply_workspace(panel.state, workspace, upload))


def _apply_workspace(state: State, workspace: Workspace, upload: UploadRequest) -> None:
    defaults = {parameter.name: parameter.default for parameter in workspace.make_model().parameters}
    settings = {
        **defaults,
        **workspace.settings,
        "method": workspace.method,
        "labels_per_class": workspace.labels_per_class,
        "seed": workspace.seed,
        "labels": write_labels(workspace.labels),
        "shuffle_source": workspace.shuffle_source,
        "iteration": workspace.iteration,
    }
    state.use_task(workspace.task, upload, **settings, tab="explore")
