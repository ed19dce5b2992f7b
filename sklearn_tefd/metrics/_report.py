"""All the measures, fault by fault."""

from typing import Any

import pandas as pd

from sklearn_tefd._utils.typing import Data
from sklearn_tefd.metrics._delay import fault_events
from sklearn_tefd.metrics._outcomes import read_outcomes


def diagnosis_report(
    y_true: Data, y_pred: Data, *, normal_label: Any = 0, n_consecutive: int = 1
) -> pd.DataFrame:
    """Return a table of rates and delays with a row per fault.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels. The index of a Series tells where runs start.
    y_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true for an alarm.
    normal_label : int or str, default=0
        The label of normal operation.
    n_consecutive : int, default=1
        How many rows in a row end a delay, as in :func:`fault_events`.

    Returns
    -------
    report : DataFrame
        Per fault: ``n_rows``, ``detection_rate``, ``missed_detection_rate``,
        ``diagnosis_rate``, ``n_events``, ``n_missed`` and the ``mean_delay`` of the
        rest, in rows. ``false_alarm_rate`` is that of all normal rows, so it is the
        same on every line.

    Examples
    --------
    >>> from sklearn_tefd.metrics import diagnosis_report
    >>> report = diagnosis_report([0, 0, 1, 1, 2, 2], [0, 0, 2, 1, 0, 0])
    >>> report[["detection_rate", "diagnosis_rate", "n_missed"]]
           detection_rate  diagnosis_rate  n_missed
    fault
    1                 1.0             0.5         0
    2                 0.0             0.0         1
    """
    rows = pd.DataFrame(read_outcomes(y_true, y_pred, normal_label)._asdict())
    faults = rows[rows["faulty"]].groupby("truth")
    delays = fault_events(
        y_true, y_pred, normal_label=normal_label, n_consecutive=n_consecutive
    ).groupby("fault")["delay"]
    columns = {
        "n_rows": faults.size(),
        "detection_rate": faults["alarmed"].mean(),
        "missed_detection_rate": 1 - faults["alarmed"].mean(),
        "diagnosis_rate": faults["named"].mean(),
        "false_alarm_rate": rows["alarmed"][~rows["faulty"]].mean(),
        "n_events": delays.size(),
        "n_missed": delays.size() - delays.count(),
        "mean_delay": delays.mean(),
    }
    return pd.DataFrame(columns).rename_axis("fault")
