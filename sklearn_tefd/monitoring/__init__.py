"""Alarms within a false-alarm budget, and the diagnosis that follows them."""

from sklearn_tefd.monitoring._diagnoser import FaultDiagnoser
from sklearn_tefd.monitoring._dynamic import DynamicMonitor
from sklearn_tefd.monitoring._kernel_pca import KernelPCAMonitor
from sklearn_tefd.monitoring._pca import PCAMonitor
from sklearn_tefd.monitoring._stream import DiagnosisStream

__all__ = [
    "DiagnosisStream",
    "DynamicMonitor",
    "FaultDiagnoser",
    "KernelPCAMonitor",
    "PCAMonitor",
]
