"""Process data: the Tennessee Eastman runs and a simulated reactor."""

from sklearn_tefd.datasets._base import get_data_home
from sklearn_tefd.datasets._reactor import make_reactor_faults
from sklearn_tefd.datasets._rieth import fetch_rieth, load_rieth_file
from sklearn_tefd.datasets._tennessee_eastman import fetch_tennessee_eastman

__all__ = [
    "fetch_rieth",
    "fetch_tennessee_eastman",
    "get_data_home",
    "load_rieth_file",
    "make_reactor_faults",
]
