"""Conventional names of columns and arrays, and functions that compare and format names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

# In order of priority: a name in an earlier group takes precedence.
LABEL_NAMES = (
    {"label", "labels", "classlabel"},
    {"class", "classes", "classname", "target", "category", "species", "diagnosis", "outcome", "gnd", "digit"},
    {"y"},
)
TRUTH_NAMES = {"truth", "groundtruth", "truelabel", "truelabels", "trueclass", "ytrue", "labeltrue", "goldlabel"}
# As features, these columns would leak the label.
LEAKAGE_NAMES = LABEL_NAMES[0] | TRUTH_NAMES | {"class", "classid", "labelid", "labelcode", "classcode"}
LEAKAGE_NAMES |= {"predicted", "prediction", "ypred", "actual", "expected"}
METADATA_NAMES = {"fold", "split", "domain", "sampledomain"}
FEATURE_ARRAY_NAMES = ("x", "fts", "fea", "feas", "features", "feature", "data", "attrb", "attributes", "images")
LABEL_ARRAY_NAMES = ("y", "labels", "label", "gnd", "group", "classes", "class", "target")
NETWORK_ARRAY_NAMES = ("network", "adjacency", "adj", "graph")
_DOMAIN_AFFIXES = {"source": "source|src|s", "target": "target|tar|tgt|t"}
_IDENTIFIER_PATTERN = re.compile(
    r"(?i:unnamed: ?\d+|#|(.*[\W_])?(id|idx|uuid)|id[\W_].*|level_0|subject|patient|participant"
    r"|(row|sample|record|case|serial|subject|patient|user|item|specimen|accession)([\W_]?code)?"
    r"[\W_]?(id|no\.?|nr|num|number|name|index|code)|barcode)"
    r"|.*[a-z](Id|ID)"
)
# These can also be measurements (NO, a musical key), so they are identifiers only if their values are unique.
AMBIGUOUS_IDENTIFIER_NAMES = {
    "index",
    "no",
    "nr",
    "key",
    "name",
    "file",
    "filename",
    "node",
    "row",
    "sample",
    "case",
    "item",
}
AMBIGUOUS_IDENTIFIER_NAMES |= {"specimen", "serial", "code", "record", "accession", "well"}
_DATE_PATTERN = re.compile(r"(.*[\W_])?(date|date[\W_]?time|time[\W_]?stamp)", re.IGNORECASE)


def normalize_text(text: str) -> str:
    """Apply Unicode NFC normalization to `text` and collapse its whitespace."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold_case(text: str) -> str:
    """Return a key for comparing `text` regardless of case and whitespace."""
    return normalize_text(text).casefold()


def make_name_key(name: str) -> str:
    """Return the key under which `name` is looked up in the sets above: True_Label gives truelabel."""
    return re.sub(r"[\W_]", "", name).lower()


def is_identifier_name(name: str) -> bool:
    return bool(_IDENTIFIER_PATTERN.fullmatch(name))


def are_numbers(names: Iterable[str]) -> bool:
    """Return whether all `names` are integers. Two such headers are matched by name, even if one is 0, 1, 2."""
    return all(name.isdecimal() for name in names)


def is_date_name(name: str) -> bool:
    return bool(_DATE_PATTERN.fullmatch(name))


def resolve_name(name: str, names: Sequence[str]) -> str | None:
    """Return the entry of `names` that `name` selects: by exact match, case-insensitive match or index.

    An index counts from 1, or from the end if it is negative. 'last' is -1.
    """
    if name in names:
        return name
    case_matches = [candidate for candidate in names if fold_case(candidate) == fold_case(name)]
    if case_matches:
        return case_matches[0]
    number = -1 if name == "last" else int(name) if re.fullmatch(r"-?[0-9]{1,9}", name) else 0
    return names[number - (number > 0)] if 1 <= abs(number) <= len(names) else None


def match_column_names(source: Sequence[str], target: Sequence[str]) -> dict[str, str]:
    """Map `source` column names to `target` names: exactly, then ignoring case, then also ignoring punctuation.

    An inexact match must be unique, since t and T may both occur.
    """
    target_names = set(target)
    matches = {name: name for name in source if name in target_names}
    for make_key in (fold_case, _make_match_key):
        matched = set(matches.values())
        source_keys = {name: make_key(name) for name in source if name not in matches}
        target_keys = {name: make_key(name) for name in target if name not in matched} if source_keys else {}
        source_counts, target_counts = Counter(source_keys.values()), Counter(target_keys.values())
        by_key = {key: name for name, key in target_keys.items() if source_counts[key] == target_counts[key] == 1}
        matches |= {name: by_key[key] for name, key in source_keys.items() if key in by_key}
    return {name: matches[name] for name in source if name in matches}


def _make_match_key(name: str) -> str:
    """Drop the punctuation of `name`, except where it has a meaning: f1_1 is not f11, nor CD4- CD4, nor n n%."""
    key = re.sub(r"(?<=\d)[\W_]+(?=\d)", "|", fold_case(name))
    return re.sub(r"[\s_.,:;()\[\]{}'\"/?]|(?<=[^\W_])[-–](?=[^\W_])| [-–] ", "", key)


def make_natural_sort_key(name: str) -> tuple[int, int, str]:
    """Return a key that sorts 9 before 10, and numbers before other text."""
    return (0, len(name), name) if name.isdecimal() else (1, 0, name)


def split_task_keys(keys: Iterable[str]) -> dict[str, dict[str, str]] | None:
    """Map each domain name to its array `keys` by stem (X_source has the stem X); None unless both have data."""
    domain_keys: dict[str, dict[str, str]] = {domain_name: {} for domain_name in _DOMAIN_AFFIXES}
    stems = "|".join(FEATURE_ARRAY_NAMES + LABEL_ARRAY_NAMES + NETWORK_ARRAY_NAMES + ("ids", "truth"))
    for key in keys:
        for domain_name, affixes in _DOMAIN_AFFIXES.items():
            match = re.fullmatch(rf"({stems})_?(?:{affixes})|(?:{affixes})_({stems})", key, re.IGNORECASE)
            if match and key.lower() not in FEATURE_ARRAY_NAMES + LABEL_ARRAY_NAMES:
                domain_keys[domain_name][match[1] or match[2]] = key
    has_data = (
        any(stem.lower() in FEATURE_ARRAY_NAMES + NETWORK_ARRAY_NAMES for stem in by_stem)
        for by_stem in domain_keys.values()
    )
    return domain_keys if all(has_data) else None


def format_names(names: Iterable[object], max_count: int = 8) -> str:
    """Format up to `max_count` quoted `names` for a message, truncating long ones."""
    quoted = [f"'{text if len(text := str(name)) <= 40 else text[:39] + '…'}'" for name in names]
    return ", ".join(quoted[:max_count]) + (f" and {len(quoted) - max_count:,} more" if len(quoted) > max_count else "")
