"""Find a symbol clock from its spectral line, and sample by it."""

import numpy as np
import scipy.fft
from scipy.ndimage import map_coordinates

from modsense.dsp.spectra import Iq, Reals, power_of, tone

RATE_TOLERANCE = 0.01


def sample_symbols(iq: Iq, symbol_rate: float) -> Iq:
    """One value a symbol, taken where the envelope peaks. `symbol_rate` is per sample, and may be rough."""
    power = power_of(iq)
    rate, turns = find_line(power - power.mean(), symbol_rate, RATE_TOLERANCE * symbol_rate)
    return interpolate(iq, clock_instants(iq.size, rate, turns))


def find_line(trace: np.ndarray, near: float, reach: float) -> tuple[float, float]:
    """The frequency of the strongest spectral line within `reach` of `near`, and its first phase in turns."""
    size = scipy.fft.next_fast_len(2 * trace.size)
    bins = np.arange(round((near - reach) * size), round((near + reach) * size) + 1)
    coarse = bins[np.abs(scipy.fft.fft(trace, size).take(bins, mode="wrap")).argmax()] / size
    time = np.arange(trace.size)
    starts = time[:: max(1, trace.size // 64)]
    sums = np.add.reduceat(trace * tone(-coarse * time), starts)
    offsets = np.linspace(-1, 1, 129) / size
    frequency = coarse + offsets[np.abs(tone(-offsets[:, None] * starts) @ sums).argmax()]
    return float(frequency), float(np.angle(np.sum(trace * tone(-frequency * time))) / (2 * np.pi))


def clock_instants(sample_count: int, rate: float, turns: float) -> Reals:
    """Where a clock's phase is whole, but for the ends, which the filter has spoilt."""
    return (np.arange(3, int(sample_count * rate) - 3) - turns) / rate


def interpolate(iq: Iq, instants: Reals) -> Iq:
    values: Iq = map_coordinates(iq, [instants], mode="nearest")
    return values
