"""Where a signal lies in frequency, given a spectrum averaged over its duration."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from modsense.detection.thresholds import looks_in, noise_ceiling
from modsense.dsp.spectra import Reals, median

VALLEY_RISE = 6.0  # a spectrum that climbs 8 dB again has reached something else
COMB_LINES = 5
LINE_BINS = 5  # a pure tone fills no more than this


def smooth_spectra(spectra: list[Reals], frames: int) -> tuple[Reals, float]:
    """Average over enough bins to steady a mean of `frames`, and say how far its noise can still rise."""
    bins = min(48 // frames, max(3, spectra[0].size // 16)) | 1
    ceiling = max(1.2, noise_ceiling(looks_in(frames, bins), 0.01))
    # In single precision a running mean leaves residue from the peak all along its skirts.
    precise = np.array(spectra, np.float64)
    return uniform_filter1d(precise, bins, mode="nearest") if bins > 1 else precise, ceiling


def find_extent(level: Reals, peak: int, ceiling: float) -> slice:
    """The bins round `peak` that belong to it: down its skirts to the noise or to a valley.

    `level` is in multiples of the noise, and `ceiling` is what noise alone can reach.
    """
    notch_bins = max(3, _comb_spacing(level, peak, ceiling) + 2 | 1)
    while True:
        # Notches that are narrow beside the signal come from echoes or repeated data.
        filled = minimum_filter1d(maximum_filter1d(level, notch_bins), notch_bins)
        extent = slice(
            peak - _descend(filled[peak::-1], ceiling) + 1, peak + _descend(filled[peak:], ceiling)
        )
        body_bins = np.count_nonzero(filled[extent] > level[peak] / 100)
        if body_bins // 8 | 1 <= notch_bins:
            return extent
        notch_bins = int(body_bins // 8 | 1)


def _comb_spacing(level: Reals, peak: int, ceiling: float) -> int:
    """The spacing in bins of the close, even lines that a periodic signal has round `peak`; else 0."""
    high = np.flatnonzero(level > max(2 * ceiling, level[peak] / 20))
    lines = high[
        level[high] >= np.maximum(level.take(high - 1, mode="clip"), level.take(high + 1, mode="clip"))
    ]
    if lines.size < COMB_LINES:
        return 0
    nearest = np.sort(lines[np.argsort(np.abs(lines - peak))[:COMB_LINES]])
    spacings = np.diff(nearest)
    if np.ptp(spacings) > 1 or spacings.max() > max(8, level.size // 20):
        return 0
    return int(spacings.max())


def _descend(level: Reals, ceiling: float) -> int:
    """How many bins from the first belong to it."""
    ends = np.flatnonzero((level < ceiling) | (level > VALLEY_RISE * np.minimum.accumulate(level)))
    if not ends.size:
        return level.size
    return max(1, int(ends[0] if level[ends[0]] < ceiling else level[: ends[0]].argmin()))


def find_plateau(level: Reals, peak: int, least_share: float) -> float | None:
    """The level of the highest flat stretch of noise that `peak` stands on, if there is one.

    A plateau fills at least `least_share` of the band. One that bears only a tone has to fill most of
    it, since a narrower one is more likely that carrier's sidebands.
    """
    level_db = 10 * np.log10(np.maximum(level, 1e-35))
    # How far down one must flood the spectrum for each bin to join the peak.
    link_db = np.concatenate(
        [np.minimum.accumulate(level_db[peak::-1])[:0:-1], np.minimum.accumulate(level_db[peak:])]
    )
    tops_db = np.arange(level_db[peak] - 3.5, max(level_db.min(), level_db[peak] - 80), -1.0)
    # A bin stands on a plateau that is under the first of these, and is part of one between the two.
    above_db, within_db = np.minimum(link_db + 4, level_db), np.minimum(link_db + 4, level_db + 2.5)
    on_top = level.size - np.sort(above_db).searchsorted(tops_db, side="right")
    flat_bins = level.size - np.sort(within_db).searchsorted(tops_db, side="right") - on_top
    needed = np.where(on_top <= LINE_BINS + 2, max(least_share, 0.5), least_share) * level.size
    found = np.flatnonzero((flat_bins > needed) & (flat_bins > 0.7 * on_top))
    if not found.size:
        return None
    top_db = tops_db[found[0] + flat_bins[found[0] : found[0] + 3].argmax()]
    return median(level[(above_db <= top_db) & (top_db < within_db)])
