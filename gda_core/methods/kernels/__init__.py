"""The single-graph methods of H. You, "A Brief Survey on Semi-supervised Learning with Graph Regularization"."""

from gda_core.methods.kernels.base import KernelClassifier
from gda_core.methods.kernels.estimators import EigenvectorRegression, OrderConstrainedKernel, SpectralKernel
from gda_core.methods.kernels.kernel import GraphKernel
from gda_core.methods.kernels.stability import StabilityBound
from gda_core.methods.kernels.tikhonov import Tikhonov

__all__ = [
    "EigenvectorRegression",
    "GraphKernel",
    "KernelClassifier",
    "OrderConstrainedKernel",
    "SpectralKernel",
    "StabilityBound",
    "Tikhonov",
]
