"""Read the buffers of a canvas widget from its traits, as the browser does."""

import numpy as np

from gda_dashboard.widgets.player.frames import CHUNK_COUNT


def list_chunks(widget):
    return [chunk for index in range(CHUNK_COUNT) if (chunk := getattr(widget, f"_chunk_{index}"))]


def read_buffer(widget, key):
    chunk = next(chunk for chunk in list_chunks(widget) if key in chunk["ranges"])
    return np.frombuffer(chunk["bytes"][slice(*chunk["ranges"][key])], key.partition(":")[0])
