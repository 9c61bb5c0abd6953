"""What the receiver makes itself, whatever is on the air."""

import numpy as np
import scipy.fft

from modsense.detection.bands import LINE_BINS
from modsense.detection.dc import LOUD_RISE
from modsense.detection.growth import Patch
from modsense.detection.waterfall import Waterfall
from modsense.dsp.spectra import Iq, median, power_of

STRONGEST_SPUR = 0.2  # as a share of the noise in the whole band
PARTS = 4


def is_artefact(waterfall: Waterfall, patch: Patch) -> bool:
    return _is_dc_residue(waterfall, patch) or _is_filter_skirt(waterfall, patch)


def _is_dc_residue(waterfall: Waterfall, patch: Patch) -> bool:
    """A DC offset wanders a little, and shifts with the gain."""
    low, high = waterfall.band(*patch.edges(0.6))
    reach = 2 / waterfall.bins
    is_central = abs(((low + high) / 2 + 0.5) % 1 - 0.5) < reach / 2 and high - low < 2 * reach
    return bool(is_central and patch.excess.sum() / waterfall.bins < 0.1 * abs(waterfall.dc_offset) ** 2)


def _is_filter_skirt(waterfall: Waterfall, patch: Patch) -> bool:
    """Where the floor falls off a filter's edge, a ledge on the way down stands out from the stop band."""
    around = waterfall.floor.take(np.arange(patch.columns.start - 3, patch.columns.stop + 3), mode="wrap")
    return bool(around.max() > 10 * patch.noise[patch.core()].mean() and around.max() > patch.excess.max())


def is_spur(waterfall: Waterfall, patch: Patch) -> bool:
    """Whether a patch is all or part of a faint, bare tone that lasts the whole window."""
    peak = int(patch.excess.argmax())
    own_power = float(patch.excess[max(0, peak - 2) : peak + 3].sum())
    is_faint = own_power < STRONGEST_SPUR * patch.noise[peak] * waterfall.bins
    if not is_faint or patch.width(0.9) > LINE_BINS or waterfall.quiet[peak] < 0.2 * patch.excess[peak]:
        return False
    series = waterfall.series(waterfall.frequency(peak + 0.5))
    # In each part of the window a tone is one line, where a signal narrower than a bin is many.
    parts = min(PARTS, series.size)
    lines = power_of(scipy.fft.fft(series[: series.size // parts * parts].reshape(parts, -1), norm="forward"))
    tone_powers = np.sort(lines, axis=1)[:, -3:].sum(axis=1)
    # A burst that overloads the receiver pushes its spurs down.
    loudness = waterfall.totals[: series.size // parts * parts].reshape(parts, -1).mean(axis=1)
    tone_powers = tone_powers[loudness <= LOUD_RISE * loudness.min()]
    is_tone = median(tone_powers) > 0.7 * patch.excess[peak] and tone_powers.min() > 0.45 * patch.excess[peak]
    return bool(is_tone and not _carries_speech(series))


def _carries_speech(series: Iq) -> bool:
    """Noise moves a tone's amplitude and its phase alike, and amplitude modulation only the first."""
    turns, amplitudes = series[1:] * series[:-1].conj(), np.abs(series)
    across = np.angle(turns * turns.sum().conj()) ** 2 * np.abs(turns)
    return bool(np.sum(np.diff(amplitudes) ** 2) > across.sum() * np.exp(14 / np.sqrt(series.size)))
