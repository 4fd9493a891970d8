"""The input of a method's `_solve` or `_steps`: both domains, with encoded labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gda_core.data.alignment import align_to_nodes, get_node_names
from gda_core.data.domain import Domain
from gda_core.data.labels import UNKNOWN, compute_known_mask, encode_labels, find_classes, format_truncated_list
from gda_core.errors import InputError
from gda_core.graphs.geometry_cache import GeometryCache

MAX_CLASSES = 1_000


@dataclass(frozen=True, eq=False)
class EncodedDomain:
    """A domain whose labels are encoded as indices into the problem's `classes`.

    Parameters
    ----------
    geometry : GeometryCache
        The features `X` and the cached graphs (`get_graph`) and Fourier bases (`get_basis`).
    y : ndarray of int of shape (n_nodes,)
        The class index of each node, or -1 if it is unlabelled. For regression, its real label or NaN.

    Examples
    --------
    >>> domain = EncodedDomain(Domain([[0.0], [1.0], [2.0]]).geometry, np.array([1, -1, 1]))
    >>> domain.count_labels(2).tolist()
    [0, 2]
    """

    geometry: GeometryCache
    y: np.ndarray

    @cached_property
    def known(self) -> np.ndarray:
        """A boolean mask of the labelled nodes."""
        return compute_known_mask(self.y)

    def count_labels(self, n_classes: int) -> np.ndarray:
        """Count the labelled nodes of each class.

        Parameters
        ----------
        n_classes : int
            The number of classes.

        Returns
        -------
        ndarray of int of shape (n_classes,)
            The counts.
        """
        return np.bincount(self.y[self.known], minlength=n_classes)


@dataclass(frozen=True, eq=False)
class Problem:
    """The validated input of one fit.

    Parameters
    ----------
    source : EncodedDomain
        The source domain. If the fit has no source, this is `target` itself.
    target : EncodedDomain
        The target domain.
    classes : ndarray of shape (n_classes,)
        The sorted classes of both domains. Empty for regression.
    has_different_names : bool, default=False
        Whether the features of both domains have names, and these differ.

    Examples
    --------
    >>> problem = make_problem(Domain([[0.0], [1.0], [2.0]], ["dog", None, "cat"]))
    >>> problem.classes.tolist(), problem.target.y.tolist(), problem.has_source
    (['cat', 'dog'], [1, -1, 0], False)
    """

    source: EncodedDomain
    target: EncodedDomain
    classes: np.ndarray
    has_different_names: bool = False

    @property
    def domains(self) -> tuple[EncodedDomain, EncodedDomain]:
        """The source and the target, indexed by `SOURCE` and `TARGET`."""
        return self.source, self.target

    @property
    def is_continuous(self) -> bool:
        """Whether the labels are real values, not class indices."""
        return self.target.y.dtype.kind == "f"

    @property
    def has_source(self) -> bool:
        """Whether the fit was given a source."""
        return self.source is not self.target

    @property
    def has_shared_features(self) -> bool:
        """Whether both domains have the same features: equally many, and with the same names if they have any."""
        if self.has_different_names:
            return False
        source, target = self.source.geometry.X, self.target.geometry.X
        return source is not None and target is not None and source.shape[1] == target.shape[1]

    def find_missing_classes(self, domain: EncodedDomain) -> np.ndarray:
        """Find the classes that have no labelled node in `domain`.

        Parameters
        ----------
        domain : EncodedDomain
            The problem's `source` or `target`.

        Returns
        -------
        ndarray
            A subset of `classes`.
        """
        if self.is_continuous:
            return self.classes
        return self.classes[domain.count_labels(len(self.classes)) == 0]


def make_problem(target: Domain, source: Domain | None = None) -> Problem:
    """Validate and encode the labels of `target` and `source`."""
    classes = validate_classes(target, source)

    def encode_domain(domain: Domain) -> EncodedDomain:
        return EncodedDomain(domain.geometry, domain.y if domain.is_continuous else encode_labels(domain.y, classes))

    encoded_target = encode_domain(target)
    if source is None:
        return Problem(encoded_target, encoded_target, classes)
    has_different_names = None not in (names := {source.feature_names, target.feature_names}) and len(names) > 1
    encoded_source = encode_domain(source)
    return Problem(encoded_source, encoded_target, classes, has_different_names)


def validate_classes(target: Domain, source: Domain | None) -> np.ndarray:
    """Return the sorted classes of `target` and `source`, after checking that a method can learn them."""
    if source is not None and not source.known.any():
        raise InputError("The source has no labels.")
    if target.is_continuous:
        return np.empty(0)
    classes = find_classes(target.y) if source is None else find_classes(source.y, target.y)
    if not len(classes):
        raise InputError("The target has no labels, and there is no source to learn from.")
    if len(classes) == 1:
        hint = " -1 marks an unknown label, so write two classes as 0 and 1." if classes[0] == 1 else ""
        raise InputError(
            f"The labels contain only one class, {format_truncated_list(classes)}, and at least two are needed.{hint}"
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"The labels contain {len(classes):,} classes, and the maximum is {MAX_CLASSES:,}.")
    return classes


def restore_class_values(problem: Problem, domain: Domain) -> Problem:
    """Return `problem` with its classes as the user gave them, which the preprocessed `domain` records, sorted."""
    if problem.is_continuous or not domain.class_values:
        return problem
    classes = np.array([domain.class_values.get(name, name) for name in problem.classes])
    new_codes = np.append(np.argsort(np.argsort(classes)), UNKNOWN)
    source, target = (EncodedDomain(domain.geometry, new_codes[domain.y]) for domain in problem.domains)
    return replace(problem, source=source if problem.has_source else target, target=target, classes=np.sort(classes))


def split_stacked(X: Any, y: Any, sample_domain: Any, continuous: bool = False) -> tuple[Domain, Domain]:
    """Split skada's stacked arrays into (target, source). `sample_domain` is negative on target rows."""
    stacked = Domain(X, y, continuous=continuous)
    in_target = find_target_rows(sample_domain, X, stacked.n_nodes)
    if in_target.all() or not in_target.any():
        raise InputError(
            "sample_domain must mark some rows as source (0 or more) and some as target (below 0), "
            f"but {in_target.sum():,} of its {len(in_target):,} values are below 0."
        )
    return stacked.take(in_target), stacked.take(~in_target)


def find_target_rows(sample_domain: Any, X: Any, row_count: int) -> np.ndarray:
    """Return a mask of the `row_count` rows of `X` where `sample_domain` is negative. None selects every row."""
    if sample_domain is None:
        return np.ones(row_count, bool)
    sample_domain = np.asarray(align_to_nodes(sample_domain, get_node_names(X), "sample_domain"))
    if sample_domain.shape != (row_count,) or sample_domain.dtype.kind not in "iuf":
        raise InputError(
            f"sample_domain must contain one number for each of the {row_count:,} rows, "
            f"but it has shape {sample_domain.shape} and dtype {sample_domain.dtype}."
        )
    return sample_domain < 0
