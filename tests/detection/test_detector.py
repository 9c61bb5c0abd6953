"""What the detector finds and measures, before any model has a say."""

import numpy as np
import pytest

from modsense.detection.detector import detect
from modsense.detection.symbol_rate import symbol_rate

SHARE = 0.4


def find(iq):
    """Without the last resort, which offers the whole band to the model."""
    return [each for each in detect(iq.astype(np.complex64), SHARE) if each.band[1] - each.band[0] < 0.9]


def centre(detection):
    return sum(detection.band) / 2


@pytest.mark.parametrize("count", [200, 5000, 100_000, 1 << 20])
def test_white_noise_holds_nothing(Air, count):
    assert find(Air(count).iq) == []


@pytest.mark.parametrize("snr_db", [5, 15, 35])
def test_a_burst_is_boxed_and_measured(Air, snr_db):
    air = Air(100_000)
    burst = air.qpsk(40_000, 10)
    share = np.cumsum(np.fft.fftshift(np.abs(np.fft.fft(burst)) ** 2))
    width = np.ptp(np.searchsorted(share / share[-1], [0.005, 0.995])) / burst.size
    power_db = snr_db + 10 * np.log10(width)
    (found,) = find(air.add(burst, start=30_000, offset=-0.21, power_db=power_db).iq)
    assert (found.start_sample, found.stop_sample) == pytest.approx((30_000, 70_000), abs=100)
    assert centre(found) == pytest.approx(-0.21, abs=0.03 * width)
    assert found.band[1] - found.band[0] == pytest.approx(width, rel=0.07)
    assert 10 * np.log10(found.power) == pytest.approx(power_db, abs=0.3)
    assert found.noise_density == pytest.approx(1, rel=0.1)


def test_an_isolated_signal_is_centred_and_fills_its_share(Air):
    air = Air(100_000)
    (found,) = find(air.add(air.qpsk(60_000, 40), start=9000, offset=0.3, power_db=15).iq)
    share = np.cumsum(np.fft.fftshift(np.abs(np.fft.fft(found.baseband)) ** 2))
    edges = np.searchsorted(share / share[-1], [0.005, 0.995]) / share.size - 0.5
    assert edges == pytest.approx([-SHARE / 2, SHARE / 2], abs=0.025)


ONE_TRANSMISSION = {
    "pulse train": lambda air: air.pulses(150_000, 120),
    "wide fsk": lambda air: air.fsk(150_000, 250, 40),
    "slow sweep": lambda air: air.lora(150_000, 1024, 16),
    "drifting carrier": lambda air: np.exp(2j * np.pi * 1e-7 * np.arange(150_000) ** 2),
}


@pytest.mark.parametrize("kind", ONE_TRANSMISSION)
def test_one_transmission_is_one_detection(Air, kind):
    air = Air(250_000)
    signal = ONE_TRANSMISSION[kind](air)
    (found,) = find(air.add(signal, start=40_000, offset=0.1, power_db=8).iq)
    assert (found.start_sample, found.sample_count) == pytest.approx((40_000, signal.size), abs=1500)


@pytest.mark.parametrize("count", [120_000, 200_000])
def test_neighbours_30_db_apart_are_two(Air, count):
    air, start = Air(200_000), (200_000 - count) // 2
    air.add(air.qpsk(count, 20), start=start, offset=0.1, power_db=30)
    air.add(air.qpsk(count, 20), start=start, offset=0.18, power_db=0)
    assert sorted(map(centre, find(air.iq))) == pytest.approx([0.1, 0.18], abs=0.004)


def test_two_transmitters_that_take_turns_are_two(Air):
    air = Air(200_000)
    air.add(air.qpsk(50_000, 10), start=20_000, offset=0.1, power_db=5)
    air.add(air.fsk(50_000, 20, 1), start=75_000, offset=0.1, power_db=5)
    assert [each.start_sample for each in find(air.iq)] == pytest.approx([20_000, 75_000], abs=100)


def test_each_hop_is_found(Air):
    air, offsets = Air(200_000), [-0.3, 0.1, -0.1, 0.2, 0.15, -0.3, 0.3, 0.1]
    for hop, offset in enumerate(offsets):
        air.add(air.fsk(20_000, 40, 1), start=10_000 + 22_000 * hop, offset=offset, power_db=3)
    assert list(map(centre, find(air.iq))) == pytest.approx(offsets, abs=0.005)


def test_a_signal_at_the_centre_outlives_the_removal_of_dc(Air):
    air = Air(100_000)
    (found,) = find(air.add(air.qpsk(100_000, 20)).iq + 5)
    assert centre(found) == pytest.approx(0, abs=0.002)
    assert found.power == pytest.approx(1, rel=0.1)


def test_a_signal_may_wrap_round_the_band_edge(Air):
    air = Air(100_000)
    (found,) = find(air.add(air.qpsk(50_000, 10), start=20_000, offset=0.49, power_db=5).iq)
    assert found.band == pytest.approx((0.435, 0.545), abs=0.01)


def test_a_signal_far_narrower_than_a_bin_is_resolved(Air):
    air = Air(1 << 20)
    (found,) = find(air.add(air.qpsk(1 << 20, 20_000), offset=0.2, power_db=-18).iq)
    assert found.band[1] - found.band[0] == pytest.approx(1.1 / 20_000, rel=0.3)


@pytest.mark.parametrize(
    ("family", "samples_per_symbol", "index"), [("psk", 7, 0), ("fsk", 12, 0.5), ("fsk", 200, 20)]
)
def test_symbol_rate(Air, family, samples_per_symbol, index):
    air = Air(100_000)
    signal = air.fsk(60_000, samples_per_symbol, index) if index else air.qpsk(60_000, samples_per_symbol)
    (found,) = find(air.add(signal, start=20_000, offset=0.1, power_db=5).iq)
    rate = symbol_rate(found.baseband, SHARE, family, None) * found.baseband_rate
    assert rate == pytest.approx(1 / samples_per_symbol, rel=0.002)


@pytest.mark.parametrize("family", ["psk", "fsk"])
def test_noise_has_no_symbol_rate(Air, family):
    assert symbol_rate(Air(8000).iq, SHARE, family, None) is None


def test_carriers_in_evenly_spaced_channels_are_not_each_other_s_sidebands(Air):
    air, offsets = Air(1 << 19), [0.1, 0.15004, 0.19997]
    for offset, power_db in zip(offsets, (5, 12, 5), strict=True):
        air.add(np.ones(air.iq.size), offset=offset, power_db=power_db)
    assert sorted(map(centre, find(air.iq))) == pytest.approx(offsets, abs=1e-4)


def test_the_sidebands_of_a_tone_belong_to_their_carrier(Air):
    air = Air(1 << 19)
    air.add(1 + 0.9 * np.cos(2 * np.pi * 0.05 * np.arange(air.iq.size)), offset=0.15, power_db=12)
    (found,) = find(air.iq)
    assert found.band == pytest.approx((0.1, 0.2), abs=0.005)


@pytest.mark.parametrize("count", [70_000, 91_000, 103_000])
def test_two_clean_signals_of_constant_level_are_strangers(Air, count):
    air = Air(1 << 19)
    air.add(air.fsk(air.iq.size, 100, 0.5), offset=-0.2, power_db=25)
    air.add(air.fsk(count, 100, 0.5), start=200_000, offset=0.31, power_db=12)
    assert sorted(map(centre, find(air.iq))) == pytest.approx([-0.2, 0.31], abs=0.002)
