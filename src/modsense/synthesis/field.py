"""Random short recordings as they are made in the field: any signal, any path, any receiver."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.spectra import Iq
from modsense.modulations import FAMILY_OF, MODULATIONS
from modsense.synthesis.channel import propagate
from modsense.synthesis.modulators import MODULATORS
from modsense.synthesis.receiver import receive, swell
from modsense.synthesis.scenes import Transmission, mix, place
from modsense.synthesis.transmitter import in_packets, transmit
from modsense.synthesis.waveform import Waveform, log_uniform

LONGEST_SAMPLES = 70_000
EMPTY_CHANCE = 0.14
SWELL_CHANCE = 0.6  # of the empty ones
CLEAN_CHANCE = 0.35
NOISELESS_CHANCE = 0.07  # of the clean ones, as a simulator makes them
NEIGHBOUR_CHANCE = 0.07
COLLISION_CHANCE = 0.03
PACKETS_CHANCE = 0.15
# Modulations that come in many forms are drawn more often.
WEIGHTS = {
    "OOK": 4.0,
    "2FSK": 2.0,
    "OFDM": 2.5,
    "FM": 2.0,
    "4FSK": 1.5,
    "BPSK": 1.5,
    "QPSK": 1.5,
    "16QAM": 1.3,
}
# The range of duration times bandwidth, which for a keyed signal is about its number of symbols.
CYCLES = {
    "am": (800, 14_000),
    "ssb": (600, 10_000),
    "fm": (1500, 30_000),
    "chirp": (400, 20_000),
    "ofdm": (500, 20_000),
}
KEYED_CYCLES = (100, 7000)
CONSTANT_ENVELOPE = ("fsk", "chirp", "fm", "carrier")


def field_scene(rng: Generator) -> tuple[Iq, list[Transmission]]:
    """A recording with no signal, one, or one and another beside or on top of it."""
    if rng.random() < EMPTY_CHANCE:
        centre, width = rng.uniform(-0.2, 0.2), log_uniform(0.02, 0.6, rng)
        iq = mix([], scipy.fft.next_fast_len(int(log_uniform(4000, LONGEST_SAMPLES, rng))), rng)
        if rng.random() < SWELL_CHANCE:
            iq += sum(swell(iq.size, rng) for _ in range(rng.integers(1, 4)))
        return receive(iq, (centre - width / 2, centre + width / 2), rng, overdrive_chance=0), []

    modulation = _draw_modulation(rng)
    count, width = _draw_size(modulation, rng)
    is_clean = rng.random() < CLEAN_CHANCE
    total = (
        count if rng.random() < 0.25 else scipy.fft.next_fast_len(int(count * rng.uniform(1.1, 2.2)) + 500)
    )
    reach = max(0.0, 0.5 - 0.6 * width) if rng.random() < 0.95 or width > 0.3 else 0.5
    offset = rng.uniform(-reach, reach) * (1 if rng.random() < 0.75 else log_uniform(1e-3, 0.3, rng))
    snr_db = rng.uniform(2, 22) if rng.random() < 0.6 else rng.uniform(12, 42)
    if modulation == "OOK" and width < 0.05 and rng.random() < 0.5:
        snr_db = rng.uniform(20, 48)  # remote controls and sensors are mostly recorded from close by
    if is_clean and rng.random() < NOISELESS_CHANCE:
        snr_db = rng.uniform(40, 80)
    start = int(rng.integers(total - count + 1))
    waveform = _draw_waveform(modulation, count, width, is_clean, rng)
    transmissions = [
        place(modulation, waveform, start_sample=start, offset=offset, snr_db=snr_db, snr_width=min(width, 1))
    ]
    if width < 0.25 and rng.random() < NEIGHBOUR_CHANCE:
        beside = offset + width * rng.uniform(1.3, 3) * rng.choice([-1, 1])
        transmissions.append(_draw_other(0, total, beside, width, rng.uniform(5, 35), rng))
    elif width < 0.6 and snr_db > 10 and rng.random() < COLLISION_CHANCE:
        on_top = offset + width * rng.uniform(-0.25, 0.25)
        transmissions.append(
            _draw_other(start, count, on_top, width * rng.uniform(0.6, 1.2), snr_db + rng.uniform(-3, 3), rng)
        )
    iq = mix(transmissions, total, rng)
    if not is_clean:
        is_rugged = modulation == "OOK" or FAMILY_OF[modulation] in CONSTANT_ENVELOPE
        band = (offset - width / 2, offset + width / 2)
        iq = receive(iq, band, rng, overdrive_chance=0.4 if is_rugged else 0.04)
    return iq, transmissions


def _draw_other(
    start: int, count: int, offset: float, width: float, snr_db: float, rng: Generator
) -> Transmission:
    modulation = _draw_modulation(rng)
    waveform = MODULATORS[modulation](count, width, rng)
    return place(modulation, waveform, start_sample=start, offset=offset, snr_db=snr_db, snr_width=width)


def _draw_modulation(rng: Generator) -> str:
    weights = np.array([WEIGHTS.get(name, 1.0) for name in MODULATIONS])
    return MODULATIONS[rng.choice(len(weights), p=weights / weights.sum())]


def _draw_size(modulation: str, rng: Generator) -> tuple[int, float]:
    """A length in samples, and a bandwidth in cycles per sample."""
    fewest, most = CYCLES.get(FAMILY_OF[modulation], KEYED_CYCLES)
    cycles = log_uniform(fewest if rng.random() < 0.55 else most / 5, most, rng)
    if modulation == "OOK" and rng.random() < 0.4:
        cycles = log_uniform(50, 600, rng)  # most are a few dozen slow pulses
    if (
        modulation in ("OFDM", "FM", "OOK")
        and rng.random() < {"OFDM": 0.45, "FM": 0.15, "OOK": 0.08}[modulation]
    ):
        width = rng.uniform(0.6, 1.25)  # fills the band, or is cut off by it
    else:
        width = log_uniform(cycles / LONGEST_SAMPLES, 0.8 if rng.random() < 0.3 else 0.45, rng)
    return scipy.fft.next_fast_len(max(600, int(cycles / width))), width


def _draw_waveform(modulation: str, count: int, width: float, is_clean: bool, rng: Generator) -> Waveform:
    waveform = MODULATORS[modulation](count, width, rng)
    if is_clean:
        return waveform
    if FAMILY_OF[modulation] in ("psk", "qam", "fsk", "ofdm") and rng.random() < PACKETS_CHANCE:
        waveform = Waveform(in_packets(waveform.iq, width, rng), waveform.symbol_rate)
    is_cheap = modulation == "OOK" or (modulation == "2FSK" and rng.random() < 0.15)
    # A carrier's faults are small beside the channel that it is heard in.
    fault_width = (
        width / 20 if modulation == "CW" else width / 4 if is_cheap and modulation != "OOK" else width
    )
    iq = transmit(waveform.iq, fault_width, rng, is_cheap=is_cheap)
    return Waveform(propagate(iq, fault_width if modulation == "CW" else width, rng), waveform.symbol_rate)
