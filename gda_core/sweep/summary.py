"""Aggregation and CSV export of a sweep's result table."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gda_core.io.writing import format_csv

CONFIDENCE_LEVEL = 0.95


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """Compute the mean error and its 95% confidence interval for each method and setting.

    Parameters
    ----------
    table : DataFrame
        The result of `Sweep.run` or `SweepRun.table`.

    Returns
    -------
    DataFrame
        The columns are "method", the varied parameters, "mean", "low", "high" and "draws" (the number scored).

    Notes
    -----
    For n draws with sample standard deviation s, the interval is Student's, mean ± t(0.975, n − 1) · s / √n,
    clipped to [0, 1], or only at 0 for an RMSE. It is NaN for n = 1.
    It covers the sampling of labels, not the sampling of the data.

    Examples
    --------
    >>> table = pd.DataFrame({"method": "sda", "draw": [0, 1, 2], "error": [0.3, 0.4, 0.5]})
    >>> summarize(table).round(2)
      method  mean   low  high  draws
    0    sda   0.4  0.15  0.65      3
    """
    setting_columns = list(table.columns[: table.columns.get_loc("draw")])
    groups = table.groupby(setting_columns, sort=False, dropna=False)["error"]
    summary = groups.agg(mean="mean", sem="sem", draws="count").reset_index()
    half_width = stdtrit(np.maximum(summary["draws"] - 1, 1), (1 + CONFIDENCE_LEVEL) / 2) * summary.pop("sem")
    summary.insert(summary.shape[1] - 1, "low", (summary["mean"] - half_width).clip(lower=0))
    max_error = np.inf if table.attrs.get("is_continuous") else 1
    summary.insert(summary.shape[1] - 1, "high", (summary["mean"] + half_width).clip(upper=max_error))
    return summary


def problems(table: pd.DataFrame, title: Callable[[str], str] = str) -> list[str]:
    """List the error messages of the refused and failed trials, and the parameters that others reduced.

    Parameters
    ----------
    table : DataFrame
        The result of `Sweep.run` or `SweepRun.table`.
    title : callable, default=str
        Maps a value of the "method" column to its display name, as `Sweep.get_method_title` does.

    Returns
    -------
    list of str
        One entry per distinct method, status and message.

    Examples
    --------
    >>> problems(pd.DataFrame({"method": "sda", "status": ["ok", "failed"], "message": ["", "MemoryError"]}))
    ['sda (1 of 2 trials failed): MemoryError']
    """
    reported = table[table["status"].isin(["refused", "failed"]) | (table["message"].fillna("") != "")]
    counts = reported.groupby(["method", "status", "message"], sort=False).size()
    totals = table["method"].value_counts()
    messages = []
    for (method, status, message), count in counts.items():
        is_prefix_redundant = count == totals[method] and message.startswith(title(method))
        prefix = f"{title(method)} ({count} of {totals[method]} trials{'' if status == 'ok' else ' ' + status})"
        messages.append(message if is_prefix_redundant else f"{prefix}: {message}")
    return messages


def format_table_csv(table: pd.DataFrame) -> bytes:
    """Serialize a result table as CSV, escaping text that a spreadsheet would evaluate as a formula.

    Parameters
    ----------
    table : DataFrame
        The result of `Sweep.run` or `summarize`.

    Returns
    -------
    bytes
        UTF-8 with a byte order mark. Missing values are empty fields.

    Examples
    --------
    >>> format_table_csv(pd.DataFrame({"method": ["=1+1"], "error": [0.25]})).decode("utf-8-sig").split()
    ['method,error', "'=1+1,0.25"]
    """
    return format_csv(list(table.columns), table.astype(object).where(table.notna(), None).to_numpy().tolist())
