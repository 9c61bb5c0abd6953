"""Frames of the MAMCA paper's six QAMs, which differ in nothing but their constellation."""

from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.constellations import CONSTELLATIONS, Points
from modsense.dsp.spectra import Iq, Reals, power_of, tone
from modsense.synthesis.channel import offset_frequency, propagate
from modsense.synthesis.linear import raised_cosine, shape_pulses
from modsense.synthesis.waveform import white_noise

ROLL_OFF = 0.35
GUARD_SYMBOLS = 16  # between frames, so that no two share a pulse
STREAM_SAMPLES = 1 << 14  # a longer transform would leave the cache
MOST_CARRIER_OFFSET = 0.005  # of the symbol rate


def _quartered(points: Points) -> Points:
    """A grid with four points in place of each, in the same outline."""
    finer = (
        points[:, None] + np.abs(points.real).min() / 2 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    ).ravel()
    scaled: Points = finer / np.sqrt(power_of(finer).mean())
    return scaled


ALPHABETS = {name: CONSTELLATIONS[name] for name in ("32QAM", "64QAM", "128QAM", "256QAM")} | {
    "512QAM": _quartered(CONSTELLATIONS["128QAM"]),
    "1024QAM": _quartered(CONSTELLATIONS["256QAM"]),
}


def qam_frames(
    name: str,
    snr_db: float,
    count: int,
    rng: Generator,
    *,
    frame_samples: int,
    samples_per_symbol: int,
    impaired: bool,
) -> Iq:
    """(frame, time) samples of a signal of power 1, in white noise at `snr_db` over the whole sampled band.

    A symbol peaks at sample 0 and the carrier's phase is 0, unless the frames are `impaired`.
    """
    slot_symbols = scipy.fft.next_fast_len(-(-frame_samples // samples_per_symbol) + GUARD_SYMBOLS)
    slot_samples = slot_symbols * samples_per_symbol
    slots = 1 if impaired else scipy.fft.next_fast_len(min(count, -(-STREAM_SAMPLES // slot_samples)))
    points = ALPHABETS[name].astype(np.complex64)
    response = _root_raised_cosine(slots * slot_samples, samples_per_symbol)
    frames = white_noise(count * frame_samples, rng).reshape(count, -1)
    frames *= np.float32(10 ** (-snr_db / 20))
    for first in range(0, count, slots):
        symbols = points[rng.integers(points.size, size=slots * slot_symbols)]
        if impaired:
            stream = _impaired(symbols, response, 1 / samples_per_symbol, rng)
        else:
            stream = shape_pulses(symbols, response)
        frames[first : first + slots] += stream.reshape(slots, -1)[: count - first, :frame_samples]
    return frames


@lru_cache(maxsize=1)
def _root_raised_cosine(size: int, samples_per_symbol: int) -> Reals:
    response: Reals = np.sqrt(raised_cosine(np.fft.fftfreq(size) * samples_per_symbol, ROLL_OFF))
    return response


def _impaired(symbols: Points, response: Reals, symbol_rate: float, rng: Generator) -> Iq:
    """With random timing, phase and carrier offset, over a random path, and still of power 1."""
    lateness = tone(-np.fft.fftfreq(response.size) * rng.random() / symbol_rate)
    iq = propagate(shape_pulses(symbols, response * lateness), symbol_rate * (1 + ROLL_OFF), rng)
    offset = rng.uniform(-1, 1) * MOST_CARRIER_OFFSET * symbol_rate
    scaled: Iq = offset_frequency(iq, offset, rng.random()) / np.sqrt(power_of(iq).mean())
    return scaled
