"""Tell keyed sweeps from plain ones by whether they repeat.

A frame cannot: it may hold less than one slow LoRa symbol, or only the plain sweeps of a preamble.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from modsense.detection.measurement import Detection
from modsense.dsp.spectra import Iq, power_of

MOST_SAMPLES = 1 << 18
PLAIN_LIKENESS, KEYED_LIKENESS = 0.92, 0.85  # a long preamble takes LoRa to about 0.8
FEWEST_PLAIN_SWEEPS, FEWEST_KEYED_SWEEPS = 6, 3
LOG_ODDS = 3.5


def sweep_likelihoods(detection: Detection, band_share: float) -> dict[str, float]:
    """Log likelihoods by modulation, on any common scale. Empty where too few sweeps were seen."""
    baseband, lag = detection.baseband[:MOST_SAMPLES], max(1, round(1 / band_share))
    if baseband.size < 64 * lag:
        return {}
    baseband = baseband / np.abs(baseband).max()
    # Over this lag, one sweep of the band turns the phasor about once.
    phasor = baseband[lag:] * baseband[:-lag].conj()
    spectrum = scipy.fft.fft(phasor - phasor.mean(), scipy.fft.next_fast_len(3 * phasor.size // 2))
    delays = np.arange(phasor.size // 2)
    correlation = scipy.fft.ifft(power_of(spectrum))[: delays.size] / (phasor.size - delays)
    quarter_sweep = int(np.argmax(correlation.real < 0))
    if quarter_sweep < 4 * lag:
        return {}
    # Noise has left the correlation after two lags, and the sweep has not.
    likeness = correlation.real[quarter_sweep:].max() / np.abs(correlation[2 * lag : 4 * lag]).max()
    sweeps = phasor.size / (4 * quarter_sweep)
    if likeness > PLAIN_LIKENESS and sweeps >= FEWEST_PLAIN_SWEEPS:
        return {"LFM": LOG_ODDS, "CSS": 0}
    if likeness < KEYED_LIKENESS and sweeps >= FEWEST_KEYED_SWEEPS and not _is_pulsed(baseband, lag):
        return {"LFM": 0, "CSS": LOG_ODDS}
    return {}


def _is_pulsed(baseband: Iq, lag: int) -> bool:
    """A radar that staggers its pulses does not repeat either, but LoRa has no gaps."""
    level = uniform_filter1d(power_of(baseband), 16 * lag)
    return bool(np.mean(level < 0.4 * np.quantile(level, 0.9)) > 0.15)
