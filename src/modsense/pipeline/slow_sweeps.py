"""Put a slow sweep together again. On the waterfall it is narrow at any moment, and so is found in parts."""

from collections.abc import Mapping

from modsense.detection.isolation import Band, Excerpt
from modsense.detection.measurement import STEADY_SHARE, Detection
from modsense.dsp.spectra import Iq
from modsense.pipeline.continuity import EDGE_SAMPLES

MOST_POWER_RATIO = 4
MISSED_SHARE = 0.05  # of the longer part; the detector can lose a brief one between two others
BAND_SLACK = 0.05  # of the wider band


def sweep_groups(families: Mapping[Detection, str | None]) -> list[list[Detection]]:
    """Chirps that run into each other, with the scraps among them that were too brief to be named so."""
    groups: list[list[Detection]] = []
    for chirp in (each for each, family in families.items() if family == "chirp"):
        group = [chirp]
        while met := next((other for other in groups if _are_joined(group, other)), None):
            groups.remove(met)
            group += met
        groups.append(group)
    rest = [each for each, family in families.items() if family != "chirp"]
    return [group + [each for each in rest if _is_scrap(each, group)] for group in groups if len(group) > 1]


def unite(parts: list[Detection], iq: Iq, band_share: float) -> Detection:
    """One detection in place of its `parts`, which were found in `iq`."""
    (start, stop), band = _box(parts)
    excerpt, noise_density = Excerpt(iq[start:stop]), _main(parts).noise_density
    baseband, rate = excerpt.isolate(band, band_share)
    energy = sum(part.energy for part in parts)
    is_steady = stop - start >= STEADY_SHARE * iq.size
    return Detection(
        start, stop - start, band, energy / (stop - start), noise_density, band, baseband, rate, is_steady
    )


def _main(parts: list[Detection]) -> Detection:
    return max(parts, key=lambda each: each.energy)


def _box(parts: list[Detection]) -> tuple[tuple[int, int], Band]:
    span = min(each.start_sample for each in parts), max(each.stop_sample for each in parts)
    return span, (min(each.band[0] for each in parts), max(each.band[1] for each in parts))


def _are_joined(first: list[Detection], second: list[Detection]) -> bool:
    """Two transmitters in neighbouring channels are on together, and the parts of one sweep take turns."""
    ((start, stop), (low, high)), ((other_start, other_stop), (other_low, other_high)) = map(
        _box, (first, second)
    )
    shared_samples = min(stop, other_stop) - max(start, other_start)
    shared_width = min(high, other_high) - max(low, other_low)
    slack = BAND_SLACK * max(high - low, other_high - other_low)
    is_touching = shared_width > (slack if shared_samples > EDGE_SAMPLES else -slack)
    is_as_strong = 1 / MOST_POWER_RATIO < _main(first).power / _main(second).power < MOST_POWER_RATIO
    longest_gap = max(EDGE_SAMPLES, MISSED_SHARE * max(stop - start, other_stop - other_start))
    return -shared_samples < longest_gap and is_touching and is_as_strong


def _is_scrap(scrap: Detection, group: list[Detection]) -> bool:
    (start, stop), _ = _box(group)
    return scrap.sample_count < 0.2 * (stop - start) and _are_joined([scrap], group)
