"""The negative control for transfer of real-valued labels."""

from gda_core.baselines.shuffled import ShuffledSource
from gda_core.methods.regression import SDADAGLRegressor


class ShuffledSourceRegressor(SDADAGLRegressor, ShuffledSource):
    """`SDADAGLRegressor` on a source whose labels are randomly permuted.

    Parameters
    ----------
    n_neighbors, n_components, mu, alignment, d_min, d_max, w_min, max_iter, update, step, mu_s, mu_t : object
        See `SDADAGLRegressor`.
    scale_costs, symmetric, soft_bounds, adaptive_bounds, fallback, skip_outliers, variant, n_jobs : object
        See `SDADAGLRegressor`.

    Examples
    --------
    >>> from gda_core import load_dataset
    >>> task = load_dataset("waves", size=60).reveal(6)
    >>> ShuffledSourceRegressor().fit(task.target, source=task.source).transduction_.shape
    (60,)
    """

    title = "SDA-DAGL regressor, shuffled source"
