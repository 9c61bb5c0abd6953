"""Whole bands with many signals in them."""

import numpy as np
from numpy.random import Generator

from modsense.dsp.spectra import Iq
from modsense.modulations import FAMILY_OF, MODULATIONS
from modsense.synthesis.analog import fm_video
from modsense.synthesis.modulators import MODULATORS
from modsense.synthesis.scenes import Transmission, mix, place
from modsense.synthesis.waveform import log_uniform

DRONE_BAND_SAMPLES = 1 << 19
# Modulation, start and length as shares of the recording, centre and width as shares of the band, SNR in dB.
DRONE_BAND = (
    ("FM", 0.0, 1.0, -0.36, 0.16, 22),  # analogue video
    ("OFDM", 0.06, 0.3, 0.33, 0.2, 18),  # digital video
    ("OFDM", 0.62, 0.03, 0.35, 0.16, 20),  # an identification burst, as DroneID sends
    ("CSS", 0.3, 0.5, -0.2, 0.025, 14),  # LoRa control
    ("GFSK", 0.05, 0.06, -0.12, 0.03, 22),  # hopping control
    ("GFSK", 0.25, 0.06, -0.04, 0.03, 22),
    ("GFSK", 0.45, 0.06, -0.08, 0.03, 22),
    ("QPSK", 0.1, 0.35, 0.06, 0.04, 12),
    ("16QAM", 0.55, 0.4, 0.08, 0.06, 24),
    ("OOK", 0.7, 0.2, -0.07, 0.01, 22),
    ("CW", 0.4, 0.35, 0.17, 0.01, 15),
)


def drone_band(rng: Generator) -> tuple[Iq, list[Transmission]]:
    """Video and control links of drones, among other traffic."""
    transmissions = []
    for modulation, start, length, offset, width, snr_db in DRONE_BAND:
        modulator = fm_video if modulation == "FM" else MODULATORS[modulation]
        waveform = modulator(round(length * 100) * (DRONE_BAND_SAMPLES // 100), width, rng)
        start_sample = int(start * DRONE_BAND_SAMPLES)
        transmissions.append(
            place(
                modulation, waveform, start_sample=start_sample, offset=offset, snr_db=snr_db, snr_width=width
            )
        )
    return mix(transmissions, DRONE_BAND_SAMPLES, rng), transmissions


def busy_band(count: int, signal_count: int, rng: Generator) -> tuple[Iq, list[Transmission]]:
    """Random signals at 5 to 30 dB, each in a channel of its own; a third of them never stop."""
    transmissions = []
    for channel in range(signal_count):
        modulation = MODULATIONS[rng.integers(len(MODULATIONS))]
        width = rng.uniform(0.25, 0.5) / max(signal_count, 4)
        least_samples = (300 if FAMILY_OF[modulation] in ("ask", "psk", "qam", "fsk") else 1500) / width
        length = count if rng.random() < 1 / 3 else int(log_uniform(least_samples, 0.8 * count, rng))
        if modulation == "CW":
            length = min(length, int(0.8 * count))  # a faint one that never stops is taken for a spur
        transmissions.append(
            place(
                modulation,
                MODULATORS[modulation](length, width, rng),
                start_sample=int(rng.integers(count - length + 1)),
                offset=0.95 * ((channel + rng.uniform(0.4, 0.6)) / signal_count - 0.5),
                snr_db=rng.uniform(5, 30),
                snr_width=width,
            )
        )
    return mix(transmissions, count, rng), transmissions


def shared_area(
    transmission: Transmission, start_sample: int, sample_count: int, band: tuple[float, float]
) -> float:
    """The share of the smaller of a transmission and a box in time and frequency that lies in the other."""
    samples = min(transmission.stop_sample, start_sample + sample_count) - max(
        transmission.start_sample, start_sample
    )
    # A carrier has no width to speak of, so every band is widened by the detector's finest bin.
    (low, high), (other_low, other_high) = (np.add(each, (-5e-4, 5e-4)) for each in (transmission.band, band))
    width = min(high, other_high) - max(low, other_low)
    smaller = min(transmission.iq.size, sample_count) * min(high - low, other_high - other_low)
    return float(max(0, samples) * max(0, width) / smaller)
