"""The analytic signal of real samples, with random access."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

_MARGIN_SAMPLES = 1024
_FFT_SAMPLES = 16384
_BLOCK_SAMPLES = _FFT_SAMPLES - 2 * _MARGIN_SAMPLES


@cache
def _hilbert_response() -> NDArray[np.complex64]:
    """A Kaiser-windowed Hilbert transformer, centred on sample 0."""
    lags = np.arange(-_MARGIN_SAMPLES, _MARGIN_SAMPLES + 1)
    odd = lags % 2 == 1
    taps = np.zeros(_FFT_SAMPLES)
    taps[lags[odd]] = 2 / (np.pi * lags[odd]) * np.kaiser(lags.size, 9.0)[odd]
    return np.fft.rfft(taps).astype(np.complex64)


def read_analytic(
    read_real: Callable[[int, int], NDArray[np.float32]], total_samples: int, start_sample: int, count: int
) -> NDArray[np.complex64]:
    """x + j Hilbert(x) for `count` samples of the x that `read_real(start, count)` gives.

    The filter runs over blocks at fixed places, so a sample has the same value however it is asked for.
    """
    skipped = start_sample % _BLOCK_SAMPLES
    block_count = -(-(skipped + count) // _BLOCK_SAMPLES)
    real = np.zeros(block_count * _BLOCK_SAMPLES + 2 * _MARGIN_SAMPLES, np.float32)
    origin = start_sample - skipped - _MARGIN_SAMPLES
    first, stop = max(origin, 0), min(origin + real.size, total_samples)
    real[first - origin : stop - origin] = read_real(first, stop - first)

    iq = np.empty(block_count * _BLOCK_SAMPLES, np.complex64)
    iq.real = real[_MARGIN_SAMPLES:-_MARGIN_SAMPLES]
    for at in range(0, iq.size, _BLOCK_SAMPLES):
        quadrature = np.fft.irfft(np.fft.rfft(real[at : at + _FFT_SAMPLES]) * _hilbert_response())
        iq.imag[at : at + _BLOCK_SAMPLES] = quadrature[_MARGIN_SAMPLES:-_MARGIN_SAMPLES]
    return iq[skipped : skipped + count]
