"""scikit-learn's handwritten digits, in two halves, with a shift applied to the target's half."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DATA_SEED, DataSet
from gda_core.datasets.images import make_image_domain
from gda_core.parameters import Parameter

SHIFTS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "turned": lambda images, rng: np.rot90(images, axes=(1, 2)),
    "blurred": lambda images, rng: ndimage.gaussian_filter(images, (0, 1, 1)) + rng.normal(0, 0.05, images.shape),
    "noisy": lambda images, rng: images + rng.normal(0, 0.25, images.shape),
    "inverted": lambda images, rng: 1 - images,
    "coarse": lambda images, rng: images.reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)),
    "none": lambda images, rng: images,
}


def make_digits(*, shift: str, data_seed: int) -> tuple[Domain, Domain]:
    """Split the 1,797 images into two stratified halves, and apply the transformation `shift` to the second."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    digits = load_digits()
    source, target, source_classes, target_classes = train_test_split(
        digits.images / 16, digits.target, test_size=0.5, stratify=digits.target, random_state=data_seed
    )
    shifted_images = SHIFTS[shift](target, np.random.default_rng(data_seed)).clip(0, 1)
    return make_image_domain(source, source_classes), make_image_domain(shifted_images, target_classes)


DIGITS = DataSet(
    name="digits",
    title="Handwritten digits",
    description="8×8 digits (Alpaydin and Kaynak, as shipped with scikit-learn), in two halves. "
    "The target's half is rotated, blurred or otherwise transformed.",
    parameters=(
        Parameter(
            name="shift",
            label="Shift",
            help="The transformation of the target's images; coarse leaves 4×4 pixels, so the features differ too.",
            default="turned",
            kind=str,
            choices=tuple(SHIFTS),
        ),
        DATA_SEED,
    ),
    settings={
        "n_neighbors": 20,
        "n_components": 14,
        "d_min": 8.0,
        "d_max": 12.0,
        "mu_s": 1.0,
        "mu_t": 1.0,
        "labels_per_class": 3,
        "seed": 0,
    },
    make=make_digits,
)
