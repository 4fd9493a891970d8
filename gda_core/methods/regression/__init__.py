"""Regressors for real-valued labels. Each reuses the loop, steps or kernel of the classifier of the same name."""

from gda_core.methods.regression.base import GraphRegressor
from gda_core.methods.regression.kernels import (
    EigenvectorRegressor,
    OrderConstrainedKernelRegressor,
    SpectralKernelRegressor,
    TikhonovRegressor,
)
from gda_core.methods.regression.sda import SDADAGLRegressor, SDARegressor

REGRESSORS = (
    SDARegressor,
    SDADAGLRegressor,
    EigenvectorRegressor,
    TikhonovRegressor,
    SpectralKernelRegressor,
    OrderConstrainedKernelRegressor,
)

__all__ = [
    "EigenvectorRegressor",
    "GraphRegressor",
    "OrderConstrainedKernelRegressor",
    "SDADAGLRegressor",
    "SDARegressor",
    "SpectralKernelRegressor",
    "TikhonovRegressor",
]
