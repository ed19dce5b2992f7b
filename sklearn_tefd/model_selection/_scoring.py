"""One or several scorers behind one call."""

from inspect import signature
from typing import Any

from sklearn.base import is_classifier
from sklearn.metrics import check_scoring

from sklearn_tefd._utils.typing import Data, Estimator


class Scoring:
    """A search's ``scoring``, always giving a dict; a lone score is named "score"."""

    def __init__(self, estimator: Estimator, scoring: Any) -> None:
        self.scorer = check_scoring(estimator, scoring)
        if isinstance(scoring, list | tuple | set):
            scoring = {name: name for name in scoring}
        self.estimator, self.scoring = estimator, scoring
        parts = scoring.values() if isinstance(scoring, dict) else [scoring]
        self.callables = list(filter(callable, parts))
        # A user's own callable may look at the whole pipeline and its raw input.
        self.needs_only_predictions = not self.callables
        self.is_accuracy = scoring == "accuracy" or (
            scoring is None and is_classifier(estimator)
        )

    def takes_weights(self) -> bool:
        """Tell whether the user's own scorers, if any, accept ``sample_weight``."""
        return all(
            any(
                parameter.name == "sample_weight"
                or parameter.kind is parameter.VAR_KEYWORD
                for parameter in signature(scorer).parameters.values()
            )
            for scorer in self.callables
        )

    def by_name(self) -> Any:
        """Return the lone scorer, or a dict of them."""
        if not isinstance(self.scoring, dict):
            return self.scorer
        return {n: check_scoring(self.estimator, s) for n, s in self.scoring.items()}

    def score(
        self, model: Estimator, X: Data, y: Data, params: dict[str, Any]
    ) -> dict[str, float]:
        """Score a fitted model."""
        data = (X,) if y is None else (X, y)
        scores = self.scorer(model, *data, **params)
        if not isinstance(scores, dict):
            scores = {"score": scores}
        return {name: float(value) for name, value in scores.items()}
