"""The negative control for transfer."""

from gda_core.data.domain import Domain
from gda_core.data.task import shuffle_labels
from gda_core.methods.sda.estimators import SDADAGL


class ShuffledSource(SDADAGL):
    """SDA-DAGL on a source whose labels are randomly permuted.

    Any accuracy that remains comes from the target's graph and labels, not from transfer. The permutation is
    that of ``Task.with_shuffled_source(seed=0)``.

    Parameters
    ----------
    n_neighbors, n_components, mu, alignment : object
        The parameters of the label step. See `SDADAGL` for types and defaults.
    d_min, d_max, w_min, max_iter, update, step, mu_s, mu_t : object
        The parameters of the weight update. See `SDADAGL` for types and defaults.
    scale_costs, symmetric, soft_bounds, adaptive_bounds, fallback, skip_outliers, variant, n_jobs : object
        See `SDADAGL`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of both domains.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each target node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The uncalibrated class probabilities. `GraphClassifier` lists the other fitted attributes.
    history_ : list of Snapshot
        The state after each weight update.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("gaussians", size=60).reveal(3)
    >>> ShuffledSource().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "SDA-DAGL, shuffled source"
    is_negative_control = True

    def _prepare_source(self, source: Domain) -> Domain:
        return shuffle_labels(source)
