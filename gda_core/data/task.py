"""A source, a target and, for scoring only, the target's true labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gda_core.data.domain import Domain, convert_to_continuous
from gda_core.data.labels import (
    UNKNOWN,
    compute_known_mask,
    encode_labels,
    find_classes,
    format_truncated_list,
    validate_labels,
)
from gda_core.data.preprocessor import Preprocessor
from gda_core.data.real_labels import compute_rmse, sample_real_labels
from gda_core.errors import InputError, ParameterError
from gda_core.parameters import LABELS_PER_CLASS, SEED


@dataclass(frozen=True, eq=False)
class Task:
    """A domain adaptation problem, with the ground truth to score it.

    A task is immutable. Its methods return new tasks that share its cached graphs and bases. Domains with named
    columns pass through a `Preprocessor` once, when the task is created.

    Parameters
    ----------
    name : str
        The name shown in tables and figures.
    source : Domain
        The source domain.
    target : Domain
        The target domain, with only the labels that a fit may use.
    truth : array-like of shape (n_target_nodes,), default=None
        The target's true labels. They are used for scoring, and are never passed to a fit.
    settings : mapping of str to object, default={}
        Parameter values tuned for this task.
    hand_labelled : frozenset of int, default=frozenset()
        The target nodes whose labels were set by `with_label` or by `overrides`.

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [5.0], [6.0]], [0, 0, 1, 1]
    >>> task = Task("line", Domain(X, y), Domain(X), truth=y).reveal(1, seed=0)
    >>> task.target
    <Domain: 4 nodes, 1 features, 2 labelled>
    >>> task.error([0, 0, 0, 0])
    0.5
    """

    name: str
    source: Domain
    target: Domain
    truth: Any = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    hand_labelled: frozenset[int] = field(default=frozenset(), kw_only=True)

    def __post_init__(self) -> None:
        truth = self.truth
        if self.source.is_continuous or self.target.is_continuous:
            object.__setattr__(self, "source", convert_to_continuous(self.source))
            object.__setattr__(self, "target", convert_to_continuous(self.target))
        if truth is not None:
            truth = self.target.with_labels(truth).y
        if any(domain.feature_names and not domain.is_preprocessed for domain in (self.source, self.target)):
            (source, target), truth = Preprocessor()._fit_domains(self.target, self.source, truth)
            object.__setattr__(self, "source", source)
            object.__setattr__(self, "target", target)
        if truth is not None:
            truth = validate_labels(truth, self.target.n_nodes, self.is_continuous)
        object.__setattr__(self, "truth", truth)

    @property
    def is_continuous(self) -> bool:
        """Whether the labels are real values, so that the task needs a regressor."""
        return self.target.is_continuous

    @property
    def samples_labels(self) -> bool:
        """Whether `prepare_labels` samples from `truth`: the task has a truth, and its target has no labels."""
        return self.truth is not None and not self.target.known.any()

    def reveal(self, per_class: int, seed: int = 0) -> "Task":
        """Replace the target's labels with a stratified random sample of `truth`.

        Parameters
        ----------
        per_class : int
            The number of labelled nodes per class. For one `seed`, a larger sample contains every smaller one.
            For real-valued labels, it is the total number, and the sample is uniform.
        seed : int, default=0
            The seed of the sample.

        Returns
        -------
        Task
            A task whose target has the sampled labels and no others.
        """
        per_class = LABELS_PER_CLASS.check(per_class)
        if self.truth is None:
            raise InputError("Labels can't be revealed, because the target's true classes aren't known: truth is None.")
        order = np.random.default_rng(SEED.check(seed)).permutation(len(self.truth))
        if self.is_continuous:
            target = self.target.with_labels(sample_real_labels(self.truth, order, per_class))
            return replace(self, target=target, hand_labelled=frozenset())
        classes = find_classes(self.truth)
        codes = encode_labels(self.truth, classes)[order]
        sampled = np.zeros(len(order), bool)
        for code in range(len(classes)):
            sampled[order[codes == code][:per_class]] = True
        target = self.target.with_labels(np.where(sampled, self.truth, UNKNOWN))
        return replace(self, target=target, hand_labelled=frozenset())

    def with_label(self, node: int, label: Any) -> "Task":
        """Set or remove the label of one target node.

        Parameters
        ----------
        node : int
            The index of the target node.
        label : int, str or None
            The class, or None to remove the label.

        Returns
        -------
        Task
            A task with that label changed.
        """
        return self._override_labels({range(self.target.n_nodes)[node]: label}, self._list_classes())

    def with_shuffled_source(self, seed: int = 0) -> "Task":
        """Permute the source's labels, as a negative control for transfer.

        Parameters
        ----------
        seed : int, default=0
            The seed of the permutation.

        Returns
        -------
        Task
            A task whose source labels are independent of the source's features and graph.
        """
        return replace(self, source=shuffle_labels(self.source, seed))

    def prepare_labels(
        self,
        labels_per_class: int,
        seed: int = 0,
        *,
        overrides: Mapping[int, Any] | None = None,
        shuffle_source: bool = False,
        allow_new_classes: bool = False,
    ) -> "Task":
        """Sample target labels, apply `overrides` and shuffle the source, in that order.

        Parameters
        ----------
        labels_per_class : int
            The number of labels per class that `reveal` samples. Ignored unless `samples_labels` is True.
        seed : int, default=0
            The seed of the sample and of the shuffle.
        overrides : mapping of int to label, default=None
            Labels by target node index. None removes a node's label.
        shuffle_source : bool, default=False
            Whether to apply `with_shuffled_source`.
        allow_new_classes : bool, default=False
            Whether `overrides` may contain a class that occurs nowhere in the task.

        Returns
        -------
        Task
            The task to fit.

        Raises
        ------
        ParameterError
            If `overrides` contains an invalid node index or class.
        """
        task = self.reveal(labels_per_class, seed) if self.samples_labels else self
        if overrides:
            classes, node_count = self._list_classes(), self.target.n_nodes
            for node, label in overrides.items():
                if not 0 <= node < node_count:
                    raise ParameterError("labels", f"The target has no node {node}; indices are 0 to {node_count - 1}.")
                if label not in classes and label is not None and not (allow_new_classes or self.is_continuous):
                    raise ParameterError(
                        "labels",
                        f"The target has no class {str(label)[:60]}; the classes are {format_truncated_list(classes)}.",
                    )
            task = task._override_labels(overrides, classes)
        return task.with_shuffled_source(seed) if shuffle_source else task

    def error(self, predicted: np.ndarray) -> float | None:
        """Compute the misclassification rate, or the RMSE of real-valued labels, on the unlabelled target nodes.

        Parameters
        ----------
        predicted : array-like of shape (n_target_nodes,)
            The predicted class of each target node, such as `transduction_`.

        Returns
        -------
        float or None
            The rate from 0 to 1 or the RMSE, or None if no unlabelled node has a true label.
        """
        if self.truth is None:
            return None
        scored = compute_known_mask(self.truth) & ~self.target.known
        if self.is_continuous and scored.any():
            return compute_rmse(np.asarray(predicted)[scored], self.truth[scored])
        return float(np.mean(np.asarray(predicted)[scored] != self.truth[scored])) if scored.any() else None

    def _list_classes(self) -> list[Any]:
        if self.is_continuous:
            return []
        return find_classes(self.source.y, self.target.y, *([] if self.truth is None else [self.truth])).tolist()

    def _override_labels(self, overrides: Mapping[int, Any], classes: list[Any]) -> "Task":
        """Set the target labels `overrides`. If text then mixes with numbers, all labels become text."""
        existing = {key: name for name in classes for key in (name, str(name))}  # 1.0, True and "1" are the class 1
        y, truth = self.target.y.astype(object), self.truth
        for node, label in overrides.items():
            y[node] = existing.get(label, label)
        y[np.not_equal(y, y) if self.is_continuous else y == UNKNOWN] = None
        source = self.source
        label_types = {isinstance(label, str) for label in [*classes, *y[list(overrides)]] if label is not None}
        if len(label_types) > 1 and not self.is_continuous:
            source, y = source.with_labels(_convert_to_text(source.y)), _convert_to_text(y)
            truth = None if truth is None else _convert_to_text(truth)
        labelled_nodes = self.hand_labelled.union(map(int, overrides))
        return replace(
            self,
            source=source,
            target=self.target.with_labels(y),
            truth=truth,
            hand_labelled=frozenset(node for node in labelled_nodes if y[node] is not None),
        )


def _convert_to_text(labels: np.ndarray) -> np.ndarray:
    return np.where(compute_known_mask(labels), labels.astype(str).astype(object), np.array(None))


def shuffle_labels(source: Domain, seed: int = 0) -> Domain:
    """Return `source` with its labels permuted. Permuting the labels, not the features, keeps the cached graphs."""
    return source.with_labels(np.random.default_rng(SEED.check(seed)).permutation(source.y))
