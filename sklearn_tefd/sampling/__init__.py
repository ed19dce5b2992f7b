"""Selection of training rows, and its way into a pipeline."""

from sklearn_tefd.sampling._resampled import ResampledClassifier
from sklearn_tefd.sampling._selector import APSampleSelector

__all__ = ["APSampleSelector", "ResampledClassifier"]
