"""A scikit-learn scorer that compares only the labelled target rows."""

from collections.abc import Callable
from typing import Any

from sklearn.base import is_regressor
from sklearn.metrics import accuracy_score
from sklearn.utils.metadata_routing import MetadataRequest

from gda_core.methods.scored_rows import select_scored_rows


class TargetScorer:
    """Scorer that skips unlabelled rows and source rows, for the ``scoring`` argument of a search.

    With scikit-learn's metadata routing, it requests ``sample_domain``. Without it, use `TargetKFold` to keep the
    source's rows out of the test folds.

    Parameters
    ----------
    metric : callable, default=accuracy_score
        A function of the true and the predicted labels, for which greater is better.
    **metric_options : dict
        Keyword arguments of `metric`.

    Examples
    --------
    >>> from sklearn.metrics import f1_score
    >>> from gda_core import SDA, load_dataset
    >>> task = load_dataset("moons", size=100).reveal(3)
    >>> model = SDA().fit(task.target, source=task.source)
    >>> TargetScorer(f1_score, average="macro")(model, task.target.X, task.target.y)
    1.0
    """

    def __init__(self, metric: Callable[..., float] = accuracy_score, **metric_options: Any) -> None:
        self.metric, self.metric_options = metric, metric_options

    def __call__(self, estimator: Any, X: Any, y: Any, sample_domain: Any = None) -> float:
        """Score the fitted `estimator` on the rows of `X` with a label in `y` and a negative `sample_domain`."""
        predicted = estimator.predict(X)
        classes = None if is_regressor(estimator) else estimator.classes_
        labels, is_scored = select_scored_rows(classes, X, y, sample_domain, len(predicted))
        return float(self.metric(labels.tolist(), predicted[is_scored].tolist(), **self.metric_options))

    def get_metadata_routing(self) -> MetadataRequest:
        """Request ``sample_domain`` from scikit-learn's metadata routing.

        Returns
        -------
        MetadataRequest
            The request.
        """
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_domain", alias=True)
        return request
