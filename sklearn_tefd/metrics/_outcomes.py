"""True and predicted labels, read as faults and alarms."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils import check_consistent_length

from sklearn_tefd._utils.typing import Array, Data
from sklearn_tefd._utils.validation import check_labels_present


class Outcomes(NamedTuple):
    """Per row: the true label, and whether it is faulty, alarmed and named rightly."""

    truth: Array
    faulty: Array
    alarmed: Array
    named: Array


def read_outcomes(y_true: Data, y_pred: Data, normal_label: Any) -> Outcomes:
    """Compare labels. Booleans in ``y_pred`` are alarms that name no fault."""
    check_consistent_length(y_true, y_pred)
    check_labels_present(y_true)
    check_labels_present(y_pred)
    truth, predicted = (np.asarray(pd.Series(y)) for y in (y_true, y_pred))
    faulty = truth != normal_label
    is_text = [isinstance(label, str) for label in truth[:1]]
    if faulty.all() and is_text != [isinstance(normal_label, str)]:
        raise ValueError(
            f"normal_label={normal_label!r} is not among the labels "
            f"{pd.unique(truth)[:5].tolist()}. Pass the label of normal operation."
        )
    if predicted.dtype == bool and truth.dtype != bool:
        return Outcomes(truth, faulty, predicted, np.zeros_like(faulty))
    if set(pd.unique(predicted)) == {-1, 1} and not {-1, 1} >= {
        normal_label,
        *pd.unique(truth),
    }:
        raise ValueError(
            "y_pred looks like an outlier detector's output, in which 1 is normal. "
            "Pass the alarms, y_pred == -1."
        )
    return Outcomes(truth, faulty, predicted != normal_label, predicted == truth)


def share(hits: Array, among: str) -> float:
    """Return the share of true values, or NaN and a warning if there are no rows."""
    if len(hits):
        return float(hits.mean())
    warnings.warn(f"y_true has no {among} rows.", UndefinedMetricWarning, stacklevel=3)
    return np.nan


def is_alarm(diagnosis: pd.DataFrame) -> pd.Series:
    """Mark the alarmed rows of a diagnosis, whether or not their fault is known."""
    return diagnosis["status"].isin(["fault", "unknown"])
