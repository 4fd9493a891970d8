"""Matrix-free spectral graph kernels (You, equation 32)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from gda_core._utils.threads import limit_blas_threads
from gda_core.methods.kernels.operators import CHEBYSHEV_RTOL, ChebyshevSeries, InversePower, fit_chebyshev_series
from gda_core.methods.kernels.spectrum import Spectrum
from gda_core.methods.kernels.transforms import Transform, compute_pseudoinverse_weights

# A transform whose response at λ_max / 1000 is at least this fraction of its peak needs only a low-degree polynomial.
MIN_RESPONSE_RATIO = 0.5
# On larger graphs the polynomial dominates the cost, so the computed eigenvectors are deflated to lower its degree.
# The kernel then has their accuracy, about five digits.
LARGE_GRAPH_NODES = 20_000


@dataclass(frozen=True)
class GraphKernel:
    """The kernel K = Σ uᵢuᵢᵀ / r(λᵢ) over a Laplacian's eigenpairs, applied without storing the matrix.

    A fitted `KernelClassifier` holds one in `kernel_`.

    Parameters
    ----------
    spectrum : Spectrum
        The computed eigenpairs: `spectrum.eigenvalues` and `spectrum.vectors`, whose rows are `spectrum.nodes`.
    weights : ndarray of shape (n_eigenvectors,)
        The weight 1 / r(λᵢ) of each computed eigenvector.
    n_explicit : int
        The number of leading eigenvectors that are applied explicitly.
    remainder : ChebyshevSeries or InversePower, default=None
        The operator that applies the kernel on all other eigenvectors. If None, the kernel is truncated.
    transform : callable, default=None
        The function λ ↦ 1 / r(λ). None if `weights` are not given by a function.

    Examples
    --------
    >>> from gda_core import SpectralKernel, load_dataset
    >>> kernel = SpectralKernel(n_eigenvectors=5).fit(load_dataset("moons").reveal(3).target).kernel_
    >>> kernel.weights.shape, kernel.column(0).shape
    ((5,), (300,))
    """

    spectrum: Spectrum
    weights: np.ndarray
    n_explicit: int
    remainder: ChebyshevSeries | InversePower | None = None
    transform: Transform | None = None

    def column(self, node: int) -> np.ndarray:
        """Compute one column of the kernel matrix.

        Parameters
        ----------
        node : int
            The index of the column.

        Returns
        -------
        column : ndarray of shape (n_nodes,)
            K(·, `node`). It is zero if the component of `node` has no label.
        """
        indicator = (self.spectrum.nodes[:, None] == node).astype(float)
        factor = self._compute_explicit_features()
        with limit_blas_threads():
            return self.spectrum.expand_rows(factor @ (factor.T @ indicator) + self._apply_remainder(indicator))[:, 0]

    def response(self, points: int = 200) -> tuple[np.ndarray, np.ndarray]:
        """Sample the frequency response 1 / r(λ).

        The samples span the computed eigenvalues. For an untruncated kernel, they continue until the response falls
        to 5% of its peak. A kernel with no `transform` returns its eigenvalues and `weights`.

        Parameters
        ----------
        points : int, default=200
            The number of samples.

        Returns
        -------
        frequencies : ndarray of shape (points,) or (n_eigenvectors,)
            Ascending values of λ.
        weights : ndarray of shape (points,) or (n_eigenvectors,)
            The response at `frequencies`.
        """
        eigenvalues = self.spectrum.eigenvalues
        if self.transform is None or not self.weights.any():
            return eigenvalues, self.weights
        low, high = eigenvalues[np.flatnonzero(self.weights)[0]], eigenvalues[-1]
        if self.remainder is not None:
            grid = np.linspace(low, self.spectrum.eigenvalue_bound, points)
            high = grid[self.transform(grid) > 0.05 * self.weights.max()].max(initial=high)
        frequencies = low + (high - low) * np.linspace(0, 1, points) ** 2
        return frequencies, self.transform(frequencies)

    def compute_feature_map(self, landmarks: sp.sparray) -> np.ndarray:
        """Compute a Nyström feature map Φ that is exact on `landmarks`: ΦΦᵀA = KA.

        If A holds the indicator vectors of the labelled nodes, a linear model on Φ is the kernel model (27).

        Parameters
        ----------
        landmarks : sparse array of shape (len(spectrum.nodes), n_landmarks)
            The matrix A.

        Returns
        -------
        feature_map : ndarray of shape (len(spectrum.nodes), n_features)
            The matrix Φ.
        """
        if self.remainder is None:
            return self._compute_explicit_features()
        columns = self._apply_remainder(landmarks.toarray())
        gram = landmarks.T @ columns
        # Equilibrate first: an outlier's large diagonal entry would push the other eigenvalues below the rank cutoff.
        scale = 1 / np.sqrt(np.maximum(gram.diagonal(), np.median(gram.diagonal())).clip(np.finfo(float).tiny))
        eigenvalues, eigenvectors = np.linalg.eigh(scale[:, None] * gram * scale)
        nonzero = eigenvalues > 10 * CHEBYSHEV_RTOL * max(eigenvalues[-1], 0)
        whitening = scale[:, None] * eigenvectors[:, nonzero] / np.sqrt(eigenvalues[nonzero])
        return np.hstack([self._compute_explicit_features(), columns @ whitening])

    def _compute_explicit_features(self) -> np.ndarray:
        return self.spectrum.vectors[:, : self.n_explicit] * np.sqrt(self.weights[: self.n_explicit])

    def _apply_remainder(self, signals: np.ndarray) -> np.ndarray:
        if self.remainder is None:
            return np.zeros_like(signals)
        filtered = self.remainder.filter_signals(self.spectrum, self.spectrum.deflate_signals(signals, self.n_explicit))
        return self.spectrum.deflate_signals(filtered, self.n_explicit)


def make_truncated_kernel(spectrum: Spectrum, weights: np.ndarray, transform: Transform | None = None) -> GraphKernel:
    """Make the kernel that has `weights` on the eigenvectors in `spectrum`, and zero on all others."""
    return GraphKernel(spectrum, weights, len(weights), None, transform)


def make_exact_kernel(spectrum: Spectrum, transform: Transform) -> GraphKernel:
    """Make the kernel of a smooth, decreasing `transform` on all eigenvectors, including those not in `spectrum`."""
    weights, high = transform(spectrum.eigenvalues), spectrum.eigenvalue_bound
    if spectrum.is_complete:
        return make_truncated_kernel(spectrum, weights, transform)
    peak, low_frequency_response = transform(np.array([0, high / 1000]))
    if low_frequency_response >= MIN_RESPONSE_RATIO * peak and spectrum.graph.n <= LARGE_GRAPH_NODES:
        return GraphKernel(spectrum, weights, 0, fit_chebyshev_series(transform, 0, high), transform)
    # A transform is steepest near 0, so the polynomial's interval starts at the last computed eigenvalue.
    low = min(spectrum.eigenvalues[-1], high / 4)
    return GraphKernel(spectrum, weights, len(weights), fit_chebyshev_series(transform, low, high), transform)


def make_pseudoinverse_kernel(spectrum: Spectrum, power: int = 1) -> GraphKernel:
    """Make the kernel (Lᵖ)⁺ for p = `power` on all eigenvectors. `spectrum` must include a nonzero eigenvalue."""
    transform = partial(compute_pseudoinverse_weights, power=power)
    kernel = make_truncated_kernel(spectrum, transform(spectrum.eigenvalues), transform)
    if spectrum.is_complete:
        return kernel
    # Higher powers are too ill-conditioned for a linear solve, so their lowest eigenvectors stay explicit.
    n_explicit = spectrum.graph.components[0] if power == 1 else kernel.n_explicit
    return replace(kernel, n_explicit=n_explicit, remainder=InversePower(power, n_explicit))
