"""Tell QAM and APSK orders apart by how far all of a signal's symbols lie from the centre.

Magnitudes need no carrier recovery, and the detector knows the noise, which a single frame does not show.
The constants were fitted on signals from the `field` recipe.
"""

from functools import cache

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d
from scipy.special import i0e, logsumexp, xlogy

from modsense.detection.measurement import Detection
from modsense.detection.symbol_rate import symbol_rate
from modsense.dsp.clocks import sample_symbols
from modsense.dsp.constellations import CONSTELLATIONS, Points, apsk
from modsense.dsp.spectra import Reals, power_of

# APSK's rings vary with DVB-S2's code rate.
ALPHABETS: dict[str, list[Points]] = {
    **{name: [points] for name, points in CONSTELLATIONS.items() if name.endswith("QAM")},
    "16APSK": [apsk((4, 12), (1, outer), (0, 0)) for outer in (2.6, 2.85, 3.15)],
    "32APSK": [
        apsk((4, 12, 16), (1, *rings), (0, 0, 0))
        for rings in ((2.54, 4.33), (2.64, 4.64), (2.72, 4.87), (2.84, 5.27))
    ],
}
MOST_SAMPLES = 1 << 16
RADIUS_EDGES = np.linspace(0, 3, 61)
NOISE_SHARES = np.geomspace(0.01, 0.8, 220)  # of the symbols' power
NOISE_ERROR = 0.05  # of the detector's level
DISTORTION, DISTORTED_ODDS = 0.02, 0.25  # a path or an amplifier adds about this share, as if it were noise
WORST_FIT = 36  # half the deviance; the right alphabet stays under 30, unless it fades or pauses
LEAST_LIKELIHOOD = 0.005
TRUST = 0.5  # the network has seen the same magnitudes


def ring_likelihoods(detection: Detection, band_share: float) -> dict[str, float]:
    """Log likelihoods by modulation, on any common scale. Empty where no alphabet fits."""
    measured = _magnitudes(detection, band_share)
    if measured is None:
        return {}
    magnitudes, noise_share = measured
    counts = np.histogram(magnitudes.clip(max=RADIUS_EDGES[-1]), RADIUS_EDGES)[0]
    is_plausible = (0.85 * noise_share < NOISE_SHARES) & (1.5 * noise_share + 0.03 > NOISE_SHARES)
    fits = {name: _radius_table(name)[:, is_plausible] @ counts for name in ALPHABETS}
    if xlogy(counts, counts / counts.sum()).sum() - max(fit.max() for fit in fits.values()) > WORST_FIT:
        return {}
    surplus = NOISE_SHARES[is_plausible] - noise_share
    prior = np.exp(-((surplus / (NOISE_ERROR * noise_share)) ** 2) / 2)
    prior += DISTORTED_ODDS * (surplus > 0) / (1 + (surplus / DISTORTION) ** 2)
    totals = np.array([logsumexp(fit, b=prior / len(fit)) for fit in fits.values()])
    bounded = np.logaddexp(totals - logsumexp(totals), np.log(LEAST_LIKELIHOOD))
    return dict(zip(fits, TRUST * bounded, strict=True))


def _magnitudes(detection: Detection, band_share: float) -> tuple[Reals, float] | None:
    """Of symbols with unit power, and the share of that power that is noise."""
    baseband = detection.baseband[:MOST_SAMPLES]
    if (rate := symbol_rate(baseband, band_share, "qam", None)) is None:
        return None
    noise_density = detection.noise_density * detection.baseband_rate
    spectrum = scipy.fft.fft(baseband / np.sqrt(noise_density, dtype=np.float32), norm="ortho")
    rate_bins = round(rate * spectrum.size)
    level = uniform_filter1d(power_of(spectrum).astype(np.float64), rate_bins // 12 | 1, mode="wrap")
    pulse = np.maximum(level - 1, 0) * (np.abs(np.fft.fftfreq(spectrum.size)) < 0.8 * rate)
    if not pulse.any():
        return None
    # Matched to the pulse that the spectrum shows, then flattened so that symbols do not overlap.
    folded = pulse + np.roll(pulse, rate_bins) + np.roll(pulse, -rate_bins)
    gain = (np.sqrt(pulse) / np.maximum(folded, 0.05 * pulse.max())).astype(np.float32)
    powers = power_of(sample_symbols(scipy.fft.ifft(spectrum * gain, norm="ortho"), rate))
    noise_share = float(np.mean(gain**2) / powers.mean())
    is_in_table = NOISE_SHARES[0] < noise_share < 0.7
    return (np.sqrt(powers / powers.mean()), noise_share) if is_in_table else None


@cache
def _radius_table(name: str) -> Reals:
    """(alphabet, noise share, radius) log probabilities: each ring spreads as Rice's distribution."""
    radii, noise = (RADIUS_EDGES[1:] + RADIUS_EDGES[:-1]) / 2, NOISE_SHARES[:, None, None]
    tables = []
    for points in ALPHABETS[name]:
        sizes, counts = np.unique(np.abs(points).round(6), return_counts=True)
        rings = sizes[:, None] * np.sqrt(1 - noise)
        density = counts @ (radii * np.exp(-((radii - rings) ** 2) / noise) * i0e(2 * radii * rings / noise))
        tables.append(np.log(density / density.sum(axis=1, keepdims=True) + 1e-5))
    return np.array(tables)
