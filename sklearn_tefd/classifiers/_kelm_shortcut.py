"""What a KELM tells a search: where to look, and how to share each fold's work."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import loguniform
from sklearn.base import clone

from sklearn_tefd._utils.typing import Data, Estimator
from sklearn_tefd.classifiers._kelm_rows import TrainingRows, read_training_rows


@dataclass
class KELMShortcut:
    """Implements the ``Shortcut`` protocol of the search."""

    model: Estimator
    fit_rows: Callable[[Estimator, TrainingRows], Estimator]

    shared_parameters = frozenset({"C", "gamma", "scaling", "degree", "coef0"})

    def default_space(self, n_features: int) -> dict[str, Any]:
        """Return ranges for whichever of C, gamma and scaling the kernel uses."""
        space: dict[str, Any] = {"C": loguniform(1e-2, 1e4)}
        if self.model.kernel in ("rbf", "poly", "polynomial"):
            space["gamma"] = loguniform(0.01 / n_features, 30 / n_features)
        if self.model.kernel != "precomputed":
            space["scaling"] = ["standard", "whiten"]
        return space

    def roughness(self, params: dict[str, Any]) -> float:
        """Return log(C gamma), counting only what is searched."""
        values = (params.get(name) for name in ("C", "gamma"))
        return sum(np.log(v) for v in values if isinstance(v, int | float) and v > 0)

    def prepare(
        self, X: Data, y: Data, sample_weight: Data = None
    ) -> Callable[[dict[str, Any]], Estimator]:
        """Validate a fold once, and return a function that fits candidates to it."""
        template = clone(self.model)
        rows = read_training_rows(template, X, y, sample_weight)
        return partial(self._fit_candidate, template, rows)

    def _fit_candidate(
        self, template: Estimator, rows: TrainingRows, params: dict[str, Any]
    ) -> Estimator:
        candidate = copy(template)
        vars(candidate).update(params)
        return self.fit_rows(candidate, rows)
