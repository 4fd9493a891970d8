"""Support vector machines on the source's labels, the target's, or both."""

from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from gda_core.data.problem import EncodedDomain, Problem
from gda_core.methods.base import GraphClassifier
from gda_core.parameters import Parameter

# fmt: off
SVM_C = Parameter(
    "C", "SVM penalty", "The support vector machine's penalty on margin violations.",
    10.0, float, 1e-6, 1e6, (0.01, 1000), log=True,
)
# fmt: on
MAX_ROWS = 2_500
"""The maximum number of rows per domain in a kernel matrix or a transport plan, whose size is quadratic in it."""


class PooledSVM(GraphClassifier):
    """An SVM with a Gaussian kernel, trained on the labelled nodes of both domains.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Notes
    -----
    The kernel is exp(−‖x − x'‖² / v), where v is the total variance of the training rows. At most about 2,500
    labelled nodes per domain are sampled. The probabilities are a softmax of the decision function.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> PooledSVM().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "SVM, pooled"
    parameters: ClassVar[tuple[Parameter, ...]] = (SVM_C,)
    needs_target_labels: ClassVar[bool] = False
    needs_features: ClassVar[bool] = True
    needs_shared_features: ClassVar[bool] = True
    supports_networks: ClassVar[bool] = False
    _uses_target_labels: ClassVar[bool] = True
    _same_domain_weight: ClassVar[float] = 1.0

    def __init__(self, *, C: float = SVM_C.default, n_jobs: int | None = None) -> None:
        self.C = C
        self.n_jobs = n_jobs

    def _transform_features(self, problem: Problem, source_rows: np.ndarray) -> tuple[Any, Any]:
        """Return the `source_rows` of the source and all rows of the target, in a common feature space."""
        return problem.source.geometry.X[source_rows], problem.target.geometry.X

    def _solve(self, problem: Problem) -> np.ndarray:
        uses_source = problem.has_source and self.needs_shared_features
        target, no_rows = problem.target, np.arange(0)
        source_rows = self._sample_training_rows(problem.source, "source") if uses_source else no_rows
        target_rows = (
            self._sample_training_rows(target, "target") if self._uses_target_labels or not uses_source else no_rows
        )
        X_source, X_target = (
            self._transform_features(problem, source_rows) if uses_source else (None, target.geometry.X)
        )
        X_train = stack_rows(X_source, X_target[target_rows]) if uses_source else X_target[target_rows]
        codes = np.r_[problem.source.y[source_rows], target.y[target_rows]]
        present_classes = np.unique(codes)
        probabilities = np.zeros((target.geometry.n, len(problem.classes)))
        if len(present_classes) == 1:
            probabilities[:, present_classes] = 1
        else:
            probabilities[:, present_classes] = self._classify(X_train, codes, len(source_rows), X_target)
        return probabilities

    def _classify(self, X_train: Any, codes: np.ndarray, n_source: int, X_query: Any) -> np.ndarray:
        """Fit on `X_train`, whose first `n_source` rows are the source's, and return probabilities for `X_query`."""
        X_train, X_query = center_features(X_train, X_query)
        gamma = 1 / (compute_total_variance(X_train) or 1)
        gram = rbf_kernel(X_train, gamma=gamma)
        gram[:n_source, :n_source] *= self._same_domain_weight
        gram[n_source:, n_source:] *= self._same_domain_weight
        classifier = SVC(C=self.settings_["C"], kernel="precomputed", random_state=0).fit(gram, codes)
        batch_scores = []
        for batch in gen_batches(X_query.shape[0], MAX_ROWS):
            gram = rbf_kernel(X_query[batch], X_train, gamma=gamma)
            gram[:, n_source:] *= self._same_domain_weight
            batch_scores.append(classifier.decision_function(gram))
        scores = np.concatenate(batch_scores)
        return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)

    def _sample_training_rows(self, domain: EncodedDomain, domain_name: str) -> np.ndarray:
        """Return the indices of the labelled nodes of `domain`, subsampled to `MAX_ROWS` plus one per class."""
        rows = np.flatnonzero(domain.known)
        if len(rows) <= MAX_ROWS:
            return rows
        rows = np.random.default_rng(0).permutation(rows)
        _, one_of_each_class = np.unique(domain.y[rows], return_index=True)
        sample = np.union1d(rows[:MAX_ROWS], rows[one_of_each_class])
        self.notes_.append(
            f"The SVM was trained on {len(sample):,} of the {domain_name}'s {len(rows):,} labelled nodes."
        )
        return sample


class SourceSVM(PooledSVM):
    """The SVM of `PooledSVM`, trained on the source only: the baseline without adaptation.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> SourceSVM().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "SVM, source only"
    _uses_target_labels = False


class TargetSVM(PooledSVM):
    """The SVM of `PooledSVM`, trained on the target's labelled nodes only.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> TargetSVM().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "SVM, target only"
    needs_target_labels = True
    needs_shared_features = False


class EasyAdapt(PooledSVM):
    """Feature augmentation (Daumé III, 2007): each feature has a shared copy and one copy per domain.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's penalty on margin violations.
    n_jobs : int, default=None
        The maximum number of threads. None and -1 use all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.

    Notes
    -----
    This is the kernelised form: the kernel of `PooledSVM` is doubled for two nodes of the same domain.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> EasyAdapt().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "EasyAdapt"
    _same_domain_weight = 2.0


def stack_rows(first: Any, second: Any) -> Any:
    """Stack `first` and `second` vertically. The result is sparse if either is."""
    if sp.issparse(first) or sp.issparse(second):
        return sp.vstack([sp.csr_array(first), sp.csr_array(second)], format="csr")
    return np.vstack([first, second])


def center_features(reference: Any, other: Any) -> tuple[Any, Any]:
    """Subtract the mean of `reference` from both matrices, if dense, to avoid cancellation in inner products."""
    if sp.issparse(reference) or sp.issparse(other):
        return reference, other
    mean = reference.mean(axis=0)
    return reference - mean, other - mean


def compute_total_variance(X: Any) -> float:
    """Return the mean squared distance of the rows of `X` from their mean, or 0 if it is rounding error."""
    mean, mean_square = X.mean(axis=0), row_norms(X, squared=True).mean()
    variance = float(mean_square - mean @ mean)
    return variance if variance > 1e-12 * mean_square else 0.0
