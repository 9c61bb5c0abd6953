"""From a patch of a waterfall to a measured, isolated signal."""

from dataclasses import dataclass

import numpy as np

from modsense.detection.bands import find_extent
from modsense.detection.growth import SPARSE_SHARE, Patch
from modsense.detection.isolation import Band, Excerpt
from modsense.detection.spans import step_edges
from modsense.detection.thresholds import noise_ceiling
from modsense.detection.waterfall import Waterfall
from modsense.dsp.spectra import Iq, Reals, power_edges, power_of

RESOLVED_BINS = 10  # a band of fewer bins is measured again, at a finer resolution
FEWEST_SIDEBAND_BINS, CARRIER_NARROWNESS = 8, 100
LEAKAGE = 0.15  # bounds the share of a tone that falls over two bins away, times the cycles in a bin
STEADY_SHARE = 0.95  # of a window
FEWEST_CYCLES = 100  # even a bare carrier is seen through a band this many times its duration's inverse


@dataclass(frozen=True, eq=False)
class Detection:
    """A signal, or the part of one that a window holds. Frequencies are in cycles per sample."""

    start_sample: int
    sample_count: int
    band: Band  # holds 99% of its power
    power: float  # mean over its duration; full scale is 1
    noise_density: float  # the power that the noise under it would have over the whole band
    view: Band  # the band that `baseband` is scaled to
    baseband: Iq
    baseband_rate: float  # samples of `baseband` to one of the recording
    is_steady: bool  # it was there all through the window

    @property
    def stop_sample(self) -> int:
        return self.start_sample + self.sample_count

    @property
    def energy(self) -> float:
        return self.power * self.sample_count

    @property
    def snr(self) -> float:
        """Its power over that of the noise within `band`."""
        return self.power / (self.noise_density * (self.band[1] - self.band[0]))


def _span_of(waterfall: Waterfall, patch: Patch) -> slice:
    """The samples that a patch may reach: a window hides the ends of each frame."""
    stop = (
        waterfall.sample_count
        if patch.rows.stop == waterfall.frames
        else (patch.rows.stop + 0.5) * waterfall.bins
    )
    return slice(max(0, int((patch.rows.start - 0.5) * waterfall.bins)), int(stop))


def measure(waterfall: Waterfall, patch: Patch, limits: Band, band_share: float) -> Detection:
    """The patch's neighbours lie beyond `limits`."""
    span = _span_of(waterfall, patch)
    excerpt = waterfall.excerpt(span)
    noise_density = float(patch.noise[patch.core(0.99)].mean())
    excess, step, origin = (
        patch.excess[patch.columns],
        1 / waterfall.bins,
        waterfall.frequency(patch.columns.start),
    )
    sidebands: Band | None = None
    while np.ptp(power_edges(excess, 0.99)) < RESOLVED_BINS and step * excerpt.spectrum.size > 4:
        edges = None if sidebands else _sideband_edges(excess, LEAKAGE / (step * excerpt.sample_count))
        if edges and np.ptp(edges) > FEWEST_SIDEBAND_BINS:
            sidebands = origin + edges[0] * step, origin + edges[1] * step
        if (finer := _zoom(excerpt, (origin, origin + excess.size * step), step, noise_density)) is None:
            break
        excess, step, origin = finer
    low, high = (origin + edge * step for edge in power_edges(excess, 0.99))
    view_low, view_high = (origin + edge * step for edge in _view_edges(excess))
    # In the finest bins a carrier's own leakage hides the faint sidebands of speech.
    if sidebands and np.ptp(sidebands) > CARRIER_NARROWNESS * np.ptp(power_edges(excess, 0.7)) * step:
        view_low, view_high = min(view_low, sidebands[0]), max(view_high, sidebands[1])
    shortfall = max(0.0, min(FEWEST_CYCLES / excerpt.sample_count, 0.5) - (view_high - view_low)) / 2
    view = (view_low - shortfall, view_high + shortfall)
    baseband, rate = excerpt.isolate(view, band_share, limits)

    power = power_of(baseband)
    first, last = step_edges(
        power - power.mean() / 3 - noise_density * (view[1] - view[0]), int(2 * waterfall.bins * rate)
    )
    start = span.start + (0 if first < 3 else round(first / rate))
    stop = span.stop if last > baseband.size - 3 else span.start + round(last / rate)
    # The waterfall's windows hide part of a short burst, so its energy is taken from the plain transform.
    bins = excerpt.bins((low, high))
    in_band = excerpt.power((low, high)) * excerpt.spectrum.size
    energy = (in_band - noise_density * bins.size * excerpt.sample_count / excerpt.spectrum.size) / 0.99
    if patch.noise[patch.core(0.99)].max() > 4 * noise_density or energy <= 0:
        energy = patch.energy * min(1, patch.frames / patch.averaged_frames)
    turns = np.floor((low + high) / 2 + 0.5)
    return Detection(
        start_sample=start,
        sample_count=max(1, stop - start),
        band=(float(low - turns), float(high - turns)),
        power=energy / max(1, stop - start),
        noise_density=noise_density,
        view=(float(view[0] - turns), float(view[1] - turns)),
        baseband=_shorten_silences(baseband[first:last], patch, start, 1 / rate, waterfall.bins),
        baseband_rate=rate,
        is_steady=patch.frames >= STEADY_SHARE * waterfall.frames,
    )


