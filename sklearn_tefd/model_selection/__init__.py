"""The sparrow optimiser, the search built on it, and folds that respect time."""

from sklearn_tefd.model_selection._blocked_kfold import BlockedKFold
from sklearn_tefd.model_selection._search import AVSSASearchCV
from sklearn_tefd.model_selection._sparrow import sparrow_search

__all__ = ["AVSSASearchCV", "BlockedKFold", "sparrow_search"]
