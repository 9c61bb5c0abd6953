"""Whether a patch is a transmitter of its own, or comes from a stronger one."""

from enum import Enum, auto

import numpy as np
import scipy.fft

from modsense.detection.bands import LINE_BINS
from modsense.detection.growth import Patch
from modsense.detection.waterfall import Waterfall
from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Iq, Reals, power_of

# Unequal I and Q paths mirror a signal; clipping them puts copies at these multiples of its frequency.
GHOST_MULTIPLES = (-1, -3, 5, -7)
EXCERPT_FRAMES = 128


class Kinship(Enum):
    STRANGER = auto()
    PART = auto()  # another tone, a sideband or a side lobe
    GHOST = auto()  # made in the receiver, or the splatter of a keying edge


def kinship(waterfall: Waterfall, strong: Patch, weak: Patch) -> Kinship:
    shared = slice(max(strong.rows.start, weak.rows.start), min(strong.rows.stop, weak.rows.stop))
    slack = 2 + strong.frames // 25
    is_within = weak.rows.start >= strong.rows.start - slack and weak.rows.stop <= strong.rows.stop + slack
    if not is_within and _is_oscillator_leak(strong, weak):
        return Kinship.GHOST
    if not is_within and shared.stop - shared.start < 0.6 * max(strong.frames, weak.frames):
        return Kinship.STRANGER
    share = weak.energy / strong.energy
    gap_bins = max(strong.columns.start - weak.columns.stop, weak.columns.start - strong.columns.stop)
    width_bins = strong.width(0.99)
    is_adjacent = gap_bins <= max(3, 0.3 * width_bins)
    relative = Kinship.PART if is_adjacent or share > 0.2 else Kinship.GHOST

    if is_within and share < 0.2 and not is_adjacent and _is_ghost_frequency(waterfall, strong, weak):
        return Kinship.GHOST
    if is_within and share < 0.02 and weak.on_frames <= 2 + strong.on_frames // 20 and is_adjacent:
        return Kinship.GHOST
    if shared.stop <= shared.start:
        return Kinship.STRANGER
    is_burst = strong.frames < waterfall.frames - 2 * slack
    keys_together = (
        max(abs(weak.rows.start - strong.rows.start), abs(weak.rows.stop - strong.rows.stop)) <= slack
    )
    if is_burst and is_within and share < 0.05 and _overlap(weak.core(), strong.columns):
        return Kinship.GHOST
    verdict = _compare_envelopes(waterfall, strong, weak, shared)
    if verdict is Kinship.PART:
        return Kinship.PART if share > 0.02 else relative
    if verdict is Kinship.GHOST:
        return relative
    if (
        is_burst
        and keys_together
        and (_is_plain(weak) or share < 0.2 and _is_splattered(waterfall, strong, weak))
    ):
        return relative
    return Kinship.STRANGER


def _overlap(first: slice, second: slice) -> bool:
    return bool(first.start < second.stop and second.start < first.stop)


def _is_plain(patch: Patch) -> bool:
    return bool(patch.width(0.7) <= LINE_BINS)


def _is_oscillator_leak(strong: Patch, weak: Patch) -> bool:
    """A transmitter's oscillator is heard faintly just before and after its amplifier is on."""
    abuts = min(abs(weak.rows.start - strong.rows.stop), abs(strong.rows.start - weak.rows.stop)) <= 3
    is_faint = weak.excess.sum() < 0.02 * strong.excess.sum()
    return bool(abuts and is_faint and _is_plain(weak) and _overlap(weak.core(0.5), strong.core(0.99)))


def _is_splattered(waterfall: Waterfall, strong: Patch, weak: Patch) -> bool:
    """Whether the receiver was overdriven, or the two patches are joined above the noise."""
    samples = waterfall.iq[strong.rows.start * waterfall.bins : strong.rows.stop * waterfall.bins][:65536]
    rails = np.abs(samples.view(np.float32))
    is_clipped = (
        np.mean(rails > 0.95 * rails.max()) > 0.02
        and np.mean(power_of(samples) > 1.3 * rails.max() ** 2) > 0.002
    )
    return bool(is_clipped or _overlap(slice(weak.columns.start - 2, weak.columns.stop + 2), strong.columns))


def _is_ghost_frequency(waterfall: Waterfall, strong: Patch, weak: Patch) -> bool:
    (low, high), (weak_low, weak_high) = strong.edges(0.8), weak.edges(0.8)
    source, seen = waterfall.frequency((low + high) / 2), waterfall.frequency((weak_low + weak_high) / 2)
    for multiple in GHOST_MULTIPLES:
        miss_bins = abs((multiple * source - seen + 0.5) % 1 - 0.5) * waterfall.bins
        is_as_wide = weak_high - weak_low <= 2 * abs(multiple) * (high - low) + 2
        if miss_bins <= 1.5 + 0.25 * (high - low) and is_as_wide and weak.frames > strong.frames / 2:
            return True
    return False


def _compare_envelopes(waterfall: Waterfall, strong: Patch, weak: Patch, rows: slice) -> Kinship:
    """Tones of one transmitter take turns, its sidebands move as a pair, and its ghosts follow it."""
    middle = (rows.start + rows.stop) // 2
    start, stop = max(rows.start, middle - EXCERPT_FRAMES // 2), min(rows.stop, middle + EXCERPT_FRAMES // 2)
    band, weak_band = ([waterfall.frequency(edge) for edge in patch.edges(0.95)] for patch in (strong, weak))
    gap = max(band[0] - weak_band[1], weak_band[0] - band[1])
    if gap <= 0:
        return Kinship.STRANGER
    spectrum = waterfall.excerpt(slice(start * waterfall.bins, stop * waterfall.bins)).spectrum
    centre = sum(band) / 2
    mirror_band = [2 * centre - weak_band[1], 2 * centre - weak_band[0]]
    margin = min(gap / 2, np.ptp(band), np.ptp(weak_band))
    count = scipy.fft.next_fast_len(
        int((max(np.ptp(band), np.ptp(weak_band)) + 2 * margin) * spectrum.size) + 8
    )
    own, other, mirror = (
        _envelope(spectrum, *edges, margin, count) for edges in (band, weak_band, mirror_band)
    )
    chance = 4.5 / np.sqrt((min(np.ptp(band), np.ptp(weak_band)) + margin) * spectrum.size)
    together = _correlation(own, other)
    if together < -max(0.1, chance):
        return Kinship.PART
    if together > max(0.3, chance):
        return Kinship.GHOST
    is_balanced = 0.4 < mirror.mean() / other.mean() < 2.5
    if is_balanced and (
        _correlation(mirror, other) > max(0.15, chance) or _is_plain(weak) and _is_plain(strong)
    ):
        return Kinship.PART
    return Kinship.STRANGER


def _envelope(spectrum: Iq, low: float, high: float, margin: float, count: int) -> Reals:
    bins = int((low - margin) * spectrum.size) + np.arange(count)
    gain = soft_passband(bins / spectrum.size, low, high, margin)
    return power_of(scipy.fft.ifft(spectrum.take(bins, mode="wrap") * gain))


def _correlation(first: Reals, second: Reals) -> float:
    first, second = (each.astype(np.float64) - each.mean() for each in (first, second))
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-300))
