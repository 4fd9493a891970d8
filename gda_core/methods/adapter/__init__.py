"""GraphAdapter: an ensemble of base classifiers, weighted by their estimated error, with graph learning."""

from gda_core.methods.adapter.active_learning import suggest_nodes
from gda_core.methods.adapter.estimator import GraphAdapter
from gda_core.methods.adapter.steps import BASE_CLASSIFIER_DESCRIPTIONS

__all__ = ["BASE_CLASSIFIER_DESCRIPTIONS", "GraphAdapter", "suggest_nodes"]
