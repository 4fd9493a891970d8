"""The confusion matrix of the target as HTML, and the nodes in each of its cells.

A cell is named "TRUE:PREDICTED", by class codes. An empty PREDICTED means every wrong prediction, and an empty TRUE
means every node, whether or not it is scored.
"""

import html
import re

import numpy as np

from gda_dashboard import theme
from gda_dashboard.model.run import Run

MAX_CLASS_COUNT = 24
_MAX_ANNOTATED_CLASS_COUNT = 10
_MAX_NAMED_COLUMN_COUNT = 5
_CELL_PATTERN = re.compile(r"([0-9]{0,9}):([0-9]{0,9})")


def compute_confusion_matrix(run: Run, iteration: int, class_codes: np.ndarray) -> np.ndarray:
    """Count the scored target nodes by true class (rows) and predicted class (columns), for `class_codes` only."""
    size, scored = len(class_codes), run.target.scored
    indices = np.full(len(run.class_names), size)
    indices[class_codes] = np.arange(size)
    cells = indices[run.target.classes[scored]] * (size + 1) + indices[run.history[iteration].target.predicted[scored]]
    return np.bincount(cells, minlength=(size + 1) ** 2).reshape(size + 1, size + 1)[:size, :size]


def find_cell_nodes(run: Run, iteration: int, cell: str) -> np.ndarray | None:
    """Return a mask of the target nodes in `cell` at `iteration`, or None if `cell` names no cell of `run`."""
    match = _CELL_PATTERN.fullmatch(cell)
    if not match or cell == ":" or any(code and int(code) >= len(run.class_names) for code in match.groups()):
        return None
    (true_code, predicted_code), predicted = match.groups(), run.history[iteration].target.predicted
    if not true_code:
        return predicted == int(predicted_code)
    row_mask = run.target.scored & (run.target.classes == int(true_code))
    return row_mask & (predicted == int(predicted_code) if predicted_code else predicted != int(true_code))


def format_confusion_matrix(run: Run, iteration: int, selected_cell: str = "") -> str:
    """Return the confusion matrix at `iteration`, with each class's error. Without truth, return the class counts."""
    if not run.target.scored.any():
        return _format_predicted_counts(run, iteration, selected_cell)
    target, class_count = run.target, len(run.class_names)
    totals = np.bincount(target.classes[target.scored], minlength=class_count)
    misclassified = target.find_misclassified(run.history[iteration].target)
    error_counts = np.bincount(target.classes[misclassified], minlength=class_count)
    codes = _select_largest(error_counts)
    matrix, names = compute_confusion_matrix(run, iteration, codes), [html.escape(run.class_names[c]) for c in codes]
    is_annotated = len(codes) <= _MAX_ANNOTATED_CLASS_COUNT
    items = ["<span></span>"]
    for code, name in zip(codes, names, strict=True):
        text = name if len(codes) <= _MAX_NAMED_COLUMN_COUNT else ""
        items.append(f'<span class="gda-matrix-column" title="predicted {name}">{_format_dot(code)}{text}</span>')
    items.append('<span class="gda-matrix-corner">error</span>')
    for code, name, counts in zip(codes, names, matrix.tolist(), strict=True):
        items.append(_format_row_name(code, name))
        for predicted_code, predicted_name, count in zip(codes, names, counts, strict=True):
            if not count:
                items.append("<i></i>")
                continue
            # The square root keeps a few errors visible beside a full diagonal.
            attributes = f'class="gda-cell-{"right" if code == predicted_code else "wrong"}" '
            attributes += f'style="--level:{(count / totals[code]) ** 0.5:.2f}"'
            label, text = f"{count:,} of class {name} predicted as {predicted_name}", f"{count:,}" * is_annotated
            items.append(_format_button(f"{code}:{predicted_code}", selected_cell, label, text, attributes))
        if totals[code]:
            label = f"{error_counts[code]:,} of {totals[code]:,} of class {name} misclassified"
            text = f"{error_counts[code] / totals[code]:.0%}"
            items.append(_format_button(f"{code}:", selected_cell, label, text, 'class="gda-class-error"'))
        else:
            items.append('<span class="gda-class-error" title="No node of this class is scored.">–</span>')
    detail = "true × predicted"
    if len(codes) < class_count:
        detail = f"worst {len(codes)} of {class_count:,}"
    css = "gda-matrix" + " gda-many-classes" * (len(codes) > _MAX_NAMED_COLUMN_COUNT)
    style = f"--count:{len(codes)};--digits:{len(f'{matrix.max():,}')}"
    grid = f'<div class="{css}" style="{style}">{"".join(items)}</div>'
    return _format_card("Confusion", detail, grid)


def _format_predicted_counts(run: Run, iteration: int, selected_cell: str) -> str:
    counts = np.bincount(run.history[iteration].target.predicted, minlength=len(run.class_names))
    codes, items = _select_largest(counts), []
    for code in codes:
        name = html.escape(run.class_names[code])
        bar = f'<i style="width:{counts[code] / counts.max():.1%};background:{theme.get_class_colour(code)}"></i>'
        label = f"{counts[code]:,} predicted as {name}"
        items += [
            _format_row_name(code, name),
            _format_button(f":{code}", selected_cell, label, bar, 'class="gda-count-bar"'),
            f'<span class="gda-class-error">{counts[code]:,}</span>',
        ]
    detail = "by class" if len(codes) == len(counts) else f"largest {len(codes)} of {len(counts):,}"
    grid = f'<div class="gda-matrix gda-class-counts" style="--count:{len(codes)}">{"".join(items)}</div>'
    return _format_card("Predictions", detail, grid)


def _select_largest(counts: np.ndarray) -> np.ndarray:
    """Return the sorted indices of the `MAX_CLASS_COUNT` largest `counts`."""
    return np.sort(np.argsort(-counts, kind="stable")[:MAX_CLASS_COUNT])


def _format_card(title: str, detail: str, grid: str) -> str:
    heading = f'<div class="gda-card-title"><b>{title}</b> <span>{detail}</span></div>'
    return f'{heading}<div class="gda-matrix-frame">{grid}</div>'


def _format_dot(class_code: int) -> str:
    return f'<i class="gda-dot" style="background:{theme.get_class_colour(class_code)}"></i>'


def _format_row_name(class_code: int, escaped_name: str) -> str:
    return f'<span class="gda-matrix-row" title="{escaped_name}">{_format_dot(class_code)}{escaped_name}</span>'


def _format_button(cell: str, selected_cell: str, escaped_label: str, content: str, attributes: str) -> str:
    is_pressed = str(cell == selected_cell).lower()
    return (
        f'<button type="button" data-value="{cell}" aria-pressed="{is_pressed}" title="{escaped_label}" '
        f'aria-label="{escaped_label}" {attributes}>{content}</button>'
    )
