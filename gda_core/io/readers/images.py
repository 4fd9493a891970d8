"""Reader for a zip archive or directory of images, with one subdirectory per class."""

import io
import os
import posixpath
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from gda_core.data import names
from gda_core.errors import InputError, prefix_errors
from gda_core.io import limits
from gda_core.io.files import IMAGE_SUFFIXES, File, convert_parser_errors, is_hidden_path
from gda_core.io.parsed_domain import ParsedDomain

IMAGE_SIZE = 32  # images are resized to IMAGE_SIZE x IMAGE_SIZE pixels
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def read_image_archive(file: File) -> ParsedDomain:
    with convert_parser_errors("a zip archive"):
        archive = file.open_archive()
        members = [member for member in archive.infolist() if not member.is_dir()]
        paths = [PurePosixPath(member.filename.replace("\\", "/").lstrip("/")).as_posix() for member in members]
        if duplicates := [path for path, count in Counter(paths).items() if count > 1]:
            raise InputError(f"The archive has several members named {names.format_names(duplicates, 4)}.")
        members_by_path = dict(zip(paths, members, strict=True))
        return _read_images(paths, lambda path: archive.read(members_by_path[path]))


def read_image_directory(directory: Path) -> ParsedDomain:
    """Read the images under `directory`, following symbolic links."""

    def raise_input_error(error: OSError) -> None:
        raise InputError(f"The directory {Path(error.filename).name} cannot be listed: {error.strerror}.") from error

    filenames: list[str] = []
    cyclic_links = []
    walk = os.walk(directory, onerror=raise_input_error, followlinks=True)
    for directory_count, (parent, subdirectories, files) in enumerate(walk):
        relative_parent = Path(parent).relative_to(directory)
        resolved_parent = Path(parent).resolve()
        if any((directory / path).resolve().is_relative_to(resolved_parent) for path in relative_parent.parents):
            cyclic_links.append(relative_parent.as_posix())
            subdirectories.clear()
            continue
        filenames += [(relative_parent / name).as_posix() for name in files]
        limits.ROWS.check(max(len(filenames), directory_count), is_lower_bound=True)
    parsed = _read_images(filenames, lambda name: File.from_path(directory / name).content)
    if cyclic_links:
        parsed.notes.append(f"Skipped links to a parent directory: {names.format_names(cyclic_links, 4)}.")
    return parsed


def _read_images(members: list[str], read_member: Callable[[str], bytes]) -> ParsedDomain:
    """Decode the images among the relative paths `members`, whose bytes `read_member` returns."""
    paths = [PurePosixPath(name) for name in sorted(members)]
    hidden_images = [
        path
        for path in paths
        if is_hidden_path(str(path)) and path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("._")
    ]
    paths = [path for path in paths if not is_hidden_path(str(path))]
    other_paths = [path for path in paths if path.suffix.lower() not in IMAGE_SUFFIXES]
    paths = [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
    if not paths:
        hint = f" To use {names.format_names(other_paths)}, pass the file directly." if other_paths else ""
        raise InputError(f"No images were found (PNG, JPEG, BMP, GIF, TIFF, WebP or PGM).{hint}")
    limits.check_shape(len(paths), 3 * IMAGE_SIZE * IMAGE_SIZE)
    images = np.empty((len(paths), IMAGE_SIZE, IMAGE_SIZE, 3), np.float32)
    multi_frame_paths = []
    for index, path in enumerate(paths):
        with prefix_errors(str(path)), convert_parser_errors("an image"):
            image = _open_image(read_member(str(path)))
            multi_frame_paths += [path] if getattr(image, "is_animated", False) else []
            images[index] = _resize_image(image)
    if (images == images[..., :1]).all():
        images = images[..., 0]
    common_parent = posixpath.commonpath([str(path.parent) for path in paths])
    depth = len(PurePosixPath(common_parent).parts)
    parsed = ParsedDomain(
        "images",
        X=images.reshape(len(paths), -1),
        images=np.round(255 * images / max(images.max(), 1)).astype(np.uint8),
        labels=[path.parent.name if len(path.parent.parts) > depth else "" for path in paths],
        label_name="directory",
        identifiers={"file": ["/".join(path.parts[depth:]) for path in paths]},
        notes=[f"The features are the pixels of each image, resized to {IMAGE_SIZE} × {IMAGE_SIZE}."],
    )
    for description, noted_paths in (
        ("Skipped files that are not images", other_paths),
        ("Skipped hidden images", hidden_images),
        ("Only the first frame of these images is used", multi_frame_paths),
    ):
        parsed.notes += [f"{description}: {names.format_names(noted_paths, 4)}."] if noted_paths else []
    return parsed


def _open_image(content: bytes) -> Any:
    from PIL import Image

    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
    limits.PIXELS.check(image.width * image.height)
    return image


def _resize_image(original: Any) -> np.ndarray:
    """Decode and resize the Pillow image `original`. The result has shape (IMAGE_SIZE, IMAGE_SIZE, 1 or 3)."""
    from PIL import Image, ImageOps

    original.draft(None, (4 * IMAGE_SIZE, 4 * IMAGE_SIZE))
    image = ImageOps.exif_transpose(original)
    if image.mode.startswith(("I", "F")):  # converting to RGB would clip these at 255
        grey = np.asarray(image.convert("F").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BOX))
        return grey[..., None] / (1 if image.mode == "F" else 65535)
    resized = image.convert("RGBA").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BOX)
    # A grey background keeps both dark and light drawings on a transparent background visible.
    return np.asarray(Image.alpha_composite(Image.new("RGBA", resized.size, "grey"), resized))[..., :3] / 255


def match_channels(source: ParsedDomain, target: ParsedDomain) -> None:
    """Expand greyscale images to three channels if the other domain is in colour, so that features correspond."""
    if source.kind == target.kind == "images":
        grey, other = sorted((source, target), key=lambda parsed: parsed.X.shape[1])
        if grey.X.shape[1] < other.X.shape[1]:
            grey.X = np.repeat(grey.X, 3, axis=1)
