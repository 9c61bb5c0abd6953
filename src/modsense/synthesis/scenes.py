"""Transmissions placed in time and frequency over noise, with the truth about each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.spectra import Iq, power_edges, power_of
from modsense.synthesis.channel import offset_frequency
from modsense.synthesis.waveform import Waveform, white_noise


@dataclass(frozen=True)
class Transmission:
    """A signal as it reaches the receiver, where the noise has a power of 1 over the whole band."""

    modulation: str
    iq: Iq
    start_sample: int
    band: tuple[float, float]  # holds 99% of its power, in cycles per sample
    snr_db: float  # within `band`
    symbol_rate: float | None  # symbols per sample

    @property
    def stop_sample(self) -> int:
        return self.start_sample + self.iq.size


def place(
    modulation: str,
    waveform: Waveform,
    *,
    start_sample: int,
    offset: float,
    snr_db: float,
    snr_width: float | None = None,
) -> Transmission:
    """Put a waveform `offset` cycles per sample from the centre.

    `snr_db` is over the band that holds 99% of its power, or over `snr_width` where that is given: a
    carrier has next to no band of its own.
    """
    count = waveform.iq.size
    spectrum = power_of(scipy.fft.fft(waveform.iq, norm="forward"))
    low, high = ((edge - 0.5 - count // 2) / count for edge in power_edges(np.fft.fftshift(spectrum), 0.99))
    power = 10 ** (snr_db / 10) * (snr_width or high - low)
    iq = offset_frequency(waveform.iq, offset) * np.float32(np.sqrt(power / spectrum.sum()))
    in_band_snr_db = float(10 * np.log10(power / (high - low)))
    return Transmission(
        modulation, iq, start_sample, (offset + low, offset + high), in_band_snr_db, waveform.symbol_rate
    )


def mix(transmissions: Sequence[Transmission], count: int, rng: Generator) -> Iq:
    """`count` samples of white noise of power 1, with the transmissions added."""
    iq = white_noise(count, rng)
    for transmission in transmissions:
        iq[transmission.start_sample : transmission.stop_sample] += transmission.iq
    return iq
