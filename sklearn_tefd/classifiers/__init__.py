"""Classifiers that judge each row alone."""

from sklearn_tefd.classifiers._enn import ENNClassifier
from sklearn_tefd.classifiers._flat_forest import FlatForestClassifier
from sklearn_tefd.classifiers._kelm import KELMClassifier
from sklearn_tefd.classifiers._multiboost import MultiBoostClassifier

__all__ = [
    "ENNClassifier",
    "FlatForestClassifier",
    "KELMClassifier",
    "MultiBoostClassifier",
]
