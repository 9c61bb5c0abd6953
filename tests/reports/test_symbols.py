import numpy as np
import pytest

from modsense.modulations import FAMILIES
from modsense.reports.symbols import CARRIER_RECOVERY, recover_symbols

RATE = 1 / 4.37
SNR_DB = 30


def ring(count, radius=1.0, turn=0.5):
    return radius * np.exp(2j * np.pi * (np.arange(count) + turn) / count)


def grid(side, corner=0):
    levels = np.arange(1 - side, side, 2)
    points = (levels[:, None] + 1j * levels).ravel()
    return points[np.minimum(abs(points.real), abs(points.imag)) < side - 2 * corner]


POINTS = {
    "BPSK": ring(2, turn=0),
    "QPSK": ring(4),
    "OQPSK": ring(4),
    "PI4DQPSK": ring(8, turn=0),
    "8PSK": ring(8),
    "16PSK": ring(16),
    "16QAM": grid(4),
    "32QAM": grid(6, 1),
    "64QAM": grid(8),
    "16APSK": np.concatenate([ring(4), ring(12, 2.7)]),
}


def unit(points):
    return points / np.sqrt(np.mean(np.abs(points) ** 2))


def transmit(name, count=2000, roll_off=0.35):
    """Root-raised-cosine pulses from their formula in time, off tune, with Es/N0 of SNR_DB."""
    rng = np.random.default_rng(1)
    symbols = rng.choice(unit(POINTS[name]), count)
    if name == "PI4DQPSK":
        symbols = np.cumprod(rng.choice(ring(4), count))
    time = np.arange(int(count / RATE)) * RATE + 0.3137
    near = time.astype(int)[:, None] + np.arange(-10, 11)

    def shaped(values, delay):
        t = time[:, None] - near - delay
        top = np.sin(np.pi * t * (1 - roll_off)) + 4 * roll_off * t * np.cos(np.pi * t * (1 + roll_off))
        return (values[near % count] * top / (np.pi * t * (1 - (4 * roll_off * t) ** 2))).sum(axis=1)

    iq = shaped(symbols.real, 0) + 1j * shaped(symbols.imag, 0.5 if name == "OQPSK" else 0)
    noise = rng.normal(size=(time.size, 2)) @ [1, 1j] * np.sqrt(10 ** (-SNR_DB / 10) / RATE / 2)
    return ((iq + noise) * np.exp(2j * np.pi * (0.011 * time + 0.1))).astype(np.complex64)


def error_db(symbols, name):
    return 10 * np.log10(np.mean(np.abs(symbols[:, None] - unit(POINTS[name])).min(axis=1) ** 2))


def test_every_psk_and_qam_can_be_recovered():
    assert set(CARRIER_RECOVERY) == {*FAMILIES["psk"], *FAMILIES["qam"]}


@pytest.mark.parametrize("name", POINTS)
def test_the_scatter_is_close_to_that_of_an_ideal_receiver(name):
    symbols = recover_symbols(transmit(name), 1.003 * RATE, name)
    assert symbols.size > 1900
    # A twelfth power cannot tell turns of 30 degrees apart, which leave APSK's inner ring askew.
    scatter_db = min(error_db(symbols * turn, name) for turn in ring(12 if name == "16APSK" else 1, turn=0))
    # QAM's own data disturb a fourth-power estimate of its phase, and a cross has no corners to go by.
    allowance_db = {"16QAM": 5, "64QAM": 5, "32QAM": 8}.get(name, 1.5)
    assert -SNR_DB - 0.5 < scatter_db < -SNR_DB + allowance_db


@pytest.mark.parametrize(("sent", "label"), [("QPSK", "PI4DQPSK"), ("PI4DQPSK", "QPSK"), ("QPSK", "16QAM")])
def test_a_wrong_label_does_not_change_what_is_seen(sent, label):
    symbols = recover_symbols(transmit(sent), RATE, label)
    assert error_db(symbols, sent) < -25
    assert len(set(np.rint(np.angle(symbols) * 4 / np.pi) % 8)) == len(POINTS[sent])


def test_noise_does_not_gather_into_clusters(Air):
    symbols = recover_symbols(Air(40_000).iq, RATE, "BPSK")
    assert abs(np.mean(np.exp(2j * np.angle(symbols)))) < 4 / np.sqrt(symbols.size)


def test_pauses_are_left_out():
    iq = transmit("QPSK")
    iq[3000:6000] = 0
    assert np.mean(np.abs(recover_symbols(iq, RATE, "QPSK")) < 0.5) < 0.01


def test_a_few_symbols_are_no_constellation():
    assert recover_symbols(transmit("QPSK", count=20), RATE, "QPSK") is None
