"""Find every signal in a window: take the strongest, erase it, and look again."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.ndimage import median_filter

from modsense.detection.artefacts import is_artefact, is_spur
from modsense.detection.growth import Patch, grow
from modsense.detection.kinship import NEAR_FRAMES, Kinship, kinship
from modsense.detection.outlines import Outline, outline_of
from modsense.detection.seeds import Seeds
from modsense.detection.waterfall import Waterfall

MOST_SEEDS = 2000  # bounds the time that one window can take


def find_patches(waterfall: Waterfall, strangers: Sequence[Outline] = ()) -> tuple[list[Patch], list[Patch]]:
    """One patch for each signal, and the spurs. `strangers` are known to be separate transmitters."""

    @cache
    def identity(patch: Patch) -> Outline | None:
        outline = outline_of(waterfall, patch) if strangers else None
        return outline and next((each for each in strangers if each.resembles(outline)), None)

    def are_strangers(first: Patch, second: Patch) -> bool:
        return len({identity(first), identity(second)} - {None}) == 2

    seeds = Seeds(waterfall)
    patches: list[Patch] = []
    spurs: list[Patch] = []
    for _ in range(MOST_SEEDS):
        if (seed := seeds.strongest()) is None:
            break
        patch = grow(waterfall, *seed)
        if patch is None:
            waterfall.power[seed] = waterfall.floor[seed[1]]
            seeds.refresh(*seed)
            continue
        seeds.refresh(*_erase(waterfall, patch))
        if is_artefact(waterfall, patch):
            continue
        if is_spur(waterfall, patch):
            spurs.append(patch)
        elif whole := _adopt(waterfall, patches, patch, are_strangers):
            seeds.refresh(*_erase(waterfall, whole))
    return [patch for patch in patches if not _is_backdrop(patch, patches, 1.0)], spurs


def find_filled_band(waterfall: Waterfall, patches: list[Patch]) -> Patch | None:
    """The floor itself as a patch, since a signal that is wide and never stops looks like one."""
    floor = median_filter(waterfall.floor, waterfall.bins // 16 | 1, mode="nearest")
    passband = np.flatnonzero(floor > floor.max() / 30)
    columns = slice(int(passband[0]), int(passband[-1]) + 1)
    # With no quiet bin in sight the noise is unknown; the lowest level seen bounds it.
    noise = np.full_like(floor, min(floor.min(), floor[columns].mean() / 2))
    excess = np.zeros_like(floor)
    excess[columns] = np.maximum(floor - noise, 0)[columns]
    patch = Patch(
        slice(0, waterfall.frames), columns, waterfall.frames, np.arange(waterfall.frames), excess, noise
    )
    is_taken = any(other.frames * other.width(0.99) > 0.3 * patch.frames * passband.size for other in patches)
    return None if is_taken or _is_backdrop(patch, patches, 0.3) else patch


def _erase(waterfall: Waterfall, patch: Patch) -> tuple[slice, slice]:
    rows = slice(max(0, patch.rows.start - 1), patch.rows.stop + 1)
    # What was under its skirts carries on; what was under its body cannot be told apart from it.
    left = np.minimum(patch.noise, waterfall.quiet)
    body = patch.core(0.99)
    left[body] = np.minimum(patch.noise, waterfall.floor)[body]
    waterfall.power[rows, patch.columns] = left[patch.columns]
    return rows, patch.columns


def _adopt(
    waterfall: Waterfall, patches: list[Patch], patch: Patch, are_strangers: Callable[[Patch, Patch], bool]
) -> Patch | None:
    """File a patch with its transmitter, and return that transmitter's patch if it grew."""
    for index, known in enumerate(patches):
        gap_frames = max(known.rows.start - patch.rows.stop, patch.rows.start - known.rows.stop)
        if gap_frames > NEAR_FRAMES or are_strangers(known, patch):
            continue
        relation = kinship(waterfall, *sorted((known, patch), key=lambda each: -each.energy))
        if relation is Kinship.PART:
            patches[index] = _unite(known, patch)
            return patches[index]
        if relation is Kinship.GHOST:
            patches[index] = max(known, patch, key=lambda each: each.energy)
            return None
    patches.append(patch)
    return None


def _unite(first: Patch, second: Patch) -> Patch:
    main, other = sorted((first, second), key=lambda each: -each.energy)
    rows = main.rows
    if other.energy > 0.1 * main.energy:
        rows = slice(min(rows.start, other.rows.start), max(rows.stop, other.rows.stop))
    return Patch(
        rows,
        slice(min(main.columns.start, other.columns.start), max(main.columns.stop, other.columns.stop)),
        main.averaged_frames,
        np.union1d(main.on, other.on),
        main.excess + other.excess * (other.averaged_frames / main.averaged_frames),
        main.noise,
    )


def _is_backdrop(patch: Patch, others: list[Patch], share: float) -> bool:
    """Whether other signals inside a patch have so much of its energy that it would only repeat them."""
    body, inside = patch.core(0.99), 0.0
    for other in others:
        frames = min(patch.rows.stop, other.rows.stop) - max(patch.rows.start, other.rows.start)
        if other is not patch and frames > 0:
            inside += float(other.excess[body].sum()) * other.averaged_frames * frames / other.frames
    return inside > share * patch.energy
