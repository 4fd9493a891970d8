"""Points drawn with the mouse, encoded as a short string that is an ordinary option and fits in a URL."""

import base64
import re

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.dataset import DataSet
from gda_core.errors import ParameterError
from gda_core.parameters import Parameter

WIDTH, HEIGHT = 1000, 600
CLASS_NAMES = ("A", "B", "C", "D", "E")
MIN_POINTS, MAX_POINTS = 10, 600
DOMAIN_NAMES = ("source", "target")

# Each point is 24 bits, or four characters: 10 for x, 10 for y and 4 for the class.
_DOMAIN_PATTERN = rf"(?:[\w-]{{4}}){{0,{MAX_POINTS}}}"
_DRAWING_PATTERN = re.compile(rf"{_DOMAIN_PATTERN}\.{_DOMAIN_PATTERN}", re.ASCII)


def encode_drawing(source: np.ndarray, target: np.ndarray) -> str:
    """Encode `source` and `target`, integer arrays whose rows are (x, y, class index), as URL-safe text."""

    def encode_points(points: np.ndarray) -> str:
        x, y, classes = np.asarray(points, dtype=np.int64).reshape(-1, 3).T
        octets = (x << 14 | y << 4 | classes).astype(">u4").view(np.uint8).reshape(-1, 4)
        return base64.urlsafe_b64encode(octets[:, 1:].tobytes()).decode()

    return f"{encode_points(source)}.{encode_points(target)}"


def decode_drawing(text: str) -> list[np.ndarray]:
    """Decode `text` into the source and target points: the inverse of `encode_drawing`."""
    if _DRAWING_PATTERN.fullmatch(text):
        domain_points = []
        for part in text.split("."):
            octets = np.frombuffer(base64.urlsafe_b64decode(part), np.uint8).reshape(-1, 3).astype(np.int64)
            packed = octets[:, 0] << 16 | octets[:, 1] << 8 | octets[:, 2]
            domain_points.append(np.column_stack([packed >> 14, packed >> 4 & 1023, packed & 15]))
        if all(map(is_valid_drawing, domain_points)):
            return domain_points
    raise ParameterError(
        "points", f"The drawing is damaged: points={text[:20]!r}… is not valid. Its link may have been truncated."
    )


def is_valid_drawing(points: np.ndarray) -> bool:
    """Return whether the count, coordinates and class indices of `points` are within the limits."""
    return len(points) <= MAX_POINTS and bool(np.all((points >= 0) & (points <= [WIDTH, HEIGHT, len(CLASS_NAMES) - 1])))


def rotate_drawing(points: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate `points` by `degrees`, centre them on the canvas, and scale them down if they exceed it."""
    if not len(points):
        return points
    rotated = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * np.radians(degrees))
    positions = np.column_stack([rotated.real, rotated.imag])
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    canvas_centre = np.array([WIDTH, HEIGHT]) / 2
    positions /= max(1.0, np.max(np.abs(positions) / (0.95 * canvas_centre)))
    return np.column_stack([np.rint(positions + canvas_centre).astype(int), points[:, 2]])


def make_drawn(*, points: str) -> tuple[Domain, Domain]:
    """Return the source and target domains of the encoded drawing `points`."""
    domains = []
    for domain_name, rows in zip(DOMAIN_NAMES, decode_drawing(points), strict=True):
        if len(rows) < MIN_POINTS:
            raise ParameterError(
                "points", f"Draw at least {MIN_POINTS} points in the {domain_name}; it has {len(rows)}."
            )
        if len(np.unique(rows[:, 2])) < 2:
            raise ParameterError("points", f"Draw a second class in the {domain_name}; it has only one.")
        positions = rows[:, :2] / HEIGHT
        domains.append(Domain(positions, np.array(CLASS_NAMES)[rows[:, 2]], positions=positions))
    return domains[0], domains[1]


def _make_sine_curves(seed: int) -> np.ndarray:
    """Generate three noisy, vertically stacked sine curves, one per class."""
    classes = np.repeat(np.arange(3), 60)
    x = np.tile(np.linspace(170, 830, 60), 3)
    positions = np.column_stack([x, 170 + 130 * classes + 55 * np.sin(x / 90)])
    positions += np.random.default_rng(seed).normal(scale=14, size=positions.shape)
    return np.column_stack([np.rint(positions).astype(int), classes])


POINTS = Parameter(
    name="points",
    label="Drawing",
    help="The points of both domains, as the Draw tab writes them.",
    default=encode_drawing(_make_sine_curves(0), rotate_drawing(_make_sine_curves(1), 30)),
    kind=str,
)

DRAWN = DataSet(
    name="drawn",
    title="Your drawing",
    description="Points that you draw with the mouse in the Draw tab. The link holds them.",
    parameters=(POINTS,),
    settings={"mu_s": 1.0, "mu_t": 1.0, "labels_per_class": 2, "seed": 0},
    make=make_drawn,
)
