"""A KELM's validated training rows, and what its candidates can share about them."""

from dataclasses import dataclass, field

import numpy as np

from sklearn_tefd._utils.kernels import Kernel
from sklearn_tefd._utils.labels import encode_labels
from sklearn_tefd._utils.typing import Array, Data, Estimator
from sklearn_tefd._utils.validation import check_real, check_weights, validate_labelled
from sklearn_tefd.classifiers._kelm_exact import solve_exact
from sklearn_tefd.classifiers._kelm_scaling import (
    apply_scaling,
    fit_scaling,
    scale_gamma,
)


@dataclass
class TrainingRows:
    """The rows of positive weight. Each scaling of them is computed once."""

    X: Array
    codes: Array
    weights: Array
    classes: Array
    used: Array
    _scalings: dict[str | None, tuple[Array | None, Array | None]] = field(
        default_factory=dict
    )
    _scaled: dict[str | None, Array] = field(default_factory=dict)

    def targets(self, rows: slice = slice(None)) -> Array:
        """Return +1 in the column of each row's class and -1 elsewhere."""
        return np.where(self.codes[rows, None] == np.arange(len(self.classes)), 1.0, -1)

    def scaling(self, name: str | None) -> tuple[Array | None, Array | None]:
        """Return the centre and factor of the named scaling."""
        if name not in self._scalings:
            self._scalings[name] = fit_scaling(self.X, self.codes, self.weights, name)
        return self._scalings[name]

    def scaled(self, name: str | None) -> Array:
        """Return all rows under the named scaling."""
        if name not in self._scaled:
            self._scaled[name] = apply_scaling(self.X, *self.scaling(name))
        return self._scaled[name]

    def solve(self, kernel: Kernel, scaling: str | None, C: float) -> Array:
        """Return the exact coefficients, a column per class."""
        ridge, targets = 1 / (C * self.weights), self.targets()
        if len(self.classes) == 2:  # the two columns are opposites
            return self._solve(kernel, scaling, ridge, targets[:, 1:]) * [-1, 1]
        return self._solve(kernel, scaling, ridge, targets)

    def scale_gamma(self, name: str | None) -> float:
        """Return what ``gamma="scale"`` means under the named scaling."""
        return scale_gamma(self.X, self.weights, *self.scaling(name))

    def _solve(
        self, kernel: Kernel, scaling: str | None, ridge: Array, targets: Array
    ) -> Array:
        X = self.X if kernel.function == "precomputed" else self.scaled(scaling)
        return solve_exact(kernel.tiles(X, X), ridge, targets)


def read_training_rows(
    model: Estimator,
    X: Data,
    y: Data,
    sample_weight: Data,
    classes: Data = None,
    reset: bool = True,
) -> TrainingRows:
    """Validate what a user gave to ``fit``, and fold the class weights in."""
    X, y = validate_labelled(model, X, y, reset=reset, dtype=[np.float64, np.float32])
    precomputed = model.kernel == "precomputed"
    if precomputed and X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed kernel must be square; got shape {X.shape}.")

    classes = encode_labels(y if classes is None else np.asarray(classes))[0]
    if len(unknown := np.setdiff1d(y, classes)):
        raise ValueError(
            f"y holds {unknown.tolist()}, which are not among the classes. The first "
            "batch of partial_fit must hold every class."
        )
    codes = np.asarray(np.searchsorted(classes, y))
    weights = check_weights(sample_weight, len(y))
    weights = weights * _class_weights(model, classes, codes, weights)[codes]

    used = check_weights(weights, len(y)) > 0
    if not used.all():
        X = X[np.ix_(used, used)] if precomputed else X[used]
    return TrainingRows(X, codes[used], weights[used], classes, used)


def _class_weights(
    model: Estimator, classes: Array, codes: Array, weights: Array
) -> Array:
    # scikit-learn's compute_class_weight ignores sample weights before version 1.7.
    given = model.class_weight
    if given == "balanced":
        totals = np.bincount(codes, weights, len(classes))
        return totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
    if given is None:
        return np.ones(len(classes))
    if not isinstance(given, dict):
        raise ValueError(f"class_weight must be 'balanced' or a dict; got {given!r}.")
    labels = set(classes.tolist())
    if given.keys() - labels and labels - given.keys():
        raise ValueError(
            f"class_weight names {list(given.keys() - labels)}, but the classes are "
            f"{classes.tolist()}."
        )
    for weight in given.values():
        check_real(weight, "class_weight", closed="left")
    return np.array([given.get(label, 1.0) for label in classes.tolist()])
