"""The preprocessing that every interface applies to a source and a target."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from scipy import sparse

from gda_core.data import names
from gda_core.data.classes import unify_label_arrays
from gda_core.data.domain import Domain, convert_to_continuous
from gda_core.data.extraction import check_columns_exist, extract_features, parse_candidate_columns, resolve_columns
from gda_core.data.features import Features
from gda_core.data.labels import compute_known_mask, find_classes
from gda_core.data.leakage import exclude_leaking_columns, exclude_leaking_target_columns
from gda_core.data.matching import find_shared_columns, match_features, name_unnamed_columns
from gda_core.data.matrices import check_finite
from gda_core.data.options import PreprocessingOptions
from gda_core.data.real_labels import mask_unknown_values
from gda_core.data.transform import FeatureTransform, fit_transforms
from gda_core.errors import InputError, ParameterError, prefix_errors


class Preprocessor:
    """Matches, imputes, encodes and scales the features of a source and a target, and unifies their labels.

    `fit`, `read_task`, the command line and the dashboard all use this class. `fit` uses the default options; to
    set others, call `fit_transform` and pass its result to `fit`. Plain arrays are not changed by default.

    Parameters
    ----------
    **options : dict
        Overrides for the inference, described in docs/own-data.md. A column is a name or a 1-based index.

        - ``id`` : column, default=None (inferred).
        - ``ignore``, ``keep``, ``categorical`` : columns to exclude, to include and to encode, default=().
        - ``text_columns`` : {"encode", "exclude"}, default="encode".
        - ``missing`` : {"impute", "refuse"}, default="impute".
        - ``missing_values`` : feature values that stand for a missing value, default=().
        - ``unshared_columns`` : {"auto", "drop", "keep"}, default="auto".
        - ``unknown`` : labels that mark an unlabelled row, default=() (inferred).
        - ``letter_case`` : {"auto", "same", "distinct"}, default="auto".
        - ``decimal`` : {"auto", "point", "comma"}, default="auto".
        - ``scaling`` : {"auto", "none", "standard", "per-domain", "range"}, default="auto".
        - ``metric`` : {"euclidean", "cosine", "correlation", "hellinger"}, default="euclidean".

    Attributes
    ----------
    notes_ : list of str
        The decisions of the last `fit_transform`: excluded, imputed and encoded columns, scaling and labels.

    Examples
    --------
    >>> import pandas as pd
    >>> source = Domain(pd.DataFrame({"mass": [4.0, 8.0, -999, -999], "age": [1.5, 2.5, 4.5, 3.5]}), list("abab"))
    >>> target = Domain(pd.DataFrame({"Age": [2.5, 3.5], "Mass": [None, 9.0]}))
    >>> target, source = Preprocessor(missing_values=-999).fit_transform(target, source)
    >>> target.feature_names, target.X.tolist()
    (('mass', 'age'), [[7.0, 2.5], [9.0, 3.5]])
    >>> target.transform(pd.DataFrame({"age": [1.0], "mass": [None]})).tolist()
    [[7.0, 1.0]]
    """

    def __init__(self, **options: Any) -> None:
        known_names = [field.name for field in fields(PreprocessingOptions)]
        if unknown_names := [name for name in options if name not in known_names]:
            raise ParameterError(
                unknown_names[0], f"There is no option {unknown_names[0]!r}; the options are {', '.join(known_names)}."
            )
        self.options = PreprocessingOptions(**options)

    def fit_transform(self, target: Domain, source: Domain | None = None) -> tuple[Domain, Any]:
        """Fit the preprocessing on both domains, and apply it.

        Parameters
        ----------
        target : Domain
            The target, with the labels that a fit may use.
        source : Domain, default=None
            The source.

        Returns
        -------
        target, source : Domain
            The preprocessed domains, which `fit` takes as they are. The `transform` attribute of each applies the
            same preprocessing to new rows. `source` is None if none was given.

        Raises
        ------
        ParameterError
            If the data is ambiguous. The ``parameter`` attribute names the option that resolves the ambiguity.
        """
        domains, _ = self._fit_domains(target, source, None)
        for domain in domains if self._class_values else ():
            domain.class_values = self._class_values
        return domains[-1], None if source is None else domains[0]

    def _fit_domains(self, target: Domain, source: Domain | None, truth: Any) -> tuple[list[Domain], Any]:
        """Return the preprocessed source, if any, and target, and the labels `truth` in their spelling."""
        domains = [target] if source is None else [source, target]
        self.notes_: list[str] = []
        self._class_values: dict[str, Any] = {}
        if all(domain.is_preprocessed for domain in domains) and not self.options.get_non_default_values():
            return domains, truth
        if any(domain.is_continuous for domain in domains):
            domains = [convert_to_continuous(domain) for domain in domains]
            labels = [mask_unknown_values(domain.y, self.options) for domain in domains]
        else:
            (*labels, truth), self._class_values, self.notes_ = unify_label_arrays(
                [domain.get_given_labels() for domain in domains],
                truth,
                self.options,
                is_strict=any(domain.table is not None for domain in domains),
            )
        domains = [domain.with_labels(y) for domain, y in zip(domains, labels, strict=True)]
        if self.options.get_non_default_values() or any(d.feature_names and not d.is_preprocessed for d in domains):
            domains = self._transform_domains(domains)
        for domain in domains:
            domain.is_preprocessed = True
        return domains, truth

    def _transform_domains(self, domains: list[Domain]) -> list[Domain]:
        if len(fitted := [domain.transform for domain in domains if domain.transform]) == 1 < len(domains):
            # The other domain must get the same scaling as the one that is already preprocessed.
            return [
                domain if domain.transform or domain.feature_names is None else _apply_transform(domain, fitted[0])
                for domain in domains
            ]
        group: list[Features] = []
        for domain, name in zip(domains, ("the source", "the target")[-len(domains) :], strict=True):
            group.append(self._extract_features(domain, name, group[0] if group else None))
        transforms, feature_names, notes = fit_features(group, [domain.y for domain in domains], self.options)
        for features in group:
            descriptions = [f"{heading} {text}." for heading, text in features.describe_columns().items()]
            self.notes_ += [f"In {features.name}: {text}" for text in descriptions + features.notes]
        self.notes_ += notes
        return [
            domain.with_features(transform and transform.apply(data.X, data.name), output, transform)
            for domain, data, transform, output in zip(domains, group, transforms, feature_names, strict=True)
        ]

    def _extract_features(self, domain: Domain, name: str, source: Features | None) -> Features:
        features = Features(name=name, graph=domain.graph)
        if domain.table is None:
            features.X, features.feature_names = domain.X, domain.feature_names and list(domain.feature_names)  # type: ignore[assignment]
            return features
        with prefix_errors(name.capitalize()):
            extract_features(
                features, domain.table, parse_candidate_columns(domain.table, self.options), self.options, source
            )
            if features.X is None and domain.graph is None:
                raise InputError(f"There is no feature column: {features.describe_columns().get('excluded')}.")
        return features


def fit_features(
    group: Sequence[Features], labels: Sequence[Any], options: PreprocessingOptions
) -> tuple[list[FeatureTransform | None], list[tuple[str, ...] | None], list[str]]:
    """Select the features of `group`, a source and a target or one domain, in place, and fit their transforms.

    `labels` has an array or None for each domain, optionally followed by the target's true classes, which
    only serve to detect leaking columns. Return each domain's transform and output column names, and notes.
    Domains with the same features get the same names.
    """
    source, target = group[0], group[-1]
    check_columns_exist(options, *group)
    _check_options_apply(options, group)
    for features in group:
        _prepare_matrix(features, options)
    kept = set().union(*(resolve_columns(options.keep, features.columns) for features in group))
    notes = name_unnamed_columns(source, target) if source is not target else []
    if source.is_table and labels[0] is not None:
        exclude_leaking_columns(source, labels[0], kept)
    is_shared = False
    if source is not target:
        has_target_labels = labels[1] is not None and bool(compute_known_mask(labels[1]).any())
        if target.is_table and labels[-1] is not None:
            # Shared columns were tested on the source, which has more labels.
            exempt = {*find_shared_columns(source, target).values(), *kept}
            exclude_leaking_target_columns(target, labels[-1], exempt, len(find_classes(labels[0])))
        is_shared, matching_notes = match_features(source, target, kept, has_target_labels, options)
        notes += matching_notes
    for features in group:
        if features.feature_names == []:
            raise ParameterError(
                "keep",
                f"{features.name}: All features were excluded: {names.format_names(features.excluded_columns)}. "
                "Add at least one to keep.",
            )
    transforms: dict[int, FeatureTransform] = {}
    featured = [features for features in group if features.X is not None]
    for pooled in [featured] if is_shared else [[features] for features in featured]:
        pooled_transforms, scaling_notes = fit_transforms(pooled, options)
        transforms |= dict(zip(map(id, pooled), pooled_transforms, strict=True))
        notes += scaling_notes
    fitted = [transforms.get(id(features)) for features in group]
    output_names = [transform.get_output_names() if transform else None for transform in fitted]
    if is_shared:
        output_names = [output_names[0]] * len(group)
    elif len(featured) == 2 and (None in output_names or output_names[0] == output_names[1]):
        # Without distinct names, equally many columns would be taken for the same features.
        output_names = [
            tuple(f"{domain_name} {name}" for name in output or range(1, features.X.shape[1] + 1))
            for domain_name, features, output in zip(("source", "target"), group, output_names, strict=True)
        ]
    return fitted, output_names, notes


def _check_options_apply(options: PreprocessingOptions, group: Sequence[Features]) -> None:
    """Raise a `ParameterError` if one of `options` would have no effect on the domains `group`."""
    has_features = any(features.X is not None for features in group)
    has_table = any(features.is_table for features in group)
    for option_names, applies, description in (
        (("scaling", "metric"), has_features, "features"),
        (("categorical", "text_columns", "missing_values"), has_table, "a table"),
        (("unshared_columns",), any(features.feature_names for features in group), "named columns"),
    ):
        if not applies and (unused := sorted(options.get_non_default_values().keys() & option_names)):
            raise ParameterError(unused[0], f"{unused[0]} applies only to {description}, which neither domain has.")


def _prepare_matrix(features: Features, options: PreprocessingOptions) -> None:
    """Check a matrix that is not a table, and drop its ignored columns."""
    if features.X is None or features.is_table:
        return
    with prefix_errors(features.name):
        is_imputed = options.missing == "impute" and bool(features.feature_names) and not sparse.issparse(features.X)
        check_finite(features.X, features.feature_names, allow_nan=is_imputed)
    features.input_names = features.feature_names
    if ignored := resolve_columns(options.ignore, features.feature_names or []):
        features.exclude_features(dict.fromkeys(sorted(ignored), "ignored by request"))


def _apply_transform(domain: Domain, transform: FeatureTransform) -> Domain:
    X = transform.transform_named(domain.X if domain.table is None else domain.table, list(domain.feature_names or ()))
    return domain.with_features(X, transform.get_output_names(), transform)
