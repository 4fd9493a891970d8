"""Reader for the libsvm (svmlight) text format."""

import io
import re
from codecs import BOM_UTF8
from dataclasses import replace

import numpy as np
from scipy import sparse

from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors
from gda_core.io.options import Options
from gda_core.io.parsed_domain import ParsedDomain
from gda_core.io.readers.arrays import parse_arrays

_SUFFIXES = (".libsvm", ".svmlight", ".svm")
_LINE_PATTERN = re.compile(rb"[-+\d.,e]*+(\s*+(qid|\d++):[-+\w.]++)*+\s*+")
_HEAD_SIZE = 100_000  # bytes inspected to recognize the format
_FEATURE_KEY = "index:value"


def is_libsvm(file: File) -> bool:
    """Return whether `file` has a libsvm suffix, or starts with lines of a label and index:value pairs."""
    head = file.content[:_HEAD_SIZE]
    if len(head) == _HEAD_SIZE:
        head = head.rpartition(b" ")[0]
    head = head.removeprefix(BOM_UTF8)
    lines = [b" " + line if re.match(rb"\d+:", line) else line for line in re.sub(rb"#.*", b"", head).splitlines()]
    return file.suffix in _SUFFIXES or (
        any(b":" in line for line in lines) and all(map(_LINE_PATTERN.fullmatch, lines))
    )


def read_libsvm(file: File, options: Options, source: ParsedDomain | None) -> ParsedDomain:
    """Read `file` as sparse features, in which column k holds index k. Call `align_libsvm_features` afterwards."""
    from sklearn.datasets import load_svmlight_file

    limits.check_text(file.content, limits.ROWS)
    stream = io.BytesIO(file.content.removeprefix(BOM_UTF8))
    with convert_parser_errors("a libsvm file"):
        # The first index cannot be inferred per file: a sparse file may never use index 0.
        X, label_tuples = load_svmlight_file(stream, zero_based=True, multilabel=True)
    labels = [labels[0] if len(labels) == 1 else None for labels in label_tuples]
    arrays = {"label": labels, _FEATURE_KEY: X}
    parsed = parse_arrays(arrays, replace(options, keep=(_FEATURE_KEY,), samples="rows", use="features"), source)
    if multi_label_count := sum(len(labels) > 1 for labels in label_tuples):
        parsed.n_ambiguous = multi_label_count
        parsed.notes.append(
            f"{multi_label_count:,} of the rows have two classes or more and are treated as unlabelled."
        )
    return parsed


def align_libsvm_features(source: ParsedDomain, target: ParsedDomain) -> None:
    """Pad libsvm domains to the same width, and drop column 0 if the indices start at 1."""
    domains = [parsed for parsed in (source, target) if _FEATURE_KEY in parsed.columns]
    if not domains:
        return
    first_index = int(all(np.all(parsed.X.indices > 0) for parsed in domains))
    width = max(1, *(parsed.X.shape[1] - first_index for parsed in domains))
    for parsed in domains:
        parsed.X = sparse.csr_array(parsed.X[:, first_index:])
        parsed.X.resize(parsed.n_rows, width)
