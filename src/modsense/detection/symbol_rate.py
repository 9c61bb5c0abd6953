"""The symbol rate of an isolated signal, from the spectral line that its keying leaves."""

import numpy as np
import scipy.fft
from scipy.ndimage import median_filter, uniform_filter1d

from modsense.dsp.spectra import Iq, Reals, median, power_of

FEWEST_SAMPLES = 64
# In symbol rates. Slower lines come from the framing of the data.
WIDEST_FSK = {"MSK": 3, "GMSK": 3, "GFSK": 10, "4FSK": 16, "8FSK": 40}
LEAST_PROMINENCE = 18  # noise in ten thousand bins passes this about once in ten thousand signals


def symbol_rate(baseband: Iq, band_share: float, family: str | None, modulation: str | None) -> float | None:
    """Symbols per sample, or None. `baseband` fills `band_share` of its band."""
    if baseband.size < FEWEST_SAMPLES or not baseband.any():
        return None
    if family == "fsk":
        rate = _fsk_rate(baseband, band_share, band_share / WIDEST_FSK.get(modulation or "", 200))
        # Minimum-shift keying is offset keying at half the rate, whose lines outlast more noise.
        if rate is None and modulation in ("MSK", "GMSK") and (half := _offset_rate(baseband, band_share)):
            return 2 * half
        return rate
    if modulation == "OQPSK":
        return _offset_rate(baseband, band_share)
    if family in ("psk", "qam") or modulation == "PAM4":
        return _linear_rate(baseband, band_share)
    return None


def _linear_rate(baseband: Iq, band_share: float) -> float | None:
    """The envelope dips between symbols. Only the roll-off carries that rhythm, so it is lifted first."""
    spectrum = scipy.fft.fft(baseband, scipy.fft.next_fast_len(baseband.size))
    density = uniform_filter1d(
        power_of(spectrum).astype(np.float64), max(3, spectrum.size // 40), mode="wrap"
    )
    distance = np.abs(np.fft.fftfreq(spectrum.size)) / band_share
    noise = max(density[distance < 0.65].min(), 0.01 * density.max())
    gain = (
        np.sqrt(np.maximum(density - 0.7 * noise, 0))
        / np.maximum(density, noise)
        * np.minimum(1, 3 * distance)
    )
    frequencies, prominence = _lines(power_of(scipy.fft.ifft(spectrum * gain)[: baseband.size]))
    # Shaped pulses put the line near the band's width, where there are fewer bins to mislead.
    rate = _strongest(frequencies, prominence, 0.25 * band_share, 1.1 * band_share)
    return rate or _strongest(
        frequencies, prominence, 0.6 * band_share, 1.05 * band_share, least=6 + np.log(baseband.size)
    )


def _offset_rate(baseband: Iq, band_share: float) -> float | None:
    """Staggered I and Q leave no dip, but the square has a line at each side, a symbol rate away."""
    frequencies, prominence = _lines(baseband**2)
    above = _strongest(frequencies, prominence, 0.2 * band_share, 1.2 * band_share)
    below = _strongest(frequencies, prominence, -1.2 * band_share, -0.2 * band_share)
    return None if above is None or below is None else (above - below) / 2


def _fsk_rate(baseband: Iq, band_share: float, slowest: float) -> float | None:
    """The frequency changes only between symbols. Slower keying stands out after more smoothing."""
    steps = baseband[1:] * baseband[:-1].conj()
    best, best_prominence = None, float(LEAST_PROMINENCE)
    for lag in (1, 2, 4, 8, 16, 32, 64):
        if steps.size < 24 * lag:
            break
        lowest, highest = max(slowest, 0.04 / lag, 16 / steps.size), min(1.45 * band_share, 0.5 / lag**0.8)
        if lowest >= highest:
            break
        stride = max(1, lag // 4)  # smoothing leaves nothing that the skipped samples would add
        smooth, reach = uniform_filter1d(steps, lag)[::stride], lag // stride
        frequency = np.angle(smooth) * np.minimum(1, np.abs(smooth) / np.abs(smooth).mean())
        frequency -= frequency.mean()
        for trace in (np.abs(frequency[reach:] - frequency[:-reach]), np.abs(frequency)):
            frequencies, prominence = _lines(trace)
            frequencies = frequencies / stride
            rate = _strongest(frequencies, prominence, lowest, highest)
            if rate is not None and (height := _height(frequencies, prominence, rate)) > best_prominence:
                is_harmonic = best and abs(rate / best - round(rate / best)) < 0.01 and rate > 1.5 * best
                if not (is_harmonic and height < 2 * best_prominence):
                    best, best_prominence = _fundamental(frequencies, prominence, rate), height
    return best


def _lines(trace: np.ndarray) -> tuple[Reals, Reals]:
    """Frequencies in rising order, and the power at each as a multiple of the level around it."""
    size = scipy.fft.next_fast_len(2 * trace.size, real=True)
    if np.iscomplexobj(trace):
        frequencies = np.fft.fftshift(np.fft.fftfreq(size))
        power = np.fft.fftshift(power_of(scipy.fft.fft(trace, size)))
    else:
        frequencies, power = np.fft.rfftfreq(size), power_of(scipy.fft.rfft(trace - trace.mean(), size))
    pooled = max(4, power.size // 512)
    pools = power[: power.size // pooled * pooled].reshape(-1, pooled)
    coarse = median_filter(np.einsum("pb->p", pools) / pooled, 17, mode="mirror")
    level = np.interp(np.arange(power.size), (np.arange(coarse.size) + 0.5) * pooled, coarse)
    # The floor keeps the stop band, where there is next to nothing, from making lines of it.
    return frequencies, power / (level + 0.02 * median(coarse[coarse > 0.01 * coarse.mean()]) + 1e-37)


def _strongest(
    frequencies: Reals, prominence: Reals, lowest: float, highest: float, least: float = LEAST_PROMINENCE
) -> float | None:
    first, last = np.searchsorted(frequencies, [lowest, highest])
    if last <= first or prominence[first:last].max() < least:
        return None
    return float(frequencies[first + prominence[first:last].argmax()])


def _height(frequencies: Reals, prominence: Reals, frequency: float) -> float:
    index = int(np.searchsorted(frequencies, frequency))
    return float(prominence[max(0, index - 2) : index + 2].max())


def _fundamental(frequencies: Reals, prominence: Reals, rate: float) -> float:
    """Sharp transitions make harmonics of the symbol rate about as prominent as the rate itself."""
    least = max(LEAST_PROMINENCE, 0.5 * _height(frequencies, prominence, rate))
    return next((rate / n for n in (5, 4, 3, 2) if _height(frequencies, prominence, rate / n) > least), rate)
