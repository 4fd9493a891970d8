"""Class proportions as stacked HTML bars."""

import html
from collections.abc import Mapping, Sequence

import numpy as np

from gda_dashboard import theme

_MIN_ANNOTATED_PROPORTION = 0.08


def format_proportion_bars(proportions: Mapping[str, np.ndarray], class_names: Sequence[str]) -> str:
    """Return one bar for each caption in `proportions`, whose values sum to 1 and are indexed by class code."""
    rows = []
    for caption, values in proportions.items():
        segments = [
            f'<span title="{html.escape(class_names[code])}: {value:.1%}" '
            f'style="flex:{value:.4f} 1 0;--class-colour:{theme.get_class_colour(code)}">'
            f"{f'{value:.0%}' if value >= _MIN_ANNOTATED_PROPORTION else ''}</span>"
            for code, value in enumerate(values)
            if value > 0
        ]
        rows.append(f"<span>{html.escape(caption)}</span><div>{''.join(segments)}</div>")
    return f'<div class="gda-proportions">{"".join(rows)}</div>'
