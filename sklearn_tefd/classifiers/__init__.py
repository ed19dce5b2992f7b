"""Classifiers that judge each row alone."""

from sklearn_tefd.classifiers._kelm import KELMClassifier

__all__ = ["KELMClassifier"]
