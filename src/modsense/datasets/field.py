"""The `field` recipe: synthetic recordings, passed through the real detector and labelled from the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modsense.detection.detector import detect
from modsense.detection.isolation import Excerpt
from modsense.detection.measurement import FEWEST_CYCLES, Detection
from modsense.dsp.spectra import Iq, power_of
from modsense.models.framing import cut_frames, frame_starts
from modsense.modulations import MODULATIONS, NOISE
from modsense.synthesis.field import field_scene
from modsense.synthesis.scenes import Transmission

LABELS = (*MODULATIONS, NOISE)
FRAME_SAMPLES = 4096
BAND_SHARE = 0.4
MOST_FRAMES = 3  # from one signal, so that long ones do not crowd out the rest
NOISE_KEPT = 0.6
# The chance of a wider view, and how much wider it may be.
WIDENING = {"OOK": (0.55, 80.0), "2FSK": (0.12, 4.0), "CW": (0.1, 20.0)}
USUAL_WIDENING = (0.04, 2.0)
FEWEST_FRAME_SYMBOLS = 10
FAINT_RISE, SPLATTER_SHARE = 4, 0.02  # over the noise, and of the energy of the signal that it came from


@dataclass(frozen=True)
class Example:
    """A detection and what it really is."""

    detection: Detection
    source: Transmission | None  # None for noise
    is_mixture: bool = False  # another signal lies on top of `source`

    @property
    def label(self) -> str:
        return self.source.modulation if self.source else NOISE


def field_examples(rng: Generator) -> Iterator[Example]:
    """Labelled detections without end. Those that are neither a signal nor plain noise are left out."""
    while True:
        iq, transmissions = field_scene(rng)
        for detection in detect(iq, BAND_SHARE):
            heard = [each for each in transmissions if _shared_samples(detection, each) > 0]
            sources = [each for each in heard if _is_view_of(detection, each)]
            if len(sources) == 1:
                is_alone = len(transmissions) == 1
                yield Example(_widened(detection, sources[0], iq, rng) if is_alone else detection, sources[0])
            elif sources and _is_mixture(*sources):
                yield Example(detection, sources[0], is_mixture=True)
            elif _is_noise(detection, heard) and rng.random() < NOISE_KEPT:
                yield Example(detection, None)


def labelled_frames(example: Example, rng: Generator) -> tuple[Iq, NDArray[np.int64]]:
    """A few frames of an example, and their indices in LABELS. A frame in a pause is noise."""
    detection, source = example.detection, example.source
    starts = rng.permutation(frame_starts(detection.baseband.size, FRAME_SAMPLES))[
        : MOST_FRAMES if source else 1
    ]
    labels = np.full(starts.size, LABELS.index(example.label))
    is_whole = detection.baseband.size > 0.9 * detection.sample_count * detection.baseband_rate
    if example.is_mixture:
        # No label is right, and random ones teach the network to favour none.
        labels = rng.integers(len(MODULATIONS), size=starts.size)
    elif source and is_whole:
        power = power_of(source.iq)
        firsts = detection.start_sample - source.start_sample + starts / detection.baseband_rate
        for index, first in enumerate(firsts):
            last = first + FRAME_SAMPLES / detection.baseband_rate
            energy = power[max(0, int(first)) : max(0, int(last))].sum()
            # Against noise of density 1, a frame's own noise energy is about its length times BAND_SHARE.
            if energy < 0.03 * min(FRAME_SAMPLES, detection.baseband.size) * BAND_SHARE:
                labels[index] = LABELS.index(NOISE)
    return cut_frames(detection.baseband, starts, FRAME_SAMPLES), labels


def _widened(detection: Detection, source: Transmission, iq: Iq, rng: Generator) -> Detection:
    """Sometimes a wider view, off centre: real splatter and harmonics stretch a box more than ours do."""
    chance, most = WIDENING.get(source.modulation, USUAL_WIDENING)
    if rng.random() >= chance:
        return detection
    low, high = detection.view
    width = high - low
    slowest = FRAME_SAMPLES * BAND_SHARE * (source.symbol_rate or 1) / FEWEST_FRAME_SYMBOLS
    widest = min(1.0, most * width, slowest, 0.8 * detection.power / detection.noise_density)
    if widest <= width:
        return detection
    spare = width * ((widest / width) ** np.sqrt(rng.random()) - 1)
    below = spare * rng.beta(0.8, 0.8)
    view = (low - below, high + spare - below)
    baseband, rate = Excerpt(iq[detection.start_sample : detection.stop_sample]).isolate(view, BAND_SHARE)
    is_drowned = power_of(baseband).mean() > 2.2 * detection.power
    return detection if is_drowned else replace(detection, view=view, baseband=baseband, baseband_rate=rate)


def _shared_samples(detection: Detection, source: Transmission) -> int:
    return min(detection.stop_sample, source.stop_sample) - max(detection.start_sample, source.start_sample)


def _shared_width(detection: Detection, source: Transmission) -> float:
    turns = round((sum(source.band) - sum(detection.view)) / 2)
    return min(detection.view[1], source.band[1] - turns) - max(detection.view[0], source.band[0] - turns)


def _is_view_of(detection: Detection, source: Transmission) -> bool:
    """Whether a detection shows enough of a transmission, and little enough else, to be named after it."""
    view_width, width = detection.view[1] - detection.view[0], source.band[1] - source.band[0]
    shared_width, shared_samples = _shared_width(detection, source), _shared_samples(detection, source)
    if source.modulation == "AM" and detection.baseband.size * BAND_SHARE < 2 * FEWEST_CYCLES:
        return False  # only its carrier was seen
    # These are the same thing in any part of their band, or keep most of their power in a small part.
    least_share = 0.03 if source.modulation in ("OOK", "AM", "CW", "OFDM", "SSB", "DSB-SC", "BPSK") else 0.3
    first = max(0, detection.start_sample - source.start_sample)
    source_energy = float(power_of(source.iq[first : first + shared_samples]).sum())
    rise = source_energy / (detection.sample_count * view_width)
    seen_rise = detection.power / (detection.noise_density * view_width)
    is_main_part = seen_rise > min(0.02 * rise, 3) and shared_samples * view_width > min(
        60, 0.5 * source.iq.size * width
    )
    return shared_width > least_share * width and rise > 0.25 and is_main_part


def _is_mixture(first: Transmission, second: Transmission) -> bool:
    return first.start_sample == second.start_sample and first.band[0] < sum(second.band) / 2 < first.band[1]


def _is_noise(detection: Detection, heard: list[Transmission]) -> bool:
    """Whether a detection holds no spur, and no more of any signal than a faint trace of its splatter."""
    view_width = detection.view[1] - detection.view[0]
    rise = detection.power / (detection.noise_density * view_width)
    for source in heard:
        power = power_of(source.iq)
        share = rise * view_width * detection.sample_count / float(power.sum())
        if rise < FAINT_RISE and share < SPLATTER_SHARE:
            continue
        energy = float(power.mean()) * _shared_samples(detection, source)
        leak = 1.0 if _shared_width(detection, source) > 0 else 0.003
        if leak * energy > 0.1 * detection.sample_count * view_width:
            return False
    spectrum = power_of(np.fft.fft(detection.baseband[:FRAME_SAMPLES]))
    return bool(spectrum.max() < 0.25 * spectrum.sum())
