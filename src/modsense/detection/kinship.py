"""Whether a patch is a transmitter of its own, or comes from a stronger one."""

from enum import Enum, auto

import numpy as np

from modsense.detection.copies import is_copy, is_sideband
from modsense.detection.envelopes import envelope_of
from modsense.detection.growth import Patch
from modsense.detection.waterfall import Waterfall

EXCERPT_FRAMES = 128
TONE_BINS = 4  # hold 90% of a bare tone's power
NEAR_FRAMES = 3
CLIPPING_SHARE = 0.15  # of all the power; a signal with less is not what drives the receiver to its rails


class Kinship(Enum):
    STRANGER = auto()
    PART = auto()  # another tone, a sideband or a side lobe
    GHOST = auto()  # made in the receiver, or the splatter of a keying edge


def kinship(waterfall: Waterfall, strong: Patch, weak: Patch) -> Kinship:
    shared = slice(max(strong.rows.start, weak.rows.start), min(strong.rows.stop, weak.rows.stop))
    shared_frames, slack = shared.stop - shared.start, 2 + strong.frames // 25
    is_within = weak.rows.start >= strong.rows.start - slack and weak.rows.stop <= strong.rows.stop + slack
    if not is_within and _is_oscillator_leak(strong, weak):
        return Kinship.GHOST
    if not is_within and shared_frames < 0.6 * max(strong.frames, weak.frames):
        return Kinship.STRANGER

    share = weak.energy / strong.energy
    gap_bins = max(strong.columns.start - weak.columns.stop, weak.columns.start - strong.columns.stop)
    is_adjacent = gap_bins <= max(3, 0.3 * strong.width(0.99))
    is_burst = strong.frames < waterfall.frames - 2 * slack
    is_splatter = share < 0.02 and is_adjacent and weak.on.size <= 2 + strong.on.size // 20
    if is_within and (is_splatter or (is_burst and share < 0.05 and _overlap(weak.core(), strong.columns))):
        return Kinship.GHOST
    if shared_frames <= 0:
        return Kinship.STRANGER

    by_size = Kinship.PART if is_adjacent or share > 0.2 else Kinship.GHOST
    middle = (shared.start + shared.stop) // 2
    # The outermost frames hold the keying edges, which would pass for likeness.
    reach = max(1, min(EXCERPT_FRAMES // 2, shared_frames // 2 - 2))
    rows = max(shared.start, middle - reach), min(shared.stop, middle + reach)
    samples = slice(rows[0] * waterfall.bins, rows[1] * waterfall.bins)
    band, weak_band = waterfall.band(*strong.edges(0.95)), waterfall.band(*weak.edges(0.95))
    ends_apart = max(abs(weak.rows.start - strong.rows.start), abs(weak.rows.stop - strong.rows.stop))
    keys_together = is_burst and ends_apart <= slack
    is_throughout = shared_frames > 0.5 * strong.frames
    if (gap := max(band[0] - weak_band[1], weak_band[0] - band[1])) <= 0:
        return Kinship.PART if keys_together else Kinship.STRANGER
    if (carrier := _carrier_between(strong, weak)) and is_sideband(
        waterfall.excerpt(samples), waterfall.band(*carrier), weak_band
    ):
        return Kinship.PART
    if share < 0.2 and not is_adjacent:
        can_clip = strong.excess.sum() > CLIPPING_SHARE * waterfall.totals[strong.rows].mean()
        if is_copy(lambda: waterfall.excerpt(samples), band, weak_band, can_clip=bool(can_clip)):
            return Kinship.GHOST
    if is_burst and is_throughout and _is_stray_copy(strong, weak, keys_together):
        return Kinship.GHOST
    is_minor = share < (0.2 if keys_together else 0.02) and not is_adjacent
    could_be_distortion = is_minor if is_throughout else _is_faint(strong, weak)
    if is_burst and is_within and could_be_distortion and _is_clipped(waterfall, samples):
        return Kinship.GHOST
    if not (is_adjacent or is_throughout or share < 0.02):
        return Kinship.STRANGER

    # Tones of one transmitter take turns, its ghosts follow it, and its sidebands come in pairs.
    excerpt = waterfall.excerpt(samples)
    other = envelope_of(excerpt, weak_band, gap)
    together = envelope_of(excerpt, band, gap).correlation(other)
    if together < -0.1:
        return Kinship.PART if share > 0.02 else by_size
    if together > (0.3 if is_adjacent or share < 0.2 else 0.6) or (
        keys_together and share < 0.004 and _is_tone(weak)
    ):
        return by_size
    distance = abs(sum(band) - sum(weak_band)) / 2
    is_own_mirror = abs(distance - 0.5) < weak_band[1] - weak_band[0]
    mirror = (sum(band) - weak_band[1], sum(band) - weak_band[0])
    can_pair = (is_adjacent or keys_together or _is_tone(strong)) and not is_own_mirror
    if can_pair and 0.5 * excerpt.power(weak_band) < excerpt.power(mirror) < 2 * excerpt.power(weak_band):
        is_lobe = keys_together and is_adjacent and share < 0.2
        are_tones = _is_tone(strong) and _is_tone(weak)
        are_alike = is_lobe or are_tones or envelope_of(excerpt, mirror, gap).correlation(other) > 0.15
        if are_alike and (is_adjacent or keys_together or is_sideband(excerpt, band, weak_band)):
            return Kinship.PART if distance < 0.25 and share > 1e-3 else by_size
    return Kinship.STRANGER


def _overlap(first: slice, second: slice) -> bool:
    return bool(first.start < second.stop and second.start < first.stop)


def _is_tone(patch: Patch) -> bool:
    return patch.width(0.9) <= TONE_BINS


def _carrier_between(strong: Patch, weak: Patch) -> tuple[int, int] | None:
    """The bins of the strong patch's peak, if that patch already holds the twin of a weak tone beyond it."""
    if not _is_tone(weak):
        return None
    peak, line = int(strong.excess.argmax()), int(weak.excess.argmax())
    twin = strong.excess[max(0, 2 * peak - line - 2) : max(0, 2 * peak - line + 3)].sum()
    return (peak - 1, peak + 2) if 0.5 < twin / weak.excess.sum() < 2 else None


def _is_faint(strong: Patch, weak: Patch) -> bool:
    return bool(weak.excess.sum() < 0.02 * strong.excess.sum())


def _is_oscillator_leak(strong: Patch, weak: Patch) -> bool:
    """A transmitter's oscillator is heard faintly just before and after its amplifier is on."""
    gap_frames = min(abs(weak.rows.start - strong.rows.stop), abs(strong.rows.start - weak.rows.stop))
    is_inside = weak.width(0.7) <= TONE_BINS + 1 and _overlap(weak.core(0.5), strong.core(0.99))
    return bool(gap_frames <= NEAR_FRAMES and _is_faint(strong, weak) and is_inside)


def _is_stray_copy(strong: Patch, weak: Patch, keys_together: bool) -> bool:
    """Cheap transmitters put out faint copies of a burst, and broad noise for as long as it lasts."""
    is_broad = keys_together and weak.width(0.9) > 1.5 * strong.width(0.9)
    return weak.energy < strong.energy * (0.02 if is_broad else 5e-4)


def _is_clipped(waterfall: Waterfall, samples: slice) -> bool:
    """Whether I and Q often sit at their rails together, which a carrier that merely turns never does."""
    magnitudes = np.abs(waterfall.samples(samples).view(np.float32))
    at_rail = magnitudes > 0.8 * magnitudes.max()
    return bool(
        np.mean(magnitudes > 0.95 * magnitudes.max()) > 0.02 and np.mean(at_rail[::2] & at_rail[1::2]) > 0.002
    )
