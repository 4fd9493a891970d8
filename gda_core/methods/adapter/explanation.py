"""The posterior over the kinds of shift, and its description in words."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from gda_core.data.labels import format_truncated_list
from gda_core.data.problem import Problem
from gda_core.methods.adapter.attributed import has_attributed_network
from gda_core.methods.adapter.constants import EFFECTIVE_SAMPLE_SIZE, NOVELTY_THRESHOLD
from gda_core.methods.adapter.ensemble import BasePrediction
from gda_core.methods.adapter.shift import Shift

SHIFT_DESCRIPTIONS = {
    "none": "no shift, or a covariate shift: the source's rule applies to the features as they are",
    "label shift": "a label shift: the class proportions differ from the source's",
    "missing classes": "missing classes: the target seems to lack {missing_classes}",
    "feature shift": "a feature shift: the target's features are offset or scaled",
    "registration": "a registration: the domains match in shape or spectrum, but not feature by feature",
    "no usable source": "no usable source: the prediction rests on the target's own labels and graph",
}
"""The keys of `GraphAdapter.shift_`, with a description of each."""

_MIN_SKILL = 0.4  # the agreement above chance at which a hypothesis is as likely true as not


def compute_shift_posterior(
    shift: Shift | None, predictions: Mapping[str, BasePrediction], errors: Mapping[str, float], codes: np.ndarray
) -> dict[str, float]:
    """Give each hypothesis the probability that it holds and that no simpler one does.

    A base classifier's hypothesis holds if it agrees with the final `codes`, and its entry in `errors` is below chance.
    """
    validity, related_probability = {}, 1 - shift.unrelated_probability if shift else 1.0
    for name, prediction in predictions.items():
        if name == "features" and shift:
            accuracy = np.mean(shift.source_only_codes == codes[shift.sampled_nodes])
        else:
            accuracy = np.mean(prediction.logits.argmax(axis=1) == codes)
        chance = 1 / prediction.logits.shape[1]
        skill = (accuracy - chance) / (1 - chance) * np.sqrt(min(1, 2 * (1 - errors[name])))
        validity[name] = related_probability * float(expit(EFFECTIVE_SAMPLE_SIZE / 2 * (skill - _MIN_SKILL)))
    posterior = dict.fromkeys(SHIFT_DESCRIPTIONS, 0.0)
    if shift is not None:
        unshifted = validity["features"] * (1 - shift.feature_shift_probability)
        missing = min(float(1 - shift.label_shift.presence.min()), shift.label_shift.probability)
        posterior["none"] = unshifted * (1 - shift.label_shift.probability)
        posterior["label shift"] = unshifted * max(shift.label_shift.probability - missing, 0)
        posterior["missing classes"] = unshifted * missing
        posterior["feature shift"] = validity["features"] * float(shift.feature_shift_probability)
    remainder = max(1 - sum(posterior.values()), 0)
    posterior["registration"] = remainder * max(validity.get("shape", 0), validity.get("spectrum", 0))
    posterior["no usable source"] = remainder - posterior["registration"]
    return {name: float(probability) for name, probability in posterior.items()}


def format_explanation(
    posterior: Mapping[str, float], shift: Shift | None, problem: Problem, codes: np.ndarray, novelty: np.ndarray
) -> str:
    """Describe the likeliest hypothesis in `posterior`, and compare the predicted `codes` with a plain classifier's."""
    name = max(posterior, key=posterior.__getitem__)
    if not problem.has_source:
        inputs = "labels, edges and attributes" if has_attributed_network(problem) else "labels and graph"
        return f"There is no source, so the prediction rests on the target's own {inputs}."
    if name == "no usable source" and not problem.target.known.any():
        description = "no usable source: with no target label, the prediction is a guess"
    else:
        description = SHIFT_DESCRIPTIONS[name]
    if shift is None:
        return (
            f"Inferred {description} (probability {posterior[name]:.0%}). "
            "The domains share no features, so no plain source classifier applies."
        )
    presence = shift.label_shift.presence
    missing_classes = format_truncated_list(problem.classes[presence < 1])
    departure = np.mean(codes[shift.sampled_nodes] != shift.plain_codes)
    novel_count = np.sum(novelty > NOVELTY_THRESHOLD)
    return (
        f"Inferred {description.format(missing_classes=missing_classes)} "
        f"(probability {posterior[name]:.0%}). About {departure:.0%} of the predictions differ from a plain source "
        "classifier's" + (f", and {novel_count:,} of {len(novelty):,} nodes are novel." if novel_count else ".")
    )
