"""The HTML description of one node."""

import base64
import html
import io
from collections.abc import Mapping

import numpy as np

from gda_dashboard.figures.domain import get_domain_state
from gda_dashboard.figures.scene_encoding import convert_to_uint8
from gda_dashboard.model.real_nodes import RealNodeLabels
from gda_dashboard.model.run import Run


def format_definition_list(rows: Mapping[str, str]) -> str:
    """Return `rows` as an HTML definition list, with names and values escaped."""
    items = "".join(f"<dt>{html.escape(name)}</dt><dd>{html.escape(value)}</dd>" for name, value in rows.items())
    return f'<dl class="gda-facts">{items}</dl>'


def format_node_card(run: Run, iteration: int, domain_name: str, node: int) -> str:
    """Return HTML with the class, prediction, degree and image (if any) of `node` at `iteration`."""
    nodes, state = run.get_nodes(domain_name), get_domain_state(run, iteration, domain_name)
    domain, predicted = nodes.domain, int(state.probabilities[node].argmax())
    rows = {"class": run.class_names[nodes.classes[node]] if nodes.classes[node] >= 0 else "unknown"}
    if nodes.known[node]:
        rows["label"] = f"{run.class_names[nodes.labels[node]]} (known)"
    confidence = "a guess" if state.guesses[node] else f"{state.probabilities[node, predicted]:.0%}"
    rows |= {"prediction": f"{run.class_names[predicted]} ({confidence})", "degree": f"{state.graph.degrees[node]:.3g}"}
    if isinstance(nodes, RealNodeLabels):
        values = {"value": nodes.values[node], "label": domain.y[node], "prediction": state.predicted[node]}
        values |= {"residual": nodes.compute_residuals(state)[node], "degree": state.graph.degrees[node]}
        rows = {name: f"{value:.4g}" for name, value in values.items() if not np.isnan(value)}
    title = html.escape(f"{domain_name.capitalize()} node {node if domain.ids is None else domain.ids[node]}"[:80])
    image = (
        ""
        if domain.images is None
        else f'<img alt="The node\'s image" src="{encode_png_data_url(domain.images[node])}">'
    )
    return f'<div class="gda-node">{image}<div><b>{title}</b>{format_definition_list(rows)}</div></div>'


def encode_png_data_url(pixels: np.ndarray) -> str:
    """Return the image `pixels` as a PNG data URL."""
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(convert_to_uint8(pixels)).save(buffer, "png")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
