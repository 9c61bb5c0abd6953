"""The receiver's constant offset, told apart from a carrier at the centre."""

import numpy as np

from modsense.dsp.spectra import Iq, median, power_of

PARTS = 64
PROBED_SAMPLES = 16_384
BLOCK_SAMPLES = 1024
LOUD_RISE = 10


def dc_offset(iq: Iq) -> complex:
    """The constant offset; 0 if what is at the centre turns, switches or is modulated, as a carrier is."""
    parts = iq[: iq.size // PARTS * PARTS].reshape(PARTS, -1)
    probes = parts[:, :: 1 + iq.size // PROBED_SAMPLES].copy()
    means = _row_means(parts)
    # A strong burst hides the offset, and shrinks it if it overloads the receiver.
    spreads = power_of(probes - means[:, None]).mean(axis=1)
    is_calm = spreads <= np.maximum(LOUD_RISE * np.sort(spreads)[PARTS // 6], 2 * power_of(means))
    means, probes = means[is_calm], probes[is_calm]
    offset = complex(median(means.real), median(means.imag))
    if abs(offset) <= 4 * median(np.abs(means - offset)):
        return 0
    if _is_modulated(means, offset) or _is_modulated(probes, offset):
        return 0
    return offset


def _row_means(rows: Iq) -> Iq:
    """Several times faster than `mean`. BLAS would start threads of its own for longer products."""
    if rows.shape[1] % BLOCK_SAMPLES:
        return np.asarray(rows.mean(axis=1))
    blocks = rows.reshape(len(rows), -1, BLOCK_SAMPLES)
    return np.asarray(np.vecdot(np.full(BLOCK_SAMPLES, 1 / rows.shape[1], np.complex64), blocks).sum(axis=1))


def _is_modulated(iq: Iq, offset: complex) -> bool:
    """Amplitude modulation moves a carrier along its own direction; nothing else favours that one."""
    change = iq.astype(np.complex128) / offset - 1
    power = power_of(change).mean()
    return bool(0.01 < power < 2 and np.mean(change**2).real > 0.6 * power)
