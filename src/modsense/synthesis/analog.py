"""Amplitude and frequency modulation, and the bare carrier."""

from collections.abc import Callable

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.resampling import resample
from modsense.dsp.spectra import Reals, tone
from modsense.synthesis.programmes import RATE_HZ, sound, stereo_multiplex, video
from modsense.synthesis.waveform import Waveform, log_uniform


def am(count: int, width: float, rng: Generator) -> Waveform:
    audio = _test_tone(count, width / 2, rng) if rng.random() < 0.06 else _audio(count, width, rng)
    return Waveform((1 + rng.uniform(0.3, 1) * audio).astype(np.complex64))


def dsb_sc(count: int, width: float, rng: Generator) -> Waveform:
    return Waveform(_audio(count, width, rng).astype(np.complex64))


def ssb(count: int, width: float, rng: Generator) -> Waveform:
    upper = scipy.fft.ifft(scipy.fft.rfft(_audio(count, min(1.0, 2 * width), rng)), count)
    upper = upper.astype(np.complex64) * tone(np.arange(count) * -min(0.25, width / 2))
    return Waveform(upper if rng.random() < 0.5 else upper.conj())


def fm(count: int, width: float, rng: Generator) -> Waveform:
    style = rng.choice(["voice", "broadcast", "video", "tone"], p=[0.53, 0.22, 0.21, 0.04])
    if style == "voice":
        deviation_hz = log_uniform(1500, 15_000, rng)
        rate_hz = (2 * deviation_hz + 3000) / width
        audio = _audio(count, min(1.0, RATE_HZ / rate_hz), rng, emphasis=rng.choice([0, 0.5, 0.8]))
        if rng.random() < 0.3:
            audio = audio + 0.15 * np.sin(2 * np.pi * rng.uniform(67, 250) / rate_hz * np.arange(count))
        return Waveform(tone(np.cumsum(audio * (deviation_hz / rate_hz))))
    if style == "tone":
        return Waveform(tone(np.cumsum(_test_tone(count, width / 8, rng) * (width / 2.5))))
    if style == "video":
        return fm_video(count, width, rng)
    return _wide_fm(stereo_multiplex, 0.6, count, width, rng)


def fm_video(count: int, width: float, rng: Generator) -> Waveform:
    return _wide_fm(video, rng.uniform(0.25, 0.6), count, width, rng)


def carrier(count: int, width: float, rng: Generator) -> Waveform:
    return Waveform(np.ones(count, np.complex64))


def _wide_fm(
    programme: Callable[[int, Generator], Reals], share: float, count: int, width: float, rng: Generator
) -> Waveform:
    """Made at the programme's own rate, of which it swings over `share`, so a narrower receiver cuts it."""
    native = programme(scipy.fft.next_fast_len(int(count * width / share)), rng)
    return Waveform(resample(tone(np.cumsum(native * (share / 2))), count))


def _audio(count: int, programme_rate: float, rng: Generator, emphasis: float = 0) -> Reals:
    """Sound within plus and minus 1, with `programme_rate` of its samples to each of ours."""
    audio = sound(scipy.fft.next_fast_len(max(64, int(count * programme_rate))), rng)
    audio = resample((audio - emphasis * np.roll(audio, 1)).astype(np.complex64), count).real
    scaled: Reals = audio.astype(np.float64) / (np.abs(audio).max() + 1e-12)
    return scaled


def _test_tone(count: int, highest: float, rng: Generator) -> Reals:
    return tone(highest * rng.uniform(0.2, 1) * np.arange(count, dtype=float)).imag
