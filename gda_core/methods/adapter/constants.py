"""The fixed constants that several parts of GraphAdapter share."""

import math

SAMPLE_SIZE = 300  # rows in a validation sample; other samples are multiples of it
MAX_TRAINING_ROWS = 2_000
N_LOCAL_NEIGHBORS = 5  # the neighbours that measure local spacing; a sample keeps as many rows of each class
N_NEIGHBOR_COMPONENTS = 30  # the principal components in which neighbours are found
N_ITERATIONS = 5  # of a fixed-point iteration that is stopped early
EFFECTIVE_SAMPLE_SIZE = 30.0  # labels that any indirect evidence is worth, since a model's bias does not average out
LABEL_NOISE = 0.02  # the fraction of labels that no classifier can predict
MAX_LOG_ODDS = -math.log(LABEL_NOISE)  # bounds a prior, so that labels can overturn it
LOGIT_SCALE = 10.0  # converts regression scores, which span about 1, to logits
NOVELTY_THRESHOLD = 0.5  # a node with a higher novelty is flagged
MIN_EXPONENT = -30  # smaller exponentials give subnormal float32 products, which are slow
