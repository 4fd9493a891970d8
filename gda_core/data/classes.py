"""Mapping of the labels of both domains, in any spelling, to one set of classes."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from gda_core.data import names
from gda_core.data.labels import UNKNOWN, compute_known_mask
from gda_core.data.options import PreprocessingOptions
from gda_core.errors import ParameterError

BLANK = "blank"  # as a value of the option `unknown`: only an empty cell is unlabelled
UNKNOWN_MARKERS = {"", "?", "nan", "n/a", "#n/a", "<na>", "null", "unlabelled", "unlabeled"}
# These mark unlabelled rows in some files and are classes in others.
_AMBIGUOUS_MARKERS = {"na", "unknown", "none", "-", "-1"}
TARGET_MARKERS = UNKNOWN_MARKERS | _AMBIGUOUS_MARKERS  # unlabelled in a target, unless they are classes of the source
_NUMERAL_PATTERN = re.compile(r"[+-]?[0-9]{1,30}([.,]0*|\.[0-9]+[eE][+-][0-9]{2})?")
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_LETTER = r"[^\W\d_]"
_WORD_SEPARATOR_PATTERN = re.compile(
    rf"(?<={_LETTER})[ _]+(?=\w)|(?<=\d)[ _]+(?={_LETTER})|(?<={_LETTER})-(?={_LETTER})"
)


def _normalize_label(text: str) -> str:
    """Remove formatting from the label `text`: extra whitespace, a trailing .0, a formula-escaping apostrophe."""
    text = re.sub(r"^'(?=[=+\-@])", "", names.normalize_text(text))
    numeral = text.replace("−", "-")
    if _NUMERAL_PATTERN.fullmatch(numeral) and not text.isdecimal():
        number = Decimal(numeral.replace(",", "."))
        return str(int(number)) if number == int(number) else str(float(number))
    return text


def make_class_key(text: str, keep_case: bool = False) -> str:
    """Return the key shared by all spellings of a class: 7 and 007; Cat and 'cat.'; sea lion and Sea_Lion."""
    text = re.sub(r"(?<=[^\W\d])[.,;]$", "", _normalize_label(text.translate(_FULL_WIDTH_TO_ASCII)))
    if text.isdecimal():
        return text.lstrip("0") or "0"
    text = _WORD_SEPARATOR_PATTERN.sub("", text)
    return text if keep_case else text.casefold()


def map_labels_to_classes(
    all_label_counts: list[Counter[str]], options: PreprocessingOptions, *, is_strict: bool = True
) -> tuple[dict[str, str], list[str]]:
    """Map each label in the counts of the source, the target and the truth to its class name. Also return notes.

    Unknown markers are left out. If `is_strict`, an ambiguous label is an error; otherwise it is taken literally.
    """
    notes: list[str] = []
    unknown_keys = _infer_unknown_keys(all_label_counts, options, notes, is_strict)
    known_labels = [
        [text for text, _ in label_counts.most_common() if make_class_key(text) not in unknown_keys]
        for label_counts in all_label_counts
    ]
    keep_case = _is_case_sensitive(known_labels, options, is_strict)
    spellings: dict[str, list[str]] = {}  # the most frequent source spelling is first and names the class
    for text in known_labels[0] + known_labels[1] + known_labels[2]:
        spellings.setdefault(make_class_key(text, keep_case), []).append(text)
    class_by_label = {text: _normalize_label(texts[0]) for texts in spellings.values() for text in texts}
    for texts in spellings.values():
        if len(variants := sorted(set(map(_normalize_label, texts)))) > 1:
            notes.append(f"{names.format_names(variants)} were merged into the class '{class_by_label[texts[0]]}'.")
    class_sizes = Counter[str]()
    for text in known_labels[0]:
        class_sizes[class_by_label[text]] += all_label_counts[0][text]
    singletons = [name for name, size in class_sizes.items() if size == 1]
    if is_strict and singletons and class_sizes.total() > 5 * len(class_sizes):
        notes.append(f"Only one row of the source has the class {names.format_names(singletons)}. Check its spelling.")
    return class_by_label, notes


def unify_label_arrays(
    given_labels: list[tuple[np.ndarray, np.ndarray]], truth: Any, options: PreprocessingOptions, *, is_strict: bool
) -> tuple[list[Any], dict[Any, Any], list[str]]:
    """Apply `map_labels_to_classes` to arrays: `truth` or None, and `Domain.get_given_labels` of one or two domains.

    Return the arrays with `truth` last, the original of each label if they had to become text, and notes. A class
    keeps its type, unless -1 is a class: validated integer labels cannot hold it.
    """
    arrays = [y for y, _ in given_labels] + [truth]
    has_source = len(given_labels) == 2
    has_source_minus_one = has_source and bool(given_labels[0][1].any())
    may_have_marker = is_strict and has_source and bool(compute_known_mask(arrays[1]).all())
    has_text = any(y is not None and y.dtype == object for y in arrays)
    if not (options.unknown or has_source_minus_one or may_have_marker or has_text):
        return arrays, {}, []
    value_lists: list[list[Any]] = [
        [] if y is None else np.where(compute_known_mask(y), y, np.array(None)).tolist() for y in arrays
    ]
    if has_source_minus_one:
        value_lists[0] = np.where(given_labels[0][1], UNKNOWN, np.array(value_lists[0], object)).tolist()
    value_counts = [Counter(value for value in values if value is not None) for values in value_lists]
    label_counts = [Counter({str(value): count for value, count in counts.items()}) for counts in value_counts]
    if not has_source:  # the target defines the classes, but its markers are those of a target
        counts = {
            text: count for text, count in label_counts[0].items() if make_class_key(text) not in ("na", "unknown")
        }
        label_counts.insert(0, label_counts[0] if options.unknown else Counter(counts))
    class_by_label, notes = map_labels_to_classes(label_counts, options, is_strict=is_strict)
    if not is_strict and "-1" in value_counts[0]:  # `validate_labels` keeps this string only where it is a class
        class_by_label["-1"], notes = "-1", []
    if may_have_marker and not options.unknown:
        _check_no_unrecognized_marker(label_counts[0], label_counts[1], class_by_label)
    originals: dict[str, Any] = {}
    for counts in value_counts:
        for value, _ in counts.most_common():
            if str(value) in class_by_label:
                originals.setdefault(class_by_label[str(value)], value)
    class_values = {}
    if has_source_minus_one and str(UNKNOWN) in class_by_label:
        value_lists[1] = _restore_minus_one(value_lists[1], given_labels[1][1], options)
        value_lists[2] = [UNKNOWN if value is None else value for value in value_lists[2]]
        names_by_class = {name: escape_minus_one(name, originals) for name in originals}
        class_values, originals = {names_by_class[name]: value for name, value in originals.items()}, names_by_class
    new_values = {text: originals[name] for text, name in class_by_label.items()}
    return (
        [
            None
            if y is None
            else np.array([None if value is None else new_values.get(str(value)) for value in values], object)
            for y, values in zip(arrays, value_lists, strict=True)
        ],
        class_values,
        notes,
    )


def escape_minus_one(name: str, class_names: Iterable[str]) -> str:
    """Return `name`, or '-1.0' for '-1' if `class_names` include text: a `Domain` would then treat '-1' as unknown."""
    return "-1.0" if name == "-1" and not all(re.fullmatch(r"-?\d+", other) for other in class_names) else name


def _check_no_unrecognized_marker(source: Counter[str], target: Counter[str], class_by_label: dict[str, str]) -> None:
    """Reject a `target` with no unlabelled row whose majority label, such as 'TBD' or -999, is not in `source`."""
    label, row_count = target.most_common(1)[0]
    is_new_class = class_by_label.get(label) not in set(map(class_by_label.get, source))
    if is_new_class and 2 * row_count >= target.total() and target.keys() <= class_by_label.keys():
        raise ParameterError(
            "unknown",
            f"The label '{label}' is in {row_count:,} of the target's {target.total():,} rows, but not in the source. "
            f"Set unknown to '{label}' if it marks unlabelled rows, or to '{BLANK}' if it is a class.",
        )


def _restore_minus_one(target: list[Any], is_minus_one: np.ndarray, options: PreprocessingOptions) -> list[Any]:
    """Return the labels `target` with -1 as a class, as in the source. They must mark unknown labels otherwise."""
    if is_minus_one.any() and target.count(None) == is_minus_one.sum() and not options.unknown:
        raise ParameterError(
            "unknown",
            "-1 is a class of the source, but in the target -1 marks an unknown label. Recode the classes, or mark "
            "the target's unknown labels with None or NaN.",
        )
    return [UNKNOWN if flag else value for value, flag in zip(target, is_minus_one, strict=True)]


def _infer_unknown_keys(
    all_label_counts: list[Counter[str]], options: PreprocessingOptions, notes: list[str], is_strict: bool
) -> set[str]:
    """Return the class keys that mark unlabelled rows, and append a note to `notes` if any occur."""
    if options.unknown:
        return {""} | {make_class_key(text) for text in options.unknown if text != BLANK}
    source, target, truth = (
        {make_class_key(text): _normalize_label(text) for text in label_counts} for label_counts in all_label_counts
    )
    spellings = truth | target | source
    source_keys, target_keys = source.keys() - UNKNOWN_MARKERS, target.keys() - UNKNOWN_MARKERS
    unknown_keys = set(UNKNOWN_MARKERS)
    # If the source has only one other class, 'null' may be the second class.
    ambiguous_keys = _AMBIGUOUS_MARKERS | ({"null"} & source.keys() if len(source_keys) == 1 else set())
    for key in sorted(ambiguous_keys & spellings.keys()):
        if key == "-1" and key in source:
            is_class = source_keys == {"-1", "1"} or any(re.fullmatch(r"-\d+", other) for other in source_keys - {key})
            is_ambiguous = not is_class and (source_keys == {"-1", "0", "1"} or len(source_keys) == 2)
        elif key == "-1":
            is_class, is_ambiguous = False, target_keys == {"-1", "1"} and len(source_keys) == 2
        else:
            is_class, is_ambiguous = key in source, key in source and key in ("na", "unknown", "null")
        if is_ambiguous and is_strict:
            raise ParameterError(
                "unknown",
                f"The label '{spellings[key]}' could be a class or mark unlabelled rows. "
                f"Set unknown to '{spellings[key]}' if it marks them, or to '{BLANK}' if it is a class.",
            )
        if not is_class:
            unknown_keys.add(key)
    if markers := [spellings[key] for key in sorted(unknown_keys & spellings.keys()) if key]:
        notes.append(f"The label {names.format_names(markers)} is treated as unlabelled.")
    if "-1" in unknown_keys & source.keys():
        row_count = sum(count for text, count in all_label_counts[0].items() if make_class_key(text) == "-1")
        notes[-1] += f" If -1, in {row_count:,} of the source's rows, is a class, set unknown to '{BLANK}'."
    return unknown_keys


def _is_case_sensitive(known_labels: list[list[str]], options: PreprocessingOptions, is_strict: bool) -> bool:
    """Return whether case distinguishes classes. Short labels such as A and a, or Aa and AA, require the option."""
    if options.letter_case != "auto":
        return options.letter_case == "distinct"
    case_sensitive_keys = sorted({make_class_key(text, keep_case=True) for text in known_labels[0]})
    folded_counts = Counter(key.casefold() for key in case_sensitive_keys)
    variants = [key for key in case_sensitive_keys if folded_counts[key.casefold()] > 1]
    if variants and all(len(key) <= 2 for key in variants):
        if not is_strict:
            return True
        raise ParameterError(
            "letter_case",
            f"The labels {names.format_names(variants)} differ only in case. Set letter_case to 'same' or 'distinct'.",
        )
    return False
