"""A spectrogram of bounded size for a recording of any length."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from modsense.detection.isolation import Band
from modsense.dsp.spectra import Iq, Reals, spectrogram
from modsense.recordings import Recording
from modsense.recordings.recording import CHUNK_SAMPLES

MOST_COLUMNS = 4096
MOST_BINS = 512
FEWEST_BINS = 16
LOOK_FRAMES = 4  # averaged before peaks are held, so that the noise's own peaks stay low
SILENCE_DB = -300.0
CONTRAST_DB = (20.0, 70.0)  # the least and the most from black to white


@dataclass(frozen=True, eq=False)
class Overview:
    """Each column holds the peaks of its stretch of time, so a short burst is not averaged away.

    A level is the power that the recording would have if its whole band were as strong as that bin.
    """

    levels_dbfs: Reals  # (column, row), from the lowest frequency
    column_samples: int
    band: Band  # the outer edges of the rows

    @property
    def span_samples(self) -> int:
        return len(self.levels_dbfs) * self.column_samples

    def pooled(self, most_columns: int, most_rows: int) -> "Overview":
        """Coarser by whole factors, still holding the peaks."""
        columns, rows = self.levels_dbfs.shape
        across, up = math.ceil(columns / most_columns), 2 ** max(0, math.ceil(math.log2(rows / most_rows)))
        levels = np.maximum.reduceat(self.levels_dbfs, np.arange(0, columns, across))
        levels = np.maximum.reduceat(levels, np.arange(0, rows, up), axis=1)
        return Overview(levels, self.column_samples * across, self.band)

    def rows(self, first: int, stop: int) -> "Overview":
        step = (self.band[1] - self.band[0]) / self.levels_dbfs.shape[1]
        band = self.band[0] + first * step, self.band[0] + stop * step
        return replace(self, levels_dbfs=self.levels_dbfs[:, first:stop], band=band)

    def contrast_dbfs(self) -> tuple[float, float]:
        """The levels to draw as black and white: the noise, and all but the very strongest cells."""
        heard = self.levels_dbfs[self.levels_dbfs > SILENCE_DB + 1]
        black, white = np.percentile(heard, [25, 99.9]) if heard.size else (-100.0, -100.0)
        black = max(black, white - CONTRAST_DB[1])
        return float(black), float(max(white, black + CONTRAST_DB[0]))


def survey(recording: Recording, on_progress: Callable[[float], None] = lambda _share: None) -> Overview:
    """Read the whole recording once. `on_progress` gets each share of it as it is done."""
    count = recording.sample_count
    bins = min(MOST_BINS, max(FEWEST_BINS, 2 ** int(math.log2(max(count, 4) / 4) / 2)))
    hop = bins // 2
    look_samples = LOOK_FRAMES * hop
    looks = math.ceil(max(1, count // hop - 1) / LOOK_FRAMES)
    column_looks = math.ceil(looks / MOST_COLUMNS)
    peaks = np.zeros((math.ceil(looks / column_looks), bins), np.float32)
    for first in range(0, looks, CHUNK_SAMPLES // look_samples):
        power = _looks(recording.read(first * look_samples, CHUNK_SAMPLES + hop), bins)
        columns, starts = np.unique((first + np.arange(len(power))) // column_looks, return_index=True)
        peaks[columns] = np.maximum(peaks[columns], np.maximum.reduceat(power, starts))
        on_progress(len(power) / looks)
    levels = 10 * np.log10(np.maximum(peaks, 10 ** (SILENCE_DB / 10)))
    overview = Overview(levels, column_looks * look_samples, (-0.5 - 0.5 / bins, 0.5 - 0.5 / bins))
    return overview if recording.samples.is_complex else overview.rows(bins // 2, bins)


def _looks(iq: Iq, bins: int) -> Reals:
    """Frames overlap by half, or a pulse could hide where two windows meet."""
    if iq.size < bins:
        iq = np.pad(iq, (0, bins - iq.size))
    frames = np.empty((iq.size // (bins // 2) - 1, bins), np.float32)
    frames[::2], frames[1::2] = spectrogram(iq, bins), spectrogram(iq[bins // 2 :], bins)
    if spare := -len(frames) % LOOK_FRAMES:
        frames = np.pad(frames, ((0, spare), (0, 0)), mode="edge")
    power: Reals = frames.reshape(-1, LOOK_FRAMES, bins).mean(axis=1)
    return power
