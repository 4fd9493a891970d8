"""Spectral domain adaptation, on fixed graphs (SDA) and on learnt ones (SDA-DAGL).

E. Vural, "Domain Adaptation on Graphs by Learning Graph Topologies", arXiv:1812.06944.
"""

from typing import ClassVar

from gda_core import parameters as p
from gda_core.data.labels import format_truncated_list
from gda_core.data.problem import Problem
from gda_core.errors import InputError
from gda_core.methods.loop import AdaptationLoop
from gda_core.methods.sda.steps import SDASteps


class SDA(AdaptationLoop):
    """Spectral domain adaptation: transfer the Fourier coefficients of the label function between fixed graphs.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node in the initial graphs. Ignored for a network.
    n_components : int, default=None
        R, the number of Fourier basis vectors. If None, use one per class, and skip eigenvectors that are
        localized on a few nodes.
    mu : float, default=0.1
        The penalty μ on the difference between the two domains' coefficients.
    alignment : {"rotation", "sign", "none"}, default="rotation"
        How the target's basis is aligned with the source's: by an orthogonal Procrustes rotation, by sign flips,
        or not at all.
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.
    history_ : list of Snapshot
        One snapshot, of the initial graphs.

    Notes
    -----
    With U the basis rows of the labelled nodes and y their one-vs-rest labels, the coefficients minimise
    ‖U^s α^s − y^s‖² + ‖U^t α^t − y^t‖² + μ ‖α^s − α^t‖², which is problem (8) of the paper.

    References
    ----------
    E. Vural, "Domain Adaptation on Graphs by Learning Graph Topologies", arXiv:1812.06944.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("moons", size=100).reveal(3, seed=0)
    >>> SDA().fit(task.target, source=task.source).label_distributions_.shape
    (100, 2)
    """

    title = "SDA"
    parameters: ClassVar[tuple[p.Parameter, ...]] = (p.N_NEIGHBORS, p.N_COMPONENTS, p.MU, p.ALIGNMENT)

    def __init__(
        self,
        *,
        n_neighbors: int = p.N_NEIGHBORS.default,
        n_components: int | None = p.N_COMPONENTS.default,
        mu: float = p.MU.default,
        alignment: str = p.ALIGNMENT.default,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.mu = mu
        self.alignment = alignment
        self.n_jobs = n_jobs

    def _steps(self, problem: Problem) -> SDASteps:
        missing = problem.find_missing_classes(problem.source)
        if len(missing):
            raise InputError(
                f"The source has no label of class {format_truncated_list(missing)}, but {self.title} needs source "
                "labels of every class. Check the spelling of the classes, or use GraphAdapter."
            )
        return SDASteps(problem, self.settings_)


class SDADAGL(SDA):
    """Spectral domain adaptation with graph learning: alternate `SDA` with updating and pruning the edge weights.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node in the initial graphs. Ignored for a network.
    n_components : int, default=None
        R, the number of Fourier basis vectors. If None, use one per class.
    mu : float, default=0.1
        The penalty μ on the difference between the two domains' coefficients.
    alignment : {"rotation", "sign", "none"}, default="rotation"
        How the target's basis is aligned with the source's: by an orthogonal Procrustes rotation, by sign flips,
        or not at all.
    d_min, d_max : float, default=None
        The bounds on each node's degree. If None, they start from 4 and 6, or 0.6 K and 0.9 K if K < 7, or the 25th
        and 95th percentiles of a network's degrees; see `adaptive_bounds`. If only one is set, the other is
        rescaled to stay consistent.
    w_min : float, default=0.05
        W^min, the weight below which an edge is pruned.
    max_iter : int, default=10
        The number of weight updates.
    update : {"gradual", "exact"}, default="gradual"
        Whether to take one step towards the solution of the paper's linear program, or to solve it exactly.
    step : float, default=0.3
        The step size of a gradual update.
    mu_s, mu_t : float, default=3.0
        The cost of edge length, relative to label agreement, in the source and in the target.
    scale_costs : bool, default=True
        Whether to divide the squared lengths and the agreements by their mean sizes, which removes their units.
    symmetric : bool, default=True
        Whether W is symmetric. If False, the degree bounds apply to its row sums, and the Laplacian is that of
        (W + Wᵀ) / 2.
    soft_bounds : bool, default=True
        Whether to minimise the violation of infeasible degree bounds. If False, they raise `ParameterError`.
    adaptive_bounds : bool, default=True
        If `d_min` and `d_max` are both None, whether to decrease the lower bound at outliers, increase the upper
        bound at hubs, and cap the lower bound of a k-NN graph at 3.
    fallback : {"auto", "always", "never"}, default="auto"
        Whether an iteration keeps the prediction of `SDA`, unless its own fits the labels better and halves the
        normalised cut in the learnt graph. "auto" means only with adaptive bounds.
    skip_outliers : bool, default=True
        If `n_components` is None, give no basis vector to a component that is far smaller than the largest, and
        skip eigenvectors that are localized on a few nodes.
    variant : {"default", "paper"}, default="default"
        The preset. "paper" runs the algorithm as printed. It overrides `alignment` with "none", `update` with
        "exact", `fallback` with "never", and every boolean parameter with False.
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, use every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.
    history_ : list of Snapshot
        The state after 0, 1, ..., `max_iter` weight updates. The first is the result of `SDA`.

    Notes
    -----
    This is Algorithm 1 of the paper. Each update minimises Σ w_ij (μ_d length_ij − agreement_ij) over the existing
    edges, where μ_d is `mu_s` or `mu_t`, subject to 0 ≤ w_ij ≤ 1 and d_min ≤ Σ_j w_ij ≤ d_max.

    References
    ----------
    E. Vural, "Domain Adaptation on Graphs by Learning Graph Topologies", arXiv:1812.06944.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("moons", size=100).reveal(3, seed=0)
    >>> model = SDADAGL(max_iter=5).fit(task.target, source=task.source)
    >>> len(model.history_)
    6
    """

    title = "SDA-DAGL"
    parameters = (
        *SDA.parameters,
        p.D_MIN,
        p.D_MAX,
        p.W_MIN,
        p.MAX_ITER,
        p.UPDATE,
        p.STEP,
        p.MU_S,
        p.MU_T,
        p.SCALE_COSTS,
        p.SYMMETRIC,
        p.SOFT_BOUNDS,
        p.ADAPTIVE_BOUNDS,
        p.FALLBACK,
        p.SKIP_OUTLIERS,
        p.VARIANT,
    )

    def __init__(
        self,
        *,
        n_neighbors: int = p.N_NEIGHBORS.default,
        n_components: int | None = p.N_COMPONENTS.default,
        mu: float = p.MU.default,
        alignment: str = p.ALIGNMENT.default,
        d_min: float | None = p.D_MIN.default,
        d_max: float | None = p.D_MAX.default,
        w_min: float = p.W_MIN.default,
        max_iter: int = p.MAX_ITER.default,
        update: str = p.UPDATE.default,
        step: float = p.STEP.default,
        mu_s: float = p.MU_S.default,
        mu_t: float = p.MU_T.default,
        scale_costs: bool = p.SCALE_COSTS.default,
        symmetric: bool = p.SYMMETRIC.default,
        soft_bounds: bool = p.SOFT_BOUNDS.default,
        adaptive_bounds: bool = p.ADAPTIVE_BOUNDS.default,
        fallback: str = p.FALLBACK.default,
        skip_outliers: bool = p.SKIP_OUTLIERS.default,
        variant: str = p.VARIANT.default,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, n_components=n_components, mu=mu, alignment=alignment)
        self.d_min = d_min
        self.d_max = d_max
        self.w_min = w_min
        self.max_iter = max_iter
        self.update = update
        self.step = step
        self.mu_s = mu_s
        self.mu_t = mu_t
        self.scale_costs = scale_costs
        self.symmetric = symmetric
        self.soft_bounds = soft_bounds
        self.adaptive_bounds = adaptive_bounds
        self.fallback = fallback
        self.skip_outliers = skip_outliers
        self.variant = variant
        self.n_jobs = n_jobs

    def _steps(self, problem: Problem) -> SDASteps:
        self._apply_variant()
        return super()._steps(problem)

    def _apply_variant(self) -> None:
        """Write the overrides of `variant` to `settings_`, with a note for each non-default value that is lost."""
        variant = self.settings_["variant"]
        overrides = p.VARIANT_SETTINGS[variant]
        for parameter in (parameter for parameter in self.parameters if parameter.name in overrides):
            name, requested = parameter.name, self.settings_[parameter.name]
            if requested not in (parameter.default, overrides[name]):
                self.notes_.append(f"variant={variant!r} overrides {name}={requested!r} with {overrides[name]!r}.")
            self.settings_[name] = overrides[name]
