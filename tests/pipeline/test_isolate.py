import json
import tracemalloc
from dataclasses import fields

import numpy as np
import pytest

import modsense
from modsense.errors import UsageError


def signal_at(start_sample, sample_count, band, **known):
    place = {"start_sample": start_sample, "sample_count": sample_count, "band": band}
    return modsense.Signal(**dict.fromkeys(field.name for field in fields(modsense.Signal)) | place | known)


def tones(time, frequencies):
    return np.exp(2j * np.pi * np.outer(time, frequencies)).sum(axis=1)


@pytest.mark.parametrize("band", [(0.1, 0.14), (0.47, 0.56), (-0.3013, -0.2991), (-0.3, 0.2)])
def test_the_samples_are_the_band_alone_moved_to_zero_with_no_seam_between_blocks(band):
    middle, width = sum(band) / 2, band[1] - band[0]
    inside = middle + width * np.array([-0.45, 0.1, 0.37])
    time = np.arange(300_000)
    iq = tones(time, inside) + 10 * tones(time, [middle + 0.95 * width])
    isolated = modsense.isolate(iq, signal_at(30_001, 240_000, band))

    instants = np.arange(isolated.iq.size) / isolated.relative_rate
    expected = tones(30_001 + instants, inside) * tones(instants, [-middle])
    np.testing.assert_allclose(isolated.iq, expected, atol=5e-3)
    assert instants[-1] == pytest.approx(240_000, abs=1 / isolated.relative_rate)
    assert width / isolated.relative_rate == pytest.approx(0.25, rel=0.05)
    assert isolated.sample_rate_hz is None


def test_a_classified_signal_comes_back_at_its_own_power_and_rate(Air):
    air = Air(100_000)
    iq = air.add(air.qpsk(40_000, 20), start=30_000, offset=-0.2, power_db=12).iq
    signal = max(modsense.classify(iq, sample_rate_hz=1e6), key=lambda each: each.power_dbfs)
    isolated = modsense.isolate(iq, signal)
    assert 10 * np.log10(np.mean(np.abs(isolated.iq) ** 2)) == pytest.approx(12, abs=0.3)
    assert isolated.iq.size / isolated.sample_rate_hz == pytest.approx(0.04, rel=0.02)
    np.testing.assert_array_equal(modsense.isolate(iq, signal, max_samples=100).iq, isolated.iq[:100])


def test_nothing_leaks_in_from_across_a_retune(tmp_path):
    np.repeat(np.complex64([1, 0]), 5000).tofile(tmp_path / "a.sigmf-data")
    captures = [{"core:sample_start": at, "core:frequency": 1e8 + at} for at in (0, 5000)]
    info = {"core:datatype": "cf32_le", "core:version": "1.2.0"}
    (tmp_path / "a.sigmf-meta").write_text(json.dumps({"global": info, "captures": captures}))
    assert not modsense.isolate(tmp_path / "a.sigmf-meta", signal_at(5000, 3000, (-0.05, 0.05))).iq.any()


def test_memory_does_not_follow_the_length_of_the_signal():
    iq = np.broadcast_to(np.complex64(1), 4_000_000)
    tracemalloc.start()
    modsense.isolate(iq, signal_at(0, iq.size, (-0.005, 0.005)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < iq.nbytes / 5


@pytest.mark.parametrize(
    ("start_sample", "keywords", "message"),
    [(900, {}, "another recording"), (0, {"band_share": 0}, "band_share"), (0, {"max_samples": 0}, "max_")],
)
def test_a_wrong_call_is_named(start_sample, keywords, message):
    with pytest.raises(UsageError, match=message):
        modsense.isolate(np.ones(1000, complex), signal_at(start_sample, 500, (0.1, 0.2)), **keywords)
