"""The parameters of a sweep's draws."""

from gda_core.parameters import LABELS_PER_CLASS, Parameter

# fmt: off
LABELLED_FRACTION = Parameter(
    "labelled_fraction", "Labelled fraction", "The fraction of each target class that is labelled; at least one node.",
    None, float, 1e-6, 0.99, (0.01, 0.3), log=True,
)
TARGET_FRACTION = Parameter(
    "target_fraction", "Target size, as a fraction", "The fraction of the target nodes that is sampled at random.",
    1.0, float, 1e-3, 1, (0.25, 1),
)
DRAWS = Parameter(
    "draws", "Draws", "The number of random samples of labelled nodes per setting.", 10, int, 1, 10_000, (1, 30),
)
# fmt: on
DRAW_PARAMETERS = (LABELS_PER_CLASS, LABELLED_FRACTION, TARGET_FRACTION)
