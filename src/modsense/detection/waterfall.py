"""One window of samples as a spectrogram with its noise floor."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import grey_opening, median_filter, uniform_filter1d
from scipy.special import gammaincinv

from modsense.detection.dc import dc_offset
from modsense.detection.isolation import Band, Excerpt
from modsense.dsp.spectra import Iq, Reals, median, spectrogram, tone

KEPT_EXCERPTS = 4
QUIET_SHARE = 0.2  # a bin's quiet level is read from the quietest fifth of the window


@dataclass(frozen=True)
class Waterfall:
    """Power densities of a window. The frequency axis is turned so that no signal straddles its ends."""

    _iq: Iq
    dc_offset: complex
    power: Reals  # (frame, bin); the search erases what it has explained
    totals: Reals  # (frame,) its sums over the bins, before any erasing
    quiet: Reals  # (bin,) what is left when no burst is on: noise and continuous signals
    floor: Reals  # (bin,) `quiet` without the bumps that continuous signals make
    first_bin: int  # of the untouched axis, which starts at -0.5 cycles per sample
    _excerpts: dict[tuple[int, int], Excerpt] = field(default_factory=dict, init=False, repr=False)

    @property
    def frames(self) -> int:
        return int(self.power.shape[0])

    @property
    def bins(self) -> int:
        """Bins in a frame, which is also its length in samples."""
        return int(self.power.shape[1])

    @property
    def sample_count(self) -> int:
        return self._iq.size

    def samples(self, span: slice) -> Iq:
        """Less the DC offset."""
        return self._iq[span] - np.complex64(self.dc_offset)

    def series(self, frequency: float) -> Iq:
        """Each frame's complex amplitude at one frequency, scaled as the root of `power`."""
        window = np.hanning(self.bins)
        probe = tone(-frequency * np.arange(self.bins)) * (window / np.linalg.norm(window)).astype(np.float32)
        frames = self._iq[: self.frames * self.bins].reshape(self.frames, -1)
        # For a matrix product BLAS would start threads of its own.
        series: Iq = np.vecdot(probe.conj(), frames) - self.dc_offset * probe.sum()
        return series

    def frequency(self, edge: float) -> float:
        """Cycles per sample at a position on the axis, where bin k covers k to k + 1."""
        return (edge - 0.5 + self.first_bin) / self.bins - 0.5

    def band(self, low_edge: float, high_edge: float) -> Band:
        return self.frequency(low_edge), self.frequency(high_edge)

    def excerpt(self, samples: slice) -> Excerpt:
        """The last few are kept, since continuous signals all ask for the same ones."""
        key = samples.start, samples.stop
        if key not in self._excerpts:
            if len(self._excerpts) == KEPT_EXCERPTS:
                del self._excerpts[next(iter(self._excerpts))]
            self._excerpts[key] = Excerpt(self.samples(samples))
        return self._excerpts[key]


def make_waterfall(iq: Iq) -> Waterfall:
    offset = dc_offset(iq)
    # About as many frames as bins resolves time and frequency equally well.
    bins = int(np.clip(2 ** int(np.log2(iq.size) / 2 + 0.25), 32, 1024))
    power = spectrogram(iq, bins, less=offset)
    frames_per_slice = int(np.clip(len(power) // 12, 1, 32))
    slices = power[: len(power) // frames_per_slice * frames_per_slice]
    slices = slices.reshape(-1, frames_per_slice, bins).mean(axis=1)
    first_bin = _emptiest_bin(slices)
    if first_bin:
        power, slices = np.roll(power, -first_bin, axis=1), np.roll(slices, -first_bin, axis=1)
    quiet = _quiet_level(slices, frames_per_slice)
    # Under these limits lie only rounding errors and the leakage into a filter's stop band.
    quiet = np.maximum(quiet, max(1e-5 * np.sort(quiet)[-bins // 4], 1e-7 * slices.max(), 1e-30))
    smooth = median_filter(quiet, bins // 32 | 1, mode="nearest")
    opened = grey_opening(smooth, bins // 4 + 1, mode="wrap")
    # An opening hugs the dips of a noisy curve; bins near it give the level without that bias.
    near = smooth < 1.6 * opened
    floor = opened * median(smooth[near] / opened[near])
    return Waterfall(iq, offset, power, np.einsum("fb->f", power), np.maximum(quiet, floor), floor, first_bin)


def _emptiest_bin(slices: Reals) -> int:
    """Where to cut the circular frequency axis: at the band's edge, unless a signal lies across it."""
    width = max(3, slices.shape[1] // 64)
    busiest = uniform_filter1d(slices, width, axis=1, mode="wrap").max(axis=0)
    busiest = uniform_filter1d(busiest, 2 * width, mode="wrap")
    return int(busiest.argmin()) if busiest[0] > 2.5 * busiest.min() else 0


def _quiet_level(slices: Reals, frames_per_slice: int) -> Reals:
    rank = int(QUIET_SHARE * len(slices))
    low = np.sort(slices.T.copy())[:, rank]
    rough = low * frames_per_slice / gammaincinv(frames_per_slice, (rank + 1) / (len(slices) + 1))
    # The mean of all slices near that level is steadier, and no longer depends on how busy the bin is.
    is_quiet = slices <= rough * (1 + 3 / np.sqrt(frames_per_slice))
    is_quiet |= slices <= low
    level: Reals = (slices * is_quiet).sum(axis=0) / is_quiet.sum(axis=0, dtype=np.float32)
    return level
