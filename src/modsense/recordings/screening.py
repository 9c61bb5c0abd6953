"""Keeps values that no receiver gives away from the detector."""

import numpy as np
from numpy.typing import NDArray

from modsense.errors import RecordingError

# Far above unscaled 32-bit counts, and small enough for a power spectrum to fit in float32.
MAX_AMPLITUDE = 1e12


class Screen:
    """Turns NaN and infinity into zero, and remembers having done so."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.saw_non_finite = False

    def __call__(self, components: NDArray[np.float32]) -> NDArray[np.float32]:
        # NaN fails both comparisons, so clean samples cost two reductions and no copy.
        if components.max(initial=0) <= MAX_AMPLITUDE and components.min(initial=0) >= -MAX_AMPLITUDE:
            return components
        finite = np.where(np.isfinite(components), components, np.float32(0))
        peak = np.abs(finite).max()
        if peak > MAX_AMPLITUDE:
            raise RecordingError(
                f"{self._name}: holds values as large as {peak:.0e}, so it is damaged or has another format"
            )
        self.saw_non_finite = True
        return finite
