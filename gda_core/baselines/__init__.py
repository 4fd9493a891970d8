"""Baselines for comparison. Each is a `GraphClassifier`."""

from gda_core.baselines.aligned import CORAL, GeodesicFlowKernel, OptimalTransport, SubspaceAlignment
from gda_core.baselines.shuffled import ShuffledSource
from gda_core.baselines.svm import EasyAdapt, PooledSVM, SourceSVM, TargetSVM
from gda_core.baselines.target_only import LabelSpreading, NearestNeighbor, PoissonLearning

__all__ = [
    "CORAL",
    "EasyAdapt",
    "GeodesicFlowKernel",
    "LabelSpreading",
    "NearestNeighbor",
    "OptimalTransport",
    "PoissonLearning",
    "PooledSVM",
    "ShuffledSource",
    "SourceSVM",
    "SubspaceAlignment",
    "TargetSVM",
]
