"""Voice channels as a wide receiver hears them: a few bins across, with pauses longer than a window."""

import numpy as np
import pytest
from scipy.signal import hilbert, resample_poly

import modsense
from modsense.synthesis.programmes import RATE_HZ, speech

OVERSAMPLING = 2_400_000 // RATE_HZ


def talk(rng, *seconds):
    """Speech and silence in turn, through a limiter."""
    parts = [speech(int(each * RATE_HZ), rng) * (1 - index % 2) for index, each in enumerate(seconds)]
    return np.tanh(np.concatenate(parts) / (3 * parts[0].std()))


def heard(Air, baseband, power_db):
    signal = resample_poly(baseband, OVERSAMPLING, 1)
    air = Air(signal.size + 200_000).add(signal, start=100_000, offset=0.2137, power_db=power_db)
    return modsense.classify(air.iq), signal.size


# At -9 dB a bare carrier is faint enough to be taken for a spur.
@pytest.mark.parametrize("power_db", [-9, 10])
def test_am_is_one_signal_through_its_silences(Air, power_db):
    (signal,), count = heard(Air, 1 + 0.8 * talk(np.random.default_rng(0), 0.8, 1.1, 0.6), power_db)
    assert (signal.modulation, signal.sample_count) == ("AM", pytest.approx(count, rel=0.01))
    assert signal.power_dbfs == pytest.approx(power_db, abs=0.5)


def test_ssb_is_one_signal_through_a_pause(Air):
    (signal,), count = heard(Air, hilbert(talk(np.random.default_rng(0), 0.7, 0.4, 0.7)), 0)
    assert (signal.modulation, signal.sample_count) == ("SSB", pytest.approx(count, rel=0.02))


def test_a_spur_does_not_prolong_a_transmission_on_its_frequency(Air):
    voice = resample_poly(1 + 0.8 * talk(np.random.default_rng(0), 0.6), OVERSAMPLING, 1)
    air = Air(4_000_000).add(voice, start=100_000, offset=0.2, power_db=10)
    signals = modsense.classify(air.add(np.ones(air.iq.size), offset=0.2, power_db=-12).iq)
    main = max(signals, key=lambda each: each.power_dbfs)
    assert main.sample_count == pytest.approx(voice.size, rel=0.01)
