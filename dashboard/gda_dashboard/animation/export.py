"""Export of a run as a standalone HTML animation that needs neither a network nor Python."""

import base64
import gzip
import html
import json
from functools import cache
from string import Template
from typing import Any

import numpy as np

from gda_core.data.task import Task
from gda_core.errors import InputError
from gda_core.io.writing import StrPath, check_output_path, write_atomic
from gda_core.methods.loop import AdaptationLoop
from gda_core.registry import list_method_names
from gda_core.sweep.axes import format_value
from gda_dashboard import theme
from gda_dashboard.assets import bundle_script, get_plotly_script_path, read_asset
from gda_dashboard.figures.charts import make_error_figure
from gda_dashboard.figures.domain import get_stage_graph, make_domain_figure
from gda_dashboard.figures.scene_3d import make_3d_figure
from gda_dashboard.figures.scene_encoding import add_node_cards, encode_scene, pack_buffers
from gda_dashboard.model.fitted import make_fitted_run
from gda_dashboard.model.position import get_label_iteration, list_stages
from gda_dashboard.model.run import Run
from gda_dashboard.model.settings import COLOUR, LAYOUT, STAGES, VECTOR

MAX_FRAMES = 64
MIN_POOLED_LENGTH = 100  # array elements or string characters


def export_html(
    path: StrPath,
    model: AdaptationLoop,
    task: Task,
    *,
    colour: str = COLOUR.default,
    vector: int = VECTOR.default,
    by_stage: bool = False,
    three_d: bool = False,
    layout: str = LAYOUT.default,
) -> None:
    """Write the iterations of a fitted model as a standalone HTML animation.

    The file contains node positions, classes and edges, but no features, images or identifiers. It has at most 64
    frames; a longer run is sampled at evenly spaced iterations.

    Parameters
    ----------
    path : str or path-like
        The output file. An existing file is replaced atomically.
    model : AdaptationLoop
        A fitted estimator that has a `history_`.
    task : Task
        The task that `model` was fitted on, with the same labelled target nodes.
    colour : {"prediction", "class", "confidence", "vector"}, default="prediction"
        The quantity that colours the nodes.
    vector : int, default=2
        The 1-based index of the Fourier basis vector that is shown when `colour` is "vector".
    by_stage : bool, default=False
        Whether to write one frame per stage (weights, prune, basis, labels) instead of one per iteration.
    three_d : bool, default=False
        Whether to draw domains that have 3-D positions in three dimensions.
    layout : {"data", "features", "spectral"}, default="data"
        The node positions: the data's own, a layout of the features, or coordinates in each iteration's basis.

    Raises
    ------
    InputError
        If `model` has no history or was not fitted on `task`, or if `path` cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from gda_core import SDADAGL, load_dataset
    >>> from gda_dashboard.animation import export_html
    >>> task = load_dataset("moons", size=40).reveal(2)
    >>> model = SDADAGL(max_iter=2).fit(task.target, source=task.source)
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     export_html(Path(directory, "run.html"), model, task)
    ...     Path(directory, "run.html").read_bytes()[:15]
    b'<!doctype html>'
    """
    check_output_path(path)
    if not getattr(model, "history_", None):
        raise InputError(
            f"model must be a fitted estimator with a history_; got a {type(model).__name__} without one. "
            f"The methods that record a history are {', '.join(list_method_names(has_history=True))}."
        )
    run = make_fitted_run(model, task)
    write_atomic(
        path, render_animation(run, colour=colour, vector=vector, by_stage=by_stage, three_d=three_d, layout=layout)
    )


