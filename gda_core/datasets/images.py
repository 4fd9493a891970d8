"""Construction of domains whose nodes are small greyscale images."""

import numpy as np

from gda_core.data.domain import Domain


def make_image_domain(images: np.ndarray, classes: np.ndarray, positions: np.ndarray | None = None) -> Domain:
    """Create a domain from `images` of shape (n, height, width) in [0, 1], with the pixels as features."""
    pixels = images.reshape(len(images), -1)
    return Domain(pixels, classes, images=np.rint(255 * images).astype(np.uint8), positions=positions)


def make_turntable_domain(images: np.ndarray) -> Domain:
    """Create a domain from `images` of shape (n_objects, n_views, height, width), with one ring per object."""
    n_objects, n_views = images.shape[:2]
    centres = np.exp(2j * np.pi * (0.25 - np.arange(n_objects) / n_objects))
    # Alternate views have a smaller radius, so that the edges along the ring are visible.
    radii = np.sin(np.pi / n_objects) * np.resize([0.8, 0.62], n_views)
    ring = radii * np.exp(2j * np.pi * np.arange(n_views) / n_views)
    positions = (centres[:, None] + ring).ravel()
    return make_image_domain(
        images.reshape(-1, *images.shape[2:]),
        np.repeat(np.arange(n_objects), n_views),
        np.column_stack([positions.real, positions.imag]),
    )
