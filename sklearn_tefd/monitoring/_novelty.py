"""Whether an alarm resembles any known fault.

A row's *signature* is the direction of its abnormal features. Size is left out, so a
known fault is still known when it is stronger than in training.
"""

import numpy as np

from sklearn_tefd._utils.thinning import spread
from sklearn_tefd._utils.typing import Array

_NOISE = 1.0  # normal features rarely exceed this
_MOST_SIGNATURES = 2500


def signatures(features: Array) -> Array:
    """Return unit vectors of what stands out of the noise, or zeros if nothing does."""
    excess = features - np.clip(features, -_NOISE, _NOISE)
    return excess / np.maximum(np.linalg.norm(excess, axis=1, keepdims=True), 1e-12)


def nearest_distance(new: Array, known: Array) -> Array:
    """Return the squared distance to the nearest known signature, from 0 to 2."""
    lengths = np.einsum("ij,ij->i", new, new)
    return np.maximum(lengths + 1 - 2 * (new @ known.T).max(axis=1, initial=0), 1e-3)


def learn_signatures(
    features: Array, codes: Array, folds: Array, normal: int, n_classes: int
) -> tuple[Array, Array]:
    """Return signatures of each fault, and how far from them it may be.

    That reach is the geometric mean of the fault's median distance when held out,
    and 1, which is an angle of 60 degrees.
    """
    kept, reach = [], np.ones(n_classes)
    for code in np.delete(np.arange(n_classes), normal):
        rows = spread(np.flatnonzero(codes == code), _MOST_SIGNATURES / (n_classes - 1))
        own, own_folds = signatures(features[rows]), folds[rows]
        held_out = [
            nearest_distance(own[own_folds == fold], own[own_folds != fold])
            for fold in np.unique(own_folds)
        ]
        reach[code] = np.sqrt(np.median(np.concatenate(held_out)))
        kept.append(own)
    return np.concatenate(kept), reach
