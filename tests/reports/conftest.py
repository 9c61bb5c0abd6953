import pytest

from modsense.signals import Candidate, Signal


@pytest.fixture
def make_signal():
    def make(start_sample=100, band=(0.1, 0.2), rate_hz=1e6, center_hz=433e6, sample_count=500, **changes):
        offset_hz = rate_hz and sum(band) / 2 * rate_hz
        values = {
            "start_sample": start_sample,
            "sample_count": sample_count,
            "start_s": rate_hz and start_sample / rate_hz,
            "duration_s": rate_hz and sample_count / rate_hz,
            "offset_hz": offset_hz,
            "frequency_hz": rate_hz and center_hz and center_hz + offset_hz,
            "bandwidth_hz": rate_hz and (band[1] - band[0]) * rate_hz,
            "band": band,
            "power_dbfs": -12.5,
            "snr_db": 20.4,
            "family": "fsk",
            "family_confidence": 0.99,
            "modulation": "GMSK",
            "confidence": 0.9,
            "candidates": (Candidate("GMSK", 0.9), Candidate("MSK", 0.06), Candidate("GFSK", 0.03)),
            "symbol_rate_hz": rate_hz and 9600.0,
        }
        return Signal(**values | changes)

    return make
