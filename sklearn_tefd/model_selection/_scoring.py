"""One or several scorers behind one call."""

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
        # A user's own callable may look at the whole pipeline and its raw input.
        self.needs_only_predictions = not any(map(callable, parts))
        self.is_accuracy = scoring == "accuracy" or (
            scoring is None and is_classifier(estimator)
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
