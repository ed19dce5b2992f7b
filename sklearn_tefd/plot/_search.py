"""How a search improved, and where it looked."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from sklearn_tefd._utils.typing import Array, Data, Estimator
from sklearn_tefd._utils.validation import check_option
from sklearn_tefd.plot._style import (
    INK,
    RED,
    Axes,
    legend_below,
    literal,
    prepare_axes,
    require,
)

_SCORE = "Cross-validated score"
_LOG_FROM = 50  # ratio of a setting's largest value to its smallest


class ConvergenceDisplay:
    """Each candidate's score in the order tried, and the best so far.

    Read more in the :ref:`user guide <plots>`.

    Parameters
    ----------
    scores : array-like of shape (n_candidates,)
        Mean scores; NaN where a candidate failed.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The best score so far.
    scatter_ : matplotlib PathCollection
        The candidates.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_tefd.plot import ConvergenceDisplay
    >>> ConvergenceDisplay([0.7, 0.9, 0.8]).plot().line_.get_ydata().tolist()
    [0.7, 0.9, 0.9]
    """

    def __init__(self, scores: Data) -> None:
        self.scores = scores

    def plot(self, ax: Axes = None, *, name: str = "Best so far") -> Self:
        """Draw the curve. Several searches can share the axes.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default in a new figure.
        name : str, default="Best so far"
            The curve's entry in the legend.

        Returns
        -------
        display : ConvergenceDisplay
            The display, drawn.
        """
        scores = _finite(self.scores)
        tried = np.arange(1, len(scores) + 1)
        ax = prepare_axes(ax, (6, 4))
        (self.line_,) = ax.step(
            tried, np.fmax.accumulate(scores), where="post", label=literal(name)
        )
        self.scatter_ = ax.scatter(
            tried, scores, s=14, color=self.line_.get_color(), alpha=0.4, linewidths=0
        )
        ax.set(xlabel="Candidates tried", ylabel=_SCORE)
        ax.xaxis.set_major_locator(
            require("matplotlib.ticker").MaxNLocator(
                "auto", integer=True, steps=[1, 2, 5, 10]
            )
        )
        handles, labels = ax.get_legend_handles_labels()
        legend_below(
            ax, dict(zip(labels, handles, strict=True)) | {"A candidate": self.scatter_}
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        metric: str | None = None,
        name: str = "Best so far",
        ax: Axes = None,
    ) -> Self:
        """Draw the progress of a search.

        Parameters
        ----------
        estimator : AVSSASearchCV or a search of scikit-learn
            A fitted search.
        metric : str, default=None
            Which of several scorers to show; by default the one named by ``refit``,
            or else the first.
        name : str, default="Best so far"
            The curve's entry in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; by default in a new figure.

        Returns
        -------
        display : ConvergenceDisplay
            The display, drawn.
        """
        return cls(_mean_scores(estimator, metric)).plot(ax, name=name)


class SearchPointsDisplay:
    """The candidates of a search over one or two settings, coloured by score.

    Read more in the :ref:`user guide <plots>`.

    Parameters
    ----------
    candidates : DataFrame of shape (n_candidates, n_settings)
        The settings that were tried.
    scores : array-like of shape (n_candidates,)
        Their mean scores; NaN where a candidate failed.
    best_index : int, default=None
        The winner's position; by default that of the highest score.

    Attributes
    ----------
    scatter_, best_ : matplotlib PathCollection
        The candidates, and the ring around the winner.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_tefd import AVSSASearchCV, KELMClassifier
    >>> from sklearn_tefd.plot import SearchPointsDisplay
    >>> search = AVSSASearchCV(KELMClassifier(), n_iter=20)
    >>> search = search.fit(*load_wine(return_X_y=True))
    >>> SearchPointsDisplay.from_estimator(search).ax_.get_xlabel()
    'C'
    """

    def __init__(
        self, candidates: Data, scores: Data, *, best_index: int | None = None
    ) -> None:
        self.candidates = candidates
        self.scores = scores
        self.best_index = best_index

    def plot(self, ax: Axes = None, *, params: Sequence[str] | None = None) -> Self:
        """Draw the candidates. Settings that span decades get a log scale.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default in a new figure.
        params : list of str, default=None
            Two settings, or one to draw against the score. By default, the two that
            took the most values.

        Returns
        -------
        display : SearchPointsDisplay
            The display, drawn.
        """
        table, scores = pd.DataFrame(self.candidates), _finite(self.scores)
        if params is None:
            varied = table.astype(str).nunique().nlargest(2).index
            params = [name for name in table if name in varied]
        if len(params) not in (1, 2) or not set(params) <= set(table):
            raise ValueError(
                f"params must list one or two of {list(table)}; got {params!r}."
            )
        ax = prepare_axes(ax, (6, 4.4))
        x = _place(table[params[0]], ax, "x")
        y = _place(table[params[1]], ax, "y") if len(params) == 2 else scores
        if len(params) == 1:
            ax.set_ylabel(_SCORE)

        # The colours go to the better candidates, which are also drawn on top.
        order = np.argsort(scores)[: np.isfinite(scores).sum()]
        floor = np.nanquantile(scores, 0.25)
        self.scatter_ = ax.scatter(
            x[order],
            y[order],
            c=scores[order],
            vmin=floor,
            edgecolors=INK,
            linewidths=0.3,
        )
        best = order[-1] if self.best_index is None else self.best_index
        self.best_ = ax.scatter(
            x[best], y[best], s=190, facecolors="none", edgecolors=RED, linewidths=1.5
        )
        entries = {"Chosen": self.best_}
        if (failed := np.isnan(scores)).any():
            entries["Failed"] = ax.scatter(x[failed], y[failed], c=INK, marker="x")
        ax.figure.colorbar(self.scatter_, ax=ax, label=_SCORE, extend="min")
        legend_below(ax, entries)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        params: Sequence[str] | None = None,
        metric: str | None = None,
        ax: Axes = None,
    ) -> Self:
        """Draw the candidates of a search.

        Parameters
        ----------
        estimator : AVSSASearchCV or a search of scikit-learn
            A fitted search.
        params : list of str, default=None
            Two settings, or one to draw against the score. By default, the two that
            took the most values.
        metric : str, default=None
            Which of several scorers to show; by default the one named by ``refit``,
            or else the first.
        ax : matplotlib Axes, default=None
            Where to draw; by default in a new figure.

        Returns
        -------
        display : SearchPointsDisplay
            The display, drawn.
        """
        scores = _mean_scores(estimator, metric)
        candidates = pd.DataFrame(list(estimator.cv_results_["params"]), dtype=object)
        best_index = getattr(estimator, "best_index_", None)
        return cls(candidates, scores, best_index=best_index).plot(ax, params=params)


def _finite(scores: Data) -> Array:
    scores = np.asarray(scores, np.float64)
    return np.where(np.isfinite(scores), scores, np.nan)


def _mean_scores(search: Estimator, metric: Any) -> Array:
    check_is_fitted(search, "cv_results_")
    results, prefix = search.cv_results_, "mean_test_"
    metrics = [key.removeprefix(prefix) for key in results if key.startswith(prefix)]
    if metric is None:
        metric = search.refit if search.refit in metrics else metrics[0]
    check_option(metric, "metric", metrics)
    return results[prefix + metric]


def _place(values: pd.Series, ax: Axes, which: str) -> Array:
    """Set up the x or y axis for a setting, and return the candidates' coordinates."""
    axis = getattr(ax, f"{which}axis")
    axis.set_label_text(literal(values.name))
    if all(isinstance(value, int | float | np.number) for value in values):
        if values.max() > _LOG_FROM * values.min() > 0:
            ax.set(**{f"{which}scale": "log"})
        return values.to_numpy(np.float64)
    codes, names = pd.factorize(values.map(str))
    axis.set_ticks(range(len(names)), [literal(name) for name in names])
    return codes
