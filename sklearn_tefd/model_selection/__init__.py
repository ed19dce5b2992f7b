"""The sparrow optimiser, the search built on it, and folds that respect time."""

from sklearn_tefd.model_selection._blocked_kfold import BlockedKFold
from sklearn_tefd.model_selection._minimize import sparrow_search
from sklearn_tefd.model_selection._search import AVSSASearchCV

__all__ = ["AVSSASearchCV", "BlockedKFold", "sparrow_search"]
