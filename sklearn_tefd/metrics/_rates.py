"""Shares of rows that are alarmed, missed or rightly named."""

from typing import Any

from sklearn_tefd._utils.typing import Data
from sklearn_tefd.metrics._outcomes import read_outcomes, share


def detection_rate(y_true: Data, y_pred: Data, *, normal_label: Any = 0) -> float:
    """Return the share of faulty rows that raise an alarm, whichever fault it names.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels.
    y_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true for an alarm.
    normal_label : int or str, default=0
        The label of normal operation.

    Returns
    -------
    rate : float
        NaN, with a warning, if there are no faulty rows.

    Examples
    --------
    >>> from sklearn_tefd.metrics import detection_rate
    >>> detection_rate([0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 1, 2])
    0.75
    """
    rows = read_outcomes(y_true, y_pred, normal_label)
    return share(rows.alarmed[rows.faulty], "faulty")


def missed_detection_rate(
    y_true: Data, y_pred: Data, *, normal_label: Any = 0
) -> float:
    """Return the share of faulty rows that raise no alarm.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels.
    y_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true for an alarm.
    normal_label : int or str, default=0
        The label of normal operation.

    Returns
    -------
    rate : float
        NaN, with a warning, if there are no faulty rows.

    Examples
    --------
    >>> from sklearn_tefd.metrics import missed_detection_rate
    >>> missed_detection_rate([0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 1, 2])
    0.25
    """
    rows = read_outcomes(y_true, y_pred, normal_label)
    return share(~rows.alarmed[rows.faulty], "faulty")


def false_alarm_rate(y_true: Data, y_pred: Data, *, normal_label: Any = 0) -> float:
    """Return the share of normal rows that raise an alarm.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels.
    y_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true for an alarm.
    normal_label : int or str, default=0
        The label of normal operation.

    Returns
    -------
    rate : float
        NaN, with a warning, if there are no normal rows.

    Examples
    --------
    >>> from sklearn_tefd.metrics import false_alarm_rate
    >>> false_alarm_rate([0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 1, 2])
    0.5
    """
    rows = read_outcomes(y_true, y_pred, normal_label)
    return share(rows.alarmed[~rows.faulty], "normal")


def diagnosis_rate(y_true: Data, y_pred: Data, *, normal_label: Any = 0) -> float:
    """Return the share of faulty rows that are given the right fault.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels.
    y_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true for an alarm.
    normal_label : int or str, default=0
        The label of normal operation.

    Returns
    -------
    rate : float
        NaN, with a warning, if there are no faulty rows.

    Examples
    --------
    >>> from sklearn_tefd.metrics import diagnosis_rate
    >>> diagnosis_rate([0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 1, 2])
    0.5
    """
    rows = read_outcomes(y_true, y_pred, normal_label)
    return share(rows.named[rows.faulty], "faulty")
