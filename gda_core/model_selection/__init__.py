"""Error estimation and model selection from the known target labels."""

from gda_core.model_selection.cross_validation import CrossValidationResult, cross_validate_labels
from gda_core.model_selection.scoring import TargetScorer
from gda_core.model_selection.splitting import TargetKFold

__all__ = ["CrossValidationResult", "TargetKFold", "TargetScorer", "cross_validate_labels"]