def render_animation(
    run: Run,
    *,
    colour: str = COLOUR.default,
    vector: int = VECTOR.default,
    by_stage: bool = False,
    three_d: bool = False,
    layout: str = LAYOUT.default,
) -> str:
    """Return the HTML animation of `run`. Above MAX_FRAMES frames, it samples evenly spaced iterations."""
    view_options: dict[str, Any] = {"colour": COLOUR.check(colour), "vector": VECTOR.check(vector), "three_d": three_d}
    view_options["layout"] = LAYOUT.check(layout)
    frames_per_iteration = len(STAGES) if by_stage else 1
    last_iteration = len(run.history) - 1
    iterations = np.unique(
        np.linspace(0, last_iteration, MAX_FRAMES // frames_per_iteration).round().astype(int)
    ).tolist()
    positions = [(iteration, stage) for iteration in iterations for stage in list_stages(iteration, by_stage)]
    plots = [_encode_graphs(run, name, positions, by_stage, view_options) for name in ("source", "target")]
    plots.append({"figures": [make_error_figure(run, get_label_iteration(*position)) for position in positions]})
    sampling_notes = [f"{len(iterations)} of its {last_iteration + 1:,} iterations are shown."] * (
        len(iterations) <= last_iteration
    )
    pool: dict[object, tuple[int, Any]] = {}
    content = {
        "template": theme.TEMPLATE,
        "positions": positions,
        "byStage": by_stage,
        "readouts": [_list_readouts(run, *position) for position in positions],
        "plots": _deduplicate_values(plots, pool),
    }
    return Template(read_asset("animation/animation.html")).substitute(
        title=html.escape(f"{run.model.title} on {run.settings.entry.title}"),
        caption=html.escape(" ".join([_format_settings(run), *sampling_notes, *run.notes])),
        plotly_script=_compress_plotly_script(),
        pool=_compress_json([value for _, value in pool.values()]),
        frames=_compress_json(content),
        style=read_asset("widgets/player/player.css"),
        script=bundle_script("animation/animation.js"),
    )


def _encode_graphs(
    run: Run, domain_name: str, positions: list[tuple[int, str]], by_stage: bool, view_options: dict[str, Any]
) -> dict[str, Any]:
    """Return the frames of one domain: plotly "figures" in 3-D, and otherwise the state of a canvas view."""
    figures, descriptions, buffers = [], [], dict[str, bytes]()
    for iteration, stage in positions:
        scene = make_domain_figure(run, iteration, domain_name, stage=stage if by_stage else None, **view_options)
        if scene.is_3d:
            figures.append(make_3d_figure(scene))
        else:
            frame = encode_scene(scene, iteration)
            add_node_cards(frame, run, get_label_iteration(iteration, stage), domain_name, anonymous=True)
            descriptions.append(frame.description)
            buffers |= frame.buffers
    if figures:
        return {"figures": figures}
    chunk = pack_buffers(buffers)
    return {"name": domain_name, "descriptions": descriptions, **chunk, "bytes": _compress_base64(chunk["bytes"])}


def _list_readouts(run: Run, iteration: int, stage: str) -> list[tuple[str, str]]:
    label_iteration = get_label_iteration(iteration, stage)
    if run.errors:
        score_readout = run.error_name, run.format_error(run.errors[label_iteration])
    elif run.task.is_continuous:
        score_readout = run.error_name, "unknown"
    else:
        score_readout = "confidence", f"{run.target.confidence(run.history[label_iteration].target):.0%}"
    return [
        ("iteration", f"{iteration} of {len(run.history) - 1}"),
        score_readout,
        ("edges", f"{get_stage_graph(run, iteration, 'target', stage).n_edges:,}"),
    ]


def _format_settings(run: Run) -> str:
    def format_setting(value: Any) -> str:
        return f"{value:.3g}" if isinstance(value, float) else format_value(value)

    values = ", ".join(
        f"{parameter.label} = {format_setting(run.resolved_settings[parameter.name])}"
        for parameter in run.model.parameters
    )
    shuffle_note = " The source is shuffled." if run.settings.overrides.get("shuffle_source") else ""
    return f"{run.target.known.sum():,} of {len(run.target.known):,} target labels are known. {values}.{shuffle_note}"


def _deduplicate_values(value: Any, pool: dict[object, tuple[int, Any]]) -> Any:
    """Replace long arrays and strings in `value` by indices into `pool`, because most repeat between frames."""
    if isinstance(value, dict):
        return {name: _deduplicate_values(item, pool) for name, item in value.items()}
    if isinstance(value, list):
        return [_deduplicate_values(item, pool) for item in value]
    if not isinstance(value, str | np.ndarray) or len(value) < MIN_POOLED_LENGTH:
        return value
    key = value if isinstance(value, str) else (value.dtype, value.shape, value.tobytes())
    return {"poolIndex": pool.setdefault(key, (len(pool), value))[0]}


def _compress_json(content: object) -> str:
    return _compress_base64(json.dumps(content, default=_to_json_value, separators=(",", ":")).encode())


def _to_json_value(value: Any) -> Any:
    """Convert a NumPy `value` to JSON types. NaN, which marks a gap in a line, becomes null."""
    array = np.asarray(value)
    return np.where(np.isnan(array), np.array(None), array).tolist() if array.dtype.kind == "f" else array.tolist()


def _compress_base64(content: bytes) -> str:
    """Compress `content` with gzip and encode it in base64, so that user text in it cannot be parsed as HTML."""
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


@cache
def _compress_plotly_script() -> str:
    return _compress_base64(get_plotly_script_path().read_bytes())
