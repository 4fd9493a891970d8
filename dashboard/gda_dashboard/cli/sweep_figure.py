"""The default figure of `gda sweep`. The user does not name it, so it must not replace an unrelated file.

The PNG records the hash of its table. It is replaced only together with that table.
"""

import hashlib
import io
import os
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

TABLE_HASH_KEY = "gda table SHA-256"


def choose_figure_path(table_path: Path) -> Path:
    """Return the first of NAME.png, NAME-2.png, ... that is unused or is the figure of the table at `table_path`."""
    path, number = table_path.with_suffix(".png"), 1
    while os.path.lexists(path) and not _is_figure_of_table(path, table_path):
        number += 1
        path = table_path.with_name(f"{table_path.stem}-{number}.png")
    return path


def tag_figure(png: bytes, table_csv: bytes) -> bytes:
    """Return `png` with the hash of `table_csv` in its metadata."""
    metadata, buffer = PngInfo(), io.BytesIO()
    metadata.add_text(TABLE_HASH_KEY, hashlib.sha256(table_csv).hexdigest())
    with Image.open(io.BytesIO(png)) as image:
        image.save(buffer, "png", pnginfo=metadata, dpi=image.info.get("dpi"))
    return buffer.getvalue()


def _is_figure_of_table(figure_path: Path, table_path: Path) -> bool:
    try:
        with Image.open(figure_path) as image:
            return image.info.get(TABLE_HASH_KEY) == hashlib.sha256(table_path.read_bytes()).hexdigest()
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
