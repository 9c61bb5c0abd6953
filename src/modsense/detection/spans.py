"""When a signal is on, given the power in its band frame by frame."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from modsense.detection.bands import LINE_BINS
from modsense.detection.thresholds import looks_in, noise_ceiling
from modsense.dsp.spectra import Reals

DYNAMIC_RANGE = 100  # what is 20 dB under a signal is its absence: leakage, or another signal's skirt
SHORT_GAP_SAMPLES = 8192
LONGEST_GAP_SAMPLES = 1 << 17
# Frames times bins, which is about the number of symbols that a run can hold.
PULSE_CELLS, PACKET_CELLS, MESSAGE_CELLS = 16, 64, 2500


def find_span(level: Reals, around: slice, width_bins: int, frame_samples: int) -> NDArray[np.intp]:
    """The frames in which the strongest transmission within `around` is on; empty if there is none.

    `level` is the band's power in each frame as a multiple of its noise.
    """
    looks = looks_in(1, width_bins)
    if width_bins > LINE_BINS:
        level = level / _resting_level(level, around, looks)
    # Average just enough frames to tell on from off, so that strong signals keep sharp edges.
    frames = 1
    while True:
        smooth = uniform_filter1d(level, frames, mode="reflect")
        peak_frame = around.start + int(smooth[around].argmax())
        peak = float(smooth[peak_frame])
        sure = 1.15 * noise_ceiling(frames * looks, 1e-7)
        if peak > 3 * sure - 2 or frames * 6 > level.size or frames > 2 * (around.stop - around.start):
            break
        frames = 2 * frames + 1
    threshold = max(1.1 * noise_ceiling(frames * looks, 1e-3), peak / DYNAMIC_RANGE)
    is_on = smooth > threshold
    padded = np.concatenate([[False], is_on, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
    if peak <= threshold:
        return np.empty(0, np.intp)
    peaks = np.maximum.reduceat(smooth, edges[:, 0])
    runs = edges[peaks >= min(peak, max(sure, 3 * peak / DYNAMIC_RANGE))]
    start, stop = _join_runs(runs, peak_frame, width_bins, frame_samples)
    if frames > 1:
        start, stop = _sharpen(level, start, stop, frames)
    return start + np.flatnonzero(is_on[start:stop])


def _resting_level(level: Reals, around: slice, looks: float) -> float:
    """The steady level that a burst stands on: 1, unless the band holds more noise than the floor says."""
    frames = max(level.size // 24, int(100 / looks), 1)
    if frames * 6 > level.size:
        return 1.0
    smooth = uniform_filter1d(level, frames, mode="reflect")
    lowest, low = np.sort(smooth)[[level.size // 12, level.size // 3]]
    return float(low) if 1.3 < low < 1.25 * lowest and smooth[around].max() > 1.8 * low else 1.0


def _join_runs(runs: NDArray[np.intp], frame: int, width_bins: int, frame_samples: int) -> tuple[int, int]:
    """The first and last frame of the train of runs that holds `frame`."""
    lengths = runs[:, 1] - runs[:, 0]
    gaps = runs[1:, 0] - runs[:-1, 1]
    longer, shorter = np.maximum(lengths[1:], lengths[:-1]), np.minimum(lengths[1:], lengths[:-1])
    cells = shorter * width_bins
    # The less a run holds by itself, the longer the gap over which it is taken to go on.
    is_fragment = (cells < PACKET_CELLS) | (width_bins > frame_samples / 4)
    reach = np.minimum(np.where(is_fragment, 8, 1.6) * longer, SHORT_GAP_SAMPLES / frame_samples)
    # A signal narrower than the bins has symbols, and so fades, that last many frames.
    reach = np.maximum(reach, 1.5 * longer if width_bins <= LINE_BINS else 0.3 * shorter)
    reach = np.where(cells <= PULSE_CELLS, np.maximum(reach, 24 * shorter), reach)
    reach = np.where(cells >= MESSAGE_CELLS, 0.03 * shorter, reach)
    if np.count_nonzero(lengths * frame_samples <= SHORT_GAP_SAMPLES / 8) >= 4:
        # A train of brief pulses pauses between its packets.
        reach = np.where(is_fragment, np.maximum(reach, 2 * SHORT_GAP_SAMPLES / frame_samples), reach)
    breaks = np.flatnonzero(gaps > np.minimum(reach, LONGEST_GAP_SAMPLES / frame_samples))
    starts, stops = runs[np.append(0, breaks + 1), 0], runs[np.append(breaks, len(runs) - 1), 1]
    train = np.searchsorted(starts, frame, side="right") - 1
    return int(starts[train]), int(stops[train])


def _sharpen(level: Reals, start: int, stop: int, blur_frames: int) -> tuple[int, int]:
    """Undo the spreading that averaging caused."""
    halfway = (1 + level[start:stop].mean()) / 2
    first, last = step_edges(level[start:stop] - halfway, blur_frames)
    return start + first, start + last


def step_edges(surplus: Reals, reach: int) -> tuple[int, int]:
    """The likeliest places, within `reach` of each end, where `surplus` turns positive and back."""
    reach = min(reach, (surplus.size - 1) // 2)
    head = np.cumsum(np.append(0, surplus[:reach]))
    tail = np.cumsum(np.append(0, surplus[::-1][:reach]))
    return int(head.argmin()), surplus.size - int(tail.argmin())
