"""The symbols of a PSK or QAM signal, after blind timing and carrier recovery.

No symbol is decided or pulled towards an ideal point, so a wrong label gives a blur, not a false proof.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from modsense.dsp.clocks import RATE_TOLERANCE, clock_instants, find_line, interpolate, sample_symbols
from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Iq, power_of, tone

FEWEST_SYMBOLS = 24
PAUSE_SYMBOLS = 17
PAUSE_LEVEL = 0.2
ROLL_OFFS = (0.2, 0.35, 0.5, 0.8)
# The power that strips the modulation, and how many symbols it takes to average what is left of the data.
CARRIER_RECOVERY = {
    "BPSK": (2, 33),
    "QPSK": (4, 65),
    "OQPSK": (4, 65),
    "PI4DQPSK": (4, 65),
    "8PSK": (8, 129),
    "16PSK": (16, 257),
    "16QAM": (4, 257),
    "32QAM": (4, 4097),
    "64QAM": (4, 1025),
    "128QAM": (4, 4097),
    "256QAM": (4, 2049),
    "16APSK": (12, 257),
    "32APSK": (16, 1025),
}


def recover_symbols(iq: Iq, symbol_rate: float, modulation: str) -> Iq | None:
    """Symbols of unit power, less those in pauses, or None if too few. `symbol_rate` is per sample."""
    if iq.size * symbol_rate < FEWEST_SYMBOLS or not iq.any():
        return None
    iq = _unit_power(iq / np.abs(iq).max())
    distance = np.abs(np.fft.fftfreq(iq.size)) / symbol_rate
    spectrum = scipy.fft.fft(iq)
    # The pulse is unknown. The filter that suits it leaves the steadiest magnitudes; that may be none.
    filtered = [
        scipy.fft.ifft(spectrum * np.sqrt(soft_passband(distance, 0, (1 - roll_off) / 2, roll_off)))
        for roll_off in ROLL_OFFS
    ]
    sample = _sample_staggered if modulation == "OQPSK" else sample_symbols
    trials = [_unit_power(sample(each, symbol_rate)) for each in (iq, *filtered)]
    symbols = min(trials, key=lambda trial: float(np.mean(power_of(trial) ** 2)))
    level = uniform_filter1d(power_of(symbols), PAUSE_SYMBOLS)
    return _unit_power(_derotate(symbols, modulation)[level > PAUSE_LEVEL * np.percentile(level, 90)])


def _sample_staggered(iq: Iq, symbol_rate: float) -> Iq:
    """The square has a line a symbol rate to each side of twice the carrier; the two give both clocks."""
    above, above_turns = find_line(iq**2, symbol_rate, 0.2 * symbol_rate)
    below, below_turns = find_line(iq**2, above - 2 * symbol_rate, 2 * RATE_TOLERANCE * symbol_rate)
    still = iq * tone(-((above + below) * np.arange(iq.size) + above_turns + below_turns) / 4)
    rate = (above - below) / 2
    instants = clock_instants(iq.size, rate, (above_turns - below_turns) / 2)
    symbols: Iq = interpolate(still, instants).real + 1j * interpolate(still, instants + 0.5 / rate).imag
    return symbols


def _derotate(symbols: Iq, modulation: str) -> Iq:
    order, window = CARRIER_RECOVERY[modulation]
    stripped = np.abs(symbols) ** min(order, 4) * np.exp(1j * order * np.angle(symbols))
    frequency = find_line(stripped, 0, 0.5)[0]
    stripped = stripped * tone(-frequency * np.arange(symbols.size))
    # Steps of an eighth of a turn belong to pi/4-DQPSK, not to the carrier. The line tells, not the label.
    if modulation in ("QPSK", "PI4DQPSK") and abs(frequency) > 0.25:
        frequency -= np.copysign(0.5, frequency)
    ramp = frequency * np.arange(symbols.size)
    # A symbol has no say in its own phase, or even noise would gather into clusters.
    neighbours = window * uniform_filter1d(stripped, window, mode="constant") - stripped
    upright_turns = 0 if order == 2 else 0.5
    turns = ramp + np.unwrap(np.angle(neighbours)) / (2 * np.pi) - upright_turns
    return symbols * tone(-turns / order)


def _unit_power(iq: Iq) -> Iq:
    scaled: Iq = iq / np.sqrt(power_of(iq).mean())
    return scaled
