"""What analogue transmitters carry. Each is real, at RATE_HZ unless it says otherwise."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Reals
from modsense.synthesis.waveform import log_uniform, wander

RATE_HZ = 8000


def speech(count: int, rng: Generator) -> Reals:
    """A talker over a telephone-band link: a buzz or a hiss through moving resonances, with pauses."""
    pitch_hz = log_uniform(70, 260, rng) * np.exp(0.1 * wander(count, 2 + count // 800, rng))
    buzz = np.diff(np.floor(np.cumsum(pitch_hz / RATE_HZ)), prepend=0) * np.sqrt(RATE_HZ / pitch_hz)
    hiss = rng.standard_normal(count)
    frequencies_hz = np.fft.rfftfreq(2048, 1 / RATE_HZ)
    tilt, pause_chance, start = rng.uniform(0, 1), rng.uniform(0.02, 0.2), 0
    audio = np.zeros(count + 2048)
    while start < count:
        length = int(rng.uniform(400, 1500))
        is_voiced = rng.random() < 0.78
        source = (buzz + 0.03 * hiss if is_voiced else hiss)[start : start + length]
        response = (1 + 1j * frequencies_hz / 500) ** -tilt
        for low_hz, high_hz in ((270, 800), (850, 2200), (2300, 3000))[0 if is_voiced else 1 :]:
            ratio = frequencies_hz / rng.uniform(low_hz, high_hz)
            response = response / (1 - ratio**2 + 1j * ratio * rng.uniform(80, 250) / high_hz)
        sound = scipy.fft.irfft(
            scipy.fft.rfft(source * np.hanning(source.size + 2)[1:-1] ** 0.5, 2048) * response
        )
        loudness = log_uniform(0.3, 1, rng) * (1 if is_voiced else 0.25)
        audio[start : start + 2048] += sound * loudness * np.sqrt(source.size / (sound @ sound + 1e-12))
        start += int(0.8 * length) + (int(log_uniform(300, 3000, rng)) if rng.random() < pause_chance else 0)
    return _band_limit(audio[:count], rng.uniform(150, 350), rng.uniform(2400, 3500))


def music(count: int, rng: Generator) -> Reals:
    """Decaying notes with their overtones, over a wash of noise."""
    frequencies_hz = np.fft.rfftfreq(count, 1 / RATE_HZ)
    slope = (1 + frequencies_hz / log_uniform(30, 1000, rng)) ** -rng.uniform(0.5, 1.3)
    audio = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(count)) * slope, count)
    audio *= log_uniform(0.1, 2, rng) / audio.std() * np.exp(0.4 * wander(count, 2 + count // 1000, rng))
    for start in rng.integers(-2000, count - 8, size=4 + count // 1200).clip(0):
        age_s = np.arange(min(4000, count - start), dtype=np.float32) / RATE_HZ
        partials_hz = log_uniform(40, 700, rng) * np.arange(1, 5, dtype=np.float32)[:, None]
        note = (rng.random((4, 1)) ** 2 * np.sin(2 * np.pi * partials_hz * age_s)).sum(axis=0)
        audio[start : start + age_s.size] += 2 * note * np.exp(-age_s * rng.uniform(5, 20))
    return _band_limit(audio, 25, 3500)


def sound(count: int, rng: Generator) -> Reals:
    """Speech or music within plus and minus 1, through a limiter as on the air."""
    audio = speech(count, rng) if rng.random() < 0.7 else music(count, rng)
    audio = np.tanh(audio / (audio.std() + 1e-12) / log_uniform(1, 5, rng))
    limited: Reals = audio / (np.abs(audio).max() + 1e-12)
    return limited


def stereo_multiplex(count: int, rng: Generator) -> Reals:
    """Broadcast FM's sum, pilot, difference and data channels, at 256 kS/s."""
    short = count // 8 + 64
    time, knots = np.arange(count), np.arange(short) * 8
    both, difference = (np.interp(time, knots, sound(short, rng)) for _ in range(2))
    pilot_rad = 2 * np.pi * 19 / 256 * time
    data = (
        np.sin(pilot_rad / 16) * rng.choice([-1, 1], count // 215 + 2)[(time * 19 / 256 / 16).astype(np.intp)]
    )
    side = rng.uniform(0, 0.4) * difference * np.sin(2 * pilot_rad) + 0.04 * data * np.sin(3 * pilot_rad)
    multiplex: Reals = rng.uniform(0.3, 0.8) * both + 0.09 * np.sin(pilot_rad) + side
    return multiplex


def video(count: int, rng: Generator) -> Reals:
    """Composite video within plus and minus 1, at about 1,270 samples a line."""
    line_samples = int(rng.uniform(700, 1800))
    lines = count // line_samples + 2
    picture = wander(line_samples, int(log_uniform(5, 200, rng)), rng)
    picture = (
        picture
        + np.cumsum(rng.normal(0, 0.1, (lines, line_samples // 16 + 1)), axis=0).repeat(16, axis=1)[
            :, :line_samples
        ]
    )
    picture = rng.uniform(0, 0.5) + rng.uniform(0.2, 0.6) * np.tanh(
        picture + rng.normal(0, rng.uniform(0, 0.3), picture.shape)
    )
    across = np.arange(line_samples) / line_samples
    picture[:, across < 0.17] = -0.45
    picture[:, (across > 0.025) & (across < 0.1)] = -1
    colour = np.where(across > 0.17, rng.uniform(0, 0.2), 0.2 * ((across > 0.11) & (across < 0.15)))
    time = np.arange(picture.size)
    composite = picture.ravel() + np.tile(colour, lines) * np.sin(2 * np.pi * 227.5 / line_samples * time)
    for cycles_per_line in (382, 413):  # sound subcarriers
        composite += rng.uniform(0, 0.08) * np.sin(2 * np.pi * cycles_per_line / line_samples * time)
    start = rng.integers(line_samples)
    smooth: Reals = gaussian_filter1d(composite[start : start + count], rng.uniform(0.4, 1.5))
    return smooth


def _band_limit(audio: Reals, low_hz: float, high_hz: float) -> Reals:
    gain = soft_passband(np.fft.rfftfreq(audio.size, 1 / RATE_HZ), low_hz, high_hz, low_hz)
    limited: Reals = scipy.fft.irfft(scipy.fft.rfft(audio) * gain, audio.size)
    return limited
