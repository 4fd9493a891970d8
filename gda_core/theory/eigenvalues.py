"""Lemma 2: graphs sampled from similar manifolds have similar eigenvalues."""

import math
from dataclasses import dataclass

import numpy as np

from gda_core.data.domain import Domain
from gda_core.datasets.manifolds import ManifoldPair
from gda_core.graphs.basis import Basis, compute_fourier_basis
from gda_core.graphs.graph import Graph
from gda_core.inequality import Inequality, compute_log10

KERNEL_WIDTH = 0.2
MAX_KERNEL_VALUE = 1.0


@dataclass(frozen=True)
class SharedKernelGraphs:
    """The k-NN graphs of a manifold pair, both weighted by φ(u) = exp(−u² / width²); see `shared_kernel_graphs`.

    Parameters
    ----------
    pair : ManifoldPair
        The sampled manifolds.
    source, target : Graph
        The weighted graph of each domain.
    n_neighbors : int
        K, the number of nearest neighbours of each node.
    width : float
        The width of the kernel φ.

    Examples
    --------
    >>> from gda_core.datasets import sample_manifolds
    >>> graphs = shared_kernel_graphs(sample_manifolds(size=60), n_neighbors=8)
    >>> source_basis, target_basis = graphs.get_bases(4)
    >>> target_basis.vectors.shape
    (60, 4)
    """

    pair: ManifoldPair
    source: Graph
    target: Graph
    n_neighbors: int
    width: float

    @property
    def kernel_lipschitz(self) -> float:
        """L_φ, the Lipschitz constant of φ."""
        return math.sqrt(2 / math.e) / self.width

    def get_bases(self, n_components: int) -> tuple[Basis, Basis]:
        """Return the cached lowest eigenpairs of each graph's D − W.

        Parameters
        ----------
        n_components : int
            The number of eigenpairs.

        Returns
        -------
        source_basis : Basis
            The source's eigenpairs.
        target_basis : Basis
            The target's eigenpairs.
        """

        def get_basis(domain: Domain, graph: Graph) -> Basis:
            key = "shared kernel basis", self.n_neighbors, self.width, n_components
            return domain.geometry.get_or_compute(
                key, lambda: compute_fourier_basis(graph, n_components, normalized=False)
            )

        return get_basis(self.pair.source, self.source), get_basis(self.pair.target, self.target)


@dataclass(frozen=True, kw_only=True)
class EigenvalueBound(Inequality):
    """The result of `lemma2`. Its `bound` is ρ_max.

    Parameters
    ----------
    value : float
        The largest absolute difference δ between corresponding computed eigenvalues.
    log10_bound : float or None
        The base-10 logarithm of the bound, or None if it cannot be evaluated.
    unmet : tuple of str, default=()
        One sentence for each precondition that fails.
    graphs : SharedKernelGraphs
        The graphs that the lemma was evaluated on.
    source_eigenvalues, target_eigenvalues : ndarray of shape (n_components,)
        The lowest eigenvalues of each graph.
    neighbor_radius : float
        The maximum length ε_N of an edge in the parameter space.
    cover_radius : float
        The maximum radius ε_m of a ball in the cover.
    parameter_radius : float
        The sum ε_Γ = ε_N + 2 max ε_m.
    weight_gap : float
        Δ_W, the bound on the difference between corresponding edge weights.
    source_overlap, target_overlap : ndarray of shape (n_nodes,)
        The fractions βᵢˢ and βᵢᵗ of each node's edges that are in both graphs.
    node_bounds : ndarray of shape (n_nodes,)
        The per-node terms whose maximum is ρ_max.

    Examples
    --------
    >>> from gda_core.datasets import sample_manifolds
    >>> graphs = shared_kernel_graphs(sample_manifolds(size=60), n_neighbors=8)
    >>> result = lemma2(graphs, n_components=4)
    >>> result.gaps.shape, result.node_bounds.shape
    ((4,), (60,))
    """

    graphs: SharedKernelGraphs
    source_eigenvalues: np.ndarray
    target_eigenvalues: np.ndarray
    neighbor_radius: float
    cover_radius: float
    parameter_radius: float
    weight_gap: float
    source_overlap: np.ndarray
    target_overlap: np.ndarray
    node_bounds: np.ndarray

    @property
    def gaps(self) -> np.ndarray:
        """The absolute difference between each source eigenvalue and the corresponding target eigenvalue."""
        return np.abs(self.source_eigenvalues - self.target_eigenvalues)