def _shorten_silences(
    baseband: Iq, patch: Patch, start_sample: int, step_samples: float, frame_samples: int
) -> Iq:
    """Cut the middle out of a sparse train's long gaps, so that a frame holds more than one pulse."""
    if patch.on.size > SPARSE_SHARE * patch.frames:
        return baseband
    is_near = np.zeros(patch.rows.stop + 2, bool)
    for shift in (-1, 0, 1):
        is_near[np.minimum(patch.on + shift, patch.rows.stop)] = True
    frames = ((start_sample + np.arange(baseband.size) * step_samples) / frame_samples).astype(np.intp)
    kept = baseband[is_near.take(frames, mode="clip")]
    return kept if kept.size >= FEWEST_CYCLES else baseband


def _zoom(
    excerpt: Excerpt, band: Band, step: float, noise_density: float
) -> tuple[Reals, float, float] | None:
    """The signal's excess density in finer bins, their width, and where the first begins."""
    size = excerpt.spectrum.size
    pooled = max(1, int(step * size / 8))
    bins = excerpt.bins(band)
    bins = bins[: bins.size // pooled * pooled]
    if bins.size < 4 * pooled:
        return None
    density = power_of(excerpt.spectrum.take(bins, mode="wrap")) * (size**2 / excerpt.sample_count)
    level = density.reshape(-1, pooled).mean(axis=1) / noise_density
    strong = np.flatnonzero(level > noise_ceiling(pooled, 1e-5))
    if not strong.size:
        return None
    ceiling = noise_ceiling(pooled, 0.05)
    first, last = find_extent(level, strong[0], ceiling).start, find_extent(level, strong[-1], ceiling).stop
    return (level[first:last] - 1) * noise_density, pooled / size, (bins[first * pooled] - 0.5) / size


def _view_edges(excess: Reals) -> tuple[float, float]:
    """The band to scale a signal to: its 99% band, less long skirts, plus sidebands that a carrier dwarfs."""
    low, high = _body_edges(excess)
    side_low, side_high = _sideband_edges(excess) or (low, high)
    return min(low, side_low), max(high, side_high)


def _sideband_edges(excess: Reals, leaked_share: float = 0) -> tuple[float, float] | None:
    """Of what is left beside a carrier, if there is a carrier and anything is."""
    rest = excess.copy()
    peak = int(excess.argmax())
    rest[max(0, peak - 2) : peak + 3] = 0
    return _body_edges(rest) if 0.002 + leaked_share < rest.sum() / excess.sum() < 0.6 else None


def _body_edges(excess: Reals) -> tuple[float, float]:
    (low, high), (inner_low, inner_high) = power_edges(excess, 0.99), power_edges(excess, 0.7)
    reach = inner_high - inner_low
    return max(low, inner_low - reach), min(high, inner_high + reach)
