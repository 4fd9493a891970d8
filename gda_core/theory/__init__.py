"""The error bound of Vural (arXiv:1812.06944, appendix A): Lemmas 1 to 4 and Theorem 2, with their measured values.

All results use the combinatorial Laplacian L = D − W. A label function has one ±1 column per class, and its norms are
Frobenius norms.
"""

from gda_core.inequality import Inequality
from gda_core.theory.density import DensitySample, decay_exponent, density_summary, predicted_decay, sampling_density
from gda_core.theory.eigenvalues import EigenvalueBound, SharedKernelGraphs, lemma2, shared_kernel_graphs
from gda_core.theory.error import ErrorBound, LayerBound, lemma3, lemma4
from gda_core.theory.layers import Layers, find_layers
from gda_core.theory.snapshots import snapshot_error_bound, snapshot_variation_bound
from gda_core.theory.theorem import TheoremBound, theorem2
from gda_core.theory.variation import VariationBound, compute_dirichlet_energy, lemma1

__all__ = [
    "DensitySample",
    "EigenvalueBound",
    "ErrorBound",
    "Inequality",
    "LayerBound",
    "Layers",
    "SharedKernelGraphs",
    "TheoremBound",
    "VariationBound",
    "compute_dirichlet_energy",
    "decay_exponent",
    "density_summary",
    "find_layers",
    "lemma1",
    "lemma2",
    "lemma3",
    "lemma4",
    "predicted_decay",
    "sampling_density",
    "shared_kernel_graphs",
    "snapshot_error_bound",
    "snapshot_variation_bound",
    "theorem2",
]