def shared_kernel_graphs(pair: ManifoldPair, n_neighbors: int, width: float = KERNEL_WIDTH) -> SharedKernelGraphs:
    """Build the k-NN graphs of both domains with the same weight kernel, as Lemma 2 requires.

    Parameters
    ----------
    pair : ManifoldPair
        The result of `gda_core.datasets.sample_manifolds`.
    n_neighbors : int
        K, the number of nearest neighbours of each node.
    width : float, default=0.2
        The width of φ(u) = exp(−u² / width²). It is independent of the data: a width that decreased with N would
        increase L_φ as fast as ε_Γ decreases.

    Returns
    -------
    graphs : SharedKernelGraphs
        The two weighted graphs.

    Examples
    --------
    >>> from gda_core.datasets import sample_manifolds
    >>> graphs = shared_kernel_graphs(sample_manifolds(size=60), n_neighbors=8)
    >>> graphs.source.n, graphs.width
    (60, 0.2)
    """

    def apply_kernel(domain: Domain) -> Graph:
        graph = domain.geometry.get_graph(n_neighbors)
        return graph.with_weights(np.exp(-((_compute_edge_lengths(graph, domain.geometry.X) / width) ** 2)))

    return SharedKernelGraphs(pair, apply_kernel(pair.source), apply_kernel(pair.target), n_neighbors, width)


def lemma2(graphs: SharedKernelGraphs, n_components: int) -> EigenvalueBound:
    """Evaluate Lemma 2, which bounds the difference between the two graphs' eigenvalues.

    It states that ``|λᵢˢ − λᵢᵗ| ≤ ρ_max``, where ρ_max = maxᵢ 2 (βᵢˢKᵢˢΔ_W + (1 − βᵢˢ)Kᵢˢφ₀ + (1 − βᵢᵗ)Kᵢᵗφ₀) and
    Δ_W = L_φ (A M_s + M_s + M_t) ε_Γ. The cover has one ball per matched pair of nodes, centred between their
    parameters.

    Parameters
    ----------
    graphs : SharedKernelGraphs
        The result of `shared_kernel_graphs`.
    n_components : int
        The number of lowest eigenvalues on which the gap is measured. The bound applies to all N.

    Returns
    -------
    result : EigenvalueBound
        Both sides of the inequality, and the terms of the bound.

    Examples
    --------
    >>> from gda_core.datasets import sample_manifolds
    >>> graphs = shared_kernel_graphs(sample_manifolds(size=60), n_neighbors=8)
    >>> lemma2(graphs, n_components=4).holds
    True
    """
    pair, source, target = graphs.pair, graphs.source, graphs.target
    neighbor_radius = float(
        max(
            _compute_edge_lengths(source, pair.source_parameters).max(),
            _compute_edge_lengths(target, pair.target_parameters).max(),
        )
    )
    cover_radius = float(np.linalg.norm(pair.source_parameters - pair.target_parameters, axis=1).max() / 2)
    parameter_radius = neighbor_radius + 2 * cover_radius
    lipschitz_sum = (pair.distortion + 1) * pair.source_lipschitz + pair.target_lipschitz
    weight_gap = graphs.kernel_lipschitz * lipschitz_sum * parameter_radius

    source_count, target_count = _count_neighbors(source), _count_neighbors(target)
    shared_count = _count_neighbors(
        source.select_edges(np.isin(_compute_edge_keys(source), _compute_edge_keys(target)))
    )
    node_bounds = 2 * (shared_count * weight_gap + (source_count + target_count - 2 * shared_count) * MAX_KERNEL_VALUE)
    source_eigenvalues, target_eigenvalues = (basis.eigenvalues for basis in graphs.get_bases(n_components))
    return EigenvalueBound(
        value=float(np.abs(source_eigenvalues - target_eigenvalues).max()),
        log10_bound=compute_log10(node_bounds.max()),
        graphs=graphs,
        source_eigenvalues=source_eigenvalues,
        target_eigenvalues=target_eigenvalues,
        neighbor_radius=neighbor_radius,
        cover_radius=cover_radius,
        parameter_radius=parameter_radius,
        weight_gap=weight_gap,
        source_overlap=shared_count / source_count,
        target_overlap=shared_count / target_count,
        node_bounds=node_bounds,
    )


def _compute_edge_lengths(graph: Graph, points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[graph.i] - points[graph.j], axis=1)


def _compute_edge_keys(graph: Graph) -> np.ndarray:
    return graph.i.astype(np.int64) * graph.n + graph.j


def _count_neighbors(graph: Graph) -> np.ndarray:
    return np.bincount(np.r_[graph.i, graph.j], minlength=graph.n)
