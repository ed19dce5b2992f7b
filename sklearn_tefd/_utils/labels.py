"""From labels to class codes, and from class scores back to answers."""

import numpy as np
from scipy.special import softmax

from sklearn_tefd._utils.typing import Array

USUAL_NORMAL = (0, "0", "normal")
"""The labels that mean normal operation unless the user names another."""


def encode_labels(y: Array) -> tuple[Array, Array]:
    """Return the sorted classes, at least two, and each row's position in them."""
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"At least two classes are needed, but y holds 1 class: {classes.tolist()}."
        )
    return classes, codes


def as_decision(scores: Array) -> Array:
    """Shape one score per class as scikit-learn does: one column for two classes."""
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores


def as_probabilities(scores: Array, sharpness: float = 1.0) -> Array:
    """Return a softmax whose largest entry is always that of the largest score."""
    probabilities = softmax(sharpness * scores, axis=1)
    # Scores that differ by less than rounding would otherwise tie.
    winners = scores.argmax(axis=1)
    tied = np.flatnonzero(probabilities.argmax(axis=1) != winners)
    probabilities[tied, winners[tied]] = np.nextafter(
        probabilities[tied].max(axis=1), 1
    )
    return probabilities
