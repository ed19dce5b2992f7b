"""The ``sklearn-tefd`` command: a thin layer over the library."""

from sklearn_tefd.cli._main import main

__all__ = ["main"]
