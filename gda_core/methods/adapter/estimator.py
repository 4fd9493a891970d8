"""The GraphAdapter estimator."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gda_core import parameters as shared
from gda_core.data.problem import Problem
from gda_core.errors import InputError
from gda_core.methods.adapter.active_learning import suggest_nodes
from gda_core.methods.adapter.class_prior import CLASS_PRIOR, TARGET_CLASSES
from gda_core.methods.adapter.steps import BASE_CLASSIFIER_DESCRIPTIONS, AdapterSteps
from gda_core.methods.loop import AdaptationLoop

N_COMPONENTS = replace(
    shared.N_COMPONENTS,
    help="The number of Fourier basis vectors in the graph kernel; by default, 12 plus 2 per class.",
)
W_MIN = replace(shared.W_MIN, default=2e-3, slider=(1e-4, 1), log=True)
MAX_ITER = replace(shared.MAX_ITER, default=1)


class GraphAdapter(AdaptationLoop):
    """Domain adaptation that infers the shift, weighs base classifiers by the evidence, and learns the target's graph.

    Up to four base classifiers predict logits for the target's nodes: a classifier of the source, averaged over the
    posterior of feature shift and label shift ("features"), label propagation on the target's graph ("graph"), kernel
    ridge regression after point set registration ("shape"), and transfer of the source labels' Fourier coefficients
    ("spectrum"). On a network with attributes, "features" uses the edges too, and needs no source. The target's edges
    are then reweighted by the ensemble's prediction and pruned, and the classifiers that use the graph are refitted.

    Parameters
    ----------
    n_neighbors : int, default=10
        K, the number of nearest neighbours of each node in the initial graphs.
    n_components : int, default=None
        R, the number of Fourier basis vectors. If None, it is 12 + 2 · n_classes, up to 128.
    w_min : float, default=0.002
        W^min, the weight below which a target edge is pruned, unless a node needs it to reach a labelled node.
    max_iter : int, default=1
        The number of weight updates.
    class_prior : dict, array-like or str, default=""
        The target's class proportions, if known: a mapping from class to weight, one weight per class of `classes_`,
        or text such as "ill=0.7, healthy=0.3". An omitted class gets 0. If empty, the proportions are estimated.
    target_classes : array-like or str, default=""
        The classes that occur in the target, if known, as a list or as comma-separated text. If empty, any may occur.
    n_jobs : int, default=None
        The maximum number of threads. If None or -1, all cores may be used.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_target_nodes,)
        The predicted class of each target node. Labelled nodes keep their labels.
    label_distributions_ : ndarray of shape (n_target_nodes, n_classes)
        The calibrated class probabilities of each target node.
    trust_ : dict of str to float
        The ensemble weights. Each snapshot holds its own in ``extras["trust"]``.
    shift_ : dict of str to float
        The posterior probability of "none" (which includes covariate shift), "label shift", "missing classes",
        "feature shift", "registration" and "no usable source". Also in each snapshot's ``extras["shift"]``.
    class_proportions_ : ndarray of shape (n_classes,)
        The estimated class proportions of the target. Also in ``extras["class_proportions"]``.
    novelty_ : ndarray of shape (n_target_nodes,)
        How unlike the source each node is, from 0 to 1; over 0.5 is novel. It is measured after the inferred
        alignment, and is all 0 if the domains share no features or match only in spectrum.
        Also in ``extras["novelty"]``.
    explanation_ : str
        One or two sentences on the inferred shift and its effect. Also in ``extras["explanation"]``.
    guesses_ : ndarray of shape (n_target_nodes,), dtype=bool
        The nodes that are not connected to a labelled node. All False if the target has no labels, or if "features"
        and "shape" together have at least half of the ensemble weight.
    unlabelled_classes_ : ndarray
        The classes that have no target label.
    history_ : list of Snapshot
        The state on the initial graphs, and after each weight update.
    n_iter_ : int
        The number of completed weight updates.
    settings_ : dict of str to object
        The parameter values that were used, with defaults resolved and sizes clipped to the data.
    notes_ : list of str
        Warnings about clipped parameters, missing classes and unreachable nodes.

    Notes
    -----
    Up to small constants, a base classifier's weight is its prior times ((1 − error) / (error · cut))³. The error is
    its leave-one-out error on the target's labels, with a prior estimated on the source. The cut is the expected
    fraction of edges whose endpoints it assigns to different classes. Both are divided by their chance levels.
    The method is defined in docs/graph-adapter.md.

    For ablations, the class attribute `enabled_classifiers` lists the enabled keys of `trust_`.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("bands").reveal(2, seed=0)
    >>> model = GraphAdapter().fit(task.target, source=task.source)
    >>> model.trust_["spectrum"] > 0.5
    True
    """

    title = "GraphAdapter"
    parameters: ClassVar[tuple[shared.Parameter, ...]] = (
        shared.N_NEIGHBORS,
        N_COMPONENTS,
        W_MIN,
        MAX_ITER,
        CLASS_PRIOR,
        TARGET_CLASSES,
    )
    needs_target_labels = False
    uses_dataset_settings = False
    enabled_classifiers: ClassVar[tuple[str, ...]] = tuple(BASE_CLASSIFIER_DESCRIPTIONS)

    def __init__(
        self,
        *,
        n_neighbors: int = shared.N_NEIGHBORS.default,
        n_components: int | None = N_COMPONENTS.default,
        w_min: float = W_MIN.default,
        max_iter: int = MAX_ITER.default,
        class_prior: Any = CLASS_PRIOR.default,
        target_classes: Any = TARGET_CLASSES.default,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.w_min = w_min
        self.max_iter = max_iter
        self.class_prior = class_prior
        self.target_classes = target_classes
        self.n_jobs = n_jobs

    @property
    def trust_(self) -> dict[str, float]:
        """The ensemble weights of the last iteration, by base classifier.

        "graph", "features", "shape" and "spectrum" sum to 1. "proportions", from 0 to 1, is the separate weight
        given to the source's class proportions.
        """
        check_is_fitted(self)
        return dict(self.history_[-1].extras["trust"])

    @property
    def shift_(self) -> dict[str, float]:
        """The posterior probability of each hypothesis about the shift. They sum to 1."""
        check_is_fitted(self)
        return dict(self.history_[-1].extras["shift"])

    @property
    def class_proportions_(self) -> np.ndarray:
        """The estimated proportion of each of `classes_` in the target."""
        check_is_fitted(self)
        return np.array(self.history_[-1].extras["class_proportions"])

    @property
    def novelty_(self) -> np.ndarray:
        """How unlike the source each target node is, from 0 to 1."""
        check_is_fitted(self)
        return np.array(self.history_[-1].extras["novelty"])

    @property
    def explanation_(self) -> str:
        """The inferred shift, and how far the prediction departs from a classifier of the source, in words."""
        check_is_fitted(self)
        return str(self.history_[-1].extras["explanation"])

    def suggest(self, n: int = 1) -> np.ndarray:
        """Select the target nodes to label next, by active learning.

        Nodes are selected greedily, to minimise a Gaussian process's posterior variance at the uncertain nodes.

        Parameters
        ----------
        n : int, default=1
            The number of nodes to select.

        Returns
        -------
        nodes : ndarray of shape (min(n, n_unlabelled_nodes),)
            Indices of unlabelled target nodes, most informative first.

        Examples
        --------
        >>> from gda_core import load_dataset
        >>> task = load_dataset("moons").reveal(1, seed=0)
        >>> GraphAdapter().fit(task.target, source=task.source).suggest(3).shape
        (3,)
        """
        check_is_fitted(self)
        return suggest_nodes(self.history_[-1], self._target.known, n)

    def _steps(self, problem: Problem) -> AdapterSteps:
        if not problem.target.known.any() and not problem.has_shared_features:
            raise InputError(
                "The target has no labels and shares no features with the source, so its classes are not identifiable. "
                "Label at least one target node of each class in y, or give both domains the same features."
            )
        return AdapterSteps(problem, self.settings_, self.enabled_classifiers)
