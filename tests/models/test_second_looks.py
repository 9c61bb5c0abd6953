"""Whole-signal evidence, on signals whose alphabets and sweeps are built here."""

import numpy as np
import pytest

import modsense
from modsense.detection.detector import detect
from modsense.models.evidence import gather_evidence
from modsense.models.judgement import judge
from modsense.models.rings import ring_likelihoods
from modsense.models.sweeps import sweep_likelihoods

BAND_SHARE = 0.4


def grid(side, corner=0):
    levels = np.arange(1 - side, side, 2)
    return [x + 1j * y for x in levels for y in levels if min(abs(x), abs(y)) < side - 2 * corner]


def rings(*counts_and_radii):
    return [
        radius * np.exp(2j * np.pi * k / count) for count, radius in counts_and_radii for k in range(count)
    ]


ALPHABETS = {
    "16QAM": grid(4),
    "32QAM": grid(6, 1),
    "128QAM": grid(12, 2),
    "16APSK": rings((4, 1), (12, 2.75)),
    "32APSK": rings((4, 1), (12, 2.84), (16, 5.27)),
}


def heard(air, signal, power_db):
    air.add(signal, start=20_000, offset=0.17, power_db=power_db)
    return max(detect(air.iq, BAND_SHARE), key=lambda each: each.power * (not each.is_steady))


def likeliest(likelihoods):
    return max(likelihoods, key=likelihoods.get, default=None)


def sweeps(count, period, width=0.125):
    return np.exp(2j * np.pi * np.cumsum((np.arange(count) / period % 1 - 0.5) * width))


@pytest.mark.parametrize("name", ALPHABETS)
def test_magnitudes_alone_name_an_alphabet_at_12_db(Air, name):
    air = Air(200_000)
    detection = heard(air, air.linear(ALPHABETS[name], 140_000, 8), power_db=3)
    assert likeliest(ring_likelihoods(detection, BAND_SHARE)) == name


def test_magnitudes_say_nothing_of_a_signal_that_fades(Air):
    air = Air(200_000)
    signal = air.linear(grid(4), 140_000, 8) * np.repeat([1, 0.4], 70_000).take(
        np.arange(140_000) * 5, mode="wrap"
    )
    assert ring_likelihoods(heard(air, signal, power_db=8), BAND_SHARE) == {}


def test_a_second_look_leaves_each_family_its_probability(Air):
    air, model = Air(200_000), modsense.load_model()
    detection = heard(air, air.linear(grid(6, 1), 140_000, 8), power_db=-1)
    before, after = (
        evidence.probabilities(model.card.calibration)
        for evidence in gather_evidence(model, [detection.baseband]) + judge(model, [detection])
    )
    is_qam, truth = np.array(model.card.families) == "qam", model.labels.index("32QAM")
    np.testing.assert_allclose(after[~is_qam], before[~is_qam], atol=1e-6)
    assert after[truth] > before[truth] + 0.1


@pytest.mark.parametrize("power_db", [-4, 15])
@pytest.mark.parametrize("chips", [128, 4096])
def test_sweeps_that_repeat_are_lfm_and_keyed_ones_are_css(Air, chips, power_db):
    count = 12 * 8 * chips + 10_000
    for name in ("LFM", "CSS"):
        air = Air(count + 60_000)
        signal = sweeps(count, 8 * chips) if name == "LFM" else air.lora(count, chips, 8)
        air.add(signal, start=20_000, offset=0.17, power_db=power_db)
        assert max(modsense.classify(air.iq), key=lambda each: each.power_dbfs).modulation == name


def test_staggered_radar_pulses_are_not_taken_for_keying(Air):
    air = Air(200_000)
    pulses = [np.append(sweeps(1000, 1000), np.zeros(gap)) for gap in air.rng.integers(200, 900, 60)]
    assert likeliest(sweep_likelihoods(heard(air, np.concatenate(pulses), 10), BAND_SHARE)) != "CSS"
