"""Frames like those of RadioML 2016.10a, with the quirks that shape every result on it.

The drifts of its sample rate and carrier are left out: they are too slow for 128 samples to show.
"""

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import NDArray

from modsense.dsp.constellations import CONSTELLATIONS
from modsense.dsp.spectra import Iq, Reals, tone
from modsense.synthesis.fsk import STEPS_PER_SYMBOL, gaussian_steps, shift_frequency
from modsense.synthesis.linear import raised_cosine, shape_pulses
from modsense.synthesis.waveform import white_noise

CLASSES = ("8PSK", "AM", "SSB", "BPSK", "CPFSK", "GFSK", "PAM4", "16QAM", "64QAM", "QPSK", "WBFM")
FRAME_SAMPLES = 128
SAMPLES_PER_SYMBOL = 8
ROLL_OFF = 0.35
SLOT_SYMBOLS = 20  # a frame's own stretch of the stream, with room to start anywhere in a symbol
# These alphabets lie on the odd integers, unscaled.
POWERS = {"PAM4": 5, "16QAM": 10, "64QAM": 42}
RUN_FRAMES = 40  # cut from one transmission, of which the first may precede the signal
START_UP_SAMPLES = 345

K_FACTOR = 4
DELAYS_SAMPLES = np.array([0, 0.9, 1.7])
MAGNITUDES = np.array([1, 0.8, 0.3])
# Every transmission met the same fading. These two were read from genuine frames.
PATH_PHASES_RAD = np.array([0, 1.0, 1.0])
GAINS = (1.45, 2.05)

# So were these: each transmission carried the same audio, a silence and then a fading chime.
AUDIO_SAMPLES = 48_000
SILENT_SHARE = 0.56
CHIME_NOTES = np.array([0.0112, 0.0134])  # cycles per sample
CHIME_OVERTONES = np.array([1, 0.2, 0.06, 0.04])
CHIME_LEVEL = 0.036
CHIME_DECAY_SAMPLES = 8500
FM_DEVIATION = 75 / 220.5  # cycles per sample


def rml2016_frames(name: str, label_db: float, count: int, rng: Generator) -> Iq:
    """(frame, time) samples whose magnitudes add up to 1. The noise's amplitude is 10^(-label/10)."""
    frames = white_noise(count * FRAME_SAMPLES, rng).reshape(count, -1) * np.float32(10 ** (-label_db / 10))
    if name != "SSB":  # its modulator sent nothing
        frames += _faded(*_stream(name, count, rng), rng)
    frames /= np.abs(frames).sum(axis=1, keepdims=True)
    return frames


def _stream(name: str, count: int, rng: Generator) -> tuple[Iq, NDArray[np.int64]]:
    """A clean signal, and where each frame begins in it."""
    if name in ("AM", "WBFM"):
        audio = _chime(rng)
        iq = (1 + audio).astype(np.complex64) if name == "AM" else tone(np.cumsum(audio) * FM_DEVIATION)
        return iq, rng.integers(FRAME_SAMPLES, AUDIO_SAMPLES - 2 * FRAME_SAMPLES, size=count)
    # The spare slots keep the frames away from where a delayed stream wraps round.
    slots = scipy.fft.next_fast_len(count + 2)
    size = slots * SLOT_SYMBOLS * SAMPLES_PER_SYMBOL
    starts = np.arange(1, count + 1) * (size // slots) + rng.integers(SAMPLES_PER_SYMBOL, size=count)
    if name in ("CPFSK", "GFSK"):
        levels = rng.choice([-1.0, 1.0], slots * SLOT_SYMBOLS)
        steps = gaussian_steps(levels, 0.35) if name == "GFSK" else np.repeat(levels, STEPS_PER_SYMBOL)
        index = 0.1 * SAMPLES_PER_SYMBOL / np.pi if name == "GFSK" else 0.5
        return shift_frequency(steps, index, 1 / SAMPLES_PER_SYMBOL, size), starts
    symbols = rng.choice(CONSTELLATIONS[name], (slots, SLOT_SYMBOLS)) * np.sqrt(POWERS.get(name, 1))
    early_samples = (START_UP_SAMPLES - rng.integers(50, 500, slots)) * (rng.random(slots) < 1 / RUN_FRAMES)
    symbols[np.arange(SLOT_SYMBOLS) * SAMPLES_PER_SYMBOL < early_samples[:, None]] = 0
    response = np.sqrt(raised_cosine(np.fft.fftfreq(size) * SAMPLES_PER_SYMBOL, ROLL_OFF))
    return shape_pulses(symbols.ravel(), response), starts


def _chime(rng: Generator) -> Reals:
    age = np.arange(round(AUDIO_SAMPLES * (1 - SILENT_SHARE)))
    partials = np.outer(CHIME_NOTES * rng.uniform(0.95, 1.05), np.arange(1, CHIME_OVERTONES.size + 1))
    waves = tone(partials[..., None] * age + rng.random((*partials.shape, 1))).real
    envelope = CHIME_LEVEL * np.minimum(1, np.exp(0.15 - age / CHIME_DECAY_SAMPLES))
    return np.concatenate(
        [np.zeros(AUDIO_SAMPLES - age.size), CHIME_OVERTONES @ waves.sum(axis=0) * envelope]
    )


def _faded(iq: Iq, starts: NDArray[np.int64], rng: Generator) -> Iq:
    """Each frame through its own three Rician paths."""
    count = starts.size
    scattered = white_noise(3 * count, rng).reshape(count, 3)
    gains = MAGNITUDES * (np.sqrt(K_FACTOR) * np.exp(1j * PATH_PHASES_RAD) + scattered)
    level = GAINS[0] + (GAINS[1] - GAINS[0]) * np.sin(np.pi / 2 * rng.random(count))
    gains *= (level * tone(rng.random(count)) / np.abs(gains.sum(axis=1)))[:, None]
    paths = scipy.fft.ifft(scipy.fft.fft(iq) * tone(-np.fft.fftfreq(iq.size) * DELAYS_SAMPLES[:, None]))
    excerpts = np.lib.stride_tricks.sliding_window_view(paths, FRAME_SAMPLES, axis=1)[:, starts]
    faded: Iq = (excerpts * gains.T[:, :, None].astype(np.complex64)).sum(axis=0)
    return faded
