"""Exponentially weighted memories of residuals, which end when a fault does."""

import numpy as np

from sklearn_tefd._utils.jit import kernel
from sklearn_tefd._utils.typing import Array

_QUIET_ROWS = 8  # this many quiet rows in a row mean that an upset is over
_STALE = 2.5  # times the quiet level: so strong an upset would show in the short memory


@kernel
def remember(
    inputs: Array,
    starts: Array,
    half_lives: Array,
    scale: Array,
    quiet_level: float,
    memory: Array,
    n_quiet: Array,
) -> tuple[Array, Array]:
    """Average each input over each half-life, shortest first; NaN counts as 0.

    White inputs of unit variance give outputs of unit variance, which are then
    divided by ``scale``. A long memory would recall a large fault for hundreds of
    rows, so all are cleared once the shortest has been quiet for a while. Also
    returns the rows at which they were cleared. ``memory`` and ``n_quiet`` carry over.
    """
    outputs = np.empty((len(inputs), *memory.shape), np.float32)
    cleared = starts.copy()
    keep = 0.5 ** (1 / half_lives)
    gain = np.sqrt(1 - keep**2)
    for t in range(len(inputs)):
        if starts[t]:
            n_quiet[0] = 0
        elif n_quiet[0] >= _QUIET_ROWS:
            for h in range(len(memory)):
                for j in range(memory.shape[1]):
                    if abs(memory[h, j]) > _STALE * quiet_level * scale[h, j]:
                        cleared[t] = True
        if cleared[t]:
            memory[:] = 0
        for h in range(len(memory)):
            for j in range(memory.shape[1]):
                value = inputs[t, j] if inputs[t, j] == inputs[t, j] else 0.0
                memory[h, j] = keep[h] * memory[h, j] + gain[h] * value
                outputs[t, h, j] = memory[h, j] / scale[h, j]
        n_loud = 0
        for j in range(memory.shape[1]):
            n_loud += abs(outputs[t, 0, j]) > quiet_level
        n_quiet[0] = 0 if n_loud else n_quiet[0] + 1
    return outputs, cleared
