"""Transformers that select, project or derive columns."""

from sklearn_tefd.features._dynamic_features import DynamicFeatures
from sklearn_tefd.features._margin_projection import MarginDiscriminantProjection
from sklearn_tefd.features._xgb_selector import XGBImportanceSelector

__all__ = ["DynamicFeatures", "MarginDiscriminantProjection", "XGBImportanceSelector"]
