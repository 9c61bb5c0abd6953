"""The charts that a report shows for one signal."""

from dataclasses import replace

import numpy as np

from modsense.detection.symbol_rate import symbol_rate
from modsense.dsp.spectra import Reals, power_of, spectrogram
from modsense.modulations import FAMILY_OF
from modsense.pipeline.isolation import Isolated, isolate, passband
from modsense.recordings import from_array
from modsense.reports.overview import SILENCE_DB, survey
from modsense.reports.packing import Json, pack, pack_axis, pack_image
from modsense.reports.subject import Scale, Subject
from modsense.reports.symbols import CARRIER_RECOVERY, recover_symbols
from modsense.signals import Signal

MOST_CYCLES = 6000  # of the signal's bandwidth: some thousands of symbols
MOST_READ_SAMPLES = 1 << 21
TRACE_POINTS = 512
TRACE_SYMBOLS = 64
TRACE_SAMPLES = 2048
MOST_SYMBOLS = 3000
SYMBOL_REACH = 1.75
SPECTRUM_RANGE_DB = 80


def close_up(subject: Subject, signal: Signal) -> Json:
    """Of a long signal, only the start is read."""
    low, high = passband(signal)
    middle, width = (low + high) / 2, high - low
    count = min(signal.sample_count, MOST_READ_SAMPLES, round(MOST_CYCLES / width))
    start = replace(signal, sample_count=count, duration_s=None)
    isolated = isolate(subject.recording, start)
    reach = min(width, 0.5)
    around = isolate(subject.recording, replace(start, band=(middle - reach, middle + reach)), band_share=0.5)
    rate = _symbol_rate(signal, isolated, width)
    time = replace(subject.time, name="Time from its start")
    offset = replace(subject.frequency, name="Offset", origin=0.0)
    charts = [
        _spectrogram(around, time, offset),
        _spectrum(around, offset),
        _amplitude(isolated, time),
        _frequency(isolated, _trace_samples(signal, isolated, rate), time, offset),
    ]
    notes = []
    if count < signal.sample_count:
        notes.append(f"The charts cover the first {100 * count / signal.sample_count:.2g}% of this signal.")
    if modulation := _linear_modulation(signal):
        symbols = recover_symbols(isolated.iq, rate, modulation) if rate else None
        if symbols is None:
            notes.append("No constellation: no symbol clock was found.")
        else:
            parts = np.stack([symbols.real, symbols.imag], axis=1)[:MOST_SYMBOLS]
            x, y = (pack_axis(Scale(name, ""), -SYMBOL_REACH, SYMBOL_REACH) for name in "IQ")
            points = pack(parts, -SYMBOL_REACH, SYMBOL_REACH)
            charts.append({"title": f"Constellation, as {modulation}", "x": x, "y": y, "points": points})
    return {"charts": charts, "notes": notes}


def _linear_modulation(signal: Signal) -> str | None:
    """The likeliest PSK or QAM, if the signal may be one."""
    family = signal.family or FAMILY_OF.get(signal.candidates[0].modulation)
    names = (candidate.modulation for candidate in signal.candidates)
    return next((name for name in names if name in CARRIER_RECOVERY and FAMILY_OF[name] == family), None)


def _symbol_rate(signal: Signal, isolated: Isolated, width: float) -> float | None:
    """Per isolated sample. A signal carries none when the recording's rate is unknown."""
    if signal.symbol_rate_hz and isolated.sample_rate_hz:
        return signal.symbol_rate_hz / isolated.sample_rate_hz
    modulation = _linear_modulation(signal)
    family = FAMILY_OF[modulation] if modulation else signal.family
    return symbol_rate(isolated.iq, width / isolated.relative_rate, family, modulation)


def _trace_samples(signal: Signal, isolated: Isolated, rate: float | None) -> int:
    """Few enough to tell one symbol from the next. A sweep is slow, and needs them all."""
    if signal.family in ("chirp", "carrier"):
        return isolated.iq.size
    return min(isolated.iq.size, round(TRACE_SYMBOLS / rate) if rate else TRACE_SAMPLES)


def _spectrogram(around: Isolated, time: Scale, offset: Scale) -> Json:
    overview = survey(from_array(around.iq))
    rows = overview.levels_dbfs.shape[1]
    overview = overview.rows(rows // 4, 3 * rows // 4).pooled(TRACE_POINTS // 2, rows)
    rate = around.relative_rate
    return {
        "title": "Spectrogram",
        "x": pack_axis(time, 0, overview.span_samples / rate),
        "y": pack_axis(offset, overview.band[0] * rate, overview.band[1] * rate),
        "image": pack_image(overview),
    }


def _spectrum(around: Isolated, offset: Scale) -> Json:
    bins = min(TRACE_POINTS, max(8, around.iq.size // 32 * 4))
    iq = np.pad(around.iq, (0, max(0, bins - around.iq.size)))
    density = spectrogram(iq, bins).mean(axis=0)[bins // 4 : 3 * bins // 4 + 1] / around.relative_rate
    levels = 10 * np.log10(density + 10 ** (SILENCE_DB / 10))
    x = pack_axis(offset, -around.relative_rate / 4, around.relative_rate / 4)
    low = max(levels.min(), levels.max() - SPECTRUM_RANGE_DB)
    return _line("Spectrum", x, Scale("Density", "dBFS/fs"), levels, low - 2, levels.max() + 2)


def _amplitude(isolated: Isolated, time: Scale) -> Json:
    """The least and the greatest of each stretch in turn, which draws the envelope."""
    magnitude = np.abs(isolated.iq)
    starts = np.arange(0, magnitude.size, -(-magnitude.size // TRACE_POINTS))
    extremes = np.stack([each.reduceat(magnitude, starts) for each in (np.minimum, np.maximum)], axis=1)
    x = pack_axis(time, 0, magnitude.size / isolated.relative_rate)
    return _line("Amplitude", x, Scale("Of full scale", ""), extremes, 0, 1.05 * magnitude.max() or 1)


def _frequency(isolated: Isolated, count: int, time: Scale, offset: Scale) -> Json:
    """Over the strongest `count` samples, with gaps where the signal is too faint to have a frequency."""
    iq, rate = isolated.iq, isolated.relative_rate
    energy = np.concatenate([[0], np.cumsum(power_of(iq), dtype=np.float64)])
    first = int((energy[count:] - energy[:-count]).argmax())
    steps = iq[first + 1 : first + count] * iq[first : first + count - 1].conj()
    sums = np.add.reduceat(steps, np.arange(0, steps.size, -(-count // TRACE_POINTS)))
    is_heard = np.abs(sums) > 0.05 * np.abs(sums).max(initial=0)
    frequency = np.where(is_heard, np.angle(sums) / (2 * np.pi) * rate, np.nan)
    x = pack_axis(time, first / rate, (first + count) / rate)
    return _line("Instantaneous frequency", x, offset, frequency, -0.2 * rate, 0.2 * rate)


def _line(title: str, x: Json, scale: Scale, values: Reals, low: float, high: float) -> Json:
    return {"title": title, "x": x, "y": pack_axis(scale, low, high), "line": pack(values, low, high)}
